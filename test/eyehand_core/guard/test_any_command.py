"""A million arbitrary references, and no command beyond the limits.

Each joint gets an owner of its own, and the humanoid's send four references a tick.
"""

import dataclasses
import itertools
from contextlib import suppress

import numpy as np
import pytest

from eyehand_core.guard.effort import Workspace
from eyehand_core.guard.guard import Guard, GuardSettings, Reference
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline

REFERENCES = {"humanoid": 960_000, "iiwa14": 32_000, "delta": 8_000}
POOL = 4000
ROUNDING = 1e-9


def arbitrary_references(random, joints):
    """Return times, knots and efforts: of every size, and now and then of no use at all."""
    pool = []
    for _ in range(POOL):
        count, derivatives = random.integers(1, 4, 2)
        values = random.normal(size=(count + 1, 3, joints)) * 10 ** random.uniform(-2, 5)
        if random.random() < 0.01:
            values.flat[random.integers(values.size)] = random.choice([np.nan, -np.inf, 1e300])
        times = np.cumsum(10 ** random.uniform(-9, 0, count)) + random.uniform(-0.1, 0.05)
        pool.append((times, values[1:, :derivatives], values[0, 0] if joints > 1 else None))
    return pool


def bombard(robot, count, plant, per_tick=1):
    """Send `count` references, among stops, speed scales and late ticks."""
    random, guard = np.random.default_rng(count), Guard(robot, GuardSettings())
    owners = list(robot.owners.items())
    pool = arbitrary_references(random, len(owners[0][1]))
    # Each is kept for a while, or no joint would get as far as a limit.
    changes = random.random((count // len(owners), len(owners))) < 0.04 / per_tick
    choices = (np.cumsum(changes, axis=0) * 7919 + random.integers(POOL, size=len(owners))) % POOL
    sample, lateness = JointSample(0.0, robot.home, 0 * robot.home), 0.0
    guard.arm(0.0, sample)
    for number, row in enumerate(choices.tolist(), start=1):
        chance = random.random()
        for index, (owner, joints) in enumerate(owners):
            times, knots, effort = pool[row[index]]
            if 0.1 < chance < 0.15:  # Braked joints follow again only from where they are.
                times, knots = times[:1], sample.position.reshape(len(owners), 1, 1, -1)[index]
            with suppress(ValueError):
                motion = Spline(sample.time + times, knots)
                guard.offer(owner, Reference(sample.time, joints, motion, effort))
        if number % per_tick:
            continue
        guard.halt = "stopped" if chance < 0.002 else ""
        if chance > 0.998:
            guard.settings = GuardSettings(speed_scale=random.choice([0.1, 0.5, 1.0, 1.0]))
        lateness = TICK if 0.5 < chance < 0.51 else 0.0
        state = plant(guard.step(sample, sample.time + lateness), sample.time + lateness)
        sample = JointSample(sample.time + TICK, *state)


@pytest.mark.parametrize("name", ["humanoid", "iiwa14"])
def test_no_trajectory_or_position_leaves_the_limits(name):
    robot = load_robot(name)
    robot = dataclasses.replace(robot, owners={joint: (joint,) for joint in robot.joints})
    [(arm, controller), *grippers] = robot.controllers.items()
    sent, fingers = [], []

    def plant(commands, _):
        if len(commands[arm].times) > 1:  # The first commands only hold the pose.
            sent.append(commands[arm])
        fingers.extend(commands[gripper] for gripper, _ in grippers)
        return robot.home, 0 * robot.home

    bombard(robot, REFERENCES[name], plant, per_tick=4 if name == "humanoid" else 1)

    # The last four points are the splice and what is new; the rest repeats the command before.
    for before, command in itertools.pairwise(sent):
        repeated = before.sample(command.times[:-3])[:, :2]
        assert np.abs(repeated - command.knots[:-3]).max() < ROUNDING
    limits = robot.limits[robot.indices(controller.joints)]
    knots = np.array([command.knots[-4:] for command in sent])
    spans = np.diff([command.times[-4:] for command in sent])[:, :, None]
    position, speed = knots[:, :, 0], knots[:, :, 1]
    acceleration = np.diff(speed, axis=1) / spans
    # These points make the controller's cubics parabolas, whose extremes are known.
    travel = spans * (speed[:, 1:] + speed[:, :-1]) / 2
    np.testing.assert_allclose(np.diff(position, axis=1), travel, atol=ROUNDING)
    turning = speed[:, 1:] * speed[:, :-1] < 0
    apex = position[:, :-1] - speed[:, :-1] ** 2 / (2 * np.where(turning, acceleration, np.inf))
    reached = np.concatenate([position, apex], axis=1)
    room = np.minimum(limits.upper - reached, reached - limits.lower).min(axis=(0, 1))
    assert 0 < room.min() < 0.1
    assert 0.9 < np.abs(speed / limits.velocity).max() <= 1
    assert 0.9 < np.abs(acceleration / limits.acceleration).max() <= 1
    assert not speed[:, -1].any()
    for _, gripper in grippers:
        limits = robot.limits[robot.indices(gripper.joints)]
        assert limits.lower < np.min(fingers) < np.max(fingers) < limits.upper
        assert np.abs(np.diff(fingers, axis=0)).max() <= TICK * limits.velocity


def test_no_force_is_too_large_or_leaves_the_workspace():
    robot = load_robot("delta")
    workspace, forces, states = Workspace.of(robot, robot.joints), [np.zeros(3)], [np.zeros((2, 3))]

    def plant(commands, _):
        (position, velocity), gained = states[-1], TICK * forces[-1] / workspace.mass
        states.append((position + TICK * (velocity + gained / 2), velocity + gained))
        forces.extend(commands.values())
        return states[-1]

    bombard(robot, REFERENCES["delta"], plant)

    assert 0.99 < np.linalg.norm(forces, axis=1).max() / workspace.force <= 1
    assert all(workspace.contains(position) for position, _ in states)
    assert not all(workspace.contains(position, 0.02) for position, _ in states)
