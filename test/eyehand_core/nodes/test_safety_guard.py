import dataclasses

import numpy as np
import pytest
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from eyehand.runtime.graph import NodeSpec
from eyehand_core.errors import InputError
from eyehand_core.guard.guard import GuardSettings
from eyehand_core.ros.base import ERROR, LATCHED, WARN, Node
from eyehand_core.ros.controllers import declare_active
from eyehand_core.ros.convert import to_stamp
from eyehand_core.ros.guard_link import GuardLink
from eyehand_core.ros.joints import ReferenceOutlet
from eyehand_core.trajectory import Spline

pytestmark = pytest.mark.nodes
GUARD = NodeSpec("eyehand_core.nodes.safety_guard")
COMMANDS = "joint_trajectory_controller/joint_trajectory"
FIRST_NEW = -3  # The first point after the splice.
SERVICES = ("arm", "stop")


class Driver(Node):
    Parameters = GuardSettings


class Bench:
    def __init__(self, runner, robot, active=True):
        self.runner, self.robot, self.commands = runner, robot, []
        self.guard = runner.add(GUARD, {"check_following": False})
        self.driver = driver = runner.add(NodeSpec("driver"), {}, Driver)
        self.states = driver.advertise(JointState, "joint_states")
        self.reference = ReferenceOutlet(driver, robot, "stroke_planner")
        self.balance = ReferenceOutlet(driver, robot, "balance_controller")
        self.interlock = driver.advertise(String, "interlock", LATCHED)
        self.stepping = driver.advertise(Bool, "stepping", LATCHED)
        driver.subscribe(JointTrajectory, COMMANDS, self.commands.append)
        self.active = declare_active(driver, COMMANDS) if active else None
        self.clients = {n: driver.create_client(SetBool, f"safety_guard/{n}") for n in SERVICES}
        self.enabled = []
        self.link = GuardLink(driver, self.enabled.append)
        runner.connect()

    def run(self, ticks, clock_offset=0.0, goal=None, legs=False, states=True):
        def sense():
            state = JointState(
                name=self.robot.joints[::-1], position=self.robot.home[::-1].tolist()
            )
            state.header.stamp = to_stamp(self.runner.time + clock_offset)
            if states:
                self.states.publish(state)
            if legs:
                home = self.robot.home[self.robot.indices(self.balance.joints)]
                sway = 0.05 * np.sin(self.runner.time)
                self.balance.send(self.runner.time, Spline.at_rest(0.0, home + sway))
            if goal is not None:
                pose = np.full(len(self.reference.joints), goal)
                self.reference.send(self.runner.time, Spline.at_rest(0.0, pose))

        for _ in range(ticks):
            self.runner.tick(sense)

    def call(self, service, data):
        answer = self.clients[service].call_async(SetBool.Request(data=data))
        self.driver.wake()
        self.runner.settle()
        return answer.result()

    def arm(self):
        return self.call("arm", data=True)

    def get_moving(self):
        self.run(2)
        self.arm()
        self.run(25, goal=0.0, legs=True)
        assert self.moving() == {"stroke_planner", "balance_controller"}

    def moving(self):
        speeds = np.array(self.commands[-1].points[FIRST_NEW].velocities)
        return {o for o, js in self.robot.owners.items() if speeds[self.robot.indices(js)].any()}


@pytest.fixture
def bench(lockstep, humanoid):
    return Bench(lockstep, humanoid)


def test_commands_flow_only_while_armed_and_fed(bench):
    assert bench.arm().message == "no fresh joint states"
    bench.run(5, goal=0.0)
    assert not bench.commands
    assert bench.arm().success
    bench.run(30, goal=0.0)
    assert len(bench.commands) == 1 + 11  # The take-over is sent once.
    for _ in range(20):
        bench.runner.tick()
    assert "joint states stopped" in bench.guard.statuses["state"].message
    assert not any(bench.commands[-1].points[-1].velocities)
    bench.commands.clear()
    bench.run(5, goal=0.0)
    assert not bench.commands


def test_a_silent_or_broken_owner_is_named_and_its_joints_stop(bench):
    bench.run(2)
    bench.arm()
    bench.run(25, goal=0.0)
    assert any(bench.commands[-1].points[FIRST_NEW].velocities)
    bench.run(20)
    assert bench.guard.statuses["stroke_planner"].level == WARN
    bench.run(2, goal=np.nan)
    assert bench.guard.statuses["stroke_planner"].level == ERROR
    assert not any(bench.commands[-1].points[FIRST_NEW].velocities)


def test_a_stop_is_latched_and_spares_balance_but_disarming_does_not(bench):
    bench.get_moving()
    bench.call("stop", data=True)
    assert bench.arm().message == "armed, but stopped"
    bench.run(20, goal=0.0, legs=True)
    assert bench.moving() == {"balance_controller"}
    assert bench.enabled == [False, True, False]
    assert bench.reference.held
    bench.call("stop", data=False)
    assert bench.enabled[-1]
    bench.call("arm", data=False)
    bench.commands.clear()
    bench.run(3, goal=0.0, legs=True)
    assert not bench.commands


@pytest.mark.parametrize("at_once", [False, True])
def test_disarming_waits_for_the_step_to_end_unless_asked_twice(bench, at_once):
    bench.get_moving()
    bench.stepping.publish(Bool(data=True))
    assert "once both feet are down" in bench.call("arm", data=False).message
    bench.run(40, goal=0.0, legs=True)
    assert bench.moving() == {"balance_controller"}
    assert bench.link.armed
    assert bench.arm().message == "still braking"
    if at_once:
        assert bench.call("arm", data=False).message == "disarmed"
    else:
        bench.stepping.publish(Bool(data=False))
        bench.run(1, legs=True)
    assert not bench.link.armed


def test_a_listener_that_is_not_known_to_be_active_is_no_controller(lockstep, humanoid):
    bench = Bench(lockstep, humanoid, active=False)
    bench.run(2)
    assert f"no controller listens on /{COMMANDS}" in bench.arm().message


def test_a_driver_that_turns_inactive_disarms_the_guard(bench):
    bench.get_moving()
    bench.active.publish(Bool(data=False))
    bench.run(1)
    assert "is inactive" in bench.guard.statuses["state"].message
    assert not bench.link.armed
    assert "is inactive" in bench.arm().message


def test_an_interlock_or_a_lost_balance_controller_brakes_the_task(bench):
    bench.get_moving()
    bench.interlock.publish(String(data="IMU is silent"))
    bench.run(15, goal=0.0, legs=True)
    assert bench.moving() == {"balance_controller"}
    assert "IMU is silent" in bench.guard.statuses["stroke_planner"].message
    bench.interlock.publish(String())
    bench.run(10, goal=0.0)
    assert "balance_controller has stopped" in bench.guard.statuses["stroke_planner"].message


def test_a_step_may_end_without_joint_states(bench):
    bench.get_moving()
    bench.stepping.publish(Bool(data=True))
    bench.run(50, goal=0.0, legs=True, states=False)
    assert bench.moving() == {"balance_controller"}
    assert bench.guard.guard.armed
    bench.stepping.publish(Bool(data=False))
    bench.run(1, legs=True, states=False)
    assert "joint states stopped" in bench.guard.statuses["state"].message


def test_two_sources_of_one_reference_are_refused(bench):
    bench.get_moving()
    rival = ReferenceOutlet(bench.driver, bench.robot, "stroke_planner")
    for _ in range(15):
        bench.run(1, goal=0.0, legs=True)
        rival.send(bench.runner.time, Spline.at_rest(0.0, np.ones(len(rival.joints))))
        bench.runner.settle()
    assert bench.moving() == {"balance_controller"}
    assert "two sources" in bench.guard.statuses["stroke_planner"].message


def test_another_commander_of_the_controller_is_refused(bench):
    bench.get_moving()
    bench.driver.advertise(JointTrajectory, COMMANDS)
    bench.run(100, legs=True)
    assert "driver also publishes" in bench.guard.statuses["stop"].message
    assert not bench.call("stop", data=False).success
    bench.call("arm", data=False)
    assert "driver also publishes" in bench.arm().message


@pytest.mark.parametrize(("offset", "cause"), [(-0.04, "40 ms late"), (0.2, "clock is ahead")])
def test_a_driver_on_another_hosts_clock_is_refused(bench, offset, cause):
    bench.run(10, clock_offset=offset)
    assert cause in bench.arm().message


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


@pytest.mark.parametrize(
    "name",
    [field.name for field in dataclasses.fields(GuardSettings) if type(field.default) is float],
)
def test_every_setting_has_a_range_at_start_and_live(bench, name):
    with pytest.raises(InputError, match=f"{name} is 25: expected"):
        bench.runner.add(NodeSpec(GUARD.module, namespace="other"), {name: 25})
    [answer] = bench.guard.set_parameters([Parameter(name, value=25)])
    assert f"{name} is 25: expected" in answer.reason
