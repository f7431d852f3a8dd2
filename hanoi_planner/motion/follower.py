"""Sending a motion tick by tick, and judging from the measured joints when it is over."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import envelope
from eyehand_core.robot.state import TICK
from eyehand_core.settings import within
from eyehand_core.trajectory import Spline
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.timing import TimedPath
from hanoi_planner.outcome import Reason, TaskError

# The guard reads two and three ticks ahead, or a tick later if the next reference is late.
# This and the next constant hold for a command delay of one tick, and grow with a longer one.
KNOT_TIMES_S = TICK * np.array([1.9, 3.0, 4.1])
# A new motion begins this late, so that it changes nothing that the guard has read.
START_DELAY_S = 4 * TICK
# How many samples are kept. Their two halves are compared to tell whether the joints rest.
WINDOW_SAMPLES = 8
# A joint rests if those halves differ by less than this,
STILL_JOINT_RAD = 3e-4
# and the fingers if their gap does by less than this.
STILL_FINGERS_M = 5e-4
# Fingers this near to the gap asked for have arrived.
FINGERS_THERE_M = 0.001
# Fingers may take this long to start.
FINGER_LAG_S = 0.5
# A larger standing error than this means that something else has moved the arm.
LARGEST_SAG_RAD = 0.02

# The parts of a joint vector.
_ARM = slice(0, -1)
_FINGER = -1
# The rows of a spline's knot.
_POSITION = 0
_POSITION_AND_VELOCITY = slice(0, 2)


@dataclass(frozen=True)
class Tracking:
    """How fast to move, and how closely the measured arm must follow."""

    pace: Annotated[float, within(0.001, 1.0)] = 0.9
    """The share of the speed and acceleration limits to use. Start at 0.2 on hardware. Slow the
    arm here: the guard's `speed_scale` holds joints back one by one, off the checked path."""
    following_error: Annotated[float, within(0.0001, 3.2, "rad")] = 0.2
    """How far a joint may lag before the arm brakes. It must exceed the driver's lag times the
    joint's speed."""
    settling_error: Annotated[float, within(1e-6, 0.1, "m")] = 0.0015
    """How near its goal the tool must rest. Keep it under the play of a disk on its peg."""
    settling_time: Annotated[float, within(0.01, 60.0, "s")] = 2.0
    """How long the tool may take to settle after its motion has ended."""


class Follower:
    """Holds the references of the arm and the fingers. Call `tick` with each joint sample."""

    def __init__(self, arm: GraspingArm, tracking: Tracking) -> None:
        self.command_delay = TICK
        """The guard's: seconds from a sample until the reference that answers it takes effect."""
        self._arm = arm
        self._tracking = tracking
        self._finger_limits = envelope(arm.finger_limits)
        self._samples: deque[Array] = deque(maxlen=WINDOW_SAMPLES)
        self._time = -math.inf
        self._started_at = -math.inf
        self._motion: Spline | None = None
        self._fingers: Spline | None = None
        self._path: TimedPath | None = None
        self._goal = arm.home
        self._fault: TaskError | None = None

    @property
    def ready(self) -> bool:
        """Whether enough samples have come to measure the arm."""
        return len(self._samples) == WINDOW_SAMPLES

    @property
    def positions(self) -> Array:
        """The measured arm, averaged over the last few samples."""
        _, recent = self._halves()
        return recent[_ARM]

    @property
    def opening(self) -> float:
        """The measured gap between the fingers."""
        _, recent = self._halves()
        return self._arm.gripper.opening(float(recent[_FINGER]))

    @property
    def fraction(self) -> float:
        """The share of the current motion's duration that has passed."""
        if self._motion is None or self._time >= self._motion.end:
            return 1.0
        start = float(self._motion.times[0])
        return max(0.0, (self._time - start) / (self._motion.end - start))

    @property
    def _start_delay(self) -> float:
        return START_DELAY_S + (self.command_delay - TICK)

    def tick(self, time: float, measured: Array) -> Spline:
        """Take the arm's joints and then the gripper's, and return the reference for the same."""
        self._time = time
        self._samples.append(measured)
        self._motion = self._motion or Spline.at_rest(time, measured[_ARM])
        self._fingers = self._fingers or Spline.at_rest(time, measured[[_FINGER]])
        if time > max(self._motion.end, self._fingers.end):
            held = np.append(_final_position(self._motion), _final_position(self._fingers))
            return Spline(np.array([time]), held.reshape(1, 1, -1))
        times = time + KNOT_TIMES_S + (self.command_delay - TICK)
        states = self._motion.sample(np.append(time, times))
        present = states[0]
        coming = states[1:]
        self._check_lag(np.abs(present[_POSITION] - measured[_ARM]))
        knots = np.zeros((len(times), 2, len(measured)))
        knots[:, :, _ARM] = coming[:, _POSITION_AND_VELOCITY]
        finger_positions = self._fingers.knots[:, _POSITION].ravel()
        knots[:, _POSITION, _FINGER] = np.interp(times, self._fingers.times, finger_positions)
        return Spline(times, knots)

    def let_go(self) -> None:
        """Take up the arm's next measured posture as the reference. The fingers keep theirs."""
        self._motion = None
        self._path = None

    def give_up(self) -> None:
        """Fail the motion under way, since the arm has been stopped short of its reference."""
        if self._path:
            self._fault = _not_following("the guard has braked the arm")
        self.let_go()

    def postpone(self, now: float) -> None:
        """Move a path's start, once, if planning has taken so long that it lies in the past."""
        just_started = self._time < self._started_at + 2 * TICK
        samples_are_behind = self._time < now - self._start_delay
        if self._path and just_started and samples_are_behind:
            self._motion = self._path.motion(now + self._start_delay)
            self._started_at = -math.inf

    def start(self, postures: Array) -> None:
        """Begin a path that starts where the arm is measured to rest.

        A servo under load rests short of its command. That difference is carried along the path,
        so that the reference does not jump and it is the measured arm that keeps to the path.
        """
        assert self._motion is not None
        sag = _final_position(self._motion) - postures[0]
        if np.abs(sag).max() > LARGEST_SAG_RAD:
            self.let_go()
            raise _not_following("the arm is not where it was sent; something else has moved it")
        self._goal = postures[-1]
        self._fault = None
        self._path = TimedPath(postures + sag, self._arm.limits, self._tracking.pace)
        self._motion = self._path.motion(self._time + self._start_delay)
        self._started_at = self._time

    def brake(self) -> None:
        """Stop as soon as the limits allow, without leaving the path."""
        if self._path and self._motion:
            start = float(self._motion.times[0])
            self._motion = self._path.motion(start, brake_at=self._time + self._start_delay)
            self._goal = self._goal + _final_position(self._motion) - self._path.end
            self._path = None

    def arm_has_settled(self) -> bool:
        """Tell whether the measured arm rests at its goal; raise `TaskError` if it never will."""
        assert self._motion is not None
        if self._time < self._motion.end:
            return False
        if self._fault:
            raise self._fault
        before, now = self._halves()[:, _ARM]
        error = np.linalg.norm((self._arm.pose(now) - self._arm.pose(self._goal))[:3, 3])
        if error < self._tracking.settling_error and np.abs(now - before).max() < STILL_JOINT_RAD:
            return True
        if self._time > self._motion.end + self._tracking.settling_time:
            raise _not_following(f"the tool has not settled; it is {1e3 * error:.1f} mm off")
        return False

    def start_fingers(self, opening: float) -> None:
        """Begin to move the fingers."""
        assert self._fingers is not None
        limits = self._finger_limits
        start_time = self._time + self._start_delay
        start = self._fingers.at(start_time)[_POSITION]
        end = np.clip(self._arm.gripper.position(opening), limits.lower, limits.upper)
        duration = (np.abs(end - start) / limits.velocity).item() / self._tracking.pace
        times = start_time + np.array([0.0, max(duration, TICK)])
        self._fingers = Spline(times, np.array([[start], [end]]))

    def fingers_have_settled(self) -> bool:
        """Tell whether the fingers are at their goal or have stopped on something."""
        assert self._fingers is not None
        waited = self._time - self._fingers.end
        if waited < 0:
            return False
        gap = self._arm.gripper.opening
        start, end = map(gap, self._fingers.knots[:, _POSITION].ravel())
        before, now = map(gap, self._halves()[:, _FINGER])
        arrived = abs(now - end) < FINGERS_THERE_M
        started = abs(now - start) > abs(end - start) / 2 or waited > FINGER_LAG_S
        stalled = started and abs(now - before) < STILL_FINGERS_M
        return bool(arrived or stalled or waited > self._tracking.settling_time)

    def _check_lag(self, lag: Array) -> None:
        """Brake, and fail the motion, if a joint is too far off its path."""
        if self._path and lag.max() > self._tracking.following_error:
            joint = self._arm.joints[int(lag.argmax())]
            self._fault = _not_following(f"{joint} is {lag.max():.2f} rad off its path")
            self.brake()

    def _halves(self) -> Array:
        """Return the mean of the older half of the samples, and of the newer."""
        return np.asarray(np.reshape(self._samples, (2, WINDOW_SAMPLES // 2, -1)).mean(axis=1))


def _final_position(motion: Spline) -> Array:
    return motion.knots[-1, _POSITION]


def _not_following(message: str) -> TaskError:
    return TaskError(Reason.NOT_FOLLOWING, message)
