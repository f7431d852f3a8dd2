"""The referee's view of a toss and of spin."""

import numpy as np
import pytest

from eyehand_sim.ball import Air, air_acceleration, fly
from eyehand_sim.table_tennis.rules import FAR, NEAR, spin_of
from eyehand_sim.table_tennis.serve_laws import TossFault, TossJudge


@pytest.mark.parametrize("side", [NEAR, FAR])
@pytest.mark.parametrize(
    ("behind", "velocity", "hit_after", "fault"),
    [
        (1.45, (0.9, 2.5), 0.5, ""),
        (1.45, (0.0, 1.7), 0.3, TossFault.TOO_LOW),
        (1.45, (1.5, 2.5), 0.5, TossFault.NOT_VERTICAL),
        (1.45, (0.0, 2.5), 0.2, TossFault.NOT_FALLING),
        (1.38, (0.0, 2.5), 0.5, TossFault.OVER_THE_TABLE),
        (1.45, (0.0, 2.5), 0.65, TossFault.BELOW_THE_TABLE),
    ],
)
def test_each_law_of_the_toss_at_either_end(side, behind, velocity, hit_after, fault):
    ball = np.array([side * behind, 0.0, 1.1, 0.0, *velocity, 0.0, 0.0, 0.0])
    judge = TossJudge(side, ball)
    for _ in range(round(hit_after / 0.005)):
        fly(ball, 0.005, Air())
        judge.follow(ball)
    assert judge.fault == fault


@pytest.mark.parametrize("seed", range(5))
def test_topspin_dips_and_positive_sidespin_curves_left_whichever_way_the_ball_flies(seed):
    random = np.random.default_rng(seed)
    velocity, spin = np.append(random.normal(0, 4, 2), 0.0), random.normal(0, 80, 3)
    lift = air_acceleration(velocity, spin, Air(drag=0.0))
    topspin, sidespin = spin_of(np.concatenate([np.zeros(3), velocity, spin]))
    assert topspin * lift[2] < 0
    assert sidespin * np.cross(velocity, lift)[2] > 0
