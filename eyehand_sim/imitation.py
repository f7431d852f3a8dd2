"""The habits of real drivers, which a simulator takes on to rehearse with a driver's profile."""

from dataclasses import dataclass
from typing import Annotated, Literal

from eyehand_core.settings import within

SHORTEST_LAG = 0.005
"""Seconds. A shorter lag cannot be integrated at the physics step."""


@dataclass(frozen=True)
class Imitation:
    """By default, ros2_control's stock controllers at the rate of the control tick."""

    rate: Annotated[int, within(100, 1000, "Hz")] = 100
    """Of the controllers' updates, and of the joint states."""
    lag: Annotated[float, within(0, 1, "s")] = 0.0
    """The time constant with which the driver smooths a trajectory controller's output."""
    disconnects: bool = False
    """Whether it cuts the connection within a degree of a position limit, or at a speed limit."""
    gripper_action: str = ""
    """An action to serve in place of the position controller's `commands`."""
    gripper_type: Literal["ParallelGripperCommand", "GripperCommand"] = "ParallelGripperCommand"
    """That action's type."""
    gripper_rate: Annotated[float, within(0, 100, "Hz")] = 0.0
    """If not 0, the gripper's joint comes only on `gripper/joint_states`, at this rate."""
    gripper_preempts: bool = True
    """Whether a goal of the gripper's replaces the one before; if not, it waits its turn."""
    markers: Literal["pose_array", "point_cloud"] = "pose_array"
    """The message in which motion capture's markers come."""
    unitree: bool = False
    """Whether a robot with `motors` speaks `lowstate` and `lowcmd`, and needs `unitree_bridge`."""
    motors: tuple[str, ...] = ()
    """The joint of each motor in those messages."""

    def __post_init__(self) -> None:
        if 0 < self.lag < SHORTEST_LAG:
            raise ValueError(f"lag is {self.lag} s: give 0, or {SHORTEST_LAG} s or more")
