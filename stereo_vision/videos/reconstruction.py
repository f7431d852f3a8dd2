"""From calibrated cameras' candidates to flights, with figures that say how far to trust them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior
from eyehand_core.errors import InputError, Report
from stereo_vision.predict.flights import Flight
from stereo_vision.videos import adjustment
from stereo_vision.videos.adjustment import Adjustment, CameraPrior, adjust
from stereo_vision.videos.camera import CHANGE_SIZE, DRIFT, OFFSET, READOUT, ZOOM, VideoCamera
from stereo_vision.videos.linking import find_arcs
from stereo_vision.videos.pixel_arcs import PixelArc, PixelArcFitter
from stereo_vision.videos.positions import measured_flight
from stereo_vision.videos.rig_check import RigCheck, check_rig, median_errors, report_doubts
from stereo_vision.videos.sync import CLOCK_DRIFT, ClockMatch, match_clocks, synchronised

# Clocks, noise and calibrations are measured on this much of a long recording.
SAMPLE_SPANS = 6
SAMPLE_SPAN_S = 4.0
# At a wrong speed only scraps of flights are found, or a ball that hops along the true path.
CONVINCING_LENGTH_M = 1.0
# With a rough calibration, whole flights may be found too; but only with an unlikely spin.
USUAL_STRANGENESS = 20.0
# On the rays' miss, which shows only part of a calibration's error.
FIRST_NOISE_FACTORS = (2.0, 6.0)
CLOCK_STEPS = 3
REFINING_ROUNDS = 3  # of finding flights, each with better cameras
REFINING_STEPS = 4  # of the adjustment in each
# How far off a calibration may be that the user asks to refine.
DOUBTED_TURN_RAD = 0.02
DOUBTED_SHIFT_M = 0.03
DOUBTED_ZOOM = 0.03
MOST_CHECKED = 60  # flights
READOUT_DEVIATION_S = 0.01
LEAST_NOISE_RAD = 5e-4  # The model misses a real ball by about this, from a few metres away.
NOISE_PER_MEDIAN_ERROR = 1.2  # 0.85 for normal errors; real ones have longer tails
TABLE_EDGE_M = 0.02  # by which a ball may seem to miss the table and still bounce


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """What some videos show."""

    cameras: Sequence[VideoCamera]
    """With their clocks."""
    flights: list[Flight]
    check: RigCheck


class _Trial(NamedTuple):
    """The arcs that are found at one speed of the videos."""

    length: float
    """Their mean `hop_length`, in m."""
    strangeness: float
    """Their median."""
    fitter: PixelArcFitter
    arcs: list[PixelArc]


def reconstruct(
    cameras: Sequence[VideoCamera],
    model: BallModel,
    report: Report,
    show_progress: Callable[[float], None] = lambda _: None,
    *,
    refine: bool = False,
) -> Reconstruction:
    """Find the cameras' clocks and then every flight.

    Their poses and focal lengths are taken as given, unless the flights are to `refine` them.

    Raises:
        InputError: The videos show no flight in common.
    """
    matches = [match_clocks(cameras[0], other) for other in cameras[1:]]
    fitter, arcs = first_arcs(cameras, matches, model, report)
    if refine:
        free = [np.arange(CHANGE_SIZE) <= ZOOM] * len(cameras)
        timed = refine_cameras(fitter, arcs, free, [partial(_departure, each) for each in cameras])
    else:
        timed = with_measured_noise(adjust_clocks(fitter, arcs))
    fitter = timed.fitter
    arcs = find_arcs(fitter, [_whole_span(fitter.cameras)], show_progress) or timed.arcs
    check = check_rig(fitter, arcs[:: 1 + len(arcs) // MOST_CHECKED])
    report_doubts(check, fitter, report)
    flights = [
        measured_flight(fitter, arc, str(number)) for number, arc in enumerate(arcs, start=1)
    ]
    return Reconstruction(fitter.cameras, flights, check)


def first_arcs(
    cameras: Sequence[VideoCamera], matches: Sequence[ClockMatch], model: BallModel, report: Report
) -> tuple[PixelArcFitter, list[PixelArc]]:
    """Put the cameras on one clock, at the speed at which balls fly best; return some arcs too.

    Raises:
        InputError: The videos show no flight in common.
    """
    trials = []
    for trial in _trials(cameras, matches, model):
        trials.append(trial)
        if trial.length > CONVINCING_LENGTH_M and trial.strangeness < USUAL_STRANGENESS:
            break
    if not trials:
        raise InputError(
            "nothing flies like a ball over the table in two videos: check the calibration, "
            "and give --rate if a video is in slow motion"
        )
    longest = max(trials, key=lambda trial: trial.length)
    whole = [trial for trial in trials if trial.length > CONVINCING_LENGTH_M]
    best = min(whole, key=lambda trial: trial.strangeness, default=longest)
    for camera, match in zip(cameras[1:], matches, strict=True):
        if match.is_ambiguous:
            report(f"{camera.name} fits another offset about as well; are all the shots alike?")
    return best.fitter, best.arcs


def _trials(
    cameras: Sequence[VideoCamera], matches: Sequence[ClockMatch], model: BallModel
) -> Iterator[_Trial]:
    """Try each speed, and then each again with less trust in the calibration."""
    for factor in FIRST_NOISE_FACTORS:
        noise = factor * max(LEAST_NOISE_RAD, *(match.miss for match in matches))
        noisy = [replace(camera, noise=noise * camera.lens.pinhole.fx) for camera in cameras]
        for timed in synchronised(noisy, matches):
            fitter = PixelArcFitter(timed, _for_any_shot(model))
            arcs = find_arcs(fitter, _sample_spans(timed))
            if arcs:
                lengths = [fitter.hop_length(arc) for arc in arcs]
                length = float(np.average(lengths, weights=[len(arc) for arc in arcs]))
                strangeness = float(np.median([fitter.strangeness(arc) for arc in arcs]))
                yield _Trial(length, strangeness, fitter, arcs)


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


def adjust_clocks(fitter: PixelArcFitter, arcs: Sequence[PixelArc]) -> Adjustment:
    """Adjust the cameras' clocks alone."""
    priors = [clock_prior(camera) for camera in fitter.cameras]
    return adjust(fitter, arcs, free_clocks(len(priors)), priors, CLOCK_STEPS)


def refine_cameras(
    fitter: PixelArcFitter,
    arcs: Sequence[PixelArc],
    free_of_each: Sequence[Mask],
    priors: Sequence[CameraPrior],
    show_progress: Callable[[float], None] = lambda _: None,
) -> Adjustment:
    """Adjust the clocks and more of each camera, and find the flights anew, in turn."""
    free = free_clocks(len(fitter.cameras))
    free[: -adjustment.WORLD_SIZE] |= np.concatenate(free_of_each)
    priors = [
        partial(_joined, prior, clock_prior(camera))
        for prior, camera in zip(priors, fitter.cameras, strict=True)
    ]
    adjusted = with_measured_noise(adjust(fitter, arcs, free, priors, REFINING_STEPS))
    for done in range(1, REFINING_ROUNDS):
        show_progress(done / REFINING_ROUNDS)
        fitter = adjusted.fitter
        arcs = find_arcs(fitter, _sample_spans(fitter.cameras)) or adjusted.arcs
        adjusted = with_measured_noise(adjust(fitter, arcs, free, priors, REFINING_STEPS))
    return adjusted


def _joined(one: CameraPrior, other: CameraPrior, camera: VideoCamera) -> Array:
    return np.concatenate([one(camera), other(camera)])


def _departure(calibrated: VideoCamera, camera: VideoCamera) -> Array:
    """Return by how many deviations a camera has left its calibration."""
    turn, _ = cv2.Rodrigues(camera.camera_to_world[:3, :3] @ calibrated.camera_to_world[:3, :3].T)
    zoom = np.log(camera.lens.pinhole.fx / calibrated.lens.pinhole.fx)
    shift = camera.position - calibrated.position
    return np.array(
        [*turn.ravel() / DOUBTED_TURN_RAD, *shift / DOUBTED_SHIFT_M, zoom / DOUBTED_ZOOM]
    )


def with_measured_noise(adjusted: Adjustment) -> Adjustment:
    """Give each camera the noise that its errors show."""
    errors = median_errors(adjusted.fitter, adjusted.arcs)
    cameras = [
        replace(
            camera,
            noise=max(NOISE_PER_MEDIAN_ERROR * error, LEAST_NOISE_RAD * camera.lens.pinhole.fx),
        )
        for camera, error in zip(adjusted.fitter.cameras, errors, strict=True)
    ]
    return replace(adjusted, fitter=PixelArcFitter(cameras, adjusted.fitter.model))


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
