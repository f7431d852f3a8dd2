"""Figures that say how far to trust some cameras: they must agree, and see balls fall."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyehand_core.errors import Report
from stereo_vision.videos import adjustment
from stereo_vision.videos.adjustment import adjust
from stereo_vision.videos.camera import CHANGE_SIZE
from stereo_vision.videos.pixel_arcs import PixelArc, PixelArcFitter

CHECKING_STEPS = 2
GRAVITY_TOLERANCE = 0.08  # as a share
HEIGHT_TOLERANCE_M = 0.015
LARGEST_ERROR_RAD = 0.003


@dataclass(frozen=True)
class RigCheck:
    """How well cameras and flights agree with each other, and with what is known of the world."""

    flights: int
    errors: dict[str, float]
    """Each camera's median distance between a candidate and the fitted arc, in px."""
    gravity: tuple[float, float]
    """The value that the flights show and its standard deviation, in m/s^2."""
    table_height: tuple[float, float]
    """The same, in m."""

    def __str__(self) -> str:
        errors = ", ".join(f"{name} {error:.2f} px" for name, error in self.errors.items())
        height, height_deviation = self.table_height
        table = "no bounce shows it"
        if height_deviation < HEIGHT_TOLERANCE_M:
            table = f"{height:.4f} +/- {height_deviation:.4f} m high"
        return (
            f"reprojection  {errors} at the median, over {self.flights} flights\n"
            f"gravity       {self.gravity[0]:.2f} +/- {self.gravity[1]:.2f} m/s^2\n"
            f"table         {table}"
        )


def check_rig(fitter: PixelArcFitter, arcs: Sequence[PixelArc]) -> RigCheck:
    """Measure gravity and the table's height on some arcs, with the cameras held."""
    free = np.zeros(CHANGE_SIZE * len(fitter.cameras) + adjustment.WORLD_SIZE, bool)
    free[[adjustment.GRAVITY, adjustment.TABLE_HEIGHT]] = True
    adjusted = adjust(fitter, arcs, free, (), CHECKING_STEPS)
    deviations = np.sqrt(np.diag(adjusted.covariance)).tolist()
    model = adjusted.fitter.model
    errors = median_errors(fitter, arcs)
    return RigCheck(
        flights=len(arcs),
        errors={camera.name: error for camera, error in zip(fitter.cameras, errors, strict=True)},
        gravity=(model.gravity, deviations[adjustment.GRAVITY]),
        table_height=(model.table_height, deviations[adjustment.TABLE_HEIGHT]),
    )


def report_doubts(check: RigCheck, fitter: PixelArcFitter, report: Report) -> None:
    """Say what the figures show to be wrong."""
    model = fitter.model
    gravity, deviation = check.gravity
    if abs(gravity - model.gravity) > GRAVITY_TOLERANCE * model.gravity + 2.0 * deviation:
        rate = np.sqrt(model.gravity / gravity) / fitter.cameras[0].period
        report(
            f"the balls fall at {gravity:.1f} m/s^2: the calibration's scale is wrong, or "
            f"{fitter.cameras[0].name} was taken at about {rate:.0f} frames a second (see --rate)"
        )
    height, deviation = check.table_height
    if abs(height - model.table_height) > HEIGHT_TOLERANCE_M + 2.0 * deviation:
        report(f"the balls bounce on a table {height:.3f} m high, not {model.table_height:.3f} m")
    for camera in fitter.cameras:
        error = check.errors[camera.name]
        if error > LARGEST_ERROR_RAD * camera.lens.pinhole.fx:
            report(f"{camera.name} is off by {error:.1f} px: is its calibration right?")


def median_errors(fitter: PixelArcFitter, arcs: Sequence[PixelArc]) -> list[float]:
    """Return each camera's median reprojection error in px; its noise, if it saw no flight."""
    medians = []
    views_by_camera = zip(*map(fitter.reproject, arcs), strict=True)
    for camera, views in zip(fitter.cameras, views_by_camera, strict=True):
        errors = np.linalg.norm(np.concatenate([view.errors for view in views]), axis=1)
        medians.append(camera.noise * (float(np.median(errors)) if len(errors) else 1.0))
    return medians
