"""The parameters of `ball_tracker`, which docs/tracking.md explains."""

from dataclasses import dataclass, replace
from typing import Literal

from eyehand_core.ball import BallModel, load_ball_model
from eyehand_core.ball.model import SpinPrior
from eyehand_core.errors import InputError
from eyehand_core.settings import NonNegative, Positive
from stereo_vision.track.belief import Mounting
from stereo_vision.track.tracker import TrackerSettings

MOST_CAMERAS = 16
FIXED_MOUNTING = Mounting(shift=0.001, turn=0.001)
MOVING_MOUNTING = Mounting(shift=0.005, turn=0.002, memory=3.0)


@dataclass(frozen=True)
class TrackerParameters:
    """Times are in seconds, lengths in metres and pixel noise in pixels."""

    cameras: tuple[str, ...] = ("hung/left", "hung/right", "head/left", "head/right")
    markers: Literal["none", "pose_array", "point_cloud", "pose"] = "none"
    frame: str = "world"
    model: str = ""
    table: bool = True
    period: Positive = 0.01
    least_score: NonNegative = 0.1
    pixel_noise: Positive = 0.35
    moving_pixel_noise: Positive = 0.45
    fixed_mounting: Mounting = FIXED_MOUNTING
    moving_mounting: Mounting = MOVING_MOUNTING
    marker_noise: Positive = 0.001
    marker_scale: Positive = 1.0
    marker_frame: str = ""
    spin_deviation: NonNegative = 0.0
    fastest: Positive = TrackerSettings.fastest
    coast_time: Positive = TrackerSettings.coast_time

    def __post_init__(self) -> None:
        if len(set(self.cameras)) < len(self.cameras) or len(self.cameras) > MOST_CAMERAS:
            raise InputError(f"cameras: give each name once, and at most {MOST_CAMERAS}")

    def ball_model(self) -> BallModel:
        """Return the model in the file, as the other parameters change it."""
        model = load_ball_model(self.model)
        if not self.table:
            model = replace(model, table_length=0.0)
        if width := self.spin_deviation:
            model = replace(model, spin=SpinPrior((0.0, 0.0, 0.0), (width, width, width)))
        return model

    def tracker_settings(self) -> TrackerSettings:
        """Return what the tracker is to expect of the balls."""
        after_hit = self.spin_deviation or TrackerSettings.hit_spin_deviation
        return TrackerSettings(self.fastest, self.coast_time, after_hit)
