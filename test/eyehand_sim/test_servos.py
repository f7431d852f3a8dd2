import dataclasses

import mujoco
import numpy as np
import pytest

from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline
from eyehand_sim.mujoco_robot import robot_spec
from eyehand_sim.servos import STEPS_PER_TICK, Servos
from eyehand_sim.world import compile_room, empty_room, place


def hang(humanoid):
    """Return the servos, model and data of a robot that hangs without gravity."""
    robot = dataclasses.replace(
        humanoid, profile=dataclasses.replace(humanoid.profile, floating_base=False)
    )
    room = empty_room()
    room.option.gravity = [0, 0, 0]
    place(room, robot_spec(robot, np.random.default_rng(0)), (0, 0, 2))
    model, data = compile_room(room, "test")
    return Servos(robot, model, data), model, data


def drive(humanoid, joint, times, offsets, every_step=False):
    """Move one joint; return its path and the violations."""
    servos, model, data = hang(humanoid)
    robot, index = servos.robot, humanoid.joints.index(joint)
    knots = np.zeros((len(times), 2, len(robot.joints)))
    knots[:, 0] = robot.home
    knots[:, 0, index] += offsets
    (controller,) = servos.controllers.values()
    controller.receive(0.0, list(robot.joints), Spline(np.array(times), knots), None)
    if every_step:  # The servo alone, with no controller's period before it.
        controller.drive = controller.desired
    path, violations = [], set()
    for tick in range(40):
        servos.begin_tick(tick * TICK)
        for step in range(STEPS_PER_TICK):
            servos.actuate(step)
            mujoco.mj_step(model, data)
            path.append(servos.position[index] - robot.home[index])
        violations.add(servos.violation())
    return np.array(path), violations - {None}


@pytest.mark.parametrize("joint", ["right_wrist_roll", "right_elbow", "left_knee"])
def test_a_servo_has_at_most_25_hz_of_bandwidth(humanoid, joint):
    path, _ = drive(humanoid, joint, [0.0, 1e-5], [0.0, 1e-3], every_step=True)
    impulse_response = np.diff(path, prepend=0.0) / 1e-3
    gains = np.abs(np.fft.rfft(impulse_response, 1000))  # One a hertz.
    assert gains[10] > 0.85
    assert gains[25] < 0.5**0.5


@pytest.mark.parametrize(
    ("duration", "offset", "expected"),
    [
        (0.35, -0.3, None),
        (0.35, -0.9, "commanded position of right_elbow"),
        (0.3, 1.8, "commanded speed or force of right_elbow"),
        (0.05, 0.1, "commanded acceleration of right_elbow"),
    ],
)
def test_the_referee_names_each_limit(humanoid, duration, offset, expected):
    _, violations = drive(humanoid, "right_elbow", [0.0, duration], [0.0, offset])
    assert expected in violations if expected else not violations


@pytest.mark.parametrize(
    ("state", "value", "expected"),
    [("qpos", 4.0, "position"), ("qvel", -50.0, "speed"), ("qpos", np.nan, "position")],
)
def test_the_referee_names_a_joint_that_is_forced_past_a_limit(humanoid, state, value, expected):
    servos, _, data = hang(humanoid)

    def violation():
        servos.begin_tick(0.0)
        for step in range(STEPS_PER_TICK):
            servos.actuate(step)
        return servos.violation()

    assert violation() is None
    getattr(data.joint("right_elbow"), state)[:] = value
    assert violation() == f"{expected} of right_elbow"
