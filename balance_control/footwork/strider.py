"""The pattern of footwork: into the ready stance, through the chosen moves, and back."""

import cmath
import math

import numpy as np

from balance_control.axes import BODY, POSITION, ROLL, VELOCITY, XY, YAW, Z
from balance_control.biped import Biped
from balance_control.footwork.moves import MOVES, STAY, ReadyStance
from balance_control.footwork.pendulum import (
    Pendulum,
    Points,
    StepPhase,
    Stride,
    Sway,
    advance,
    foresee,
    travelled,
    zmp_of,
)
from balance_control.planar import Pose, midway
from balance_control.walking.gait import OUTWARD, Footprints
from balance_control.walking.pattern import PatternSample
from eyehand_core.arrays import Array
from eyehand_core.humanoid import LEFT, RIGHT
from eyehand_core.trajectory import Spline

# The share of the way to a sole's edge that the pattern uses. The rest is the balance law's.
SOLE_SHARE = (0.6, 0.3)
# The pelvis sinks into its crouch in this time, before any step.
CROUCH_TIME_S = 0.6
# Both feet stay down for this long between two steps.
PAUSE_S = 0.2
# The robot rests this long after a landing, and below this many pelvis heights a second.
LANDING_TIME_S = 0.1
RESTING_SPEED_PER_S = 0.06
# A step back to the stance goes no further than this many pelvis heights, and turns no more.
LONGEST_RETURN = 0.5
LARGEST_TURN_RAD = 0.25
# If the robot could not balance through all of that step, it tries these shares of it in turn.
RETURN_SHARES = (1.0, 0.75, 0.5)
# Feet are staggered if one is this many pelvis heights ahead. The legs then reach less far aside.
STAGGERED = 0.12
# A foot that steps in comes nearer to the other by this share of the step, which spares its leg.
INWARD = 0.2
# A path has so many samples, this many ticks apart.
PATH_SAMPLES = 40
PATH_TICKS = 3
# A move is made only if both feet are down for so many last samples of its path, and those lie
# this near to its goal, in pelvis heights.
ARRIVED_SAMPLES = 4
ARRIVED = 0.08


class Strider:
    """Call `choose` or `recover`, and then `advance`, on each tick. Poses are in its own frame.

    `lag` and `leg_moment` are `a` and `b` of `walking/pattern.py`.
    """

    def __init__(
        self, biped: Biped, stance: ReadyStance, lag: float, leg_moment: float, period: float
    ) -> None:
        self._stance = stance
        self._height = biped.height
        self._narrowest = 2 * biped.half_stance
        self._width = max(stance.width * biped.height, self._narrowest)
        self.crouch = stance.crouch * biped.height
        self.lean = stance.lean / biped.height
        """The pelvis's roll to the left, for each metre that the weight shifts that way."""
        sole = complex(*np.multiply(SOLE_SHARE, biped.feet.size)) / 2
        ticks = round(stance.swing_time / period)
        self._pendulum = Pendulum(lag, leg_moment / lag, sole, ticks * period, period)
        times = period * np.arange(ticks + 1)
        swings = [Sway(0j, phase=StepPhase.SWINGING, elapsed=time) for time in times]
        travel = np.array([travelled(self._pendulum, sway) for sway in swings])
        lift = stance.lift * biped.height * np.sin(np.pi * times / times[-1]) ** 2
        swing = np.column_stack([travel, lift])
        self._swing = np.stack([swing, np.gradient(swing, period, axis=0)], axis=1)
        """By tick: the share of the way and the height, and then their rates."""
        self.restart(self.places(Pose()), 0.0)

    def restart(self, feet: Footprints, crouch: float) -> None:
        """Rest on the given footprints, with the pelvis this far below its height at home."""
        left, right = feet
        middle = midway(left, right)
        self.feet = list(feet)
        self.move = STAY
        self.steady = True
        """Whether the real robot could lift a foot. The caller keeps it up to date."""
        self._stride = Stride(left.point, right.point, middle.yaw, middle.point)
        self._sway = Sway(middle.point * (1 + 2 * self._pendulum.coupling), elapsed=PAUSE_S)
        self._landing = left
        self._time = 0.0
        depths = np.array([[[-depth], [0.0], [0.0]] for depth in (crouch, self.crouch)])
        self._sinking = Spline(np.array([0.0, CROUCH_TIME_S]), depths)

    @property
    def stepping(self) -> bool:
        """Whether a step is under way, from the push to the landing."""
        return self._sway.phase != StepPhase.STANDING

    @property
    def resting(self) -> bool:
        """Whether both feet are down, and the trunk is so slow that it could stop at once."""
        landed = not self.stepping and self._sway.elapsed > LANDING_TIME_S
        return landed and abs(self._sway.speed) < RESTING_SPEED_PER_S * self._height

    @property
    def may_step(self) -> bool:
        """Whether a step could begin now."""
        rested = self._sway.elapsed > PAUSE_S and self._time > CROUCH_TIME_S
        return rested and self.steady and not self.stepping

    @property
    def staggered(self) -> bool:
        """Whether one foot stands well ahead of the other, or will once its step has landed."""
        left, right = _after_step(self._stride, self._sway)
        ahead = ((left - right) / cmath.rect(1.0, self._stride.heading)).real
        return abs(ahead) > STAGGERED * self._height

    @property
    def pressure(self) -> complex:
        """Where the soles bear their loads, from their centres."""
        return self._sway.pressure

    def room(self, sole: complex) -> tuple[complex, complex]:
        """Return the least and the most by which the ZMP may depart, forward and left.

        `sole` is how far a centre of pressure may go from its sole's centre.
        """
        stride = self._stride
        sway = self._sway
        forward = cmath.rect(1.0, stride.heading)
        if self.stepping:
            pressure = sway.pressure / forward
            return -sole - pressure, sole - pressure
        if self.staggered:
            corner = complex(sole.real, 2 * sole.imag)
            return -corner, corner
        points = stride.left, stride.right, stride.goal, zmp_of(stride, sway.share, sway.pressure)
        left, right, *needed = ((point / forward).imag for point in points)
        return -sole + 1j * (right - min(needed)), sole + 1j * (left - max(needed))

    def places(self, centre: Pose) -> Footprints:
        """Return where the feet belong in a ready stance about a centre."""
        left, right = (centre.then(Pose(0.5j * side * self._width)) for side in OUTWARD)
        return left, right

    def lunge(self, foot: int) -> complex:
        """Return where a foot that steps in lands, from the other and along the heading."""
        step = self._stance.step * self._height
        return complex(step, OUTWARD[foot] * max(self._width - INWARD * step, self._narrowest))

    def astray(self, centre: Pose) -> int | None:
        """Return the foot that is further from its place, if that is beyond the tolerance."""
        misses = [
            foot.to(place) for foot, place in zip(self.feet, self.places(centre), strict=True)
        ]
        errors = [max(abs(miss.point) / self._height, abs(miss.yaw)) for miss in misses]
        return int(np.argmax(errors)) if max(errors) > self._stance.tolerance else None

    def choose(self, move: int) -> None:
        """Make a move, unless it is not possible now."""
        plan = self._plan(move) if move != self.move else None
        if plan is None or not self._arrives(*plan):
            return
        self.move = move
        stride, sway = plan
        if sway.phase != self._sway.phase:
            self._landing = Pose(stride.place, self.feet[stride.foot].yaw)
        self._stride = stride
        self._sway = sway

    def recover(self, centre: Pose | None) -> None:
        """Bring the trunk back between the feet, and the feet to a centre if one is given."""
        if self.stepping:
            return
        self.choose(STAY)
        foot = self.astray(centre) if centre is not None and self.may_step else None
        if centre is None or foot is None:
            return
        start = self.feet[foot].point
        point, yaw = self._within_reach(foot, self.places(centre)[foot])
        sway = self._sway._replace(phase=StepPhase.PUSHING, elapsed=0.0)
        for share in RETURN_SHARES:
            place = start + share * (point - start)
            goal = (self.feet[1 - foot].point + place) / 2
            stride = self._stride._replace(goal=goal, foot=foot, place=place)
            if self._arrives(stride, sway):
                self.move = STAY
                self._landing = Pose(place, yaw)
                self._stride = stride
                self._sway = sway
                return

    def paths(self) -> tuple[list[int], Array, Array]:
        """Return the possible moves, the present one first, and what `foresee` gives for each."""
        found = {self.move: self._foresee(self._stride, self._sway)}
        for move in range(len(MOVES)):
            plan = self._plan(move) if move != self.move else None
            if plan:
                path, landing = self._foresee(*plan)
                if self._ends_at_goal(path, landing, plan[0]):
                    found[move] = path, landing
        paths, landings = zip(*found.values(), strict=True)
        return list(found), np.array(paths), np.array(landings)

    def advance(self) -> PatternSample:
        """Move on by a tick."""
        pendulum = self._pendulum
        before = self._sway
        stride, sway = advance(pendulum, self._stride, before)
        if before.phase == StepPhase.SWINGING and sway.phase == StepPhase.STANDING:
            self.feet[stride.foot] = self._landing
            stride = stride._replace(heading=midway(*self.feet).yaw)
        self._stride = stride
        self._sway = sway
        self._time += pendulum.period
        zmp = zmp_of(stride, sway.share, sway.pressure)
        share_rate = (sway.share - before.share) / pendulum.period
        momentum = pendulum.lag * sway.speed
        return PatternSample(self._posture(), zmp, momentum, sway.share, share_rate)

    def _posture(self) -> Array:
        sway = self._sway
        posture = np.zeros((2, 3, 6))
        for sole, (point, yaw) in zip(posture[POSITION], self.feet, strict=False):
            sole[:] = point.real, point.imag, 0.0, 0.0, 0.0, yaw
        if sway.phase == StepPhase.SWINGING:
            foot = self._stride.foot
            way = self._landing.point - self.feet[foot].point
            turn = self._landing.yaw - self.feet[foot].yaw
            effects = [[way.real, way.imag, 0, 0, 0, turn], [0, 0, 1, 0, 0, 0]]
            posture[:, foot] += self._swing[round(sway.elapsed / self._pendulum.period)] @ effects
        body = posture[:, BODY]
        body[:] = (posture[:, LEFT] + posture[:, RIGHT]) / 2
        forward = cmath.rect(1.0, body[POSITION, YAW])
        for order, cart in ((POSITION, sway.cart), (VELOCITY, sway.speed)):
            middle = complex(*body[order, XY])
            centre = cart - 2 * self._pendulum.coupling * middle
            body[order, XY] = centre.real, centre.imag
            body[order, ROLL] = -self.lean * ((centre - middle) / forward).imag
        body[:, Z] = self._sinking.at(self._time)[:2, 0]
        return posture

    def _plan(self, number: int) -> tuple[Stride, Sway] | None:
        """Return what a move would begin with, if it is possible."""
        if self.stepping:  # Another goal could leave the trunk too far from the landing.
            return None
        move = MOVES[number]
        stride = self._stride
        sway = self._sway
        forward = cmath.rect(1.0, stride.heading)
        if self.staggered:
            if not move.suits_stagger:
                return None
        elif move.foot is not None:
            if not (self._stance.step and self.may_step):
                return None
            support = self.feet[1 - move.foot].point
            stride = stride._replace(
                foot=move.foot, place=support + forward * self.lunge(move.foot)
            )
            sway = sway._replace(phase=StepPhase.PUSHING, elapsed=0.0)
        left, right = _after_step(stride, sway)
        goal = left + move.share * (right - left)
        return stride._replace(goal=goal), sway

    def _foresee(self, stride: Stride, sway: Sway) -> tuple[Points, float]:
        return foresee(self._pendulum, stride, sway, PATH_TICKS, PATH_SAMPLES)

    def _arrives(self, stride: Stride, sway: Sway) -> bool:
        """Return whether a plan brings the robot to its goal. Any other may end in a fall."""
        return self._ends_at_goal(*self._foresee(stride, sway), stride)

    def _ends_at_goal(self, path: Points, landing: float, stride: Stride) -> bool:
        misses = np.abs(path[0, -ARRIVED_SAMPLES:] - stride.goal)
        landed = landing < (PATH_SAMPLES - ARRIVED_SAMPLES) * PATH_TICKS * self._pendulum.period
        return bool(landed and misses.max() < ARRIVED * self._height)

    def _within_reach(self, foot: int, place: Pose) -> Pose:
        """Return the nearest footprint that the legs can span, and that keeps them apart."""
        support = self.feet[1 - foot]
        point, turn = support.to(place)
        longest = LONGEST_RETURN * self._height
        ahead = min(max(point.real, -longest / 2), longest / 2)
        widest = self._width + 2 * self._stance.tolerance * self._height
        aside = min(max(OUTWARD[foot] * point.imag, self._narrowest), widest)
        turn = math.copysign(min(abs(turn), LARGEST_TURN_RAD), turn)
        return support.then(Pose(complex(ahead, OUTWARD[foot] * aside), turn))


def _after_step(stride: Stride, sway: Sway) -> tuple[complex, complex]:
    """Return where the feet stand once any step has landed."""
    if sway.phase == StepPhase.STANDING:
        return stride.left, stride.right
    return (stride.place, stride.right) if stride.foot == LEFT else (stride.left, stride.place)
