"""Every sensor fault, in the running graph: a held pose, the sensor's name, and a calm return."""

import numpy as np
import pytest

from eyehand.graphs.balance import graph
from eyehand.runtime.simulation import Simulation
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import ERROR, OK
from eyehand_sim.humanoid.disturbances import Hoist, Lift
from eyehand_sim.humanoid.sensors import SensorFault

pytestmark = pytest.mark.nodes

NAMES = {"left_foot": "left foot sensor", "right_foot": "right foot sensor", "imu": "IMU"}
ARM = ("left_shoulder", "left_elbow", "left_wrist")
CAUSES = {"silent": "silent", "nan": "NaN", "saturated": "saturated"}


@pytest.fixture(scope="module")
def standing(request):
    with Simulation(graph(request.param)) as simulation:
        simulation.run_for(1.6)
        yield simulation


def state(simulation):
    return simulation.nodes["balance_controller"].statuses["state"]


def commands(simulation, duration, until=lambda: False):
    """Run on, and return the commanded positions of each tick."""
    controller = simulation.nodes["balance_controller"].controller
    end = simulation.time + duration
    positions = [controller.reference(0.0).knots[0, 0]]
    while simulation.time < end and not until():
        simulation.step()
        positions.append(controller.reference(0.0).knots[0, 0])
    return np.array(positions)


def assert_calm_return(simulation):
    waiting = commands(simulation, 3.0, lambda: state(simulation).level == OK)
    assert state(simulation).message == "balancing"
    positions = np.vstack([waiting, commands(simulation, 0.4)[1:]])
    legs = np.array(
        [
            not name.startswith(ARM)
            for name in simulation.simulator.robot.servos.robot.owned_by("balance_controller")
        ]
    )
    speeds = np.abs(np.diff(positions[:, legs], axis=0)) / TICK
    assert speeds.max() < 0.15
    assert simulation.simulator.robot.referee.falls == 0
    assert simulation.simulator.limit_violations == 0


@pytest.mark.parametrize(
    ("standing", "sensor", "kind"),
    [
        ("humanoid", "left_foot", "silent"),
        ("humanoid", "right_foot", "nan"),
        ("humanoid", "left_foot", "saturated"),
        ("humanoid", "left_foot", "offset"),
        ("humanoid", "right_foot", "torque_offset"),
        ("humanoid", "imu", "silent"),
        ("humanoid", "imu", "nan"),
        ("humanoid", "imu", "saturated"),
        ("humanoid", "imu", "offset"),
        ("ishuro", "right_foot", "offset"),
        ("ishuro", "left_foot", "saturated"),
    ],
    indirect=["standing"],
)
def test_a_fault_holds_the_pose_and_is_named(standing, sensor, kind):
    sensors = standing.simulator.robot.sensors
    sensors.fault = SensorFault(kind, sensor, standing.time, 100.0)
    standing.run_for(1.0, lambda: state(standing).level == ERROR)
    standing.run_for(0.1)
    held = commands(standing, 0.3)
    message = state(standing).message
    sensors.fault = SensorFault()
    assert message.startswith(f"holding: {NAMES[sensor]}")
    assert CAUSES.get(kind, "offset") in message
    assert np.ptp(held, axis=0).max() == 0
    assert_calm_return(standing)


@pytest.mark.parametrize("standing", ["ishuro"], indirect=True)
def test_a_lifted_robot_holds_its_pose_until_it_is_set_down(standing):
    simulator = standing.simulator
    root = simulator.robot.servos.robot.root_link
    hoist = Hoist(Lift(standing.time + TICK / 2, 2.5), simulator.model, simulator.data, root)
    simulator.after_step = hoist.apply
    standing.run_for(1.0)
    held = commands(standing, 0.5)
    assert simulator.robot.truth.sole_positions[:, 2].min() > 0.01
    assert "lifted off the floor" in state(standing).message
    assert np.ptp(held, axis=0).max() == 0
    assert_calm_return(standing)
