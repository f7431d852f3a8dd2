"""A Gaussian belief about one ball, and the prior that it starts from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, physics
from eyehand_core.ball.model import LEARNED, SpinPrior
from eyehand_core.settings import NonNegative, Positive
from stereo_vision.track import motion, sensing
from stereo_vision.track.motion import BALL_SIZE
from stereo_vision.track.sensing import SensorFrame

POSITION, VELOCITY, SPIN = slice(0, 3), slice(3, 6), slice(6, 9)

CARRIED_VELOCITY_WALK = 0.4  # m/s in a second


@dataclass(frozen=True)
class Mounting:
    """How far a sensor's stated pose may be off: one standard deviation on each axis."""

    shift: NonNegative = 0.0
    """In m."""
    turn: NonNegative = 0.0
    """In rad."""
    memory: Positive = 600.0
    """The seconds over which these errors change."""


@dataclass(frozen=True, eq=False)
class Dynamics:
    """The arrays that `motion` takes: how a ball moves, and how its model and sensors drift."""

    coefficients: Array
    noise: Array
    drift: Array

    @classmethod
    def of(cls, model: BallModel, mountings: Sequence[Mounting] = (Mounting(),)) -> Dynamics:
        """Return the dynamics of a flying ball, seen by sensors with these mountings."""
        spread = model.deviations
        learned = (
            spread.drag,
            spread.magnus,
            spread.restitution,
            spread.friction,
            spread.table_height,
        )
        entries = [(0.0, 0.0, 0.0)] * BALL_SIZE
        for index, deviation in zip(LEARNED, learned, strict=True):
            entries.append((model.coefficients[index], deviation**2, 1.0 / spread.memory))
        for mounting in mountings:
            for deviation in (mounting.shift, mounting.turn):
                entries += [(0.0, deviation**2, 1.0 / mounting.memory)] * 3
        noise = spread.velocity_walk, spread.spin_walk, spread.table_normal, spread.bounce
        return cls(
            model.coefficients, np.array(noise + model.bounce_bias), np.array(entries).T.copy()
        )

    def carried(self) -> Dynamics:
        """Return the dynamics of a ball that something holds up."""
        coefficients, noise = self.coefficients.copy(), self.noise.copy()
        coefficients[physics.GRAVITY] = 0.0
        coefficients[physics.TABLE_HALF_LENGTH] = -1.0
        noise[motion.VELOCITY_WALK] = CARRIED_VELOCITY_WALK
        return Dynamics(coefficients, noise, self.drift)

    def prior(self, time: float) -> Belief:
        """Return what is believed of the model and the sensors before any ball is seen."""
        return Belief(time, self.drift[0].copy(), np.diag(self.drift[1]), self)


@dataclass(eq=False, slots=True)
class Belief:
    """The mean and covariance at `time` of the vector that `motion` describes."""

    time: float
    mean: Array
    covariance: Array
    dynamics: Dynamics

    def copy(self) -> Belief:
        """Return a belief that can change without changing this one."""
        return Belief(self.time, self.mean.copy(), self.covariance.copy(), self.dynamics)

    def advance(self, time: float) -> bool:
        """Move on to `time`, unless that is past. Return whether the ball bounced on the way."""
        duration, dynamics = time - self.time, self.dynamics
        if duration <= 0.0:
            return False
        self.time = time
        motion.forget(self.mean, self.covariance, duration, dynamics.drift)
        bounce = motion.propagate(
            self.mean, self.covariance, duration, dynamics.coefficients, dynamics.noise
        )
        return bool(bounce >= 0.0)

    def skip_to(self, time: float) -> None:
        """Move on to `time` without the ball: only the model and the mountings age."""
        motion.forget(self.mean, self.covariance, min(time - self.time, 1e9), self.dynamics.drift)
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
        self.covariance[part, :] = self.covariance[:, part] = 0.0
        self.mean[part], self.covariance[part, part] = mean, covariance

    def assume_spin(self, prior: SpinPrior) -> None:
        """Replace the spin by its prior for the present heading."""
        self.reset(SPIN, *prior.along(self.mean[VELOCITY]))

    def deviation(self, part: slice) -> float:
        """Return the root of a part's summed variances."""
        return float(sum(self.covariance.diagonal()[part].tolist()) ** 0.5)
