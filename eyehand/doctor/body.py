"""Checks of the joints' names and values, and of the signs of a standing robot's sensors."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eyehand.doctor.findings import Finding, error, list_names, ok, warning
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey
from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of
from eyehand_core.humanoid import GRAVITY, SIDES, BodyProfile, Feet
from eyehand_core.nodes.gripper_adapter import OWN_STATES
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel
from eyehand_core.ros.convert import vector

# How far beyond a limit a joint may read, in rad or m.
LIMIT_TOLERANCE = 1e-3
# The share of the robot's weight that a foot must bear for its sensor's sign to show.
LEAST_LOAD_SHARE = 0.1
# The share of the URDF's weight by which the feet's total load may differ from it.
WEIGHT_TOLERANCE_SHARE = 0.15
LARGEST_TILT_RAD = math.radians(5.0)
LARGEST_GYRO_BIAS_RAD_S = 0.1
# An Imu message starts a covariance with this if it does not measure that quantity.
NOT_MEASURED = -1
UP = np.array([0.0, 0.0, 1.0])


def check_body(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Yield the findings on the joints, and then on the feet and the IMU."""
    robot = rig.robot
    if not robot or not survey.messages("joint_states"):
        return
    reported: dict[str, float] = {}
    for message in [*survey.messages("joint_states"), *survey.messages(OWN_STATES)]:
        reported.update(zip(message.name, message.position, strict=False))
    position = np.array([reported.get(rig.driver.joint(name), np.nan) for name in robot.joints])
    yield _check_joint_names(rig, robot, reported) or _check_joint_positions(rig, robot, position)

    feet = rig.feet
    if not feet or not np.isfinite(position).all():
        return
    model = RobotModel(robot)
    yield from _check_feet(feet, model, position, survey)
    if survey.messages("imu"):
        imu_link = robot.section("body", BodyProfile).imu
        up_in_imu = _sole_normal_in(imu_link, feet.soles[0], model, position)
        yield _check_imu(survey.messages("imu"), up_in_imu)


def _sole_normal_in(link: str, sole: str, model: RobotModel, position: Array) -> Array:
    """Return a sole's z axis in a link's frame: the vertical, if the sole lies flat."""
    link_to_root = model.pose(position, link)[:3, :3]
    sole_to_root = model.pose(position, sole)[:3, :3]
    return link_to_root.T @ sole_to_root @ UP


def _check_joint_names(
    rig: ExpectedRig, robot: Robot, reported: dict[str, float]
) -> Finding | None:
    missing = [name for name in robot.joints if rig.driver.joint(name) not in reported]
    if not missing:
        return None
    unused = set(reported) - set(map(rig.driver.joint, robot.joints)) - set(robot.mimics)
    if unused:
        mapping = f"{list_names(missing)} to {list_names(sorted(unused))}"
        fix = f"under joints in the driver's profile, map {mapping}"
    else:
        fix = (
            "add them to joint_state_broadcaster; for a gripper with a driver of its own,"
            " see own_states in the driver profile gripper_action"
        )
    names = list_names(map(rig.driver.joint, missing))
    return error("joints", f"the joint states have no position for {names}", fix)


def _check_joint_positions(rig: ExpectedRig, robot: Robot, position: Array) -> Finding:
    names = [rig.driver.joint(name) for name in robot.joints]
    if not np.isfinite(position).all():
        broken = list_names(names[joint] for joint in np.flatnonzero(~np.isfinite(position)))
        fix = "activate the hardware, and give each joint a position state interface"
        return error("joints", f"the position of {broken} is not a number", fix)
    limits = robot.limits
    excess = np.maximum(limits.lower - position, position - limits.upper)
    if excess.max() > LIMIT_TOLERANCE:
        worst = int(excess.argmax())
        allowed = f"{limits.lower[worst]:.3g} to {limits.upper[worst]:.3g}"
        return error(
            "joints",
            f"{names[worst]} is at {position[worst]:.3g}, outside {allowed}",
            "move it inside by hand or pendant; or correct its zero, its sign or its unit (rad, m)",
        )
    return ok("joints", f"all {len(names)} are named, and within their limits")


def _check_feet(
    feet: Feet, model: RobotModel, position: Array, survey: GraphSurvey
) -> Iterator[Finding]:
    weight = GRAVITY * sum(body.mass for body in model.model.inertias)
    loads = []
    for foot, side in enumerate(SIDES):
        subject = f"{side} foot sensor"
        messages = survey.messages(f"feet/{side}/{'forces' if feet.cells else 'wrench'}")
        if not messages:
            return
        if feet.sensors:
            up_in_sensor = _sole_normal_in(feet.sensors[foot], feet.soles[foot], model, position)
            forces = [float(up_in_sensor @ vector(message.wrench.force)) for message in messages]
        elif len(messages[-1].data) == len(feet.cells):
            forces = [sum(message.data) for message in messages]
        else:
            problem = f"it gives {len(messages[-1].data)} values, not {len(feet.cells)}"
            fix = "list each cell under feet.cells in the robot's profile, in the driver's order"
            yield error(subject, problem, fix)
            return
        load = feet.sign[foot] * float(np.median(forces))
        loads.append(load)
        reversed_signs: list[int] = list(feet.sign)
        reversed_signs[foot] *= -1
        yield _check_foot_sign(subject, load, weight, reversed_signs)

    on_both_feet = min(loads) >= LEAST_LOAD_SHARE * weight
    if on_both_feet and abs(sum(loads) / weight - 1) > WEIGHT_TOLERANCE_SHARE:
        problem = f"they bear {sum(loads):.0f} N, and the URDF weighs {weight:.0f} N"
        fix = "take the load off any gantry; zero the sensors in the air; check the URDF's masses"
        yield error("feet", problem, fix)


def _check_foot_sign(
    subject: str, load: float, weight: float, reversed_signs: Sequence[int]
) -> Finding:
    if load >= LEAST_LOAD_SHARE * weight:
        return ok(subject, f"bears {load:.0f} N")
    if load <= -LEAST_LOAD_SHARE * weight:
        problem = f"it pulls on the floor with {-load:.0f} N: its sign is reversed"
        return error(subject, problem, f"set feet.sign: {reversed_signs} in the robot's profile")
    fix = "zero the sensors in the air, and stand the robot on both feet; check feet.sensors"
    return warning(subject, f"it bears {load:.0f} N, too little to tell its sign", fix)


def _check_imu(messages: list[Any], up_in_imu: Array) -> Finding:
    """Compare the IMU's attitude and gravity with the vertical that the flat soles imply."""
    last = messages[-1]
    xyzw = last.orientation.x, last.orientation.y, last.orientation.z, last.orientation.w
    imu_to_world = pose_of(np.zeros(3), xyzw)[:3, :3]
    if last.orientation_covariance[0] == NOT_MEASURED or not np.isfinite(imu_to_world).all():
        fix = "run an attitude filter, such as imu_filter_madgwick, and map imu to its output"
        return error("IMU", "it reports no orientation", fix)

    tilt = math.acos(np.clip(UP @ imu_to_world @ up_in_imu, -1, 1))
    if tilt > LARGEST_TILT_RAD:
        fix = (
            "stand the robot flat; make body.imu a link that is turned as the IMU is mounted,"
            " and have the driver report z up, not NED"
        )
        return error("IMU", f"it sees the soles tilted by {math.degrees(tilt):.0f} deg", fix)

    acceleration = np.median([vector(message.linear_acceleration) for message in messages], axis=0)
    has_accelerometer = last.linear_acceleration_covariance[0] != NOT_MEASURED
    if has_accelerometer and acceleration @ up_in_imu < -GRAVITY / 2:
        fix = "have the driver follow REP 145; the gyro's axes may be reversed too"
        return warning("IMU", "its accelerometer reads gravity downward", fix)

    angular_velocity = np.median([vector(message.angular_velocity) for message in messages], axis=0)
    gyro_bias = float(np.linalg.norm(angular_velocity))
    if math.isnan(gyro_bias) or gyro_bias >= LARGEST_GYRO_BIAS_RAD_S:
        fix = "keep the robot still; calibrate the gyro's bias, and have it report rad/s"
        return warning("IMU", f"its gyro reads {gyro_bias:.2g} rad/s", fix)
    return ok("IMU", f"sees the soles level to {math.degrees(tilt):.1f} deg")
