"""What ros2_control shows of a simulated robot: joint states out, stock controllers' topics in."""

import itertools
import math
from collections import deque
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from eyehand_core.arrays import Array
from eyehand_core.nodes.gripper_adapter import gripper_controller
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import ERROR, LATCHED, WARN, Node
from eyehand_core.ros.controllers import command_topic, declare_active
from eyehand_core.ros.convert import doubles, set_seconds
from eyehand_core.ros.joints import driver_names
from eyehand_core.ros.trajectories import Trajectory, to_seconds
from eyehand_core.trajectory import Spline
from eyehand_sim.controllers import (
    ROUNDING,
    TICK_RATE,
    SmoothedController,
    TrajectoryController,
    UpdateClock,
)
from eyehand_sim.draws import Draws
from eyehand_sim.imitation import Imitation
from eyehand_sim.nodes._gripper import GripperServer
from eyehand_sim.servos import Servos

DISCONNECTING_MARGIN = math.radians(1.0)


class _Command(NamedTuple):
    """A message that waits out the command delay."""

    heard_at: float
    controller: str
    message: Any


class SimulatedDriver:
    """One robot's topics, under `topics` (such as `far/`). Commands wait out their delay here."""

    def __init__(
        self,
        node: Node[Any],
        servos: Servos,
        random: np.random.Generator,
        topics: str = "",
        draws: Draws | None = None,
    ) -> None:
        draws = draws or Draws()
        self.servos = servos
        self.command_delay = draws.value("command_delay")
        self._command_loss = draws.value("command_loss")
        self._losses = draws.stream("lost commands")
        self.topics = topics
        self.streamed_topics: list[str] = []
        """The command topics on which an armed guard answers every tick."""
        self.connected = True
        """False once an imitated driver has cut its connection to the robot."""
        self.heard_at = dict.fromkeys(servos.controllers, -np.inf)
        """The simulated time of each controller's last command, or of its first point if later."""
        self._node = node
        self._random = random
        self._habits: Imitation = node.settings.imitate
        self._clock = UpdateClock(self._habits.rate)
        self._time = 0.0
        self._inbox: deque[_Command] = deque()
        self._measured = servos.encoders(random)
        self._truth = np.array([servos.position, servos.velocity])

        robot = servos.robot
        names = driver_names(node, robot.joints)
        self._our_names = dict(zip(names, robot.joints, strict=True))
        self._states = node.advertise(JointState, f"{topics}joint_states")
        description = node.advertise(String, f"{topics}robot_description", LATCHED)
        description.publish(String(data=robot.urdf))
        gripper = self._serve_gripper() if self._habits.gripper_action else None
        self._published = np.arange(len(names))
        """The joints that `joint_states` holds."""
        if gripper and self._habits.gripper_rate:
            self._published = np.delete(self._published, servos.members[gripper])
        self._state = JointState(name=[names[joint] for joint in self._published])
        for name, controller in robot.controllers.items():
            if name != gripper:
                kind, topic = command_topic(name, controller.type)
                form = Trajectory if controller.type == "trajectory" else kind
                node.subscribe(form, topics + topic, partial(self._on_command, name))
                declare_active(node, topics + topic)
                if controller.type != "position":
                    self.streamed_topics.append(node.resolve_topic_name(topics + topic))
            if controller.type == "trajectory":
                servos.controllers[name] = self._trajectory_controller(name)

    def begin_tick(self, time: float, delay: float) -> None:
        """Hand over the commands that came `delay` or more ago, and run the controllers."""
        if not self._clock.on_ticks:
            delay -= TICK  # The sample that opens a tick has waited for that tick's end.
        inbox = self._inbox
        while self.connected and inbox and inbox[0].heard_at + delay <= time + ROUNDING:
            command = inbox.popleft()
            try:
                self._deliver(time, command)
            except ValueError as fault:
                self._node.report(command.controller, WARN, f"rejected a command, as {fault}")
        self.servos.begin_tick(time)

    def date_commands(self, time: float) -> None:
        """Take the commands from here to the next tick as heard in the tick that began then."""
        self._time = time

    def publish(self, time: float) -> None:
        """Read the encoders and publish them, which starts the controllers' tick."""
        self._time = time
        if self._habits.disconnects and self.connected:
            self._disconnect_at_limits()
        if not self.connected:
            return
        if self._habits.rate == TICK_RATE:
            self._send(time, self.servos.encoders(self._random))
        else:
            self._send_the_ticks_samples()

    def _trajectory_controller(self, name: str) -> TrajectoryController:
        robot = self.servos.robot
        joints = robot.controllers[name].joints
        home = robot.home[self.servos.members[name]]
        from_desired = self._node.settings.interpolate_from_desired_state
        habits = self._habits
        if habits.lag:
            return SmoothedController(
                joints, home, from_desired=from_desired, rate=habits.rate, lag=habits.lag
            )
        return TrajectoryController(joints, home, from_desired=from_desired, rate=habits.rate)

    def _send(self, time: float, measured: Array) -> None:
        self._measured = measured
        values = doubles(measured.take(self._published, axis=1))
        set_seconds(self._state.header.stamp, time)
        self._state.position = values[: len(self._published)]
        self._state.velocity = values[len(self._published) :]
        self._states.publish(self._state)

    def _send_the_ticks_samples(self) -> None:
        """Publish a faster driver's samples, each with its own stamp and its own noise."""
        start = self._time - TICK
        before = self._truth
        self._truth = np.array([self.servos.position, self.servos.velocity])
        motion = Spline(np.array([start, self._time]), np.array([before, self._truth]))
        clock = self._clock
        times = clock.times(clock.last_until(start) + 1, clock.last_until(self._time))
        for time, state in zip(times.tolist(), motion.sample(times), strict=True):
            noise = self.servos.encoders(self._random) - self._truth
            self._send(time, state[:2] + noise)

    def _disconnect_at_limits(self) -> None:
        servos = self.servos
        limits = servos.robot.limits
        room = np.minimum(servos.position - limits.lower, limits.upper - servos.position)
        at_limit = (room < DISCONNECTING_MARGIN) | (np.abs(servos.velocity) > limits.velocity)
        arms = [arm for arm in servos.controllers.values() if isinstance(arm, TrajectoryController)]
        arm_joints = [joint for arm in arms for joint in arm.joints]
        culprits = [joint for joint in arm_joints if at_limit[servos.robot.joints.index(joint)]]
        if culprits:
            self.connected = False
            self._node.report("connection", ERROR, f"lost: {culprits[0]} has reached a limit")
            for arm in arms:
                arm.halt(self._time)

    def _serve_gripper(self) -> str:
        """Serve the gripper's action in place of its controller's topic, and name that."""
        name = gripper_controller(self.servos.robot)
        [joint] = self.servos.members[name]

        def command(target: float) -> None:
            self._inbox.append(_Command(self._time, name, Float64MultiArray(data=[target])))

        def measure() -> tuple[float, float]:
            return float(self.servos.position[joint]), float(self.servos.velocity[joint])

        GripperServer(self._node, self._habits, command, measure)
        return name

    def _on_command(self, name: str, message: Any) -> None:
        if not self.connected:
            return
        if self._losses.random() >= self._command_loss:
            self._inbox.append(_Command(self._time, name, message))
        self.heard_at[name] = self._time
        if isinstance(message, Trajectory) and message.times_from_start_ns:
            first_point = message.stamp + to_seconds(message.times_from_start_ns[0])
            self.heard_at[name] = max(self._time, first_point - TICK)

    def _deliver(self, time: float, command: _Command) -> None:
        controller = self.servos.controllers[command.controller]
        message = command.message
        if isinstance(controller, TrajectoryController):
            motion = message.spline(message.stamp or time)
            measured = self._measured.take(self.servos.members[command.controller], axis=1)
            joints = list(map(self._our_names.get, message.joints, itertools.repeat("")))
            controller.receive(time, joints, motion, measured)
        else:
            controller.receive(np.array(message.data))
