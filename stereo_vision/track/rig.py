"""A tracker that also learns its rig from the balls' flights.

Gravity and the table fix the vertical and the scale, and the fixed cameras' stated poses, taken
together, fix the rest of the frame. Against those, the carried cameras show where the robot stands,
and their turning shows how the stamps lie on the robot's clock.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.settings import within
from stereo_vision.track import motion, rig_sensing, sensing
from stereo_vision.track.belief import Belief, Dynamics, Mounting
from stereo_vision.track.rig_sensing import FOCAL, SHIFT, STANCE_SIZE, TURN
from stereo_vision.track.sensing import SensorFrame
from stereo_vision.track.track import Track
from stereo_vision.track.tracker import MultiBallTracker, TrackerSettings

# The times over which each kind of error changes by its whole deviation.
CAMERA_MEMORY_S = 1e6
AIR_MEMORY_S = 3e4
CREEP_MEMORY_S = 3e3  # the soles creep under hard strokes
TILT_MEMORY_S = 40.0  # an attitude sensor's bias drifts
# The floor's height and the legs' length are known this well.
STANCE_HEIGHT_M = 0.003

# The pixel noise is followed from the detections' squared Mahalanobis distances, capped so that
# outliers do not count. With the right noise, these have the mean of a capped chi-squared.
FIRST_PIXEL_NOISE = 1.5
PIXEL_NOISE_RANGE = (0.1, 8.0)
DISTANCE_CAP = 8.0
MEAN_CAPPED_DISTANCE = 2.0 * (1.0 - math.exp(-DISTANCE_CAP / 2.0))
NOISE_GAIN = 0.003  # a time constant of about 80 detections

_Metres = Annotated[float, within(1e-6, 0.5, "m")]
_Radians = Annotated[float, within(1e-6, 0.2, "rad")]
_Share = Annotated[float, within(1e-6, 0.5)]
_Coordinate = Annotated[float, within(-100.0, 100.0, "m")]


@dataclass(frozen=True)
class RigPrior:
    """How wrong a rig may be before it is calibrated: one standard deviation of each error."""

    camera_shift: _Metres = 0.005
    """Of a camera's position on its mount, along each axis."""
    camera_turn: _Radians = 0.004
    """Of a camera's orientation on its mount, about each axis."""
    focal: _Share = 0.002
    """Of a camera's focal length, as a share."""
    stamp: Annotated[float, within(1e-6, 0.02, "s")] = 0.004
    """Of a frame's stamp, against the middle of its exposure."""
    stance: tuple[_Coordinate, _Coordinate, _Coordinate] = (0.0, 0.0, 0.0)
    """The point of the floor on which the robot with the moving cameras is meant to stand."""
    stance_shift: _Metres = 0.025
    """Of where it does stand, in x and in y."""
    stance_turn: _Radians = 0.025
    """Of its heading."""
    stance_tilt: _Radians = 0.004
    """Of its measured roll and pitch."""
    air: _Share = 0.2
    """Of the ball model's drag and Magnus coefficients, as a share."""
    stance_memory: Annotated[float, within(1.0, 1e6, "s")] = CREEP_MEMORY_S
    """The time in which the robot's place and heading stray by their whole deviations."""
    follows_stance: bool = False
    """Whether to learn the rig, and correct the robot's pose, even without a calibration."""


class RigBelief(Belief):
    """A belief whose vector also holds the errors that `rig_sensing` describes."""

    def compare(self, frame: SensorFrame) -> list[list[float]]:
        fits: list[list[float]] = sensing.fit_each(
            self.covariance, *self._expect(frame), frame.detections, frame.noise
        ).tolist()
        return fits

    def correct(self, frame: SensorFrame, index: int) -> float:
        expected, jacobian = self._expect(frame)
        detection = frame.detections[index]
        cost: float = sensing.update(
            self.mean, self.covariance, expected, jacobian, detection, frame.noise, 1.0
        )
        return cost

    def _expect(self, frame: SensorFrame) -> tuple[Array, Array]:
        return rig_sensing.expect(
            self.mean,
            frame.sensor,
            frame.sensor_to_world,
            frame.carrier,
            self.time - frame.time,
            self.dynamics.coefficients,
        )


class RigTracker(MultiBallTracker):
    """Takes cameras' frames whose `noise` is the angle of one pixel, and learns the rest.

    Set `rig`'s mean and covariance before the first frame to go on from a saved calibration.
    """

    def __init__(
        self,
        model: BallModel,
        mountings: Sequence[Mounting],
        settings: TrackerSettings,
        prior: RigPrior,
    ) -> None:
        super().__init__(model, mountings, settings)
        self._pivot = np.array(prior.stance)
        self._flying = _dynamics(model, mountings, prior)
        self._carried = self._flying.carried()
        nothing_known = self._flying.prior(self.time)
        self.rig = RigBelief(self.time, nothing_known.mean, nothing_known.covariance, self._flying)
        self.pixel_noises = [FIRST_PIXEL_NOISE] * len(mountings)
        """One standard deviation of each camera's detections, in pixels."""
        self.sightings = [0] * len(mountings)
        """How many of each camera's detections have gone to confirmed balls."""

    def update(self, frame: SensorFrame) -> None:
        if self.time == -math.inf:
            self.rig.time = frame.time  # What was loaded has not faded.
        if frame.time > self.time:
            self._advance(frame.time)
        lag = self.time - frame.time
        for track in self.tracks:
            belief = track.belief
            coefficients = belief.dynamics.coefficients
            if rig_sensing.is_at_bounce(belief.mean, frame.sensor, lag, coefficients):
                return
        super().update(replace(frame, noise=frame.noise * self.pixel_noises[frame.sensor]))

    def stance_correction(self) -> Array:
        """Return the 4 x 4 transform from where the robot takes itself to be to where it is."""
        stance = self.rig.mean[-STANCE_SIZE:]
        rotation = Rotation.from_rotvec(stance[TURN:]).as_matrix()
        correction = np.eye(4)
        correction[:3, :3] = rotation
        correction[:3, 3] = self._pivot + stance[SHIFT:TURN] - rotation @ self._pivot
        return correction

    def _absorb(self, track: Track, frame: SensorFrame, index: int, distance: float) -> None:
        super()._absorb(track, frame, index, distance)
        if not track.id:
            return
        self.sightings[frame.sensor] += 1
        if track.is_instructive:
            self.rig = track.belief.copy()
        excess = min(distance, DISTANCE_CAP) - MEAN_CAPPED_DISTANCE
        noise = self.pixel_noises[frame.sensor] * math.exp(NOISE_GAIN * excess)
        least, most = PIXEL_NOISE_RANGE
        self.pixel_noises[frame.sensor] = min(max(noise, least), most)

    def _as_mounted(self, frame: SensorFrame) -> SensorFrame:
        axes = rig_sensing.believed_axes(
            self.rig.mean, frame.sensor, frame.sensor_to_world, frame.carrier
        )
        sensor_to_world = np.eye(4)
        sensor_to_world[:3] = axes.T
        return replace(frame, sensor_to_world=sensor_to_world)

    def _ray_deviation(self, frame: SensorFrame) -> float:
        variances = self.rig.covariance.diagonal()
        own = rig_sensing.camera_start(len(variances), frame.sensor)
        unknown = variances[own + TURN : own + FOCAL].max()
        if len(frame.carrier):
            unknown += variances[-STANCE_SIZE:].max()
        return math.hypot(super()._ray_deviation(frame), math.sqrt(unknown))


def _dynamics(model: BallModel, mountings: Sequence[Mounting], prior: RigPrior) -> Dynamics:
    """Return a flying ball's dynamics, with wide priors on the air and the rig's errors added."""
    plain = Dynamics.of(model, mountings)
    camera = [*[prior.camera_shift] * 3, *[prior.camera_turn] * 3, prior.focal, prior.stamp]
    errors = [(deviation, CAMERA_MEMORY_S) for deviation in camera] * len(mountings)
    errors += [
        *[(prior.stance_shift, prior.stance_memory)] * 2,
        (STANCE_HEIGHT_M, CAMERA_MEMORY_S),
        *[(prior.stance_tilt, TILT_MEMORY_S)] * 2,
        (prior.stance_turn, prior.stance_memory),
    ]
    added = np.array([(0.0, deviation**2, 1.0 / memory) for deviation, memory in errors])
    drift = np.hstack([plain.drift, added.T])
    for index in (motion.DRAG_INDEX, motion.MAGNUS_INDEX):
        drift[motion.PRIOR_VARIANCE, index] = (prior.air * drift[motion.PRIOR_MEAN, index]) ** 2
        drift[motion.FADING_RATE, index] = 1.0 / AIR_MEMORY_S
    return replace(plain, drift=np.ascontiguousarray(drift))


def warm_up() -> None:
    """Compile the rig's measurement, or load it from the cache, so that no ball waits for it."""
    tracker = RigTracker(BallModel(), [Mounting()], TrackerSettings(), RigPrior())
    frame = SensorFrame(0.0, 0, np.eye(4), np.zeros((1, sensing.RAY_SIZE)), np.ones(2))
    belief = tracker.rig
    belief.time = frame.time
    belief.compare(frame)
    belief.correct(frame, 0)
    rig_sensing.is_at_bounce(belief.mean, frame.sensor, 0.0, belief.dynamics.coefficients)
    rig_sensing.believed_axes(belief.mean, frame.sensor, frame.sensor_to_world, frame.carrier)
    rig_sensing.camera_start(len(belief.mean), frame.sensor)
