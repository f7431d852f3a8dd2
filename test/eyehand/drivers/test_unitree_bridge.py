"""The bridge, with the maker's own messages, on the simulator's imitation of a G1."""

import numpy as np
import pytest
from std_srvs.srv import Trigger

from eyehand.runs.simulation import TaskSimulation
from eyehand.runs.task import prepare
from eyehand_core.errors import InputError
from eyehand_core.motors.unitree import unitree_messages
from eyehand_core.paths import package_share

pytestmark = pytest.mark.nodes


@pytest.fixture
def bridged():
    try:
        unitree_messages()
        package_share("example-robot-data")
    except InputError as error:
        pytest.skip(str(error))
    options = {"robot": "g1_stock", "driver": "unitree", "test": "push", "force": 0.0}
    with TaskSimulation(*prepare("balance", options)) as simulation:
        simulation.run_for(1.5)
        assert simulation.nodes["safety_guard"].guard.armed
        yield simulation


def test_only_a_robot_with_motors_takes_the_driver():
    task, setup = prepare("balance", {"driver": "unitree"})
    with pytest.raises(InputError, match="needs a robot with a `motors` section"):
        setup.applied_to(task.graph)


def test_it_stands_on_when_the_guard_dies_and_a_bad_checksum_is_not_heeded(bridged):
    commands = []
    bridged.listen("lowcmd", commands.append)
    bridged.nodes["safety_guard"].failure = "killed"
    bridged.run_for(1.5)
    simulator = bridged.simulator
    assert len(commands) == 750
    assert not any(motor.dq for motor in commands[-1].motor_cmd)
    assert simulator.robot.truth.wrenches[:, 2].min() > 100
    assert simulator.limit_violations == 0

    corrupted = commands[-1]
    corrupted.motor_cmd[3].q += 1.0
    bridged.nodes["unitree_bridge"].failure = "killed"
    bridged.feed("/lowcmd", corrupted)
    bridged.run_for(0.2)
    assert "crc is wrong" in simulator.statuses["lowcmd"].message
    assert np.abs(simulator.robot.servos.velocity).max() < 0.2


def test_a_standing_robot_is_not_homed_and_a_fallen_one_is_damped(bridged):
    bridge = bridged.nodes["unitree_bridge"]
    [home] = (service for service in bridge.services if service.srv_name.endswith("home"))
    assert "hoist the robot" in home.callback(None, Trigger.Response()).message
    bridged.simulator.data.qvel[0] = 1.5
    bridged.run_for(1.2)
    assert "damped" in bridge.statuses["motors"].message
    assert "fallen" in bridge.statuses["motors"].message
    assert not bridged.nodes["safety_guard"].guard.armed
