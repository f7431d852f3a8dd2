import dataclasses

import numpy as np
import pinocchio as pin
import pytest

from balance_control.biped import Biped
from balance_control.estimator import Attitude, JointSpeeds, StanceEstimator
from balance_control.full.observer import PushObserver
from balance_control.law import Stance
from balance_control.zmp import model_zmp
from eyehand_core.errors import InputError
from eyehand_core.humanoid import GRAVITY
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample


def estimate(biped, feet, positions=None):
    home = biped.robot.home
    estimator = StanceEstimator(biped)
    positions = home if positions is None else positions
    result = estimator.estimate(0.0, positions, 0 * home, None, np.array(feet, dtype=float))
    return result, estimator.support(result)


def test_an_ankle_sensor_above_the_sole_gives_the_point_of_pressure(biped):
    force = np.array([30.0, -20.0, 300.0])
    point = np.array([0.07, 0.03, -0.09])
    wrench = np.append(force, np.cross(point, force))
    result, polygon = estimate(biped, [wrench, wrench])
    assert result.zmp == pytest.approx([0.07 - 0.025, 0.03])
    assert np.ptp(polygon, axis=0) == pytest.approx([0.24, 0.32])


@pytest.mark.parametrize(("foot", "side"), [(0, 1), (1, -1)])
def test_one_loaded_foot_carries_the_zmp_and_the_polygon(biped, foot, side):
    feet = np.zeros((2, 6))
    positions = biped.robot.home.copy()
    feet[foot, 2] = 570.0
    positions[biped.legs[1 - foot, 2:5]] += [-0.3, 0.6, -0.3]
    result, polygon = estimate(biped, feet, positions)
    assert result.zmp == pytest.approx([-0.025, 0.09 * side])
    assert polygon.mean(axis=0) == pytest.approx([0.0, 0.09 * side])
    assert np.ptp(polygon, axis=0) == pytest.approx([0.24, 0.14])
    assert result.root.isApprox(biped.home_root)


def test_unloaded_feet_have_no_zmp_and_no_polygon(biped):
    result, polygon = estimate(biped, np.full((2, 6), 0.5))
    assert result.zmp is None
    assert len(polygon) == 0


def test_cells_give_the_mean_of_their_places_weighted_by_load():
    result, _ = estimate(Biped(load_robot("ishuro")), [[30, 0, 0, 0], [0, 0, 0, 10]])
    assert result.zmp == pytest.approx([0.0685 / 2, 0.097 / 2])


def test_the_model_zmp_is_the_papers_sum_over_links():
    random = np.random.default_rng(0)
    masses, inertias = random.uniform(0.5, 2, (2, 5))
    places, accelerations, spin_rates = random.normal(size=(3, 5, 3))
    forces = masses[:, None] * accelerations
    push = 6.0
    height = 0.686
    moment = np.cross(places, forces) + inertias[:, None] * spin_rates
    loads = masses * (accelerations[:, 2] + GRAVITY)
    paper = loads @ places[:, 0] - forces[:, 0] @ places[:, 2] - inertias @ spin_rates[:, 1]
    rate = np.append(forces.sum(0), moment.sum(0))
    centre = masses @ places / masses.sum()
    zmp = model_zmp(masses.sum(), centre, rate, np.array([push, 0, 0, 0, push * height, 0]))
    assert zmp[0] == pytest.approx((paper + push * height) / loads.sum())


def test_the_roots_twist_is_the_derivative_of_its_pose(biped):
    estimator = StanceEstimator(biped)
    home = biped.robot.home
    instant = 1e-6
    speeds = np.zeros(len(home))
    rate = np.array([0.2, -0.3, 0.0])
    speeds[biped.legs[:, 2:5]] = [0.4, -0.5, 0.2]
    before, after = (
        estimator.estimate(
            0.0,
            home + time * speeds,
            speeds,
            Attitude(pin.exp3(time * rate), rate),
            np.zeros((2, 6)),
        )
        for time in (0.0, instant)
    )
    moved = pin.log6(before.root.actInv(after.root)).vector / instant
    assert before.root_twist == pytest.approx(moved, abs=1e-5)


def test_poses_and_momentum_are_pinocchios(biped):
    random = np.random.default_rng(0)
    home = biped.robot.home
    estimator = StanceEstimator(biped)
    head = biped.kinematics.frame(biped.body.head)
    for _ in range(10):
        positions = home + random.normal(0.0, 0.2, len(home))
        velocities = random.normal(size=len(home))
        imu = Attitude(pin.exp3(random.normal(0.0, 0.3, 3)), random.normal(size=3))
        found = estimator.estimate(0.0, positions, velocities, imu, random.normal(0, 99, (2, 6)))
        q = biped.configuration(found.root, positions)
        centre, momentum = biped.momentum(q, biped.velocity(found.root_twist, velocities))
        assert found.stance.centre_of_mass == pytest.approx(centre)
        assert found.momentum == pytest.approx(momentum)
        pin.framesForwardKinematics(biped.model, biped.data, q)
        for pose, frame in zip([*found.soles, found.head], [*biped.soles, head], strict=True):
            assert pose.isApprox(biped.data.oMf[frame])


def test_joint_speeds_are_exact_under_even_acceleration():
    speeds = JointSpeeds(TICK)
    for time in TICK * np.arange(5):
        speed = speeds.update(JointSample(time, np.array([3 * time**2]), np.array([6 * time])))
        assert speed == pytest.approx(6 * time)


def test_the_observer_finds_a_push_from_the_momentum_that_it_adds():
    observer = PushObserver(500.0, TICK)
    weight = 500.0
    push = np.array([0.03, -0.01])
    for time in TICK * np.arange(150):
        forward, left = weight * push * time
        ground = np.array([0, 0, weight, 0, 0, 0])
        momentum = np.array([-left, forward, 0])
        observer.update(Stance(time, None, ground, np.array([0, 0, 0.8]), momentum), 10.0)
    assert observer.push == pytest.approx(push, abs=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"soles": ["right_sole", "left_sole"]}, "left one first"),
        ({"soles": ["left_shank", "right_sole"]}, "a leg needs 6"),
        ({"soles": ["left_sol", "right_sole"]}, "did you mean 'left_sole'"),
        ({"sensors": ["left_shank", "right_foot"]}, "must be fixed to 'left_sole'"),
        ({"cells": [[0, 0], [0.1, 0], [0, 0.1]]}, "either sensors or cells"),
        ({"sensors": None, "cells": [[0, 0], [0.1, 0], [0.2, 0]]}, "not in line"),
        ({"sign": [1, 2]}, "sign"),
    ],
)
def test_a_bad_feet_section_is_refused_with_its_cause(humanoid, change, cause):
    sections = humanoid.sections | {"feet": humanoid.sections["feet"] | change}
    with pytest.raises(InputError, match=cause):
        StanceEstimator(Biped(dataclasses.replace(humanoid, sections=sections)))
