"""The part of a robot's YAML profile that every task reads.

Joints are named by shell patterns such as `*_wrist_*`; where two match, the later one counts.
"""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from eyehand_core.settings import within

# Two turns either way, so that a position in degrees is refused.
JointPosition = Annotated[float, within(-13.0, 13.0, "rad or m")]
JointSpeed = Annotated[float, within(0.001, 60.0, "rad/s or m/s")]
JointAcceleration = Annotated[float, within(0.01, 2000.0, "rad/s^2 or m/s^2")]
JointEffort = Annotated[float, within(0.001, 20_000.0, "Nm or N")]
Offset = Annotated[float, within(-5.0, 5.0, "m")]
Angle = Annotated[float, within(-6.3, 6.3, "rad")]


@dataclass(frozen=True)
class Controller:
    """One of the robot's ros2_control controllers."""

    type: Literal["trajectory", "effort", "position"]
    """A joint_trajectory_controller, or a forward command controller of efforts or positions."""
    joints: tuple[str, ...]
    """In the controller's own order."""


@dataclass(frozen=True)
class ExtraFrame:
    """A massless link added to the URDF, such as a tool's tip."""

    parent: str
    """The link to which it is fixed."""
    xyz: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    """Its origin in the parent's frame."""
    rpy: tuple[Angle, Angle, Angle] = (0.0, 0.0, 0.0)
    """Its roll, pitch and yaw about the parent's axes, as in a URDF."""


@dataclass(frozen=True)
class SimpleGripper(ExtraFrame):
    """A parallel gripper added to the URDF: z out of its palm, y along its fingers' travel."""

    stroke: Annotated[float, within(0.005, 0.5, "m")] = 0.11
    """The gap between the open fingers."""
    finger_length: Annotated[float, within(0.01, 0.4, "m")] = 0.12
    """From the palm to the tips."""
    speed: Annotated[float, within(0.002, 2.0, "m/s")] = 0.2
    """At which the gap changes."""
    force: Annotated[float, within(1.0, 1000.0, "N")] = 40.0
    """The most that the fingers' drive gives."""
    mass: Annotated[float, within(0.05, 20.0, "kg")] = 1.0
    """With the fingers."""


@dataclass(frozen=True)
class LimitOverrides:
    """Limits that the URDF cannot state, or that a lab wants otherwise."""

    acceleration: dict[str, JointAcceleration]
    """Every joint needs one."""
    position: dict[str, tuple[JointPosition, JointPosition]] = field(default_factory=dict)
    """The lower and the upper limit, in place of the URDF's."""
    velocity: dict[str, JointSpeed] = field(default_factory=dict)
    """In place of the URDF's."""
    effort: dict[str, JointEffort] = field(default_factory=dict)
    """In place of the URDF's."""


@dataclass(frozen=True)
class Profile:
    """What a URDF does not say about a robot."""

    urdf: str
    """A URDF or xacro file: a path from the profile, or a `package://` address."""
    limits: LimitOverrides
    """What the guard holds each joint to."""
    controllers: dict[str, Controller]
    """By name. Together they drive every joint that is not locked and mimics no other."""
    owners: dict[str, tuple[str, ...]]
    """The joints that each node may command."""
    format: Literal[1] = 1
    """The version of this file's layout."""
    floating_base: bool = False
    """Whether the robot stands free."""
    home: dict[str, JointPosition] = field(default_factory=dict)
    """Where a simulation starts; zero unless given."""
    locked_joints: tuple[str, ...] = ()
    """Joints of the URDF to treat as fixed at zero."""
    frames: dict[str, ExtraFrame] = field(default_factory=dict)
    """Links to add to the URDF, by name."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """Node parameters that suit this robot, by node name."""
    xacro_arguments: dict[str, str | bool | int | float] = field(default_factory=dict)
    """Values for a xacro file's `xacro:arg` elements, such as `ur_type: ur5e`."""
    srdf: str = ""
    """An SRDF, addressed as the URDF is. The pairs of its `disable_collisions` may touch."""
    allowed_contacts: tuple[tuple[str, str], ...] = ()
    """Further pairs of links that may touch, by pattern."""
    simple_gripper: SimpleGripper | None = None
    """A gripper for an arm whose URDF has none. Its joint is `simple_gripper_finger`."""


# Each of these is parsed by the package that needs it, through `Robot.section`.
SECTIONS = (
    "simulation",
    "body",
    "humanoid",
    "feet",
    "flex",
    "motors",
    "table_tennis",
    "juggling",
    "workspace",
    "gripper",
    "arm",
    "hanoi",
)
