"""The simulated runs behind the two balance papers' figures, as the referee traced them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eyehand.analysis.balance_figures import (
    BalanceTrace,
    foot_loads,
    push_responses,
    sway,
)
from eyehand.analysis.standing.charts import CM_PER_M
from eyehand.graphs.balance import graph
from eyehand.runtime.graph import Graph
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

STROKE_CONTROLLERS: Any = ("off", "impedance", "zmp", "full")
PUSH_CONTROLLERS: Any = ("off", "zmp", "full")
PUSHES = ((3.0, 0.0), (10.0, 2.0))
"""The force (N) and the ramp (s) of each."""
SHOWN_BEFORE_S = 0.3
SHOWN_AFTER_S = 2.5
LONGEST_RUN_S = 60.0


def record(test: Graph, seed: int) -> BalanceTrace:
    """Simulate a test until a little after its disturbance."""
    with Simulation(seeded(test, seed)) as simulation:
        plant = simulation.simulator

        def is_over() -> bool:
            return plant.finished or plant.time > plant.end + SHOWN_AFTER_S

        simulation.run_for(LONGEST_RUN_S, is_over)
    shown = [time for time in plant.trace if time > plant.start - SHOWN_BEFORE_S]
    truths = [plant.trace[time] for time in shown]
    times = np.array(shown) - plant.start
    at_rest = truths[0]
    soles = at_rest.sole_positions[:, :2]
    centre = soles.mean(axis=0)
    return BalanceTrace(
        times=times,
        wrenches=np.array([truth.wrenches for truth in truths]),
        pitch_deg=np.degrees([truth.pelvis_pitch - at_rest.pelvis_pitch for truth in truths]),
        zmp=CM_PER_M * np.array([truth.zmp - centre for truth in truths]),
        centre_of_mass=CM_PER_M * np.array([truth.centre_of_mass[:2] - centre for truth in truths]),
        push=np.array([plant.settings.push.at(time) for time in times]),
        soles=CM_PER_M * (soles - centre),
        sole_size=CM_PER_M * np.array(plant.robot.sensors.feet.size),
        fell=bool(plant.robot.referee.falls),
    )


def draw(folder: Path, seed: int) -> Iterator[Path]:
    """Run the tests, and yield each file as it is written."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    strokes = {name: record(graph(controller=name, strokes=1), seed) for name in STROKE_CONTROLLERS}
    title = "The floor's load on each foot in one stroke (simulated)"
    yield _save(foot_loads(strokes, title), folder / "balance_feet.png")
    title = "Pitch and ZMP in one stroke (simulated)"
    yield _save(sway(strokes, title), folder / "balance_sway.png")
    pushes = [_push_each_controller(force, ramp, seed) for force, ramp in PUSHES]
    title = "ishuro pushed forward (simulated; dashed: the soles' edges)"
    yield _save(push_responses(pushes, title), folder / "balance_push.png")


def _push_each_controller(force: float, ramp: float, seed: int) -> dict[str, BalanceTrace]:
    return {
        name: record(graph("ishuro", test="push", controller=name, force=force, ramp=ramp), seed)
        for name in PUSH_CONTROLLERS
    }


def _save(figure: Figure, path: Path) -> Path:
    with atomic_write(path) as draft:
        figure.savefig(draft)
    return path
