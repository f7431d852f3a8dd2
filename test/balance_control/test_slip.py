"""Soles that turn on the floor are followed, and an IMU's drift is not."""

import math

import numpy as np
import pytest

from balance_control.slip import SlipWatch
from eyehand.graphs.balance import graph
from eyehand.runtime.simulation import Simulation
from eyehand_core.robot.state import TICK


@pytest.mark.parametrize("seed", range(5))
def test_slips_add_up_while_flex_drift_and_jumps_at_rest_do_not(seed):
    random = np.random.default_rng(seed)
    watch = SlipWatch()
    slipped = 0.0
    found = 0.0
    error = math.pi - 0.01  # The IMU's yaw wraps around during the test.
    for stroke in range(40):
        slip = random.choice([0.0, 0.0, 0.02, -0.03])
        error += 0.05 * (stroke == 20)
        for tick in range(160):
            twist = 0.08 * math.sin(math.tau * (tick - 20) / 60) * (20 < tick < 80)
            slipped += slip * (tick == 35)
            error += math.radians(1.0) / 60 * TICK
            heading = slipped + 0.1 * twist + error + random.normal(0, math.radians(0.02))
            time = (160 * stroke + tick) * TICK
            found += watch.update(time, twist, math.remainder(heading, math.tau))
    assert abs(slipped) > 0.005
    assert found == pytest.approx(slipped, abs=math.radians(0.4))


def test_a_spell_in_which_the_imu_failed_tells_nothing():
    watch = SlipWatch()
    readings = [(0.0, 0.0), (0.1, 0.0), (0.1, None), (0.1, 0.5), (0.0, 0.5), (0.0, 0.5)]
    assert not any(watch.update(0.2 * i, *reading) for i, reading in enumerate(readings))


@pytest.mark.nodes
def test_the_estimated_pose_turns_with_a_robot_that_is_wrenched_round():
    with Simulation(graph()) as simulation:
        robot = simulation.simulator.robot
        heard = {}
        simulation.taps.append(heard.__setitem__)
        pelvis = simulation.simulator.data.body(robot.servos.robot.root_link)
        simulation.run_for(1.0)
        for torque, duration in ((90.0, 0.12), (0.0, 1.5)):
            pelvis.xfrc_applied[5] = torque
            simulation.run_for(duration)
        turned = np.arcsin(robot.truth.sole_rotations[:, 1, 0]).mean()
        assert turned > math.radians(1.0)
        assert heard["/stance"].place[2] == pytest.approx(turned, abs=math.radians(0.2))
