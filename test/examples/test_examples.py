"""The scripts of `examples/`, run as their docstrings say."""

import re
import runpy
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BAG = ROOT / "test/eyehand/analysis/sample"


@pytest.fixture
def script(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.nodes
@pytest.mark.long
def test_run_task(script):
    pytest.importorskip("pandas")
    printed = script("run_task.py")
    assert re.search(r"success +True", printed)
    assert re.search(r"2 returns; the tables are .*shots", printed)


@pytest.mark.nodes
@pytest.mark.long
def test_step_simulation(script):
    printed = script("step_simulation.py")
    assert "falls after 8.0 s: 0" in printed
    speed, limit = map(float, re.search(r"([\d.]+) of ([\d.]+) rad/s", printed).groups())
    assert 1 < speed < limit


def test_read_bag(script):
    assert "100 Hz; the busiest joint moved through" in script("read_bag.py", BAG)


def test_fit_flights(script):
    printed = script("fit_flights.py", BAG)
    assert int(re.search(r"predicted (\d+) mm off", printed)[1]) < 100


def test_solve_ilqg(script):
    assert re.fullmatch(r"at 1.0 m after [\d.]+ s, at 1.00 m/s\n", script("solve_ilqg.py"))
