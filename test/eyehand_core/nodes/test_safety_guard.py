import numpy as np
import pytest
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from eyehand.graph import NodeSpec
from eyehand.graphs import juggle
from eyehand.simulation import Simulation
from eyehand_core.errors import InputError
from eyehand_core.guard.guard import GuardSettings
from eyehand_core.nodes.base import ERROR, WARN, Node
from eyehand_core.nodes.convert import to_stamp
from eyehand_core.nodes.joints import ReferenceOutlet
from eyehand_core.trajectory import Spline

pytestmark = pytest.mark.nodes
GUARD = NodeSpec("eyehand_core.nodes.safety_guard")


class Driver(Node):
    Parameters = GuardSettings


class Bench:
    def __init__(self, runner, robot):
        self.runner, self.robot, self.commands = runner, robot, []
        self.guard = runner.add(GUARD, {})
        self.driver = driver = runner.add(NodeSpec("driver"), {}, Driver)
        self.states = driver.advertise(JointState, "joint_states")
        self.reference = ReferenceOutlet(driver, robot, "stroke_planner")
        topic = "joint_trajectory_controller/joint_trajectory"
        driver.subscribe(JointTrajectory, topic, self.commands.append)
        self.client = driver.create_client(SetBool, "safety_guard/arm")
        runner.connect()

    def run(self, ticks, clock_offset=0.0, goal=None):
        def sense():
            state = JointState(
                name=self.robot.joints[::-1], position=self.robot.home[::-1].tolist()
            )
            state.header.stamp = to_stamp(self.runner.time + clock_offset)
            self.states.publish(state)
            if goal is not None:
                pose = np.full(len(self.reference.joints), goal)
                self.reference.send(self.runner.time, Spline.at_rest(0.0, pose))

        for _ in range(ticks):
            self.runner.tick(sense)

    def arm(self):
        answer = self.client.call_async(SetBool.Request(data=True))
        self.driver.wake()
        self.runner.settle()
        return answer.result()


@pytest.fixture
def bench(lockstep, humanoid):
    return Bench(lockstep, humanoid)


def test_commands_flow_only_while_armed_and_fed(bench):
    assert bench.arm().message == "no fresh joint states"
    bench.run(5, goal=0.0)
    assert not bench.commands
    assert bench.arm().success
    bench.run(30, goal=0.0)
    assert len(bench.commands) == 30
    for _ in range(20):
        bench.runner.tick()
    assert "joint states stopped" in bench.guard.statuses["state"].message
    bench.run(5, goal=0.0)
    assert len(bench.commands) == 30


def test_a_silent_or_broken_owner_is_named_and_its_joints_stop(bench):
    bench.run(2)
    bench.arm()
    bench.run(25, goal=0.0)
    assert any(bench.commands[-1].points[0].velocities)
    bench.run(20)
    assert bench.guard.statuses["stroke_planner"].level == WARN
    bench.run(2, goal=np.nan)
    assert bench.guard.statuses["stroke_planner"].level == ERROR
    assert not any(bench.commands[-1].points[0].velocities)


def test_a_force_driven_robot_is_braked_before_it_is_let_go():
    with Simulation(juggle.graph()) as simulation:
        guard, servos = simulation.nodes["safety_guard"], simulation.simulator.drivers[0].servos
        simulation.run_for(60, lambda: np.linalg.norm(servos.velocity) > 0.3)
        assert np.linalg.norm(servos.velocity) > 0.3
        guard._on_arm(SetBool.Request(data=False), SetBool.Response())
        simulation.run_for(1, lambda: not guard.guard.armed)
        assert not guard.guard.armed
        assert np.linalg.norm(servos.velocity) < 0.02


def test_wall_clock_stamps_are_named(bench):
    bench.run(2, clock_offset=1.7e9)
    assert "wall clock but this node is on the simulated" in bench.guard.statuses["clock"].message
    assert not bench.arm().success


def test_parameters_are_checked_at_start_and_when_changed(bench):
    with pytest.raises(InputError, match="did you mean 'speed_scale'"):
        bench.runner.add(NodeSpec(GUARD.module, namespace="other"), {"speed_scal": 0.5})
    refused, taken = bench.guard.set_parameters(
        [Parameter("speed_scale", value=7.0), Parameter("state_timeout", value=1)]
    )
    assert "speed_scale is 7.0" in refused.reason
    assert taken.successful
    assert bench.guard.guard.settings.state_timeout == 1.0
