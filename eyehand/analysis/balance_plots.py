"""The two balance papers' figures, from the referee's trace of simulated runs."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from eyehand.analysis.balance_figures import (
    CENTIMETRES,
    COLOURS,
    BalanceTrace,
    foot_loads,
    push_responses,
    sway,
)
from eyehand.commands.run.options import seeded
from eyehand.graphs.balance import graph
from eyehand.runtime.graph import Graph
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

PUSHES = ((3.0, 0.0), (10.0, 2.0))  # N, and the ramp in s
BEFORE, AFTER, LONGEST_RUN = 0.3, 2.5, 60.0  # s


def record(test: Graph, seed: int) -> BalanceTrace:
    """Simulate a test until a little after its disturbance."""
    with Simulation(seeded(test, seed)) as simulation:
        plant = simulation.simulator
        simulation.run_for(LONGEST_RUN, lambda: plant.finished or plant.time > plant.end + AFTER)
    kept = {t - plant.start: truth for t, truth in plant.trace.items() if t > plant.start - BEFORE}
    trace = list(kept.values())
    soles = trace[0].sole_positions[:, :2]
    centre = soles.mean(axis=0)
    return BalanceTrace(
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
    title = "The floor's load on each foot in one stroke (simulated)"
    yield _save(foot_loads(strokes, title), folder / "balance_feet.png")
    title = "Pitch and ZMP in one stroke (simulated)"
    yield _save(sway(strokes, title), folder / "balance_sway.png")
    pushes = [
        {
            law: record(graph("ishuro", test="push", controller=law, force=force, ramp=ramp), seed)
            for law in laws
            if law != "impedance"
        }
        for force, ramp in PUSHES
    ]
    title = "ishuro pushed forward (simulated; dashed: the soles' edges)"
    yield _save(push_responses(pushes, title), folder / "balance_push.png")


def _save(figure: Figure, path: Path) -> Path:
    with atomic_write(path) as draft:
        figure.savefig(draft)
    return path
