"""Fits the ball model to one flight's samples, robustly, and finds which samples belong to it.

An *arc* is a stretch of a flight that the model explains: it may bounce, but is not hit. Its
parameters are the state at its first sample (9), the learned coefficients (5), and for each of its
first two bounces the change of velocity that the impact law does not explain (6), as
`motion.add_kick` takes it.
"""

from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.ball import BallModel, physics
from eyehand_core.ball.model import shot_axes
from eyehand_core.compiled import njit
from stereo_vision.predict.flights import FEWEST_SAMPLES, Flight
from stereo_vision.track.belief import (
    COEFFICIENTS,
    GROUND_VELOCITY,
    POSITION,
    SPIN,
    VELOCITY,
    Dynamics,
)
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE, add_kick, learned_coefficients

KICKED_BOUNCES = 2
KICK_SIZE = 3
KICKS = slice(CORE_SIZE, CORE_SIZE + KICKED_BOUNCES * KICK_SIZE)
PARAMETER_COUNT = KICKS.stop

LONGEST_STEP_S = 0.02  # of the integration
LONGEST_ARC_S = 1.5
SEED_SPAN_S = 0.05  # an arc starts from samples that span at least this long,
SEED_SAMPLES = 7  # and are at least this many
LONGEST_GROWTH_S = 0.15  # added to an arc at once
OUTLIER_DISTANCE = 5.0  # standard deviations
LEAST_SUPPORT = 0.5  # the share of inliers in each stretch of an arc
UNKNOWN_POSITION_M = 1.0  # the prior's standard deviation about the first guess
UNKNOWN_VELOCITY_M_S = 10.0
STEP_SHARES = (1.0, 0.5, 0.2, 0.05, 0.0)  # of a Gauss-Newton step, tried until the fit is no worse

# For `ArcFitter.refine`. The first step is tolerant, because its guess is still poor.
SEEDING_TOLERANCES = (8.0, 4.0, 4.0)
GROWING_TOLERANCES = (12.0, 4.0, 4.0)
FINAL_TOLERANCES = (4.0,)
RESTARTING_TOLERANCES = (100.0, 30.0, 10.0, 4.0, 4.0)
LARGE_KICK = 0.02  # of the speed of rebound
ROLLING_SPEED_SHARE = 0.8  # of a shot's first speed, which is about what is left at its bounce
FINITE_DIFFERENCE = 1e-7
_SHORTEST_STEP_S = 1e-12
_LEAST_VARIANCE = 1e-14  # for a coefficient that the model states exactly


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
        return self.samples.duration

    @property
    def noise(self) -> Array:
        """The inliers' scatter along x, y and z, allowing for the three numbers fitted to each."""
        squares = np.square(self.residuals[self.inliers])
        noise: Array = np.sqrt(squares.sum(axis=0) / max(len(squares) - 3, 1))
        return noise

    @property
    def ground_speed(self) -> float:
        """At the first sample, in m/s."""
        return float(np.hypot(*self.parameters[GROUND_VELOCITY]))

    @property
    def shot_spin(self) -> Array:
        """Corkscrew spin, topspin and sidespin at the first sample, in rad/s."""
        return self.parameters[SPIN] @ shot_axes(self.parameters[VELOCITY])

    def white_noise(self, model: BallModel) -> Array:
        """Return the white noise along x, y and z that would hide as much as the real errors do.

        Errors that neighbouring samples share do not average out, so it is larger than `noise`.
        """
        deviations = model.deviations
        return np.maximum(deviations.position, self.noise) * np.sqrt(deviations.samples_per_error)


@njit(cache=True)
def fly_arc(parameters: Array, times: Array, coefficients: Array, positions: Array) -> int:
    """Fill in the positions at `times`, and return the number of bounces."""
    model = learned_coefficients(parameters, coefficients)
    state = parameters[:BALL_SIZE].copy()
    now = times[0]
    sample = 0
    bounces = 0
    while sample < len(times):
        after, when = physics.advance(state, LONGEST_STEP_S, model)
        until = now + LONGEST_STEP_S
        if when >= 0.0:  # Go back to the bounce, and add its kick.
            touching = physics.step(state, when, model)
            sample = _interpolate(state, touching, now, now + when, times, sample, positions)
            if sample == len(times):
                break
            now += when
            state = physics.table_impact(touching, model)
            if bounces < KICKED_BOUNCES:
                kick = CORE_SIZE + KICK_SIZE * bounces
                add_kick(state, parameters[kick], parameters[kick + 1], parameters[kick + 2])
            after = physics.step(state, until - now, model)
            bounces += 1
        sample = _interpolate(state, after, now, until, times, sample, positions)
        state = after
        now = until
    return bounces


@njit(cache=True, inline="always")
def _interpolate(
    first: Array, last: Array, start: float, end: float, times: Array, sample: int, positions: Array
) -> int:
    """Fill in the samples up to `end` by Hermite's cubic between two states; return the next."""
    duration = max(end - start, _SHORTEST_STEP_S)
    while sample < len(times) and not times[sample] > end:
        done = max(times[sample] - start, 0.0) / duration
        left = 1.0 - done
        for axis in range(3):
            forward = first[axis] + done * (duration * first[physics.VX + axis] + 2.0 * first[axis])
            backward = last[axis] - left * (duration * last[physics.VX + axis] - 2.0 * last[axis])
            positions[sample, axis] = left * left * forward + done * done * backward
        sample += 1
    return sample


@njit(cache=True)
def linearise(parameters: Array, times: Array, coefficients: Array) -> tuple[Array, Array, int]:
    """The positions (n, 3), their derivatives (parameters, n, 3), and the number of bounces."""
    positions = np.empty((len(times), 3))
    slopes = np.zeros((len(parameters), len(times), 3))
    bounces = fly_arc(parameters, times, coefficients, positions)
    moved = parameters.copy()
    for index in range(CORE_SIZE + KICK_SIZE * min(bounces, KICKED_BOUNCES)):
        moved[index] += FINITE_DIFFERENCE
        fly_arc(moved, times, coefficients, slopes[index])
        moved[index] = parameters[index]
        for sample in range(len(times)):
            for axis in range(3):
                change = slopes[index, sample, axis] - positions[sample, axis]
                slopes[index, sample, axis] = change / FINITE_DIFFERENCE
    return positions, slopes, bounces


def _outgrows(longer: Arc, arc: Arc) -> bool:
    """Whether an arc with more samples explains some of the new ones, and no fewer in all."""
    explains_new = longer.inliers[len(arc.samples) :].sum() >= 2
    return bool(explains_new and longer.inliers.sum() >= arc.inliers.sum())


class ArcFitter:
    """Gauss-Newton under the model's priors, with a Cauchy loss that ignores outliers."""

    def __init__(self, model: BallModel) -> None:
        self.model = model
        deviations = model.deviations
        dynamics = Dynamics.of(model)
        self._noise = np.array(deviations.position)

        self._mean = np.zeros(PARAMETER_COUNT)
        self._mean[COEFFICIENTS] = dynamics.prior_mean[COEFFICIENTS]
        self._mean[KICKS] = KICKED_BOUNCES * [*model.bounce_bias, 0.0]

        kick_deviations = [deviations.bounce, deviations.bounce, 2.0 * deviations.table_normal]
        variances = np.ones(PARAMETER_COUNT)
        variances[POSITION] = UNKNOWN_POSITION_M**2
        variances[VELOCITY] = UNKNOWN_VELOCITY_M_S**2
        variances[COEFFICIENTS] = dynamics.prior_variance[COEFFICIENTS]
        variances[KICKS] = np.square(KICKED_BOUNCES * kick_deviations)
        self._information = np.diag(1.0 / np.maximum(variances, _LEAST_VARIANCE))

    def split(self, flight: Flight) -> list[Arc]:
        """Return the flight's arcs in order. Hits part them; stray samples belong to none."""
        arcs = []
        start = 0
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
        prior_mean, prior_information = self.prior_about(guess)
        coefficients = self.model.coefficients

        def loss(trial: Array, modelled: Array, tolerance: float) -> float:
            distances = np.square((samples.positions - modelled) / self._noise).sum(axis=1)
            misfit = tolerance**2 * np.log1p(distances / tolerance**2).sum()
            return float(misfit + (trial - prior_mean) @ prior_information @ (trial - prior_mean))

        parameters = guess.copy()
        mode = parameters
        information = prior_information
        positions = np.empty_like(samples.positions)
        bounces = 0
        for tolerance in tolerances:
            start = parameters
            positions, slopes, _ = linearise(start, times, coefficients)
            errors = (samples.positions - positions) / self._noise
            weights = 1.0 / (1.0 + np.square(errors).sum(axis=1, keepdims=True) / tolerance**2)
            jacobian = (slopes * (np.sqrt(weights) / self._noise)).reshape(PARAMETER_COUNT, -1)
            information = jacobian @ jacobian.T + prior_information
            toward_samples = jacobian @ (np.sqrt(weights) * errors).ravel()
            toward_prior = prior_information @ (prior_mean - start)
            step = np.linalg.solve(information, toward_samples + toward_prior)
            mode = start + step

            loss_at_start = loss(start, positions, tolerance)
            for share in STEP_SHARES:
                parameters = start + share * step
                bounces = fly_arc(parameters, times, coefficients, positions)
                if loss(parameters, positions, tolerance) <= loss_at_start:
                    break
        residuals = samples.positions - positions
        inliers = np.linalg.norm(residuals / self._noise, axis=1) < OUTLIER_DISTANCE
        covariance = np.asarray(np.linalg.inv(information), float)
        return Arc(samples, parameters, mode, covariance, residuals, inliers, bounces)

    def cost(self, flight: Flight, arcs: list[Arc]) -> float:
        """Return -2 log of the flight's likelihood under the model, by which models compare.

        It is Laplace's approximation about the arcs. A sample on none of them is an outlier.
        """
        outlier_cost = OUTLIER_DISTANCE**2
        cost = len(flight) * (outlier_cost + 2.0 * np.log(self._noise).sum())
        for arc in arcs:
            distances = np.square(arc.residuals[arc.inliers] / self._noise).sum(axis=1)
            prior_mean, prior_information = self.prior_about(arc.parameters)
            offset = arc.parameters - prior_mean
            _, log_narrowing = np.linalg.slogdet(prior_information @ arc.covariance)
            cost += (distances - outlier_cost).sum() + offset @ prior_information @ offset
            cost -= log_narrowing
        return float(cost)

    def likeliest(self, arc: Arc, shot_spins: list[Array]) -> Arc:
        """Return the likeliest among an arc and its fits from other values of `Arc.shot_spin`."""
        fits = [arc]
        for shot_spin in shot_spins:
            guess = arc.parameters.copy()
            guess[SPIN] = shot_axes(guess[VELOCITY]) @ shot_spin
            guess[COEFFICIENTS] = self._mean[COEFFICIENTS]
            guess[KICKS] = self._mean[KICKS]
            fits.append(self.refine(arc.samples, guess, RESTARTING_TOLERANCES))
        return min(fits, key=lambda each: self.cost(each.samples, [each]))

    def prior_about(self, guess: Array) -> tuple[Array, Array]:
        """Return the prior's mean and information matrix, for a shot that starts like `guess`."""
        spin_mean, spin_covariance = self.model.spin.along(guess[VELOCITY])
        mean = self._mean.copy()
        mean[POSITION] = guess[POSITION]
        mean[VELOCITY] = guess[VELOCITY]
        mean[SPIN] = spin_mean
        information = self._information.copy()
        information[SPIN, SPIN] = np.linalg.inv(spin_covariance)
        return mean, information

    def _grow(self, flight: Flight) -> Arc | None:
        """Fit the first few samples, and add more for as long as the model explains them."""
        times = flight.times

        def count_before(time: float) -> int:
            return int(np.searchsorted(times, time))

        most = count_before(times[0] + LONGEST_ARC_S)
        count = min(most, max(SEED_SAMPLES, count_before(times[0] + SEED_SPAN_S)))
        if count < FEWEST_SAMPLES:
            return None
        arc = self.refine(flight[:count], self._seed(flight[:count]), SEEDING_TOLERANCES)
        if arc.inliers.sum() < max(FEWEST_SAMPLES, LEAST_SUPPORT * count):
            return None
        while count < most:
            until = times[count - 1] + min(arc.duration, LONGEST_GROWTH_S)
            longer_count = min(most, max(count + SEED_SAMPLES, count_before(until)))
            longer = self.refine(flight[:longer_count], arc.parameters, GROWING_TOLERANCES)
            if longer.bounces and not _outgrows(longer, arc):
                # Spin that the air did not show may have sent the ball far from the guess.
                longer = self.refine(longer.samples, arc.parameters, RESTARTING_TOLERANCES)
            if not _outgrows(longer, arc):
                break
            arc = longer
            count = longer_count
        return self._trimmed(arc)

    def _trimmed(self, arc: Arc) -> Arc | None:
        """Cut the arc where its tail turns into mostly outliers, and fit it again."""
        end = 1 + int(np.argmax(np.cumsum(arc.inliers - 0.5 * LEAST_SUPPORT)))
        if end < FEWEST_SAMPLES:
            return None
        return self._with_best_spin(
            self.refine(arc.samples[:end], arc.parameters, FINAL_TOLERANCES)
        )

    def _with_best_spin(self, arc: Arc) -> Arc:
        """Try heavy topspin in place of a large kick.

        A ball that slides throughout its bounce loses the same speed whatever its spin, so no
        gradient leads from there to a ball that rolls.
        """
        forward_kick = arc.parameters[KICKS.start] - self._mean[KICKS.start]
        if not arc.bounces or forward_kick < LARGE_KICK:
            return arc
        corkscrew, _, sidespin = arc.shot_spin
        topspin = ROLLING_SPEED_SHARE * arc.ground_speed / self.model.radius
        return self.likeliest(arc, [np.array([corkscrew, topspin, sidespin])])

    def _seed(self, samples: Flight) -> Array:
        """Return parameters from Siegel's repeated medians, which half the samples cannot sway."""
        samples = samples[:: 1 + len(samples) // (4 * SEED_SAMPLES)]
        times = (samples.times - samples.times[0])[:, None]
        # Without gravity's share, the samples lie near a straight line.
        straight = samples.positions + [0.0, 0.0, 0.5 * self.model.gravity] * times**2
        count = len(times)
        others = (np.arange(count)[:, None] + np.arange(1, count)) % count  # For each sample.
        slopes = (straight[others] - straight[:, None]) / (times[others] - times[:, None])
        parameters = self._mean.copy()
        parameters[VELOCITY] = np.median(np.median(slopes, axis=1), axis=0)
        parameters[POSITION] = np.median(straight - parameters[VELOCITY] * times, axis=0)
        parameters[SPIN], _ = self.model.spin.along(parameters[VELOCITY])
        return parameters
