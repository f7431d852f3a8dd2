"""Runs footwork's pattern through walking's modifier and trajectory generator, once a tick."""

import cmath
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from balance_control.axes import BODY, POSITION, ROLL, SOLES, VELOCITY, XY, YAW, X, Y, Z
from balance_control.biped import Biped
from balance_control.footwork.levelling import SwingLevelling
from balance_control.footwork.moves import MOVES, STAY, WAY_BACK, ReadyStance
from balance_control.footwork.stretch import StretchRelief
from balance_control.footwork.strider import PATH_SAMPLES, PATH_TICKS, Path, Strider
from balance_control.full.law import BOTH_FEET, STANDING, FullGains, FullLaw
from balance_control.law import PlannedMotion, Stance
from balance_control.planar import Pose, footprint_of, midway
from balance_control.walking.capture import TOUCHING_SHARE
from balance_control.walking.catching.tipping import Tipping
from balance_control.walking.deflection import LegDemand, SoleDeflection
from balance_control.walking.footing import FootingGains
from balance_control.walking.modifier import Modifier
from balance_control.walking.trajectory import TrajectoryGenerator
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.humanoid import FORCE_Z, LEFT, RIGHT

# For a step the law holds the ZMP so many times nearer to the pattern, and lets the pelvis give.
STRICTNESS = 2.5
# A step begins only once the capture point has been this near to the pattern's, in sole lengths,
# for this long.
STEADY = 0.17
STEADY_TIME_S = 0.05
# The shift of the centre of mass by which the pelvis's is measured, in pelvis heights.
PROBE = 0.1
# No path is offered on which the pelvis must sink by so many of its heights to spare a leg.
DEEPEST_RELIEF = 0.02


class OfferedPaths(NamedTuple):
    """The fields of `TrunkPaths.msg`. `displacements` is shaped (path, time, 6)."""

    moves: list[int]
    costs: list[float]
    landings: Array
    times: Array
    displacements: Array


class PlayingLegs:
    """Set `choice` and `centre`, and call `step`, on each tick.

    Its commands are for `lead` ticks after their stances.
    """

    def __init__(self, biped: Biped, stance: ReadyStance, period: float, lead: int) -> None:
        self.choice: int | None = None
        """The number of the move to make; None while no ball is in play."""
        self.centre: Pose | None = None
        """The middle of the ready stance, in the frame of `Stance.place`. None forbids steps."""
        self.engaged = False
        """Until it is, the standing law balances the robot."""
        self.ready = False
        """Whether the feet have reached the ready stance since the last restart."""
        self._biped = biped
        self._period = period
        self._lead = lead
        self._trajectory = TrajectoryGenerator(biped, period)
        self._half_width = max(stance.width * biped.height / 2, biped.half_stance)
        rest = np.zeros((2, 3, 6))
        rest[POSITION, SOLES, Y] = self._half_width, -self._half_width
        rest[POSITION, BODY, Z] = -stance.crouch * biped.height
        # The lean makes the lag longer sideways, where the soles allow least error.
        shifting = rest.copy()
        shifting[VELOCITY, BODY, [Y, ROLL]] = 1.0, -stance.lean / biped.height
        _, self._lag = self._trajectory.tipping(shifting).tolist()
        self._strider = Strider(biped, stance, self._lag, self._trajectory.leg_moment(rest), period)
        self._check_reach(rest, stance)
        self._pelvis_gain = self._measure_pelvis_gain(rest)
        self._trajectory.settle(rest)
        self._pelvis_at_rest = complex(*self._trajectory.configuration[XY])
        self._law = FullLaw(biped, FullGains(), period, lead)
        self._modifier = Modifier(
            biped, self._law, FootingGains(), stance.lift * biped.height, period
        )
        self._stretch = StretchRelief(biped, period)
        self._levelling = SwingLevelling(stance.lift * biped.height, period)
        self._soles = SoleDeflection(biped.weight, period)
        self._compliance = np.zeros(3)
        self._usable_sole = 0j
        self._arm = biped.robot.indices(biped.body.free_arm)
        self._arm_at_home = self._trajectory.motion[:, self._arm]
        self._path_times = period * np.append(0, lead + PATH_TICKS * np.arange(PATH_SAMPLES))
        self.restart(biped.robot.home)

    def warm_up(self) -> None:
        """Compile the loops, so that no real tick has to wait for that."""
        self.step(0.0, Stance.blank(), [])
        self._offer_of(self._strider.paths())
        self.restart(self._biped.robot.home)

    def tune(self, gains: FullGains, footing: FootingGains) -> None:
        """Set the law's gains, and the soles' stiffness."""
        sink, roll, pitch = footing.stiffness
        # The modifier's footing allows for the sinking already.
        self._compliance = np.array([0.0, 1 / roll, 1 / pitch])
        widening = self._half_width**2 - self._biped.half_stance**2
        self._usable_sole = gains.support * complex(*self._biped.feet.size) / 2
        strict = replace(gains, zmp=gains.zmp / STRICTNESS, shift=gains.shift * STRICTNESS)
        self._law.tune_wide(gains, strict, 2 * sink * widening)
        self._modifier.footing.tune(footing)

    def restart(self, positions: Array) -> None:
        """Stand at rest, with the feet as these joint positions have them."""
        biped = self._biped
        soles = [pin.SE3(biped.kinematics.pose(positions, sole)) for sole in biped.feet.soles]
        root = pin.SE3.Interpolate(*soles, 0.5).inverse()
        left, right = (footprint_of((root * sole).homogeneous) for sole in soles)
        self._strider.restart((left, right), biped.height - root.translation[Z])
        self._samples = deque([self._strider.advance()] * (self._lead + 1), self._lead + 1)
        """The pattern from the time of the last stance to that of the last command."""
        self._trajectory.settle(self._samples[0].posture)
        self._law.restart()
        self._soles.restart()
        self._stretch.restart()
        self._levelling.restart()
        self._modifier.restart(np.zeros((2, 3)))
        self._time = math.inf
        self._steady_for = 0.0
        self._stance: Stance | None = None
        self.ready = False

    @property
    def moving(self) -> bool:
        """Whether a step or a shift is under way, which must be finished before a stop."""
        return not self._strider.resting

    @property
    def stepping(self) -> bool:
        """Whether a step is under way, from the push to the landing."""
        return self._strider.stepping

    @property
    def move(self) -> int:
        """The number of the move that is being made."""
        return self._strider.move

    def halt(self) -> None:
        """Finish the step that is under way, begin no other, and come to rest between the feet."""
        self.choice = None
        self.centre = None

    def step(self, time: float, stance: Stance | None, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for the lead's end.

        Without a stance that can be trusted, it follows the pattern without feedback.
        """
        strider = self._strider
        self._stance = stance
        departure = self._departure()
        self._steady_for += self._period
        if not (stance and self._is_steady(stance, departure)):
            self._steady_for = 0.0
        strider.steady = self._steady_for > STEADY_TIME_S
        if self.choice is None:
            centre = self._own_centre() if strider.may_step else None
            strider.recover(centre)
            self.ready |= centre is not None and not strider.stepping
        else:
            strider.choose(self.choice if self.ready else STAY)
        if stance:
            strider.replan(departure)
        ticks = round(max((time - self._time) / self._period, 1))
        self._time = time
        self._samples.extend(strider.advance() for _ in range(ticks))
        now = self._samples[0]
        ahead = self._samples[-1]
        returning = self.choice is None and strider.lunged
        phase = BOTH_FEET if strider.stepping or returning else STANDING
        self._law.confine_zmp(phase, *strider.room(self._usable_sole))
        lean = self._unwanted_lean(stance) if stance else None
        posture, arm = self._modifier.step(stance, strokes, now, ahead, stepping=False, phase=phase)
        demand = LegDemand(ahead.share, [strider.pressure] * 2, np.zeros((3, 6)))
        self._soles.press(posture, demand, self._compliance)
        self._levelling.level(posture, strider.swinging, lean)
        self._stretch.relieve(posture, self._trajectory.configuration, strider.landing)
        self._trajectory.motion[:, self._arm] = self._arm_at_home + arm
        return self._trajectory.follow(posture)

    def offer(self) -> OfferedPaths | None:
        """Return the paths that the trunk can take from the time of the last stance on, if any.

        Those of the moves come while there is a `choice`, and last comes any step back.
        """
        paths = [] if self.choice is None else self._strider.paths()
        if way_back := self._strider.way_back(self._own_centre()):
            paths.append(way_back)
        return self._offer_of(paths) if paths else None

    def _offer_of(self, foreseen: Sequence[Path]) -> OfferedPaths:
        strider = self._strider
        moves, costs, points, landings = zip(*foreseen, strict=True)
        now = self._samples[0].posture[POSITION]
        start = [[complex(*now[part, XY])] for part in (BODY, LEFT, RIGHT)]
        paths = np.concatenate([np.broadcast_to(start, (len(moves), 3, 1)), points], axis=2)
        paths = (paths - strider.postures.upright) / cmath.rect(1.0, now[BODY, YAW])
        poses, depths = self._pelvis_poses(*paths.transpose(1, 0, 2))
        times = np.array(landings)
        times[times > 0] += self._lead * self._period
        kept = depths.max(axis=1) < DEEPEST_RELIEF * self._biped.height
        kept[0] = True
        kept |= np.equal(moves, WAY_BACK)
        return OfferedPaths(
            list(compress(moves, kept)),
            list(compress(costs, kept)),
            times[kept],
            self._path_times,
            (poses - poses[:, :1])[kept],
        )

    def _pelvis_poses(self, centre: Array, left: Array, right: Array) -> tuple[Array, Array]:
        """Return the pelvis's poses, and how far it sinks to spare a leg, for the pattern's points.

        They count from where the pelvis is upright, along its level axes.
        """
        plain_gain, leaning_gain = self._pelvis_gain
        middle = (left + right) / 2
        pelvis = middle + plain_gain * (centre - middle) + self._pelvis_at_rest
        pelvis += 1j * (leaning_gain - plain_gain) * centre.imag
        roll = -self._strider.postures.lean * centre.imag
        feet = np.stack([left - pelvis, right - pelvis], axis=-1)
        floor = np.full(feet.shape, self._strider.postures.crouch - self._biped.height)
        depths = self._stretch.depths(np.stack([feet.real, feet.imag, floor], axis=-1), roll)
        poses = np.zeros((*pelvis.shape, 6))
        poses[..., X] = pelvis.real
        poses[..., Y] = pelvis.imag
        poses[..., Z] = -depths
        poses[..., ROLL] = roll
        return poses, depths

    def _departure(self) -> Tipping:
        """Return the measured state less the pattern's, along the pattern's axes."""
        observer = self._law.observer
        own = (complex(*each) for each in (observer.centre, observer.momentum, observer.push))
        return Tipping(*own).placed(Pose(0j, self._samples[0].posture.item(POSITION, BODY, YAW)))

    def _unwanted_lean(self, stance: Stance) -> complex:
        """Return how much further the pelvis leans than it was told to, forward + i left."""
        tilt = stance.poses[BODY, ROLL:YAW] - self._samples[0].posture[POSITION, BODY, ROLL:YAW]
        roll, pitch = (tilt - self._law.tilt).tolist()
        return complex(pitch, -roll)

    def _is_steady(self, stance: Stance, departure: Tipping) -> bool:
        """Return whether the robot follows the pattern so well that it could lift a foot."""
        sole_length, _ = self._biped.feet.size
        if min(stance.wrenches[:, FORCE_Z].tolist()) < TOUCHING_SHARE * self._biped.weight:
            return False
        return abs(departure.capture_point(1 / math.sqrt(self._lag))) < STEADY * sole_length

    def _own_centre(self) -> Pose | None:
        """Return `centre` in the pattern's frame."""
        stance = self._stance
        if self.centre is None or stance is None:
            return None
        seen = midway(stance.footprint(LEFT), stance.footprint(RIGHT))
        return midway(*self._strider.feet).then(seen.to(self.centre))

    def _shifted(self, rest: Array, shift: complex) -> Array:
        posture = rest.copy()
        posture[POSITION, BODY, XY] += shift.real, shift.imag
        posture[POSITION, BODY, ROLL] = -self._strider.postures.lean * shift.imag
        return posture

    def _measure_pelvis_gain(self, rest: Array) -> Array:
        """Return how far the pelvis goes, forward and left, for a metre of the centre of mass."""
        probe = PROBE * self._biped.height
        places = []
        for shift in (0j, probe * (1 + 1j)):
            self._trajectory.settle(self._shifted(rest, shift))
            places.append(self._trajectory.configuration[XY])
        return np.asarray((places[1] - places[0]) / probe)

    def _check_reach(self, rest: Array, stance: ReadyStance) -> None:
        """Refuse a stance from which the legs cannot make every move."""
        for move in MOVES:
            posture = rest.copy()
            if move.foot is not None:
                support = complex(*rest[POSITION, 1 - move.foot, XY])
                place = support + self._strider.lunge(move)
                posture[POSITION, move.foot, XY] = place.real, place.imag
            left, right = (complex(*sole) for sole in posture[POSITION, SOLES, XY])
            centre = left + move.share * (right - left)
            if not self._trajectory.settle(self._shifted(posture, centre)):
                name = "width" if move.foot is None else "step"
                raise InputError(
                    f"ready.{name} is {getattr(stance, name):g}, beyond the reach of "
                    f"{self._biped.robot.name}'s legs at a ready.crouch of {stance.crouch:g}"
                )
