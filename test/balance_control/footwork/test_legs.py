"""Footwork's pattern and its paths, without a simulator."""

import numpy as np
import pinocchio as pin
import pytest

from balance_control.footwork.legs import PlayingLegs
from balance_control.footwork.moves import MOVES, Move, ReadyStance
from balance_control.footwork.stretch import RemainingSwing
from balance_control.footwork.strider import PATH_TICKS, Strider
from balance_control.planar import Pose
from balance_control.walking.catching.tipping import Tipping
from eyehand_core.errors import InputError
from eyehand_core.humanoid import RIGHT

TICK = 0.01
LEAD = 2
LAG = 0.107
LEG_MOMENT = -0.006
LUNGES = [number for number, move in enumerate(MOVES) if move.foot == RIGHT]
LUNGE, _, SIDE_STEP = LUNGES


def offered(strider):
    return [path.move for path in strider.paths()]


def in_ready_stance(strider):
    strider.restart(strider.places(Pose()), strider.postures.crouch)
    for _ in range(70):
        strider.advance()
    return strider


@pytest.mark.parametrize("seed", [0, 1, 3, 26])
def test_under_any_choices_the_zmp_stays_on_the_loaded_soles_and_the_feet_come_back(biped, seed):
    random = np.random.default_rng(seed)
    strider = in_ready_stance(Strider(biped, ReadyStance(), LAG, LEG_MOMENT, TICK))
    centre = Pose(complex(*random.normal(0, 0.08, 2)), random.normal(0, 0.1))
    length, width = biped.feet.size
    lifted = 0
    for tick in range(1700):
        if tick < 600 and tick % 150 < 100:
            strider.choose(random.choice(offered(strider)) if tick % 25 == 0 else strider.move)
        else:
            strider.recover(centre)
        strider.replan(Tipping(complex(*random.normal(0, 0.01, 2)), 0j, 0j))
        sample = strider.advance()
        left, right = sample.footprint(0), sample.footprint(1)
        pressure = (
            sample.zmp - left.point - sample.share * (right.point - left.point)
        ) / left.forward
        heights = sample.posture[0, :2, 2]
        lifted += heights.any()
        assert heights @ [1 - sample.share, sample.share] == pytest.approx(0, abs=1e-12)
        assert abs(pressure.real) < length / 2
        assert abs(pressure.imag) < width / 2
        assert right.to(left).point.imag > width
    assert lifted > 30
    assert strider.astray(centre) is None
    assert strider.resting


@pytest.mark.parametrize("move", [MOVES.index(Move(0.2)), *LUNGES])
def test_the_trunk_goes_along_the_path_that_was_offered(biped, move):
    legs = PlayingLegs(biped, ReadyStance(), TICK, LEAD)
    strider = in_ready_stance(legs._strider)
    legs._samples.extend([strider.advance()] * (LEAD + 1))
    legs.choice = 0
    offer = legs.offer()
    index = offer.moves.index(move)
    strider.choose(move)
    roots = []
    landed_at = 0.0
    for tick in range(120):
        legs._trajectory.settle(legs._samples[0].posture)
        q = legs._trajectory.configuration
        roots.append([*q[:3], *pin.log3(pin.Quaternion(q[3:7]).matrix())])
        landed_at = tick * TICK if legs._samples[0].posture[0, :2, 2].any() else landed_at
        legs._samples.append(strider.advance())

    moved = (np.array(roots) - roots[0])[np.rint(offer.times / TICK).astype(int)]
    assert np.linalg.norm(moved[-1, :2]) > 0.1
    assert moved == pytest.approx(offer.displacements[index], abs=0.008)
    assert offer.landings[index] == pytest.approx(landed_at, abs=1.5 * TICK)


def test_the_step_back_is_offered_before_it_begins_and_goes_as_offered(biped):
    strider = in_ready_stance(Strider(biped, ReadyStance(), LAG, LEG_MOMENT, TICK))
    assert strider.way_back(Pose()) is None
    strider.choose(LUNGE)
    while not strider.may_step:
        strider.advance()
    path = strider.way_back(Pose())
    strider.recover(Pose())
    assert strider.stepping
    centres = [complex(*strider.advance().posture[0, 2, :2]) for _ in range(30 * PATH_TICKS)]
    assert centres[PATH_TICKS - 1 :: PATH_TICKS] == pytest.approx(path.points[0, 1:31], abs=1e-9)


def landing_of(biped, move, departure=0j):
    """Return when and where a move's foot lands, if the measured body is off by `departure`."""
    strider = in_ready_stance(Strider(biped, ReadyStance(), LAG, LEG_MOMENT, TICK))
    strider.choose(move)
    ticks = 0
    while strider.stepping:
        strider.replan(Tipping(departure, 0j, 0j))
        strider.advance()
        ticks += 1
    return ticks * TICK, strider.feet[RIGHT].point


def test_a_side_step_lands_within_0_4_s_of_its_choice(biped):
    time, place = landing_of(biped, SIDE_STEP)
    assert time < 0.4
    assert place.imag < -0.35


def test_a_body_that_falls_aside_gets_a_sooner_step_and_one_that_falls_forward_a_longer(biped):
    time, place = landing_of(biped, SIDE_STEP)
    hurried_time, _ = landing_of(biped, SIDE_STEP, -0.1j)
    _, further_place = landing_of(biped, SIDE_STEP, 0.1)
    assert hurried_time < time - TICK
    assert further_place.real > place.real + 0.03


@pytest.mark.parametrize(("way", "sinks"), [(0.1, False), (0.45, True)])
def test_the_pelvis_sinks_ahead_of_a_landing_only_if_the_leg_would_straighten(biped, way, sinks):
    legs = PlayingLegs(biped, ReadyStance(), TICK, LEAD)
    posture = in_ready_stance(legs._strider).advance().posture
    legs._trajectory.settle(posture)
    lowered = posture.copy()
    landing = RemainingSwing(RIGHT, complex(way, -0.1), 0.2)
    legs._stretch.relieve(lowered, legs._trajectory.configuration, landing)
    assert (lowered[0, 2, 2] < posture[0, 2, 2]) == sinks


def test_a_robot_that_is_not_steady_is_offered_no_step(biped):
    strider = in_ready_stance(Strider(biped, ReadyStance(), LAG, LEG_MOMENT, TICK))
    assert LUNGE in offered(strider)
    strider.steady = False
    strider.choose(LUNGE)
    strider.recover(Pose(0.1))
    assert LUNGE not in offered(strider)
    assert not strider.stepping


@pytest.mark.parametrize(("name", "value"), [("width", 0.95), ("step", 0.9)])
def test_a_stance_beyond_the_legs_is_refused_by_name(biped, name, value):
    with pytest.raises(InputError, match=f"ready.{name} is {value}, beyond the reach"):
        PlayingLegs(biped, ReadyStance(**{name: value}), TICK, LEAD)


def test_no_move_is_offered_that_puts_more_than_the_stated_share_on_a_foot(biped):
    strider = in_ready_stance(Strider(biped, ReadyStance(most_share=0.65), LAG, LEG_MOMENT, TICK))
    assert sorted(MOVES[move].share for move in offered(strider)) == [0.35, 0.5, 0.65]
