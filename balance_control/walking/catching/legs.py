"""From a posture and the feet's loads to set points that the joints can follow."""

import math
from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from balance_control.axes import ACCELERATION, BODY, POSITION, SOLES, VELOCITY, XY, XYZ, YAW, Z
from balance_control.biped import Biped
from balance_control.law import PlannedMotion, Stance
from balance_control.planar import Pose
from balance_control.walking.catching.approach import move_at
from balance_control.walking.catching.gains import CatchGains
from balance_control.walking.catching.reach import LegReach
from balance_control.walking.deflection import LegDemand, MotorDeflection, SoleDeflection
from balance_control.walking.pattern import footprint_of
from balance_control.walking.trajectory import TrajectoryGenerator
from eyehand_core.arrays import Array
from eyehand_core.humanoid import LEFT, PRESSURE, RIGHT
from eyehand_core.motors.profile import has_motors

# A swinging leg may use these shares of its joints' speeds and accelerations.
SPEED_SHARE = 0.76
ACCELERATION_SHARE = 0.93
# A joint holds the foot back only if it turns by this much as the foot goes a leg's length, rad.
LEAST_GEARING = 0.4
# Where the joints cannot brake the foot as asked, it gives way by this share of what they lack.
OVERRUN_SHARE = 0.6
# Rather than stretch beyond this share of its straight length, a leg lifts its foot. That
# sets in over so many leg lengths.
MOST_STRETCH = 0.98
STRETCH_SOFTNESS = 0.004
# Joints that nobody else moves go home, critically damped at this frequency.
HOMING_RAD_S = 5.0


class Legs:
    """Call `begin`, and then `follow` on every tick. Postures are as in `PatternSample`."""

    def __init__(self, biped: Biped, reach: LegReach, period: float) -> None:
        self._biped = biped
        self._reach = reach
        self._period = period
        self.trajectory = TrajectoryGenerator(biped, period)
        self._soles = SoleDeflection(biped.weight, period)
        self._motors = MotorDeflection(biped, period) if has_motors(biped.robot) else None
        self._compliance = np.zeros(3)
        self._unseen = np.zeros(3)
        robot = biped.robot
        self._upper = np.setdiff1d(np.arange(len(robot.joints)), biped.legs)
        home = biped.configuration(biped.home_root, robot.home)
        inertias = np.diag(pin.crba(biped.model, biped.data, home))[biped.kinematics.columns]
        limits = robot.limits
        self._top_speed = SPEED_SHARE * limits.velocity[biped.legs]
        self._by_torque = limits.effort[biped.legs] / inertias[biped.legs]
        """The joints' accelerations at their whole torques."""
        self._by_limit = ACCELERATION_SHARE * limits.acceleration[biped.legs]
        self._top_change = period * self._by_limit
        self._raised = np.full(2, math.nan)
        self.pelvis = 0j
        """Where the root link is over the floor."""
        self.followed = np.zeros((2, 3, 6))
        """The last posture, with the soles pressed into the floor."""

    def tune(self, gains: CatchGains, stiffness: tuple[float, float, float]) -> None:
        """Change the gains, and a sole's stiffness. Under soft motors the soles count as rigid."""
        if not self._motors:
            self._compliance = 1 / np.array(stiffness)
        self._unseen = gains.unseen_give * self._compliance
        self._soles.lag = gains.give_lag
        self._top_change = self._period * np.minimum(gains.torque * self._by_torque, self._by_limit)

    def floor_under(self, stance: Stance) -> Array:
        """Return the floor's pose under each sole, allowing for flex that the encoders miss."""
        soles = stance.poses[SOLES].copy()
        soles[:, Z:YAW] += self._unseen * stance.wrenches[:, PRESSURE]
        soles[:, Z] -= self._unseen[0] * self._biped.weight / 2
        return soles

    def begin(self, stance: Stance, command: Array) -> None:
        """Go on from the last command of all joints, under the measured loads."""
        self.trajectory.resume(command, stance.poses[BODY, XYZ])
        self.pelvis = complex(*stance.poses[BODY, XY])
        self._soles.resume(stance.wrenches[:, PRESSURE], self._compliance)
        if self._motors:
            self._motors.restart()
        self._raised[:] = math.nan

    def move_upper_body(self, strokes: Sequence[PlannedMotion], time: float) -> None:
        """Set the other joints as they are planned for a time, and let the rest go home."""
        motion = self.trajectory.motion
        state = motion[:, self._upper]
        error = self._biped.robot.home[self._upper] - state[POSITION]
        acceleration = HOMING_RAD_S * (HOMING_RAD_S * error - 2 * state[VELOCITY])
        move_at(state, state[VELOCITY] + self._period * acceleration, self._period)
        motion[:, self._upper] = state
        for stroke in strokes:
            motion[:, stroke.joints] = stroke.motion.at(time)[:ACCELERATION]

    def follow(
        self, posture: Array, demand: LegDemand, swinging: int | None, way: complex
    ) -> Array:
        """Return all joints' set points.

        A foot that is `swinging` too fast for its joints is held back along its `way`, and that
        goes into `posture`.
        """
        trajectory = self.trajectory
        self.followed = posture.copy()
        self._soles.press(self.followed, demand, self._compliance)
        self._spare_the_knees(self.followed)
        speeds_before = trajectory.motion[VELOCITY].copy()
        motion = trajectory.follow(self.followed)
        self.pelvis = complex(*trajectory.configuration[XY])
        if swinging is not None and way:
            way /= abs(way)
            gearing = trajectory.leg_speeds(swinging, way)
            extra = self._extra_speed(swinging, gearing, speeds_before)
            change = extra * np.array([self._period / 2, 1.0])
            motion[:, self._biped.legs[swinging]] += np.outer(change, gearing)
            for each in (posture, self.followed):
                each[:, swinging, XY] += np.outer(change, [way.real, way.imag])
        if self._motors:
            return self._motors.set_points(trajectory.configuration, motion, demand)
        return motion

    def _spare_the_knees(self, posture: Array) -> None:
        """Raise a sole that its leg would not reach."""
        body = posture[POSITION, BODY]
        ahead = self._period * complex(*posture[VELOCITY, BODY, XY])
        pelvis = Pose(self.pelvis + ahead, body.item(YAW))
        softness = STRETCH_SOFTNESS * self._reach.length
        for foot in (LEFT, RIGHT):
            sole = posture[POSITION, foot]
            highest = self._reach.highest(foot, footprint_of(sole.tolist()), pelvis, MOST_STRETCH)
            raised = softness * np.logaddexp(0.0, (body[Z] - sole[Z] - highest) / softness)
            rate = np.nan_to_num(raised - self._raised[foot]) / self._period
            posture[:, foot, Z] += raised, rate
            self._raised[foot] = raised

    def _extra_speed(self, foot: int, gearing: Array, speeds_before: Array) -> float:
        """Return the least change of a foot's speed that keeps its leg's joints in their bounds."""
        leg = self._biped.legs[foot]
        before = speeds_before[leg]
        lowest = np.maximum(before - self._top_change[foot], -self._top_speed[foot])
        highest = np.minimum(before + self._top_change[foot], self._top_speed[foot])
        room = np.array([lowest, highest]) - self.trajectory.motion[VELOCITY, leg]
        geared = np.abs(gearing) * self._reach.length > LEAST_GEARING
        ends = np.sort(room[:, geared] / gearing[geared], axis=0)
        least = float(ends[0].max(initial=-math.inf))
        most = float(ends[1].min(initial=math.inf))
        extra = min(max(least, 0.0), most) if least < most else (least + most) / 2
        return OVERRUN_SHARE * extra if extra > 0 else extra
