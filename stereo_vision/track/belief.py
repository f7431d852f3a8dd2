"""A Gaussian belief about one ball, and the prior that it starts from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, physics
from eyehand_core.ball.model import LEARNED, SpinPrior
from eyehand_core.settings import within
from stereo_vision.track import motion, sensing
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE
from stereo_vision.track.sensing import SensorFrame

# The parts of a belief's vector.
POSITION = slice(physics.X, physics.Z + 1)
VELOCITY = slice(physics.VX, physics.VZ + 1)
GROUND_VELOCITY = slice(physics.VX, physics.VY + 1)
SPIN = slice(physics.WX, physics.WZ + 1)
BALL = slice(0, BALL_SIZE)
COEFFICIENTS = slice(BALL_SIZE, CORE_SIZE)

CARRIED_VELOCITY_WALK_M_S = 0.4  # what a hand may add in a second
_FOREVER_S = 1e9  # finite, so that a rate of zero times it is still zero


class StateParts:
    """Names the parts of a subclass's `state`."""

    if TYPE_CHECKING:

        @property
        def state(self) -> Array:
            """(9,): position, velocity and spin."""

    @property
    def position(self) -> Array:
        """Of the ball's centre, in m."""
        return self.state[POSITION]

    @property
    def velocity(self) -> Array:
        """In m/s."""
        return self.state[VELOCITY]

    @property
    def spin(self) -> Array:
        """In rad/s."""
        return self.state[SPIN]


@dataclass(frozen=True)
class Mounting:
    """How far a sensor's stated pose may be off: one standard deviation on each axis."""

    shift: Annotated[float, within(0.0, 0.5, "m")] = 0.0
    """How far its position may be off. Raise it if one ball gives two tracks."""
    turn: Annotated[float, within(0.0, 0.2, "rad")] = 0.0
    """How far its orientation may be off. Raise it if one ball gives two tracks."""
    memory: Annotated[float, within(0.01, 1e9, "s")] = 600.0
    """The time over which these errors change: what is learned of them lasts this long."""


@dataclass(frozen=True, eq=False)
class Dynamics:
    """The arrays that `motion` takes: how a ball moves, and how its model and sensors drift."""

    coefficients: Array
    noise: Array
    drift: Array

    @classmethod
    def of(cls, model: BallModel, mountings: Sequence[Mounting] = (Mounting(),)) -> Dynamics:
        """Return the dynamics of a flying ball, seen by sensors with these mountings."""
        deviations = model.deviations
        learned = (
            deviations.drag,
            deviations.magnus,
            deviations.restitution,
            deviations.friction,
            deviations.table_height,
        )
        # For each entry of the vector: its prior mean, its prior variance and its fading rate.
        entries = [(0.0, 0.0, 0.0)] * BALL_SIZE
        for index, deviation in zip(LEARNED, learned, strict=True):
            entries.append((model.coefficients[index], deviation**2, 1.0 / deviations.memory))
        for mounting in mountings:
            for deviation in (mounting.shift, mounting.turn):
                entries += [(0.0, deviation**2, 1.0 / mounting.memory)] * 3
        noise = [
            deviations.velocity_walk,
            deviations.spin_walk,
            deviations.table_normal,
            deviations.bounce,
            *model.bounce_bias,
        ]
        return cls(model.coefficients, np.array(noise), np.array(entries).T.copy())

    @property
    def prior_mean(self) -> Array:
        """Of each entry of the vector, before any ball is seen."""
        return self.drift[motion.PRIOR_MEAN]

    @property
    def prior_variance(self) -> Array:
        """Of each entry of the vector, before any ball is seen."""
        return self.drift[motion.PRIOR_VARIANCE]

    def carried(self) -> Dynamics:
        """Return the dynamics of a ball that something holds up."""
        coefficients = self.coefficients.copy()
        coefficients[physics.GRAVITY] = 0.0
        coefficients[physics.TABLE_HALF_LENGTH] = physics.NO_TABLE
        noise = self.noise.copy()
        noise[motion.VELOCITY_WALK] = CARRIED_VELOCITY_WALK_M_S
        return Dynamics(coefficients, noise, self.drift)

    def prior(self, time: float) -> Belief:
        """Return what is believed of the model and the sensors before any ball is seen."""
        return Belief(time, self.prior_mean.copy(), np.diag(self.prior_variance), self)


@dataclass(eq=False, slots=True)
class Belief:
    """The mean and covariance at `time` of the vector that `motion` describes."""

    time: float
    mean: Array
    covariance: Array
    dynamics: Dynamics

    def copy(self) -> Belief:
        """Return a belief that can change without changing this one."""
        return type(self)(self.time, self.mean.copy(), self.covariance.copy(), self.dynamics)

    def advance(self, time: float) -> bool:
        """Move on to `time`, unless that is past. Return whether the ball bounced on the way."""
        duration = time - self.time
        dynamics = self.dynamics
        if duration <= 0.0:
            return False
        self.time = time
        motion.forget(self.mean, self.covariance, duration, dynamics.drift)
        bounce_time = motion.propagate(
            self.mean, self.covariance, duration, dynamics.coefficients, dynamics.noise
        )
        return bool(bounce_time >= 0.0)

    def skip_to(self, time: float) -> None:
        """Move on to `time` without the ball: only the model and the mountings age."""
        duration = min(time - self.time, _FOREVER_S)
        motion.forget(self.mean, self.covariance, duration, self.dynamics.drift)
        self.time = time

    def compare(self, frame: SensorFrame) -> list[list[float]]:
        """Return the squared Mahalanobis distance and the cost of each of a frame's detections."""
        fits: list[list[float]] = sensing.compare(
            self.mean,
            self.covariance,
            frame.sensor,
            frame.sensor_to_world,
            self.time - frame.time,
            frame.detections,
            frame.noise,
        ).tolist()
        return fits

    def correct(self, frame: SensorFrame, index: int) -> float:
        """Take in one of a frame's detections, which may be a little old, and return its cost."""
        cost: float = sensing.correct(
            self.mean,
            self.covariance,
            frame.sensor,
            frame.sensor_to_world,
            self.time - frame.time,
            frame.detections[index],
            frame.noise,
            self.dynamics.coefficients,
        )
        return cost

    def reset(self, part: slice, mean: Array | float, covariance: Array) -> None:
        """Replace the belief about one part of the ball's state, independent of all the rest."""
        self.mean[part] = mean
        self.covariance[part, :] = 0.0
        self.covariance[:, part] = 0.0
        self.covariance[part, part] = covariance

    def assume_spin(self, prior: SpinPrior) -> None:
        """Replace the spin by its prior for the present heading."""
        self.reset(SPIN, *prior.along(self.mean[VELOCITY]))

    def deviation(self, part: slice) -> float:
        """Return the root of a part's summed variances."""
        return float(sum(self.covariance.diagonal()[part].tolist()) ** 0.5)
