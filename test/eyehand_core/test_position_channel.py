"""The guard's channel for a gripper."""

import numpy as np
import pytest

from eyehand_core.guard.channel import Demand
from eyehand_core.guard.position import PositionChannel
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample

ON_A_DISK = JointSample(0.0, np.array([0.02]), np.zeros(1))


def demand(position, live=True):
    return Demand(np.array([live]), np.full((2, 1), position), np.zeros((2, 1)), np.zeros(1))


@pytest.fixture
def channel():
    return PositionChannel(load_robot("iiwa14"), ["finger_left"])


def test_wild_demands_become_commands_within_range_and_speed(channel):
    wild = np.repeat(np.random.default_rng(0).uniform(-1, 1, 10), 70)
    commands = np.array([channel.step(ON_A_DISK, demand(value))[0] for value in wild])
    assert 0 < commands.min() < 0.001
    assert 0.054 < commands.max() < 0.055
    assert np.abs(np.diff(commands)).max() < 0.1 * TICK
    assert channel.clamped.all()


def test_the_squeeze_outlasts_arming_and_a_lost_reference(channel):
    assert channel.step(ON_A_DISK, demand(0.015)) == [0.015]
    assert not channel.clamped.any()
    assert channel.step(ON_A_DISK, demand(0.0, live=False)) == [0.015]
    assert channel.release() is None


def test_the_squeeze_outlasts_a_restarted_owner_until_it_asks_for_motion(channel):
    channel.step(ON_A_DISK, demand(0.015))
    channel.step(ON_A_DISK, demand(0.0, live=False))
    assert channel.step(ON_A_DISK, demand(0.0201)) == [0.015]
    assert channel.step(ON_A_DISK, demand(0.022)) > [0.015]
