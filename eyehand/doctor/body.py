"""Checks of the joints' names and values, and of the signs of a standing robot's sensors."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from eyehand.doctor.findings import Finding, error, ok, warning
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey
from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of
from eyehand_core.humanoid import GRAVITY, SIDES, BodyProfile, Feet
from eyehand_core.nodes.gripper_adapter import OWN_STATES
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel
from eyehand_core.ros.convert import vector

MOST_NAMED = 8
LIMIT_TOLERANCE = 1e-3
# Shares of the robot's weight.
LEAST_LOAD, WEIGHT_TOLERANCE = 0.1, 0.15
LARGEST_TILT = math.radians(5.0)
LARGEST_TURNING = 0.1  # rad/s


def check_body(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Yield the findings on the joints, and then on the feet and the IMU."""
    if not rig.robot or not survey.streams["joint_states"].messages:
        return
    seen = {
        name: position
        for topic in ("joint_states", OWN_STATES)
        if topic in survey.streams
        for message in survey.streams[topic].messages
        for name, position in zip(message.name, message.position, strict=False)
    }
    position = np.array([seen.get(rig.driver.joint(name), np.nan) for name in rig.robot.joints])
    yield _joints(rig, rig.robot, seen, position)
    if (feet := rig.feet) and np.isfinite(position).all():
        model = RobotModel(rig.robot)
        yield from _feet(feet, model, position, survey)
        if messages := survey.streams["imu"].messages:
            sole, imu = (
                model.pose(position, link)[:3, :3]
                for link in (feet.soles[0], rig.robot.section("body", BodyProfile).imu)
            )
            yield _imu(list(messages), (imu.T @ sole)[:, 2])


def _joints(rig: ExpectedRig, robot: Robot, seen: dict[str, float], position: Array) -> Finding:
    theirs = [rig.driver.joint(name) for name in robot.joints]
    if missing := [name for name in robot.joints if rig.driver.joint(name) not in seen]:
        problem = f"the joint states have no position for {_some(map(rig.driver.joint, missing))}"
        if spare := sorted(set(seen) - set(theirs) - set(robot.mimics)):
            fix = f"under joints in the driver's profile, map {_some(missing)} to {_some(spare)}"
        else:
            fix = "add them to joint_state_broadcaster; for a gripper with a driver of its own,"
            fix += " see own_states in the driver profile gripper_action"
        return error("joints", problem, fix)
    if broken := [name for name in theirs if not math.isfinite(seen[name])]:
        fix = "activate the hardware, and give each joint a position state interface"
        return error("joints", f"the position of {_some(broken)} is not a number", fix)
    excess = np.maximum(robot.limits.lower - position, position - robot.limits.upper)
    if excess.max() > LIMIT_TOLERANCE:
        worst = int(excess.argmax())
        limits = f"{robot.limits.lower[worst]:.3g} to {robot.limits.upper[worst]:.3g}"
        fix = (
            "move it inside by hand or pendant; or correct its zero, its sign or its unit (rad, m)"
        )
        return error(
            "joints", f"{theirs[worst]} is at {position[worst]:.3g}, outside {limits}", fix
        )
    return ok("joints", f"all {len(theirs)} are named, and within their limits")


def _feet(feet: Feet, model: RobotModel, position: Array, survey: GraphSurvey) -> Iterator[Finding]:
    weight, loads = GRAVITY * sum(body.mass for body in model.model.inertias), []
    for foot, side in enumerate(SIDES):
        subject = f"{side} foot sensor"
        messages = survey.streams[f"feet/{side}/{'forces' if feet.cells else 'wrench'}"].messages
        if not messages:
            return
        if feet.sensors:
            sole, sensor = (
                model.pose(position, n[foot])[:3, :3] for n in (feet.soles, feet.sensors)
            )
            pushes = [(sole.T @ sensor @ vector(m.wrench.force))[2] for m in messages]
        elif (count := len(messages[-1].data)) != len(feet.cells):
            fix = "list each cell under feet.cells in the robot's profile, in the driver's order"
            yield error(subject, f"it gives {count} values, not {len(feet.cells)}", fix)
            return
        else:
            pushes = [sum(message.data) for message in messages]
        loads.append(feet.sign[foot] * float(np.median(pushes)))
        flipped = [-sign if index == foot else sign for index, sign in enumerate(feet.sign)]
        yield _foot(subject, loads[-1], weight, flipped)
    if min(loads) >= LEAST_LOAD * weight and abs(sum(loads) / weight - 1) > WEIGHT_TOLERANCE:
        fix = "take the load off any gantry; zero the sensors in the air; check the URDF's masses"
        problem = f"they bear {sum(loads):.0f} N, and the URDF weighs {weight:.0f} N"
        yield error("feet", problem, fix)


def _foot(subject: str, load: float, weight: float, reversed_signs: Sequence[int]) -> Finding:
    if load <= -LEAST_LOAD * weight:
        fix = f"set feet.sign: {reversed_signs} in the robot's profile"
        problem = f"it pulls on the floor with {-load:.0f} N: its sign is reversed"
        return error(subject, problem, fix)
    if not load >= LEAST_LOAD * weight:
        fix = "zero the sensors in the air, and stand the robot on both feet; check feet.sensors"
        return warning(subject, f"it bears {load:.0f} N, too little to tell its sign", fix)
    return ok(subject, f"bears {load:.0f} N")


def _imu(messages: list[Any], up: Array) -> Finding:
    """Compare with `up`, the vertical in the IMU's link if the soles lie flat."""
    last = messages[-1]
    q = last.orientation
    turn = pose_of((0.0, 0.0, 0.0), (q.x, q.y, q.z, q.w))[:3, :3]
    if last.orientation_covariance[0] == -1 or not np.isfinite(turn).all():
        fix = "run an attitude filter, such as imu_filter_madgwick, and map imu to its output"
        return error("IMU", "it reports no orientation", fix)
    mounting = "stand the robot flat; make body.imu a link that is turned as the IMU is mounted"
    if (tilt := math.acos(np.clip(turn[2] @ up, -1, 1))) > LARGEST_TILT:
        problem = f"it sees the soles tilted by {math.degrees(tilt):.0f} deg"
        return error("IMU", problem, f"{mounting}, and have the driver report z up, not NED")
    push = np.median([vector(message.linear_acceleration) for message in messages], axis=0)
    if last.linear_acceleration_covariance[0] != -1 and push @ up < -GRAVITY / 2:
        fix = "have the driver follow REP 145; the gyro's axes may be reversed too"
        return warning("IMU", "its accelerometer reads gravity downward", fix)
    rates = np.median([vector(message.angular_velocity) for message in messages], axis=0)
    if not (turning := float(np.linalg.norm(rates))) < LARGEST_TURNING:
        fix = "keep the robot still; calibrate the gyro's bias, and have it report rad/s"
        return warning("IMU", f"its gyro reads {turning:.2g} rad/s", fix)
    return ok("IMU", f"sees the soles level to {math.degrees(tilt):.1f} deg")


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:MOST_NAMED]) + (", ..." if len(listed) > MOST_NAMED else "")
