"""From a pair of 640 x 480 frames to a prediction, beside a search of both whole frames."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import cv2
import numpy as np

from eyehand.benches.timing import Stopwatch, Timing
from eyehand_core.arrays import Array
from eyehand_core.arrays import Frame as Picture
from eyehand_core.ball import BallModel
from eyehand_core.errors import RunError
from eyehand_sim.cameras.capture import SimulatedCameras
from eyehand_sim.cameras.rig import CameraSettings, MountedCamera
from eyehand_sim.table_tennis import court, scene
from eyehand_sim.table_tennis.launchers import launched_shots
from eyehand_sim.world import STEP, compile_room, empty_room
from stereo_vision.detect.detector import Detector
from stereo_vision.detect.stream import Expectation, FrameStream
from stereo_vision.predict.path import Path, predict_path
from stereo_vision.track.belief import Mounting
from stereo_vision.track.sensing import SensorFrame
from stereo_vision.track.tracker import MultiBallTracker, TrackerSettings, warm_up

if TYPE_CHECKING:  # `eyehand_sim` must choose the renderer before MuJoCo is imported.
    import mujoco

SHOTS = 8
EMPTY_FRAMES = 20  # before each shot
SHOT_PERIOD_S = 10.0
BATCH = 150  # pairs rendered ahead, so that neither contender shares its caches with the renderer
BASELINE_STRIDE = 3  # the slow baseline is timed on one pair in so many
LAST_X = -1.3  # m; a shot is followed up to here
CAMERAS = CameraSettings(mode="images", pairs=("hung",), lost_frames=0.0)
WINDOW_REACH = 0.08  # m around the expected ball
PIXEL_NOISE = 0.35  # px
MOUNTING = Mounting(shift=0.001, turn=0.001)
ORANGE = np.array([5, 120, 100]), np.array([25, 255, 255])  # hue, saturation and value
FARTHEST_OFF = 0.05  # m; a faster answer that is wrong does not count


class Pipeline:
    """What the detector, the tracker and the predictor do for a pair, without their messages."""

    def __init__(self, cameras: list[MountedCamera]) -> None:
        detector = Detector("orange", most=3, least_score=0.3)
        detector.warm_up()
        warm_up()
        self._cameras = cameras
        self._streams = [FrameStream(detector) for _ in cameras]
        self._tracker = MultiBallTracker(BallModel(), [MOUNTING] * len(cameras), TrackerSettings())
        self.path: Path | None = None

    def see(self, time: float, pictures: list[Picture]) -> None:
        """Take a pair of frames, and predict a second of the flight."""
        for index, (camera, picture) in enumerate(zip(self._cameras, pictures, strict=True)):
            pose = camera.camera_to_parent
            lens = camera.model
            window = None
            if self.path is not None:
                position, velocity, _spin = self.path.states[0].reshape(3, 3)
                offset = position + velocity / CAMERAS.rate - pose[:3, 3]
                expected = Expectation(
                    offset @ pose[:3, :3], WINDOW_REACH, self._tracker.model.radius
                )
                window = expected.window(lens)
                if window is None:
                    continue
            found = self._streams[index].search(picture, time, window)
            rays = lens.undistort([(candidate.u, candidate.v) for candidate in found])
            noise = np.full(2, PIXEL_NOISE / lens.pinhole[0])
            self._tracker.update(SensorFrame(time, index, pose, rays, noise))
        tracks = self._tracker.tracks
        self.path = predict_path(tracks[-1].belief, 1.0, 0.01, floor=0.0) if tracks else None


def search_whole_frames(cameras: list[MountedCamera], pictures: list[Picture]) -> Array | None:
    """The usual recipe: a colour threshold, the largest component, and triangulation."""
    rays = []
    for camera, picture in zip(cameras, pictures, strict=True):
        mask = cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_BGR2HSV), *ORANGE)
        count, _, statistics, centres = cv2.connectedComponentsWithStats(mask)
        if count > 1:
            largest = 1 + np.argmax(statistics[1:, cv2.CC_STAT_AREA])
            rays.append(camera.model.undistort(centres[largest]).T)
    if len(rays) < 2:
        return None
    left, right = (np.linalg.inv(camera.camera_to_parent)[:3] for camera in cameras)
    point = np.asarray(cv2.triangulatePoints(left, right, rays[0], rays[1]), float).ravel()
    return point[:3] / float(point[3])


def measure() -> list[Timing]:
    """Time both on the same rendered shots, for the pairs in which a ball is being tracked."""
    room = empty_room()
    random = np.random.default_rng(0)
    scene.add_court(room, "orange")
    model, data = compile_room(room, "the court")
    rig = SimulatedCameras(model, CAMERAS, random)
    pipeline = Pipeline(rig.nominal)
    ours = Stopwatch()
    baseline = Stopwatch()
    errors = []
    threads = cv2.getNumThreads()
    cv2.setNumThreads(0)  # Other threads' work would not be counted.
    try:
        frames = _frames(random)
        while True:
            batch = [_captured(rig, data, *frame) for frame in itertools.islice(frames, BATCH)]
            if not batch:
                break
            tracked = []
            for time, ball, pictures in batch:
                if ball is None or pipeline.path is None:
                    pipeline.see(time, pictures)
                else:
                    ours.wrap(pipeline.see)(time, pictures)
                    errors.append(_error(pipeline.path, ball))
                    tracked.append(pictures)
            for pictures in tracked[::BASELINE_STRIDE]:
                baseline.wrap(search_whole_frames)(rig.nominal, pictures)
    finally:
        cv2.setNumThreads(threads)
        rig.close()
    if not errors or np.percentile(errors, 95) > FARTHEST_OFF:
        raise RunError("the ball was not tracked, so the timing would mean nothing")
    note = f"windows, filter and 1 s of path; {1e3 * np.median(errors):.1f} mm off"
    return [
        ours.timing("vision: 640 x 480 pair to a prediction", note),
        baseline.timing("vision: OpenCV on both whole frames", "colour threshold, to a point only"),
    ]


def _captured(
    rig: SimulatedCameras, data: "mujoco.MjData", time: float, ball: Array | None
) -> tuple[float, Array | None, list[Picture]]:
    seen = rig.capture(time, data, None if ball is None else (ball[:3], ball[3:6]))
    return time, ball, cast(list[Picture], list(seen.values()))


def _error(path: Path | None, ball: Array) -> float:
    return np.inf if path is None else float(np.linalg.norm(path.states[0, :3] - ball[:3]))


def _frames(random: np.random.Generator) -> Iterator[tuple[float, Array | None]]:
    """Yield each frame's time and the ball, which is absent for a while before each shot."""
    table = court.Court(random, [])
    period = 1.0 / CAMERAS.rate
    for shot, ball in enumerate(itertools.islice(launched_shots(table, random), SHOTS)):
        for frame in itertools.count():
            x, _, z = ball[:3]
            if x < LAST_X or z < court.HEIGHT:
                break
            yield (
                SHOT_PERIOD_S * shot + frame * period,
                None if frame < EMPTY_FRAMES else ball.copy(),
            )
            for _ in range(round(period / STEP) if frame >= EMPTY_FRAMES else 0):
                table.step(ball)
