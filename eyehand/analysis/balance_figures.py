"""The two balance papers' figures, drawn with Matplotlib.

Each function takes one trace for each balance controller, by the controller's name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from eyehand.analysis.findings import BLUE, GREEN, GREY, ORANGE, peaks
from eyehand_core.arrays import Array

CONTROLLER_COLOURS = {"off": GREY, "impedance": ORANGE, "zmp": GREEN, "full": BLUE}
# The two phases of a practice stroke, from its start.
SWING_OUT_S = (0.0, 0.4)
SWING_BACK_S = (0.4, 1.1)
MOST_SHADED_STROKES = 12
LINE_WIDTH_PT = 1.2
WRENCH_LABELS = ("force x, N", "force y, N", "force z, N", "roll, Nm", "pitch, Nm", "yaw, Nm")


@dataclass(frozen=True)
class BalanceTrace:
    """A robot through a disturbance. Positions are x and y from the soles' centre, in cm."""

    times: Array
    """Seconds from the disturbance's start. The next five have a row for each."""
    wrenches: Array
    """The floor's force (N) and torque (Nm) on the left and the right foot: 2 x 6."""
    pitch_deg: Array
    """Of the pelvis, from rest."""
    zmp: Array
    centre_of_mass: Array
    push: Array | None
    """The outside force, N, if it is known."""
    soles: Array
    """Each sole's centre."""
    sole_size: Array
    """A sole's length and width."""
    fell: bool
    strokes: Sequence[float] = (0.0,)
    """When each began."""


Runs = Mapping[str, BalanceTrace]


def foot_loads(runs: Runs, title: str) -> Figure:
    """Draw each foot's forces and torques through a stroke."""
    figure = _figure(title, height_in=6.6)
    grid = figure.subplots(len(WRENCH_LABELS), 2, sharex=True, sharey="row")
    for foot, side in enumerate(("left", "right")):
        column = grid[:, foot]
        for component, axes in enumerate(column):
            curves = {name: run.wrenches[:, foot, component] for name, run in runs.items()}
            _over_time(axes, runs, curves, WRENCH_LABELS[component] if side == "left" else "")
            _shade_strokes(axes, runs)
        column[0].set_title(f"{side} foot", fontsize="medium")
        column[-1].set_xlabel(_time_label(runs))
    return _with_legend(figure, grid[0, 0])


def sway(runs: Runs, title: str) -> Figure:
    """Draw the body's pitch and the ZMP through a stroke, and the ZMP over the soles."""
    figure = _figure(title, height_in=4.8)
    mosaic: Any = [["pitch", "map"], ["x", "map"], ["y", "map"]]
    axes = figure.subplot_mosaic(mosaic, width_ratios=[2, 1])
    pitches = {name: run.pitch_deg for name, run in runs.items()}
    _over_time(axes["pitch"], runs, pitches, "pelvis pitch, deg")
    for index, axis in enumerate("xy"):
        curves = {name: run.zmp[:, index] for name, run in runs.items()}
        _over_time(axes[axis], runs, curves, f"ZMP {axis}, cm")
    for panel in ("pitch", "x", "y"):
        _shade_strokes(axes[panel], runs)
    axes["y"].set_xlabel(_time_label(runs))
    _zmp_over_soles(axes["map"], runs)
    return _with_legend(figure, axes["pitch"])


def push_responses(pushes: list[dict[str, BalanceTrace]], title: str) -> Figure:
    """Draw the force, the ZMP and the centre of mass, in a column for each push."""
    figure = _figure(title, height_in=5.0)
    grid = figure.subplots(
        3, len(pushes), sharex="col", sharey="row", height_ratios=[1, 2, 2], squeeze=False
    )
    for (force_axes, zmp_axes, centre_axes), runs in zip(grid.T, pushes, strict=True):
        longest = max(runs.values(), key=lambda run: len(run.times))
        force_axes.set(ylabel="push, N", visible=longest.push is not None)
        if longest.push is not None:
            force_axes.plot(longest.times, longest.push, color="black", linewidth=LINE_WIDTH_PT)
        fallen = [name for name, run in runs.items() if run.fell]
        if fallen:
            force_axes.set_title(f"falls: {', '.join(fallen)}", fontsize="medium")

        sole_length, _ = longest.sole_size
        toe = sole_length / 2
        zmps = {name: _forward(run.zmp) for name, run in runs.items()}
        _over_time(zmp_axes, runs, zmps, "ZMP x, cm")
        for edge in (-toe, toe):
            zmp_axes.axhline(edge, color="black", linestyle="--", linewidth=0.8)
        zmp_axes.set_ylim(-1.3 * toe, 1.3 * toe)

        centres = {name: _forward(run.centre_of_mass) for name, run in runs.items()}
        _over_time(centre_axes, runs, centres, "centre of mass x, cm")
        centre_axes.set(ylim=(-2 * toe, 2 * toe), xlabel="time, s")
    return _with_legend(figure, zmp_axes)


def _forward(positions: Array) -> Array:
    x, _ = positions.T
    return x


def _figure(title: str, height_in: float) -> Figure:
    figure = Figure(figsize=(9, height_in), dpi=90, layout="constrained")
    figure.suptitle(title)
    return figure


def _over_time(axes: Any, runs: Runs, curves: Mapping[str, Array], label: str) -> None:
    for name, values in curves.items():
        kept = peaks(values)
        times = runs[name].times[kept]
        colour = CONTROLLER_COLOURS[name]
        axes.plot(times, values[kept], color=colour, linewidth=LINE_WIDTH_PT, label=name)
    axes.set_ylabel(label)
    axes.grid(alpha=0.3)


def _zmp_over_soles(axes: Any, runs: Runs) -> None:
    for name, run in runs.items():
        x, y = run.zmp.T
        kept = np.union1d(peaks(x), peaks(y))
        axes.plot(x[kept], y[kept], color=CONTROLLER_COLOURS[name], linewidth=LINE_WIDTH_PT)
    *_, last_run = runs.values()
    corners = last_run.soles - last_run.sole_size / 2
    for corner in corners:
        axes.add_patch(Rectangle(corner, *last_run.sole_size, color="#e6e8eb"))
    support_size = np.ptp(corners, axis=0) + last_run.sole_size
    axes.add_patch(Rectangle(corners.min(axis=0), *support_size, fill=False, linestyle="--"))
    axes.set(aspect="equal", xlabel="forward, cm", ylabel="left, cm")
    axes.set_title("support polygon", fontsize="medium")


def _shade_strokes(axes: Any, runs: Runs) -> None:
    first_run, *_ = runs.values()
    for start in first_run.strokes[:MOST_SHADED_STROKES]:
        for phase, colour in ((SWING_OUT_S, "red"), (SWING_BACK_S, "blue")):
            axes.axvspan(*np.add(phase, start), color=colour, alpha=0.06, linewidth=0)


def _time_label(runs: Runs) -> str:
    has_strokes = any(len(run.strokes) for run in runs.values())
    return "time, s (red: out, blue: back)" if has_strokes else "time, s"


def _with_legend(figure: Figure, axes: Any) -> Figure:
    handles, labels = axes.get_legend_handles_labels()
    columns = len(CONTROLLER_COLOURS)
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    return figure
