"""The guard in whole tasks: a blocked joint, a dead guard, and disarming in mid-step."""

import numpy as np
import pytest
from std_srvs.srv import SetBool

from eyehand.drivers.attach import attach
from eyehand.graphs import hanoi, juggle, table_tennis, walk
from eyehand.runtime.simulation import Simulation
from eyehand_core.guard.state_machine import GuardState

pytestmark = pytest.mark.nodes
GRAPHS = {
    "arm": hanoi.graph,
    "lagging arm": lambda: attach(hanoi.graph(), "lbr", imitated=True),
    "delta": juggle.graph,
    "player": lambda: table_tennis.graph(shots=3),
    "walker": lambda: walk.graph(to=(2.0, 0.0, 0.0)),
}


def run_until_moving(simulation, speed):
    """Return the index of the first joint to pass a speed once a goal is under way."""
    servos = simulation.simulator.drivers[0].servos
    simulation.run_for(1.6)
    simulation.run_for(10.0, lambda: np.abs(servos.velocity).max() > speed)
    assert np.abs(servos.velocity).max() > speed
    return int(np.abs(servos.velocity).argmax())


def kill(node):
    node._call = lambda *_: None


@pytest.mark.parametrize(
    ("name", "speed", "lag"),
    [("arm", 0.4, 0.0), ("lagging arm", 0.4, 0.1), ("player", 0.8, 0.0), ("delta", 0.1, 0.0)],
)
def test_a_blocked_joint_ends_in_a_stop_that_names_it(name, speed, lag):
    with Simulation(GRAPHS[name]()) as simulation:
        guard = simulation.nodes["safety_guard"]
        joint = run_until_moving(simulation, speed)
        assert guard.guard.machine.state is GuardState.ARMED
        slot = simulation.simulator.drivers[0].servos.velocity_slots[joint]
        simulation.simulator.model.dof_armature[slot] = 1e6
        simulation.simulator.data.qvel[slot] = 0.0
        simulation.run_for(lag + 0.3)
        assert guard.guard.machine.state is GuardState.STOPPED
        assert (
            f"{guard.guard.robot.joints[joint]} does not follow" in guard.statuses["stop"].message
        )


@pytest.mark.parametrize(("name", "speed"), [("arm", 0.4), ("delta", 0.1), ("walker", 1.0)])
def test_a_goal_ends_naming_a_guard_that_has_died(name, speed):
    with Simulation(GRAPHS[name]()) as simulation:
        run_until_moving(simulation, speed)
        kill(simulation.nodes["safety_guard"])
        simulation.run_for(1.0, lambda: simulation.starters[0].finished)
        [outcome] = simulation.starters[0].outcomes.values()
        assert "the guard is dead" in outcome.result.reason


@pytest.mark.parametrize("name", ["arm", "delta", "player", "walker"])
def test_a_goal_is_refused_naming_a_guard_that_has_died(name):
    with Simulation(GRAPHS[name]()) as simulation:
        guard = simulation.nodes["safety_guard"]
        simulation.run_for(5.0, lambda: guard.guard.armed)
        kill(guard)
        simulation.run_for(1.0, lambda: simulation.starters[0].finished)
        [outcome] = simulation.starters[0].outcomes.values()
        assert "the guard is dead" in outcome.result.reason


def test_the_watchdog_zeroes_a_dead_guards_force_within_50_ms():
    with Simulation(juggle.graph()) as simulation:
        run_until_moving(simulation, 0.1)
        [controller] = simulation.simulator.drivers[0].servos.controllers.values()
        kill(simulation.nodes["safety_guard"])
        simulation.run_for(0.02)
        assert controller.values.any()
        simulation.run_for(0.03)
        assert not controller.values.any()
        assert "guard" in simulation.nodes["force_watchdog"].statuses["fd_controller"].message


@pytest.mark.parametrize("robot", ["humanoid", "ishuro"])
def test_a_walker_that_is_disarmed_in_mid_step_ends_on_both_feet(robot):
    with Simulation(walk.graph(robot, to=(2.0, 0.0, 0.0))) as simulation:
        guard = simulation.nodes["safety_guard"]
        simulation.run_for(10.0, lambda: simulation.simulator.result()["steps"] >= 2)
        simulation.run_for(0.25)
        switch = simulation.starters[0].create_client(SetBool, "safety_guard/arm")
        answer = switch.call_async(SetBool.Request(data=False))
        simulation.run_for(1.0, answer.done)
        assert "once both feet are down" in answer.result().message
        simulation.run_for(5.0)
        assert not guard.guard.armed
        result = simulation.result()
        assert (result["falls"], result["limit_violations"]) == (0, 0)
