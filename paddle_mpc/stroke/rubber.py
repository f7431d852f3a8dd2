"""Learning the paddle from the robot's own returns."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, impact
from paddle_mpc.stroke.aim import Contact, direction

RESTITUTION, GRIP, YAW_BIAS, PITCH_BIAS = range(4)
# One standard deviation of each: before the first hit, and of its drift from hit to hit.
PRIOR = np.array([0.04, 0.12, 0.015, 0.015])
DRIFT = np.array([0.001, 0.003, 0.0005, 0.0005])
# What a single hit scatters by, in velocity (m/s) and spin (rad/s), beside the tracker's doubt.
SCATTER = np.array([0.08, 0.08, 0.08, 6.0, 6.0, 6.0])
# Chi-squared with six degrees of freedom passes this once in a thousand: an edge hit, say.
SURPRISE = 22.5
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
        self._surprised = False

    @property
    def surface(self) -> Array:
        """Restitution, its slope, friction and grip, as `Aim` takes them."""
        return self._surface(self.estimate)

    def facing_for(self, normal: Array) -> Array:
        """Return the normal to command, so that the hit behaves as if along `normal`."""
        return _turned(normal, -self.estimate[YAW_BIAS:])

    def learn(self, ball: Array, commanded: Contact, rebound: Array, covariance: Array) -> bool:
        """Take the ball's state before and after a hit; return whether it could be believed."""
        expected = self._rebound(self.estimate, ball, commanded)
        probes = [
            self._rebound(self.estimate + step, ball, commanded) for step in PROBE * np.eye(4)
        ]
        slopes = (np.array(probes) - expected).T / PROBE
        prior = self._covariance + np.diag(DRIFT**2)
        spread = slopes @ prior @ slopes.T + covariance[3:, 3:] + np.diag(SCATTER**2)
        error, weights = rebound[3:] - expected, np.linalg.inv(spread)
        surprised, self._surprised = self._surprised, not error @ weights @ error < SURPRISE
        if self._surprised:
            # Twice running, it may be the rig that has turned. The next hits are to tell how far.
            if surprised:
                self._covariance[YAW_BIAS:, YAW_BIAS:] += np.diag(PRIOR[YAW_BIAS:] ** 2)
            return False
        gain = prior @ slopes.T @ weights
        self.estimate = self.estimate + gain @ error
        self._covariance = prior - gain @ slopes @ prior
        return True

    def _surface(self, estimate: Array) -> Array:
        paddle = self._model.paddle
        restitution, grip = estimate[:YAW_BIAS]
        return np.array([restitution, paddle.restitution_slope, paddle.friction, grip])

    def _rebound(self, estimate: Array, ball: Array, commanded: Contact) -> Array:
        normal = _turned(commanded.normal, estimate[YAW_BIAS:])
        surface = self._surface(estimate)
        return impact(ball, normal, commanded.velocity, *surface, self._model.radius)[3:]


def _turned(normal: Array, yaw_and_pitch: Array) -> Array:
    yaw, pitch = math.atan2(normal[1], normal[0]), math.asin(normal[2])
    return direction(yaw + yaw_and_pitch[0], pitch + yaw_and_pitch[1])
