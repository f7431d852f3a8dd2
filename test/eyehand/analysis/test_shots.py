import csv
import dataclasses

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyehand.analysis.comparison import compare
from eyehand.analysis.shots.causes import Evidence, cause_of
from eyehand.analysis.shots.flight import Sample, landing
from eyehand.analysis.shots.paddle import Error
from eyehand.analysis.shots.unseen import skipped_beats
from eyehand.bags.fields import seconds, xyzw
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError

RESULT_KEYS = {"shots", "skipped_shots", "hits", "returns", "falls", "landing_error_mean_m"}
CAUSES = ["", "mispredicted", "wide"]
THIRD_SHOT = 5.3  # s
SEEN_WELL = Evidence(first_seen_x=1.5, warning=0.6, blind=0.0, seen_share=1.0, latency=0.01)


def column(analysis, name):
    table = analysis.tables["shots"]
    return [row[table.columns.index(name)] for row in table.rows]


def in_third_shot(message):
    return hasattr(message, "header") and seconds(message.header.stamp) > THIRD_SHOT


def test_the_sample_gives_its_results_causes_and_tables(sample, eyehand, tmp_path):
    figures = eyehand("analyze", sample, "--json", "--csv", "tables")

    assert figures.keys() > RESULT_KEYS | {"limit_violations", "simulated_s", "real_time_factor"}
    assert [figures[key] for key in ("shots", "hits", "returns", "falls")] == [3, 2, 1, 0]
    assert figures["landing_error_mean_m"] < 0.15
    assert (figures["judged_by"], figures["losses"], figures["notes"]) == ("robot", [], [])
    with (tmp_path / "tables/shots.csv").open(newline="") as file:
        assert [row["cause"] for row in csv.DictReader(file)] == CAUSES


def test_a_foreign_bag_works_given_its_robot_and_driver(foreign, analysed, humanoid, tmp_path):
    def rename(topic, message):
        if topic == "/joint_states":
            message.name, message.position = (
                [f"m_{n}" for n in message.name[::-1]],
                message.position[::-1].copy(),
            )
        return "/hardware/joints" if topic == "/joint_states" else f"/lab{topic}", message

    path, driver = foreign(rename), tmp_path / "driver.yaml"
    joints = {name: f"m_{name}" for name in humanoid.joints}
    driver.write_text(str({"topics": {"joint_states": "/hardware/joints"}, "joints": joints}))

    bare, whole = analysed(path), analysed(path, "humanoid", str(driver))

    assert column(bare, "cause") == column(whole, "cause") == CAUSES
    assert "--robot" in bare.notes[1]
    assert "--driver" in bare.notes[2]
    assert max(column(whole, "tracking_error_m")) < 0.005


def test_a_config_gives_the_table_and_is_checked(sample, analysed, tmp_path):
    (tmp_path / "model.yaml").write_text("{format: 1, table_width: 4.0}")
    (config := tmp_path / "config.yaml").write_text(
        f"ball_tracker: {{model: {tmp_path}/model.yaml}}"
    )
    assert column(analysed(sample, None, None, config), "cause") == ["", "mispredicted", ""]

    config.write_text("ball_traker: {}")
    with pytest.raises(InputError, match="did you mean 'ball_tracker'"):
        analysed(sample, None, None, config)


def lag_elbow(topic, message):
    if topic == "/joint_states" and in_third_shot(message):
        message.position = message.position + 0.3 * (np.array(message.name) == "right_elbow")
    return topic, message


def turn_body(topic, message):
    if topic == "/body/odometry" and in_third_shot(message):
        turn = message.pose.pose.orientation
        turned = Rotation.from_rotvec([0, 0, 0.2]) * Rotation.from_quat(xyzw(turn))
        turn.x, turn.y, turn.z, turn.w = turned.as_quat()
    return topic, message


def lose_track(topic, message):
    lost = topic in ("/ball/tracks", "/ball/prediction", "/strike", "/shots")
    return None if lost and in_third_shot(message) else (topic, message)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lag_elbow, "tracking error"), (turn_body, "sway"), (lose_track, "not seen")],
)
def test_an_earlier_failure_in_the_chain_takes_the_blame(foreign, analysed, change, cause):
    assert column(analysed(foreign(change), "humanoid"), "cause") == [*CAUSES[:2], cause]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"beyond_reach": 0.2, "blind": 0.3}, "out of reach"),
        ({"reason": "too fast for the joints"}, "out of reach"),
        ({"warning": 0.2}, "late"),
        ({"latency": 0.3}, "late"),
        ({"warning": 0.2, "first_seen_x": -1.0}, "not seen"),
        ({"swung": True, "blind": 0.3, "prediction": Error(0.2)}, "not seen"),
        ({"early_error": 0.3}, "mispredicted"),
        ({"body_shift": 0.2, "early_error": 0.3}, "sway"),
        ({"swung": True, "prediction": Error(0.06), "tracking": Error(0.1)}, "tracking error"),
        ({"swung": True, "sway": Error(0.06), "tracking": Error(0.1)}, "sway"),
        ({"swung": True, "sway": Error(0.04), "tracking": Error(0.1)}, "tracking error"),
    ],
    ids=str,
)
def test_the_rules(changes, cause):
    assert cause_of(dataclasses.replace(SEEN_WELL, **changes))[0] == cause


@pytest.mark.parametrize(
    ("velocity", "fault"),
    [
        ((4, 0, 2.5), ""),
        ((6, 0, 2.5), "long"),
        ((4, 1.6, 2.5), "wide"),
        ((6, 1.5, 2.5), "long"),
        ((6, 0, 0.5), "net"),
        ((2, 0, 1.0), "net"),
    ],
)
def test_a_return_in_a_vacuum_lands_where_its_parabola_does(velocity, fault):
    state = np.array([-1.5, 0, 1.0, *velocity, 0, 0, 0], float)
    flight_time = (velocity[2] + np.sqrt(velocity[2] ** 2 + 2 * 9.81 * 0.22)) / 9.81

    found = landing([Sample(0.0, 0.0, state, np.zeros(5))], BallModel(drag=0.0))

    assert found.fault == fault
    assert found.point == pytest.approx(state[:2] + flight_time * state[3:5], abs=0.003)


def test_only_a_launchers_rhythm_tells_of_a_ball_that_nothing_saw():
    assert skipped_beats([0, 1.6, 3.2, 6.4, 8.0, 9.6]) == [pytest.approx(4.8)]
    assert skipped_beats([0, 1.6, 3.5, 6.7, 8.0, 9.6]) == []


def test_two_bags_are_compared(sample, foreign, eyehand):
    both = eyehand("analyze", sample, foreign(turn_body), "--robot", "humanoid", "--json")
    assert both["comparison"]["causes.sway"] == {"first": 0, "second": 1, "change": 1}
    assert both["changed_shots"] == {"3": {"first": "wide", "second": "sway"}}
    assert [bag["shots"] for bag in both["bags"]] == [3, 3]


def test_a_node_that_one_bag_lacks_buries_no_changed_parameter(sample, analysed):
    one = analysed(sample, "humanoid")
    first = dataclasses.replace(one, parameters={"plant": {"seed": 0}, "guard": {"scale": 1.0}})
    second = dataclasses.replace(one, parameters={"guard": {"scale": 0.5}})
    tables = {table.name: table.rows for table in compare(first, second).tables}
    assert tables["changed_parameters"] == [["guard.scale", 1.0, 0.5]]


def test_the_report_draws_sorts_and_exports_offline(sample, eyehand, page, tmp_path):
    assert eyehand("analyze", sample).endswith("report: sample.report.html\n")
    page.context.set_offline(True)

    page.goto((tmp_path / "sample.report.html").as_uri())

    page.wait_for_selector(".chart .heatmaplayer image")
    assert page.locator(".chart.js-plotly-plot").count() == 5
    assert page.locator("figure:has-text('Landing map') .scatterlayer .point").count() == 3
    page.click("#shots th:has-text('time_s')")
    assert page.inner_text("#shots tbody tr td:nth-child(4)") == "wide"
    with page.expect_download() as download:
        page.click("a[download='shots.csv']")
    assert "mispredicted" in download.value.path().read_text("utf-8-sig")


@pytest.mark.nodes
@pytest.mark.long
def test_the_robots_own_view_of_a_fresh_run_agrees_with_the_referee(eyehand, make_bag, analysed):
    from eyehand.bags.reader import Bag

    result = eyehand("run", "table-tennis", "--shots", 1, "--record", "bag", "--json")
    figures = eyehand("analyze", "bag", "--json")
    with Bag(make_bag([]).with_name("bag")) as bag:
        own = [m for m in bag.messages() if not m.topic.name.startswith("/truth/")]
    blind = analysed(make_bag([(m.time / 1e9, m.topic.name, m.topic.type, m.data) for m in own]))

    assert {key: figures[key] for key in RESULT_KEYS} == {key: result[key] for key in RESULT_KEYS}
    for key in RESULT_KEYS:
        assert blind.figures[key] == pytest.approx(result[key], abs=0.01)
