"""Simulated soft motors: behind the bridge's own loop, or behind the maker's messages."""

from typing import Any

import numpy as np
from std_msgs.msg import String

from eyehand_core.arrays import Array
from eyehand_core.humanoid import IMU_RATE, IMU_XYZW
from eyehand_core.motors.profile import MOTOR_PERIOD_S, MotorCommand, MotorSample
from eyehand_core.motors.unitree import PITCH_AND_ROLL, MotorSlots, checksum, unitree_messages
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import LATCHED, WARN, Node
from eyehand_core.ros.motors import MotorController
from eyehand_sim.draws import Draws
from eyehand_sim.motors import Motors
from eyehand_sim.servos import ROUNDING

# What the imitated robot says of its model, and expects to be told back.
MODE_MACHINE = 5


class MotorDriver:
    """Samples the motors, and lets each command wait out its delay or be lost."""

    connected = True

    def __init__(
        self,
        node: Node[Any],
        motors: Motors,
        random: np.random.Generator,
        topics: str,
        draws: Draws,
    ) -> None:
        self.servos = motors
        self.command_delay = draws.value("command_delay")
        self._command_loss = draws.value("command_loss")
        self._losses = draws.stream("lost commands")
        self.topics = topics
        self.streamed_topics: list[str] = []
        """The command topics on which an armed guard answers every tick."""
        self.heard_at = dict.fromkeys(motors.controllers, -np.inf)
        """The simulated time of the last tick that has been answered."""
        self._node = node
        self._random = random
        self._time = 0.0
        description = node.advertise(String, f"{topics}robot_description", LATCHED)
        description.publish(String(data=motors.robot.urdf))
        self._connect()

    def begin_tick(self, time: float, delay: float) -> None:
        """Run the motors' commands through a tick. Each has been given its delay already."""
        del delay
        self.servos.begin_tick(time)

    def date_commands(self, time: float) -> None:
        """Take the commands from here to the next tick as heard in the tick that began then."""
        self._time = time

    def publish(self, time: float) -> None:
        """Send the tick's samples, the last of which starts the controllers' tick."""
        self._time = time
        for sample in self.servos.samples(time, self._random):
            self._send(sample)

    def _connect(self) -> None:
        raise NotImplementedError

    def _send(self, sample: MotorSample) -> None:
        raise NotImplementedError

    def _command(self, sent_at: float, command: MotorCommand) -> None:
        if self._losses.random() >= self._command_loss:
            self.servos.send(sent_at + self.command_delay, command)

    def _note_answer(self) -> None:
        self.heard_at = dict.fromkeys(self.heard_at, self._time)


class BridgedDriver(MotorDriver):
    """Runs the bridge's loop itself, so that it needs no messages of the maker's."""

    def _connect(self) -> None:
        robot = self.servos.robot
        self._controller = MotorController(self._node, robot, self.topics, self._note_answer)
        self._controller.loop.hold_home()
        self.streamed_topics.append(self._node.resolve_topic_name(self._controller.topic))

    def _send(self, sample: MotorSample) -> None:
        command = self._controller.loop.command(sample)
        if command:
            self._command(sample.time, command)
        self._controller.publish(sample)


class UnitreeDriver(MotorDriver):
    """Publishes `lowstate`, and heeds a `lowcmd` whose checksum and modes are right."""

    def _connect(self) -> None:
        messages = unitree_messages()
        node = self._node
        robot = self.servos.robot
        self._slots = MotorSlots(robot, node.settings.imitate.motors or robot.joints)
        self._state = messages.LowState(mode_machine=MODE_MACHINE)
        self._states = node.advertise(messages.LowState, "lowstate")
        self._sent_at = -np.inf
        node.subscribe(messages.LowCmd, "lowcmd", self._on_command)

    def carry_imu(self, reading: Array) -> None:
        """Put the IMU's reading into the coming states."""
        self._state.imu_state.quaternion[:] = np.roll(reading[IMU_XYZW], 1)
        self._state.imu_state.gyroscope[:] = reading[IMU_RATE]

    def _send(self, sample: MotorSample) -> None:
        self._slots.write_state(self._state, sample)
        self._states.publish(self._state)

    def _on_command(self, message: Any) -> None:
        # A tick's states go out together, so its commands are dated as answering them in turn.
        following = max(self._sent_at, self._time - TICK) + MOTOR_PERIOD_S
        self._sent_at = min(following, self._time)
        if self._sent_at > self._time - ROUNDING:
            self._note_answer()
        if message.crc != checksum(message):
            self._node.report("lowcmd", WARN, "rejected a command, as its crc is wrong")
        elif (message.mode_machine, message.mode_pr) != (MODE_MACHINE, PITCH_AND_ROLL):
            self._node.report("lowcmd", WARN, "rejected a command, as its modes are wrong")
        else:
            self._command(self._sent_at, self._slots.read_command(message))
