"""Turning the head toward the ball."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import envelope
from eyehand_core.kinematics import damped_least_squares
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.chain import Chain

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
        self._lower = limits.lower + JOINT_ROOM_RAD
        self._upper = limits.upper - JOINT_ROOM_RAD
        self._largest_turn = SPEED_SHARE * SETTLING_TIME_S * limits.velocity
        self._damping = np.full(2, DAMPING)
        self._turn_toward(head.home, np.ones(3))  # Compile now, and not in a control tick.

    def toward(self, start: float, neck: Array, trunk: Array, point: Array) -> Spline:
        """Return the motion from the state `neck` that points the head's x at `point`.

        `point` is in the root frame, and `trunk` holds the angles of the joints below the neck.
        """
        angles = neck[0]
        turn = self._turn_toward(np.concatenate([trunk, angles]), point)
        goal = angles + np.minimum(np.maximum(turn, -self._largest_turn), self._largest_turn)
        knots = np.zeros((2, *neck.shape))
        knots[0] = neck
        knots[1, 0] = np.minimum(np.maximum(goal, self._lower), self._upper)
        return Spline(np.array([start, start + SETTLING_TIME_S]), knots)

    def _turn_toward(self, posture: Array, point: Array) -> Array:
        """Return one damped Newton step of the neck's joints."""
        head_to_root, jacobian = self._head.locate(posture)
        ahead, left, up = (point - head_to_root[:3, 3]).dot(head_to_root[:3, :3]).tolist()
        pitch = -math.atan2(up, math.hypot(ahead, left))
        yaw = math.atan2(left, ahead)
        about_y_and_z = head_to_root[:3, 1:3].T.dot(jacobian[3:, self.trunk_joints :])
        return damped_least_squares(about_y_and_z, np.array([[pitch, yaw]]), self._damping)[0]
