"""The guard finds its command delay on the simulated plant, within the limits."""

import dataclasses

import pytest
from std_srvs.srv import SetBool, Trigger

from eyehand.drivers.attach import attach
from eyehand.graphs import balance, hanoi, juggle
from eyehand.runtime.simulation import Simulation
from eyehand_core.guard.delay_probe import Delays
from eyehand_core.guard.state_machine import GuardState

pytestmark = pytest.mark.nodes


def guarded_plant(graph, delay, file=""):
    guards = tuple(node for node in graph.nodes if node.name == "safety_guard")
    overrides = {
        f"{graph.simulator.name}.command_delay": delay,
        "safety_guard.calibration_file": str(file),
    }
    graph = dataclasses.replace(graph, nodes=guards, overrides=overrides)
    return Simulation(graph, autostart=False)


def call(simulation, kind, service, **fields):
    client = simulation.simulator.create_client(kind, f"safety_guard/{service}")
    answer = client.call_async(kind.Request(**fields))
    simulation.wake()
    simulation.settle()
    return answer.result()


def start_measuring(simulation):
    simulation.run_for(0.3)
    assert call(simulation, Trigger, "measure_delay").success
    return simulation.nodes["safety_guard"]


@pytest.mark.parametrize(
    ("task", "delay"), [(balance, 0.01), (balance, 0.03), (hanoi, 0.04), (juggle, 0.03)]
)
def test_it_finds_the_delay_keeps_it_and_arms(task, delay, tmp_path):
    file = tmp_path / "delays.yaml"
    with guarded_plant(task.graph(), delay, file) as simulation:
        node = start_measuring(simulation)
        simulation.run_for(3.0, lambda: node.guard.armed)
        simulation.run_for(0.5)
        assert node.guard.machine.state is GuardState.ARMED
        assert node.guard.command_delay == pytest.approx(delay)
        assert simulation.simulator.limit_violations == 0
    assert Delays.load(file).driver_lag < 0.005
    with guarded_plant(task.graph(), delay, file) as simulation:
        assert simulation.nodes["safety_guard"].guard.command_delay == pytest.approx(delay)


def test_a_drivers_lag_is_not_taken_for_a_delay(tmp_path):
    graph = attach(hanoi.graph(), "lbr", imitated=True)
    with guarded_plant(graph, 0.02, tmp_path / "delays.yaml") as simulation:
        guard = start_measuring(simulation).guard
        simulation.run_for(4.0, lambda: guard.armed)
        assert 0.02 <= guard.command_delay < 0.035  # The lag blurs the step; more is safe.
    assert Delays.load(tmp_path / "delays.yaml").driver_lag == pytest.approx(0.08, abs=0.02)


@pytest.mark.parametrize(("task", "joint"), [(hanoi, "joint_a6"), (juggle, "fd_x")])
def test_a_robot_that_does_not_answer_is_not_armed(task, joint):
    with guarded_plant(task.graph(), 0.01) as simulation:
        simulation.simulator.drivers[0]._deliver = lambda *_: None
        node = start_measuring(simulation)
        simulation.run_for(2.0)
        assert node.guard.machine.state is GuardState.DISARMED
        assert f"{joint} does not" in node.statuses["state"].message


def test_a_stop_ends_the_measurement_with_no_force_left():
    with guarded_plant(juggle.graph(), 0.01) as simulation:
        guard = start_measuring(simulation).guard
        [controller] = simulation.simulator.drivers[0].servos.controllers.values()
        simulation.run_for(1.0, lambda: any(controller.values))
        assert controller.values.any()
        call(simulation, SetBool, "stop", data=True)
        simulation.run_for(0.02)
        assert guard.machine.state is GuardState.DISARMED
        assert not controller.values.any()
        assert "release the stop" in call(simulation, Trigger, "measure_delay").message
