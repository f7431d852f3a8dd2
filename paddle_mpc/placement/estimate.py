"""A quick estimate of the share of shots that an arm returns from one placement."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.kinematics import (
    ANGULAR,
    BASE,
    cross,
    damped_least_squares,
    forward_kinematics,
    identity_displacements,
    triple,
)
from eyehand_core.registration import invert, transform_points
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.rotations import velocity_at
from paddle_mpc.placement.strikes import StrikeSet
from paddle_mpc.stroke import reach
from paddle_mpc.stroke.arm import JOINT_ROOM_RAD
from paddle_mpc.stroke.player import Player, post_in_root
from paddle_mpc.stroke.pricing import BOUNCE_MEASURED_AFTER_S
from paddle_mpc.stroke.reach import tool_at
from paddle_mpc.stroke.swing import Swings

# A strike with this strain is made half of the time, and the chance falls over this much more.
EVEN_STRAIN = 1.05
STRAIN_SPREAD = 0.1
# A hit right at the bounce counts this much more strain, which fades as the spin is revealed.
FRESH_BOUNCE_STRAIN = 0.3
# The gaps that a strike, and the ready pose, must have beyond the planner's margin.
STRIKE_ROOM_M = 0.01
READY_ROOM_M = 0.03
# The inverse kinematics: its steps for a strike and for the ready pose, its longest step, its
# damping and tolerance, and the length by which it weighs the normal against the position.
STRIKE_STEPS = 7
READY_STEPS = 40
LONGEST_STEP_RAD = 0.5
DAMPING = 2e-3
TOLERANCE_M = 0.006
NORMAL_LEVER_M = 0.3
# Each step takes spare joints this share of the way back to the ready pose.
PULL_SHARE = 0.5
FORWARD = np.array([1.0, 0.0, 0.0])


@dataclass(frozen=True)
class ArmPlacement:
    """A profile's `table_tennis` section with the base somewhere, and the joints' ready pose."""

    profile: PlayerProfile
    ready: Array
    face: float
    """The sign of the paddle's z along the face that looks at the net."""


class CoverageEstimate:
    """Gives each strike one posture and its strain, with no motion planned."""

    def __init__(self, player: Player, swings: Swings, reaction: float) -> None:
        self._arm = player.arm
        self._reaction = reaction + swings.settings.driver_lag
        self._limits = np.array([swings.top_speed, swings.top_acceleration])
        limits = player.arm.limits
        room = np.minimum(
            JOINT_ROOM_RAD * player.arm.chain.per_radian, (limits.upper - limits.lower) / 4
        )
        mobility = swings.top_speed / swings.top_speed.max()
        self._joints = np.array([limits.lower + room, limits.upper - room, mobility])

    def waiting(
        self, profile: PlayerProfile, point: Array, face: float, near: Array
    ) -> ArmPlacement | None:
        """Return the placement whose paddle waits at `point` and faces the net, if there is one."""
        world_to_root = invert(profile.root_to_world)
        points = transform_points(world_to_root, point[None])
        normals = face * FORWARD[None] @ world_to_root[:3, :3].T
        [ready] = self._postures(near, points, normals, np.zeros(1, dtype=np.intp), READY_STEPS)
        if np.isnan(ready[0]) or self._least_gaps(profile, ready[None])[0] < READY_ROOM_M:
            return None
        return ArmPlacement(profile, ready, face)

    def share(self, placement: ArmPlacement, strikes: StrikeSet) -> float:
        """Return about the share of the shots that are returned."""
        chain = self._arm.chain
        world_to_root = invert(placement.profile.root_to_world)
        points = transform_points(world_to_root, strikes.points)
        normals = strikes.normals @ world_to_root[:3, :3].T
        facings = placement.face * normals
        postures = self._postures(placement.ready, points, facings, strikes.shots, STRIKE_STEPS)
        state = np.array([placement.ready, *np.zeros((2, len(placement.ready)))])
        strains = reach.strains(
            chain.screws,
            chain.link_at_zero,
            state,
            self._limits,
            postures,
            normals,
            strikes.speeds,
            strikes.times - self._reaction,
        )
        freshness = np.maximum(1 - strikes.since_bounce / BOUNCE_MEASURED_AFTER_S, 0.0)
        strains += FRESH_BOUNCE_STRAIN * freshness
        possible = np.flatnonzero(np.isfinite(strains))
        clear = possible[self._least_gaps(placement.profile, postures[possible]) > STRIKE_ROOM_M]
        least = np.full(strikes.shot_count, np.inf)
        np.minimum.at(least, strikes.shots[clear], strains[clear])
        return float(expit((EVEN_STRAIN - least) / STRAIN_SPREAD).mean())

    def _postures(
        self, ready: Array, points: Array, facings: Array, shots: np.ndarray, steps: int
    ) -> Array:
        chain = self._arm.chain
        return _postures(
            chain.screws, chain.link_at_zero, self._joints, ready, points, facings, shots, steps
        )

    def _least_gaps(self, profile: PlayerProfile, postures: Array) -> Array:
        clearance = self._arm.clearance.on_post(post_in_root(profile))
        return clearance.gaps(postures, profile.root_to_world).min(axis=1)


@njit(cache=True)
def _postures(
    screws: Array,
    tool_at_zero: Array,
    joint_table: Array,
    ready: Array,
    points: Array,
    facings: Array,
    shots: np.ndarray,
    steps: int,
) -> Array:
    """Return a posture near `ready` for each point and facing; NaN where none is found.

    The rows of `joint_table` are the lowest and highest positions, and each joint's mobility.
    """
    joints = len(ready)
    parents = np.arange(BASE, joints - 1)
    displacements = identity_displacements(joints)
    moved_screws = np.empty_like(screws)
    jacobian = np.empty((6, joints))
    error = np.empty((1, 6))
    damping = np.full(6, DAMPING)
    found = np.full((len(points), joints), np.nan)
    for strike in range(len(points)):
        follows = strike > 0 and shots[strike - 1] == shots[strike]
        posture = ready.copy()
        if follows and not math.isnan(found[strike - 1, 0]):
            posture = found[strike - 1].copy()
        for step in range(steps):
            forward_kinematics(parents, screws, posture, displacements, moved_screws)
            point, normal = tool_at(displacements[joints - 1], tool_at_zero)
            squared = 0.0
            for axis in range(3):
                error[0, axis] = points[strike, axis] - point[axis]
                error[0, 3 + axis] = NORMAL_LEVER_M * (facings[strike, axis] - normal[axis])
                squared += error[0, axis] ** 2 + error[0, 3 + axis] ** 2
            if squared < TOLERANCE_M**2:
                for joint in range(joints):
                    found[strike, joint] = posture[joint]
                break
            for joint in range(joints):
                moving = velocity_at(moved_screws[joint], point)
                turning = cross(triple(moved_screws[joint], ANGULAR), normal)
                for axis in range(3):
                    jacobian[axis, joint] = moving[axis]
                    jacobian[3 + axis, joint] = NORMAL_LEVER_M * turning[axis]
            _step(posture, ready, PULL_SHARE * (step < 2), jacobian, error, damping, joint_table)
    return found


@njit(cache=True)
def _step(
    posture: Array,
    ready: Array,
    pull: float,
    jacobian: Array,
    error: Array,
    damping: Array,
    joint_table: Array,
) -> None:
    """Move `posture` by one weighted, damped Newton step, from a point pulled toward `ready`."""
    for joint in range(len(posture)):
        back = pull * (ready[joint] - posture[joint])
        posture[joint] += back
        for row in range(len(jacobian)):
            error[0, row] -= jacobian[row, joint] * back
            jacobian[row, joint] *= joint_table[2, joint]
    change = damped_least_squares(jacobian, error, damping)[0]
    longest = LONGEST_STEP_RAD
    for joint in range(len(posture)):
        change[joint] *= joint_table[2, joint]
        longest = max(longest, abs(change[joint]))
    for joint in range(len(posture)):
        moved = posture[joint] + change[joint] * LONGEST_STEP_RAD / longest
        posture[joint] = min(max(moved, joint_table[0, joint]), joint_table[1, joint])
