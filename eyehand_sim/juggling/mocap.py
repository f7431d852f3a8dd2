"""Motion capture: unlabelled markers, with its faults, in a frame that it tells no one."""

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array

FRAME = "mocap"
PERIOD = 1.0 / 120.0
LATENCY = 0.005
NOISE = 0.0003
LOST_SHARE = 0.01
GHOST_SHARE = 0.005
GHOST_CORNERS = (-0.3, -0.3, -0.1), (0.3, 0.3, 0.7)
FARTHEST_ORIGIN = 2.0


class MotionCapture:
    """`rotation` and `origin` take `world` to its frame. While `blind` it sees nothing."""

    def __init__(self, random: np.random.Generator) -> None:
        self.rotation = Rotation.from_quat(random.normal(size=4)).as_matrix()
        self.origin = random.uniform(-FARTHEST_ORIGIN, FARTHEST_ORIGIN, 3)
        self.blind = False
        self.next_time = PERIOD
        self._random, self._frames = random, 1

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
        seen = seen[random.permutation(len(seen))] + random.normal(0.0, NOISE, seen.shape)
        return seen @ self.rotation.T + self.origin
