"""Turning the head toward the ball."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.guard.channel import envelope
from eyehand_core.kinematics import (
    ANGULAR,
    TRANSLATION,
    Triple,
    column_of,
    damped_least_squares,
    rotated,
    triple,
)
from eyehand_core.rotations import plus
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.chain import Chain, locate_link

# Each plan has the neck on target after this time.
SETTLING_TIME_S = 0.25
# The neck lags by about half of that, so it aims at where the ball will be this much later.
LOOK_AHEAD_S = 0.1
# The share of its speed limit at which a joint turns on average.
SPEED_SHARE = 0.45
# The neck stays this far from its limits.
JOINT_ROOM_RAD = 0.2
# Of the inverse kinematics, in rad^2.
DAMPING = 1e-2


class Gaze:
    """`head` is the chain to the head: first any joints that the stroke moves, then the neck's."""

    def __init__(self, head: Chain, neck_joints: int) -> None:
        self._head = head
        self.trunk_joints = len(head.joints) - neck_joints
        limits = envelope(head.limits[np.arange(self.trunk_joints, len(head.joints))])
        largest_turn = SPEED_SHARE * SETTLING_TIME_S * limits.velocity
        self._bounds = np.column_stack(
            [limits.lower + JOINT_ROOM_RAD, limits.upper - JOINT_ROOM_RAD, largest_turn]
        )

    def toward(self, start: float, neck: Array, trunk: Array, point: Array) -> Spline:
        """Return the motion from the state `neck` that points the head's x at `point`.

        `point` is in the root frame, and `trunk` holds the angles of the joints below the neck.
        """
        knots = np.zeros((2, *neck.shape))
        knots[0] = neck
        x, y, z = point
        head = self._head
        _aim(knots, np.array(trunk, float), (x, y, z), head.screws, head.link_at_zero, self._bounds)
        return Spline(np.array([start, start + SETTLING_TIME_S]), knots)


@njit("(f8[:, :, ::1], f8[::1], UniTuple(f8, 3), f8[:, ::1], f8[:, ::1], f8[:, ::1])", cache=True)
def _aim(
    knots: Array, trunk: Array, point: Triple, screws: Array, head_at_zero: Array, bounds: Array
) -> None:
    """Put the second knot's angles one damped Newton step from the first's."""
    angles = knots[0, 0]
    head_to_root, jacobian = locate_link(screws, head_at_zero, np.concatenate((trunk, angles)))
    from_head = plus(point, column_of(head_to_root, TRANSLATION), -1.0)
    ahead, left, up = rotated(head_to_root.T, from_head)
    pitch_and_yaw = np.array([[-math.atan2(up, math.hypot(ahead, left)), math.atan2(left, ahead)]])
    about_y_and_z = np.empty((2, len(angles)))
    for joint in range(len(angles)):
        axis = triple(jacobian[:, len(trunk) + joint], ANGULAR)
        _, about_y_and_z[0, joint], about_y_and_z[1, joint] = rotated(head_to_root.T, axis)
    turns = damped_least_squares(about_y_and_z, pitch_and_yaw, np.full(2, DAMPING))[0]
    for joint, (lower, upper, largest) in enumerate(bounds):
        goal = angles[joint] + min(max(turns[joint], -largest), largest)
        knots[1, 0, joint] = min(max(goal, lower), upper)
