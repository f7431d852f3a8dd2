"""Whatever is asked of it, the force channel keeps the delta inside its workspace."""

import dataclasses

import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_core.guard.channel import Demand
from eyehand_core.guard.effort import EffortChannel, Workspace
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample

DELTA = load_robot("delta")
WORKSPACE = Workspace.of(DELTA, DELTA.joints)


def drive(requests, seed=0, mass=1.05, friction=0.3, speed_scale=1.0):
    """Return positions, velocities, forces and clamping, with noisy sensors and a tick's delay."""
    random, channel = np.random.default_rng(seed), EffortChannel(DELTA, DELTA.joints)
    position, velocity, acting, rows = np.zeros(3), np.zeros(3), np.zeros(3), []
    for tick, request in enumerate(requests):
        noise = random.normal(0.0, [[1e-4], [0.014]], (2, 3))
        sample = JointSample(tick * TICK, position + noise[0], velocity + noise[1])
        effort, unused = np.zeros(3) if request is None else np.array(request), np.zeros((2, 3))
        live = np.full(3, request is not None)
        force = channel.step(sample, Demand(live, unused, unused, effort, speed_scale))
        after = velocity + TICK * acting / mass
        after -= np.clip(after, -TICK * friction / mass, TICK * friction / mass)
        position, velocity, acting = position + 0.5 * TICK * (velocity + after), after, force
        rows.append((position, velocity, force, channel.clamped))
    return map(np.array, zip(*rows, strict=True))


@pytest.mark.parametrize(
    ("seed", "mass", "friction"), [(0, 1.05, 0.3), (1, 0.95, 0.3), (2, 1.05, 0)]
)
def test_no_request_takes_it_outside_or_above_the_force_limit(seed, mass, friction):
    random = np.random.default_rng(seed)
    requests = np.repeat(random.normal(0.0, 30.0, (80, 3)), random.integers(1, 60, 80), axis=0)
    positions, velocities, forces, _ = drive(requests, seed, mass, friction)
    assert all(map(WORKSPACE.contains, positions))
    assert not all(WORKSPACE.contains(position, 0.02) for position in positions)
    assert np.linalg.norm(forces, axis=1).max() <= 12.0
    assert np.abs(velocities).max() < 2.0


def test_a_safe_force_passes_unchanged():
    requests = [
        [3.0 * np.cos(0.3 * tick), 0.0, 8.0 * np.cos(0.3 * tick + 0.15)] for tick in range(40)
    ]
    *_, forces, clamped = drive(requests)
    np.testing.assert_array_equal(forces, requests)
    assert not clamped.any()


def test_without_a_reference_it_comes_to_rest():
    positions, velocities, *_ = drive([[9.0, 5.0, 4.0]] * 9 + [None] * 80)
    assert np.linalg.norm(velocities[9]) > 0.8
    assert np.ptp(positions[-20:], axis=0).max() < 0.001
    assert all(map(WORKSPACE.contains, positions))


def test_the_speed_scale_slows_it():
    _, velocities, _, clamped = drive([[12.0, 0.0, 0.0]] * 30, speed_scale=0.1)
    assert 0.1 < velocities[:, 0].max() < 0.23
    assert clamped.any()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"radius": 0.3}, "passes the joints' limits"),
        ({"force": 20}, "above the joints' limit of 12"),
    ],
)
def test_a_workspace_that_the_joints_cannot_give_is_refused(change, cause):
    robot = dataclasses.replace(DELTA, sections={"workspace": DELTA.sections["workspace"] | change})
    with pytest.raises(InputError, match=cause):
        EffortChannel(robot, robot.joints)
