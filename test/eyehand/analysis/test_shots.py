import csv
import dataclasses

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyehand.analysis.comparison import compare
from eyehand.analysis.shots.approaches import Approaches
from eyehand.analysis.shots.causes import Evidence, cause_of
from eyehand.analysis.shots.flight import Fault, ReturnLanding, Sample, landing
from eyehand.analysis.shots.paddle import Error
from eyehand.analysis.shots.unseen import skipped_beats
from eyehand.bags.fields import seconds, xyzw
from eyehand.bags.reader import Bag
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
    assert (tmp_path / "sample.report.html").is_file()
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


def test_odometry_that_the_cameras_correct_is_not_taken_for_sway(foreign, analysed):
    def shift_body(topic, message):
        if topic == "/body/odometry":
            message.pose.pose.position.y -= 0.1
        return topic, message

    shift_back = {"transform": {"translation": {"y": 0.1}, "rotation": {"w": 1.0}}}
    correction = 1.7e9, "/body/correction", "geometry_msgs/msg/TransformStamped", shift_back
    assert "sway" in column(analysed(foreign(shift_body), "humanoid"), "cause")
    corrected = foreign(shift_body, "corrected.mcap", added=[correction])
    assert column(analysed(corrected, "humanoid"), "cause") == CAUSES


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
        ({"reason": "too late"}, "late"),
        ({"reason": "out of reach", "blind": 0.2}, "out of reach"),
        ({"reason": "out of reach", "blind": 0.2, "planned": True}, "not seen"),
        ({"reason": "out of reach", "blind": 0.4}, "not seen"),
        ({"reason": "lost from sight", "blind": 0.2}, "not seen"),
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


def let_third_go(topic, message):
    if topic == "/strike" and in_third_shot(message):
        return None
    if topic == "/shots" and message.shot == 2:
        message.shot = 3
        message.outcome = 3
        message.reason = "out of reach"
        message.header.stamp.sec += 1
    return topic, message


def test_a_ball_that_was_let_go_and_rebounded_is_blamed_on_no_stroke(foreign, analysed):
    analysis = analysed(foreign(let_third_go), "humanoid")

    third = analysis.tables["shots"].records()[2]
    assert (third["outcome"], third["cause"]) == ("let go", "out of reach")
    assert third["evidence"].endswith("with no stroke, it rebounded off the robot")
    assert analysis.figures["let_go"] == {"out of reach": 1}


def test_a_stroke_is_called_sound_only_if_the_bag_shows_it():
    short = ReturnLanding(np.array([-0.46, 0.0]), Fault.NET, np.nan)
    unmeasured = dataclasses.replace(SEEN_WELL, swung=True, landing=short)
    measured = dataclasses.replace(unmeasured, tracking=Error(0.002))

    assert cause_of(measured) == ("net", "a sound stroke left it 46 cm short of the net")
    assert "sound" not in cause_of(unmeasured).explanation


def test_a_stray_track_is_no_part_of_the_next_ball():
    def track(start, y, velocity):
        for time in np.arange(0, 0.06, 0.01):
            state = np.array([*([1.2, y, 1.0] + time * np.array(velocity)), *velocity, 0, 0, 0])
            yield Sample(start + time, start + time, state, np.zeros(5))

    approaches = Approaches(table_height=0.76)
    sideways = track(0.0, -0.5, (-1, -3, 0))
    beside_the_table = track(0.1, -1.5, (-2, 0, 0))
    for sample in (*sideways, *beside_the_table, *track(0.5, 0.0, (-4, 0, 0))):
        approaches.add(sample)

    assert [approach[0].time for approach, _ in approaches.over(np.inf)] == [0.1, 0.5]


def test_a_bag_says_why_play_stopped_early(make_bag, analysed):
    status = {"level": 2, "name": "stroke_planner: play", "message": "the guard is not armed"}
    entries = [
        (1, "/playing", "std_msgs/msg/Bool", {"data": False}),
        (1, "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", {"status": [status]}),
    ]
    found = analysed(make_bag(entries)).as_json()
    assert (found["success"], found["reason"]) == (False, "the guard is not armed")


@pytest.fixture
def rally(sample, make_bag):
    """The sample's robot at the far end. The near one serves, and sees only balls that leave."""

    def make(name, change=lambda topic, message: (topic, message), serve_outcome=0):
        report = {"shot": 1, "outcome": serve_outcome, "reason": "long or wide"}
        leaving = {"header": {"stamp": 1.0}, "balls": [{"velocity": [4, 0, 1]}]}
        entries = [
            (0.5, "/near/toss", "trajectory_msgs/msg/JointTrajectory", {}),
            (1.0, "/near/ball/tracks", "eyehand_msgs/msg/BallTracks", leaving),
            (1.5, "/near/shots", "eyehand_msgs/msg/ShotReport", report),
        ]
        with Bag(sample) as bag:
            for raw in bag.messages(set(bag.topics) - {"/eyehand/run"}):
                topic, message = change(raw.topic.name, bag.decode(raw))
                entries.append((raw.time / 1e9, f"/far{topic}", raw.topic.type, message))
        return make_bag(entries, name)

    return make


@pytest.mark.parametrize(
    ("outcome", "hits", "ended_by"), [(0, 1, None), (1, 0, "serve: long or wide")]
)
def test_a_serve_counts_though_no_ball_comes_back(rally, analysed, outcome, hits, ended_by):
    analysis = analysed(rally("rally.mcap", serve_outcome=outcome), "humanoid")

    near = analysis.figures["near"]
    assert (near["hits"], near["ended_by"]) == (hits, ended_by)
    assert not any("camera" in note for note in analysis.notes)


def test_two_rallies_list_their_changed_shots(rally, analysed):
    first = analysed(rally("first.mcap"), "humanoid")
    second = analysed(rally("second.mcap", turn_body), "humanoid")
    tables = {table.name: table.rows for table in compare(first, second).tables}
    assert tables["changed_shots"] == [["far 3", "wide", "sway"]]


def test_a_comparison_says_that_nothing_changed(sample, eyehand):
    text = eyehand("analyze", sample, sample)
    for words in ("No parameter changed", "No topic's rate changed", "No shot that both bags hold"):
        assert words in text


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
