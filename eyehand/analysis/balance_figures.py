"""The two balance papers' figures, of a bag or of the referee's traces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from eyehand.analysis.findings import BLUE, GREEN, GREY, ORANGE, peaks
from eyehand_core.arrays import Array

COLOURS = {"off": GREY, "impedance": ORANGE, "zmp": GREEN, "full": BLUE}
STRIKE, RETURN = (0.0, 0.4), (0.4, 1.1)  # s
MOST_SHADED = 12
CENTIMETRES = 100


@dataclass(frozen=True)
class BalanceTrace:
    """Times count from the disturbance's start, and places from the soles' centre, in cm."""

    times: Array
    wrenches: Array
    pitch_deg: Array
    zmp: Array
    centre_of_mass: Array
    push: Array | None
    soles: Array
    sole_size: Array
    fell: bool
    strokes: Sequence[float] = (0.0,)
    """When each began."""


def foot_loads(runs: Mapping[str, BalanceTrace], title: str) -> Figure:
    """Draw each foot's forces and torques through a stroke."""
    figure = _figure(title, 6.6)
    names = ("force x, N", "force y, N", "force z, N", "roll, Nm", "pitch, Nm", "yaw, Nm")
    grid = figure.subplots(len(names), 2, sharex=True, sharey="row")
    for foot, side in enumerate(("left", "right")):
        for axis, name in enumerate(names):
            curves = {law: run.wrenches[:, foot, axis] for law, run in runs.items()}
            _over_time(grid[axis, foot], runs, curves, "" if foot else name)
            _shade_strokes(grid[axis, foot], runs)
        grid[0, foot].set_title(f"{side} foot", fontsize="medium")
        grid[-1, foot].set_xlabel(_time_label(runs))
    return _with_legend(figure, grid[0, 0])


def sway(runs: Mapping[str, BalanceTrace], title: str) -> Figure:
    """Draw the body's pitch and the ZMP through a stroke, and the ZMP over the soles."""
    figure = _figure(title, 4.8)
    layout: Any = [["pitch", "map"], ["x", "map"], ["y", "map"]]
    axes = figure.subplot_mosaic(layout, width_ratios=[2, 1])
    pitches = {law: run.pitch_deg for law, run in runs.items()}
    _over_time(axes["pitch"], runs, pitches, "pelvis pitch, deg")
    for axis, name in enumerate("xy"):
        curves = {law: run.zmp[:, axis] for law, run in runs.items()}
        _over_time(axes[name], runs, curves, f"ZMP {name}, cm")
    for name in ("pitch", "x", "y"):
        _shade_strokes(axes[name], runs)
    axes["y"].set_xlabel(_time_label(runs))
    for law, run in runs.items():
        kept = np.union1d(*map(peaks, run.zmp.T))
        axes["map"].plot(*run.zmp[kept].T, color=COLOURS[law], linewidth=1.2)
    corners = run.soles - run.sole_size / 2
    for corner in corners:
        axes["map"].add_patch(Rectangle(corner, *run.sole_size, color="#e6e8eb"))
    hull = np.ptp(corners, axis=0) + run.sole_size
    axes["map"].add_patch(Rectangle(corners.min(axis=0), *hull, fill=False, linestyle="--"))
    axes["map"].set(aspect="equal", xlabel="forward, cm", ylabel="left, cm")
    axes["map"].set_title("support polygon", fontsize="medium")
    return _with_legend(figure, axes["pitch"])


def push_responses(pushes: list[dict[str, BalanceTrace]], title: str) -> Figure:
    """Draw the force, the ZMP and the centre of mass through each push."""
    figure = _figure(title, 5.0)
    shape = {"sharex": "col", "sharey": "row", "height_ratios": [1, 2, 2], "squeeze": False}
    grid = figure.subplots(3, len(pushes), **shape)
    for (force, zmp, centre), runs in zip(grid.T, pushes, strict=True):
        longest = max(runs.values(), key=lambda run: len(run.times))
        force.set(ylabel="push, N", visible=longest.push is not None)
        if longest.push is not None:
            force.plot(longest.times, longest.push, color="black", linewidth=1.2)
        _over_time(zmp, runs, {law: run.zmp[:, 0] for law, run in runs.items()}, "ZMP x, cm")
        curves = {law: run.centre_of_mass[:, 0] for law, run in runs.items()}
        _over_time(centre, runs, curves, "centre of mass x, cm")
        edge = longest.sole_size[0] / 2
        for side in (-edge, edge):
            zmp.axhline(side, color="black", linestyle="--", linewidth=0.8)
        zmp.set_ylim(-1.3 * edge, 1.3 * edge)
        centre.set(ylim=(-2 * edge, 2 * edge), xlabel="time, s")
        if fallen := [law for law, run in runs.items() if run.fell]:
            force.set_title(f"falls: {', '.join(fallen)}", fontsize="medium")
    return _with_legend(figure, grid[1, 0])


def _figure(title: str, height: float) -> Figure:
    figure = Figure(figsize=(9, height), dpi=90, layout="constrained")
    figure.suptitle(title)
    return figure


def _over_time(
    axes: Any, runs: Mapping[str, BalanceTrace], curves: Mapping[str, Array], name: str
) -> None:
    for law, values in curves.items():
        kept = peaks(values)
        axes.plot(runs[law].times[kept], values[kept], color=COLOURS[law], linewidth=1.2, label=law)
    axes.set_ylabel(name)
    axes.grid(alpha=0.3)


def _shade_strokes(axes: Any, runs: Mapping[str, BalanceTrace]) -> None:
    for start in next(iter(runs.values())).strokes[:MOST_SHADED]:
        for span, colour in ((STRIKE, "red"), (RETURN, "blue")):
            axes.axvspan(*np.add(span, start), color=colour, alpha=0.06, linewidth=0)


def _time_label(runs: Mapping[str, BalanceTrace]) -> str:
    return "time, s" + " (red: out, blue: back)" * any(len(run.strokes) for run in runs.values())


def _with_legend(figure: Figure, axes: Any) -> Figure:
    entries = axes.get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=len(COLOURS), frameon=False)
    return figure
