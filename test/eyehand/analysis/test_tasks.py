import json

import numpy as np
import pytest

from eyehand.analysis.report import render

STRING = "std_msgs/msg/String"


def header(time):
    return {"header": {"stamp": float(time)}}


def action(time, name, event, **fields):
    topic = f"/{name}/{'goals' if event == 'goal' else 'progress'}"
    return time, topic, STRING, {"data": json.dumps({"event": event, "fields": fields})}


def diagnostic(time, name, level, message, **values):
    pairs = [{"key": key, "value": str(value)} for key, value in values.items()]
    status = {"name": name, "level": level, "message": message, "values": pairs}
    return time, "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", {"status": [status]}


def test_juggling_finds_the_apexes_the_contacts_and_the_end(make_bag, analysed):
    period, entries = 2 * np.sqrt(2 * 0.5 / 9.81), []
    for time in np.arange(0.1, 3.8 * period, 1 / 120):
        climb = 9.81 * (period / 2 - time % period)
        state = {"position": [0.05, 0, 0.5 - climb**2 / 19.62], "velocity": [0, 0, climb]}
        joints = {"name": ["fd_y", "fd_x"], "position": [0.01, 0.02]}
        entries += [
            (
                time,
                "/ball/tracks",
                "eyehand_msgs/msg/BallTracks",
                header(time) | {"balls": [state]},
            ),
            (time, "/fd/joint_states", "sensor_msgs/msg/JointState", header(time) | joints),
        ]
    entries += [
        (0.0, "/juggle_controller/activity", STRING, {"data": "juggling"}),
        action(1.0, "juggle", "feedback", solve_ms=1.5),
        action(3.0, "juggle", "result", code=5, reason="a ball left", bounces=3, solve_ms_p99=2.5),
    ]

    analysis = analysed(make_bag(entries), "delta", "forcedimension")

    expected = [[n, n * period, 0, 0.05, 0, 0, 0.03, -0.01, 0.5] for n in (1, 2, 3)]
    assert np.array(analysis.tables["bounces"].rows) == pytest.approx(np.array(expected), abs=1e-4)
    figures = analysis.figures
    assert [figures[key] for key in ("bounces", "ended_by", "solve_ms_p99")] == [
        3,
        "ball_left",
        2.5,
    ]
    assert "Contact points on the paddle" in render([analysis])


def test_a_bounce_after_the_game_is_not_the_last_hits_apex(make_bag, analysed):
    entries = []
    start = 0.0
    for apex in (0.52, 0.52, 0.33):
        period = 2 * np.sqrt(2 * apex / 9.81)
        for time in np.arange(0.004, period, 1 / 120):
            climb = 9.81 * (period / 2 - time)
            ball = {"position": [0, 0, apex - climb**2 / 19.62], "velocity": [0, 0, climb]}
            tracks = header(start + time) | {"balls": [ball]}
            entries.append((start + time, "/ball/tracks", "eyehand_msgs/msg/BallTracks", tracks))
        start += period
    entries += [
        (0.0, "/juggle_controller/activity", STRING, {"data": "juggling"}),
        (0.8, "/juggle_controller/activity", STRING, {"data": "idle"}),
    ]

    (bounce,) = analysed(make_bag(entries)).tables["bounces"].records()

    assert bounce["apex_m"] == pytest.approx(0.52)


@pytest.mark.parametrize("code", [{"code": 5}, {}], ids=["today's", "of the first release"])
def test_without_a_goal_log_a_games_end_is_in_the_diagnostics(make_bag, analysed, code):
    ending = "juggle_controller: game", 1, "a ball left the workspace"
    entries = [
        (0, "/juggle_controller/activity", STRING, {"data": "juggling"}),
        (3, "/juggle_controller/activity", STRING, {"data": "idle"}),
        *(diagnostic(time, *ending, hits=7, p99_ms=1.5, **code) for time in (3, 4)),
    ]

    analysis = analysed(make_bag(entries))

    assert analysis.tables["games"].rows == [[0, 3, 7, "ball_left", ending[2], 1.5]]
    assert analysis.figures["success"] is False


def test_without_a_goal_log_hanoi_counts_only_the_arms_moves(make_bag, analysed):
    by_the_arm = ["AA-", "-A-", "BA-"]
    by_hand = ["BC-"]
    slipped_back = ["-C-", "BC-"]
    boards = enumerate([*by_the_arm, *by_hand, *slipped_back], start=1)
    entries = [
        (0, "/hanoi/solving", "std_msgs/msg/Bool", {"data": True}),
        *((t, "/hanoi/board", "eyehand_msgs/msg/HanoiBoard", {"pegs": pegs}) for t, pegs in boards),
        diagnostic(6, "hanoi_sequencer: setback", 1, "disk 1 slipped", recoveries=1),
        (7, "/hanoi/solving", "std_msgs/msg/Bool", {"data": False}),
        diagnostic(7, "hanoi_sequencer: solve_hanoi", 1, "it keeps slipping", code=12),
    ]

    analysis = analysed(make_bag(entries))

    assert analysis.tables["moves"].rows == [[1, 1, 3, 1, "A", "B", 0, None]]
    expected = {"solved": False, "moves": 1, "recoveries": 1, "ended_by": "grasp_failed"}
    assert {key: analysis.figures[key] for key in expected} == expected


def test_hanoi_lists_the_moves_and_counts_each_retry_once(make_bag, analysed):
    def progress(time, pegs, moves):
        fields = {"pegs": pegs, "moves": moves, "moves_left": 3 - moves, "paused": False}
        return action(time, "solve_hanoi", "feedback", **fields)

    setback = {"level": 1, "name": "hanoi_sequencer: setback", "message": "disk 2 slipped"}
    warning = {"status": [setback | {"values": [{"key": "recoveries", "value": "1"}]}]}
    entries = [
        (0, "/hanoi/solving", "std_msgs/msg/Bool", {"data": True}),
        action(0, "solve_hanoi", "goal"),
        *map(progress, (1, 3, 5, 8, 9), ("AA", "BA", "BA", "BC", "CC"), (0, 1, 1, 2, 3)),
        *((t, "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", warning) for t in (4, 4.5)),
        (6, "/solve_hanoi/progress", STRING, {"data": "not JSON"}),
        action(10, "solve_hanoi", "result", code=0, reason="done", moves=3, recoveries=1),
    ]

    analysis = analysed(make_bag(entries))

    assert analysis.tables["moves"].rows == [
        [1, 1, 3, 1, "A", "B", 0, 2],
        [2, 3, 8, 2, "A", "C", 1, 1],
        [3, 8, 9, 1, "B", "C", 0, 0],
    ]
    assert analysis.tables["retries"].rows == [[4, 2, "disk 2 slipped"]]
    assert [analysis.figures[key] for key in ("solved", "optimal_moves", "duration_s")] == [
        True,
        3,
        9,
    ]
    assert analysis.losses == ["/solve_hanoi/progress: some messages are malformed, and unused"]


def test_balance_measures_a_known_sway_and_draws_the_papers_plots(make_bag, analysed):
    corners = [{"x": 1 + 0.12 * x, "y": 0.16 * y} for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    entries = [
        (
            0,
            "/support_polygon",
            "geometry_msgs/msg/PolygonStamped",
            {"polygon": {"points": corners}},
        ),
        (1, "/stroke_player/started", "builtin_interfaces/msg/Time", {"sec": 1}),
    ]
    for time in np.arange(0.01, 4.5, 0.01):
        wave = np.sin(np.pi * np.clip((time - 1) / 1.6, 0, 1))
        turn = {"y": np.sin(np.radians(wave)), "w": np.cos(np.radians(wave))}
        entries += [
            (time, topic, kind, header(time) | fields)
            for topic, kind, fields in (
                (
                    "/stance",
                    "eyehand_msgs/msg/Stance",
                    {"wrenches": [0, 0, 280, 0, 5 * wave, 0] * 2},
                ),
                ("/zmp", "geometry_msgs/msg/PointStamped", {"point": {"x": 1 + 0.03 * wave}}),
                (
                    "/body/odometry",
                    "nav_msgs/msg/Odometry",
                    {"pose": {"pose": {"orientation": turn}}},
                ),
            )
        ]

    analysis = analysed(make_bag(entries))

    expected = {
        "falls": 0,
        "sway_peak_deg": 2,
        "foot_torque_peak_nm": 10,
        "zmp_excursion_m": 0.03,
        "zmp_margin_min_m": 0.09,
        "zmp_error_final_m": 0,
    }
    assert {key: analysis.figures[key] for key in expected} == pytest.approx(expected, abs=1e-3)
    assert analysis.figures["settling_s"] == pytest.approx(0.5, abs=0.06)
    titles = {chart.title for chart in analysis.sections[1].charts}
    assert titles > {
        "Pitch",
        "ZMP",
        "Centre of mass",
        "ZMP over the soles",
        "Roll torque on each foot",
    }


def standing(pitch_deg=np.zeros_like, push=np.zeros_like):
    """Nine seconds of a robot whose sensors are as noisy as the simulated humanoid's."""
    random = np.random.default_rng(1)
    times = np.arange(0.01, 9, 0.01)
    pitches = np.radians(pitch_deg(times) + random.normal(0, 0.02, len(times)))
    rates = np.radians(np.gradient(pitch_deg(times), times) + random.normal(0, 0.17, len(times)))
    floor_forces = random.normal(0, 1.7, (len(times), 2)) - np.outer(push(times), [0.6, 0.8])
    corners = [{"x": 0.12 * x, "y": 0.16 * y} for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    support = {"polygon": {"points": corners}}
    entries = [(0, "/support_polygon", "geometry_msgs/msg/PolygonStamped", support)]
    for time, pitch, rate, force in zip(times, pitches, rates, floor_forces, strict=True):
        stance = {"ground": [*force, 560, 0, 0, 0]}
        body = {
            "pose": {"pose": {"orientation": {"y": np.sin(pitch / 2), "w": np.cos(pitch / 2)}}},
            "twist": {"twist": {"angular": {"y": rate}}},
        }
        entries += [
            (time, "/stance", "eyehand_msgs/msg/Stance", header(time) | stance),
            (time, "/zmp", "geometry_msgs/msg/PointStamped", header(time)),
            (time, "/body/odometry", "nav_msgs/msg/Odometry", header(time) | body),
        ]
    return entries


def test_a_sway_as_small_as_the_imus_noise_is_measured(make_bag, analysed):
    def pitch_deg(times):
        return 0.03 * np.sin(2 * np.pi * np.clip(times - 2, 0, 1))

    stroke = (2, "/stroke_player/started", "builtin_interfaces/msg/Time", {"sec": 2})
    analysis = analysed(make_bag([*standing(pitch_deg), stroke]))

    (row,) = analysis.tables["strokes"].records()
    assert row["sway_peak_deg"] == pytest.approx(0.03, abs=0.008)
    assert analysis.figures["sway_peak_deg"] == pytest.approx(0.03, abs=0.008)


def test_a_push_is_found_from_the_feet_alone(make_bag, analysed):
    entries = standing(push=lambda times: 10.0 * ((times > 2) & (times < 6)))

    balance = analysed(make_bag(entries)).sections[1]

    (push,) = balance.events
    assert (push.start, push.end) == pytest.approx((2, 6), abs=0.15)
    assert balance.figures["push_n"] == pytest.approx(10, abs=0.6)
    assert balance.charts[0].title == "Push"


def test_the_force_sensors_noise_is_no_push(make_bag, analysed):
    assert analysed(make_bag(standing())).sections[1].events == []


@pytest.mark.parametrize("sign", ["playing", "hanoi/solving", "juggle_controller/activity", "zmp"])
def test_a_task_of_which_nothing_usable_was_recorded_says_so(make_bag, analysed, sign):
    analysis = analysed(make_bag([(1, f"/{sign}", "std_msgs/msg/Bool", {"data": True})]))
    assert analysis.notes
    assert analysis.notes[0].replace("'", "&#x27;") in render([analysis])
