"""The detector on a live camera: it learns the background, and looks where the ball should be."""

import math
from dataclasses import dataclass

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel
from stereo_vision.detect.background import RunningBackground
from stereo_vision.detect.detector import Candidate, Detector, SearchWindow

WIDEST_REACH = 0.15  # of the frame's width
NEAREST_BALL_M = 0.15  # a nearer ball would fill the window


@dataclass(frozen=True, eq=False)
class Expectation:
    """A tracked ball should lie within `reach` metres of `position`, in the optical frame."""

    position: Array
    reach: float
    radius: float

    def window(self, camera: CameraModel) -> SearchWindow | None:
        """Return the part of the frame to search, or None if the ball is out of view."""
        x, y, z = self.position.tolist()
        pixel = camera.visible_pixel(x, y, z) if z > NEAREST_BALL_M else None
        if pixel is None:
            return None
        pixels_per_metre = camera.pinhole.fx / math.sqrt(z * math.hypot(x, y, z))
        reach = min(pixels_per_metre * self.reach, WIDEST_REACH * camera.width)
        return SearchWindow(*pixel, reach, pixels_per_metre * self.radius)


class FrameStream:
    """The frames of one camera, in order."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._background: RunningBackground | None = None

    def search(
        self, frame: Frame, time: float, window: SearchWindow | None, *, moving: bool = False
    ) -> list[Candidate]:
        """Return the candidates in the window, or else in the whole frame."""
        if moving:
            self._background = None
            return self._detector.detect(frame, None, window)
        return self._detector.detect(frame, self.learn(frame, time), window)

    def look(self, frame: Frame, time: float, window: SearchWindow) -> list[Candidate]:
        """Do as `search` for a fixed camera, but leave it to the caller to `learn` afterwards."""
        return self._detector.detect(frame, self._background_for(frame, time).image, window)

    def learn(self, frame: Frame, time: float) -> Frame:
        """Take a frame of a fixed camera into its background, and return that."""
        background = self._background_for(frame, time)
        background.update(frame, time)
        return background.image

    def _background_for(self, frame: Frame, time: float) -> RunningBackground:
        if self._background is None or self._background.image.shape != frame.shape:
            self._background = RunningBackground(frame, time)
        return self._background
