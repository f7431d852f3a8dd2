"""From calibrated cameras' candidates to flights, with figures that say how far to trust them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior
from eyehand_core.errors import InputError
from stereo_vision.predict.flights import Flight, Report
from stereo_vision.videos import adjustment
from stereo_vision.videos.adjustment import Adjustment, CameraPrior, adjust
from stereo_vision.videos.camera import CHANGE_SIZE, DRIFT, OFFSET, READOUT, VideoCamera
from stereo_vision.videos.linking import find_arcs
from stereo_vision.videos.pixel_arcs import PixelArc, PixelArcFitter
from stereo_vision.videos.sync import CLOCK_DRIFT, ClockMatch, match_clocks, synchronised

# Clocks, noise and calibrations are measured on this much of a long recording.
SAMPLE_SPANS = 6
SAMPLE_SPAN_S = 4.0
# At a wrong speed only scraps of flights are found, and gravity is off by a factor of four or more.
CONVINCING_FLYING_SHARE = 0.15  # of the time
WRONG_SPEED_GRAVITY = 1.7
FALLS_CHECKED = 8
CLOCK_STEPS = 3
MOST_CHECKED = 60  # flights
CHECKING_STEPS = 2
READOUT_DEVIATION_S = 0.01
LEAST_NOISE_RAD = 5e-4  # The model misses a real ball by about this, from a few metres away.
NOISE_PER_MEDIAN_ERROR = 1.2  # 0.85 for normal errors; real ones have longer tails
TABLE_EDGE_M = 0.02  # by which a ball may seem to miss the table and still bounce
PATH_DEVIATION_M = 0.02  # how far a position may leave the fitted arc to meet its rays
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


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """What some videos show."""

    cameras: Sequence[VideoCamera]
    """With their clocks."""
    flights: list[Flight]
    check: RigCheck


def reconstruct(
    cameras: Sequence[VideoCamera],
    model: BallModel,
    report: Report,
    show_progress: Callable[[float], None] = lambda _: None,
) -> Reconstruction:
    """Find the cameras' clocks and then every flight. Their lenses and poses are taken as given.

    Raises:
        InputError: The videos show no flight in common.
    """
    matches = [match_clocks(cameras[0], other) for other in cameras[1:]]
    fitter, arcs = first_arcs(cameras, matches, model, report)
    priors = [clock_prior(camera) for camera in fitter.cameras]
    timed = with_measured_noise(
        adjust(fitter, arcs, free_clocks(len(cameras)), priors, CLOCK_STEPS)
    )
    fitter = timed.fitter
    arcs = find_arcs(fitter, [_whole_span(fitter.cameras)], show_progress) or timed.arcs
    check = check_rig(fitter, arcs[:: 1 + len(arcs) // MOST_CHECKED])
    report_doubts(check, fitter, report)
    flights = [_measured(fitter, arc, str(number)) for number, arc in enumerate(arcs, start=1)]
    return Reconstruction(fitter.cameras, flights, check)


def first_arcs(
    cameras: Sequence[VideoCamera], matches: Sequence[ClockMatch], model: BallModel, report: Report
) -> tuple[PixelArcFitter, list[PixelArc]]:
    """Put the cameras on one clock, at the speed at which most flies like a ball; return that too.

    Raises:
        InputError: The videos show no flight in common.
    """
    noise = 2.0 * max(LEAST_NOISE_RAD, *(match.miss for match in matches))
    noisy = [replace(camera, noise=noise * camera.lens.pinhole.fx) for camera in cameras]
    trials = []
    for timed in synchronised(noisy, matches):
        fitter = PixelArcFitter(timed, _for_any_shot(model))
        spans = _sample_spans(timed)
        arcs = find_arcs(fitter, spans)
        if arcs:
            gravity, _ = check_rig(fitter, arcs[:FALLS_CHECKED]).gravity
            misfit = abs(math.log(gravity / model.gravity))
            flying_s = sum(last - first for first, last in map(fitter.span, arcs))
            flying_share = flying_s / sum(end - start for start, end in spans)
            falls_right = misfit < math.log(WRONG_SPEED_GRAVITY)
            trials.append(((falls_right, flying_share), fitter, arcs))
            if falls_right and flying_share > CONVINCING_FLYING_SHARE:
                break
    if not trials:
        raise InputError(
            "nothing flies like a ball over the table in two videos: check the calibration, "
            "and give --rate if a video is in slow motion"
        )
    _, fitter, arcs = max(trials, key=lambda trial: trial[0])
    for camera, match in zip(cameras[1:], matches, strict=True):
        if match.is_ambiguous:
            report(f"{camera.name} fits another offset about as well; are all the shots alike?")
    return fitter, arcs


def _for_any_shot(model: BallModel) -> BallModel:
    """Return the model with priors so wide that no real shot is lost, or cut at its bounce."""
    deviations = replace(
        model.deviations,
        drag=0.025,
        magnus=0.001,
        restitution=0.04,
        table_height=0.005,
        bounce=0.25,
        velocity_walk=0.1,
    )
    return replace(
        model,
        table_length=model.table_length and model.table_length + 2.0 * TABLE_EDGE_M,
        table_width=model.table_width + 2.0 * TABLE_EDGE_M,
        spin=SpinPrior((0.0, 25.0, 0.0), (50.0, 80.0, 60.0)),
        deviations=deviations,
    )


def free_clocks(camera_count: int) -> Mask:
    """Mark the shared unknowns that are clocks. The first video's defines the time."""
    free = np.zeros((camera_count, CHANGE_SIZE), bool)
    free[:, READOUT] = True
    free[1:, [OFFSET, DRIFT]] = True
    return np.append(free, [False] * adjustment.WORLD_SIZE)


def clock_prior(camera: VideoCamera) -> CameraPrior:
    """Return what is known of a camera's clock, whose rate is about one of those that it may be."""
    scales = 1.0 / np.array(camera.seen.slowdowns)
    return partial(_clock_errors, scales[np.argmin(np.abs(scales - camera.clock.scale))])


def _clock_errors(scale: float, camera: VideoCamera) -> Array:
    clock = camera.clock
    return np.array(
        [(clock.scale / scale - 1.0) / CLOCK_DRIFT, clock.readout / READOUT_DEVIATION_S]
    )


def sample_arcs(fitter: PixelArcFitter) -> list[PixelArc]:
    """Return the arcs of some stretches of the recording."""
    return find_arcs(fitter, _sample_spans(fitter.cameras))


def with_measured_noise(adjusted: Adjustment) -> Adjustment:
    """Give each camera the noise that its errors show."""
    errors = _median_errors(adjusted.fitter, adjusted.arcs)
    cameras = [
        replace(
            camera,
            noise=max(NOISE_PER_MEDIAN_ERROR * error, LEAST_NOISE_RAD * camera.lens.pinhole.fx),
        )
        for camera, error in zip(adjusted.fitter.cameras, errors, strict=True)
    ]
    return replace(adjusted, fitter=PixelArcFitter(cameras, adjusted.fitter.model))


def check_rig(fitter: PixelArcFitter, arcs: Sequence[PixelArc]) -> RigCheck:
    """Measure gravity and the table's height on some arcs, with the cameras held."""
    free = np.zeros(CHANGE_SIZE * len(fitter.cameras) + adjustment.WORLD_SIZE, bool)
    free[[adjustment.GRAVITY, adjustment.TABLE_HEIGHT]] = True
    adjusted = adjust(fitter, arcs, free, (), CHECKING_STEPS)
    deviations = np.sqrt(np.diag(adjusted.covariance)).tolist()
    model = adjusted.fitter.model
    errors = _median_errors(fitter, arcs)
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
            report(f"{camera.name} is off by {error:.1f} px: has it moved since it was calibrated?")


def _median_errors(fitter: PixelArcFitter, arcs: Sequence[PixelArc]) -> list[float]:
    """Return each camera's median reprojection error in px; its noise, if it saw no flight."""
    medians = []
    views_by_camera = zip(*map(fitter.reproject, arcs), strict=True)
    for camera, views in zip(fitter.cameras, views_by_camera, strict=True):
        errors = np.linalg.norm(np.concatenate([view.errors for view in views]), axis=1)
        medians.append(camera.noise * (float(np.median(errors)) if len(errors) else 1.0))
    return medians


def _whole_span(cameras: Sequence[VideoCamera]) -> tuple[float, float]:
    """Return the time in which at least two cameras may have seen a ball."""
    starts = sorted(camera.frame_times[0] for camera in cameras)
    ends = sorted(camera.frame_times[-1] for camera in cameras)
    return starts[1], ends[-2]


def _sample_spans(cameras: Sequence[VideoCamera]) -> list[tuple[float, float]]:
    """Return spans that are spread over the recording, where the cameras see something move."""
    start, end = _whole_span(cameras)
    times = np.concatenate([camera.frame_times[camera.seen.steps[:, 0]] for camera in cameras])
    times = times[(times >= start) & (times <= end)]
    if end - start < SAMPLE_SPANS * SAMPLE_SPAN_S or not len(times):
        return [(start, end)]
    spans = []
    for middle in np.quantile(times, (np.arange(SAMPLE_SPANS) + 0.5) / SAMPLE_SPANS).tolist():
        start = max(start, middle - 0.5 * SAMPLE_SPAN_S)
        spans.append((start, start + SAMPLE_SPAN_S))
        start += SAMPLE_SPAN_S
    return spans


def _measured(fitter: PixelArcFitter, arc: PixelArc, name: str) -> Flight:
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
