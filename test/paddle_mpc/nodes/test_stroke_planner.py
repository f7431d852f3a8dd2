"""The stroke planner's parameters and a player's calibrations, on the running nodes."""

import math
from types import SimpleNamespace

import pytest
from eyehand_msgs.msg import ShotRequest
from rclpy.parameter import Parameter

import eyehand
from eyehand.graphs import table_tennis
from eyehand.runtime.simulation import Simulation

pytestmark = pytest.mark.nodes


def test_the_aim_alone_changes_while_it_runs():
    with Simulation(table_tennis.graph(shots=1)) as simulation:
        node = simulation.nodes["stroke_planner"]
        changes = [("aim.ground_speed", 3.0), ("aim.net_margin", 60.0), ("swing.margin", 0.05)]
        results = node.set_parameters([Parameter(name, value=value) for name, value in changes])
        assert [result.successful for result in results] == [True, False, False]
        assert "0 to 1 m" in results[1].reason
        assert (node.planner.search.aim.ground_speed, node.settings.swing.margin) == (3.0, 0.02)


SHORT = {"ball_tracker.calibration_flights": 2, "stroke_planner.calibration_shots": 5}


def test_a_robot_that_stands_askew_calibrates_itself_once_and_hits_the_target(tmp_path):
    conditions = tmp_path / "askew.yaml"
    conditions.write_text("{stance_error_deg: [3, 3], paddle_restitution: 0.72, drag: 0.75}")
    options = {"conditions": str(conditions), "calibration": tmp_path / "found", "shots": 2}
    with eyehand.simulate("table-tennis", parameters=SHORT, **options) as first:
        first.complete()
        result = first.result()
    found = {each["name"]: each for goal in result["calibration"].values() for each in goal}
    assert found["stance heading"]["value"] == pytest.approx(0.052, abs=0.008)
    assert found["paddle restitution"]["value"] == pytest.approx(0.72, abs=0.04)
    assert (result["shots"], result["returns"]) == (2, 2)

    with eyehand.simulate("table-tennis", **options) as second:
        second.complete()
        result = second.result()
    assert "calibration" not in result
    assert result["returns"] == 2
    assert result["landing_error_mean_m"] < 0.1


def test_a_drill_of_a_serve_and_a_return_is_scored_against_each_shots_own_target(tmp_path):
    drill = tmp_path / "drill.yaml"
    drill.write_text("- {target: [0.5, -0.3], serve: true}\n- {target: [1, 0.4], topspin: -90}")
    options = {"drill": drill, "shots": 2, "parameters": {"stroke_planner.toss.wait": 0.6}}
    with eyehand.simulate("table-tennis", **options) as simulation:
        simulation.complete()
        result = simulation.result()
    assert (result["serves"], result["serve_faults"], result["returns"]) == (1, 0, 2)
    assert all(shot["landing_error_mean_m"] < 0.15 for shot in result["drill"].values())
    assert result["drill"]["2"]["spin_mean_rad_s"] == pytest.approx(-90, rel=0.15)


def test_a_request_that_cannot_be_taken_is_answered_with_the_cause():
    answers = []
    with Simulation(table_tennis.graph(shots=1)) as simulation:
        node = simulation.nodes["stroke_planner"]
        node._results = SimpleNamespace(publish=answers.append)
        for fields in ({"topspin": math.nan}, {"target": [-1.0, 0.0]}, {"id": 4}):
            node._on_request(ShotRequest(**fields))
    causes = ("topspin is nan", "off the far court", "no goal")
    assert all(cause in answer.shortfall for cause, answer in zip(causes, answers, strict=True))
    assert answers[-1].asked.id == 4
