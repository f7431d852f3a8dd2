"""The pattern, the trajectory, the foot impedance and the walker, without a plant."""

import dataclasses

import numpy as np
import pinocchio as pin
import pytest

from balance_control.axes import BODY, Z
from balance_control.controller import Gains, StandingController
from balance_control.law import Stance
from balance_control.planar import Pose
from balance_control.walking.footing import Footing, FootingGains
from balance_control.walking.gait import Footstep, Gait
from balance_control.walking.pattern import PatternGenerator
from balance_control.walking.trajectory import TrajectoryGenerator
from balance_control.walking.walker import Walker
from eyehand_core.errors import InputError
from eyehand_core.robot.state import TICK

GAIT = Gait()
HOME = Pose(0.09j), Pose(-0.09j)
STEPS = [
    Footstep(0, Pose(0.25 + 0.09j)),
    Footstep(1, Pose(0.5 - 0.12j, -0.3)),
    Footstep(0, Pose(0.7 + 0.03j, -0.3)),
    Footstep(1, Pose(0.647 - 0.142j, -0.3)),
]


def pattern(steps=STEPS, leg_moment=-0.005):
    generator = PatternGenerator(GAIT, 0.83, leg_moment, TICK)
    generator.restart(HOME)
    generator.plan(steps)
    return generator


def play(generator, ticks=10_000):
    moments = []
    while generator.moving and len(moments) < ticks:
        moments.append(generator.advance())
    return moments


def off_centre(moment):
    """Return the ZMP's departure from where the weight should be."""
    left, right = (moment.footprint(foot).point for foot in (0, 1))
    return abs(moment.zmp - left - moment.share * (right - left))


def centre(moment):
    return complex(*moment.posture[0, BODY, :Z])


def test_the_pattern_obeys_its_dynamics_and_rests_between_the_feet():
    moments = play(pattern())
    momenta, imbalances = np.transpose([(m.momentum, centre(m) - m.zmp) for m in moments])
    assert np.diff(momenta) / TICK == pytest.approx((imbalances[1:] + imbalances[:-1]) / 2)
    assert max(map(off_centre, moments)) < 0.03
    assert centre(moments[-1]) == pytest.approx(0.6735 - 0.056j, abs=0.01)
    for moment in moments:
        left, right = moment.posture[0, :BODY, Z]
        assert left * (1 - moment.share) == right * moment.share == 0


@pytest.mark.parametrize("tick", [20, 100, 135, 145, 158, 200, 345, 360])
def test_a_halt_lifts_no_further_foot_and_keeps_the_zmp_on_the_soles(tick):
    generator = pattern()
    before = play(generator, tick)
    generator.halt()
    after = play(generator)
    airborne = np.array([m.posture[0, :BODY, Z].max() > 0 for m in [before[-1], *after]])
    assert not (airborne[1:] & ~airborne[:-1]).any()
    assert not airborne[-1]
    assert len(after) * TICK < 2.5
    assert after[-1].share == 0.5
    assert max(map(off_centre, after)) < 0.1


def test_a_walk_that_is_ending_rests_before_the_next_however_often_it_is_replanned():
    generator = pattern([Footstep(0, HOME[0])])
    moments = play(generator, 135)
    for _ in range(2):
        generator.plan(STEPS[1:2])
        moments += play(generator, 2)
    assert max(map(off_centre, moments + play(generator))) < 0.03


def test_the_legs_place_the_soles_and_the_centre_of_mass_at_the_stated_speeds(biped):
    trajectory = TrajectoryGenerator(biped, TICK)
    moments = play(pattern(), 230)
    assert trajectory.settle(moments[0].posture)
    motions = np.array([trajectory.follow(moment.posture).copy() for moment in moments])
    speeds = np.gradient(motions[:, 0], TICK, axis=0)
    assert np.abs(speeds - motions[:, 1])[1:-1].max() < 0.05 * np.abs(speeds).max()
    for moment, (positions, _) in list(zip(moments, motions, strict=True))[::10]:
        left, right = (
            pin.SE3(pin.rpy.rpyToMatrix(pose[3:]), pose[:3]) for pose in moment.posture[0, :BODY]
        )
        soles = [pin.SE3(biped.kinematics.pose(positions, link)) for link in biped.feet.soles]
        root = left * soles[0].inverse()
        assert (root * soles[1]).isApprox(right, 1e-3)
        true = pin.centerOfMass(biped.model, biped.data, biped.configuration(root, positions))
        assert complex(*true[:2]) == pytest.approx(centre(moment), abs=1e-4)


@pytest.mark.parametrize("floor", [0.006, -0.006])
def test_a_foot_takes_up_an_early_or_a_late_floor(floor):
    gains = FootingGains()
    weight = 570.0
    footing = Footing(gains, weight, GAIT.lift, TICK)
    loads = [0.0, 0.0]
    lowest = []
    generator = pattern([Footstep(0, Pose(0.25 + 0.09j))])
    play(generator, 110)
    for moment in play(generator):
        asked = weight * (1 - moment.share)
        excess = np.zeros((2, 3))
        excess[:, 0] = loads[-2] - asked, asked - loads[-2]
        measured = np.array([loads[-2], weight - loads[-2]])
        left, right = footing.step(moment, measured, excess, np.zeros((2, 3)))[0, :BODY, Z]
        # The other leg gives as much as this one, and bears the rest of the weight.
        gap = left - right - floor
        loads.append(max((weight - gap * gains.stiffness[0]) / 2, 0.0))
        lowest.append(left - right)
    assert max(loads) < weight
    assert loads[-1] == pytest.approx(weight / 2, abs=5)
    assert lowest[-1] == pytest.approx(floor, abs=2e-4)


def test_a_gait_beyond_the_legs_is_refused_by_name(biped):
    with pytest.raises(InputError, match=r"gait\.forward is 0\.6, beyond the reach"):
        Walker(biped, None, dataclasses.replace(GAIT, forward=0.6), FootingGains(), TICK)
    with pytest.raises(InputError, match="only full and off"):
        StandingController(biped, "zmp", Gains(), TICK, GAIT)


def test_with_its_reference_at_rest_the_walker_is_the_standing_controller(biped):
    standing, walking = (StandingController(biped, "full", Gains(), TICK, GAIT) for _ in range(2))
    walking.walker.engaged = True
    poses = np.zeros((3, 6))
    poses[:2, 1] = 0.09, -0.09
    for tick in range(160):
        sway = 0.01 * np.sin(tick / 5) * np.array([1.0, -0.5])
        ground = biped.weight * np.array([0, 0, 1, sway[1], -sway[0], 0])
        centre_of_mass = np.array([*sway / 3, 0.85])
        stance = Stance(tick * TICK, np.zeros((2, 6)), ground, centre_of_mass, np.zeros(3), poses)
        for controller in (standing, walking):
            controller.balance(stance, [])
    one, other = (controller.reference(0.0).knots[0, 0] for controller in (standing, walking))
    assert np.abs(one - biped.robot.home[standing.joints]).max() > 0.01
    assert one == pytest.approx(other, abs=0.002)


@pytest.mark.parametrize(("slips", "steps"), [(0, 2), (1, 4), (9, 6)])
def test_a_walk_whose_last_steps_slip_is_corrected_but_not_for_ever(biped, slips, steps):
    goal = Pose(0.1)
    walker = Walker(biped, None, GAIT, FootingGains(), TICK)
    soles = np.zeros((3, 6))
    soles[:2, :2] = [sole.translation[:2] for sole in biped.home_soles]
    soles[:2, :2] -= soles[:2, :2].mean(axis=0)
    walker.go(goal)

    for tick in range(1500):
        # Each slipped pair of steps leaves the feet where they began.
        place = goal if walker.steps >= 2 * (slips + 1) else Pose()
        stance = Stance(tick * TICK, np.zeros((2, 6)), np.zeros(6), *np.zeros((2, 3)), soles, place)
        walker.step(stance.time, stance, [])
        if not walker.moving:
            break

    assert (walker.steps, walker.moving) == (steps, False)
