"""Detects that a standing robot's soles have turned on the floor.

An IMU's yaw drifts, so it is trusted only across an interval in which the floor twisted the soles.
"""

import math
from collections import deque

from balance_control.planar import wrap
from eyehand_core.robot.state import TICK

# Below this torque about the vertical, divided by the weight, the soles neither slip nor flex.
SLACK_TWIST_M = 0.01
# The heading is read this long before and after the twisting, when no flex is left in it.
CALM_TIME_S = 0.1
# A smaller turn may be the IMU's noise or drift.
LEAST_SLIP_RAD = math.radians(0.15)
# An IMU that is noisier drifts more too: a turn must also be so many times its noise.
LEAST_SLIP_NOISES = 4.0


class SlipWatch:
    """Call `update` on every tick. `attitude_noise` is the IMU's, in rad."""

    def __init__(self, attitude_noise: float = 0.0) -> None:
        self._least_slip = max(LEAST_SLIP_RAD, LEAST_SLIP_NOISES * attitude_noise)
        self._calm_headings: deque[float] = deque(maxlen=round(CALM_TIME_S / TICK))
        self._twisted_at: float | None = None

    def update(self, time: float, twist: float, heading: float | None) -> float:
        """Return by how much the soles turned, once the twisting is over; otherwise 0.

        `twist` is the floor's torque over the weight, and `heading` the soles' yaw by the IMU.
        """
        if abs(twist) > SLACK_TWIST_M:
            self._twisted_at = time
        if heading is None:
            self._calm_headings.clear()
            return 0.0
        turn = 0.0
        if self._twisted_at is not None:
            if time - self._twisted_at < CALM_TIME_S:
                return 0.0
            turn = wrap(heading - self._calm_headings[0]) if self._calm_headings else 0.0
            self._calm_headings.clear()
            self._twisted_at = None
        self._calm_headings.append(heading)
        return turn if abs(turn) > self._least_slip else 0.0
