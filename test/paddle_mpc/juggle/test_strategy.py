import numpy as np
import pytest

from eyehand_core.guard.effort import Workspace
from paddle_mpc.juggle import strategy
from paddle_mpc.juggle.bounce import fly, hit, land
from paddle_mpc.juggle.juggler import describe_physics
from paddle_mpc.juggle.settings import JugglingProfile

PHYSICS = describe_physics(JugglingProfile(paddle_radius=0.075), Workspace(0.16, 0.2, 12.0, 1.0))
LEARNT = np.array([0.79, 0.002, -0.001, 0.008, 0.9, 1.05, 0.95, 0.0])
USUAL = strategy.usual_flight(0.5, 9.81)


def other(wait, x, y):
    return np.array([[wait, x, y, 0.0, 0.0]])


@pytest.mark.parametrize("seed", range(5))
def test_the_stroke_lands_a_spinning_ball_on_target_and_on_time(seed):
    random = np.random.default_rng(seed)
    ball = random.normal([0, 0, 0.02, 0, 0, -3, 0, 0, 0], [0.05, 0.05, 0] + [0.1] * 3 + [15] * 3)
    target, place = random.normal(0.0, 0.05, (2, 2))
    velocity = strategy.stroke(ball, place, target, USUAL, LEARNT, PHYSICS)
    after = hit(ball, np.array([*place, 0.0, *velocity]), LEARNT, PHYSICS)
    wait, landed = land(after, LEARNT, PHYSICS)
    assert wait == pytest.approx(USUAL, abs=1e-4)
    np.testing.assert_allclose(landed[:2], target, atol=1e-4)
    assert fly(after, 0.49 * USUAL, LEARNT, PHYSICS)[2] == pytest.approx(0.52, abs=0.005)


def test_a_ball_that_cannot_reach_the_paddles_height_has_no_landing():
    assert np.isnan(land(np.array([0, 0, -0.2, 0, 0, 0.5, 0, 0, 0]), LEARNT, PHYSICS)[0])


@pytest.mark.parametrize("balls", [2, 3])
def test_an_uneven_rhythm_becomes_even(balls):
    landings = [0.0, 0.15, 0.5][:balls]
    for _ in range(12):
        now, *later = landings
        others = np.vstack([other(time - now, 0, 0) for time in later])
        landings = [*later, now + strategy.flight_time(USUAL, others)]
    np.testing.assert_allclose(np.diff(landings), USUAL / balls)


def test_the_fixed_rule_aims_along_the_line_through_the_centre():
    np.testing.assert_allclose(strategy.fixed_target(other(0.3, 0.03, 0.04), 0.1), [-0.03, -0.04])
    assert np.hypot(*strategy.fixed_target(other(0.3, 0.0, 0.0), 0.06)) == pytest.approx(0.06)


def settled(physics, acceleration):
    risks = strategy.assess(physics, 0.8, USUAL, 2, acceleration)
    mine, theirs = np.array([0.03, 0.02]), np.array([-0.02, 0.05])
    for _ in range(30):
        aim = strategy.safest_target(mine, mine, other(USUAL / 2, *theirs), USUAL, risks)
        mine, theirs = theirs, aim
    return mine, theirs


def test_two_balls_settle_on_either_side_of_the_centre():
    mine, theirs = settled(PHYSICS, 12.0)
    assert np.linalg.norm(mine + theirs) < 0.01
    assert 0.10 < np.linalg.norm(mine - theirs) < 0.15


def test_a_weaker_robot_or_a_smaller_paddle_keeps_them_closer():
    rigs = (PHYSICS, 12.0), (PHYSICS, 6.0), (PHYSICS._replace(paddle_radius=0.03), 12.0)
    usual, *others = (np.linalg.norm(np.subtract(*settled(*rig))) for rig in rigs)
    assert max(others) < usual - 0.01
