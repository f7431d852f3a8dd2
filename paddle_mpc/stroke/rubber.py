"""Learning the paddle from the robot's own returns."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, impact
from eyehand_core.findings import Findings, MeasuredValue, Quantity
from paddle_mpc.stroke.aim import Contact, direction

# The entries of the filter's state. The biases, and the blade's tilts about its own x and y on the
# hand, are in rad. The restitution is the one that goes with the ball model's softening.
RESTITUTION, GRIP, YAW_BIAS, PITCH_BIAS, SOFTENING, TILT_X, TILT_Y = range(7)
BIASES = slice(YAW_BIAS, PITCH_BIAS + 1)
TILTS = slice(TILT_X, TILT_Y + 1)
# The learned softening turns the restitution's line about this speed, so that the two are learned
# nearly independently.
USUAL_APPROACH_M_S = 4.5
# The entries of a ball's state that a hit changes: velocity and spin.
REBOUND = slice(3, 9)
# One standard deviation of each: before the first hit, and of its drift from hit to hit. Only a
# calibration, which starts from `UNKNOWN`, learns the last three.
PRIOR = np.array([0.04, 0.12, 0.015, 0.015, 0.0, 0.0, 0.0])
UNKNOWN = np.array([0.1, 0.2, 0.015, 0.015, 0.007, 0.012, 0.012])
DRIFT = np.array([0.001, 0.003, 0.0005, 0.0005, 0.0, 0.0, 0.0])
# What a single hit scatters by, in velocity (m/s) and spin (rad/s), beside the tracker's error.
SCATTER = np.array([0.08, 0.08, 0.08, 6.0, 6.0, 6.0])
# Chi-squared with six degrees of freedom passes this once in a thousand: an edge hit, say.
OUTLIER_GATE = 22.5
# The step of the finite differences.
PROBE = 1e-5

_WORN = "clean or replace the rubber"
_ASKEW = "check the arm's joint zeros"
_LOOSE = "tighten the paddle on the hand, or correct its pose in the URDF"
QUANTITIES = (
    Quantity("paddle restitution", "", (0.0, 3.0), (0.6, 1.0), _WORN),
    Quantity("paddle grip", "", (-1.0, 2.0), (0.0, 0.8), _WORN),
    Quantity("yaw bias", "rad", (-0.5, 0.5), (-0.035, 0.035), _ASKEW),
    Quantity("pitch bias", "rad", (-0.5, 0.5), (-0.035, 0.035), _ASKEW),
    Quantity("paddle softening", "s/m", (-0.5, 0.5), (0.0, 0.05), _WORN),
    Quantity("paddle tilt x", "rad", (-0.5, 0.5), (-0.03, 0.03), _LOOSE),
    Quantity("paddle tilt y", "rad", (-0.5, 0.5), (-0.03, 0.03), _LOOSE),
)


class Rubber:
    """A Kalman filter on the paddle's surface, its tilt on the hand, and the rig's bias.

    The bias is the angle by which the rig turns every hit. It stands for all that the robot cannot
    measure about itself: joint zeros, a camera calibration that is turned, servos that sag.
    A `blade` is the paddle's 3 x 3 orientation in `world`; without one the tilt is left out.
    """

    def __init__(self, model: BallModel) -> None:
        self.hits = 0
        """How many it has learned from."""
        self._model = model
        self._state: Array
        self._covariance: Array
        self._last_was_outlier = False
        self._start(PRIOR)

    @property
    def estimate(self) -> Array:
        """The restitution, the grip and the two biases."""
        return self._state[:SOFTENING]

    @estimate.setter
    def estimate(self, estimate: Array) -> None:
        self._state[:SOFTENING] = estimate

    @property
    def surface(self) -> Array:
        """Restitution, its slope, friction and grip, as `Aim` takes them."""
        return self._surface(self._state)

    def forget(self) -> None:
        """Take the paddle to be unknown, for a calibration."""
        self._start(UNKNOWN)

    def findings(self) -> Findings:
        """Return what has been learned."""
        deviations = np.sqrt(self._covariance.diagonal()).tolist()
        entries = zip(QUANTITIES, self._state.tolist(), deviations, strict=True)
        return {
            each.name: MeasuredValue(value, spread, each.unit) for each, value, spread in entries
        }

    def restore(self, findings: Findings | None) -> None:
        """Go on from these findings, or else from the ball model's paddle."""
        self._start(PRIOR)
        if findings:
            found = [findings[quantity.name] for quantity in QUANTITIES]
            self._state = np.array([each.value for each in found])
            self._covariance = np.diag([each.deviation**2 for each in found])

    def facing_for(self, normal: Array, blade: Array | None = None) -> Array:
        """Return the normal to command, so that the hit behaves as if along `normal`."""
        return _tilted(_turned(normal, -self._state[BIASES]), blade, -self._state[TILTS])

    def leaving(self, ball: Array, commanded: Contact, blade: Array | None = None) -> Array:
        """Return the state in which a ball is expected to leave the paddle."""
        return np.concatenate([ball[:3], self._rebound(self._state, ball, commanded, blade)])

    def learn(
        self,
        ball: Array,
        commanded: Contact,
        rebound: Array,
        covariance: Array,
        blade: Array | None = None,
    ) -> bool:
        """Take the ball's state before and after a hit; return whether it passed the gate."""
        expected = self._rebound(self._state, ball, commanded, blade)
        steps = PROBE * np.eye(len(self._state))
        probes = [self._rebound(self._state + step, ball, commanded, blade) for step in steps]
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
        self.hits += 1
        gain = prior @ jacobian.T @ information
        self._state = self._state + gain @ innovation
        self._covariance = prior - gain @ jacobian @ prior
        return True

    def _start(self, deviations: Array) -> None:
        paddle = self._model.paddle
        self._state = np.zeros(len(deviations))
        self._state[RESTITUTION] = paddle.restitution
        self._state[GRIP] = paddle.grip
        self._state[SOFTENING] = paddle.restitution_slope
        self._covariance = np.diag(deviations**2)
        self._last_was_outlier = False
        self.hits = 0

    def _surface(self, state: Array) -> Array:
        paddle = self._model.paddle
        softer = state[SOFTENING] - paddle.restitution_slope
        restitution = state[RESTITUTION] + softer * USUAL_APPROACH_M_S
        return np.array([restitution, state[SOFTENING], paddle.friction, state[GRIP]])

    def _rebound(self, state: Array, ball: Array, commanded: Contact, blade: Array | None) -> Array:
        normal = _turned(_tilted(commanded.normal, blade, state[TILTS]), state[BIASES])
        surface = self._surface(state)
        return impact(ball, normal, commanded.velocity, *surface, self._model.radius)[REBOUND]


def _turned(normal: Array, yaw_and_pitch: Array) -> Array:
    x, y, z = normal
    yaw, pitch = yaw_and_pitch
    return direction(math.atan2(y, x) + yaw, math.asin(z) + pitch)


def _tilted(normal: Array, blade: Array | None, tilts: Array) -> Array:
    """Return a face's normal after small turns of the blade about its own x and y."""
    about_x, about_y = tilts.tolist()
    if blade is None or not (about_x or about_y):
        return normal
    x, y, z = blade.T
    tilted: Array = normal + math.copysign(1.0, normal @ z) * (about_y * x - about_x * y)
    return tilted / math.hypot(*tilted)
