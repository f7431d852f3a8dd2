"""The bridge's loop, on motors that stand still and report the torque that they were sent."""

from collections import deque

import numpy as np
import pytest

from eyehand_core.motors.clock import CounterClock
from eyehand_core.motors.loop import MotorLoop, MotorMode
from eyehand_core.motors.profile import MOTOR_PERIOD_S, MotorSample
from eyehand_core.trajectory import Spline


def run(loop, home, ticks, delay_ticks=4, heeded=True):
    """Return the commands. Each acts `delay_ticks` later, and shows in the sample after that."""
    still = np.zeros_like(home)
    sent = deque([loop.at_home().torque] * (delay_ticks + 1))
    start = loop.next_time - loop.latency
    commands = []
    for tick in range(1, ticks + 1):
        torque = sent.popleft() if heeded else sent[0]
        command = loop.command(MotorSample(start + tick * MOTOR_PERIOD_S, home, still, torque))
        if command:
            commands.append(command)
            sent.append(command.torque)
    return commands


@pytest.fixture
def following(soft):
    loop = MotorLoop(soft)
    loop.hold_home()
    run(loop, soft.home, 150)
    return loop


def step_of(robot, start, size=0.1):
    knots = np.zeros((2, 2, len(robot.joints)))
    knots[:, 0] = robot.home, robot.home + size
    return Spline(start + np.array([0.0, 0.2]), knots)


@pytest.mark.parametrize("delay_ticks", [1, 5, 14])
def test_the_latency_is_measured(soft, delay_ticks):
    loop = MotorLoop(soft)
    loop.hold_home()
    run(loop, soft.home, 150, delay_ticks)
    assert loop.mode is MotorMode.FOLLOWING
    assert loop.latency == pytest.approx(delay_ticks * MOTOR_PERIOD_S)


def test_motors_that_heed_nothing_are_named(soft):
    loop = MotorLoop(soft)
    loop.hold_home()
    run(loop, soft.home, 400, heeded=False)
    assert loop.mode is MotorMode.SILENT
    assert "does not follow its commands" in loop.fault


def test_it_sends_nothing_until_asked_and_then_stiffens_where_the_joints_are(soft):
    loop = MotorLoop(soft)
    hanging = soft.home + 0.3
    assert run(loop, hanging, 5) == []
    loop.go_home(MotorSample(loop.next_time, hanging, 0 * hanging, 0 * hanging))
    commands = run(loop, hanging, 1500)
    assert commands[0].position == pytest.approx(hanging)
    assert commands[0].kp.max() < 1
    assert np.abs([command.velocity for command in commands]).max() < 0.6
    assert commands[-1].position == pytest.approx(soft.home)
    assert commands[-1].kp.min() == 400


def test_when_commands_stop_it_holds_the_last_pose_against_gravity(soft, following):
    following.receive(soft.joints, step_of(soft, following.next_time))
    last = run(following, soft.home, 500)[-1]
    assert last.position == pytest.approx(soft.home + 0.1)
    assert not last.velocity.any()
    assert last.kp.min() == 400
    knees = soft.indices(["left_knee", "right_knee"])
    assert (last.torque[knees] < -10).all()


def test_a_late_trajectory_keeps_the_acceleration_limits(soft, following):
    following.receive(soft.joints, step_of(soft, following.next_time - 0.1))
    speeds = np.array([0 * soft.home, *(c.velocity for c in run(following, soft.home, 60))])
    assert speeds.max() > 0.5
    assert (np.abs(np.diff(speeds, axis=0)) <= soft.limits.acceleration * MOTOR_PERIOD_S).all()


@pytest.mark.parametrize(
    ("knot", "value", "cause"),
    [((1, 0, 3), np.nan, "NaN"), ((1, 1, 3), 0.1, "at rest"), ((0, 0, 3), 2.0, "would jump")],
)
def test_an_unsafe_trajectory_is_refused(soft, following, knot, value, cause):
    motion = step_of(soft, following.next_time)
    motion.knots[knot] = value
    with pytest.raises(ValueError, match=cause):
        following.receive(soft.joints, motion)
    assert run(following, soft.home, 50)[-1].position == pytest.approx(soft.home)


def test_damped_motors_get_no_stiffness_and_take_no_trajectory(soft, following):
    following.damp()
    [command] = run(following, soft.home, 1)
    assert not np.any([command.kp, command.torque, command.velocity])
    assert command.kd.all()
    with pytest.raises(ValueError, match="damped"):
        following.receive(soft.joints, step_of(soft, following.next_time))


@pytest.mark.parametrize("rate", [1 - 1e-4, 1 + 1e-4])
def test_states_are_dated_through_jitter_drift_and_a_restart(rate):
    random = np.random.default_rng(1)
    times = 1000 + MOTOR_PERIOD_S * np.arange(20_000)
    counts = (rate * times - 990) % 30
    arrivals = times + random.exponential(0.002, len(times))
    clock = CounterClock()
    errors = np.array(list(map(clock.time_of, counts, arrivals))) - times
    assert np.abs(errors[np.abs(counts % 10 - 5) < 4.5]).max() < 5e-4
