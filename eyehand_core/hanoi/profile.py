"""The `arm` and `gripper` sections of a robot's profile."""

from dataclasses import dataclass, field

from eyehand_core.hanoi.markers import MarkerId
from eyehand_core.hanoi.toy import Length
from eyehand_core.settings import NonNegative, Vector3


@dataclass(frozen=True)
class Obstacle:
    """A box that the arm keeps clear of, in the frame of the robot's root link."""

    centre: Vector3
    size: tuple[Length, Length, Length]
    yaw: float = 0.0


@dataclass(frozen=True)
class ArmProfile:
    """The tool, and what stands around the arm."""

    tool: str = "tool"
    """The link between the fingertips: z points out of the hand, and the fingers move along y."""
    marker: str = "marker"
    """The link at the centre of the calibration marker, z out of it; right to a few cm."""
    marker_id: MarkerId = 20
    marker_size: Length = 0.045
    table_height: float = 0.0
    obstacles: dict[str, Obstacle] = field(default_factory=dict)
    grasp_tilts_deg: tuple[NonNegative, ...] = (0.0,)
    """From straight down. Fingers shorter than the pegs must come in at a slant."""

    def __post_init__(self) -> None:
        if not self.grasp_tilts_deg or max(self.grasp_tilts_deg) > 90:
            raise ValueError("grasp_tilts_deg: list one or more angles from 0 to 90")


@dataclass(frozen=True)
class Gripper:
    """A parallel gripper, driven through one joint."""

    joint: str
    closed: float
    """The joint's position when the fingers touch."""
    open: float
    stroke: Length
    """The gap between the fingers when the joint is at `open`."""
    finger_width: Length
    finger_reach: NonNegative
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
