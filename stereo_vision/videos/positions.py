"""An arc's sightings as measured positions."""

from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array
from stereo_vision.predict.flights import Flight
from stereo_vision.videos.camera import VideoCamera
from stereo_vision.videos.pixel_arcs import PixelArc, PixelArcFitter

PATH_DEVIATION_M = 0.02  # how far a position may leave the fitted arc to meet its rays


def measured_flight(fitter: PixelArcFitter, arc: PixelArc, name: str) -> Flight:
    """Return an arc's positions as measurements: where its rays meet, and not the model's path.

    The arc carries each camera's rays to the others' instants, and gives the depth where only one
    camera saw the ball.
    """
    by_camera = fitter.times(arc)
    times = _sample_times(fitter.cameras, by_camera)
    positions = fitter.positions(arc, times)
    information = np.tile(np.eye(3) / PATH_DEVIATION_M**2, (len(times), 1, 1))
    pulls = np.zeros((len(times), 3, 1))
    for camera, own, view in zip(fitter.cameras, by_camera, fitter.reproject(arc), strict=True):
        if len(own):
            errors = np.column_stack([np.interp(times, own, axis) for axis in view.errors.T])
            _, slopes = camera.project_with_slopes(positions)
            slopes *= (_gaps(times, own) < camera.period)[:, None, None] / camera.noise
            information += slopes.transpose(0, 2, 1) @ slopes
            pulls += slopes.transpose(0, 2, 1) @ errors[:, :, None]
    return Flight(name, times, positions + np.linalg.solve(information, pulls)[:, :, 0])


def _sample_times(cameras: Sequence[VideoCamera], by_camera: Sequence[Array]) -> Array:
    """Return the instants of the camera that saw most, and the others' where it saw nothing."""
    most, *others = np.argsort([-len(own) for own in by_camera])
    times = by_camera[most]
    for number in others:
        own = by_camera[number]
        times = np.append(times, own[_gaps(own, times) > 0.75 * cameras[most].period])
    return np.sort(times)


def _gaps(times: Array, others: Array) -> Array:
    """Return how far each time is from the nearest of the others."""
    return np.asarray(np.abs(times[:, None] - others).min(axis=1))
