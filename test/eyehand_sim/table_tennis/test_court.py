import itertools

import numpy as np
import pytest

from eyehand_core.ball import BallModel, step
from eyehand_core.errors import InputError
from eyehand_sim.ball import RADIUS, Air, fly, rebound
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.launchers import human_return, launched_shots, read_shots
from eyehand_sim.table_tennis.rally_referee import RallyReferee
from eyehand_sim.table_tennis.rules import FAR, foresee
from eyehand_sim.table_tennis.shots_referee import ShotsReferee

GOOD_SHOT = np.array([1.3, 0, 1.15, -5.2, 0, 1.5, 0, -40, 0])


@pytest.fixture
def table():
    table = court.Court(np.random.default_rng(0), [(0.075, 0.01)])
    table.obstacles[-1, :3] = 9.0
    return table


def hold_paddle(table, centre, speed=0.0):
    row = table.obstacles[-1]
    row[: court.ROTATION] = centre
    row[court.VELOCITY] = speed
    row[court.ROTATION : court.TURNING] = [0, 0, 1, 0, 1, 0, -1, 0, 0]


@pytest.mark.parametrize("seed", range(20))
def test_an_impact_keeps_angular_momentum_about_the_contact_and_gains_no_energy(seed):
    random = np.random.default_rng(seed)
    normal = random.normal(size=3)
    normal /= np.linalg.norm(normal)
    ball = np.concatenate(
        [np.zeros(3), random.normal(size=3) - 5 * normal, random.normal(0, 100, 3)]
    )

    def invariants():
        velocity = ball[3:6]
        spin = ball[6:]
        inertia = 2 / 3 * RADIUS**2
        energy = velocity @ velocity + inertia * spin @ spin
        return inertia * spin + RADIUS * np.cross(normal, velocity), energy

    momentum, energy = invariants()
    approach = rebound(ball, normal, np.zeros(3), court.RUBBER)
    np.testing.assert_allclose(invariants()[0], momentum, atol=1e-12)
    assert invariants()[1] < energy
    assert ball[3:6] @ normal == pytest.approx((0.878 - 0.02 * approach) * approach)


def test_the_true_flight_agrees_with_the_controllers_separate_model():
    true = GOOD_SHOT.copy()
    modelled = GOOD_SHOT.copy()
    for _ in range(400):
        fly(true, 0.001, Air())
        modelled = step(modelled, 0.001, BallModel().coefficients)
    np.testing.assert_allclose(true, modelled, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("speed", [-25.0, -3.0, 3.0, 25.0])
def test_either_face_returns_a_ball_of_any_speed_and_a_near_miss_passes(table, speed):
    hold_paddle(table, [-2, 0, 1])
    for aside, expected in ((0.07, court.PADDLE), (0.097, court.NOTHING)):
        ball = np.array([-2 - 0.02 * speed, aside, 1, speed, 0, 0, 0, 0, 0])
        assert table.step(ball, 40) == expected
        assert (ball[3] * speed < 0) == (expected == court.PADDLE)


def test_a_moving_paddle_hits_a_resting_ball(table):
    hold_paddle(table, [-2, 0, 1], speed=2.0)
    ball = np.array([-2 + 0.026, 0, 1, 0, 0, 0, 0, 0, 0])
    assert table.step(ball) == court.PADDLE
    assert ball[3] == pytest.approx(2 * (1 + 0.878 - 0.04), abs=0.05)


@pytest.mark.parametrize(
    ("velocity", "serve", "fault"),
    [
        ((-5.2, 0, 1.5), False, ""),
        ((-6, 0, -0.2), False, "net"),
        ((-9, 0, 2), False, "long or wide"),
        ((-5.2, 3, 1.5), False, "long or wide"),
        ((-4.5, 0, -1.8), False, "short"),
        ((-4.5, 0, -1.8), True, ""),
        ((-5.2, 0, 1.5), True, "the serve missed its own court"),
    ],
)
def test_the_rules(table, velocity, serve, fault):
    ball = np.array([1.3, 0, 1.15, *velocity, 0, -40, 0], dtype=float)
    assert foresee(table, ball, FAR, serve=serve, clean=True).fault == fault


def test_a_fault_is_skipped_and_a_ball_left_alone_is_a_miss(table):
    long = GOOD_SHOT * [1, 1, 1, 2, 1, 1, 1, 1, 1]
    referee = ShotsReferee(table, iter([long, GOOD_SHOT]), 0, np.zeros(2), serves=False)
    referee.tick(0.0, playing=True)
    while referee.ball is not None:
        referee.judge(table.step(referee.ball, 1000))
    referee.tick(1.6, playing=True)
    result = referee.result()
    assert referee.finished
    assert (result["shots"], result["skipped_shots"], result["returns"]) == (1, 1, 0)
    assert result["misses"] == {"not hit": 1}


@pytest.mark.parametrize(
    ("speed", "hits", "end"), [(5.5, 1, "far: not hit"), (2.9, 0, "near: too slow")]
)
def test_a_rally_counts_only_hits_that_cross_fast_enough(table, speed, hits, end):
    referee = RallyReferee(table, 0, None)
    referee.ball = np.array([-0.3 * speed, 0, 1.1, speed, 0, -1.6, 0, 0, 0])
    referee.judge(court.PADDLE)
    while not referee.finished:
        referee.judge(table.step(referee.ball, 1000))
    assert referee.result() == {"hits": hits, "ended_by": end}


def test_the_launcher_sends_legal_shots_of_3_to_10_m_s_with_spin(table):
    shots = np.array(list(itertools.islice(launched_shots(table, np.random.default_rng(1)), 60)))
    speeds = np.linalg.norm(shots[:, 3:6], axis=1)
    assert 3 <= speeds.min() < 3.7
    assert 9.3 < speeds.max() <= 10
    assert shots[:, 6:].std(axis=0).min() > 10


def test_the_simulated_player_has_the_spread_of_the_recorded_shots(table, shared_data):
    random = np.random.default_rng(2)
    recorded = read_shots(shared_data / "shots/reachable.csv")
    played = np.array([human_return(table, shot[:3], random) for shot in recorded[:150]])
    spread = recorded[:, 3:].std(axis=0)
    assert np.all(np.abs(played[:, 3:].mean(axis=0) - recorded[:, 3:].mean(axis=0)) < 0.4 * spread)
    np.testing.assert_allclose(played[:, 3:].std(axis=0), spread, rtol=0.3)


def test_millimetres_in_a_shots_file_are_named(tmp_path):
    (tmp_path / "shots.csv").write_text("x,y,z,vx,vy,vz,wx,wy,wz\n1300,0,1150,-5,0,1,0,0,0\n")
    with pytest.raises(InputError, match="line 2: x is 1300, beyond 10 m"):
        read_shots(tmp_path / "shots.csv")
