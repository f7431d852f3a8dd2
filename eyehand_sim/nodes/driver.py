"""What ros2_control shows of a simulated robot: joint states out, stock controllers' topics in."""

import math
from collections import deque
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from eyehand_core.arrays import Array
from eyehand_core.nodes.gripper_adapter import gripper_controller
from eyehand_core.nodes.safety_guard import command_topic
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import ERROR, LATCHED, WARN, Node
from eyehand_core.ros.convert import doubles, from_trajectory, seconds, set_seconds
from eyehand_core.ros.joints import driver_names
from eyehand_core.trajectory import Spline
from eyehand_sim.controllers import SmoothedController, TrajectoryController
from eyehand_sim.imitation import Imitation
from eyehand_sim.nodes._gripper import GripperServer
from eyehand_sim.servos import Servos

TICK_RATE = round(1 / TICK)
DISCONNECTING_MARGIN = math.radians(1.0)
# In periods. With it, a rate that is no multiple of the tick's never has a sample on a tick.
PHASE = 1 / math.pi


class SimulatedDriver:
    """One robot's topics, under `topics` (such as `far/`). Commands wait out their delay here."""

    def __init__(
        self, node: Node[Any], servos: Servos, random: np.random.Generator, topics: str = ""
    ) -> None:
        self.servos = servos
        self.connected = True
        """False once an imitated driver has cut its connection to the robot."""
        self.heard_at = dict.fromkeys(servos.controllers, -np.inf)
        """The simulated time at which each controller last got a command."""
        self._node, self._random = node, random
        self._habits: Imitation = node.settings.imitate
        self._time = 0.0
        self._inbox: deque[tuple[float, str, Any]] = deque()
        self._measured = servos.encoders(random)
        self._truth = np.array([servos.position, servos.velocity])
        robot = servos.robot
        self._state = JointState(name=driver_names(node, robot.joints))
        self._ours = dict(zip(self._state.name, robot.joints, strict=True))
        self._states = node.advertise(JointState, f"{topics}joint_states")
        description = node.advertise(String, f"{topics}robot_description", LATCHED)
        description.publish(String(data=robot.urdf))
        gripper = self._serve_gripper() if self._habits.gripper_action else None
        for name, controller in robot.controllers.items():
            if name != gripper:
                kind, topic = command_topic(name, controller.type)
                node.subscribe(kind, topics + topic, partial(self._on_command, name))
            if self._habits.lag and controller.type == "trajectory":
                servos.controllers[name] = SmoothedController(
                    controller.joints,
                    robot.home[robot.indices(controller.joints)],
                    from_desired=node.settings.interpolate_from_desired_state,
                    lag=self._habits.lag,
                )

    def begin_tick(self, time: float, delay: float) -> None:
        """Hand over the commands that came `delay` or more ago, and sample the controllers."""
        if self._habits.rate % TICK_RATE:
            delay -= TICK  # The sample that opens a tick has waited for that tick's end.
        while self.connected and self._inbox and self._inbox[0][0] + delay <= time + 1e-9:
            _, name, message = self._inbox.popleft()
            try:
                self._deliver(time, name, message)
            except ValueError as fault:
                self._node.report(name, WARN, f"rejected a command, as {fault}")
        self.servos.begin_tick(time)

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

    def _send(self, time: float, measured: Array) -> None:
        self._measured = measured
        set_seconds(self._state.header.stamp, time)
        self._state.position, self._state.velocity = map(doubles, measured)
        self._states.publish(self._state)

    def _send_the_ticks_samples(self) -> None:
        """Publish a faster driver's samples, each with its own stamp and its own noise."""
        rate, start = self._habits.rate, self._time - TICK
        phase = PHASE if rate % TICK_RATE else 0.0
        first, last = (math.floor(time * rate - phase + 1e-6) for time in (start, self._time))
        times = (np.arange(first, last) + 1 + phase) / rate
        before, self._truth = self._truth, np.array([self.servos.position, self.servos.velocity])
        motion = Spline(np.array([start, self._time]), np.array([before, self._truth]))
        for time, state in zip(times.tolist(), motion.sample(times), strict=True):
            self._send(time, state[:2] + self.servos.encoders(self._random) - self._truth)

    def _disconnect_at_limits(self) -> None:
        robot, limits, position = self.servos.robot, self.servos.robot.limits, self.servos.position
        room = np.minimum(position - limits.lower, limits.upper - position)
        passed = (room < DISCONNECTING_MARGIN) | (np.abs(self.servos.velocity) > limits.velocity)
        arms = [c for c in self.servos.controllers.values() if isinstance(c, TrajectoryController)]
        if joints := [j for arm in arms for j in arm.joints if passed[robot.joints.index(j)]]:
            self.connected = False
            self._node.report("connection", ERROR, f"cut, as {joints[0]} has reached a limit")
            for arm in arms:
                arm.halt(self._time)

    def _serve_gripper(self) -> str:
        robot = self.servos.robot
        name = gripper_controller(robot)
        [joint] = robot.indices(robot.controllers[name].joints)
        GripperServer(
            self._node,
            self._habits,
            lambda target: self._inbox.append((self._time, name, Float64MultiArray(data=[target]))),
            lambda: (float(self.servos.position[joint]), float(self.servos.velocity[joint])),
        )
        return name

    def _on_command(self, name: str, message: Any) -> None:
        if self.connected:
            self.heard_at[name] = self._time
            self._inbox.append((self._time, name, message))

    def _deliver(self, time: float, name: str, message: Any) -> None:
        controller = self.servos.controllers[name]
        if isinstance(controller, TrajectoryController):
            motion = from_trajectory(message, seconds(message.header.stamp) or time)
            measured = self._measured.take(self.servos.members[name], axis=1)
            joints = list(map(self._ours.get, message.joint_names, repeat("")))
            controller.receive(time, joints, motion, measured)
        else:
            controller.receive(np.array(message.data))
