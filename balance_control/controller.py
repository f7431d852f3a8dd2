"""Runs one balance law, and makes every start, stop and hand-over smooth."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from balance_control.ankle_pid import AnklePidLaw, PidGains
from balance_control.biped import OWNER, Biped
from balance_control.full.law import FullGains, FullLaw
from balance_control.impedance import ImpedanceGains, ImpedanceLaw
from balance_control.law import Law, PlannedMotion, Stance
from balance_control.walking.footing import FootingGains
from balance_control.walking.gait import Gait
from balance_control.walking.walker import Walker
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.trajectory import Spline

LawName = Literal["off", "impedance", "zmp", "full"]

BRAKING_SHARE = 0.5  # of the acceleration limits
STOP_TIME = 0.1  # s, the least that a stop takes
START_TIME, START_SPEED = 1.5, 0.3  # s and rad/s, of the glide into the law's pose
SETTLED = 0.02  # rad
HANDOVER_TIME, HANDOVER_SPEED = 0.25, 1.0  # the same between the law's and a stroke's free arm


@dataclass(frozen=True)
class Gains:
    """Each law's gains."""

    impedance: ImpedanceGains = field(default_factory=ImpedanceGains)
    zmp: PidGains = field(default_factory=PidGains)
    full: FullGains = field(default_factory=FullGains)
    stepping: FullGains = field(default_factory=FullGains)
    """Those of `full` while the robot walks."""
    footing: FootingGains = field(default_factory=FootingGains)


class StillLaw:
    """`off`: the legs and the free arm hold the home pose."""

    def __init__(self, biped: Biped) -> None:
        self._motion = np.array([biped.robot.home, np.zeros_like(biped.robot.home)])

    def restart(self) -> None:
        """There is nothing to forget."""

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return the home pose at rest."""
        del stance, strokes
        return self._motion


class StandingController:
    """Each tick, call `follow`, `hold` or `balance`, and then send `reference`.

    With a `gait` it has a `walker`, which gives the law a moving reference.
    """

    def __init__(
        self, biped: Biped, name: LawName, gains: Gains, period: float, gait: Gait | None = None
    ) -> None:
        robot = biped.robot
        self.joints = robot.indices(robot.owned_by(OWNER))
        self._gains, self._period = gains, period
        self._home = np.array([robot.home, np.zeros_like(robot.home)])
        self._braking = BRAKING_SHARE * robot.limits.acceleration
        self._arm = np.zeros(len(robot.joints), dtype=bool)
        self._arm[np.setdiff1d(self.joints, biped.legs)] = True
        self.law: Law
        if name == "full":
            self.law = FullLaw(biped, gains.full, period)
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
            self.walker = Walker(biped, full, gait, gains.footing, period)
            self._tune_walking(gains)
            self.walker.warm_up()
        self._glides: list[Spline] = []
        self._lent = self._engaged = False
        self.follow(robot.home)

    def tune(self, gains: Gains) -> None:
        """Change the running law's gains."""
        if isinstance(self.law, FullLaw):
            self.law.tune(gains.full)
        elif isinstance(self.law, ImpedanceLaw):
            self.law.tune(gains.impedance)
        elif isinstance(self.law, AnklePidLaw):
            self.law.tune(gains.zmp)
        if (gains.stepping, gains.footing) != (self._gains.stepping, self._gains.footing):
            self._tune_walking(gains)
        self._gains = gains

    def _tune_walking(self, gains: Gains) -> None:
        if isinstance(self.law, FullLaw) and self.walker and self.walker.modifier:
            _, roll, pitch = gains.footing.stiffness
            self.law.tune_stepping(gains.stepping, np.array([pitch, roll]))
            self.walker.modifier.footing.tune(gains.footing)

    def follow(self, positions: Array) -> None:
        """Rest where the joints are, as long as nothing that is commanded would move them."""
        self._command = np.array([positions, np.zeros_like(positions)])
        self._running = False
        if self.walker and self.walker.moving:
            self.walker.restart(positions)

    def hold(self, time: float = 0.0) -> None:
        """Brake to rest and stay there. A step in the air at `time` is first put down, blindly."""
        if self.walker and self.walker.moving:
            self.walker.halt()
            if self._running and self.walker.moving:
                self.coast(time)
                return
        position, velocity = self._command
        change = self._period / max(self._period, *(np.abs(velocity) / self._braking))
        slower = velocity * (1 - change)
        self._command = np.array([position + self._period / 2 * (velocity + slower), slower])
        self._running = False

    def coast(self, time: float) -> None:
        """Walk on for a tick without sensors."""
        assert self.walker is not None
        self._command = self._glided(self.walker.step(time, None, []), time)

    @property
    def settled(self) -> bool:
        """Whether the law runs, and the glide into its pose is as good as over."""
        left = (np.abs(glide.knots[0, 0, self.joints]).max() for glide in self._glides)
        return self._running and max(left, default=0.0) < SETTLED

    def balance(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> None:
        """Advance the law. A stroke of the free arm is performed as it is planned."""
        time = stance.time + 2 * self._period
        walker = self.walker if self.walker and self.walker.engaged else None
        if not self._running:
            self.law.restart()
            if walker:
                walker.restart(self._command[0])
            self._lent = False
        wanted = (
            walker.step(stance.time, stance, strokes) if walker else self.law.step(stance, strokes)
        )
        wanted = wanted.copy()
        if not self._running or bool(walker) != self._engaged:
            offset = self._coasting() - (wanted if walker else self._home)
            self._glides = [self._glide(time, offset, START_TIME, START_SPEED)]
        lent = False
        for stroke in strokes:
            if stroke.free_arm:
                wanted[:, stroke.joints], lent = stroke.motion.at(time)[:2], True
        wanted = self._glided(wanted, stance.time)
        if lent != self._lent:
            offset = self._arm * (self._coasting() - wanted)
            self._glides.append(self._glide(time, offset, HANDOVER_TIME, HANDOVER_SPEED))
            wanted += offset
        self._command, self._running, self._lent, self._engaged = wanted, True, lent, bool(walker)

    def _glided(self, wanted: Array, stance_time: float) -> Array:
        """Return a command with the offsets that are still fading."""
        time = stance_time + 2 * self._period
        self._glides = [glide for glide in self._glides if glide.end > time]
        return sum((glide.at(time)[:2] for glide in self._glides), wanted.copy())

    def _coasting(self) -> Array:
        """Return the command that continues the last one."""
        position, velocity = self._command
        return np.array([position + self._period * velocity, velocity])

    def _glide(self, time: float, offset: Array, least: float, speed: float) -> Spline:
        """Return the fading of an offset in position and velocity."""
        knots = np.zeros((2, 3, offset.shape[1]))
        knots[0, :2] = offset
        duration = max(least, float(np.abs(offset[0, self.joints]).max()) / speed)
        return Spline(np.array([time, time + duration]), knots)

    def reference(self, time: float) -> Spline:
        """Return the owned joints' state two ticks after `time`, and a stop from there."""
        start, knots = time + 2 * self._period, np.zeros((2, 2, len(self.joints)))
        position, velocity = knots[0] = self._command.take(self.joints, axis=1)
        stop = max(STOP_TIME, *(np.abs(velocity) / self._braking[self.joints]).tolist())
        knots[1, 0] = position + stop / 2 * velocity
        return Spline(np.array([start, start + stop]), knots)
