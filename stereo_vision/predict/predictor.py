"""What `trajectory_predictor` asks of a predictor, and the built-in one.

A predictor is a class with no ROS in it. docs/python.md says how to run your own.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from stereo_vision.predict.net import net_of
from stereo_vision.predict.path import BOUNCE_SIZE, Path, predict_path
from stereo_vision.track.belief import BALL, COEFFICIENTS, POSITION, Belief, Dynamics, StateParts
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE

# A path starts at the tracked ball. One that starts farther off is in another frame or unit.
FARTHEST_START_M = 0.5


@dataclass(frozen=True, eq=False)
class BallEstimate(StateParts):
    """What the tracker knows of one flying ball, in its frame: `world`, with z up."""

    time: float
    """Of the estimate, in s."""
    id: int
    """The same for as long as the ball is followed."""
    hits: int
    """How often it has been hit. One flight is one pair of `id` and `hits`."""
    bounces: int
    """On the table, since the last hit."""
    state: Array
    """(9,): position (m), velocity (m/s) and spin (rad/s)."""
    covariance: Array
    """(9, 9): of `state`."""
    coefficients: Array
    """(5,): the learned drag, Magnus, restitution, friction and table height; or all zero."""
    coefficient_covariance: Array
    """(5, 14): of `coefficients`, with `state` and then with themselves."""

    @property
    def is_finite(self) -> bool:
        """Whether it is free of NaN and infinity."""
        numbers = self.state.tolist() + self.covariance.ravel().tolist()
        return math.isfinite(sum(numbers + self.coefficients.tolist()))


class Predictor(Protocol):
    """Continues a tracked ball. One instance serves every flight, so it may keep a history."""

    def __init__(self, model: BallModel) -> None:
        """Take the rig's ball and table: the node's parameter `model`."""

    def predict(self, ball: BallEstimate, horizon: float, step: float, floor: float) -> Path:
        """Return the ball's path from `ball.time` on. It is called for every `ball/tracks`.

        Args:
            ball: The ball that matters most to the player. Its numbers are finite.
            horizon: How far to predict, in s.
            step: The time between samples, in s.
            floor: The path may end early once the ball's centre is this low, in m.
        """


class ModelPredictor:
    """The built-in predictor: it carries the tracker's Gaussian through the ball model."""

    def __init__(self, model: BallModel) -> None:
        self._dynamics = Dynamics.of(model)
        self._net = net_of(model)
        # Compile now, so that the first ball does not wait.
        predict_path(self._dynamics.prior(0.0), horizon=0.1, step=0.1)

    def predict(self, ball: BallEstimate, horizon: float, step: float, floor: float) -> Path:
        return predict_path(self._belief(ball), horizon, step, floor, self._net)

    def _belief(self, ball: BallEstimate) -> Belief:
        """Return the estimate as a belief. If it has no coefficients, the model's stand in."""
        dynamics = self._dynamics
        mean = np.concatenate([ball.state, ball.coefficients])
        covariance = np.zeros((CORE_SIZE, CORE_SIZE))
        covariance[BALL, BALL] = ball.covariance
        if any(ball.coefficients.tolist()):
            covariance[COEFFICIENTS, :] = ball.coefficient_covariance
            covariance[:, COEFFICIENTS] = ball.coefficient_covariance.T
        else:
            mean[COEFFICIENTS] = dynamics.prior_mean[COEFFICIENTS]
            covariance[COEFFICIENTS, COEFFICIENTS] = np.diag(dynamics.prior_variance[COEFFICIENTS])
        return Belief(ball.time, mean, covariance, dynamics)


def checked_path(path: object, ball: BallEstimate, source: str) -> Path:
    """Return what a user's predictor returned for `ball`, with float arrays.

    Raises:
        InputError: It is no usable path. The message starts with `source`.
    """
    if not isinstance(path, Path):
        raise InputError(
            f"{source} returned {type(path).__name__}, not a stereo_vision.predict.path.Path"
        )
    if not (isinstance(path.step, int | float) and 0.0 < path.step < math.inf):
        raise InputError(f"{source} returned a step of {path.step!r}, not a positive time in s")
    states = _checked_rows(path.states, "states", BALL_SIZE, source)
    deviations = _checked_rows(path.deviations, "deviations", 3, source)
    bounces = _checked_rows(path.bounces, "bounces", BOUNCE_SIZE, source)
    if not len(states) or len(deviations) != len(states):
        raise InputError(
            f"{source} returned {len(states)} states and {len(deviations)} deviations; "
            "it needs as many of each, and at least one"
        )
    if (deviations < 0.0).any():
        raise InputError(f"{source} returned a negative standard deviation")
    start_error = math.dist(states[0, POSITION], ball.position)
    if start_error > FARTHEST_START_M:
        raise InputError(
            f"{source} returned a path that starts {start_error:.3g} m from the ball; "
            "its first state is the ball now, in metres and in the tracker's frame"
        )
    return Path(float(path.step), states, deviations, bounces, bool(path.touches_net))


def _checked_rows(values: object, name: str, columns: int, source: str) -> Array:
    try:
        rows = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{source} returned {name} that are no array of numbers") from None
    if not rows.size:
        return np.empty((0, columns))
    if rows.shape[1:] != (columns,):
        raise InputError(f"{source} returned {name} of shape {rows.shape}, not (n, {columns})")
    bad_rows = np.flatnonzero(~np.isfinite(rows).all(axis=1))
    if len(bad_rows):
        raise InputError(f"{source} returned NaN or infinity in row {bad_rows[0]} of its {name}")
    return rows
