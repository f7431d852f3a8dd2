"""A profile's `motors` section, and what such motors take and report."""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.robot import Robot
from eyehand_core.settings import within

MOTOR_PERIOD_S = 0.002


@dataclass(frozen=True)
class MotorProfile:
    """The gains that the motors are sent, by joint."""

    kp: dict[str, Annotated[float, within(1, 500, "Nm/rad")]]
    """Each motor's stiffness."""
    kd: dict[str, Annotated[float, within(0.01, 10, "Nm s/rad")]]
    """Each motor's damping."""
    inertia: dict[str, Annotated[float, within(0, 10, "kg m^2")]] = field(default_factory=dict)
    """Each rotor's inertia at its joint, for the feed-forward torque."""
    payloads: dict[str, Annotated[float, within(0, 20, "kg")]] = field(default_factory=dict)
    """Masses that the URDF lacks, by the link at whose origin each lies, for the same."""


class MotorGains(NamedTuple):
    """One value a joint."""

    kp: Array
    kd: Array


class MotorCommand(NamedTuple):
    """Each motor makes `torque + kp (position - q) + kd (velocity - q')`."""

    position: Array
    velocity: Array
    torque: Array
    kp: Array
    kd: Array


class MotorSample(NamedTuple):
    """What the motors report. `torque` is their own estimate."""

    time: float
    position: Array
    velocity: Array
    torque: Array


def has_motors(robot: Robot) -> bool:
    """Return whether a robot has such motors, in place of position servos."""
    return "motors" in robot.sections


def motor_gains(robot: Robot) -> MotorGains:
    """Return the profile's gains, of which every joint needs both."""
    profile = robot.section("motors", MotorProfile)
    gains = MotorGains(
        robot.per_joint(profile.kp, 0.0, "motors.kp"),
        robot.per_joint(profile.kd, 0.0, "motors.kd"),
    )
    for name, values in gains._asdict().items():
        if not values.all():
            raise InputError(
                f"{robot.path}: motors.{name}: {robot.joints[values.argmin()]} has none"
            )
    return gains


def rotor_inertias(robot: Robot) -> Array:
    """Return each rotor's inertia at its joint, kg m^2."""
    return robot.per_joint(robot.section("motors", MotorProfile).inertia, 0.0, "motors.inertia")
