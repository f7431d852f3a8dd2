"""What the planner knows of a ball, and of its own body."""

from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.ball import advance

# The body sways to and fro, so its velocity tells little about more than this far ahead.
SWAY_HORIZON = 0.08


@dataclass(frozen=True)
class PredictedFlight:
    """A ball's predicted path in `world`: `states[i]` holds at `times[i]`, and the first is now."""

    identity: int
    hits: int
    bounces: int
    """On the table, since the last hit."""
    carried: bool
    seen_for: float
    unseen_for: float
    times: Array
    states: Array
    covariance: Array
    bounce_times: Array
    bounce_points: Array
    coefficients: Array
    """The ball model's, with what the tracker has learned put in."""

    @property
    def time(self) -> float:
        """When the ball was last estimated."""
        return float(self.times[0])

    @property
    def now(self) -> Array:
        """The ball's position, velocity and spin at `time`."""
        return np.asarray(self.states[0])

    def at(self, time: float) -> Array:
        """Return the ball's state at a time within the path."""
        before = max(int(np.searchsorted(self.times, time)) - 1, 0)
        return advance(self.states[before], time - self.times[before], self.coefficients)[0]


@dataclass(frozen=True)
class BaseState:
    """The root link's measured pose, and its linear and angular velocity in its own frame."""

    time: float
    root_to_world: Array
    twist: Array

    def at(self, time: float) -> "BaseState":
        """Return where the sway will have carried the body by `time`."""
        ahead = max(time - self.time, 0.0)
        fading = np.exp(-ahead / SWAY_HORIZON)
        moved = pin.exp6(self.twist * SWAY_HORIZON * (1 - fading)).homogeneous
        return BaseState(time, self.root_to_world @ moved, self.twist * fading)

    def points_to_root(self, points: Array) -> Array:
        """Return points of `world` in the root frame."""
        return (points - self.root_to_world[:3, 3]) @ self.root_to_world[:3, :3]

    def vector_to_root(self, vector: Array) -> Array:
        """Return a direction of `world` in the root frame."""
        return vector @ self.root_to_world[:3, :3]

    def velocity_to_root(self, velocity: Array, point_in_root: Array) -> Array:
        """Return the velocity, relative to the moving body, of what has `velocity` in `world`."""
        carried = self.twist[:3] + pin.skew(self.twist[3:]) @ point_in_root
        return self.vector_to_root(velocity) - carried
