"""Where the paddle was, where it was told to be, and where it was meant to be."""

import math
from collections import defaultdict
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from eyehand.analysis.shots.window import MessageWindow
from eyehand.bags.fields import placement, seconds, xyz, xyzw
from eyehand.drivers.profile import DriverProfile
from eyehand.viewer.figure import Figure
from eyehand_core.arrays import Array
from eyehand_core.robot import Robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.robot.state import TICK
from eyehand_core.robot.urdf import attribute

ARM_JOINTS = 7
# Errors at the hit that are enough to lose a ball: m, m/s and degrees.
HARMFUL = (0.05, 0.6, 5.0)


class Error(NamedTuple):
    """How far the paddle or the ball is off; NaN where that is unknown."""

    metres: float = np.nan
    speed: float = np.nan
    degrees: float = np.nan

    @property
    def severity(self) -> float:
        """Above 1, it is enough to lose the ball."""
        return float(np.nan_to_num(np.divide(self, HARMFUL)).max())

    def __str__(self) -> str:
        parts = f"{100 * self.metres:.0f} cm", f"{self.speed:.1f} m/s", f"{self.degrees:.0f} deg"
        return ", ".join(part for part, value in zip(parts, self, strict=True) if value >= 0)


class PaddleKinematics:
    """Works from the windows of `joint_states`, the planner's reference and `body/odometry`."""

    def __init__(
        self,
        robot: Robot,
        driver: DriverProfile,
        joints: MessageWindow,
        reference: MessageWindow,
        body: MessageWindow,
    ) -> None:
        self._robot, figure = robot, Figure(robot)
        link = robot.link(robot.section("table_tennis", PlayerProfile).paddle)
        self._pose = figure.chain(link)
        self._joints, self._reference, self._body = joints, reference, body
        self._slots = {name: slot for slot, name in enumerate(robot.joints)}
        self._slots |= {driver.joint(name): slot for name, slot in self._slots.items()}
        at_home = figure.poses(robot.home, np.eye(4))
        arm = np.array([at_home[name][:, 3] for name in _arm_links(robot, link)])
        self._shoulder = arm[-1]
        self._length = float(np.linalg.norm(np.diff(arm, axis=0), axis=1).sum())
        self._needed = robot.indices(robot.owned_by("stroke_planner"))
        self.missing: set[str] = set()
        """The driver's names of the joints that the bag was found to lack."""
        self._driver = driver

    def body(self, time: float) -> Array | None:
        """Return the root link's pose in `world`."""
        found = self._body.between(time - 1.5 * TICK, time + 1.5 * TICK)
        if not found:
            return None
        poses = [message.pose.pose for _, message in found]
        rows = np.array([[*xyz(pose.position), *xyzw(pose.orientation)] for pose in poses])
        rows[:, 3:] *= np.sign(rows[:, 3:] @ rows[0, 3:])[:, None]
        row = _between(time, [(stamp, row) for (stamp, _), row in zip(found, rows, strict=True)])
        return placement(row[:3], row[3:]) if np.linalg.norm(row[3:]) > 0.5 else None

    def poses(self, time: float) -> tuple[Array, Array] | None:
        """Return the paddle's measured and commanded poses, from the root link."""
        span = time - TICK, time + TICK
        states = [(t, m.name, m.position) for t, m in self._joints.between(*span)]
        measured = self._positions(time, states, np.full(len(self._robot.joints), np.nan))
        if len(absent := self._needed[np.isnan(measured[self._needed])]):
            if states:
                self.missing |= {self._driver.joint(self._robot.joints[slot]) for slot in absent}
            return None
        measured = np.where(np.isnan(measured), self._robot.home, measured)
        wishes = [
            (t + seconds(m.points[0].time_from_start), m.joint_names, m.points[0].positions)
            for t, m in self._reference.between(*span)
            if m.points
        ]
        if not wishes:
            return self._pose(measured), np.full((4, 4), np.nan)
        return self._pose(measured), self._pose(self._positions(time, wishes, measured))

    def errors(self, strike: Any) -> tuple[Error, Error]:
        """Return what the joints' tracking, and what the body's sway, did to a planned hit."""
        times = seconds(strike.time) + np.array([-TICK, 0.0, TICK]) / 2
        poses, bodies = [self.poses(time) for time in times], [self.body(time) for time in times]
        if any(part is None for part in (*poses, *bodies)):
            return Error(), Error()
        actual, wished = (_motion(np.array(bodies) @ own) for own in np.array(poses).swapaxes(0, 1))
        meant = xyz(strike.paddle), xyz(strike.paddle_velocity), xyz(strike.paddle_normal)
        if np.isnan(wished[0]).any():
            return _difference(actual, meant), Error()
        return _difference(actual, wished), _difference(wished, meant)

    def reach(self, time: float) -> tuple[Array, float] | None:
        """Return the shoulder's place in `world`, and the length of the arm with its paddle."""
        body = self.body(time)
        return None if body is None else (body[:3] @ self._shoulder, self._length)

    def _positions(self, time: float, samples: list[tuple[float, Any, Any]], rest: Array) -> Array:
        """Interpolate each set of joints apart, as a driver may split them over messages."""
        series: dict[tuple[str, ...], list[tuple[float, Array]]] = defaultdict(list)
        for stamp, names, values in samples:
            if len(values) == len(names):
                series[tuple(names)].append((stamp, values))
        positions = rest.copy()
        for names, rows in series.items():
            for name, value in zip(names, _between(time, rows).tolist(), strict=True):
                if name in self._slots and math.isfinite(value):
                    positions[self._slots[name]] = value
        return positions


def _between(time: float, rows: list[tuple[float, Array]]) -> Array:
    """Interpolate, or hold the nearest end."""
    index, share = divmod(np.interp(time, [stamp for stamp, _ in rows], range(len(rows))), 1)
    before, after = rows[int(index)][1], rows[min(int(index) + 1, len(rows) - 1)][1]
    return before + share * (after - before)


def _arm_links(robot: Robot, paddle: str) -> list[str]:
    """Return the links from the paddle back to the shoulder's first."""
    joints = ElementTree.fromstring(robot.urdf).findall("joint")
    above = {attribute(joint, "child", "link"): joint for joint in joints}
    links, moving = [paddle], 0
    while (joint := above.get(links[-1])) is not None:
        if (moving := moving + (joint.get("type") != "fixed")) == ARM_JOINTS:
            break
        links.append(attribute(joint, "parent", "link"))
    return links


def _motion(poses: Array) -> tuple[Array, Array, Array]:
    """Return position, velocity and normal at the middle of three poses."""
    return poses[1, :3, 3], (poses[2, :3, 3] - poses[0, :3, 3]) / TICK, poses[1, :3, 2]


def _difference(one: tuple[Array, ...], other: tuple[Array, ...]) -> Error:
    metres, speed = (float(np.linalg.norm(one[i] - other[i])) for i in (0, 1))
    return Error(metres, speed, float(np.degrees(np.arccos(np.minimum(abs(one[2] @ other[2]), 1)))))
