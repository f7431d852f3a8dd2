"""The two balance papers' figures, from the referee's trace of simulated runs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from eyehand.graph import Graph
from eyehand.graphs.balance import graph
from eyehand.running import seeded
from eyehand.simulation import Simulation
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

COLOURS = {"off": "#8a8f98", "impedance": "#e08a00", "zmp": "#1f9d72", "full": "#1763d1"}
PUSHES = ((3.0, 0.0), (10.0, 2.0))  # N, and the ramp in s
BEFORE, AFTER, LONGEST_RUN = 0.3, 2.5, 60.0  # s
STRIKE, RETURN = (0.0, 0.4), (0.4, 1.1)  # s
CENTIMETRES = 100


@dataclass(frozen=True)
class Run:
    """Times count from the disturbance's start, and places from the soles' centre, in cm."""

    times: Array
    wrenches: Array
    pitch_deg: Array
    zmp: Array
    centre_of_mass: Array
    push: Array
    soles: Array
    sole_size: Array
    fell: bool


def record(test: Graph, seed: int) -> Run:
    """Simulate a test until a little after its disturbance."""
    with Simulation(seeded(test, seed)) as simulation:
        plant = simulation.simulator
        simulation.run_for(LONGEST_RUN, lambda: plant.finished or plant.time > plant.end + AFTER)
    kept = {t - plant.start: truth for t, truth in plant.trace.items() if t > plant.start - BEFORE}
    trace = list(kept.values())
    soles = trace[0].sole_positions[:, :2]
    centre = soles.mean(axis=0)
    return Run(
        times=np.array(list(kept)),
        wrenches=np.array([truth.wrenches for truth in trace]),
        pitch_deg=np.degrees([truth.pelvis_pitch - trace[0].pelvis_pitch for truth in trace]),
        zmp=CENTIMETRES * np.array([truth.zmp - centre for truth in trace]),
        centre_of_mass=CENTIMETRES * np.array([t.centre_of_mass[:2] - centre for t in trace]),
        push=np.array([plant.settings.push.at(time) for time in kept]),
        soles=CENTIMETRES * (soles - centre),
        sole_size=CENTIMETRES * np.array(plant.robot.sensors.feet.size),
        fell=bool(plant.robot.referee.falls),
    )


def draw(folder: Path, seed: int) -> Iterator[Path]:
    """Run the tests, and yield each file as it is written."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    laws: Any = COLOURS
    strokes = {law: record(graph(controller=law, strokes=1), seed) for law in laws}
    yield _save(foot_loads(strokes), folder / "balance_feet.png")
    yield _save(sway(strokes), folder / "balance_sway.png")
    pushes = [
        {
            law: record(graph("ishuro", test="push", controller=law, force=force, ramp=ramp), seed)
            for law in laws
            if law != "impedance"
        }
        for force, ramp in PUSHES
    ]
    yield _save(push_responses(pushes), folder / "balance_push.png")


def foot_loads(runs: Mapping[str, Run]) -> Figure:
    """Draw each foot's forces and torques through a stroke."""
    figure = _figure("The floor's load on each foot in one stroke (simulated)", 6.6)
    names = ("force x, N", "force y, N", "force z, N", "roll, Nm", "pitch, Nm", "yaw, Nm")
    grid = figure.subplots(len(names), 2, sharex=True, sharey="row")
    for foot, side in enumerate(("left", "right")):
        for axis, name in enumerate(names):
            curves = {law: run.wrenches[:, foot, axis] for law, run in runs.items()}
            _over_time(grid[axis, foot], runs, curves, "" if foot else name)
            _shade_stroke(grid[axis, foot])
        grid[0, foot].set_title(f"{side} foot", fontsize="medium")
        grid[-1, foot].set_xlabel("time, s (red: out, blue: back)")
    return _with_legend(figure, grid[0, 0])


def sway(runs: Mapping[str, Run]) -> Figure:
    """Draw the body's pitch and the ZMP through a stroke, and the ZMP over the soles."""
    figure = _figure("Pitch and ZMP in one stroke (simulated)", 4.8)
    layout: Any = [["pitch", "map"], ["x", "map"], ["y", "map"]]
    axes = figure.subplot_mosaic(layout, width_ratios=[2, 1])
    pitches = {law: run.pitch_deg for law, run in runs.items()}
    _over_time(axes["pitch"], runs, pitches, "pelvis pitch, deg")
    for axis, name in enumerate("xy"):
        curves = {law: run.zmp[:, axis] for law, run in runs.items()}
        _over_time(axes[name], runs, curves, f"ZMP {name}, cm")
    for name in ("pitch", "x", "y"):
        _shade_stroke(axes[name])
    axes["y"].set_xlabel("time, s (red: out, blue: back)")
    for law, run in runs.items():
        axes["map"].plot(*run.zmp.T, color=COLOURS[law], linewidth=1.2)
    corners = run.soles - run.sole_size / 2
    for corner in corners:
        axes["map"].add_patch(Rectangle(corner, *run.sole_size, color="#e6e8eb"))
    hull = np.ptp(corners, axis=0) + run.sole_size
    axes["map"].add_patch(Rectangle(corners.min(axis=0), *hull, fill=False, linestyle="--"))
    axes["map"].set(aspect="equal", xlabel="forward, cm", ylabel="left, cm")
    axes["map"].set_title("support polygon", fontsize="medium")
    return _with_legend(figure, axes["pitch"])


def push_responses(pushes: list[dict[str, Run]]) -> Figure:
    """Draw the force, the ZMP and the centre of mass through each push."""
    figure = _figure("ishuro pushed forward (simulated; dashed: the soles' edges)", 5.0)
    grid = figure.subplots(3, len(pushes), sharex="col", sharey="row", height_ratios=[1, 2, 2])
    for (force, zmp, centre), runs in zip(grid.T, pushes, strict=True):
        longest = max(runs.values(), key=lambda run: len(run.times))
        force.plot(longest.times, longest.push, color="black", linewidth=1.2)
        force.set_ylabel("push, N")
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


def _over_time(axes: Any, runs: Mapping[str, Run], curves: Mapping[str, Array], name: str) -> None:
    for law, values in curves.items():
        axes.plot(runs[law].times, values, color=COLOURS[law], linewidth=1.2, label=law)
    axes.set_ylabel(name)
    axes.grid(alpha=0.3)


def _shade_stroke(axes: Any) -> None:
    for span, colour in ((STRIKE, "red"), (RETURN, "blue")):
        axes.axvspan(*span, color=colour, alpha=0.06, linewidth=0)


def _with_legend(figure: Figure, axes: Any) -> Figure:
    entries = axes.get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=len(COLOURS), frameon=False)
    return figure


def _save(figure: Figure, path: Path) -> Path:
    with atomic_write(path) as draft:
        figure.savefig(draft)
    return path
