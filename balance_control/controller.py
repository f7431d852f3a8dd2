"""Runs one balance law, and blends every start, stop and hand-over so that no command jumps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numba import float64, intp

from balance_control.ankle_pid import AnklePidLaw, PidGains
from balance_control.axes import ACCELERATION, POSITION, VELOCITY
from balance_control.biped import OWNER, Biped
from balance_control.footwork.legs import PlayingLegs
from balance_control.footwork.moves import ReadyStance
from balance_control.full.law import FullGains, FullLaw
from balance_control.impedance import ImpedanceGains, ImpedanceLaw
from balance_control.law import LEAD_TICKS, Law, PlannedMotion, Stance, at_rest
from balance_control.walking.capture import CaptureGains
from balance_control.walking.catching.gains import CatchGains
from balance_control.walking.catching.walker import Catch, CatchingWalker
from balance_control.walking.footing import FootingGains
from balance_control.walking.gait import Gait
from balance_control.walking.walker import Walker
from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import njit
from eyehand_core.errors import InputError
from eyehand_core.robot.player import posed
from eyehand_core.trajectory import VECTOR_TYPE, Spline

LawName = Literal["off", "impedance", "zmp", "full"]

# A stop uses this share of the acceleration limits, and takes at least this long.
BRAKING_SHARE = 0.5
STOP_TIME_S = 0.1
# The blend into the law's pose takes at least this long, and is no faster on average than this.
START_TIME_S = 1.5
START_SPEED_RAD_S = 0.3
# Likewise for the free arm's blend between the law and a planned motion, such as a toss.
HANDOVER_TIME_S = 0.25
HANDOVER_SPEED_RAD_S = 1.0
# A blend of less than this does not keep the robot from walking.
SETTLED_RAD = 0.02
WALKING_GAINS = ("stepping", "footing", "capture", "catch")


@dataclass(frozen=True)
class Gains:
    """Each law's gains."""

    impedance: ImpedanceGains = field(default_factory=ImpedanceGains)
    """The gains of the controller `impedance`."""
    zmp: PidGains = field(default_factory=PidGains)
    """The gains of the controller `zmp`."""
    full: FullGains = field(default_factory=FullGains)
    """The gains of the controller `full` while the robot stands."""
    stepping: FullGains = field(default_factory=FullGains)
    """The gains of the controller `full` while the robot walks."""
    footing: FootingGains = field(default_factory=FootingGains)
    """The foot impedance while the robot walks."""
    modifier: Literal["impedance", "capture"] = field(default="impedance", kw_only=True)
    """What balances a walk under `full`. `capture` suits soft motors, and soles that flex."""
    capture: CaptureGains = field(default_factory=CaptureGains, kw_only=True)
    """The gains of the modifier `capture`."""
    catches: bool = field(default=False, kw_only=True)
    """Whether a robot that may walk under `full` also steps to stay up."""
    catch: CatchGains = field(default_factory=CatchGains, kw_only=True)
    """The gains of those steps."""


def _gentler(
    stepping: FullGains, footing: FootingGains, slowness: float
) -> tuple[FullGains, FootingGains]:
    """Return the walking gains for a lead that is `slowness` times the shortest.

    A foot's contact is too uncertain to predict through a delay. Its loop keeps its phase margin
    by a bandwidth in inverse proportion, and the law asks less of the ZMP that the feet make.
    An early landing then tips the robot further, so the law may use more of the sole to catch it.
    """
    height, roll, pitch = (bandwidth / slowness for bandwidth in footing.bandwidth)
    shift_time = stepping.shift_time * math.sqrt(slowness)
    support = 1 - (1 - stepping.support) / slowness
    return (
        replace(stepping, zmp=stepping.zmp * slowness, shift_time=shift_time, support=support),
        replace(footing, bandwidth=(height, roll, pitch)),
    )


class StillLaw:
    """`off`: the legs and the free arm hold the home pose."""

    def __init__(self, biped: Biped) -> None:
        self._motion = at_rest(biped.robot.home)

    def restart(self) -> None:
        """There is nothing to forget."""

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return the home pose at rest."""
        del stance, strokes
        return self._motion


class StandingController:
    """Each tick, call `follow`, `hold` or `balance`, and then send `reference`.

    With a `gait` it has a `walker`, which gives the law a moving reference. With a `ready` stance
    it has `legs` that play table tennis. Each command is for `lead` ticks after its stance.
    """

    def __init__(
        self,
        biped: Biped,
        name: LawName,
        gains: Gains,
        period: float,
        gait: Gait | None = None,
        lead: int = LEAD_TICKS,
        ready: ReadyStance | None = None,
    ) -> None:
        self.lead = lead
        robot = biped.robot
        self.joints = robot.indices(robot.owned_by(OWNER))
        self._gains = gains
        self._period = period
        self._home = at_rest(robot.home)
        self._braking = BRAKING_SHARE * robot.limits.acceleration
        self._is_free_arm = np.zeros(len(robot.joints), dtype=bool)
        self._is_free_arm[np.setdiff1d(self.joints, biped.legs)] = True
        self.law: Law
        if name == "full":
            self.law = FullLaw(biped, gains.full, period, lead)
        elif name == "impedance":
            self.law = ImpedanceLaw(biped, gains.impedance, period)
        elif name == "zmp":
            self.law = AnklePidLaw(biped, gains.zmp, period)
        else:
            self.law = StillLaw(biped)
        self.walker: Walker | None = None
        if gait:
            if name not in ("off", "full"):
                raise InputError(f"controller is {name!r}: only full and off can walk")
            full = self.law if isinstance(self.law, FullLaw) else None
            captures = full is not None and gains.modifier == "capture"
            kind = CatchingWalker if full and gains.catches else Walker
            self.walker = kind(biped, full, gait, gains.footing, period, lead, by_capture=captures)
            self._tune_walking(gains)
            self.walker.warm_up()
        self.legs: PlayingLegs | None = None
        if ready:
            if name != "full" or gait:
                raise InputError("plays is true: that needs the controller full, and no walking")
            self.legs = PlayingLegs(
                Biped(posed(robot, "footwork_pose"), biped.body), ready, period, lead
            )
            self._tune_legs(gains)
            self.legs.warm_up()
        self._blends: list[Spline] = []
        """Offsets from the law's command, each fading to zero."""
        # What made the last command.
        self._law_running = False
        self._walker_running = False
        self._law_interrupted = False
        """Whether a standing robot's law was running when it was told to hold."""
        self._arm_follows_plan = False
        self.follow(robot.home)

    def tune(self, gains: Gains) -> None:
        """Change the running law's gains."""
        if isinstance(self.law, FullLaw):
            self.law.tune(gains.full)
        elif isinstance(self.law, ImpedanceLaw):
            self.law.tune(gains.impedance)
        elif isinstance(self.law, AnklePidLaw):
            self.law.tune(gains.zmp)
        if any(getattr(gains, name) != getattr(self._gains, name) for name in WALKING_GAINS):
            self._tune_walking(gains)
        self._tune_legs(gains)
        self._gains = gains

    def _tune_legs(self, gains: Gains) -> None:
        if self.legs:
            self.legs.tune(gains.full, gains.footing)

    @property
    def mover(self) -> Walker | PlayingLegs | None:
        """What moves the feet, once it has taken over from the standing law."""
        mover = self.legs or self.walker
        return mover if mover and mover.engaged else None

    def _tune_walking(self, gains: Gains) -> None:
        if isinstance(self.walker, CatchingWalker):
            self.walker.tune(gains.catch, gains.footing)
        if self.walker and self.walker.capture:
            self.walker.capture.tune(gains.capture, gains.footing.stiffness)
        if isinstance(self.law, FullLaw) and self.walker and self.walker.modifier:
            _, roll, pitch = gains.footing.stiffness
            stepping, footing = _gentler(gains.stepping, gains.footing, self.lead / LEAD_TICKS)
            self.law.tune_stepping(stepping, np.array([pitch, roll]))
            self.walker.modifier.footing.tune(footing)

    def follow(self, positions: Array) -> None:
        """Set the command to the measured positions, at rest, while the guard is disarmed."""
        self._command = at_rest(positions)
        self._law_running = False
        self._law_interrupted = False
        if self.mover and self.mover.moving:
            self.mover.restart(positions)

    def switch_to(self, law: Law) -> None:
        """Blend into another law. The robot must not have walked, and must not walk with it."""
        self.law = law
        self._law_running = False
        self._law_interrupted = False

    def take_over(self, other: "StandingController") -> None:
        """Continue from the last command of another controller, which must not be walking."""
        self._command = other._command
        if self.walker and other.walker:
            self.walker.engaged = other.walker.engaged
            self.walker.steps = other.walker.steps
        if self.legs and other.legs:
            self.legs.engaged = other.legs.engaged

    def hold(self, time: float = 0.0) -> None:
        """Brake to rest and stay there. A foot in the air is first put down, without feedback."""
        if self.mover and self.mover.moving:
            self.mover.halt()
            if self._law_running and self.mover.moving:
                self.coast(time)
                return
        position, velocity = self._command
        stopping_time = max(self._period, *(np.abs(velocity) / self._braking))
        slower = velocity * (1 - self._period / stopping_time)
        self._command = np.array([position + self._period / 2 * (velocity + slower), slower])
        self._law_interrupted |= self._law_running and not self._walker_running
        self._law_running = False

    def coast(self, time: float) -> None:
        """Walk on for a tick without sensors."""
        assert self.mover is not None
        self._command = self._blended(self.mover.step(time, None, []), time)

    @property
    def balancing(self) -> bool:
        """Whether the law made the last command."""
        return self._law_running

    @property
    def settled(self) -> bool:
        """Whether the law runs, and no large blend into its pose is under way."""
        offsets = (np.abs(blend.knots[0, POSITION, self.joints]).max() for blend in self._blends)
        return self._law_running and max(offsets, default=0.0) < SETTLED_RAD

    def balance(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> None:
        """Advance the law. A motion that is planned for the free arm is performed as planned."""
        time = stance.time + self.lead * self._period
        catcher = self.walker if isinstance(self.walker, CatchingWalker) else None
        resumes = self._resume(stance)
        if not (self._law_running or resumes) or (catcher and catcher.catch is Catch.OVER):
            self._restart()
        if catcher and isinstance(self.law, FullLaw):
            catcher.watch(stance, self._command)
        walker = self.mover
        if walker:
            wanted = walker.step(stance.time, stance, strokes).copy()
        else:
            wanted = self.law.step(stance, strokes).copy()
        if catcher and catcher.catching:  # It goes on from the last command, blends and all.
            self._blends = []
        elif not self._law_running or bool(walker) != self._walker_running:
            offset = self._extrapolated() - (wanted if walker or resumes else self._home)
            if isinstance(walker, Walker) and walker.capture:
                offset *= self._is_free_arm  # It starts from the measured legs; an offset pushes.
            speed = HANDOVER_SPEED_RAD_S if self._law_running and self.legs else START_SPEED_RAD_S
            self._blends = [self._blend(time, offset, START_TIME_S, speed)]

        arm_plans = [stroke for stroke in strokes if stroke.free_arm]
        for plan in arm_plans:
            wanted[:, plan.joints] = plan.motion.at(time)[:ACCELERATION]
        wanted = self._blended(wanted, stance.time)
        if bool(arm_plans) != self._arm_follows_plan:
            offset = self._is_free_arm * (self._extrapolated() - wanted)
            self._blends.append(self._blend(time, offset, HANDOVER_TIME_S, HANDOVER_SPEED_RAD_S))
            wanted += offset

        self._command = wanted
        self._law_running = True
        self._walker_running = bool(walker)
        self._arm_follows_plan = bool(arm_plans)

    def _resume(self, stance: Stance) -> bool:
        """Let `full` go on from where it was held, since it cannot foresee a blend back to home."""
        was_standing = self._law_interrupted and not self.mover
        self._law_interrupted = False
        if not (was_standing and isinstance(self.law, FullLaw)):
            return False
        self.law.resume(stance)
        return True

    def _restart(self) -> None:
        """Start the law afresh from the last command."""
        self._law_running = False
        self.law.restart()
        if self.mover:
            self.mover.restart(self._command[POSITION])
        self._arm_follows_plan = False

    def _blended(self, wanted: Array, stance_time: float) -> Array:
        """Return a command with the offsets that are still fading."""
        time = stance_time + self.lead * self._period
        self._blends = [blend for blend in self._blends if blend.end > time]
        return sum((blend.at(time)[:ACCELERATION] for blend in self._blends), wanted.copy())

    def _extrapolated(self) -> Array:
        """Return the command that continues the last one."""
        position, velocity = self._command
        return np.array([position + self._period * velocity, velocity])

    def _blend(self, time: float, offset: Array, least_time: float, speed: float) -> Spline:
        """Return a spline that takes an offset in position and velocity to zero."""
        start = np.vstack([offset, np.zeros(offset.shape[1])])
        duration = max(least_time, float(np.abs(offset[POSITION, self.joints]).max()) / speed)
        return Spline(np.array([time, time + duration]), np.array([start, np.zeros_like(start)]))

    def reference(self, time: float) -> Spline:
        """Return the owned joints' state `lead` ticks after `time`, and a stop from there."""
        start = time + self.lead * self._period
        knots, stop = _stopping(self._command, self.joints, self._braking)
        return Spline(np.array([start, start + stop]), knots)


@njit((float64[:, :], intp[:], VECTOR_TYPE), cache=True)
def _stopping(command: Array, joints: Indices, braking: Array) -> tuple[Array, float]:
    """Return the knots of some joints' command and of their rest, and the time between the two."""
    stop = STOP_TIME_S
    for joint in joints:
        stop = max(stop, abs(command[VELOCITY, joint]) / braking[joint])
    knots = np.zeros((2, 2, len(joints)))
    for column, joint in enumerate(joints):
        position, velocity = command[:, joint]
        knots[0, POSITION, column] = position
        knots[0, VELOCITY, column] = velocity
        knots[1, POSITION, column] = position + stop / 2 * velocity
    return knots, stop
