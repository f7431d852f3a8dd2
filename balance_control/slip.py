"""Noticing that a standing robot's soles have turned on the floor.

An IMU's yaw drifts, so it is believed only across a spell in which the floor twisted the soles.
"""

import math
from collections import deque

from balance_control.planar import wrap
from eyehand_core.robot.state import TICK

# Below this torque about the vertical, divided by the weight (m), the soles neither slip nor flex.
SLACK_TWIST = 0.01
# The heading is read this long, in s, before and after the spell, when no flex is left in it.
CALM_TIME = 0.1
# A smaller turn, in rad, may be the IMU's noise or drift.
LEAST_SLIP = math.radians(0.15)


class SlipWatch:
    """Call `update` on every tick."""

    def __init__(self) -> None:
        self._calm: deque[float] = deque(maxlen=round(CALM_TIME / TICK))
        self._twisted_at: float | None = None

    def update(self, time: float, twist: float, heading: float | None) -> float:
        """Return by how much the soles turned, once a spell of twisting is over; otherwise 0.

        `twist` is the floor's torque over the weight, and `heading` the soles' yaw by the IMU.
        """
        if abs(twist) > SLACK_TWIST:
            self._twisted_at = time
        if heading is None:
            self._calm.clear()
            return 0.0
        turn = 0.0
        if self._twisted_at is not None:
            if time - self._twisted_at < CALM_TIME:
                return 0.0
            turn = wrap(heading - self._calm[0]) if self._calm else 0.0
            self._calm.clear()
            self._twisted_at = None
        self._calm.append(heading)
        return turn if abs(turn) > LEAST_SLIP else 0.0
