"""Robots on the real ros2_control with mock hardware, and eyehand launched against them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import rclpy
from ament_index_python import get_package_prefix
from control_msgs.msg import JointTrajectoryControllerState
from controller_manager_msgs.srv import SetHardwareComponentState, SwitchController
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from eyehand_msgs.action import MoveArm
from lifecycle_msgs.msg import State
from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String
from std_srvs.srv import SetBool

from eyehand.runtime.domain import PrivateDomain
from eyehand_core.dds import control_environment
from eyehand_core.robot import load_robot
from eyehand_core.scheduling import may_take_priority

IIWA = load_robot("iiwa14")
ARM_JOINTS = list(IIWA.controllers["arm_controller"].joints)
ARM_LIMITS = IIWA.limits[IIWA.indices(ARM_JOINTS)]
ARM = "joint_trajectory_controller"
GRIPPER = "forward_position_controller"
BROADCASTER_TYPE = "joint_state_broadcaster/JointStateBroadcaster"
TRAJECTORY_TYPE = "joint_trajectory_controller/JointTrajectoryController"
FORWARD_TYPE = "forward_command_controller/ForwardCommandController"
LAUNCH_FOLDER = Path(__file__).parents[2] / "launch"
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PATIENCE_S = 120.0
POLL_S = 0.02
RESTING_SPEED_RAD_S = 1e-6
# As docs/ros2_control.md advises. The manager's control loop takes 50 by itself.
MANAGER_PRIORITY = 45
GUARD_PRIORITY = 40
REAL_TIME = may_take_priority(MANAGER_PRIORITY)


def robot_description(robot, positions, commanded, *, blocked=False):
    """Return a robot's URDF with mock hardware, which takes the `commanded` interfaces."""
    urdf = ElementTree.fromstring(robot.urdf)
    system = ElementTree.SubElement(urdf, "ros2_control", name="mock", type="system")
    hardware = ElementTree.SubElement(system, "hardware")
    ElementTree.SubElement(hardware, "plugin").text = "mock_components/GenericSystem"
    # It then works out the velocity from the commanded positions.
    dynamics = ElementTree.SubElement(hardware, "param", name="calculate_dynamics")
    dynamics.text = "true" if "position" in commanded else "false"
    ElementTree.SubElement(hardware, "param", name="disable_commands").text = str(blocked).lower()
    for name, position in zip(robot.joints, positions, strict=True):
        joint = ElementTree.SubElement(system, "joint", name=name)
        for interface in commanded:
            ElementTree.SubElement(joint, "command_interface", name=interface)
        for interface, value in (("position", position), ("velocity", 0.0), ("effort", 0.0)):
            state = ElementTree.SubElement(joint, "state_interface", name=interface)
            ElementTree.SubElement(state, "param", name="initial_value").text = str(value)
    return ElementTree.tostring(urdf, encoding="unicode")


def executable(package, name):
    return Path(get_package_prefix(package), "lib", package, name)


def nanoseconds(time):
    return time.sec * 10**9 + time.nanosec


@dataclass(frozen=True)
class Output:
    """The positions that the arm's controller wrote to the hardware, a row for each update.

    Speed and acceleration are divided differences, which cannot exceed the true peak however
    uneven the updates are.
    """

    times: np.ndarray
    """In s, on the clock by which the controller samples its trajectory."""
    positions: np.ndarray

    @classmethod
    def of(cls, serialized):
        states = [deserialize_message(raw, JointTrajectoryControllerState) for raw in serialized]
        # The stamp is read microseconds apart from that clock, which would show at 1 kHz.
        times = np.array(
            [
                nanoseconds(state.header.stamp)
                - nanoseconds(state.feedback.time_from_start)
                + nanoseconds(state.reference.time_from_start)
                for state in states
            ]
        )
        return cls((times - times[0]) / 1e9, np.array([s.output.positions for s in states]))

    @property
    def velocities(self):
        return np.diff(self.positions, axis=0) / np.diff(self.times)[:, None]

    @property
    def accelerations(self):
        midpoints = (self.times[1:] + self.times[:-1]) / 2
        return np.diff(self.velocities, axis=0) / np.diff(midpoints)[:, None]

    @property
    def speed_share(self):
        """The greatest speed, as a share of its joint's limit."""
        return np.max(np.abs(self.velocities) / ARM_LIMITS.velocity)

    @property
    def acceleration_share(self):
        return np.max(np.abs(self.accelerations) / ARM_LIMITS.acceleration)

    @property
    def position_margin(self):
        """The least distance from a limit, in rad."""
        return min(
            np.min(self.positions - ARM_LIMITS.lower), np.min(ARM_LIMITS.upper - self.positions)
        )

    @property
    def ends_at_rest(self):
        return np.abs(self.velocities[-10:]).max() < RESTING_SPEED_RAD_S


class MockRobot(ExitStack):
    """The controller manager in a private DDS domain, and a node that operates and watches it."""

    def __init__(self, folder, rate, urdf, controller_types):
        super().__init__()
        self.folder = folder
        self._urdf = urdf
        self._controller_types = {"joint_state_broadcaster": BROADCASTER_TYPE} | controller_types
        # The manager must enforce no limit itself, which would hide faults.
        manager = {"update_rate": rate, "enforce_command_limits": False}
        manager |= {f"{name}.type": kind for name, kind in self._controller_types.items()}
        self.parameters = {"controller_manager": manager}
        """By node; a test may change them before `start`."""
        self.armed = False
        self.complaints = []
        """The text of each of eyehand's warnings and errors on `diagnostics`."""
        self._parameter_file = folder / "controllers.yaml"
        self._sound = set()

    def start(self):
        """Start the manager, with no controller yet."""
        domain = self.enter_context(closing(PrivateDomain()))
        homes = {"ROS_HOME": str(self.folder), "ROS_LOG_DIR": str(self.folder)}
        self.enter_context(mock.patch.dict(os.environ, domain.environment | homes))
        self._join_graph()
        content = {node: {"ros__parameters": own} for node, own in self.parameters.items()}
        self._parameter_file.write_text(json.dumps(content, indent=1))
        manager = executable("controller_manager", "ros2_control_node")
        urgently = ["chrt", "--fifo", str(MANAGER_PRIORITY)] if REAL_TIME else []
        arguments = "--ros-args", "--params-file", self._parameter_file
        transports = control_environment(rclpy.get_rmw_implementation_identifier())
        self.run("manager", *urgently, manager, *arguments, environment=transports)

    def spawn(self, *arguments):
        """Run the spawner: by default, to activate every controller."""
        spawner = executable("controller_manager", "spawner")
        arguments = arguments or self._controller_types
        spawning = self.run("spawner", spawner, *arguments, "--param-file", self._parameter_file)
        self.wait_until(lambda: spawning.poll() is not None)
        assert spawning.returncode == 0, self.log("spawner") + self.log("manager")

    def _join_graph(self):
        context = Context()
        rclpy.init(context=context, signal_handler_options=SignalHandlerOptions.NO)
        self.callback(context.shutdown)
        self.node = rclpy.create_node("operator", context=context)
        self.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        # Or it would keep the description's publisher alive, for the next test's manager to read.
        self.callback(self._executor.shutdown)
        description = self.node.create_publisher(String, "robot_description", LATCHED)
        description.publish(String(data=self._urdf))
        self.node.create_subscription(Bool, "safety_guard/armed", self._on_armed, LATCHED)
        self.node.create_subscription(DiagnosticArray, "diagnostics", self._on_diagnostics, 100)

    def run(self, name, *command, environment=None):
        """Start a program, which ends with the robot. Its output is `log(name)`."""
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                ["setpriv", "--pdeathsig", "TERM", *command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONUNBUFFERED": "1"} | (environment or {}),
            )
        self.callback(process.wait, PATIENCE_S)
        self.callback(process.send_signal, signal.SIGINT)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def launch_task(self, task, owner, *arguments):
        """Launch a task's nodes, and wait until its `owner` and the guard get joint states."""
        file = LAUNCH_FOLDER / f"{task}.launch.py"
        priority = f"priority:={GUARD_PRIORITY if REAL_TIME else 0}"
        self.run("launch", "ros2", "launch", file, "sim:=none", priority, *arguments)
        ready = {f"{node}: joint_states" for node in (owner, "safety_guard")}
        self.wait_until(lambda: ready <= self._sound)

    def kill_guard(self):
        """Send the guard SIGKILL, and return the wall clock's time just before."""
        started = re.search(
            r"safety_guard-\d+\]: process started with pid \[(\d+)", self.log("launch")
        )
        now = time.time()
        os.kill(int(started[1]), signal.SIGKILL)
        return now

    def wait(self, seconds, until=lambda: False):
        """Serve the operator's node, and return whether `until` came true in time."""
        end = time.monotonic() + seconds
        while not until():
            if time.monotonic() > end:
                return False
            self._executor.spin_once(POLL_S)
        return True

    def wait_until(self, condition):
        assert self.wait(PATIENCE_S, condition), f"timed out; the logs are in {self.folder}"

    def result_of(self, future):
        self.wait_until(future.done)
        return future.result()

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.wait_until(client.service_is_ready)
        return self.result_of(client.call_async(kind.Request(**fields)))

    def switch(self, *, activate=(), deactivate=()):
        answer = self.call(
            SwitchController,
            "controller_manager/switch_controller",
            activate_controllers=activate,
            deactivate_controllers=deactivate,
            strictness=SwitchController.Request.STRICT,
        )
        assert answer.ok

    def try_to_arm(self, seconds):
        """Ask until the guard arms or the time is up, and return its last answer."""
        end = time.monotonic() + seconds
        while True:
            answer = self.call(SetBool, "safety_guard/arm", data=True)
            if answer.success or time.monotonic() > end:
                return answer
            self.wait(0.3)

    def arm(self):
        answer = self.try_to_arm(10.0)
        assert answer.success, answer.message
        self.wait(0.5)

    def set_hardware_state(self, label):
        service = "controller_manager/set_hardware_component_state"
        assert self.call(
            SetHardwareComponentState, service, name="mock", target_state=State(label=label)
        ).ok

    def set_stop(self, stopped):
        assert self.call(SetBool, "safety_guard/stop", data=stopped).success

    def ask_doctor(self, *arguments):
        """Return the findings of `eyehand doctor`."""
        doctor = self.run("doctor", sys.executable, "-m", "eyehand", "doctor", "--json", *arguments)
        self.wait_until(lambda: doctor.poll() is not None)
        return json.loads(self.log("doctor"))["findings"]

    def _on_armed(self, message):
        self.armed = message.data

    def _on_diagnostics(self, message):
        for status in message.status:
            text = f"{status.name}: {status.message}"
            if status.level == DiagnosticStatus.OK:
                self._sound.add(status.name)
            elif text not in self.complaints and not text.startswith("controller_manager"):
                self.complaints.append(text)


class MockArm(MockRobot):
    """An iiwa at home, with the controllers of the driver profile `ros2_control`."""

    def __init__(self, folder, rate, *, blocked=False):
        urdf = robot_description(IIWA, IIWA.home, ("position", "velocity"), blocked=blocked)
        super().__init__(folder, rate, urdf, {ARM: TRAJECTORY_TYPE, GRIPPER: FORWARD_TYPE})
        self.parameters[ARM] = {
            "joints": ARM_JOINTS,
            "command_interfaces": ["position"],
            "state_interfaces": ["position", "velocity"],
            "interpolate_from_desired_state": True,
        }
        self.parameters[GRIPPER] = {"joints": ["finger_left"], "interface_name": "position"}
        self._states = []

    def launch(self, *arguments):
        """Launch the nodes that move the arm."""
        without = "without:=hanoi_perception,hanoi_sequencer"
        self.launch_task("hanoi", "arm_mover", "driver:=ros2_control", without, *arguments)
        self._mover = ActionClient(self.node, MoveArm, "move_arm")
        self.callback(self._mover.destroy)
        self.wait_until(self._mover.server_is_ready)

    def move(self, position=None):
        """Send the tool to a position, pointing down, or else home. Return the result's future."""
        goal = MoveArm.Goal(home=position is None)
        if position:
            target = goal.target
            target.position.x, target.position.y, target.position.z = position
            target.orientation.y = 1.0
            target.orientation.w = 0.0
        handle = self.result_of(self._mover.send_goal_async(goal))
        assert handle.accepted
        return handle.get_result_async()

    def record(self):
        """Begin to record each update of the arm's controller."""
        kind = JointTrajectoryControllerState
        topic = f"{ARM}/controller_state"
        self.node.create_subscription(kind, topic, self._states.append, 2000, raw=True)
        self.wait_until(lambda: len(self._states) > 1)

    def take_output(self):
        """Return what has been recorded since the last call."""
        output = Output.of(self._states)
        del self._states[:-2]  # So that no difference is lost between two calls.
        return output

    def wait_for_speed(self, speed):
        """Wait until a joint moves faster than `speed`, in rad/s."""

        def is_fast():
            self.wait(POLL_S)  # A look after each message would fall behind a controller at 1 kHz.
            return np.abs(Output.of(self._states[-2:]).velocities).max() > speed

        assert self.wait(5.0, is_fast), self.complaints


class MockDelta(MockRobot):
    """A delta that is stuck near the top of its workspace, so that it is pushed down all along."""

    def __init__(self, folder, rate):
        delta = load_robot("delta")
        urdf = robot_description(delta, (0.0, 0.0, 0.09), ("effort",))
        super().__init__(folder, rate, urdf, {"fd_controller": FORWARD_TYPE})
        self.parameters["fd_controller"] = {"joints": delta.joints, "interface_name": "effort"}
        self._states = []

    def launch(self):
        """Launch the nodes that drive the delta, and begin to record its force."""
        self.launch_task("juggle", "juggle_controller", "without:=ball_tracker")
        self.node.create_subscription(
            JointState, "joint_states", self._states.append, 2000, raw=True
        )

    def forces(self):
        """Return each update's time, in s of the wall clock, and the force written, in N."""
        states = [deserialize_message(raw, JointState) for raw in self._states]
        times = np.array([nanoseconds(state.header.stamp) / 1e9 for state in states])
        return times, np.linalg.norm([state.effort for state in states], axis=1)
