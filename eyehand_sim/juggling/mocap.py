"""Motion capture: noisy, unlabelled markers, in a random frame that the robot must calibrate."""

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_sim.draws import Draws

FRAME = "mocap"
PERIOD = 1.0 / 120.0  # s
LOST_SHARE = 0.01  # of the markers
GHOST_SHARE = 0.005  # of the frames, which have a false marker
GHOST_CORNERS = (-0.3, -0.3, -0.1), (0.3, 0.3, 0.7)  # m, the box in `world` where it appears
FARTHEST_ORIGIN_M = 2.0


class MotionCapture:
    """`rotation` and `origin` take `world` to its frame. While `blind` it sees nothing."""

    def __init__(self, random: np.random.Generator, draws: Draws | None = None) -> None:
        draws = draws or Draws()
        self.latency = draws.value("marker_latency")
        self._noise = draws.value("marker_noise")
        self.rotation = Rotation.from_quat(random.normal(size=4)).as_matrix()
        self.origin = random.uniform(-FARTHEST_ORIGIN_M, FARTHEST_ORIGIN_M, 3)
        self.blind = False
        self.next_time = PERIOD
        self._random = random
        self._frames = 1

    def capture(self, balls_in_world: Array) -> Array:
        """Return the markers (n, 3) of the frame that is due at `next_time`."""
        random = self._random
        self._frames += 1
        self.next_time = self._frames * PERIOD
        if self.blind:
            return np.empty((0, 3))
        seen = balls_in_world[random.random(len(balls_in_world)) >= LOST_SHARE]
        if random.random() < GHOST_SHARE:
            seen = np.vstack([seen, random.uniform(*GHOST_CORNERS)])
        seen = seen[random.permutation(len(seen))] + random.normal(0.0, self._noise, seen.shape)
        return seen @ self.rotation.T + self.origin
