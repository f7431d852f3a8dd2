"""A profile's `table_tennis` section, which the stroke planner and the simulator both read."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of_rpy
from eyehand_core.robot.description import Robot
from eyehand_core.robot.obstacle import Obstacle
from eyehand_core.robot.profile import Angle, JointPosition, Offset
from eyehand_core.settings import within

# The post of a base that faces down hangs from this height, and is at least this long.
CEILING_M = 3.0
SHORTEST_POST_M = 0.01
# A base faces down if the z of its z axis is below this.
FACING_DOWN = -0.5

_Jerk = Annotated[float, within(1.0, 1e6, "rad/s^3 or m/s^3")]
_LaunchSpeed = Annotated[float, within(3, 10, "m/s")]


@dataclass(frozen=True)
class PlayerProfile:
    """Where a robot is at the table, and which of its links do what."""

    stance: tuple[Offset, Offset, Offset]
    """A point of `world`. A bolted arm's root link is there. A humanoid's is above it, and z is
    the height of what the robot stands on."""
    paddle: str
    """At the blade's centre, with z along the normal of the forehand face."""
    head: str = ""
    """Looks along its x axis. Of the planner's joints, those that move only this link aim it."""
    ready: dict[str, JointPosition] = field(default_factory=dict)
    """The pose between strokes, where it differs from `home`."""
    cup: str = ""
    """On the free hand, with z out of the palm, for the toss. Without one there is no serve."""
    paddle_radius: Annotated[float, within(0.02, 0.3, "m")] = 0.075
    """Of the blade."""
    paddle_thickness: Annotated[float, within(0.001, 0.05, "m")] = 0.01
    """Of the blade with its rubbers."""
    attitude: tuple[Angle, Angle, Angle] = (0.0, 0.0, 0.0)
    """The roll, pitch and yaw of a bolted arm's root link in `world`, as in a URDF."""
    post_width: Annotated[float, within(0.01, 2.0, "m")] = 0.2
    """The side of the square column that a bolted arm is on."""
    obstacles: dict[str, Obstacle] = field(default_factory=dict)
    """Boxes in `world` to keep clear of, by name."""
    jerk: dict[str, _Jerk] = field(default_factory=dict)
    """Limits for the strokes of the joints that are named."""
    tool_speed: Annotated[float, within(0.05, 50.0, "m/s")] | None = None
    """A limit for the speed of the blade's centre."""
    practice_speeds: tuple[_LaunchSpeed, _LaunchSpeed] = (3.0, 10.0)
    """The range of the simulated launcher's shots for a calibration, which the robot must reach."""
    footwork_pose: dict[str, JointPosition] = field(default_factory=dict)
    """The arms' pose with footwork, where it differs from `ready`: high over the table."""

    @property
    def root_to_world(self) -> Array:
        """The pose of a bolted arm's root link."""
        return pose_of_rpy(self.stance, self.attitude)

    @property
    def post(self) -> Obstacle:
        """The column behind a bolted arm's base: up from the floor, or down from the ceiling."""
        half = self.post_width / 2
        out_of_base = self.root_to_world[:3, 2]
        x, y, z = (self.stance - half * out_of_base).tolist()
        bottom, top = (z - half, CEILING_M) if out_of_base[2] < FACING_DOWN else (0.0, z + half)
        length = max(top - bottom, SHORTEST_POST_M)
        size = (self.post_width, self.post_width, length)
        return Obstacle((x, y, top - length / 2), size, self.attitude[2])


def posed(robot: Robot, key: str) -> Robot:
    """Return the robot with one of the section's poses, `ready` or `footwork_pose`, as its home."""
    pose = getattr(robot.section("table_tennis", PlayerProfile), key)
    angles = robot.per_joint(pose, np.nan, f"table_tennis.{key}")
    return replace(robot, home=np.where(np.isnan(angles), robot.home, angles))
