"""The node that turns cameras' candidates, or markers, into tracked balls."""

import math
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from eyehand_msgs.msg import BallCandidates, BallState, BallTracks
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import CameraInfo, PointCloud2
from std_msgs.msg import Header

from eyehand_core.arrays import Array
from eyehand_core.ball import load_ball_model
from eyehand_core.camera import stereo_pose
from eyehand_core.errors import InputError
from eyehand_core.robot.state import OTHER_CLOCK
from eyehand_core.ros.base import ERROR, OK, WARN, Node, Wiring
from eyehand_core.ros.convert import seconds, set_seconds
from eyehand_core.ros.markers import MARKER_TYPES, marker_points
from eyehand_core.ros.process import spin
from eyehand_core.ros.transforms import TransformBuffer
from eyehand_core.rotations import log3
from stereo_vision.nodes._camera import Camera
from stereo_vision.nodes._rig_calibrator import RigCalibrator
from stereo_vision.nodes._states import fill_state
from stereo_vision.nodes._tracker_parameters import TrackerParameters
from stereo_vision.track import tracker
from stereo_vision.track.belief import Mounting
from stereo_vision.track.rig import RigTracker
from stereo_vision.track.sensing import POINT_SIZE, RAY_SIZE, SensorFrame

CLOCK_JUMP_S = 0.5  # a sensor's stamps that go back this far have started again
FARTHEST_AHEAD_S = 1.0  # of the node's clock; a frame stamped later is refused
NOTABLE_AGE_S = 0.06  # a sensor whose most punctual frame is this late or early gets a warning
LONGEST_POSE_WAIT_S = 0.04  # a frame waits for its pose until others are this much newer
HEALTH_PERIOD_S = 1.0
NEARLY_A_PERIOD = 0.9  # so that jitter in the stamps does not put an update off by a frame
TURNING_SPAN_S = 0.01  # a camera's angular velocity comes from its poses this far either way


@dataclass(slots=True)
class _Measurement:
    """A frame whose sensor's pose has not been looked up yet."""

    time: float
    sensor: int
    frame_id: str
    detections: Array
    pixel_angle: float | None
    """In rad; None for markers."""


class _Mount(NamedTuple):
    """Where a sensor is, at `offset` in `frame_id`, and how well it measures."""

    derived_from: tuple[object, ...]
    """The mount holds for as long as these inputs do."""
    frame_id: str
    offset: Array | None
    fixed_pose: Array | None
    noise: Array


@dataclass
class _SensorHealth:
    """What became of a sensor's frames since the last report."""

    frames_used: int = 0
    least_age: float = math.inf
    """Of its most punctual frame, in s; negative if that came early."""
    problem: str = ""
    unplaced_frame: str = ""
    """The tf frame of its measurements, if that had no pose."""


class BallTracker(Node[TrackerParameters]):
    """Publishes `ball/tracks` once a period of the frames' stamps, or for each frame of markers."""

    Parameters = TrackerParameters
    LIVE = (
        "least_score",
        "pixel_noise",
        "moving_pixel_noise",
        "marker_noise",
        "fixed_mounting",
        "moving_mounting",
        "spin_deviation",
        "fastest",
        "coast_time",
    )

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        self._file_model = load_ball_model(settings.model)
        self._cameras = [Camera(name) for name in settings.cameras if name]
        self._sensor_names = [camera.name for camera in self._cameras]
        self._transforms = TransformBuffer(self)
        self._tracks = self.advertise(BallTracks, "ball/tracks")
        self._message = BallTracks(header=Header(frame_id=settings.frame))
        self._states = [BallState() for _ in range(tracker.MOST_TRACKS)]
        self._stereo_partners: dict[int, tuple[Camera, Array]] = {}
        """For each right camera: its left one, and the transform from right to left."""
        self._revision = 0
        """Counts changes of calibration and tuning, after which the mounts are worked out anew."""
        for sensor, name in enumerate(self._sensor_names):
            self.subscribe(CameraInfo, f"{name}/camera_info", partial(self._on_info, sensor))
            self.subscribe(BallCandidates, f"{name}/candidates", partial(self._on_rays, sensor))
        if settings.markers != "none":
            self._sensor_names.append("markers")
            self.subscribe(MARKER_TYPES[settings.markers], "markers", self._on_markers)
        if not self._sensor_names:
            raise InputError("ball_tracker has no sensor: set `cameras` or `markers`")
        self._health = [_SensorHealth() for _ in self._sensor_names]
        self._calibrator: RigCalibrator | None = None
        if settings.markers == "none":
            self._calibrator = RigCalibrator(self, self._sensor_names, self.reset)
        tracker.warm_up()
        log3(np.eye(3))  # Compiled now, and not when a camera first turns.
        self.reset()
        self.every(settings.period, self._process)
        self.every(HEALTH_PERIOD_S, self._report_health)

    def reset(self) -> None:
        """Forget the balls, and what was learned from them."""
        self._waiting: list[_Measurement] = []
        self._newest_stamps = [-math.inf] * len(self._sensor_names)
        self._mounts: dict[int, _Mount] = {}
        self._restart([Mounting()] * len(self._sensor_names))

    def reconfigure(self, settings: TrackerParameters) -> None:
        """Take new tuning from the next frame on. Only a new mounting drops the present tracks."""
        self._tracker.model = settings.adjusted(self._file_model)
        self._tracker.settings = settings.tracker_settings()
        self._revision += 1

    def _restart(self, mountings: list[Mounting]) -> None:
        model = self.settings.adjusted(self._file_model)
        if self._calibrator:
            self._tracker = self._calibrator.new_tracker(model, mountings)
        else:
            settings = self.settings.tracker_settings()
            self._tracker = tracker.MultiBallTracker(model, mountings, settings)

    def _on_info(self, sensor: int, info: CameraInfo) -> None:
        camera = self._cameras[sensor]
        try:
            is_new = camera.calibrate(info)
        except InputError as error:
            self.report(f"{camera.name} calibration", ERROR, str(error))
            return
        if is_new:
            self.report(f"{camera.name} calibration", OK, "usable")
            self._revision += 1
            self._note_baseline(camera.name.removesuffix("left").removesuffix("right"))

    def _note_baseline(self, prefix: str) -> None:
        """Note the baseline that a pair states, which places a right camera that tf lacks."""
        cameras = {camera.name: camera for camera in self._cameras}
        left = cameras.get(f"{prefix}left")
        right = cameras.get(f"{prefix}right")
        if left is None or right is None or left.model is None or right.model is None:
            return
        right_sensor = self._sensor_names.index(right.name)
        self._stereo_partners.pop(right_sensor, None)
        try:
            self._stereo_partners[right_sensor] = left, stereo_pose(left.model, right.model)
        except InputError as error:
            # Cameras that were calibrated one by one state no baseline, and need none given tf.
            is_stated = left.model.projection[0, 3] or right.model.projection[0, 3]
            level = ERROR if is_stated or left.frame == right.frame else WARN
            self.report(f"{prefix}baseline", level, str(error))
        else:
            self.report(f"{prefix}baseline", OK, "usable")

    def _on_rays(self, sensor: int, message: BallCandidates) -> None:
        try:
            rays, pixel_angle = self._cameras[sensor].rays(message, self.settings.least_score)
            self._receive(sensor, message.header, rays, pixel_angle)
        except InputError as error:
            self._health[sensor].problem = str(error)
        if min(self._newest_stamps) > self._tracker.time + NEARLY_A_PERIOD * self.settings.period:
            self._process()  # Every sensor has delivered, so there is no need for the timer.

    def _on_markers(self, message: PoseArray | PointCloud2) -> None:
        sensor = len(self._cameras)
        header = message.header
        if self.settings.marker_frame:
            header = Header(stamp=header.stamp, frame_id=self.settings.marker_frame)
        try:
            self._receive(sensor, header, marker_points(message, self.settings.marker_scale), None)
        except InputError as error:
            self._health[sensor].problem = str(error)
        self._process()

    def _receive(
        self, sensor: int, header: Header, detections: Array, pixel_angle: float | None
    ) -> None:
        """Queue a frame, or raise `InputError` if its stamp is impossible."""
        time = seconds(header.stamp)
        now = self.now()
        if time > now + FARTHEST_AHEAD_S:
            cause = "the two clocks disagree"
            if time > now + OTHER_CLOCK:
                cause = "wall clock stamps under the simulated clock; check use_sim_time"
            raise InputError(f"a frame is stamped {time - now:.3g} s ahead of this node: {cause}")
        if time < self._newest_stamps[sensor] - CLOCK_JUMP_S:
            self.reset()
        if time == self._newest_stamps[sensor]:
            raise InputError(f"two frames have the same stamp, {time:.6f} s")
        self._newest_stamps[sensor] = time
        health = self._health[sensor]
        if abs(now - time) < abs(health.least_age):
            health.least_age = now - time
        self._waiting.append(_Measurement(time, sensor, header.frame_id, detections, pixel_angle))

    def _process(self) -> None:
        """Give the tracker every frame whose pose is known, oldest first, and publish."""
        if not self._waiting:
            return
        queue = sorted(self._waiting, key=attrgetter("time", "sensor"))
        self._waiting = []
        any_used = False
        for measurement in queue:
            health = self._health[measurement.sensor]
            if measurement.time < self._tracker.time - tracker.LATEST_FRAME_S:
                lateness = self._tracker.time - measurement.time
                health.problem = f"its frames come {lateness:.3g} s behind the other sensors'"
                continue
            frame = self._with_pose(measurement)
            if frame is not None:
                self._tracker.update(frame)
                health.frames_used += 1
                any_used = True
            elif measurement.time > queue[-1].time - LONGEST_POSE_WAIT_S:
                self._waiting.append(measurement)
            else:
                health.unplaced_frame = measurement.frame_id
                health.problem = (
                    f"no transform from {measurement.frame_id!r} to {self.settings.frame!r} "
                    "at its stamps"
                )
        if any_used and math.isfinite(self._tracker.time):
            self._publish()

    def _with_pose(self, measurement: _Measurement) -> SensorFrame | None:
        """Return the frame with its sensor's pose, if that is known."""
        time = measurement.time
        sensor = measurement.sensor
        detections = measurement.detections
        inputs = measurement.frame_id, self._revision, self._transforms.revision
        mount = self._mounts.get(sensor)
        if mount is None or mount.derived_from != inputs:
            mount = self._find_mount(measurement, inputs)
            self._mounts[sensor] = mount
        pose = mount.fixed_pose
        if pose is None:
            pose = self._look_up(mount.frame_id, mount.offset, time)
        if pose is None:
            return None
        frame = SensorFrame(time, sensor, pose, detections, mount.noise)
        if mount.fixed_pose is None and len(detections) and isinstance(self._tracker, RigTracker):
            frame.carrier = np.array([*self.settings.rig.stance, *self._turning(mount, frame)])
        return frame

    def _turning(self, mount: _Mount, frame: SensorFrame) -> Array:
        """Return a moving camera's angular velocity, or zero if its poses do not tell."""
        before = self._look_up(mount.frame_id, mount.offset, frame.time - TURNING_SPAN_S)
        after = self._look_up(mount.frame_id, mount.offset, frame.time + TURNING_SPAN_S)
        span = 2 * TURNING_SPAN_S
        if after is None:
            after = frame.sensor_to_world
            span = TURNING_SPAN_S
        if before is None:
            return np.zeros(3)
        return np.array(log3(after[:3, :3] @ before[:3, :3].T)) / span

    def _look_up(self, frame_id: str, offset: Array | None, time: float) -> Array | None:
        pose = self._transforms.lookup(self.settings.frame, frame_id, time)
        if pose is None or not math.isfinite(sum(pose.ravel().tolist())):
            return None
        return pose if offset is None else pose.dot(offset)

    def _find_mount(self, measurement: _Measurement, inputs: tuple[object, ...]) -> _Mount:
        """Work out how a sensor is mounted. If that has changed, the tracker starts afresh."""
        sensor = measurement.sensor
        frame_id, offset = self._parent_frame(measurement)
        is_moving = self._transforms.is_moving(self.settings.frame, frame_id)
        fixed_pose = None if is_moving else self._look_up(frame_id, offset, measurement.time)
        mounting, noise = self._uncertainty(measurement.pixel_angle, is_moving)

        old_pose = self._mounts[sensor].fixed_pose if sensor in self._mounts else None
        has_moved = old_pose is not None and (fixed_pose is None or (old_pose != fixed_pose).any())
        mountings = list(self._tracker.mountings)
        if has_moved or mountings[sensor] != mounting:
            mountings[sensor] = mounting
            self._restart(mountings)
        return _Mount(inputs, frame_id, offset, fixed_pose, noise)

    def _parent_frame(self, measurement: _Measurement) -> tuple[str, Array | None]:
        """Return the tf frame that places a sensor, and its pose in that frame if it has one."""
        frame_id = measurement.frame_id
        if measurement.sensor in self._stereo_partners:
            left, right_to_left = self._stereo_partners[measurement.sensor]
            shares_left_frame = frame_id == left.frame
            if shares_left_frame or not self._transforms.connects(self.settings.frame, frame_id):
                return left.frame, right_to_left
        return frame_id, None

    def _uncertainty(self, pixel_angle: float | None, is_moving: bool) -> tuple[Mounting, Array]:
        """Return how far a sensor's pose may be off, and the noise of its detections."""
        settings = self.settings
        if pixel_angle is None:
            return Mounting(), np.full(POINT_SIZE, settings.marker_noise)
        mounting = settings.moving_mounting if is_moving else settings.fixed_mounting
        pixel_noise = settings.moving_pixel_noise if is_moving else settings.pixel_noise
        if isinstance(self._tracker, RigTracker):
            pixel_noise = 1.0  # It multiplies this by the noise that it has measured.
        return mounting, np.full(RAY_SIZE, pixel_angle * pixel_noise)

    def _publish(self) -> None:
        tracks = sorted(self._tracker.tracks, key=lambda track: -track.sightings)
        set_seconds(self._message.header.stamp, self._tracker.time)
        self._message.balls = list(map(fill_state, self._states, tracks))
        self._tracks.publish(self._message)

    def _awaits_calibration(self, frame_id: str) -> bool:
        if not frame_id or not self.settings.await_marker_frame:
            return False
        return not self._transforms.connects(self.settings.frame, frame_id)

    def _report_health(self) -> None:
        for name, health in zip(self._sensor_names, self._health, strict=True):
            frames = health.frames_used
            age = health.least_age
            if not frames and self._awaits_calibration(health.unplaced_frame):
                self.report(name, OK, f"waiting for the calibration of {health.unplaced_frame!r}")
            elif not frames:
                self.report(name, WARN, health.problem or "no frames arrive")
            elif abs(age) > NOTABLE_AGE_S:
                fault = "late, or its clock is behind" if age > 0 else "early: its clock is ahead"
                self.report(name, WARN, f"its frames come {abs(age):.3g} s {fault}", frames=frames)
            else:
                self.report(
                    name, OK, "frames are arriving", frames=frames, last_skipped=health.problem
                )
        self._health = [_SensorHealth() for _ in self._sensor_names]


def main() -> None:
    """Run the node."""
    spin(BallTracker)
