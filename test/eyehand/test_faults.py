"""Faults in mid-motion, in lock-step: a share of the matrix of benchmarks/faults.py."""

import importlib
import re
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.nodes


@pytest.fixture
def faults(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return importlib.import_module("faults")


def survive(faults, drill, robot, pattern):
    chosen = [fault for fault in faults.matrix(robot) if re.search(pattern, str(fault))]
    assert len(chosen) == pattern.count("|") + 1
    for fault in chosen:
        verdict = drill.run(fault)
        assert not faults.shortcomings(fault, verdict), (str(fault), verdict)
        if robot != "humanoid":
            drill.cancel()


@pytest.mark.long
def test_the_humanoid_brakes_and_stays_standing(faults, tmp_path):
    with faults.drilled("humanoid", tmp_path, lock_step=True) as drill:
        survive(faults, drill, "humanoid", "stuck|freeze balance")


def test_the_arm_brakes(faults, tmp_path):
    with faults.drilled("arm", tmp_path, lock_step=True) as drill:
        survive(faults, drill, "arm", "freeze arm_mover|stall safety")
        assert drill.world.simulator.result()["collisions"] == 0


def test_the_delta_is_braked_even_blind_and_before_it_is_let_go(faults, tmp_path):
    with faults.drilled("delta", tmp_path, lock_step=True) as drill:
        survive(faults, drill, "delta", "stop|silence joint|offset|freeze juggle")
        drill.resume()
        assert drill.call("arm", value=False)
        drill.world.run_for(1.0, lambda: not drill.operator.armed)
        assert not drill.operator.armed
        assert np.linalg.norm(drill.world.simulator.servos.velocity) < 0.02
