"""What the graph sees of soft motors: a trajectory controller, and joint states with efforts."""

from collections.abc import Callable
from typing import Any

from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from eyehand_core.errors import InputError
from eyehand_core.motors.loop import MotorLoop, MotorMode, TickSampler
from eyehand_core.motors.profile import MotorSample
from eyehand_core.robot import Robot
from eyehand_core.ros.base import ERROR, OK, WARN, Node
from eyehand_core.ros.controllers import command_topic, declare_active
from eyehand_core.ros.convert import doubles, from_trajectory, seconds, set_seconds
from eyehand_core.ros.joints import driver_names


class MotorController:
    """Serves `loop` under `topics`. It says that it is active only while the loop follows."""

    def __init__(
        self,
        node: Node[Any],
        robot: Robot,
        topics: str = "",
        on_trajectory: Callable[[], None] = lambda: None,
    ) -> None:
        if [controller.type for controller in robot.controllers.values()] != ["trajectory"]:
            raise InputError(f"{robot.path}: controllers: motors need one, of the type trajectory")
        [self._name] = robot.controllers
        self._node = node
        self._on_trajectory = on_trajectory
        self.loop = MotorLoop(robot)
        self._sampler = TickSampler()
        names = driver_names(node, robot.joints)
        self._our_names = dict(zip(names, robot.joints, strict=True))
        self._state = JointState(name=names)
        self._states = node.advertise(JointState, f"{topics}joint_states")
        kind, topic = command_topic(self._name, "trajectory")
        self.topic = topics + topic
        node.subscribe(kind, self.topic, self._receive)
        self._active = declare_active(node, self.topic, active=False)
        self._shown_mode: MotorMode | None = None

    def publish(self, sample: MotorSample, before: Callable[[], None] = lambda: None) -> None:
        """Take a sample. If it begins a control tick, call `before` and publish the joints."""
        tick = self._sampler.add(sample)
        if tick is None:
            return
        self.show_mode()
        before()
        assert tick.effort is not None
        set_seconds(self._state.header.stamp, tick.time)
        self._state.position = doubles(tick.position)
        self._state.velocity = doubles(tick.velocity)
        self._state.effort = doubles(tick.effort)
        self._states.publish(self._state)

    def show_mode(self) -> None:
        """Tell the guard and the diagnostics of a new mode."""
        loop = self.loop
        if loop.mode is self._shown_mode:
            return
        self._shown_mode = loop.mode
        self._active.publish(Bool(data=loop.mode is MotorMode.FOLLOWING))
        level = ERROR if loop.fault else OK
        message = f"{loop.mode}, as {loop.fault}" if loop.fault else str(loop.mode)
        self._node.report("motors", level, message, latency=round(loop.latency, 4))

    def _receive(self, message: JointTrajectory) -> None:
        self._on_trajectory()
        joints = [self._our_names.get(name, "") for name in message.joint_names]
        try:
            start = seconds(message.header.stamp) or self.loop.next_time
            self.loop.receive(joints, from_trajectory(message, start))
        except ValueError as fault:
            self._node.report(self._name, WARN, f"rejected a command, as {fault}")
