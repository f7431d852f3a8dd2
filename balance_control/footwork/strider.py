"""The pattern of footwork: into the ready stance, through the chosen moves, and back."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from balance_control.biped import Biped
from balance_control.footwork.moves import MOVES, STAY, WAY_BACK, Move, ReadyStance
from balance_control.footwork.pendulum import (
    Pendulum,
    Points,
    StepPhase,
    Stride,
    Sway,
    advance,
    feet_of,
    foresee,
    zmp_of,
)
from balance_control.footwork.posture import Postures
from balance_control.footwork.replanner import StepReplanner
from balance_control.footwork.stretch import RemainingSwing
from balance_control.planar import Pose, midway
from balance_control.walking.catching.tipping import Tipping
from balance_control.walking.gait import OUTWARD, Footprints
from balance_control.walking.pattern import PatternSample
from eyehand_core.humanoid import LEFT

# The share of the way to a sole's edge that the pattern uses. The rest is the balance law's.
SOLE_SHARE = (0.6, 0.3)
# Both feet stay down for this long between two steps.
PAUSE_S = 0.05
# The robot rests this long after a landing, and below this many pelvis heights a second.
LANDING_TIME_S = 0.1
RESTING_SPEED_PER_S = 0.06
# A step back to the stance ends no further than this many pelvis heights ahead of the other foot
# or behind it, and turns no more.
MOST_STAGGER = 0.25
LARGEST_TURN_RAD = 0.25
# If the robot could not balance through all of that step, it tries these shares of it in turn.
RETURN_SHARES = (1.0, 0.75, 0.5)
# A foot is out of the ready stance if it is this many pelvis heights from its place there.
OUT_OF_STANCE = 0.12
# The legs then reach less far, and the weight goes no further from their middle than this share.
LUNGED_SHIFT = 0.2
# Across the line between the feet, the ZMP may depart by this share more than on one sole.
ACROSS_SHARE = 0.25
# Feet that stand side by side count as this far apart, forward.
LEAST_STAGGER_M = 0.001
# A step of this many pelvis heights takes the stance's `swing_time`. A shorter one takes less, but
# at least the second share of it.
LONG_STEP = 0.5
SHORTEST_SWING_SHARE = 0.66
# A path has so many samples, this many ticks apart.
PATH_SAMPLES = 40
PATH_TICKS = 3
# A move is made only if both feet are down for so many last samples of its path, and those lie
# this near to its goal, in pelvis heights.
ARRIVED_SAMPLES = 4
ARRIVED = 0.08


class Plan(NamedTuple):
    """What a move begins with."""

    stride: Stride
    sway: Sway


class Path(NamedTuple):
    """A move, its cost, and what `foresee` gives for it."""

    move: int
    cost: float
    points: Points
    landing: float


class Strider:
    """Call `choose` or `recover`, then `replan`, and then `advance`, on each tick.

    Poses are in its own frame. `lag` and `leg_moment` are `a` and `b` of `walking/pattern.py`.
    """

    def __init__(
        self, biped: Biped, stance: ReadyStance, lag: float, leg_moment: float, period: float
    ) -> None:
        self._stance = stance
        self._height = biped.height
        self._narrowest = 2 * biped.half_stance
        self._width = max(stance.width * biped.height, self._narrowest)
        sole = complex(*np.multiply(SOLE_SHARE, biped.feet.size)) / 2
        self._pendulum = Pendulum(lag, leg_moment / lag, sole, period)
        self.postures = Postures(
            self._pendulum,
            stance.lift * biped.height,
            stance.crouch * biped.height,
            stance.lean / biped.height,
        )
        self._replanner = StepReplanner(biped, self._pendulum)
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
        rested = PAUSE_S + LANDING_TIME_S
        self._sway = Sway(middle.point * (1 + 2 * self._pendulum.coupling), elapsed=rested)
        self._offered = self._stride
        """The step as it began."""
        self._landing_yaw = left.yaw
        self.postures.restart(middle.point, crouch)

    @property
    def stepping(self) -> bool:
        """Whether a step is under way, from the push to the landing."""
        return self._sway.phase != StepPhase.STANDING

    @property
    def swinging(self) -> int | None:
        """The foot that is in the air."""
        return self._stride.foot if self._sway.phase == StepPhase.SWINGING else None

    @property
    def landing(self) -> RemainingSwing | None:
        """What is left of the swing of a foot that is in the air."""
        foot = self.swinging
        if foot is None:
            return None
        stride = self._stride
        way = stride.place - feet_of(stride, self._sway)[foot]
        return RemainingSwing(foot, way, stride.swing_time - self._sway.elapsed)

    @property
    def resting(self) -> bool:
        """Whether both feet are down, and the trunk is so slow that it could stop at once."""
        landed = not self.stepping and self._sway.elapsed > LANDING_TIME_S
        return landed and abs(self._sway.speed) < RESTING_SPEED_PER_S * self._height

    @property
    def may_step(self) -> bool:
        """Whether a step could begin now."""
        rested = self._sway.elapsed > PAUSE_S and self.postures.crouched
        return rested and self.steady and not self.stepping

    @property
    def lunged(self) -> bool:
        """Whether the feet are far out of the ready stance, or will be once a step has landed."""
        return self._is_lunged(*_after_step(self._stride, self._sway))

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
        if sway.phase in (StepPhase.UNLOADING, StepPhase.SWINGING):
            pressure = sway.pressure / forward
            return -sole - pressure, sole - pressure
        needed = [zmp_of(stride, sway.share, sway.pressure)]
        if not self.stepping:
            needed.append(stride.goal)
        asides = [(point / forward).imag for point in needed]
        least = (stride.right / forward).imag - min(asides) - sole.imag
        most = (stride.left / forward).imag - max(asides) + sole.imag
        # With one foot ahead, a ZMP that goes aside leaves the line between them.
        line = (stride.left - stride.right) / forward
        widest = sole.imag * (1 + ACROSS_SHARE * abs(line) / max(abs(line.real), LEAST_STAGGER_M))
        ahead = (sway.pressure / forward).real if self.stepping else 0.0
        return (
            complex(-sole.real - ahead, max(least, -widest)),
            complex(sole.real - ahead, min(most, widest)),
        )

    def places(self, centre: Pose) -> Footprints:
        """Return where the feet belong in a ready stance about a centre."""
        left, right = (centre.then(Pose(0.5j * side * self._width)) for side in OUTWARD)
        return left, right

    def lunge(self, move: Move) -> complex:
        """Return where a move's foot lands, from the other and along the heading."""
        assert move.foot is not None
        way = self._stance.step * self._height * move.lunge
        return complex(way.real, OUTWARD[move.foot] * max(self._width + way.imag, self._narrowest))

    def astray(self, centre: Pose) -> int | None:
        """Return the foot that is further from its place, if that is beyond the tolerance."""
        misses = [
            foot.to(place) for foot, place in zip(self.feet, self.places(centre), strict=True)
        ]
        errors = [max(abs(miss.point) / self._height, abs(miss.yaw)) for miss in misses]
        return int(np.argmax(errors)) if max(errors) > self._stance.tolerance else None

    def choose(self, move: int) -> None:
        """Make a move, unless it is not possible now."""
        plan = self._plan(MOVES[move]) if move != self.move else None
        if plan is None or not self._arrives(plan):
            return
        self.move = move
        self._adopt(plan, self.feet[plan.stride.foot].yaw)

    def recover(self, centre: Pose | None) -> None:
        """Bring the trunk back between the feet, and the feet to a centre if one is given."""
        if self.stepping:
            return
        self.choose(STAY)
        step = self._step_back(centre) if self.may_step else None
        if step is None:
            return
        plan, yaw = step
        self.move = STAY
        self._adopt(plan, yaw)
        if not self.lunged:
            self.postures.middle = plan.stride.goal

    def way_back(self, centre: Pose | None) -> Path | None:
        """Return the path of the step that `recover` will begin once the robot is steady."""
        step = None if self.stepping else self._step_back(centre)
        if step is None:
            return None
        plan, _ = step
        return Path(WAY_BACK, 0.0, *self._foresee(plan))

    def replan(self, departure: Tipping) -> None:
        """Suit a swinging foot's landing to the measured state, less the pattern's."""
        if self._sway.phase != StepPhase.SWINGING:
            return
        stride = self._stride
        support = self.feet[1 - stride.foot]
        place, time = self._replanner.replanned(
            stride, self._sway, self._offered, support, departure
        )
        stride = stride._replace(place=place, swing_time=time)
        left, right = _after_step(stride, self._sway)
        self._stride = stride._replace(goal=left + MOVES[self.move].share * (right - left))

    def paths(self) -> list[Path]:
        """Return the path of each possible move, the present one first."""
        present = Plan(self._stride, self._sway)
        paths = [Path(self.move, MOVES[self.move].cost(steps=False), *self._foresee(present))]
        for number, move in enumerate(MOVES):
            plan = self._plan(move) if number != self.move else None
            if plan:
                path = Path(number, move.cost(steps=self._is_new_step(plan)), *self._foresee(plan))
                if self._ends_at_goal(path.points, path.landing, plan.stride):
                    paths.append(path)
        return paths

    def advance(self) -> PatternSample:
        """Move on by a tick."""
        pendulum = self._pendulum
        before = self._sway
        stride, sway = advance(pendulum, self._stride, before)
        if before.phase == StepPhase.SWINGING and sway.phase == StepPhase.STANDING:
            self.feet[stride.foot] = Pose(stride.place, self._landing_yaw)
            stride = stride._replace(heading=midway(*self.feet).yaw)
        self._stride = stride
        self._sway = sway
        zmp = zmp_of(stride, sway.share, sway.pressure)
        share_rate = (sway.share - before.share) / pendulum.period
        momentum = pendulum.lag * sway.speed
        left, right = self.feet
        posture = self.postures.advance((left, right), stride, sway, self._landing_yaw)
        return PatternSample(posture, zmp, momentum, sway.share, share_rate)

    def _plan(self, move: Move) -> Plan | None:
        """Return what a move would begin with, if it is possible.

        A step that has begun is finished, and only a step back may change its goal.
        """
        if MOVES[self.move].foot is not None and (self.stepping or move != MOVES[STAY]):
            return None
        if max(move.share, 1 - move.share) > self._stance.most_share:
            return None
        left, right = _after_step(self._stride, self._sway)
        lunged = self._is_lunged(left, right)
        shift = Plan(self._stride._replace(goal=left + move.share * (right - left)), self._sway)
        if move.foot is None:
            return None if lunged and abs(move.share - 0.5) > LUNGED_SHIFT else shift
        if lunged or not (self._stance.step and self.may_step):
            return None
        forward = cmath.rect(1.0, self._stride.heading)
        place = self.feet[1 - move.foot].point + forward * self.lunge(move)
        return self._step_to(move.foot, place, move.share)

    def _step_back(self, centre: Pose | None) -> tuple[Plan, float] | None:
        """Return the next step toward the stance about a centre, and its sole's yaw on landing."""
        foot = None if centre is None else self.astray(centre)
        if centre is None or foot is None:
            return None
        start = self.feet[foot].point
        point, yaw = self._within_reach(foot, self.places(centre)[foot])
        for share in RETURN_SHARES:
            plan = self._step_to(foot, start + share * (point - start), MOVES[STAY].share)
            if self._arrives(plan):
                return plan, yaw
        return None

    def _step_to(self, foot: int, place: complex, share: float) -> Plan:
        """Return a step, after which the right foot bears a share of the weight."""
        length = abs(place - self.feet[foot].point) / (LONG_STEP * self._height)
        time = self._stance.swing_time * min(max(math.sqrt(length), SHORTEST_SWING_SHARE), 1.0)
        period = self._pendulum.period
        sway = self._sway._replace(phase=StepPhase.PUSHING, elapsed=0.0)
        stride = self._stride._replace(
            foot=foot, place=place, swing_time=period * round(time / period)
        )
        left, right = _after_step(stride, sway)
        return Plan(stride._replace(goal=left + share * (right - left)), sway)

    def _adopt(self, plan: Plan, landing_yaw: float) -> None:
        if self._is_new_step(plan):
            self._offered = plan.stride
            self._landing_yaw = landing_yaw
        self._stride, self._sway = plan

    def _is_new_step(self, plan: Plan) -> bool:
        return plan.sway.phase != self._sway.phase

    def _is_lunged(self, left: complex, right: complex) -> bool:
        apart = (left - right) / cmath.rect(1.0, self._stride.heading)
        return abs(apart - 1j * self._width) > OUT_OF_STANCE * self._height

    def _foresee(self, plan: Plan) -> tuple[Points, float]:
        return foresee(self._pendulum, *plan, PATH_TICKS, PATH_SAMPLES)

    def _arrives(self, plan: Plan) -> bool:
        """Return whether a plan brings the robot to its goal. Any other may end in a fall."""
        return self._ends_at_goal(*self._foresee(plan), plan.stride)

    def _ends_at_goal(self, path: Points, landing: float, stride: Stride) -> bool:
        misses = np.abs(path[0, -ARRIVED_SAMPLES:] - stride.goal)
        landed = landing < (PATH_SAMPLES - ARRIVED_SAMPLES) * PATH_TICKS * self._pendulum.period
        return bool(landed and misses.max() < ARRIVED * self._height)

    def _within_reach(self, foot: int, place: Pose) -> Pose:
        """Return the nearest footprint that the legs can span, and that keeps them apart."""
        support = self.feet[1 - foot]
        point, turn = support.to(place)
        stagger = MOST_STAGGER * self._height
        ahead = min(max(point.real, -stagger), stagger)
        widest = self._width + 2 * self._stance.tolerance * self._height
        aside = min(max(OUTWARD[foot] * point.imag, self._narrowest), widest)
        turn = math.copysign(min(abs(turn), LARGEST_TURN_RAD), turn)
        return support.then(Pose(complex(ahead, OUTWARD[foot] * aside), turn))


def _after_step(stride: Stride, sway: Sway) -> tuple[complex, complex]:
    """Return where the feet stand once any step has landed."""
    if sway.phase == StepPhase.STANDING:
        return stride.left, stride.right
    return (stride.place, stride.right) if stride.foot == LEFT else (stride.left, stride.place)
