"""benchmarks/misses.py reaches into the simulation, and must keep up with it."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from eyehand.graphs.table_tennis import graph
from eyehand.runtime.simulation import Simulation

pytestmark = pytest.mark.nodes


def test_every_injected_fault_finds_what_it_changes(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    injections = importlib.import_module("_injections").INJECTIONS
    with Simulation(graph()) as simulation:
        for _, inject in injections.values():
            with inject(simulation, np.random.default_rng(0)):
                simulation.step()
        assert simulation.ticks == len(injections)
