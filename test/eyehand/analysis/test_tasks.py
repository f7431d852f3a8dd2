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
    assert [picture.png[1:4] for picture in analysis.sections[1].charts] == [b"PNG"] * 3


@pytest.mark.parametrize("sign", ["playing", "hanoi/solving", "juggle_controller/activity", "zmp"])
def test_a_task_of_which_nothing_usable_was_recorded_says_so(make_bag, analysed, sign):
    analysis = analysed(make_bag([(1, f"/{sign}", "std_msgs/msg/Bool", {"data": True})]))
    assert analysis.notes
    assert analysis.notes[0].replace("'", "&#x27;") in render([analysis])
