"""What the planner knows of a ball, and of its own body."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pinocchio as pin
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, advance
from eyehand_core.ball.physics import WX, WY, WZ
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline

# The body sways to and fro, so its velocity tells little about more than this far ahead.
SWAY_HORIZON_S = 0.08
# An exact flight is followed to the floor, or for this long.
LONGEST_FLIGHT_TICKS = 150


@dataclass(frozen=True)
class PredictedFlight:
    """A ball's predicted path in `world`: `states[i]` holds at `times[i]`, and the first is now."""

    identity: int
    """The tracker's number for the ball."""
    hits: int
    """How many hits the tracker has seen."""
    bounces: int
    """On the table, since the last hit."""
    carried: bool
    """Whether it is in a hand or a cup, and not in free flight."""
    seen_for: float
    unseen_for: float
    """Seconds from the last detection to `time`."""
    times: Array
    states: Array
    """Position (m), velocity (m/s) and spin (rad/s), shaped (time, 9)."""
    covariance: Array
    """Of the first state."""
    bounce_times: Array
    bounce_points: Array
    """The x and y of each predicted bounce on the table."""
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

    @property
    def position(self) -> Array:
        """The ball's position at `time`."""
        return self.states[0, :3]

    @property
    def velocity(self) -> Array:
        """The ball's velocity at `time`."""
        return self.states[0, 3:6]

    @property
    def end(self) -> float:
        """The last time of the path."""
        return float(self.times[-1])

    @property
    def spin_doubt(self) -> float:
        """One standard deviation of the spin across a flight along the table, in rad/s."""
        return math.sqrt(self.covariance[WY, WY] + self.covariance[WZ, WZ])

    def at(self, time: float) -> Array:
        """Return the ball's state at a time within the path."""
        before = max(int(self.times.searchsorted(time)) - 1, 0)
        state, _ = advance(self.states[before], time - self.times[before], self.coefficients)
        return state

    def position_at(self, time: float) -> Array:
        """Return the ball's position at a time, or at the path's end if that comes first."""
        return self.at(min(time, self.end))[:3]

    def without_spin(self, table: BallModel) -> "PredictedFlight":
        """Return the path that the ball takes from its present state, if it has no spin."""
        path = exact_flight(np.append(self.now[:WX], np.zeros(3)), table)
        return replace(
            self,
            times=self.time + path.times,
            states=path.states,
            bounce_times=self.time + path.bounce_times,
            bounce_points=path.bounce_points,
        )

    def continues(self, earlier: "PredictedFlight") -> bool:
        """Return whether this is the same track as `earlier`, with no hit in between."""
        return self.identity == earlier.identity and self.hits == earlier.hits


def exact_flight(ball: Array, table: BallModel) -> PredictedFlight:
    """Return the path of a ball that has this state at time zero, known without error."""
    states = [ball]
    bounce_times = []
    bounce_points = []
    while len(states) < LONGEST_FLIGHT_TICKS and states[-1][2] > table.radius:
        state, bounce = advance(states[-1], TICK, table.coefficients)
        if bounce >= 0:
            bounce_times.append((len(states) - 1) * TICK + bounce)
            bounce_points.append(state[:2])
        states.append(state)
    return PredictedFlight(
        identity=0,
        hits=0,
        bounces=0,
        carried=False,
        seen_for=0.0,
        unseen_for=0.0,
        times=TICK * np.arange(len(states), dtype=np.float64),
        states=np.array(states),
        covariance=np.zeros((len(ball), len(ball))),
        bounce_times=np.array(bounce_times),
        bounce_points=np.reshape(bounce_points, (-1, 2)),
        coefficients=table.coefficients,
    )


@dataclass(frozen=True)
class BaseState:
    """The root link's measured pose, and its linear and angular velocity in its own frame.

    Strokes are planned against `at`, the base's timed path. A bolted base has no velocity.
    """

    time: float
    root_to_world: Array
    twist: Array
    path: Spline | None = None
    """The shift and the turn that the legs will add, along the root link's level axes."""
    staggered: bool = False
    """Whether that path ends with one foot far ahead of the other."""

    @property
    def level_axes(self) -> Array:
        """The root link's heading, as a rotation in `world`."""
        x, y = self.root_to_world[:2, 0].tolist()
        return np.asarray(pin.rpy.rpyToMatrix(0.0, 0.0, math.atan2(y, x)))

    def at(self, time: float) -> "BaseState":
        """Return where the sway and the path will have carried the body by `time`."""
        if self.path is None:
            ahead = max(time - self.time, 0.0)
            fading = math.exp(-ahead / SWAY_HORIZON_S)
            moved = pin.exp6(self.twist * SWAY_HORIZON_S * (1 - fading)).homogeneous
            return BaseState(time, self.root_to_world @ moved, self.twist * fading)
        states = self.path.sample(np.array([self.time, time]))[:, :2].reshape(2, 2, 2, 3)
        (start, start_rate), (end, end_rate) = states @ self.level_axes.T
        sway = self.twist - self.vector_to_root(start_rate).ravel()
        swayed = BaseState(self.time, self.root_to_world, sway).at(time)
        shift, turn = end - start
        pose = swayed.root_to_world
        pose[:3, :3] = pin.exp3(turn) @ pose[:3, :3]
        pose[:3, 3] += shift
        return BaseState(time, pose, swayed.twist + (end_rate @ pose[:3, :3]).ravel())

    @property
    def placement(self) -> "Placement":
        """What a motion from now on is checked against."""
        return self if self.path else self.root_to_world

    def poses(self, times: Array) -> Array:
        """Return the root link's 4 x 4 poses along the path, without the sway."""
        poses = np.tile(self.root_to_world, (len(times), 1, 1))
        if self.path:
            values = self.path.sample(np.append(self.time, times))[:, 0]
            moves = (values[1:] - values[0]).reshape(-1, 2, 3) @ self.level_axes.T
            poses[:, :3, 3] += moves[:, 0]
            poses[:, :3, :3] = Rotation.from_rotvec(moves[:, 1]).as_matrix() @ poses[:, :3, :3]
        return poses

    def points_to_root_at(self, points: Array, times: Array) -> Array:
        """Return points of `world` in the root frame, each at its time along the path."""
        if self.path is None:
            return self.points_to_root(points)
        displacements = self.path.sample(np.append(self.time, times))[:, 0]
        return self.points_to_displaced_root(points, displacements[1:] - displacements[0])

    def points_to_displaced_root(self, points: Array, displacements: Array) -> Array:
        """Return points of `world` in the root frame, each after a shift and a small turn."""
        level = self.level_axes
        offsets = (points - self.root_to_world[:3, 3]) @ level - displacements[..., :3]
        turns = displacements[..., 3:]
        swept = np.cross(turns, offsets)
        return self.vector_to_root((offsets - swept + np.cross(turns, swept) / 2) @ level.T)

    def points_to_root(self, points: Array) -> Array:
        """Return points of `world` in the root frame."""
        return (points - self.root_to_world[:3, 3]) @ self.root_to_world[:3, :3]

    def vector_to_root(self, vector: Array) -> Array:
        """Return a direction of `world` in the root frame."""
        return vector @ self.root_to_world[:3, :3]

    def velocity_to_root(self, velocity: Array, point_in_root: Array) -> Array:
        """Return the velocity, relative to the moving body, of what has `velocity` in `world`."""
        linear = self.twist[:3]
        angular = self.twist[3:]
        carried = linear + pin.skew(angular) @ point_in_root
        return self.vector_to_root(velocity) - carried


Placement = Array | BaseState
"""The root link's pose in `world`, or a body that moves along a path."""
