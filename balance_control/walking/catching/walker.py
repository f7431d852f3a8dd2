"""A walker that hands the robot to the stepper when it is about to fall, and then carries on."""

from collections.abc import Sequence
from enum import Enum, auto

from balance_control.axes import BODY, POSITION, SOLES, XY, XYZ, Z
from balance_control.biped import Biped
from balance_control.full.law import FullLaw
from balance_control.law import LEAD_TICKS, PlannedMotion, Stance
from balance_control.planar import Pose
from balance_control.walking.catching.gains import CatchGains
from balance_control.walking.catching.stepper import Stepper
from balance_control.walking.catching.support import encloses
from balance_control.walking.catching.tipping import Tipping, TippingObserver
from balance_control.walking.footing import FootingGains
from balance_control.walking.gait import Footprints, Footstep, Gait
from balance_control.walking.pattern import footprint_of
from balance_control.walking.walker import Walker
from eyehand_core.arrays import Array
from eyehand_core.humanoid import LEFT, RIGHT

# How fast the estimate of a push follows during a walk, whose footfalls must not seem pushes.
WALKING_BANDWIDTH_RAD_S = 24.0
# A new estimate raises no alarm for this long.
SETTLING_TIME_S = 0.15
# Once the push has ended and the robot has rested for this long, it sets its feet as they were.
RESTING_TIME_S = 0.4
# They may be so many sole lengths off. It makes so many attempts at most.
STANCE_TOLERANCE = 0.15
MOST_TIDYING_STEPS = 3
# The pattern takes over once the pelvis rises slower than this.
LEAST_RISE_M_S = 0.01


class Catch(Enum):
    """Who moves the legs."""

    WATCHING = auto()
    """The pattern, or the standing law."""
    ASKED = auto()
    """The same, but the stepper is to begin at the next stance."""
    STEPPING = auto()
    OVER = auto()
    """The stepper, which has brought the robot to rest. `restart` hands back to the pattern."""


class CatchingWalker(Walker):
    """Call `watch` with each stance, before `step`."""

    def __init__(
        self,
        biped: Biped,
        law: FullLaw | None,
        gait: Gait,
        gains: FootingGains,
        period: float,
        lead: int = LEAD_TICKS,
        *,
        by_capture: bool = False,
    ) -> None:
        super().__init__(biped, law, gait, gains, period, lead, by_capture=by_capture)
        self.stepper = Stepper(biped, gait, self.leg_moment, period, lead)
        self._omega = self.pattern.omega
        self._observer = TippingObserver(biped.weight, period)
        self.catch = Catch.WATCHING
        self._seen: tuple[Stance, Tipping] | None = None
        self._watched = 0.0
        """For how long the observer has run."""
        self._rested = 0.0
        """For how long the robot has rested, less the time for which it has not."""
        self._halted = False
        """Whether `halt` was called since the last tick."""
        self._halting = False
        """Whether it was before the last tick."""
        self.tune(CatchGains(), gains)

    def tune(self, gains: CatchGains, footing: FootingGains) -> None:
        """Change the gains."""
        self._gains = gains
        self.stepper.tune(gains, footing.stiffness)

    def warm_up(self) -> None:
        """Compile the stepper's loops too."""
        super().warm_up()
        self._trajectory.leg_speeds(LEFT, 1.0)

    @property
    def catching(self) -> bool:
        """Whether the stepper moves the legs."""
        return self.catch in (Catch.STEPPING, Catch.OVER)

    @property
    def moving(self) -> bool:
        """Whether a walk or a catch is under way. A halted catch ends as soon as it can."""
        if not self.catching:
            return super().moving
        stepper = self.stepper
        settling = stepper.captured and not stepper.resting
        return bool(stepper.swing) or settling or not self._halting

    @property
    def zmp(self) -> complex:
        """The desired ZMP in `world`."""
        return self._to_world(Pose(self.stepper.zmp)).point if self.catching else super().zmp

    def footsteps(self, most: int) -> list[Footstep]:
        """Return the coming steps in `world`."""
        if not self.catching:
            return super().footsteps(most)
        return [Footstep(foot, self._to_world(pose)) for foot, pose in self.stepper.wanted][:most]

    def halt(self) -> None:
        """Put down the foot in the air, and lift no other while this is called on each tick."""
        super().halt()
        self._halted = True
        self.stepper.wanted.clear()

    def restart(self, positions: Array) -> None:
        """Stand at rest, and go on to the goal after a catch. One cut short in a stride resumes."""
        goal = self._goal if self.catch is Catch.OVER else None
        super().restart(positions)
        (left, right), _ = self.pattern.bound
        striding = (
            abs(left.point - right.point) > 2 * self._biped.half_stance + self.planner.gait.sideways
        )
        cut_short = self.catch in (Catch.ASKED, Catch.STEPPING)
        self.catch = Catch.ASKED if cut_short and striding else Catch.WATCHING
        self._observer.restart()
        self._watched = 0.0
        self._seen = None
        if goal is not None:
            self.go(goal)

    def watch(self, stance: Stance, command: Array) -> None:
        """Take in a stance, and catch the robot if need be. Its joints were last sent `command`."""
        stepper = self.stepper
        bandwidth = self._gains.observer_bandwidth * LEAD_TICKS / self._lead
        if self.catching:
            jolted = stepper.jolted(stance)
            tipping = self._observer.update(stance, bandwidth, stepper.rise, jolted=jolted)
        else:
            bandwidth = (
                min(bandwidth, WALKING_BANDWIDTH_RAD_S) if self.pattern.moving else bandwidth
            )
            tipping = self._observer.update(stance, bandwidth)
        self._watched += self._period
        before = self._seen
        self._seen = stance, tipping
        if not self.catching:
            asked = self.catch is Catch.ASKED
            alert = self._watched > SETTLING_TIME_S and not self._halted
            if asked or (alert and self._falling(stance, tipping)):
                self._begin(stance, tipping, command, before[0] if before else stance)
        if self.catching:
            self._anchor = stance.place, stepper.contact.frame

    def step(self, time: float, stance: Stance | None, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for the lead's end."""
        self._halting = self._halted
        self._halted = False
        if not self.catching:
            return super().step(time, stance, strokes)
        stepper = self.stepper
        steps_before = stepper.steps
        for _ in range(self._ticks_until(time) - 1):
            stepper.step(time, None, strokes, may_lift=False)
        seen = self._seen if stance else None
        motion = stepper.step(time, seen, strokes, may_lift=bool(seen) and not self._halting)
        self.steps += stepper.steps - steps_before
        self.revision += stepper.steps - steps_before
        calm = stepper.resting and not stepper.wanted
        self._rested = max(self._rested + (self._period if calm else -self._period), 0.0)
        if stepper.swing or stepper.pushed:
            self._rested = 0.0
        if calm and self._rested > RESTING_TIME_S:
            self._tidy_up()
        return motion

    def _falling(self, stance: Stance, tipping: Tipping) -> bool:
        """Return whether the capture point has gone where only the stepper brings it back."""
        feet = _footprints(stance)
        capture = Pose(tipping.capture_point(self._omega))
        half_sole = self.stepper.half_sole
        if not self.pattern.moving:
            return not encloses(feet, capture.point, self._gains.standing_alarm * half_sole)
        now = self._samples[1]
        support = RIGHT if now.share > 0.5 else LEFT
        planned = complex(*now.posture[POSITION, BODY, XY]) + self._omega * now.momentum
        error = feet[support].to(capture).point - now.footprint(support).to(Pose(planned)).point
        return abs(error) > self._gains.walking_alarm * 2 * half_sole.real

    def _begin(self, stance: Stance, tipping: Tipping, command: Array, before: Stance) -> None:
        stepper = self.stepper
        stepper.begin(stance, tipping, command)
        self._stood = _footprints(stance)
        """Where the feet were at first."""
        self._keeps_stance = not self.pattern.moving and self.catch is Catch.WATCHING
        """Whether the feet are to end as they stood, rather than side by side."""
        heights = self._samples[-1].posture[POSITION, SOLES, Z]
        if heights.max() > 0:
            foot = int(heights.argmax())
            moved = (stance.poses - before.poses)[:, XYZ]
            velocity = (moved[foot] - moved[1 - foot]) / self._period
            stepper.adopt_swing(foot, velocity, self.pattern.time_to_landing)
        self.catch = Catch.STEPPING
        self.engaged = True
        self._rested = 0.0
        self._tidying_left = MOST_TIDYING_STEPS
        self.revision += 1

    def _tidy_up(self) -> None:
        """Bring the foot that has strayed further back to the other, or else end the catch."""
        stepper = self.stepper
        feet = stepper.feet
        foot = max((LEFT, RIGHT), key=lambda each: abs(feet[each].point - self._stood[each].point))
        step = stepper.beside(foot)
        if self._keeps_stance:
            step = Footstep(foot, feet[1 - foot].then(self._stood[1 - foot].to(self._stood[foot])))
        tolerance = STANCE_TOLERANCE * 2 * stepper.half_sole.real
        if abs(step.pose.point - feet[foot].point) < tolerance or not self._tidying_left:
            if abs(stepper.rise) < LEAST_RISE_M_S:
                self.catch = Catch.OVER
        elif not self._halting:
            stepper.wanted.append(step)
            self._tidying_left -= 1
            self.revision += 1


def _footprints(stance: Stance) -> Footprints:
    """Return where the soles are in the stance frame."""
    left, right = stance.poses[SOLES].tolist()
    return footprint_of(left), footprint_of(right)
