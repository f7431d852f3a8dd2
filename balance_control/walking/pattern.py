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
from numba import njit
from scipy.interpolate import CubicHermiteSpline
from scipy.linalg import solve_discrete_are

from balance_control.planar import Pose
from balance_control.walking.gait import Footprints, Footstep, Gait
from eyehand_core.arrays import Array
from eyehand_core.humanoid import GRAVITY

# The axes of a pose, and the rows of a posture. The body's x and y are the centre of mass's.
X, Y, Z, ROLL, PITCH, YAW = range(6)
BODY = 2
# A timeline has a row for each tick: a posture, and then the right foot's share of the weight.
SHARE, CROUCH = 18, 6 * BODY + Z

# Seconds.
PREVIEW_TIME = 1.6
NOTICE_TIME, SHIFT_TIME = 0.4, 0.5  # before the first step: the ZMP waits, and then moves
DWELL_TIME, RETURN_TIME = 0.25, 0.6  # in a halt: it stays on one foot, and then goes back
REST_TIME = 0.6
JERK_COST = 1e-7
# Shares of a swing: by when the foot is over its place, and the knots of its height.
TRAVEL_SHARE = 0.88
HEIGHT_KNOTS = ([0.0, 0.38, 0.8, 1.0], [0.0, 1.0, 0.2, 0.0], [0.0, 0.0, -1.4, -0.6])


class Moment(NamedTuple):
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
        return _footprint(self.posture[0, foot].tolist())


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
    drift = np.array([[1, period, period**2 / 2], [0, 1, period], [0, 0, 1]])
    push, output = np.array([period**3 / 6, period**2 / 2, period]), np.array([1.0, 0.0, -lag])
    cost = solve_discrete_are(drift, push[:, None], np.outer(output, output), [[JERK_COST]])
    effort = JERK_COST + push @ cost @ push
    feedback = push @ cost @ drift / effort
    gains, echo = np.empty(round(PREVIEW_TIME / period)), output
    for tick in range(len(gains)):
        gains[tick], echo = push @ echo / effort, echo @ (drift - np.outer(push, feedback))
    # The last target stands for all that follow it.
    gains[-1] += feedback[0] - gains.sum()
    return Preview(gains, feedback, lag, leg_moment / lag, period)


class PatternGenerator:
    """`coming` lists the steps that have not landed, each with the tick of its lift-off.

    `height` is the centre of mass's, and `leg_moment` is `b` above.
    """

    def __init__(self, gait: Gait, height: float, leg_moment: float, period: float) -> None:
        self._gait, self._period = gait, period
        self._preview = design_preview(height, leg_moment, period)
        phase = np.linspace(0, 1, self._ticks(gait.swing_time) + 1)[1:]
        travel = np.minimum(phase / TRAVEL_SHARE, 1.0)
        self._travel = travel - np.sin(2 * np.pi * travel) / (2 * np.pi)
        self._height = gait.lift * CubicHermiteSpline(*HEIGHT_KNOTS)(phase)
        self._height[-1] = 0.0
        self.restart((Pose(), Pose()))

    def restart(self, feet: Footprints) -> None:
        """Stand at rest on the given footprints."""
        self._rows = np.zeros((2, SHARE + 1))
        for foot, (point, yaw) in enumerate(feet):
            self._rows[:, 6 * foot + np.array([X, Y, YAW])] = point.real, point.imag, yaw
        self._rows[:, SHARE] = 0.5
        self.tick = self._pause = self._end = 0
        self._first = -1
        """`_rows` runs from this tick to `_end`, where the robot rests."""
        self.coming: list[tuple[int, Footstep]] = []
        rest = (0.5 + self._preview.coupling) * (feet[0].point + feet[1].point)
        self._cart = np.array([rest, 0, 0], dtype=complex)

    @property
    def moving(self) -> bool:
        """Whether the robot has yet to come to rest on both feet."""
        return self.tick < self._end

    @property
    def bound(self) -> tuple[Footprints, int | None]:
        """The footprints after the step that can no longer change, and the foot that must follow.

        That step is the one in the air, or else the next. No foot must follow a walk's last step.
        """
        row = self._rows[(self._landing if self.coming else self._end) - self._first].tolist()
        feet = _footprint(row[:6]), _footprint(row[6:12])
        return feet, 1 - self.coming[0][1].foot if self._under_way else None

    def plan(self, steps: Sequence[Footstep]) -> None:
        """Replace what follows `bound`. A walk that is ending comes to rest before the next."""
        gait, under_way = self._gait, self._under_way
        if len(self.coming) < 2:
            self._pause = self._end
        self._cut(self._landing if under_way else self._pause, len(steps))
        self.coming = self.coming[:1]
        if steps and not under_way:
            self._shift(0.5, NOTICE_TIME, 0.0)
        for step in steps:
            self._shift(1 - step.foot, gait.transfer_time if under_way else SHIFT_TIME, gait.crouch)
            self.coming.append((self._end, step))
            last, (point, yaw) = self._end - self._first, step.pose
            _swing(self._rows[last:], step.foot, point, yaw, self._travel, self._height)
            self._end += len(self._travel)
            under_way = True
        if under_way:
            self._shift(0.5, gait.transfer_time, gait.crouch)
            self._shift(0.5, REST_TIME, 0.0)

    def halt(self) -> None:
        """Put down the foot that is in the air, and lift no other."""
        if not self.coming:
            return
        gait, (lift, step), under_way = self._gait, self.coming[0], self._under_way
        if self.tick < lift:
            self._cut(lift)
            self.coming = []
            self._shift(1 - step.foot, DWELL_TIME, gait.crouch)
        else:
            self._cut(self._landing)
            self.coming = self.coming[:1]
            share = step.foot if under_way else 0.5
            self._shift(share, gait.transfer_time, gait.crouch)
            self._shift(share, DWELL_TIME, gait.crouch)
        self._shift(0.5, RETURN_TIME, gait.crouch)
        self._shift(0.5, REST_TIME, 0.0)

    def advance(self) -> Moment:
        """Move on by a tick."""
        self.tick += 1
        if self.coming and self.tick >= self._landing:
            del self.coming[0]
        rows = self._rows[min(self.tick - 1, self._end) - self._first : self._end - self._first + 1]
        return Moment(*_advance(rows, self._cart, *self._preview))

    @property
    def _landing(self) -> int:
        return self.coming[0][0] + len(self._travel)

    @property
    def _under_way(self) -> bool:
        """Whether another step follows the next without a pause."""
        return len(self.coming) > 1 and not self._landing < self._pause < self.coming[1][0]

    def _ticks(self, time: float) -> int:
        return max(round(time / self._period), 1)

    def _cut(self, last: int, steps: int = 0) -> None:
        """Keep the timeline from now to a tick, with room for some steps, a start and an end."""
        start = min(self.tick, self._end) - self._first
        kept = self._rows[start : max(last - self._first, start) + 1]
        pauses = NOTICE_TIME + SHIFT_TIME + DWELL_TIME + RETURN_TIME + REST_TIME
        room = self._ticks(pauses) + (steps + 1) * (self._ticks(self._gait.step_time) + 2)
        self._rows = np.empty((len(kept) + room, SHARE + 1))
        self._rows[: len(kept)] = kept
        self._first, self._end = self.tick, self.tick + len(kept) - 1

    def _shift(self, share: float, time: float, crouch: float) -> None:
        last, ticks = self._end - self._first, self._ticks(time)
        _shift(self._rows[last : last + ticks + 1], float(share), float(crouch))
        self._end += ticks


def _footprint(pose: list[float]) -> Pose:
    return Pose(complex(pose[X], pose[Y]), pose[YAW])


@njit(cache=True)
def _shift(rows: Array, share: float, crouch: float) -> None:
    """From the first row on, move the weight evenly, and the pelvis smoothly to a depth."""
    for tick in range(1, len(rows)):
        for column in range(SHARE):
            rows[tick, column] = rows[0, column]
        left = 1 - tick / (len(rows) - 1)
        rows[tick, SHARE] = share + left * (rows[0, SHARE] - share)
        eased = left**3 * (10 + left * (6 * left - 15))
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
            rows[tick, 6 * foot + axis] += travel[tick - 1] * (end - rows[0, 6 * foot + axis])
        rows[tick, 6 * foot + Z] = height[tick - 1]


@njit(cache=True)
def _advance(
    rows: Array, cart: Array, gains: Array, feedback: Array, lag: float, coupling: float, dt: float
) -> tuple[Array, complex, complex, float, float]:
    """Move the cart from the first row's tick to the next, and return that `Moment`."""
    last = len(rows) - 1
    jerk = -(feedback[0] * cart[0] + feedback[1] * cart[1] + feedback[2] * cart[2])
    for ahead, gain in enumerate(gains):
        row = rows[min(1 + ahead, last)]
        left, right = complex(row[X], row[Y]), complex(row[6 + X], row[6 + Y])
        jerk += gain * (left + row[SHARE] * (right - left) + coupling * (left + right))
    cart[0] += dt * (cart[1] + dt * (cart[2] / 2 + dt * jerk / 6))
    cart[1] += dt * (cart[2] + dt * jerk / 2)
    cart[2] += dt * jerk

    before, now, after = rows[0], rows[min(1, last)], rows[min(2, last)]
    posture = np.empty((2, 3, 6))
    for column in range(SHARE):
        posture[0, column // 6, column % 6] = now[column]
        posture[1, column // 6, column % 6] = (after[column] - before[column]) / (2 * dt)
    for order, poses in enumerate(posture):
        feet = complex(poses[0, X] + poses[1, X], poses[0, Y] + poses[1, Y])
        centre = cart[order] - coupling * feet
        poses[BODY, X], poses[BODY, Y] = centre.real, centre.imag
        poses[BODY, YAW] = (poses[0, YAW] + poses[1, YAW]) / 2
    zmp = complex(posture[0, BODY, X], posture[0, BODY, Y]) - lag * cart[2]
    return posture, zmp, lag * cart[1], now[SHARE], (after[SHARE] - before[SHARE]) / (2 * dt)
