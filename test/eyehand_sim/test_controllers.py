import numpy as np
import pytest

from eyehand_core.trajectory import Spline
from eyehand_sim.controllers import ForwardController, TrajectoryController

MEASURED = np.array([[0.5, 0.5], [0.0, 0.0]])


def motion(end=2.0, end_speed=0.0):
    return Spline(np.array([end]), np.array([[[1.0, 2.0], [end_speed, 0.0]]]))


def position(controller, time):
    return controller.desired(np.array([time]))[0, 0].tolist()


@pytest.mark.parametrize(("from_desired", "start"), [(True, [0, 0]), (False, [0.5, 0.5])])
def test_it_starts_from_the_desired_or_the_measured_state(from_desired, start):
    controller = TrajectoryController(["a", "b"], np.zeros(2), from_desired=from_desired)
    controller.receive(1.0, ["b", "a"], motion(), MEASURED)
    assert position(controller, 1.0) == start
    assert position(controller, 3.0) == [2.0, 1.0]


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
