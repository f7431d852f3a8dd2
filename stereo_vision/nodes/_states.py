"""Between the tracker's beliefs and `BallState` messages."""

import numpy as np
from eyehand_msgs.msg import BallState

from stereo_vision.track.belief import POSITION, SPIN, VELOCITY, Belief, Dynamics
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE
from stereo_vision.track.track import Track

BALL, COEFFICIENTS = slice(BALL_SIZE), slice(BALL_SIZE, CORE_SIZE)


def fill_state(message: BallState, track: Track) -> BallState:
    """Overwrite every field of a message with the track's, and return the message."""
    mean, covariance = track.belief.mean, track.belief.covariance
    message.id, message.hits, message.bounces = track.id, track.hits, track.bounces
    message.seen_for, message.unseen_for = track.seen_for, track.unseen_for
    message.carried = track.is_carried
    message.position[:], message.velocity[:] = mean[POSITION], mean[VELOCITY]
    message.spin[:], message.coefficients[:] = mean[SPIN], mean[COEFFICIENTS]
    message.marker[:] = track.marker
    message.covariance[:] = covariance[BALL, BALL].ravel()
    message.coefficient_covariance[:] = covariance[COEFFICIENTS, :CORE_SIZE].ravel()
    return message


def belief_from_state(message: BallState, time: float, dynamics: Dynamics) -> Belief:
    """Return the belief that a message states. If it has no coefficients, the model's stand in."""
    mean = np.concatenate([message.position, message.velocity, message.spin, message.coefficients])
    covariance = np.zeros((CORE_SIZE, CORE_SIZE))
    covariance[BALL, BALL] = message.covariance.reshape(BALL_SIZE, BALL_SIZE)
    if any(mean[COEFFICIENTS].tolist()):
        rows = message.coefficient_covariance.reshape(-1, CORE_SIZE)
        covariance[COEFFICIENTS, :], covariance[:, COEFFICIENTS] = rows, rows.T
    else:
        mean[COEFFICIENTS] = dynamics.drift[0, COEFFICIENTS]
        covariance[COEFFICIENTS, COEFFICIENTS] = np.diag(dynamics.drift[1, COEFFICIENTS])
    return Belief(time, mean, covariance, dynamics)
