import numpy as np
import pytest

from eyehand_core.guard.effort import Workspace
from paddle_mpc.juggle.bounce import fly
from paddle_mpc.juggle.estimator import Estimator, MarkerSighting
from paddle_mpc.juggle.juggler import describe_physics
from paddle_mpc.juggle.paddle import PaddleObserver
from paddle_mpc.juggle.settings import JugglingProfile


@pytest.mark.parametrize(("true", "expected"), [(0.0006, 0.0006), (0.0001, 0.0003)])
def test_it_learns_markers_that_are_noisier_than_the_profile_says(true, expected):
    rig = JugglingProfile(paddle_radius=0.075)
    workspace = Workspace(0.16, 0.2, 12.0, 1.0)
    physics = describe_physics(rig, workspace)
    track = PaddleObserver(rig, workspace, 0.0, np.zeros(3)).track
    estimator = Estimator(rig, physics)
    learnt = estimator.learnt.copy()
    random = np.random.default_rng(0)
    for throw in range(8):
        estimator.forget(before=throw)
        ball = np.array([0.0, 0.0, 0.1, 0.0, 0.0, 3.0, 0.0, 0.0, 0.0])
        for frame in range(60):
            ball = fly(ball, 1 / 120, learnt, physics)
            marker = random.normal(ball[:3], true)
            estimator.update([MarkerSighting(throw, throw + frame / 120, marker, ball[3:6])], track)
    assert estimator.marker_noise == pytest.approx(expected, rel=0.15)
