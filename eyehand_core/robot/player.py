"""A profile's `table_tennis` section, which the stroke planner and the simulator both read."""

from dataclasses import dataclass, field
from typing import Annotated

from eyehand_core.robot.profile import JointPosition, Offset
from eyehand_core.settings import within


@dataclass(frozen=True)
class PlayerProfile:
    """Where a humanoid stands at the table, and which of its links do what."""

    stance: tuple[Offset, Offset, Offset]
    """The point of `world` under the root link: x, y and the height of what the robot stands on."""
    paddle: str
    """At the blade's centre, with z along the normal of the forehand face."""
    head: str
    """Looks along its x axis. Of the planner's joints, those that move only this link aim it."""
    ready: dict[str, JointPosition] = field(default_factory=dict)
    """The pose between strokes, where it differs from `home`."""
    cup: str = ""
    """On the free hand, with z out of the palm, for the toss. Without one there is no serve."""
    paddle_radius: Annotated[float, within(0.02, 0.3, "m")] = 0.075
    """Of the blade."""
    paddle_thickness: Annotated[float, within(0.001, 0.05, "m")] = 0.01
    """Of the blade with its rubbers."""
