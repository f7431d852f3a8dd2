"""Learning the paddle from the robot's own returns."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, impact
from paddle_mpc.stroke.aim import Contact, direction

# The entries of the estimate. The biases are in rad.
RESTITUTION, GRIP, YAW_BIAS, PITCH_BIAS = range(4)
BIASES = slice(YAW_BIAS, PITCH_BIAS + 1)
# The entries of a ball's state that a hit changes: velocity and spin.
REBOUND = slice(3, 9)
# One standard deviation of each: before the first hit, and of its drift from hit to hit.
PRIOR = np.array([0.04, 0.12, 0.015, 0.015])
DRIFT = np.array([0.001, 0.003, 0.0005, 0.0005])
# What a single hit scatters by, in velocity (m/s) and spin (rad/s), beside the tracker's error.
SCATTER = np.array([0.08, 0.08, 0.08, 6.0, 6.0, 6.0])
# Chi-squared with six degrees of freedom passes this once in a thousand: an edge hit, say.
OUTLIER_GATE = 22.5
# The step of the finite differences.
PROBE = 1e-5


class Rubber:
    """A Kalman filter on restitution, grip, and the angle by which the rig turns every hit.

    That bias stands for all that the robot cannot measure about itself: a paddle held askew,
    a camera calibration that is turned, servos that sag.
    """

    def __init__(self, model: BallModel) -> None:
        self._model = model
        self.estimate = np.array([model.paddle.restitution, model.paddle.grip, 0.0, 0.0])
        self._covariance = np.diag(PRIOR**2)
        self._last_was_outlier = False

    @property
    def surface(self) -> Array:
        """Restitution, its slope, friction and grip, as `Aim` takes them."""
        return self._surface(self.estimate)

    def facing_for(self, normal: Array) -> Array:
        """Return the normal to command, so that the hit behaves as if along `normal`."""
        return _turned(normal, -self.estimate[BIASES])

    def learn(self, ball: Array, commanded: Contact, rebound: Array, covariance: Array) -> bool:
        """Take the ball's state before and after a hit; return whether it passed the gate."""
        expected = self._rebound(self.estimate, ball, commanded)
        steps = PROBE * np.eye(len(self.estimate))
        probes = [self._rebound(self.estimate + step, ball, commanded) for step in steps]
        jacobian = (np.array(probes) - expected).T / PROBE
        prior = self._covariance + np.diag(DRIFT**2)
        innovation = rebound[REBOUND] - expected
        information = np.linalg.inv(
            jacobian @ prior @ jacobian.T + covariance[REBOUND, REBOUND] + np.diag(SCATTER**2)
        )
        believable = innovation @ information @ innovation < OUTLIER_GATE
        if not believable:
            if self._last_was_outlier:
                # Twice running, it may be the rig that has turned. The next hits tell how far.
                self._covariance[BIASES, BIASES] += np.diag(PRIOR[BIASES] ** 2)
            self._last_was_outlier = True
            return False
        self._last_was_outlier = False
        gain = prior @ jacobian.T @ information
        self.estimate = self.estimate + gain @ innovation
        self._covariance = prior - gain @ jacobian @ prior
        return True

    def _surface(self, estimate: Array) -> Array:
        paddle = self._model.paddle
        return np.array(
            [estimate[RESTITUTION], paddle.restitution_slope, paddle.friction, estimate[GRIP]]
        )

    def _rebound(self, estimate: Array, ball: Array, commanded: Contact) -> Array:
        normal = _turned(commanded.normal, estimate[BIASES])
        surface = self._surface(estimate)
        return impact(ball, normal, commanded.velocity, *surface, self._model.radius)[REBOUND]


def _turned(normal: Array, yaw_and_pitch: Array) -> Array:
    x, y, z = normal
    yaw, pitch = yaw_and_pitch
    return direction(math.atan2(y, x) + yaw, math.asin(z) + pitch)
