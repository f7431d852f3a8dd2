"""The guard's stream keeps the limits in a stock controller's own output, at any rate."""

import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from eyehand_core.guard.guard import Guard, GuardSettings, Reference
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline
from eyehand_sim.controllers import TrajectoryController, UpdateClock

ROBOT = load_robot("iiwa14")
ARM = ROBOT.controllers["arm_controller"].joints
IN_ARM = ROBOT.indices(ARM)
OWNER = "arm_mover"
TICKS = 120
SINCE_1970 = 1_800_000_000


def messages(rate, epoch, targets, delays, stalls):
    """Yield each command and when it arrives. A sample is answered after a delay, or never."""
    guard = Guard(ROBOT, GuardSettings())
    guard.driver_period = 1 / rate
    clock = UpdateClock(rate)
    at_home = ROBOT.home, 0 * ROBOT.home
    guard.arm(epoch, JointSample(epoch, *at_home))
    now, last = 0.0, None
    for tick, delay in zip(range(TICKS), itertools.cycle(delays)):
        if delay is None:
            continue
        update = clock.first_from(tick * TICK)
        [sampled] = clock.times(update, update)
        now = max(now, sampled + delay)
        target = Spline.at_rest(0.0, ROBOT.home + targets[tick * len(targets) // TICKS])
        guard.offer(OWNER, Reference(epoch + sampled, ROBOT.owners[OWNER], target))
        guard.step(JointSample(epoch + sampled, *at_home), epoch + now)
        latency = guard.settings.command_latency
        planned_arrival = now + latency
        now += stalls.get(tick, 0.0)
        command = guard.still_in_time(epoch + now).get("arm_controller", last)
        if command is not last:
            last = command
            times = (np.round(command.times * 1e6) - epoch * 1e6) / 1e6
            yield max(planned_arrival, now + latency / 2), Spline(times, command.knots)


def set_points(rate, stream):
    """Return the positions that the controller writes, until well after the last message."""
    controller = TrajectoryController(ARM, ROBOT.home[IN_ARM], from_desired=True, rate=rate)
    stream = list(stream)
    written = []
    for update in UpdateClock(rate).times(0, 2 * rate):
        while stream and stream[0][0] <= update:
            controller.receive(update, list(ARM), stream.pop(0)[1], None)
        written.append(controller.desired(np.array([update + 1 / rate]))[0, 0])
    return np.array(written)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(
    rate=st.sampled_from([100, 225, 500, 1000]),
    epoch=st.sampled_from([0, SINCE_1970]),
    targets=st.lists(st.sampled_from([-5.0, -0.2, 0.3, 5.0]), min_size=1, max_size=12),
    delays=st.lists(st.none() | st.floats(0.0, 0.024), max_size=15),
    stalls=st.dictionaries(
        st.integers(25, TICKS), st.floats(0.003, 0.02) | st.floats(0.03, 0.1), max_size=12
    ),
)
def test_no_rate_or_lateness_and_no_sudden_end_breaks_a_limit(rate, epoch, targets, delays, stalls):
    position = set_points(rate, messages(rate, epoch, targets, [0.0, *delays], stalls))
    speed = np.diff(position, axis=0) * rate
    acceleration = np.diff(speed, axis=0) * rate
    limits = ROBOT.limits[IN_ARM]
    assert np.all((limits.lower < position) & (position < limits.upper))
    assert np.all(np.abs(speed) <= limits.velocity)
    assert np.all(np.abs(acceleration) <= limits.acceleration)
    assert np.abs(acceleration).max() > 7
    assert not speed[-1].any()


def test_an_arm_whose_driver_has_stalled_is_sent_nothing_to_jump_to():
    guard = Guard(ROBOT, GuardSettings())
    at_home = ROBOT.home, 0 * ROBOT.home
    guard.arm(0.0, JointSample(0.0, *at_home))
    far_off = Spline.at_rest(0.0, ROBOT.home + 5.0)
    stalled = range(30, 38)
    stream = []
    for tick in range(TICKS):
        now = tick * TICK
        guard.offer(OWNER, Reference(now, ROBOT.owners[OWNER], far_off))
        guard.step(JointSample(now, *at_home), now, measured=tick not in stalled)
        command = guard.still_in_time(now).get("arm_controller")
        read_at = stalled.stop * TICK if tick in stalled else now
        if command and (not stream or command is not stream[-1][1]):
            stream.append((read_at, command))

    acceleration = np.diff(set_points(1000, stream), 2, axis=0) * 1000**2
    assert 0.9 < np.max(np.abs(acceleration) / ROBOT.limits[IN_ARM].acceleration) <= 1
