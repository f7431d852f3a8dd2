"""A ball that lies in the cup on a robot's free hand, until the hand drops away from it."""

import math

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import GRAVITY, RADIUS, VELOCITY, Z
from eyehand_sim.world import STEP

# The ball is laid in the cup once that has been this level and this slow for this long.
LEVEL_COSINE = math.cos(math.radians(35.0))
STILL_SPEED_M_S = 0.05
STEADY_TIME_S = 0.2
# The cup's wall can push the ball at up to this angle from the cup's axis.
STEEPEST_PUSH_COSINE = math.cos(math.radians(80.0))
# A tossed ball lies against the hand for this long, which does not count as touching the robot.
LEAVING_TIME_S = 0.1


class Cup:
    """Carries the ball for as long as pushing on it is enough to keep it there."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, link: str) -> None:
        self._model = model
        self._data = data
        self._body = data.body(link)
        self._twist = np.zeros(6)
        self._steady_for = 0.0

    def offer(self) -> Array | None:
        """Call on each step: returns the state of a ball laid in the cup, once the cup is ready."""
        axis, ball = self._seat()
        steady = axis[Z] > LEVEL_COSINE and np.linalg.norm(ball[VELOCITY]) < STILL_SPEED_M_S
        self._steady_for = self._steady_for + STEP if steady else 0.0
        return ball if self._steady_for > STEADY_TIME_S else None

    def carry(self, ball: Array) -> bool:
        """Move the ball with the cup for a step, or return False if it leaves the cup."""
        axis, seated = self._seat()
        push = (seated[VELOCITY] - ball[VELOCITY]) / STEP + [0.0, 0.0, GRAVITY]
        if push @ axis < STEEPEST_PUSH_COSINE * np.linalg.norm(push):
            return False
        ball[:] = seated
        return True

    def _seat(self) -> tuple[Array, Array]:
        """Return the cup's axis, and the state of a ball that lies in it at the end of the step."""
        kind = mujoco.mjtObj.mjOBJ_XBODY
        mujoco.mj_objectVelocity(self._model, self._data, kind, self._body.id, self._twist, 0)
        angular, linear = self._twist.reshape(2, 3)
        axis = self._body.xmat.reshape(3, 3)[:, Z]
        velocity = linear + RADIUS * np.cross(angular, axis)
        position = self._body.xpos + RADIUS * axis + STEP * velocity
        return axis, np.concatenate([position, velocity, np.zeros(3)])
