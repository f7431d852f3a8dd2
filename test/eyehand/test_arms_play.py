"""Bolted arms in the table-tennis graphs."""

import pytest

import eyehand
from eyehand.graphs import rally, table_tennis
from eyehand.runtime.graph import configure
from eyehand_core.errors import InputError


def test_an_arms_graph_has_no_balance_and_no_head_cameras():
    nodes = {node.name: node for node in table_tennis.graph("ur5e_paddle").nodes}
    assert not {"zmp_estimator", "balance_controller"} & set(nodes)
    assert nodes["ball_tracker"].parameters["cameras"] == ["hung/left", "hung/right"]
    for options in ({"pairs": "head"}, {"controller": "zmp"}):
        with pytest.raises(InputError, match="ur5e_paddle"):
            table_tennis.graph("ur5e_paddle", **options)


def test_each_end_of_a_rally_gets_its_own_robot_and_that_profiles_parameters():
    graph = rally.graph("humanoid", far_robot="ur5e_paddle")
    values = configure(graph, graph.members(simulated=False, autostart=False), None)
    assert values["near/safety_guard"]["robot"].endswith("humanoid.yaml")
    assert values["far/safety_guard"]["robot"].endswith("ur5e_paddle.yaml")
    shares = [values[f"{end}/stroke_planner"]["swing.effort_share"] for end in ("near", "far")]
    assert shares == [0.8, 0.95]


@pytest.mark.nodes
def test_an_arm_is_fed_a_ball_and_rallies_with_another():
    result = eyehand.run("rally", robot="ur5e_rail_paddle", far_robot="ur5e_paddle", hits=3)
    assert (result["hits"], result["limit_violations"]) == (3, 0)


@pytest.mark.nodes
@pytest.mark.long
def test_an_arm_that_is_bolted_askew_finds_its_base(tmp_path):
    conditions = tmp_path / "askew.yaml"
    conditions.write_text("{stance_error: [0.03, 0.03], stance_error_deg: [-2, -2]}")
    short = {"ball_tracker.calibration_flights": 2}
    options = {"conditions": str(conditions), "calibration": tmp_path / "found"}
    with eyehand.simulate("table-tennis", robot="ur5e_paddle", parameters=short, **options) as run:
        [starter] = run.starters
        run.run_for(60, until=(tmp_path / "found" / "stroke_planner_base.yaml").exists)
        run.run_for(0.2)
        assert not starter.calibration_fault
        result = run.result()
    found = {each["name"]: each["value"] for each in result["calibration"]["calibrate_base"]}
    assert [found["base x"], found["base y"]] == pytest.approx([0.03, 0.03], abs=0.012)
    assert found["base heading"] == pytest.approx(-0.035, abs=0.01)
    assert result["limit_violations"] == 0
