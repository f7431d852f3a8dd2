"""Playing a motion out tick by tick, and judging from the measured joints when it is over."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import envelope
from eyehand_core.robot.state import TICK
from eyehand_core.settings import Fraction, Positive
from eyehand_core.trajectory import Spline
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.timing import TimedPath
from hanoi_planner.outcome import Reason, TaskError

# The guard reads two and three ticks ahead, or a tick later if the next reference is late.
KNOT_TIMES = TICK * np.array([1.9, 3.0, 4.1])
START_DELAY = 4 * TICK
WINDOW = 8  # samples, whose halves are compared to tell whether the joints rest
STILL_JOINT = 3e-4  # rad between those halves
STILL_FINGERS = 5e-4  # m
FINGERS_THERE = 0.001  # m
FINGER_LAG = 0.5  # s that fingers may take to start
LARGEST_SAG = 0.02  # rad; a larger standing error means that something else has moved the arm


@dataclass(frozen=True)
class Tracking:
    """How fast to move, and how closely the measured arm must follow."""

    pace: Fraction = 0.9
    """The share of the speed and acceleration limits to use."""
    following_error: Positive = 0.2
    """How far a joint may lag before the arm brakes, in rad."""
    settling_error: Positive = 0.0015
    """How near its goal the tool must rest, in m."""
    settling_time: Positive = 2.0
    """How long that may take, in s."""


class Follower:
    """Holds the references of the arm and the fingers. Call `tick` with each joint sample."""

    def __init__(self, arm: GraspingArm, tracking: Tracking) -> None:
        self._arm, self._tracking = arm, tracking
        self._finger_limits = envelope(arm.finger_limits)
        self._samples: deque[Array] = deque(maxlen=WINDOW)
        self._time = self._started_at = -math.inf
        self._motion: Spline | None = None
        self._fingers: Spline | None = None
        self._path: TimedPath | None = None
        self._goal = arm.home
        self._fault: TaskError | None = None

    @property
    def ready(self) -> bool:
        """Whether enough samples have come to measure the arm."""
        return len(self._samples) == WINDOW

    @property
    def positions(self) -> Array:
        """The measured arm, averaged over the last few samples."""
        return np.asarray(self._halves()[1, :-1])

    @property
    def opening(self) -> float:
        """The measured gap between the fingers."""
        return self._arm.gripper.opening(float(self._halves()[1, -1]))

    @property
    def fraction(self) -> float:
        """The share of the current motion's duration that has passed."""
        if self._motion is None or self._time >= self._motion.end:
            return 1.0
        start = float(self._motion.times[0])
        return max(0.0, (self._time - start) / (self._motion.end - start))

    def tick(self, time: float, measured: Array) -> Spline:
        """Take the arm's joints and then the gripper's, and return the reference for the same."""
        self._time = time
        self._samples.append(measured)
        self._motion = self._motion or Spline.at_rest(time, measured[:-1])
        self._fingers = self._fingers or Spline.at_rest(time, measured[-1:])
        if time > max(self._motion.end, self._fingers.end):
            ends = self._motion.knots[-1, 0], self._fingers.knots[-1, 0]
            return Spline(np.array([time]), np.concatenate(ends)[None, None])
        times = time + KNOT_TIMES
        states = self._motion.sample(np.append(time, times))
        lag = np.abs(states[0, 0] - measured[:-1])
        if self._path and lag.max() > self._tracking.following_error:
            joint = self._arm.joints[int(lag.argmax())]
            self._fault = _not_following(f"{joint} is {lag.max():.2f} rad off its path")
            self.brake()
        knots = np.zeros((len(times), 2, len(measured)))
        knots[:, :, :-1] = states[1:, :2]
        knots[:, 0, -1] = np.interp(times, self._fingers.times, self._fingers.knots[:, 0, 0])
        return Spline(times, knots)

    def let_go(self) -> None:
        """Take up the arm's next measured posture as the reference. The fingers keep theirs."""
        self._motion = self._path = None

    def give_up(self) -> None:
        """Fail the motion under way, since the arm has been stopped short of its reference."""
        if self._path:
            self._fault = _not_following("the guard has braked the arm")
        self.let_go()

    def postpone(self, now: float) -> None:
        """Move a path's start, once, if planning has taken so long that it lies in the past."""
        late = self._time < min(self._started_at + 2 * TICK, now - START_DELAY)
        if self._path and late:
            self._motion, self._started_at = self._path.motion(now + START_DELAY), -math.inf

    def start(self, postures: Array) -> None:
        """Begin a path that starts where the arm is measured to rest.

        A servo under load rests short of its command. That difference is carried along the path,
        so that the reference does not jump and it is the measured arm that keeps to the path.
        """
        assert self._motion is not None
        sag = self._motion.knots[-1, 0] - postures[0]
        if np.abs(sag).max() > LARGEST_SAG:
            self.let_go()
            raise _not_following("the arm is not where it was sent; something else has moved it")
        self._goal, self._fault = postures[-1], None
        self._path = TimedPath(postures + sag, self._arm.limits, self._tracking.pace)
        self._motion, self._started_at = self._path.motion(self._time + START_DELAY), self._time

    def brake(self) -> None:
        """Stop as soon as the limits allow, without leaving the path."""
        if self._path and self._motion:
            start = float(self._motion.times[0])
            self._motion = self._path.motion(start, brake_at=self._time + START_DELAY)
            self._goal = self._goal + self._motion.knots[-1, 0] - self._path.end
            self._path = None

    def arm_has_settled(self) -> bool:
        """Tell whether the measured arm rests at its goal; raise `TaskError` if it never will."""
        assert self._motion is not None
        if self._time < self._motion.end:
            return False
        if self._fault:
            raise self._fault
        before, now = self._halves()[:, :-1]
        error = np.linalg.norm((self._arm.pose(now) - self._arm.pose(self._goal))[:3, 3])
        if error < self._tracking.settling_error and np.abs(now - before).max() < STILL_JOINT:
            return True
        if self._time > self._motion.end + self._tracking.settling_time:
            raise _not_following(f"the tool has not settled; it is {1e3 * error:.1f} mm off")
        return False

    def start_fingers(self, opening: float) -> None:
        """Begin to move the fingers."""
        assert self._fingers is not None
        limits, start = self._finger_limits, self._fingers.at(self._time + START_DELAY)[:1]
        end = np.clip(self._arm.gripper.position(opening), limits.lower, limits.upper)
        duration = float(np.abs(end - start[0])[0] / limits.velocity[0]) / self._tracking.pace
        times = self._time + START_DELAY + np.array([0.0, max(duration, TICK)])
        self._fingers = Spline(times, np.array([start, [end]]))

    def fingers_have_settled(self) -> bool:
        """Tell whether the fingers are at their goal or have stopped on something."""
        assert self._fingers is not None
        waited = self._time - self._fingers.end
        if waited < 0:
            return False
        gap = np.vectorize(self._arm.gripper.opening)
        (start, end), (before, now) = gap(self._fingers.knots[:, 0, 0]), gap(self._halves()[:, -1])
        started = abs(now - start) > abs(end - start) / 2 or waited > FINGER_LAG
        return bool(
            abs(now - end) < FINGERS_THERE
            or (started and abs(now - before) < STILL_FINGERS)
            or waited > self._tracking.settling_time
        )

    def _halves(self) -> Array:
        return np.asarray(np.reshape(self._samples, (2, WINDOW // 2, -1)).mean(axis=1))


def _not_following(message: str) -> TaskError:
    return TaskError(Reason.NOT_FOLLOWING, message)
