"""The parameters of `ball_tracker`."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior
from eyehand_core.errors import InputError
from eyehand_core.geometry import WORLD
from eyehand_core.settings import within
from stereo_vision.track.belief import Mounting
from stereo_vision.track.rig import RigPrior
from stereo_vision.track.tracker import CoastTime, FastestSpeed, TrackerSettings

MOST_CAMERAS = 16
FIXED_MOUNTING = Mounting(shift=0.001, turn=0.001)
MOVING_MOUNTING = Mounting(shift=0.005, turn=0.002, memory=3.0)

PixelNoise = Annotated[float, within(0.01, 50.0, "px")]


@dataclass(frozen=True)
class TrackerParameters:
    """The tracker's sensors, and what it expects of them and of the balls."""

    cameras: tuple[str, ...] = ("hung/left", "hung/right", "head/left", "head/right")
    """The cameras' topic prefixes; `[""]` for none."""
    markers: Literal["none", "pose_array", "point_cloud", "pose"] = "none"
    """The type of the topic `markers`. `pose` is one ball as a `PoseStamped`."""
    frame: str = WORLD
    """The frame of the tracks. Its z axis must point up."""
    model: str = ""
    """A file from `eyehand fit`; the standard ball and table if empty."""
    table: bool = True
    """Whether there is a table to bounce on; false for juggling."""
    period: Annotated[float, within(0.0005, 0.5, "s")] = 0.01
    """Between two `ball/tracks` from cameras."""
    least_score: Annotated[float, within(0.0, 1.0)] = 0.1
    """Candidates with a lower score are ignored."""
    pixel_noise: PixelNoise = 0.35
    """Of a fixed camera's candidates. Blurred balls need 1 px or more.

    Raise it if `hits` rises or `seen_for` restarts in free flight.
    """
    moving_pixel_noise: PixelNoise = 0.45
    """Of the candidates of a camera that moves on `tf`."""
    fixed_mounting: Mounting = FIXED_MOUNTING
    """How far a fixed camera's calibrated pose may be off."""
    moving_mounting: Mounting = MOVING_MOUNTING
    """How far the pose of a camera that moves on `tf` may be off."""
    marker_noise: Annotated[float, within(1e-6, 0.1, "m")] = 0.001
    """Of a marker's position, along each axis."""
    marker_scale: Annotated[float, within(1e-4, 10.0, "m")] = 1.0
    """The markers' unit of length: 0.001 for a driver that sends millimetres."""
    marker_frame: str = ""
    """A name for the markers' frame, for a driver that calls its own frame `world`."""
    spin_deviation: Annotated[float, within(0.0, 1000.0, "rad/s")] = 0.0
    """If set, the spin is zero with this deviation at first sight and after a hit.

    Otherwise it follows the model's prior, widened to 80 rad/s after a hit.
    """
    fastest: FastestSpeed = TrackerSettings.fastest
    """The highest speed at which a ball is picked up. Lower it to reject more clutter."""
    coast_time: CoastTime = TrackerSettings.coast_time
    """The longest that a ball is followed unseen, and so how long a removed ball lingers."""
    calibration_file: str = ""
    """Read at the start if it is there, and written by `calibrate_cameras`.

    A calibrated tracker measures the pixels' noise, and ignores the two parameters for it.
    """
    calibration_flights: Annotated[int, within(1, 1000)] = 7
    """How many bouncing balls `calibrate_cameras` watches."""
    calibration_patience: Annotated[float, within(1.0, 600.0, "s")] = 10.0
    """How long it waits for each. Lengthen it if a person throws them."""
    rig: RigPrior = RigPrior()
    """How wrong the rig may be before that calibration."""
    await_marker_frame: bool = False
    """Whether another node calibrates the markers' frame, so that it is no fault until then."""

    def __post_init__(self) -> None:
        if len(set(self.cameras)) < len(self.cameras) or len(self.cameras) > MOST_CAMERAS:
            raise InputError(f"cameras: give each name once, and at most {MOST_CAMERAS}")

    def adjusted(self, model: BallModel) -> BallModel:
        """Return a file's model as `table` and `spin_deviation` change it."""
        if not self.table:
            model = replace(model, table_length=0.0)
        if self.spin_deviation:
            width = self.spin_deviation
            model = replace(model, spin=SpinPrior((0.0, 0.0, 0.0), (width, width, width)))
        return model

    def tracker_settings(self) -> TrackerSettings:
        """Return what the tracker is to expect of the balls."""
        after_hit = self.spin_deviation or TrackerSettings.hit_spin_deviation
        return TrackerSettings(self.fastest, self.coast_time, after_hit)
