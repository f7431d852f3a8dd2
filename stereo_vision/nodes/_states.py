"""`BallState` messages: from the tracker's tracks, and to a predictor's input."""

import numpy as np
from eyehand_msgs.msg import BallState

from stereo_vision.predict.predictor import BallEstimate
from stereo_vision.track.belief import BALL, COEFFICIENTS, POSITION, SPIN, VELOCITY
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE
from stereo_vision.track.track import Track


def fill_state(message: BallState, track: Track) -> BallState:
    """Overwrite every field of a message with the track's, and return the message."""
    mean = track.belief.mean
    covariance = track.belief.covariance
    message.id = track.id
    message.hits = track.hits
    message.bounces = track.bounces
    message.seen_for = track.seen_for
    message.unseen_for = track.unseen_for
    message.carried = track.is_carried
    message.position[:] = mean[POSITION]
    message.velocity[:] = mean[VELOCITY]
    message.spin[:] = mean[SPIN]
    message.coefficients[:] = mean[COEFFICIENTS]
    message.marker[:] = track.marker
    message.covariance[:] = covariance[BALL, BALL].ravel()
    message.coefficient_covariance[:] = covariance[COEFFICIENTS, :CORE_SIZE].ravel()
    return message


def estimate_from_state(message: BallState, time: float) -> BallEstimate:
    """Return what a message states, in arrays of its own."""
    return BallEstimate(
        time=time,
        id=message.id,
        hits=message.hits,
        bounces=message.bounces,
        state=np.concatenate([message.position, message.velocity, message.spin]),
        covariance=np.array(message.covariance).reshape(BALL_SIZE, BALL_SIZE),
        coefficients=np.array(message.coefficients),
        coefficient_covariance=np.array(message.coefficient_covariance).reshape(-1, CORE_SIZE),
    )
