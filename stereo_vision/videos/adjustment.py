"""Adjusts cameras, or the world's own constants, together with the flights that they saw.

The shared unknowns are a change of each camera, then of gravity and of the table's height. Each
flight's own parameters are eliminated by Schur's complement, so the work grows with the flights.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from eyehand_core.arrays import Array, Mask
from stereo_vision.track.motion import HEIGHT_INDEX
from stereo_vision.videos.camera import CHANGE_SIZE, VideoCamera
from stereo_vision.videos.pixel_arcs import (
    TOLERANCE,
    PixelArc,
    PixelArcFitter,
    Reprojection,
    robust_weights,
)

GRAVITY = -2  # among the shared unknowns
TABLE_HEIGHT = -1
WORLD_SIZE = 2
# Neighbouring sightings share most of their error, so this many count as one.
SIGHTINGS_PER_ERROR = 4.0
START_MARGIN_S = 0.03  # before an arc's first sighting, which a better clock may move
_STEP = 1e-6
_VAGUE = 1.0  # the deviation of an unknown of which nothing else is known, in its SI unit

CameraPrior = Callable[[VideoCamera], Array]
"""Returns by how many deviations a camera disagrees with each thing that is known of it."""


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Cameras, a model and arcs that fit each other."""

    fitter: PixelArcFitter
    arcs: list[PixelArc]
    covariance: Array
    """Of the shared unknowns; zero for those that were held."""


def adjust(
    fitter: PixelArcFitter,
    arcs: Sequence[PixelArc],
    free: Mask,
    priors: Sequence[CameraPrior],
    steps: int,
) -> Adjustment:
    """Take some Gauss-Newton steps in the `free` ones of the shared unknowns."""
    arcs = list(arcs)
    covariance = np.zeros((len(free), len(free)))
    for _ in range(steps):
        arcs = [fitter.started_at(arc, fitter.span(arc)[0] - START_MARGIN_S) for arc in arcs]
        nudged = [_nudged(camera) for camera in fitter.cameras]
        information, gradient = _prior_equations(fitter.cameras, nudged, priors)
        responses = []
        for arc in arcs:
            own_information, own_gradient, response = _eliminated(fitter, nudged, arc, free)
            information += own_information / SIGHTINGS_PER_ERROR
            gradient += own_gradient / SIGHTINGS_PER_ERROR
            responses.append(response)
        covariance[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
        change = covariance @ gradient
        fitter = _changed(fitter, change)
        for index, response in enumerate(responses):
            parameters = arcs[index].parameters + response @ change
            parameters[HEIGHT_INDEX] += change[TABLE_HEIGHT]
            moved = replace(arcs[index], parameters=parameters)
            arcs[index] = fitter.refine(moved, (TOLERANCE,))
    return Adjustment(fitter, arcs, covariance)


def triangulation_deviation(adjustment: Adjustment, points: Array) -> float:
    """Return the root-mean-square error (m) that the cameras' uncertainty gives these points."""
    cameras = adjustment.fitter.cameras
    information = np.zeros((len(points), 3, 3))
    pulls = np.zeros((len(points), 3, len(adjustment.covariance)))
    for number, camera in enumerate(cameras):
        pixels, slopes = camera.project_with_slopes(points)
        moves = (
            np.stack([each.project(points) - pixels for each in _nudged(camera)], axis=2) / _STEP
        )
        information += slopes.transpose(0, 2, 1) @ slopes
        pulls[:, :, _columns(number)] = slopes.transpose(0, 2, 1) @ moves
    shifts = np.linalg.solve(information, pulls)
    return float(np.sqrt(((shifts @ adjustment.covariance) * shifts).sum() / len(points)))


def _columns(camera_number: int) -> slice:
    return slice(CHANGE_SIZE * camera_number, CHANGE_SIZE * (camera_number + 1))


def _nudged(camera: VideoCamera) -> list[VideoCamera]:
    return [camera.changed(change) for change in _STEP * np.eye(CHANGE_SIZE)]


def _changed(fitter: PixelArcFitter, change: Array) -> PixelArcFitter:
    cameras = [each.changed(change[_columns(number)]) for number, each in enumerate(fitter.cameras)]
    model = replace(
        fitter.model,
        gravity=float(np.clip(fitter.model.gravity + change[GRAVITY], 1.0, 30.0)),
        table_height=float(fitter.model.table_height + change[TABLE_HEIGHT]),
    )
    return PixelArcFitter(cameras, model)


def _prior_equations(
    cameras: Sequence[VideoCamera],
    nudged: Sequence[Sequence[VideoCamera]],
    priors: Sequence[CameraPrior],
) -> tuple[Array, Array]:
    size = CHANGE_SIZE * len(cameras) + WORLD_SIZE
    information = np.eye(size) / _VAGUE**2
    gradient = np.zeros(size)
    for number, prior in enumerate(priors):
        errors = prior(cameras[number])
        slopes = np.array([prior(each) - errors for each in nudged[number]]) / _STEP
        information[_columns(number), _columns(number)] += slopes @ slopes.T
        gradient[_columns(number)] = -slopes @ errors
    return information, gradient


def _eliminated(
    fitter: PixelArcFitter, nudged: Sequence[Sequence[VideoCamera]], arc: PixelArc, free: Mask
) -> tuple[Array, Array, Array]:
    """Return an arc's normal equations in the shared unknowns, and how it follows their change."""
    views = fitter.reproject(arc)
    own_information, own_gradient = fitter.normal_equations(arc, views)
    by_shared = np.concatenate(
        [
            _shared_slopes(fitter, nudged, arc, number, view, free)
            for number, view in enumerate(views)
        ]
    ).reshape(-1, len(free))
    by_own = np.concatenate([view.by_parameter for view in views]).reshape(len(by_shared), -1)
    errors = np.concatenate([view.errors for view in views])
    weighted = by_shared.T * np.repeat(robust_weights(errors), 2)
    coupling = weighted @ by_own
    response = -np.linalg.solve(own_information, coupling.T)
    information = weighted @ by_shared + coupling @ response
    return information, weighted @ errors.ravel() + response.T @ own_gradient, response


def _shared_slopes(
    fitter: PixelArcFitter,
    nudged: Sequence[Sequence[VideoCamera]],
    arc: PixelArc,
    number: int,
    view: Reprojection,
    free: Mask,
) -> Array:
    """Return the derivatives (n, 2, shared) of one camera's expected pixels, over its noise."""
    camera = fitter.cameras[number]
    sightings = arc.sightings[number]
    times = camera.times(sightings)
    positions = fitter.positions(arc, times)
    pixels = camera.project(positions)
    slopes = np.zeros((len(sightings), 2, len(free)))

    def slope(seer: VideoCamera, moved: Array) -> Array:
        return (seer.project(moved) - pixels) / (_STEP * camera.noise)

    moves = fitter.positions(arc, times + _STEP) - positions
    columns = _columns(number)
    for index in np.flatnonzero(free[columns]).tolist():
        other = nudged[number][index]
        delays = (other.times(sightings) - times)[:, None] / _STEP
        slopes[:, :, columns.start + index] = slope(other, positions + delays * moves)
    if free[GRAVITY]:
        heavier = replace(fitter.model, gravity=fitter.model.gravity + _STEP)
        fallen = PixelArcFitter(fitter.cameras, heavier).positions(arc, times)
        slopes[:, :, GRAVITY] = slope(camera, fallen)
    slopes[:, :, TABLE_HEIGHT] = view.by_parameter[:, :, HEIGHT_INDEX]
    return slopes
