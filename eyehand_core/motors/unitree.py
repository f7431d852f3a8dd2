"""Unitree's `unitree_hg` messages, which are an optional dependency: fields and checksum."""

import importlib
import struct
import zlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import numpy as np

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.motors.profile import MotorCommand, MotorSample
from eyehand_core.robot import Robot

MOTOR_SLOTS = 35
ENABLED = 1
# `mode_pr`: the ankles and the waist are commanded by pitch and roll, as the URDF has them.
PITCH_AND_ROLL = 0
SECONDS_PER_COUNT = 0.001  # of a state's `tick`

# The checksum covers the command as the maker's C structures lie in memory.
_HEADER = struct.Struct("<2B2x")
_MOTOR = struct.Struct("<B3x5fI")
_RESERVE = struct.Struct("<4I")
_MIRRORED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def unitree_messages() -> ModuleType:
    """Import `unitree_hg.msg`."""
    try:
        return importlib.import_module("unitree_hg.msg")
    except ImportError:
        raise InputError(
            "the unitree driver needs the package unitree_hg: build it from unitree_ros2, and "
            "source that workspace"
        ) from None


def checksum(command: Any) -> int:
    """Return a `LowCmd`'s `crc`: CRC-32/MPEG-2 of its 32-bit words, each from its top bit down.

    That is zlib's CRC with every bit mirrored, and without the last inversion.
    """
    motors = (
        _MOTOR.pack(m.mode, m.q, m.dq, m.tau, m.kp, m.kd, m.reserve) for m in command.motor_cmd
    )
    header = _HEADER.pack(command.mode_pr, command.mode_machine)
    words = np.frombuffer(b"".join([header, *motors, _RESERVE.pack(*command.reserve)]), "<u4")
    mirrored = zlib.crc32(words.byteswap().tobytes().translate(_MIRRORED_BYTES)) ^ 0xFFFFFFFF
    return int(f"{mirrored:032b}"[::-1], 2)


class MotorSlots:
    """Moves values between a robot's joints and the messages. `motors` names each slot's joint."""

    def __init__(self, robot: Robot, motors: Sequence[str]) -> None:
        if len(motors) > MOTOR_SLOTS:
            raise InputError(f"motors: {len(motors)} are named, and a message has {MOTOR_SLOTS}")
        for name in filter(None, motors):
            if name not in robot.joints:
                problem = unknown_name("joint", name, robot.joints)
                raise InputError(f'motors: {problem}; write "" for a motor that the robot lacks')
        for joint in robot.joints:
            if motors.count(joint) != 1:
                raise InputError(f"motors: {joint} must be named once")
        self._slots = [motors.index(joint) for joint in robot.joints]

    def of(self, motors: Sequence[Any]) -> list[Any]:
        """Return a message's motors in the order of the robot's joints."""
        return [motors[slot] for slot in self._slots]

    def read_state(self, state: Any, time: float) -> MotorSample:
        """Return what a `LowState` says of the joints."""
        values = [(motor.q, motor.dq, motor.tau_est) for motor in self.of(state.motor_state)]
        return MotorSample(time, *np.array(values).T.copy())

    def write_state(self, state: Any, sample: MotorSample) -> None:
        """Fill a `LowState`'s clock and motors."""
        state.tick = round(sample.time / SECONDS_PER_COUNT)
        rows = np.transpose(sample[1:]).tolist()
        for motor, row in zip(self.of(state.motor_state), rows, strict=True):
            motor.q, motor.dq, motor.tau_est = row

    def read_command(self, message: Any) -> MotorCommand:
        """Return what a `LowCmd` asks of the joints. A disabled motor gets no torque."""
        motors = self.of(message.motor_cmd)
        values = np.array([(m.q, m.dq, m.tau, m.kp, m.kd, m.mode == ENABLED) for m in motors]).T
        position, velocity, *forces, enabled = values
        return MotorCommand(position, velocity, *(enabled * forces))

    def write_command(self, message: Any, command: MotorCommand, mode_machine: int) -> None:
        """Fill a `LowCmd`, which must repeat the state's `mode_machine`."""
        message.mode_pr = PITCH_AND_ROLL
        message.mode_machine = mode_machine
        rows = np.transpose(command).tolist()
        for motor, row in zip(self.of(message.motor_cmd), rows, strict=True):
            motor.mode = ENABLED
            motor.q, motor.dq, motor.tau, motor.kp, motor.kd = row
        message.crc = checksum(message)
