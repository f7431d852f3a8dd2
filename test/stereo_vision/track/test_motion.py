"""A belief's covariance in free flight, against the flight's numerical derivative."""

import numpy as np
import pytest

from eyehand_core.ball import BallModel
from stereo_vision.track import motion
from stereo_vision.track.belief import BALL, Dynamics


def test_errors_fly_as_the_ball_does():
    dynamics = Dynamics.of(BallModel())
    start = dynamics.prior(0.0).mean
    start[BALL] = 1.0, 0.1, 1.3, -6.0, 0.5, 1.0, 20.0, -90.0, 40.0
    error = 1e-4 * np.random.default_rng(0).normal(size=len(start)) * start

    def flown(mean):
        covariance = np.outer(error, error)
        for _ in range(100):
            motion.propagate(mean, covariance, 0.001, dynamics.coefficients, 0 * dynamics.noise)
        return mean, covariance

    end, covariance = flown(start.copy())
    apart = flown(start + error)[0] - end
    assert covariance == pytest.approx(np.outer(apart, apart), rel=0.02, abs=1e-14)
