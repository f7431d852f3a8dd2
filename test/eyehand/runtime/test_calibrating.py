"""Calibrations before a task, their folder, and the command that sends them to a live graph."""

import dataclasses
import json
import os
import subprocess
import sys
import time

import pytest
from rosgraph_msgs.msg import Clock

import eyehand
from eyehand.bags.reader import Bag
from eyehand.bags.recording import recording
from eyehand.bags.setting import setting_of
from eyehand.commands.calibrate.rig import describe
from eyehand.drivers.calibration_folder import with_calibration_folder
from eyehand.graphs import balance, juggle
from eyehand.replay.rebuild import graph_of
from eyehand.replay.session import Replay, ReplayOptions
from eyehand.runs.simulation import TaskSimulation
from eyehand.runs.task import RunSetup, Task
from eyehand.runtime.calibration_report import CalibrationReport, FoundValue
from eyehand.runtime.graph import StartingGoal
from eyehand.runtime.simulation import Simulation
from eyehand.studies.trials import plan_trials
from eyehand_core.errors import InputError
from eyehand_core.ros.convert import to_stamp

pytestmark = pytest.mark.nodes


def planned(graph):
    parameters = graph.members(simulated=True, autostart=True)[-1].parameters
    goals = json.loads(parameters.get("calibrations", "[]")) + json.loads(parameters["goals"])
    return parameters.get("measure_delay", False), [goal["action"] for goal in goals]


def test_only_what_the_folder_lacks_is_calibrated(tmp_path):
    markers = StartingGoal("calibrate_markers", "CalibrateMarkers")
    calibrations = (markers, StartingGoal("calibrate_more", "Calibrate"))
    graph = dataclasses.replace(juggle.graph(), calibrations=calibrations)
    everything = ["calibrate_markers", "calibrate_more", "juggle"]

    assert planned(RunSetup().applied_to(graph)) == (False, ["calibrate_markers", "juggle"])
    assert planned(RunSetup(conditions="lab").applied_to(graph)) == (True, everything)
    assert planned(RunSetup(calibration=tmp_path).applied_to(graph)) == (True, everything)
    report = CalibrationReport(found={"measure_delay": (), "calibrate_markers": ()})
    report.save(tmp_path / "report.yaml")
    assert planned(RunSetup(calibration=tmp_path).applied_to(graph)) == (False, everything[1:])


def test_a_file_is_no_calibration_folder(tmp_path):
    (tmp_path / "rig").touch()
    with pytest.raises(InputError, match="cannot create the folder"):
        eyehand.simulate("juggle", calibration=tmp_path / "rig")


def test_each_seed_of_a_study_has_its_own_folder():
    trials = plan_trials("juggle", [1, 2], {"calibration": "rig"}, {}, {})

    assert [trial.options["calibration"] for trial in trials] == ["rig/seed_1", "rig/seed_2"]


def test_a_failed_calibration_ends_the_run_with_its_reason(tmp_path):
    graph = juggle.graph()
    setup = RunSetup(calibration=tmp_path)
    with TaskSimulation(Task(graph), setup) as simulation:
        simulation.simulator.capture.blind = True
        simulation.complete()
        result = simulation.result()

    assert not result["success"]
    assert result["reason"].startswith("calibrate_markers failed: ")
    assert list(CalibrationReport.load(tmp_path / "report.yaml").found) == ["measure_delay"]


def replayed(path):
    with Bag(path) as bag:
        setting = setting_of(bag, None, None)
        with Replay(bag, setting, graph_of(bag, setting), ReplayOptions()) as run:
            list(run.steps())
            return run.result()


def pushed_graph():
    """A test whose only calibration is that of the delay."""
    graph = balance.graph("ishuro", test="push", force=1.0)
    return dataclasses.replace(graph, calibrations=())


def test_a_saved_delay_serves_the_next_run_and_both_replay(tmp_path):
    conditions = tmp_path / "slow.yaml"
    conditions.write_text("command_delay: 0.03")
    folder = tmp_path / "rig"
    setup = RunSetup(conditions=str(conditions), calibration=folder)
    results = {}
    for name in ("first", "second"):
        simulation = TaskSimulation(Task(pushed_graph()), setup)
        with simulation, recording(simulation, tmp_path / name):
            simulator = simulation.simulator
            simulation.run_for(8.0, lambda: simulator.start < 100)  # noqa: B023
            assert not simulator.calibrating
            assert simulation.nodes["safety_guard"].guard.command_delay == pytest.approx(0.03)
            simulation.run_for(0.3)
            results[name] = simulation.result() | {"push_at": simulator.start}
    saved = {path: path.stat().st_mtime_ns for path in folder.iterdir()}

    assert results["first"]["calibration"]["measure_delay"][0]["value"] == 0.03
    assert results["first"]["push_at"] > results["first"]["calibration_s"] + 3.0
    assert "calibration" not in results["second"]
    assert replayed(tmp_path / "first")["commands_identical"]
    assert replayed(tmp_path / "second")["commands_identical"]
    assert saved == {path: path.stat().st_mtime_ns for path in folder.iterdir()}


def calibrate_rig(simulation, folder):
    """Run the command against a lock-step graph that nothing else operates."""
    command = [sys.executable, "-m", "eyehand", "calibrate", "rig", "juggle"]
    process = subprocess.Popen(
        [*command, "--calibration", folder, "--wait", "120"],
        env=os.environ | simulation.domain.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    clock = simulation.simulator.create_publisher(Clock, "/clock", 1)
    with process:
        while process.poll() is None:
            simulation.step()
            clock.publish(Clock(clock=to_stamp(simulation.time)))
            time.sleep(0.003)
        return process.returncode, process.stdout.read(), process.stderr.read()


def test_the_command_calibrates_a_running_graph_into_its_folder(tmp_path):
    folder = tmp_path / "rig"
    graph = with_calibration_folder(juggle.graph(), folder, simulated=True)
    with Simulation(graph, autostart=False) as simulation:
        status, _, errors = calibrate_rig(simulation, tmp_path)
        assert status == 2
        assert f"the running nodes save in {folder}" in errors
        assert not simulation.nodes["safety_guard"].guard.armed

        status, output, errors = calibrate_rig(simulation, folder)

    assert status == 0, errors
    assert "command delay" in output
    assert {"delays.yaml", "markers.yaml", "report.yaml"} <= {p.name for p in folder.iterdir()}


def test_advice_follows_the_table():
    tilt = FoundValue("tilt", 1.25, 0.031, "deg", "level the camera")
    lines = describe({"calibrate_cameras": (tilt,)}).splitlines()

    assert lines[1].split() == ["calibrate_cameras", "tilt", "1.25", "0.031", "deg"]
    assert lines[-1] == "fix: tilt: level the camera"
