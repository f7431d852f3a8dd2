"""The calibration's motion: glide to each place, rest there while markers are gathered, go home."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.effort import Workspace
from paddle_mpc.juggle.calibration import steady_markers
from paddle_mpc.juggle.paddle import PaddleObserver

# The peak on the way, at which a ball stays in a shallow ring.
GENTLE_ACCELERATION_M_S2 = 1.5
# At each place the paddle waits this long before it measures,
SETTLING_S = 0.3
# and measures for this long.
DWELL_S = 0.4


class Tour:
    """Call `force` each tick and `see` for each frame of markers, until `finished`.

    Attributes:
        paddles: The mean of the encoders at each place done. Friction leaves it a little off the
            place asked for, which does not matter.
        steady: The markers that stood still meanwhile.
    """

    def __init__(self, places: Array, workspace: Workspace, paddle: PaddleObserver) -> None:
        self._workspace = workspace
        self._ahead = [*places, np.zeros(3)]
        """The places still to visit, and last the centre."""
        self._origin = paddle.start_position.copy()
        self._departure = paddle.start_time
        self._frames: list[Array] = []
        self._positions: list[Array] = []
        self.paddles: list[Array] = []
        self.steady: list[Array] = []
        self.finished = False

    def see(self, markers: Array) -> None:
        """Take a frame of markers (n, 3)."""
        if self._positions:
            self._frames.append(markers)

    def force(self, paddle: PaddleObserver) -> Array:
        """Return this tick's force."""
        time = paddle.start_time
        position = paddle.start_position
        velocity = paddle.start_velocity
        way = self._ahead[0] - self._origin
        # A cubic from rest to rest, whose acceleration peaks at `6 way / duration^2`.
        duration = max(math.sqrt(6.0 * math.hypot(*way) / GENTLE_ACCELERATION_M_S2), SETTLING_S)
        share = min((time - self._departure) / duration, 1.0)
        wanted = self._origin + way * share * share * (3.0 - 2.0 * share)
        wanted_velocity = way * 6.0 * share * (1.0 - share) / duration

        resting = time - self._departure - duration - SETTLING_S
        if len(self._ahead) == 1:
            self.finished = resting >= 0.0
        elif resting >= DWELL_S and self._positions:
            self._depart(time)
        elif resting >= 0.0:
            self._positions.append(paddle.measured)
        return self._workspace.servo(wanted - position, wanted_velocity - velocity)

    def _depart(self, time: float) -> None:
        self.paddles.append(np.mean(self._positions, axis=0))
        self.steady.append(steady_markers(self._frames))
        self._frames = []
        self._positions = []
        self._origin = self._ahead.pop(0)
        self._departure = time
