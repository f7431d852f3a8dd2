"""Turning the head toward the ball."""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import envelope
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.chain import Chain

# Each time, the neck sets out to be on target in this time. That makes it lag by about half of it.
SETTLING_TIME = 0.25
LAG = 0.1
SPEED_SHARE, JOINT_ROOM, DAMPING = 0.45, 0.2, 1e-2


class Gaze:
    """`head` is the chain to the head: first any joints that the stroke moves, then the neck's."""

    def __init__(self, head: Chain, neck_joints: int) -> None:
        self._head = head
        self.trunk_joints = len(head.joints) - neck_joints
        limits = envelope(head.limits[np.arange(self.trunk_joints, len(head.joints))])
        self._lower, self._upper = limits.lower + JOINT_ROOM, limits.upper - JOINT_ROOM
        self._stride = SPEED_SHARE * SETTLING_TIME * limits.velocity

    def toward(self, start: float, neck: Array, trunk: Array, point: Array) -> Spline:
        """Return the motion from the state `neck` that points the head's x at `point`.

        `point` is in the root frame, and `trunk` holds the joints below the neck.
        """
        pose, jacobian = self._head.locate(np.concatenate([trunk, neck[0]]))
        seen = (point - pose[:3, 3]) @ pose[:3, :3]
        turn = np.array([-np.arctan2(seen[2], np.hypot(*seen[:2])), np.arctan2(seen[1], seen[0])])
        axes = pose[:3, 1:3].T @ jacobian[3:, self.trunk_joints :]
        change = np.linalg.solve(axes.T @ axes + DAMPING * np.eye(axes.shape[1]), turn @ axes)
        knots = np.zeros((2, *neck.shape))
        goal = neck[0] + np.clip(change, -self._stride, self._stride)
        knots[0], knots[1, 0] = neck, np.clip(goal, self._lower, self._upper)
        return Spline(np.array([start, start + SETTLING_TIME]), knots)
