"""Camera frames in, ball candidates out."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Literal

import cv2
import numpy as np
from eyehand_msgs.msg import BallCandidates, BallPrediction
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from eyehand_core.ball.physics import STATE_SIZE, Z
from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError
from eyehand_core.geometry import WORLD
from eyehand_core.ros.base import ERROR, OK, WARN, Node, Outlet, Wiring
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.images import (
    FRAME_QOS,
    BorrowedImage,
    camera_from_message,
    candidates_message,
    frame_from_message,
)
from eyehand_core.ros.process import spin
from eyehand_core.ros.transforms import TransformBuffer
from eyehand_core.settings import within
from stereo_vision.detect.detector import Candidate, Detector
from stereo_vision.detect.scoring import BallColor
from stereo_vision.detect.stream import Expectation, FrameStream
from stereo_vision.track.belief import POSITION, VELOCITY

WINDOW_DEVIATIONS = 3.0  # of the prediction, that the search window covers
REPORT_PERIOD_S = 1.0


@dataclass(frozen=True)
class BallDetectorParameters:
    """The cameras, the ball's looks, and where to search for it."""

    cameras: tuple[str, ...] = ("hung/left", "hung/right", "head/left", "head/right")
    """The cameras' topic prefixes."""
    transport: Literal["raw", "compressed"] = "raw"
    """Which image topic to take. `compressed` costs a full decode for each frame."""
    world_frame: str = WORLD
    """The frame in which a fixed camera is fixed."""
    ball_color: BallColor = "white"
    """Orange is the easier colour among white lines and clothes."""
    ball_radius: Annotated[float, within(0.002, 0.5, "m")] = 0.02
    """It gives the size to look for in a search window."""
    candidates: Annotated[int, within(1, 100)] = 3
    """The most for one frame."""
    least_score: Annotated[float, within(1e-6, 1.0)] = 0.3
    """Of a published candidate. Lower it if the ball is lost in front of players."""
    window_margin: Annotated[float, within(0.0, 3.0, "m")] = 0.07
    """Added to three deviations of the prediction. Raise it if the ball is lost at hits."""
    track_timeout: Annotated[float, within(0.0, 3.0, "s")] = 0.05
    """How long the ball may be unseen before whole frames are searched.

    Keep it above three frame periods.
    """
    lowest_ball: Annotated[float, within(-20.0, 20.0, "m")] = 0.5
    """A ball below this height is out of play, and the next one is looked for."""


@dataclass
class _Camera:
    """One camera's publisher, background and calibration. The rest is since the last report."""

    name: str
    outlet: Outlet
    stream: FrameStream
    message: BallCandidates = field(default_factory=BallCandidates)
    model: CameraModel | None = None
    frame_id: str = ""
    frames: int = 0
    windows: int = 0
    fault: str = ""


class BallDetector(Node[BallDetectorParameters]):
    """Searches a window around `ball/prediction` while there is one, and else the whole frame."""

    Parameters = BallDetectorParameters

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        if not settings.cameras or len(set(settings.cameras)) < len(settings.cameras):
            raise InputError(f"ball_detector: cameras is {settings.cameras}: name each one once")
        self._detector = Detector(
            settings.ball_color, settings.candidates, least_score=settings.least_score
        )
        cv2.setNumThreads(0)  # Waking OpenCV's other threads takes longer than a window's search.
        self._detector.warm_up()
        self._transforms = TransformBuffer(self)
        self._prediction: BallPrediction | None = None
        self._cameras = [self._connect(name) for name in settings.cameras]
        self.subscribe(BallPrediction, "ball/prediction", self._on_prediction)
        self.every(REPORT_PERIOD_S, self._report)

    def reset(self) -> None:
        """Forget the track and the backgrounds."""
        self._prediction = None
        for camera in self._cameras:
            camera.stream = FrameStream(self._detector)

    def _connect(self, name: str) -> _Camera:
        outlet = self.advertise(BallCandidates, f"{name}/candidates")
        camera = _Camera(name, outlet, FrameStream(self._detector))
        on_image = partial(self._on_image, camera)
        if self.settings.transport == "compressed":
            self.subscribe(CompressedImage, f"{name}/image_raw/compressed", on_image, FRAME_QOS)
        else:
            self.subscribe(
                BorrowedImage, f"{name}/image_raw", lambda image: on_image(image.message), FRAME_QOS
            )
        self.subscribe(CameraInfo, f"{name}/camera_info", partial(self._on_info, camera))
        return camera

    def _on_prediction(self, message: BallPrediction) -> None:
        self._prediction = message

    def _on_info(self, camera: _Camera, message: CameraInfo) -> None:
        if camera.model is not None and camera.frames > 1:
            return  # Drivers send one with each frame; once a report's period is enough.
        camera.frame_id = message.header.frame_id
        try:
            camera.model = camera_from_message(message, camera.name)
        except InputError as error:
            camera.model = None
            self._note_fault(camera, error)

    def _on_image(self, camera: _Camera, message: Image | CompressedImage) -> None:
        camera.frames += 1
        try:
            found = self._search(camera, message)
        except InputError as error:
            self._note_fault(camera, error)
            return
        triples = [(candidate.u, candidate.v, candidate.score) for candidate in found]
        camera.outlet.publish(candidates_message(triples, message.header, camera.message))

    def _search(self, camera: _Camera, message: Image | CompressedImage) -> list[Candidate]:
        frame = frame_from_message(message)
        time = seconds(message.header.stamp)
        if camera.model is None:
            return camera.stream.search(frame, time, None)
        height, width = frame.shape[:2]
        camera.model.check_image_size(width, height)
        moving = self._is_moving(camera)
        expected = self._expectation(camera, time)
        if expected is None:
            # Without a background any lamp is a ball, so a fixed camera must find it first.
            if moving and self._has_fixed_camera():
                return []
            return camera.stream.search(frame, time, None, moving=moving)
        camera.windows += 1
        window = expected.window(camera.model)
        if moving:
            return camera.stream.search(frame, time, window, moving=True) if window else []
        self.defer(partial(camera.stream.learn, frame, time))
        return camera.stream.look(frame, time, window) if window else []

    def _is_moving(self, camera: _Camera) -> bool:
        return self._transforms.is_moving(self.settings.world_frame, camera.frame_id)

    def _has_fixed_camera(self) -> bool:
        return any(camera.model and not self._is_moving(camera) for camera in self._cameras)

    def _expectation(self, camera: _Camera, time: float) -> Expectation | None:
        """Return where the tracked ball should be at `time`, if one is in play."""
        path = self._prediction
        settings = self.settings
        if path is None or path.ball.carried or not path.step > 0.0:
            return None
        ahead = time - seconds(path.header.stamp)
        if not abs(ahead) + path.ball.unseen_for <= settings.track_timeout:
            return None
        index = max(round(ahead / path.step), 0)
        state = np.array(path.states[STATE_SIZE * index : STATE_SIZE * (index + 1)])
        deviations = path.deviations[3 * index : 3 * (index + 1)]
        camera_to_path = self._transforms.lookup(path.header.frame_id, camera.frame_id)
        if camera_to_path is None or len(state) < STATE_SIZE or not deviations:
            return None
        position = state[POSITION] + (ahead - index * path.step) * state[VELOCITY]
        reach = settings.window_margin + WINDOW_DEVIATIONS * max(deviations)
        if not (position[Z] >= settings.lowest_ball and reach >= 0.0):
            return None
        in_camera = (position - camera_to_path[:3, 3]) @ camera_to_path[:3, :3]
        return Expectation(in_camera, reach, settings.ball_radius)

    def _note_fault(self, camera: _Camera, error: InputError) -> None:
        camera.fault = str(error).removeprefix(f"{camera.name}: ")
        self.report(camera.name, ERROR, camera.fault)

    def _report(self) -> None:
        all_idle = not any(camera.frames for camera in self._cameras)
        for camera in self._cameras:
            level, state = self._health(camera, all_idle)
            self.report(camera.name, level, state, frames=camera.frames, windows=camera.windows)
            camera.frames = 0
            camera.windows = 0
            camera.fault = ""

    def _health(self, camera: _Camera, all_idle: bool) -> tuple[bytes, str]:
        """Return a camera's diagnostic level and text."""
        if camera.fault:
            return ERROR, camera.fault
        if camera.frames and camera.model is None:
            return WARN, "no camera_info, so every frame is searched whole"
        if camera.frames:
            return OK, "searching"
        if all_idle or camera.model:
            return WARN, f"no {self.settings.transport} images arrive"
        return OK, "not in use"


def main() -> None:
    """Run the node."""
    spin(BallDetector)
