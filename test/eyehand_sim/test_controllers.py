import numpy as np
import pytest

from eyehand_core.trajectory import Spline
from eyehand_sim.controllers import ForwardController, TrajectoryController

MEASURED = np.array([[0.5, 0.5], [0.0, 0.0]])


def motion(end=2.0, end_speed=0.0):
    return Spline(np.array([end]), np.array([[[1.0, 2.0], [end_speed, 0.0]]]))


def position(controller, time):
    return controller.desired(np.array([time]))[0, 0].tolist()


@pytest.mark.parametrize(
    ("from_desired", "time", "start"), [(True, 0.99, [0, 0]), (False, 1.0, [0.5, 0.5])]
)
def test_it_starts_from_its_last_set_point_or_the_measured_state(from_desired, time, start):
    controller = TrajectoryController(["a", "b"], np.zeros(2), from_desired=from_desired)
    controller.receive(1.0, ["b", "a"], motion(), MEASURED)
    assert position(controller, time) == start
    assert position(controller, time + 0.005) != start
    assert position(controller, 3.0) == [2.0, 1.0]


@pytest.mark.parametrize("rate", [100, 225, 500, 1000])
@pytest.mark.parametrize(("first_point", "smooth"), [(0.0, True), (0.02, False)])
def test_a_stream_that_it_must_join_to_its_own_state_jolts_the_drive(rate, first_point, smooth):
    """The stream is a steady 1 rad/s^2. A join is one period out of step with it."""
    controller = TrajectoryController(["a"], np.zeros(1), from_desired=True, rate=rate)
    peak = 0.0
    for now in np.arange(100) / 100:
        times = now + first_point + np.array([0.0, 0.03, 1.0])
        knots = np.stack([times**2 / 2, times * [1, 1, 0]], axis=1)[:, :, None]
        controller.receive(now, ["a"], Spline(times, knots), None)
        peak = max(peak, np.abs(controller.drive(now + np.arange(10) / 1000)[:, 2]).max())
    assert peak == pytest.approx(1.0) if smooth else peak > 10.0


@pytest.mark.parametrize(
    ("joints", "command", "reason"),
    [
        (["a", "c"], motion(), "joints"),
        (["a", "b"], motion(end_speed=4e-7), "velocity"),
        (["a", "b"], motion(end=0.5), "past"),
    ],
)
def test_it_rejects_what_the_stock_controller_does(joints, command, reason):
    controller = TrajectoryController(["a", "b"], np.zeros(2), from_desired=True)
    with pytest.raises(ValueError, match=reason):
        controller.receive(1.0, joints, command, MEASURED)
    assert position(controller, 3.0) == [0, 0]


def test_a_wrong_length_deactivates_a_forward_controller():
    controller = ForwardController(np.zeros(3))
    for values in (np.ones(2), np.ones(3)):
        with pytest.raises(ValueError, match="activ"):
            controller.receive(values)
    assert not controller.values.any()
