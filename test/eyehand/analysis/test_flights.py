import numpy as np
import pytest

from eyehand.flights.inputs import load_flights
from eyehand_core.errors import InputError


def rally():
    """A ball that bounces once on its way, is hit at 0.6 s, and flies back."""
    state = np.array([1.2, 0, 1.1, -4, 0.2, 0.5])
    for step in range(200):
        yield 10 + step / 200, state[:3].copy()
        state[5] = (
            0.9 * abs(state[5]) if state[2] < 0.78 and state[5] < 0 else state[5] - 9.81 / 200
        )
        state[3:] = (4, 0, 2) if step == 120 else state[3:]
        state[:3] += state[3:] / 200


def test_markers_in_millimetres_among_clutter_give_a_flight_for_each_hit(make_bag, tmp_path):
    entries = []
    for time, ball in rally():
        points = 1000 * np.array([[0.0, 2.0, 1.0], ball, [0, 0, 0]])
        poses = [{"position": dict(zip("xyz", point, strict=True))} for point in points]
        content = {"header": {"stamp": time, "frame_id": "vicon"}, "poses": poses}
        entries.append((time, "/vicon/unlabeled_markers", "geometry_msgs/msg/PoseArray", content))
    path = make_bag(entries)
    (config := tmp_path / "config.yaml").write_text("ball_tracker: {marker_scale: 0.001}")

    with pytest.raises(InputError, match="name one with --topic: /vicon/unlabeled_markers"):
        load_flights(path)
    with pytest.raises(InputError, match="set marker_scale"):
        load_flights(path, driver="pose_array")
    coming, going = load_flights(path, driver="pose_array", config=config)

    truth = {round(time, 3): ball for time, ball in rally()}
    for flight in (coming, going):
        assert flight.positions == pytest.approx(
            np.array([truth[round(t, 3)] for t in flight.times])
        )
    assert coming.times[0] == 10
    assert coming.positions[:, 2].min() < 0.79
    assert 10.55 < coming.times[-1] < 10.6 < going.times[0] < 10.65


def test_a_stereo_pairs_flights_lie_on_the_trackers_and_bounce_on_the_table(sample):
    raw, tracked = load_flights(sample), load_flights(sample, "ball/tracks")

    times, places = (
        np.concatenate([getattr(f, part) for f in tracked]) for part in ("times", "positions")
    )
    for flight in raw[:2]:
        expected = np.column_stack([np.interp(flight.times, times, axis) for axis in places.T])
        assert np.median(np.linalg.norm(flight.positions - expected, axis=1)) < 0.01
    assert raw[0].positions[:, 2].min() == pytest.approx(0.78, abs=0.015)
    assert raw[0].positions[0, 0] > 0 > raw[1].positions[0, 0]
