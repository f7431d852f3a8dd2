"""Fits the ball model to one flight's samples, robustly, and finds which samples belong to it.

An *arc* is a stretch of a flight that the model explains: it may bounce, but is not hit. Its
parameters are the state at its first sample (9), the learned coefficients (5), and for each of its
first two bounces the change of velocity that the impact law does not explain (6), as
`motion.add_kick` takes it.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from eyehand_core.arrays import Array, Mask
from eyehand_core.ball import BallModel, physics
from stereo_vision.predict.flights import FEWEST_SAMPLES, Flight
from stereo_vision.track.belief import POSITION, SPIN, VELOCITY, Dynamics
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE, add_kick, learned_coefficients

COEFFICIENTS, KICKS = slice(BALL_SIZE, CORE_SIZE), slice(CORE_SIZE, CORE_SIZE + 6)
PARAMETER_COUNT = KICKS.stop

LONGEST_STEP = 0.02  # s
LONGEST_ARC = 1.5  # s
SEED_SPAN, SEED_SAMPLES = 0.05, 7  # at least this long (s) and this many
LONGEST_GROWTH = 0.15  # s added to an arc at once
OUTLIER_DISTANCE = 5.0  # standard deviations
LEAST_SUPPORT = 0.5  # the share of inliers in each stretch of an arc
UNKNOWN_POSITION, UNKNOWN_VELOCITY = 1.0, 10.0  # m, m/s
STEP_SHARES = (1.0, 0.5, 0.2, 0.05, 0.0)  # tried in turn until the fit is no worse


@dataclass(frozen=True, eq=False)
class Arc:
    """The most probable parameters for some samples, given a model."""

    samples: Flight
    parameters: Array
    mode: Array
    covariance: Array
    """`mode` and `covariance` are the posterior of the last linearisation, before any damping."""
    residuals: Array
    """(n, 3): measured less modelled, in m."""
    inliers: Mask
    bounces: int

    @property
    def duration(self) -> float:
        """From the first sample to the last, in s."""
        return float(self.samples.times[-1] - self.samples.times[0])

    @property
    def noise(self) -> Array:
        """The inliers' scatter along x, y and z, allowing for the three numbers fitted to each."""
        squares = np.square(self.residuals[self.inliers])
        noise: Array = np.sqrt(squares.sum(axis=0) / max(len(squares) - 3, 1))
        return noise


@njit(cache=True)
def _fly(parameters: Array, times: Array, coefficients: Array, positions: Array) -> int:
    """Fill in the positions at `times`, and return the number of bounces."""
    model = learned_coefficients(parameters, coefficients)
    state, bounces, now = parameters[:BALL_SIZE].copy(), 0, times[0]
    for sample in range(len(times)):
        while now < times[sample]:
            until = min(times[sample], now + LONGEST_STEP)
            state, when = physics.advance(state, until - now, model)
            if when >= 0.0:
                if bounces < 2:
                    first = CORE_SIZE + 3 * bounces
                    state = physics.step(state, when - (until - now), model)
                    add_kick(state, parameters[first], parameters[first + 1], parameters[first + 2])
                    state = physics.step(state, until - now - when, model)
                bounces += 1
            now = until
        for axis in range(3):
            positions[sample, axis] = state[axis]
    return bounces


@njit(cache=True)
def _linearise(parameters: Array, times: Array, coefficients: Array) -> tuple[Array, Array, int]:
    """The positions (n, 3), their derivatives (parameters, n, 3), and the number of bounces."""
    positions = np.empty((len(times), 3))
    slopes = np.zeros((len(parameters), len(times), 3))
    bounces = _fly(parameters, times, coefficients, positions)
    moved, nudge = parameters.copy(), 1e-7
    for index in range(CORE_SIZE + 3 * min(bounces, 2)):
        moved[index] += nudge
        _fly(moved, times, coefficients, slopes[index])
        moved[index] = parameters[index]
        for sample in range(len(times)):
            for axis in range(3):
                change = slopes[index, sample, axis] - positions[sample, axis]
                slopes[index, sample, axis] = change / nudge
    return positions, slopes, bounces


class ArcFitter:
    """Gauss-Newton under the model's priors, with a Cauchy loss that ignores outliers."""

    def __init__(self, model: BallModel) -> None:
        self.model = model
        spread, drift = model.deviations, Dynamics.of(model).drift
        self._noise = np.array(spread.position)
        self._mean, variances = np.zeros(PARAMETER_COUNT), np.ones(PARAMETER_COUNT)
        self._mean[COEFFICIENTS], variances[COEFFICIENTS] = drift[:2, COEFFICIENTS]
        variances[POSITION], variances[VELOCITY] = UNKNOWN_POSITION**2, UNKNOWN_VELOCITY**2
        variances[KICKS] = np.square(2 * [spread.bounce, spread.bounce, 2.0 * spread.table_normal])
        self._mean[KICKS] = 2 * [*model.bounce_bias, 0.0]
        self._information = np.diag(1.0 / np.maximum(variances, 1e-14))

    def split(self, flight: Flight) -> list[Arc]:
        """Return the flight's arcs in order. Hits part them; stray samples belong to none."""
        arcs, start = [], 0
        while len(flight) - start >= FEWEST_SAMPLES:
            arc = self._grow(flight[start:])
            if arc is None:
                start += 2
            else:
                arcs.append(arc)
                start += len(arc.samples)
        return arcs

    def refine(self, samples: Flight, guess: Array, tolerances: tuple[float, ...]) -> Arc:
        """Take one step for each tolerance: the distance, in deviations, that halves a weight."""
        times = samples.times - samples.times[0]
        parameters, mean, prior = guess.copy(), self._mean.copy(), self._information.copy()
        mean[:6] = guess[:6]
        mean[SPIN], spin_covariance = self.model.spin.along(guess[VELOCITY])
        prior[SPIN, SPIN] = np.linalg.inv(spin_covariance)
        information, positions = prior, np.empty_like(samples.positions)

        def loss(trial: Array, tolerance: float) -> float:
            distances = np.square((samples.positions - positions) / self._noise).sum(axis=1)
            misfit = tolerance**2 * np.log1p(distances / tolerance**2).sum()
            return float(misfit + (trial - mean) @ prior @ (trial - mean))

        mode, bounces = parameters, 0
        for tolerance in tolerances:
            positions, slopes, _ = _linearise(parameters, times, self.model.coefficients)
            errors = (samples.positions - positions) / self._noise
            weights = 1.0 / (1.0 + np.square(errors).sum(axis=1, keepdims=True) / tolerance**2)
            jacobian = (slopes * (np.sqrt(weights) / self._noise)).reshape(PARAMETER_COUNT, -1)
            information = jacobian @ jacobian.T + prior
            pull = jacobian @ (np.sqrt(weights) * errors).ravel() + prior @ (mean - parameters)
            start, step = parameters, np.linalg.solve(information, pull)
            mode, before = start + step, loss(start, tolerance)
            for share in STEP_SHARES:
                parameters = start + share * step
                bounces = _fly(parameters, times, self.model.coefficients, positions)
                if loss(parameters, tolerance) <= before:
                    break
        residuals = samples.positions - positions
        inliers = np.linalg.norm(residuals / self._noise, axis=1) < OUTLIER_DISTANCE
        covariance = np.asarray(np.linalg.inv(information), float)
        return Arc(samples, parameters, mode, covariance, residuals, inliers, bounces)

    def _grow(self, flight: Flight) -> Arc | None:
        """Fit the first few samples, and add more for as long as the model explains them."""
        times = flight.times
        most = int(np.searchsorted(times, times[0] + LONGEST_ARC))
        count = min(most, max(SEED_SAMPLES, int(np.searchsorted(times, times[0] + SEED_SPAN))))
        if count < FEWEST_SAMPLES:
            return None
        arc = self.refine(flight[:count], self._seed(flight[:count]), (8.0, 4.0, 4.0))
        if arc.inliers.sum() < max(FEWEST_SAMPLES, LEAST_SUPPORT * count):
            return None
        while count < most:
            reach = times[count - 1] + min(times[count - 1] - times[0], LONGEST_GROWTH)
            grown = min(most, max(count + SEED_SAMPLES, int(np.searchsorted(times, reach))))
            longer = self.refine(flight[:grown], arc.parameters, (12.0, 4.0, 4.0))
            if longer.inliers[count:].sum() < 2 or longer.inliers.sum() < arc.inliers.sum():
                break
            arc, count = longer, grown
        return self._trimmed(arc)

    def _trimmed(self, arc: Arc) -> Arc | None:
        """Cut the arc where its tail turns into mostly outliers, and fit it again."""
        end = 1 + int(np.argmax(np.cumsum(arc.inliers - 0.5 * LEAST_SUPPORT)))
        if end < FEWEST_SAMPLES:
            return None
        return self.refine(arc.samples[:end], arc.parameters, (4.0,))

    def _seed(self, samples: Flight) -> Array:
        """Return parameters from Siegel's repeated medians, which half the samples cannot sway."""
        samples = samples[:: 1 + len(samples) // (4 * SEED_SAMPLES)]
        times = (samples.times - samples.times[0])[:, None]
        straight = samples.positions + [0.0, 0.0, 0.5 * self.model.gravity] * times**2
        others = (np.arange(len(times))[:, None] + np.arange(1, len(times))) % len(times)
        slopes = (straight[others] - straight[:, None]) / (times[others] - times[:, None])
        parameters = self._mean.copy()
        parameters[VELOCITY] = np.median(np.median(slopes, axis=1), axis=0)
        parameters[POSITION] = np.median(straight - parameters[VELOCITY] * times, axis=0)
        parameters[SPIN] = self.model.spin.along(parameters[VELOCITY])[0]
        return parameters
