"""The plan of several hits, played from bounce to bounce by a paddle that does as it is told."""

import numpy as np
import pytest

from eyehand_core.guard.effort import Workspace
from paddle_mpc.juggle import strategy
from paddle_mpc.juggle.bounce import RIM_TILT, fly, hit
from paddle_mpc.juggle.juggler import describe_physics
from paddle_mpc.juggle.pattern import PatternPlanner, linearise_bounce
from paddle_mpc.juggle.settings import JugglingProfile

PHYSICS = describe_physics(JugglingProfile(paddle_radius=0.075), Workspace(0.16, 0.2, 12.0, 1.0))
LOSSLESS = np.array([0.8, 0.0015, -0.001, 0.008, 1.0, 1.0, 1.0, 0.0])
USUAL = strategy.usual_flight(0.5, 9.81)


def falling(x, y, spin_y=0.0):
    return np.array([x, y, 0.02, 0.0, 0.0, -3.0, 0.0, spin_y, 0.0])


def play(arrivals, learnt, hits):
    """Return each hit's paddle, and the ball as it next lands."""
    planner = PatternPlanner(USUAL, 12.0, PHYSICS)
    paddles = [np.zeros(6)]
    for _ in range(hits):
        coming = np.array(arrivals[len(paddles) - 1 :])
        for tick in range(4):
            planner.update(coming, paddles[-1], learnt, new_hit=tick == 0)
        stroke = strategy.stroke(coming[0], planner.place, planner.target, USUAL, learnt, PHYSICS)
        paddles.append(np.array([*planner.place, 0.0, *stroke]))
        arrivals.append(fly(hit(coming[0], paddles[-1], learnt, PHYSICS), USUAL, learnt, PHYSICS))
    return np.array(paddles[1:]), np.array(arrivals[-hits:])


def test_the_linear_bounce_predicts_the_whole_one():
    velocity, spin, stroke = 0.1, 0.3, -0.2
    ball = falling(0.0, 0.0, spin / 0.02)
    ball[3] = velocity
    paddle = np.zeros(6)
    paddle[3:] = strategy.stroke(ball, ball[:2], ball[:2], USUAL, LOSSLESS, PHYSICS)
    paddle[3] = stroke
    landed = fly(hit(ball, paddle, LOSSLESS, PHYSICS), USUAL, LOSSLESS, PHYSICS)
    predicted = linearise_bounce(USUAL, LOSSLESS, PHYSICS) @ [velocity, spin, LOSSLESS[1], stroke]
    np.testing.assert_allclose(predicted, [landed[0], landed[3], 0.02 * landed[7]], atol=0.002)


@pytest.mark.parametrize("rim_tilt", [0.008, -0.008])
def test_one_balls_spin_is_steered_away_by_the_lean_whichever_way_that_is(rim_tilt):
    learnt = LOSSLESS.copy()
    learnt[RIM_TILT] = rim_tilt
    _, landings = play([falling(0.0, 0.0, spin_y=25.0)], learnt, 40)
    assert np.linalg.norm(landings[-1, 6:8]) < 5.0


def test_two_balls_stay_apart_and_slow_enough_though_impacts_take_no_spin():
    paddles, landings = play([falling(0.06, 0.0), falling(-0.06, 0.0)], LOSSLESS, 200)
    apart = np.linalg.norm(np.diff(landings[:, :2], axis=0), axis=1)
    assert apart.min() > 0.09
    assert np.linalg.norm(paddles[:, 3:5], axis=1).max() < 0.6
    assert np.linalg.norm(paddles[2:, :2] - landings[:-2, :2], axis=1).max() < 0.05
