"""The node that turns cameras' candidates, or markers, into tracked balls."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from eyehand_msgs.msg import BallCandidates, BallState, BallTracks
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import CameraInfo, PointCloud2
from std_msgs.msg import Header

from eyehand_core.arrays import Array
from eyehand_core.camera import stereo_pose
from eyehand_core.errors import InputError
from eyehand_core.robot.state import OTHER_CLOCK
from eyehand_core.ros.base import ERROR, OK, WARN, Node, Wiring
from eyehand_core.ros.convert import seconds, set_seconds
from eyehand_core.ros.markers import MARKER_TYPES, marker_points
from eyehand_core.ros.process import spin
from eyehand_core.ros.transforms import TransformBuffer
from stereo_vision.nodes._camera import Camera
from stereo_vision.nodes._states import fill_state
from stereo_vision.nodes._tracker_parameters import TrackerParameters
from stereo_vision.track import tracker
from stereo_vision.track.belief import Mounting
from stereo_vision.track.sensing import SensorFrame

CLOCK_JUMP = 0.5  # s; a sensor's stamps that go back this far have started again
FARTHEST_AHEAD = 1.0  # s of the node's clock
NOTABLE_AGE = 0.06  # s, either way, of the frame that was most on time
LONGEST_POSE_WAIT = 0.04  # s of newer frames
HEALTH_PERIOD = 1.0  # s


class _Sight(NamedTuple):
    """A frame that has no pose yet. `unit` is a pixel's angle, and zero for markers."""

    time: float
    sensor: int
    frame_id: str
    detections: Array
    unit: float


class _Place(NamedTuple):
    """Where a sensor is: at `offset` in `frame_id`. It holds for as long as `basis` does."""

    basis: tuple[object, ...]
    frame_id: str
    offset: Array | None
    fixed_pose: Array | None
    noise: Array


class BallTracker(Node[TrackerParameters]):
    """Publishes `ball/tracks` once a period of the frames' stamps, or for each frame of markers."""

    Parameters = TrackerParameters

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        self._model = settings.ball_model()
        self._cameras = [Camera(name) for name in settings.cameras if name]
        self._names = [camera.name for camera in self._cameras]
        self._transforms = TransformBuffer(self)
        self._tracks = self.advertise(BallTracks, "ball/tracks")
        self._message = BallTracks(header=Header(frame_id=settings.frame))
        self._states = [BallState() for _ in range(tracker.MOST_TRACKS)]
        self._right_to_left: dict[int, tuple[Camera, Array]] = {}
        for index, name in enumerate(self._names):
            self.subscribe(CameraInfo, f"{name}/camera_info", partial(self._on_info, index))
            self.subscribe(BallCandidates, f"{name}/candidates", partial(self._on_rays, index))
        if settings.markers != "none":
            self._names.append("markers")
            self.subscribe(MARKER_TYPES[settings.markers], "markers", self._on_markers)
        if not self._names:
            raise InputError("ball_tracker has no sensor: set `cameras` or `markers`")
        self._calibrations = 0
        self._problems: dict[str, str] = {}
        self._used = [0] * len(self._names)
        self._ages = [math.inf] * len(self._names)
        tracker.warm_up()
        self.reset()
        self.every(settings.period, self._process)
        self.every(HEALTH_PERIOD, self._report_health)

    def reset(self) -> None:
        """Forget the balls, and what they taught."""
        self._waiting: list[_Sight] = []
        self._newest = [-math.inf] * len(self._names)
        self._places: dict[int, _Place] = {}
        self._restart([Mounting()] * len(self._names))

    def _restart(self, mountings: list[Mounting]) -> None:
        settings = self.settings.tracker_settings()
        self._tracker = tracker.MultiBallTracker(self._model, mountings, settings)

    def _on_info(self, index: int, info: CameraInfo) -> None:
        camera = self._cameras[index]
        try:
            if not camera.calibrate(info):
                return
        except InputError as error:
            self.report(f"{camera.name} calibration", ERROR, str(error))
        else:
            self.report(f"{camera.name} calibration", OK, "usable")
            self._calibrations += 1
            self._pair(camera.name.removesuffix("left").removesuffix("right"))

    def _pair(self, prefix: str) -> None:
        """Note the baseline that a pair states, which places a right camera that tf lacks."""
        if not {f"{prefix}left", f"{prefix}right"} <= set(self._names):
            return
        indices = self._names.index(f"{prefix}left"), self._names.index(f"{prefix}right")
        left, right = (self._cameras[index] for index in indices)
        if left.model is None or right.model is None:
            return
        self._right_to_left.pop(indices[1], None)
        try:
            self._right_to_left[indices[1]] = left, stereo_pose(left.model, right.model)
        except InputError as error:
            # Cameras that were calibrated one by one state no baseline, and need none given tf.
            stated = left.model.projection[0, 3] or right.model.projection[0, 3]
            level = ERROR if stated or left.frame == right.frame else WARN
            self.report(f"{prefix}baseline", level, str(error))
        else:
            self.report(f"{prefix}baseline", OK, "usable")

    def _on_rays(self, index: int, message: BallCandidates) -> None:
        try:
            rays, pixel = self._cameras[index].rays(message, self.settings.least_score)
            self._receive(index, message.header, rays, pixel)
        except InputError as error:
            self._problems[self._names[index]] = str(error)
        if min(self._newest) > self._tracker.time + 0.9 * self.settings.period:
            self._process()

    def _on_markers(self, message: PoseArray | PointCloud2) -> None:
        try:
            points = marker_points(message, self.settings.marker_scale)
            header = message.header
            if frame := self.settings.marker_frame:
                header = Header(stamp=header.stamp, frame_id=frame)
            self._receive(len(self._cameras), header, points, 0.0)
        except InputError as error:
            self._problems["markers"] = str(error)
        self._process()

    def _receive(self, sensor: int, header: Header, detections: Array, unit: float) -> None:
        time, now = seconds(header.stamp), self.now()
        if time > now + FARTHEST_AHEAD:
            clocks = "wall clock stamps under the simulated clock; check use_sim_time"
            cause = clocks if time > now + OTHER_CLOCK else "the two clocks disagree"
            raise InputError(f"a frame is stamped {time - now:.3g} s ahead of this node: {cause}")
        if time < self._newest[sensor] - CLOCK_JUMP:
            self.reset()
        if time == self._newest[sensor]:
            raise InputError(f"two frames have the same stamp, {time:.6f} s")
        self._newest[sensor] = time
        if abs(now - time) < abs(self._ages[sensor]):
            self._ages[sensor] = now - time
        self._waiting.append(_Sight(time, sensor, header.frame_id, detections, unit))

    def _process(self) -> None:
        """Give the tracker every frame whose pose is known, oldest first, and publish."""
        sights, self._waiting = sorted(self._waiting, key=lambda sight: sight[:2]), []
        used = False
        for sight in sights:
            name = self._names[sight.sensor]
            if sight.time < self._tracker.time - tracker.LATEST_FRAME:
                late = self._tracker.time - sight.time
                self._problems[name] = f"its frames come {late:.3g} s behind the other sensors'"
            elif frame := self._placed(sight):
                self._tracker.update(frame)
                self._used[sight.sensor] += 1
                used = True
            elif sight.time > sights[-1].time - LONGEST_POSE_WAIT:
                self._waiting.append(sight)
            else:
                self._problems[name] = (
                    f"no transform from {sight.frame_id!r} to {self.settings.frame!r} at its stamps"
                )
        if used and math.isfinite(self._tracker.time):
            self._publish()

    def _placed(self, sight: _Sight) -> SensorFrame | None:
        """Return the frame with its sensor's pose, if that is known."""
        basis = sight.frame_id, self._calibrations, self._transforms.revision
        place = self._places.get(sight.sensor)
        if place is None or place.basis != basis:
            place = self._places[sight.sensor] = self._place(sight, basis)
        pose = place.fixed_pose
        if pose is None:
            pose = self._pose(place.frame_id, place.offset, sight.time)
        if pose is None:
            return None
        return SensorFrame(sight.time, sight.sensor, pose, sight.detections, place.noise)

    def _pose(self, frame_id: str, offset: Array | None, time: float) -> Array | None:
        pose = self._transforms.lookup(self.settings.frame, frame_id, time)
        if pose is None or not math.isfinite(sum(pose.ravel().tolist())):
            return None
        return pose if offset is None else pose @ offset

    def _place(self, sight: _Sight, basis: tuple[object, ...]) -> _Place:
        """Work out how a sensor is mounted. If that has changed, the tracker starts afresh."""
        settings, frame_id, offset = self.settings, sight.frame_id, None
        if sight.sensor in self._right_to_left:
            left, right_to_left = self._right_to_left[sight.sensor]
            if frame_id == left.frame or not self._transforms.connects(settings.frame, frame_id):
                frame_id, offset = left.frame, right_to_left
        is_moving = self._transforms.is_moving(settings.frame, frame_id)
        fixed_pose = None if is_moving else self._pose(frame_id, offset, sight.time)
        if not sight.unit:
            mounting, noise = Mounting(), np.full(3, settings.marker_noise)
        elif is_moving:
            mounting = settings.moving_mounting
            noise = np.full(2, sight.unit * settings.moving_pixel_noise)
        else:
            mounting, noise = settings.fixed_mounting, np.full(2, sight.unit * settings.pixel_noise)
        mountings, before = list(self._tracker.mountings), self._places.get(sight.sensor)
        was_at = None if before is None else before.fixed_pose
        has_moved = was_at is not None and (fixed_pose is None or (was_at != fixed_pose).any())
        if has_moved or mountings[sight.sensor] != mounting:
            mountings[sight.sensor] = mounting
            self._restart(mountings)
        return _Place(basis, frame_id, offset, fixed_pose, noise)

    def _publish(self) -> None:
        tracks = sorted(self._tracker.tracks, key=lambda track: -track.sightings)
        set_seconds(self._message.header.stamp, self._tracker.time)
        self._message.balls = list(map(fill_state, self._states, tracks))
        self._tracks.publish(self._message)

    def _report_health(self) -> None:
        for sensor, name in enumerate(self._names):
            frames, problem = self._used[sensor], self._problems.get(name)
            if frames and abs(age := self._ages[sensor]) > NOTABLE_AGE:
                fault = "late, or its clock is behind" if age > 0 else "early: its clock is ahead"
                self.report(name, WARN, f"its frames come {abs(age):.3g} s {fault}", frames=frames)
            elif frames:
                self.report(
                    name, OK, f"in use; once {problem}" if problem else "in use", frames=frames
                )
            else:
                self.report(name, WARN, problem or "no frames")
        self._problems, self._used = {}, [0] * len(self._names)
        self._ages = [math.inf] * len(self._names)


def main() -> None:
    """Run the node."""
    spin(BallTracker)
