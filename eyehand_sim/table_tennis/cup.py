"""A ball that lies in the cup on a robot's free hand, until the hand drops away from it."""

import math

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import GRAVITY, RADIUS
from eyehand_sim.world import STEP

# The referee lays the ball once the cup has been this level and this slow for this long.
LEVEL, STILL, WAIT = math.cos(math.radians(35.0)), 0.05, 0.2
# The cup's wall can push the ball this far from the cup's axis.
STEEPEST_PUSH = math.cos(math.radians(80.0))


class Cup:
    """Carries the ball for as long as pushing on it is enough to keep it there."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, link: str) -> None:
        self._model, self._data, self._body = model, data, data.body(link)
        self._twist = np.zeros(6)
        self._steady_for = 0.0

    def offer(self) -> Array | None:
        """Call on each step: returns the state of a ball laid in the cup, once the cup is ready."""
        axis, ball = self._seat()
        steady = axis[2] > LEVEL and np.linalg.norm(ball[3:6]) < STILL
        self._steady_for = self._steady_for + STEP if steady else 0.0
        return ball if self._steady_for > WAIT else None

    def carry(self, ball: Array) -> bool:
        """Move the ball with the cup for a step, or return False if it leaves the cup."""
        axis, seated = self._seat()
        push = (seated[3:6] - ball[3:6]) / STEP + [0.0, 0.0, GRAVITY]
        if push @ axis < STEEPEST_PUSH * np.linalg.norm(push):
            return False
        ball[:] = seated
        return True

    def _seat(self) -> tuple[Array, Array]:
        kind = mujoco.mjtObj.mjOBJ_XBODY
        mujoco.mj_objectVelocity(self._model, self._data, kind, self._body.id, self._twist, 0)
        axis = self._body.xmat[2::3]
        velocity = self._twist[3:] + RADIUS * np.cross(self._twist[:3], axis)
        position = self._body.xpos + RADIUS * axis + STEP * velocity
        return axis, np.concatenate([position, velocity, np.zeros(3)])
