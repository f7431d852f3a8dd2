"""The habits of real drivers, which a simulator takes on to rehearse with a driver's profile."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from eyehand_core.settings import NonNegative

SHORTEST_LAG = 0.005


@dataclass(frozen=True)
class Imitation:
    """By default, ros2_control's stock controllers at the rate of the control tick."""

    rate: Annotated[int, msgspec.Meta(ge=100, le=1000)] = 100
    """Joint states a second."""
    lag: NonNegative = 0.0
    """The time constant with which the driver smooths a trajectory controller's output, s."""
    disconnects: bool = False
    """Whether it cuts the connection within a degree of a position limit, or at a speed limit."""
    gripper_action: str = ""
    """An action to serve in place of the position controller's `commands`."""
    gripper_type: Literal["ParallelGripperCommand", "GripperCommand"] = "ParallelGripperCommand"

    def __post_init__(self) -> None:
        if 0 < self.lag < SHORTEST_LAG:
            raise ValueError(f"lag is {self.lag} s: give 0, or {SHORTEST_LAG} s or more")
