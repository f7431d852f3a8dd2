"""The pattern generator: from footsteps to the desired ZMP, the centre of mass and the swing foot.

The ZMP `p` rests under the support foot, and crosses to the other while both are down. With the
centre of mass `c`, the feet `f` and the angular momentum `l` about the floor, over the weight:

    l' = c - p        l = a c' + b (f_left' + f_right')

The second term is the swinging leg's. For `w = c + b / a (f_left + f_right)` this is a cart on a
table, `w - a w'' = p + b / a (f_left + f_right)`, which preview control steers by its jerk.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_discrete_are

from balance_control.axes import ACCELERATION, BODY, POSITION, VELOCITY, YAW, X, Y, Z
from balance_control.planar import Pose
from balance_control.walking.gait import Footprints, Footstep, Gait
from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.humanoid import GRAVITY, LEFT, RIGHT
from eyehand_core.trajectory import Spline

# The timeline has a row for each tick: the left sole's, the right sole's and the body's pose, and
# then the right foot's share of the weight. The body's x and y are the centre of mass's.
POSE_SIZE = 6
RIGHT_SOLE = POSE_SIZE * RIGHT
CROUCH = POSE_SIZE * BODY + Z
SHARE = 3 * POSE_SIZE
EVEN_SHARE = 0.5

PREVIEW_TIME_S = 1.6
# The weight of the squared jerk against the ZMP's squared error.
JERK_COST = 1e-7
# Before the first step the ZMP waits, so that the preview can act, and then moves to one foot.
NOTICE_TIME_S = 0.4
SHIFT_TIME_S = 0.5
# In a halt it dwells on one foot, and then returns to the middle.
DWELL_TIME_S = 0.25
RETURN_TIME_S = 0.6
# At the end of a walk the pelvis rises from its crouch in this time.
REST_TIME_S = 0.6
# The swing foot is over its place after this share of the swing.
TRAVEL_SHARE = 0.88
# Its height as a Hermite spline: shares of the swing, heights in lifts, and slopes. The last third
# is slow, since a foot that meets a high tile goes on pushing until the command delay has passed.
HEIGHT_KNOTS = ([0.0, 0.33, 0.66, 1.0], [0.0, 1.0, 0.32, 0.0], [0.0, 0.0, -1.1, -0.8])


class PatternSample(NamedTuple):
    """The pattern at one tick. Points and the momentum are complex."""

    posture: Array
    """The left sole's, the right sole's and the body's pose, and their rates: (2, 3, 6).

    The body's height counts from home.
    """
    zmp: complex
    momentum: complex
    share: float
    """The right foot's share of the weight."""
    share_rate: float

    def footprint(self, foot: int) -> Pose:
        """Return the pose of the floor under a sole."""
        return footprint_of(self.posture[POSITION, foot].tolist())


class Preview(NamedTuple):
    """Preview control of the cart: its jerk is `gains @ targets - feedback @ (w, w', w'')`."""

    gains: Array
    feedback: Array
    lag: float
    """`a` above."""
    coupling: float
    """`b / a`."""
    period: float


def design_preview(height: float, leg_moment: float, period: float) -> Preview:
    """Return the controller that minimises the squares of the ZMP's error and of the jerk."""
    lag = height / GRAVITY - 2 * leg_moment
    transition = np.array([[1, period, period**2 / 2], [0, 1, period], [0, 0, 1]])
    control = np.array([period**3 / 6, period**2 / 2, period])
    output = np.array([1.0, 0.0, -lag])
    cost = solve_discrete_are(transition, control[:, None], np.outer(output, output), [[JERK_COST]])
    effort = JERK_COST + control @ cost @ control
    feedback = control @ cost @ transition / effort
    closed_loop = transition - np.outer(control, feedback)
    gains = np.empty(round(PREVIEW_TIME_S / period))
    response = output
    for tick in range(len(gains)):
        gains[tick] = control @ response / effort
        response = response @ closed_loop
    # The last target stands for all that follow it.
    gains[-1] += feedback[POSITION] - gains.sum()
    return Preview(gains, feedback, lag, leg_moment / lag, period)


class PatternGenerator:
    """`coming` lists the steps that have not landed, each with the tick of its lift-off.

    `height` is the centre of mass's, and `leg_moment` is `b` above.
    """

    def __init__(self, gait: Gait, height: float, leg_moment: float, period: float) -> None:
        self._gait = gait
        self._period = period
        self._preview = design_preview(height, leg_moment, period)
        phase = np.linspace(0, 1, self._ticks(gait.swing_time) + 1)[1:]
        travel = np.minimum(phase / TRAVEL_SHARE, 1.0)
        self._travel = travel - np.sin(2 * np.pi * travel) / (2 * np.pi)
        shares, *knots = np.array(HEIGHT_KNOTS)
        swing = Spline(shares, np.transpose(knots)[:, :, None])
        self._height = gait.lift * swing.sample(phase)[:, 0, 0]
        self._height[-1] = 0.0
        self.restart((Pose(), Pose()))

    def restart(self, feet: Footprints) -> None:
        """Stand at rest on the given footprints."""
        self._rows = np.zeros((2, SHARE + 1))
        for foot, (point, yaw) in enumerate(feet):
            self._rows[:, POSE_SIZE * foot + np.array([X, Y, YAW])] = point.real, point.imag, yaw
        self._rows[:, SHARE] = EVEN_SHARE
        self.tick = 0
        self._first = -1
        """The tick of the timeline's first row."""
        self._end = 0
        """The tick of its last row, where the robot rests."""
        self._pause = 0
        """The tick at which an ending walk comes to rest, before any that follows."""
        self.coming: list[tuple[int, Footstep]] = []
        rest = (0.5 + self._preview.coupling) * (feet[LEFT].point + feet[RIGHT].point)
        self._cart = np.array([rest, 0, 0], dtype=complex)

    @property
    def moving(self) -> bool:
        """Whether the robot has yet to come to rest on both feet."""
        return self.tick < self._end

    @property
    def omega(self) -> float:
        """The rate at which the capture point runs away from the ZMP, 1/s."""
        return float(self._preview.lag**-0.5)

    @property
    def time_to_landing(self) -> float:
        """Seconds until the next step touches down; 0 if none is coming."""
        return (self._landing - self.tick) * self._period if self.coming else 0.0

    @property
    def bound(self) -> tuple[Footprints, int | None]:
        """The footprints after the step that can no longer change, and the foot that must follow.

        That step is the one in the air, or else the next. No foot must follow a walk's last step.
        """
        row = self._rows[(self._landing if self.coming else self._end) - self._first].tolist()
        feet = footprint_of(row), footprint_of(row[RIGHT_SOLE:])
        if not self._under_way:
            return feet, None
        _, step = self.coming[0]
        return feet, 1 - step.foot

    def plan(self, steps: Sequence[Footstep]) -> None:
        """Replace what follows `bound`. A walk that is ending comes to rest before the next."""
        gait = self._gait
        under_way = self._under_way
        if len(self.coming) < 2:
            self._pause = self._end
        self._cut(self._landing if under_way else self._pause, len(steps))
        self.coming = self.coming[:1]
        if steps and not under_way:
            self._shift(EVEN_SHARE, NOTICE_TIME_S, 0.0)
        for step in steps:
            self._shift(
                1 - step.foot, gait.transfer_time if under_way else SHIFT_TIME_S, gait.crouch
            )
            self.coming.append((self._end, step))
            last = self._end - self._first
            point, yaw = step.pose
            _swing(self._rows[last:], step.foot, point, yaw, self._travel, self._height)
            self._end += len(self._travel)
            under_way = True
        if under_way:
            self._shift(EVEN_SHARE, gait.transfer_time, gait.crouch)
            self._shift(EVEN_SHARE, REST_TIME_S, 0.0)

    def halt(self) -> None:
        """Put down the foot that is in the air, and lift no other."""
        if not self.coming:
            return
        gait = self._gait
        under_way = self._under_way
        lift_off, step = self.coming[0]
        if self.tick < lift_off:
            self._cut(lift_off)
            self.coming = []
            self._shift(1 - step.foot, DWELL_TIME_S, gait.crouch)
        else:
            self._cut(self._landing)
            self.coming = self.coming[:1]
            share = step.foot if under_way else EVEN_SHARE
            self._shift(share, gait.transfer_time, gait.crouch)
            self._shift(share, DWELL_TIME_S, gait.crouch)
        self._shift(EVEN_SHARE, RETURN_TIME_S, gait.crouch)
        self._shift(EVEN_SHARE, REST_TIME_S, 0.0)

    def advance(self) -> PatternSample:
        """Move on by a tick."""
        self.tick += 1
        if self.coming and self.tick >= self._landing:
            del self.coming[0]
        rows = self._rows[min(self.tick - 1, self._end) - self._first : self._end - self._first + 1]
        return PatternSample(*_advance(rows, self._cart, *self._preview))

    @property
    def _landing(self) -> int:
        """The tick at which the next step touches down."""
        lift_off, _ = self.coming[0]
        return lift_off + len(self._travel)

    @property
    def _under_way(self) -> bool:
        """Whether another step follows the next without a pause."""
        if len(self.coming) < 2:
            return False
        following_lift_off, _ = self.coming[1]
        return not self._landing < self._pause < following_lift_off

    def _ticks(self, time: float) -> int:
        return max(round(time / self._period), 1)

    def _cut(self, last: int, steps: int = 0) -> None:
        """Keep the timeline from now to a tick, with room for some steps, a start and an end."""
        start = min(self.tick, self._end) - self._first
        kept = self._rows[start : max(last - self._first, start) + 1]
        pauses = NOTICE_TIME_S + SHIFT_TIME_S + DWELL_TIME_S + RETURN_TIME_S + REST_TIME_S
        room = self._ticks(pauses) + (steps + 1) * (self._ticks(self._gait.step_time) + 2)
        self._rows = np.empty((len(kept) + room, SHARE + 1))
        self._rows[: len(kept)] = kept
        self._first = self.tick
        self._end = self.tick + len(kept) - 1

    def _shift(self, share: float, time: float, crouch: float) -> None:
        """Append `time` seconds on both feet, ending at the right foot's `share` and a crouch."""
        last = self._end - self._first
        ticks = self._ticks(time)
        _shift(self._rows[last : last + ticks + 1], float(share), float(crouch))
        self._end += ticks


def footprint_of(pose: list[float]) -> Pose:
    """Return the pose on the floor under a pose in space."""
    return Pose(complex(pose[X], pose[Y]), pose[YAW])


@njit(cache=True)
def _shift(rows: Array, share: float, crouch: float) -> None:
    """From the first row on, move the weight evenly, and the pelvis smoothly to a depth."""
    for tick in range(1, len(rows)):
        for column in range(SHARE):
            rows[tick, column] = rows[0, column]
        to_go = 1 - tick / (len(rows) - 1)
        rows[tick, SHARE] = share + to_go * (rows[0, SHARE] - share)
        eased = to_go**3 * (10 + to_go * (6 * to_go - 15))  # minimum jerk
        rows[tick, CROUCH] = eased * (rows[0, CROUCH] + crouch) - crouch


@njit(cache=True)
def _swing(
    rows: Array, foot: int, point: complex, yaw: float, travel: Array, height: Array
) -> None:
    """From the first row on, carry a foot to a pose."""
    for tick in range(1, len(travel) + 1):
        for column in range(SHARE + 1):
            rows[tick, column] = rows[0, column]
        for axis, end in ((X, point.real), (Y, point.imag), (YAW, float(yaw))):
            column = POSE_SIZE * foot + axis
            rows[tick, column] += travel[tick - 1] * (end - rows[0, column])
        rows[tick, POSE_SIZE * foot + Z] = height[tick - 1]


@njit(cache=True)
def _advance(
    rows: Array, cart: Array, gains: Array, feedback: Array, lag: float, coupling: float, dt: float
) -> tuple[Array, complex, complex, float, float]:
    """Move the cart from the first row's tick to the next, and return that sample."""
    last = len(rows) - 1
    jerk = -(feedback[0] * cart[0] + feedback[1] * cart[1] + feedback[2] * cart[2])
    for ahead, gain in enumerate(gains):
        row = rows[min(1 + ahead, last)]
        left = complex(row[X], row[Y])
        right = complex(row[RIGHT_SOLE + X], row[RIGHT_SOLE + Y])
        jerk += gain * (left + row[SHARE] * (right - left) + coupling * (left + right))
    cart[POSITION] += dt * (cart[VELOCITY] + dt * (cart[ACCELERATION] / 2 + dt * jerk / 6))
    cart[VELOCITY] += dt * (cart[ACCELERATION] + dt * jerk / 2)
    cart[ACCELERATION] += dt * jerk

    before = rows[0]
    now = rows[min(1, last)]
    after = rows[min(2, last)]
    posture = np.empty((2, 3, 6))
    for column in range(SHARE):
        part, axis = divmod(column, POSE_SIZE)
        posture[POSITION, part, axis] = now[column]
        posture[VELOCITY, part, axis] = (after[column] - before[column]) / (2 * dt)
    for order, poses in enumerate(posture):
        feet = complex(poses[LEFT, X] + poses[RIGHT, X], poses[LEFT, Y] + poses[RIGHT, Y])
        centre = cart[order] - coupling * feet
        poses[BODY, X] = centre.real
        poses[BODY, Y] = centre.imag
        poses[BODY, YAW] = (poses[LEFT, YAW] + poses[RIGHT, YAW]) / 2
    zmp = complex(posture[POSITION, BODY, X], posture[POSITION, BODY, Y]) - lag * cart[ACCELERATION]
    share_rate = (after[SHARE] - before[SHARE]) / (2 * dt)
    return posture, zmp, lag * cart[VELOCITY], now[SHARE], share_rate
