"""Where the head looks, and the motion of the neck that follows from that."""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.gaze import LOOK_AHEAD_S, Gaze
from paddle_mpc.stroke.player import Player

# The neck is replanned once in this many ticks.
TICKS_PER_GLANCE = 3
# The head never looks at a point less far ahead than this, so it does not whip round at the hit.
NEAREST_GAZE_M = 0.55
# It follows no prediction that is older than this.
OLDEST_GAZE_TARGET_S = 0.09
# With no ball to follow it looks at a point this far beyond the net, and this far over the table.
IDLE_GAZE_X_M = 0.4
IDLE_GAZE_HEIGHT_M = 0.2


class NeckMotion:
    """Follows a ball that comes or has just been hit, and otherwise watches the far court.

    For a robot with no neck, its spline has no joints.
    """

    def __init__(self, player: Player) -> None:
        self.spline = Spline.at_rest(0.0, np.zeros(len(player.neck)))
        self._gaze = Gaze(player.head, len(player.neck)) if player.head else None
        self._idle_point = (IDLE_GAZE_X_M, 0.0, player.table.table_height + IDLE_GAZE_HEIGHT_M)

    def restart(self, time: float, angles: Array) -> None:
        """Forget the motion, and rest at measured angles."""
        self.spline = Spline.at_rest(time, angles)

    def glance(
        self,
        now: float,
        start: float,
        body: BaseState,
        arm_motion: Spline,
        flight: PredictedFlight | None,
        *,
        anywhere: bool,
    ) -> None:
        """Replan from `start`, if that is due. A far ball is followed only with `anywhere`."""
        if not self._gaze or round(start / TICK) % TICKS_PER_GLANCE:
            return
        point = np.array(self._idle_point)
        fresh = flight is not None and now - flight.time < OLDEST_GAZE_TARGET_S
        if flight and fresh and (anywhere or flight.position[0] < IDLE_GAZE_X_M):
            point = flight.position_at(start + LOOK_AHEAD_S)
        point = body.points_to_root(point)
        point[0] = max(point[0], NEAREST_GAZE_M)
        posture, _, _ = arm_motion.at(start + LOOK_AHEAD_S)
        trunk = posture[: self._gaze.trunk_joints]
        turning = self._gaze.toward(start, self.spline.at(start), trunk, point)
        self.spline = self.spline.since(now).then(turning)
