"""The part of a robot's YAML profile that every task reads.

Joints are named by shell patterns such as `*_wrist_*`; where two match, the later one counts.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from eyehand_core.settings import Positive, Vector3


@dataclass(frozen=True)
class Controller:
    """A ros2_control controller: joint_trajectory_controller, or forward effort or position."""

    type: Literal["trajectory", "effort", "position"]
    joints: tuple[str, ...]


@dataclass(frozen=True)
class ExtraFrame:
    """A massless link added to the URDF, such as a tool's tip."""

    parent: str
    xyz: Vector3 = (0.0, 0.0, 0.0)
    rpy: Vector3 = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class LimitOverrides:
    """Limits that the URDF cannot state (acceleration) or that a lab wants otherwise."""

    acceleration: dict[str, Positive]
    position: dict[str, tuple[float, float]] = field(default_factory=dict)
    velocity: dict[str, Positive] = field(default_factory=dict)
    effort: dict[str, Positive] = field(default_factory=dict)


@dataclass(frozen=True)
class Profile:
    """What a URDF does not say about a robot."""

    urdf: str
    """A URDF or xacro file: a path from the profile, or a `package://` address."""
    limits: LimitOverrides
    controllers: dict[str, Controller]
    owners: dict[str, tuple[str, ...]]
    """The joints that each node may command."""
    format: Literal[1] = 1
    floating_base: bool = False
    home: dict[str, float] = field(default_factory=dict)
    """Where a simulation starts; zero unless given."""
    locked_joints: tuple[str, ...] = ()
    """Joints of the URDF to treat as fixed at zero."""
    frames: dict[str, ExtraFrame] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    """Node parameters that suit this robot, by node name."""


# Each of these is parsed by the package that needs it, through `Robot.section`.
SECTIONS = (
    "simulation",
    "body",
    "humanoid",
    "feet",
    "flex",
    "table_tennis",
    "juggling",
    "workspace",
    "gripper",
    "arm",
    "hanoi",
)
