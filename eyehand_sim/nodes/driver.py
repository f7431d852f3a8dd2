"""What ros2_control shows of a simulated robot: joint states out, stock controllers' topics in."""

from collections import deque
from functools import partial
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from eyehand_core.nodes.base import LATCHED, WARN, Node
from eyehand_core.nodes.convert import doubles, from_trajectory, seconds, set_seconds
from eyehand_core.nodes.safety_guard import command_topic
from eyehand_sim.controllers import TrajectoryController
from eyehand_sim.servos import Servos


class Driver:
    """One robot's topics, under `topics` (such as `far/`). Commands wait out their delay here."""

    def __init__(
        self, node: Node[Any], servos: Servos, random: np.random.Generator, topics: str = ""
    ) -> None:
        self.servos = servos
        self.heard_at = dict.fromkeys(servos.controllers, -np.inf)
        """The simulated time at which each controller last got a command."""
        self._node, self._random = node, random
        self._time = 0.0
        self._inbox: deque[tuple[float, str, Any]] = deque()
        self._measured = servos.encoders(random)
        self._state = JointState(name=list(servos.robot.joints))
        self._states = node.advertise(JointState, f"{topics}joint_states")
        description = node.advertise(String, f"{topics}robot_description", LATCHED)
        description.publish(String(data=servos.robot.urdf))
        for name, controller in servos.robot.controllers.items():
            kind, topic = command_topic(name, controller.type)
            node.subscribe(kind, topics + topic, partial(self._on_command, name))

    def begin_tick(self, time: float, delay: float) -> None:
        """Hand over the commands that came `delay` or more ago, and sample the controllers."""
        while self._inbox and self._inbox[0][0] + delay <= time + 1e-9:
            _, name, message = self._inbox.popleft()
            try:
                self._deliver(time, name, message)
            except ValueError as fault:
                self._node.report(name, WARN, f"rejected a command, as {fault}")
        self.servos.begin_tick(time)

    def publish(self, time: float) -> None:
        """Read the encoders and publish them, which starts the controllers' tick."""
        self._time = time
        self._measured = self.servos.encoders(self._random)
        set_seconds(self._state.header.stamp, time)
        self._state.position, self._state.velocity = map(doubles, self._measured)
        self._states.publish(self._state)

    def _on_command(self, name: str, message: Any) -> None:
        self.heard_at[name] = self._time
        self._inbox.append((self._time, name, message))

    def _deliver(self, time: float, name: str, message: Any) -> None:
        controller = self.servos.controllers[name]
        if isinstance(controller, TrajectoryController):
            motion = from_trajectory(message, seconds(message.header.stamp) or time)
            measured = self._measured[:, self.servos.robot.indices(controller.joints)]
            controller.receive(time, message.joint_names, motion, measured)
        else:
            controller.receive(np.array(message.data))
