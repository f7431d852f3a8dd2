"""Camera frames in, ball candidates out."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import msgspec
import numpy as np
from eyehand_msgs.msg import BallCandidates, BallPrediction
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError
from eyehand_core.ros.base import ERROR, OK, WARN, Node, Outlet, Wiring
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.images import (
    FRAME_QOS,
    camera_from_message,
    candidates_message,
    frame_from_message,
)
from eyehand_core.ros.process import spin
from eyehand_core.ros.transforms import TransformBuffer
from eyehand_core.settings import Fraction, NonNegative, Positive
from stereo_vision.detect.detector import Candidate, Detector
from stereo_vision.detect.scoring import BallColor
from stereo_vision.detect.stream import Expectation, FrameStream

WINDOW_DEVIATIONS = 3.0
REPORT_PERIOD = 1.0  # s


@dataclass(frozen=True)
class BallDetectorParameters:
    """The node's parameters."""

    cameras: tuple[str, ...] = ("hung/left", "hung/right", "head/left", "head/right")
    transport: Literal["raw", "compressed"] = "raw"
    world_frame: str = "world"
    ball_color: BallColor = "white"
    ball_radius: Positive = 0.02  # m
    candidates: Annotated[int, msgspec.Meta(ge=1, le=100)] = 3
    least_score: Fraction = 0.3
    window_margin: NonNegative = 0.07  # m, beyond the prediction's own uncertainty
    track_timeout: NonNegative = 0.05  # s unseen, after which whole frames are searched
    lowest_ball: float = 0.5  # m; a ball below this is out of play, and the next is looked for


@dataclass
class _Camera:
    name: str
    outlet: Outlet
    stream: FrameStream
    model: CameraModel | None = None
    frame_id: str = ""
    frames: int = 0  # since the last report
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
        self._detector.warm_up()
        self._transforms = TransformBuffer(self)
        self._prediction: BallPrediction | None = None
        self._cameras = [self._connect(name) for name in settings.cameras]
        self.subscribe(BallPrediction, "ball/prediction", self._on_prediction)
        self.every(REPORT_PERIOD, self._report)

    def reset(self) -> None:
        """Forget the track and the backgrounds."""
        self._prediction = None
        for camera in self._cameras:
            camera.stream = FrameStream(self._detector)

    def _connect(self, name: str) -> _Camera:
        outlet = self.advertise(BallCandidates, f"{name}/candidates")
        camera = _Camera(name, outlet, FrameStream(self._detector))
        kind, topic = Image, f"{name}/image_raw"
        if self.settings.transport == "compressed":
            kind, topic = CompressedImage, f"{topic}/compressed"
        self.subscribe(kind, topic, partial(self._on_image, camera), FRAME_QOS)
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
            self._complain(camera, error)

    def _on_image(self, camera: _Camera, message: Image | CompressedImage) -> None:
        camera.frames += 1
        try:
            found = self._search(camera, message)
        except InputError as error:
            self._complain(camera, error)
            return
        triples = [(candidate.u, candidate.v, candidate.score) for candidate in found]
        camera.outlet.publish(candidates_message(triples, message.header))

    def _search(self, camera: _Camera, message: Image | CompressedImage) -> list[Candidate]:
        frame, time = frame_from_message(message), seconds(message.header.stamp)
        if camera.model is None:
            return camera.stream.search(frame, time, None)
        camera.model.check_image_size(frame.shape[1], frame.shape[0])
        moving, expected = self._is_moving(camera), self._expectation(camera, time)
        if expected is None:
            # Without a background any lamp is a ball, so a fixed camera must find it first.
            if moving and any(c.model and not self._is_moving(c) for c in self._cameras):
                return []
            return camera.stream.search(frame, time, None, moving=moving)
        camera.windows += 1
        if window := expected.window(camera.model):
            return camera.stream.search(frame, time, window, moving=moving)
        if not moving:
            camera.stream.learn(frame, time)
        return []

    def _is_moving(self, camera: _Camera) -> bool:
        return self._transforms.is_moving(self.settings.world_frame, camera.frame_id)

    def _expectation(self, camera: _Camera, time: float) -> Expectation | None:
        """Return where the tracked ball should be at `time`, if one is in play."""
        path, settings = self._prediction, self.settings
        if path is None or path.ball.carried or not path.step > 0.0:
            return None
        ahead = time - seconds(path.header.stamp)
        if not abs(ahead) + path.ball.unseen_for <= settings.track_timeout:
            return None
        index = max(round(ahead / path.step), 0)
        state = np.array(path.states[9 * index : 9 * index + 6])
        deviations = path.deviations[3 * index : 3 * index + 3]
        camera_to_path = self._transforms.lookup(path.header.frame_id, camera.frame_id)
        if camera_to_path is None or len(state) < 6 or not deviations:
            return None
        position = state[:3] + (ahead - index * path.step) * state[3:]
        reach = settings.window_margin + WINDOW_DEVIATIONS * max(deviations)
        if not (position[2] >= settings.lowest_ball and reach >= 0.0):
            return None
        in_camera = (position - camera_to_path[:3, 3]) @ camera_to_path[:3, :3]
        return Expectation(in_camera, reach, settings.ball_radius)

    def _complain(self, camera: _Camera, error: InputError) -> None:
        camera.fault = str(error).removeprefix(f"{camera.name}: ")
        self.report(camera.name, ERROR, camera.fault)

    def _report(self) -> None:
        idle = not any(camera.frames for camera in self._cameras)
        for camera in self._cameras:
            level, state = OK, "searching" if camera.frames else "not in use"
            if camera.fault:
                level, state = ERROR, camera.fault
            elif camera.frames and camera.model is None:
                level, state = WARN, "no camera_info, so every frame is searched whole"
            elif not camera.frames and (idle or camera.model):
                level, state = WARN, f"no {self.settings.transport} images arrive"
            self.report(camera.name, level, state, frames=camera.frames, windows=camera.windows)
            camera.frames, camera.windows, camera.fault = 0, 0, ""


def main() -> None:
    """Run the node."""
    spin(BallDetector)
