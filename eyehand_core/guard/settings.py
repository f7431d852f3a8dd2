"""The guard's parameters. Each range refuses a value that would switch a protection off."""

from dataclasses import dataclass
from typing import Annotated

from eyehand_core.settings import within

LONGEST_LATENCY = 0.1
LONGEST_LAG = 0.3


@dataclass(frozen=True)
class GuardSettings:
    """The guard's parameters."""

    robot: str = "humanoid"
    """A shipped robot, or a profile's path."""
    reference_timeout: Annotated[float, within(0.01, 0.1, "s")] = 0.025
    """The age at which a reference is stale, and its joints brake."""
    state_timeout: Annotated[float, within(0.02, 1.0, "s")] = 0.1
    """How long the guard goes without usable joint states before it disarms."""
    state_latency: Annotated[float, within(0.002, 0.2, "s")] = 0.025
    """How late a joint state may come, and still be used."""
    arming_speed: Annotated[float, within(0.001, 2.0, "rad/s")] = 0.5
    """The guard does not arm while a joint moves faster than this."""
    speed_scale: Annotated[float, within(0.001, 1.0)] = 1.0
    """The share of each speed limit to allow. A humanoid needs its legs' speed to balance."""
    command_latency: Annotated[float, within(0.0, LONGEST_LATENCY, "s")] = 0.004
    """The longest that a command takes from the guard to its controller."""
    driver_lag: Annotated[float, within(0.0, LONGEST_LAG, "s")] = 0.0
    """How far the measured motion lags behind the controller's set point."""
    following_tolerance: Annotated[float, within(0.001, 0.5, "rad")] = 0.03
    """How far a joint may be from its recent commands before the guard stops the robot."""
    check_following: bool = True
    """False for recorded joint states, which cannot answer a command. Never on a robot."""
    calibration_file: str = ""
    """Where measured delays are kept. They raise `command_latency` and `driver_lag`."""
