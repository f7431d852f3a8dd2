"""The `arm` and `gripper` sections of a robot's profile."""

from dataclasses import dataclass, field
from typing import Annotated

from eyehand_core.hanoi.markers import MarkerId
from eyehand_core.robot.obstacle import Obstacle
from eyehand_core.settings import within

_JointPosition = Annotated[float, within(-6.3, 6.3, "m or rad")]


@dataclass(frozen=True)
class ArmProfile:
    """The tool, and what stands around the arm."""

    tool: str = "tool"
    """The link between the fingertips: z points out of the hand, and the fingers move along y."""
    marker: str = "marker"
    """The link at the centre of the calibration marker, z out of it; right to a few cm."""
    marker_id: MarkerId = 20
    """The calibration marker's number in ArUco's 4x4_50."""
    marker_size: Annotated[float, within(0.005, 0.5, "m")] = 0.045
    """The side of its black square."""
    table_height: Annotated[float, within(-3.0, 3.0, "m")] = 0.0
    """The height of the table's top in the root link's frame."""
    obstacles: dict[str, Obstacle] = field(default_factory=dict)
    """Boxes in the root link's frame to keep clear of, by the name that a refusal gives."""
    grasp_tilts_deg: tuple[Annotated[float, within(0.0, 90.0, "deg")], ...] = (0.0,)
    """From straight down: those to try before all others are searched."""

    def __post_init__(self) -> None:
        if not self.grasp_tilts_deg or max(self.grasp_tilts_deg) > 90:
            raise ValueError("grasp_tilts_deg: list one or more angles from 0 to 90")


@dataclass(frozen=True)
class Gripper:
    """A parallel gripper, driven through one joint."""

    joint: str
    """The driven joint. The other finger may mimic it."""
    closed: _JointPosition
    """The joint's position when the fingers touch."""
    open: _JointPosition
    """Its position when they are fully open."""
    stroke: Annotated[float, within(0.005, 0.5, "m")]
    """The gap between the fingers when the joint is at `open`."""
    finger_width: Annotated[float, within(0.001, 0.2, "m")]
    """Of a fingertip, across the direction in which it closes."""
    finger_reach: Annotated[float, within(0.0, 0.2, "m")]
    """How far the fingertips reach past the tool point."""

    def __post_init__(self) -> None:
        if self.open == self.closed:
            raise ValueError("open and closed must differ")

    def opening(self, position: float) -> float:
        """Return the gap between the fingers at a joint position."""
        return self.stroke * (position - self.closed) / (self.open - self.closed)

    def position(self, opening: float) -> float:
        """Return the joint position that leaves a gap."""
        return self.closed + (self.open - self.closed) * opening / self.stroke
