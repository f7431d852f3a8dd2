"""Soft legs: their torques, the floor's load from those, and the G1 in the whole graph."""

from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest

from balance_control.biped import Biped
from balance_control.leg_torques import LegTorques
from balance_control.scaling import suited_settings
from balance_control.walking.deflection import LegDemand, MotorDeflection
from eyehand.runs.simulation import TaskSimulation
from eyehand.runs.task import prepare
from eyehand_core.errors import InputError
from eyehand_core.paths import package_share
from eyehand_core.robot.state import TICK, JointSample


@pytest.fixture(scope="module")
def soft_biped(humanoid):
    motors = {"kp": {"*": 400}, "kd": {"*": 5}}
    return Biped(replace(humanoid, sections={**humanoid.sections, "motors": motors}))


@pytest.fixture
def needs_g1():
    try:
        package_share("example-robot-data")
    except InputError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("share", [0.3, 0.5, 0.6])
def test_the_torques_for_a_load_at_rest_give_that_load_back(soft_biped, share):
    biped = soft_biped
    home = biped.robot.home
    centre = complex(*biped.home_centre_of_mass()[:2])
    pressure = centre - 1j * biped.half_stance * (1 - 2 * share)
    demand = LegDemand(share, [pressure] * 2, np.zeros((3, 6)))
    q = biped.configuration(biped.home_root, home)
    effort = np.zeros_like(home)
    effort[biped.legs.ravel()] = MotorDeflection(biped, TICK).torques(q, 0 * home, demand)
    wrenches = LegTorques(biped, TICK).wrenches(JointSample(0.0, home, 0 * home, effort), None)
    loads = biped.weight * np.array([1 - share, share])
    assert wrenches[:, 2] == pytest.approx(loads, rel=0.01)
    assert wrenches[:, 3] / loads == pytest.approx([pressure.imag] * 2, abs=1e-3)
    assert wrenches[:, 4] / loads == pytest.approx([-pressure.real] * 2, abs=1e-3)


def test_a_leg_that_bears_only_its_own_weight_is_in_the_air(soft_biped):
    biped = soft_biped
    home = biped.robot.home
    q = biped.configuration(biped.home_root, home)
    effort = pin.computeGeneralizedGravity(biped.model, biped.data, q)[biped.kinematics.columns]
    sample = JointSample(0.0, home, 0 * home, effort + 0.3)
    assert not LegTorques(biped, TICK).wrenches(sample, None).any()


def test_a_slow_joint_shortens_only_the_steps_that_need_it(humanoid):
    def gait(robot):
        return suited_settings(robot)["parameters"]["balance_controller"]["gait"]

    speeds = humanoid.limits.velocity.copy()
    speeds[humanoid.indices(["left_hip_yaw", "right_hip_yaw"])] = 0.5
    usual = gait(humanoid)
    slow = gait(replace(humanoid, limits=replace(humanoid.limits, velocity=speeds)))
    assert slow["turn"] < usual["turn"] / 2
    assert slow["forward"] == usual["forward"]


@pytest.mark.nodes
@pytest.mark.usefixtures("needs_g1")
@pytest.mark.parametrize("robot", ["g1", "g1_stock"])
def test_the_g1_walks_on_the_uneven_floor(robot):
    options = {"robot": robot, "to": (0.3, 0.05, 15.0), "floor": "uneven", "seed": 3}
    with TaskSimulation(*prepare("walk", options)) as simulation:
        simulation.complete()
        result = simulation.result()
    assert result["success"], result["reason"]
    assert result["goal_error_m"] < 0.03
