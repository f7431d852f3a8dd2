"""Fits the ball model to the pixels at which several cameras saw one flight.

The parameters are those of `stereo_vision.predict.arcs`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel, physics
from eyehand_core.ball.physics import VZ, X, Y, Z
from stereo_vision.predict import arcs
from stereo_vision.predict.arcs import KICK_SIZE, KICKS, PARAMETER_COUNT, STEP_SHARES, ArcFitter
from stereo_vision.track.belief import BALL, VELOCITY
from stereo_vision.track.motion import learned_coefficients
from stereo_vision.videos.camera import VideoCamera

TOLERANCE = 3.0  # the distance, in deviations, that halves a sighting's weight
_BACKWARD_STEP_S = 0.005
_UNBOUNCING_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class PixelArc:
    """A stretch of flight between two hits, and the candidates that show it."""

    start: float
    """The time of the state among `parameters`, in s."""
    parameters: Array
    covariance: Array
    sightings: tuple[Indices, ...]
    """For each camera, its candidates in the order of time."""

    def __len__(self) -> int:
        return sum(map(len, self.sightings))


class Reprojection(NamedTuple):
    """An arc as one camera should have seen it."""

    positions: Array
    """(n, 3): of the ball at the times of the candidates."""
    errors: Array
    """(n, 2): seen less expected, in units of the camera's noise."""
    by_position: Array
    """(n, 2, 3): the expected pixels' derivatives, in the same units."""
    by_parameter: Array
    """(n, 2, parameters)."""


def robust_weights(errors: Array, tolerance: float = TOLERANCE) -> Array:
    """Return Cauchy's weight (n,) for each of the errors (n, 2)."""
    return np.asarray(1.0 / (1.0 + np.square(errors).sum(axis=1) / tolerance**2))


class PixelArcFitter:
    """Gauss-Newton on pixels, under the same priors as `ArcFitter` uses on positions."""

    def __init__(self, cameras: Sequence[VideoCamera], model: BallModel) -> None:
        self.cameras = cameras
        self.model = model
        self.prior_about = ArcFitter(model).prior_about

    def times(self, arc: PixelArc) -> list[Array]:
        """Return the times of each camera's sightings."""
        return [camera.times(own) for camera, own in zip(self.cameras, arc.sightings, strict=True)]

    def span(self, arc: PixelArc) -> tuple[float, float]:
        """Return the times of the first and the last sighting."""
        times = np.concatenate(self.times(arc))
        return float(times.min()), float(times.max())

    def positions(self, arc: PixelArc, times: Array) -> Array:
        """Return where the ball was at these times, in any order, from `arc.start` on."""
        order = np.argsort(times)
        ordered = np.empty((len(times) + 1, 3))
        since_start = np.append(0.0, times[order] - arc.start)
        arcs.fly_arc(arc.parameters, since_start, self.model.coefficients, ordered)
        return ordered[1:][np.argsort(order)]

    def reproject(self, arc: PixelArc) -> list[Reprojection]:
        """Return each camera's view of its sightings."""
        by_camera = self.times(arc)
        times = np.concatenate(by_camera)
        order = np.argsort(times)
        since_start = np.append(0.0, times[order] - arc.start)
        positions, slopes, _ = arcs.linearise(arc.parameters, since_start, self.model.coefficients)
        rows = np.split(1 + np.argsort(order), np.cumsum([len(own) for own in by_camera])[:-1])
        views = []
        for camera, sightings, own in zip(self.cameras, arc.sightings, rows, strict=True):
            pixels, by_position = camera.project_with_slopes(positions[own])
            by_position /= camera.noise
            errors = (camera.seen.pixels[sightings] - pixels) / camera.noise
            by_parameter = by_position @ slopes[:, own].transpose(1, 2, 0)
            views.append(Reprojection(positions[own], errors, by_position, by_parameter))
        return views

    def normal_equations(
        self, arc: PixelArc, views: Sequence[Reprojection], tolerance: float = TOLERANCE
    ) -> tuple[Array, Array]:
        """Return the parameters' information matrix, and the vector that a step solves for."""
        errors = np.concatenate([view.errors for view in views])
        jacobian = np.concatenate([view.by_parameter for view in views]).reshape(
            -1, PARAMETER_COUNT
        )
        weighted = jacobian.T * np.repeat(robust_weights(errors, tolerance), 2)
        mean, information = self.prior_about(arc.parameters)
        gradient = weighted @ errors.ravel() + information @ (mean - arc.parameters)
        return weighted @ jacobian + information, gradient

    def refine(self, arc: PixelArc, tolerances: Sequence[float]) -> PixelArc:
        """Take one step for each tolerance."""
        for tolerance in tolerances:
            views = self.reproject(arc)
            information, gradient = self.normal_equations(arc, views, tolerance)
            covariance = np.asarray(np.linalg.inv(information), float)
            step = covariance @ gradient
            mean, prior_information = self.prior_about(arc.parameters)
            errors = np.concatenate([view.errors for view in views])
            loss_at_start = _loss(errors, arc.parameters - mean, prior_information, tolerance)
            start = arc.parameters
            for share in STEP_SHARES:
                arc = replace(arc, parameters=start + share * step, covariance=covariance)
                offset = arc.parameters - mean
                if _loss(self.errors(arc), offset, prior_information, tolerance) <= loss_at_start:
                    break
        return arc

    def errors(self, arc: PixelArc) -> Array:
        """Return all the sightings' errors (n, 2), camera by camera, in units of their noise."""
        errors = [
            (camera.seen.pixels[own] - camera.project(self.positions(arc, times))) / camera.noise
            for camera, own, times in zip(self.cameras, arc.sightings, self.times(arc), strict=True)
        ]
        return np.concatenate(errors)

    def strangeness(self, arc: PixelArc) -> float:
        """Return the squared deviations by which its spin, drag and bounces are unusual."""
        mean, information = self.prior_about(arc.parameters)
        return float((arc.parameters - mean) @ information @ (arc.parameters - mean))

    def hop_length(self, arc: PixelArc) -> float:
        """Return how far the ball goes over the ground between bounces, on average, in m."""
        ends = np.empty((3, 3))
        since_start = np.append(0.0, np.subtract(self.span(arc), arc.start))
        bounces = arcs.fly_arc(arc.parameters, since_start, self.model.coefficients, ends)
        _, first, last = ends[:, :Z]
        return float(np.linalg.norm(last - first) / (1 + bounces))

    def started_at(self, arc: PixelArc, start: float) -> PixelArc:
        """Return the same arc from an earlier time on, back through a bounce if there is one."""
        parameters = arc.parameters.copy()
        coefficients = learned_coefficients(parameters, self.model.coefficients)
        level = coefficients[physics.TABLE_HEIGHT] + coefficients[physics.RADIUS]
        steps = math.ceil((arc.start - start) / _BACKWARD_STEP_S)
        state = parameters[BALL]
        for _ in range(steps):
            duration = (start - arc.start) / steps
            earlier = physics.step(state, duration, coefficients)
            is_over_table = physics.is_over_table(state[X], state[Y], coefficients)
            if earlier[Z] < level <= state[Z] and is_over_table:
                to_contact = duration * (state[Z] - level) / (state[Z] - earlier[Z])
                falling = _before_bounce(
                    physics.step(state, to_contact, coefficients), coefficients
                )
                earlier = physics.step(falling, duration - to_contact, coefficients)
                parameters[KICKS] = np.append(np.zeros(KICK_SIZE), parameters[KICKS][:-KICK_SIZE])
            state = earlier
        parameters[BALL] = state
        return replace(arc, start=min(start, arc.start), parameters=parameters)


def _loss(errors: Array, offset: Array, prior_information: Array, tolerance: float) -> float:
    misfit = -(tolerance**2) * np.log(robust_weights(errors, tolerance)).sum()
    return float(misfit + offset @ prior_information @ offset)


def _before_bounce(rising: Array, coefficients: Array) -> Array:
    """Return a state with the same spin that leaves the table at the same velocity."""
    falling = rising.copy()
    falling[VZ] = -rising[VZ]
    for _ in range(_UNBOUNCING_ROUNDS):
        miss = rising - physics.table_impact(falling, coefficients)
        falling[VELOCITY] += miss[VELOCITY] * (1.0, 1.0, -1.0)
    return falling
