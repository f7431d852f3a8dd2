"""What the guard asks of the limiter that stands before each controller."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.robot import Limits
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline

WIDEST_MARGIN = 0.02
"""From a position limit, in rad or m. Some drivers cut the connection within a degree of one."""
MARGIN_SHARE_OF_RANGE = 0.01
SPEED_SHARE = 0.95
"""Of the speed limit. A servo overshoots its command a little, and must keep the limit too."""


@dataclass(frozen=True)
class Demand:
    """What the owners want of one controller's joints. All finite, and zero where not `live`."""

    live: Mask
    """Whether a fresh reference stands behind the joint. If not, it must come to rest."""
    position: Array
    velocity: Array
    """Both have two rows: two ticks after the sample, and three, each plus `lateness`."""
    effort: Array
    speed_scale: float = 1.0
    lateness: float = 0.0
    """Seconds by which the command takes effect later than one tick after the sample."""
    measured: bool = True
    """False if the joint states have failed, and the sample is an old one with a new time."""
    command_delay: float = TICK
    """The usual time from a sample until the command that answers it takes effect."""


class Channel(Protocol):
    """Built from `(robot, joints)` on arming, so that it starts with no memory."""

    clamped: Mask
    """The joints whose demand the last step had to change."""

    def step(self, sample: JointSample, demand: Demand) -> Spline | Array:
        """Return a command within the limits: a spline, or one value a joint."""

    def release(self) -> Array | None:
        """Return the command to leave with the driver when no more will follow, if it needs one."""


def envelope(limits: Limits) -> Limits:
    """Return the limits that commands keep: a margin inside the robot's own."""
    margin = np.minimum(WIDEST_MARGIN, MARGIN_SHARE_OF_RANGE * (limits.upper - limits.lower))
    return Limits(
        limits.lower + margin,
        limits.upper - margin,
        SPEED_SHARE * limits.velocity,
        limits.acceleration,
        limits.effort,
    )
