"""Where the paddle was by the encoders, by the joints' commands, and by the planned strike."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from eyehand.analysis.window import MessageWindow
from eyehand.bags.fields import placement, seconds, xyz, xyzw
from eyehand.drivers.profile import DriverProfile
from eyehand.viewer.robot_geometry import RobotGeometry
from eyehand_core.arrays import Array
from eyehand_core.robot import Robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.robot.state import TICK
from eyehand_core.robot.urdf import attribute

ARM_JOINTS = 7
"""The moving joints from the shoulder to the paddle."""
BODY_POSE_WITHIN_S = 1.5 * TICK
"""The body's pose at a time comes from the odometry that is stamped this near to it."""
SHORTEST_QUATERNION = 0.5
"""A shorter one is no rotation: its sender left it unset."""


class Error(NamedTuple):
    """How far the paddle or the ball is off, in m, m/s and degrees; NaN where that is unknown."""

    metres: float = np.nan
    speed: float = np.nan
    degrees: float = np.nan

    @property
    def severity(self) -> float:
        """Its largest part, as a share of `HARMFUL_ERROR`."""
        return float(np.nan_to_num(np.divide(self, HARMFUL_ERROR)).max())

    def __str__(self) -> str:
        texts = f"{100 * self.metres:.0f} cm", f"{self.speed:.1f} m/s", f"{self.degrees:.0f} deg"
        return ", ".join(text for text, value in zip(texts, self, strict=True) if value >= 0)


HARMFUL_ERROR = Error(metres=0.05, speed=0.6, degrees=5.0)
"""Any one part of this, at the hit, is enough to lose the ball."""


class PaddlePoses(NamedTuple):
    """The paddle's 4 x 4 poses in the root link's frame."""

    measured: Array
    commanded: Array
    """NaN if the bag has no command for that time."""


class Reach(NamedTuple):
    """The shoulder's position in `world`, and the length of the arm with its paddle, m."""

    shoulder: Array
    length: float


class _Motion(NamedTuple):
    """The paddle at one instant, in `world`."""

    position: Array
    velocity: Array
    normal: Array


class _JointValues(NamedTuple):
    """Some joints' positions at a time."""

    time: float
    names: Sequence[str]
    positions: Array


class PaddleKinematics:
    """Forward kinematics on `joint_states`, the planner's reference and the body's pose."""

    def __init__(
        self,
        robot: Robot,
        driver: DriverProfile,
        joints: MessageWindow,
        reference: MessageWindow,
        body: MessageWindow,
        corrections: MessageWindow | None = None,
    ) -> None:
        self.missing: set[str] = set()
        """The driver's names of the joints that the bag was found to lack."""
        self._robot = robot
        self._driver = driver
        self._joints = joints
        self._reference = reference
        self._body = body
        self._corrections = corrections
        # The reference has our names of the joints, and the joint states have the driver's.
        self._joint_indices = {name: index for index, name in enumerate(robot.joints)}
        self._joint_indices |= {driver.joint(name): i for i, name in enumerate(robot.joints)}
        self._needed_joints = robot.indices(robot.owned_by("stroke_planner"))

        geometry = RobotGeometry(robot)
        paddle_link = robot.link(robot.section("table_tennis", PlayerProfile).paddle)
        self._paddle_pose = geometry.chain(paddle_link)
        at_home = geometry.poses(robot.home, np.eye(4))
        arm = np.array([origin_of(at_home[link]) for link in _arm_links(robot, paddle_link)])
        self._shoulder_in_root = arm[-1]
        self._arm_length = float(np.linalg.norm(np.diff(arm, axis=0), axis=1).sum())

    def body(self, time: float) -> Array | None:
        """Return the root link's pose in `world` as the planner took it, if the bag has it."""
        found = self._body.between(time - BODY_POSE_WITHIN_S, time + BODY_POSE_WITHIN_S)
        if not found:
            return None
        stamps = [stamp for stamp, _ in found]
        poses = [odometry.pose.pose for _, odometry in found]
        position = _interpolated(time, stamps, [xyz(pose.position) for pose in poses])
        quaternions = [xyzw(pose.orientation) for pose in poses]
        # A quaternion and its negative are one rotation, and must not be averaged.
        aligned = [each * np.sign(each @ quaternions[0]) for each in quaternions]
        quaternion = _interpolated(time, stamps, aligned)
        is_rotation = np.linalg.norm(quaternion) > SHORTEST_QUATERNION
        return self._correction(time) @ placement(position, quaternion) if is_rotation else None

    def poses(self, time: float) -> PaddlePoses | None:
        """Return the paddle's poses, if the bag has the arm's joint states for that time."""
        measured = self._measured_positions(time)
        if measured is None:
            return None
        commands = []
        for stamp, trajectory in self._reference.between(time - TICK, time + TICK):
            if trajectory.points:
                point = trajectory.points[0]
                due = stamp + seconds(point.time_from_start)
                commands.append(_JointValues(due, trajectory.joint_names, point.positions))
        if not commands:
            return PaddlePoses(self._paddle_pose(measured), np.full((4, 4), np.nan))
        commanded = self._positions(time, commands, otherwise=measured)
        return PaddlePoses(self._paddle_pose(measured), self._paddle_pose(commanded))

    def errors(self, strike: Any) -> tuple[Error, Error]:
        """Return what the joints' tracking, and what the body's sway, did to a planned `Strike`."""
        measured_poses = []
        commanded_poses = []
        for time in seconds(strike.time) + np.array([-TICK, 0.0, TICK]) / 2:
            poses = self.poses(time)
            root_to_world = self.body(time)
            if poses is None or root_to_world is None:
                return Error(), Error()
            measured_poses.append(root_to_world @ poses.measured)
            commanded_poses.append(root_to_world @ poses.commanded)
        measured = _motion(*measured_poses)
        commanded = _motion(*commanded_poses)
        planned = _Motion(
            xyz(strike.paddle), xyz(strike.paddle_velocity), xyz(strike.paddle_normal)
        )
        if np.isnan(commanded.position).any():
            return _difference(measured, planned), Error()
        return _difference(measured, commanded), _difference(commanded, planned)

    def reach(self, time: float) -> Reach | None:
        """Return what the arm can reach, if the bag has the body's pose for that time."""
        root_to_world = self.body(time)
        if root_to_world is None:
            return None
        shoulder = root_to_world[:3, :3] @ self._shoulder_in_root + origin_of(root_to_world)
        return Reach(shoulder, self._arm_length)

    def _correction(self, time: float) -> Array:
        """Return how far calibrated cameras last saw the robot to stand from its odometry."""
        found = self._corrections.latest(time, math.inf) if self._corrections else None
        if found is None:
            return np.eye(4)
        position = xyz(found.message.transform.translation)
        quaternion = xyzw(found.message.transform.rotation)
        is_usable = np.isfinite(position).all() and np.linalg.norm(quaternion) > SHORTEST_QUATERNION
        return placement(position, quaternion) if is_usable else np.eye(4)

    def _measured_positions(self, time: float) -> Array | None:
        """Return all joints' positions. One that does not move the paddle may be absent."""
        states = [
            _JointValues(stamp, state.name, state.position)
            for stamp, state in self._joints.between(time - TICK, time + TICK)
        ]
        names = self._robot.joints
        positions = self._positions(time, states, otherwise=np.full(len(names), np.nan))
        absent = [names[index] for index in self._needed_joints if np.isnan(positions[index])]
        if not absent:
            return np.where(np.isnan(positions), self._robot.home, positions)
        if states:
            self.missing.update(map(self._driver.joint, absent))
        return None

    def _positions(self, time: float, samples: list[_JointValues], otherwise: Array) -> Array:
        """Interpolate each set of joints apart, as a driver may split them over messages."""
        by_names: dict[tuple[str, ...], list[_JointValues]] = defaultdict(list)
        for sample in samples:
            if len(sample.positions) == len(sample.names):
                by_names[tuple(sample.names)].append(sample)
        positions = otherwise.copy()
        for names, series in by_names.items():
            times = [sample.time for sample in series]
            values = _interpolated(time, times, [sample.positions for sample in series])
            for name, value in zip(names, values.tolist(), strict=True):
                if name in self._joint_indices and math.isfinite(value):
                    positions[self._joint_indices[name]] = value
        return positions


def origin_of(pose: Array) -> Array:
    """Return the translation of a 4 x 4 pose."""
    return pose[:3, 3]


def _interpolated(time: float, times: Sequence[float], values: Sequence[Array]) -> Array:
    """Interpolate between vectors, or hold the nearest end."""
    index, share = divmod(np.interp(time, times, range(len(times))), 1)
    before = values[int(index)]
    after = values[min(int(index) + 1, len(values) - 1)]
    return before + share * (after - before)


def _arm_links(robot: Robot, paddle: str) -> list[str]:
    """Return the links from the paddle back to the shoulder's first."""
    joints = ElementTree.fromstring(robot.urdf).findall("joint")
    joint_above = {attribute(joint, "child", "link"): joint for joint in joints}
    links = [paddle]
    moving_joints = 0
    while links[-1] in joint_above:
        joint = joint_above[links[-1]]
        if joint.get("type") != "fixed":
            moving_joints += 1
        if moving_joints == ARM_JOINTS:
            break
        links.append(attribute(joint, "parent", "link"))
    return links


def _motion(before: Array, now: Array, after: Array) -> _Motion:
    """Return the motion from three poses, half a tick apart. The blade's normal is its z axis."""
    velocity = (origin_of(after) - origin_of(before)) / TICK
    _, _, z_axis = now[:3, :3].T
    return _Motion(origin_of(now), velocity, z_axis)


def _difference(one: _Motion, other: _Motion) -> Error:
    # Either face of the blade may meet the ball, so the normal's sign does not count.
    cosine = np.minimum(abs(one.normal @ other.normal), 1)
    return Error(
        metres=float(np.linalg.norm(one.position - other.position)),
        speed=float(np.linalg.norm(one.velocity - other.velocity)),
        degrees=float(np.degrees(np.arccos(cosine))),
    )
