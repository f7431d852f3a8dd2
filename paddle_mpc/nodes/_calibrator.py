"""The action that finds the motion-capture frame, and keeps its transform on `tf_static`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from eyehand_msgs.action import CalibrateMarkers
from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage

from eyehand_core.errors import InputError
from eyehand_core.geometry import WORLD
from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import ERROR, OK, WARN, Node
from eyehand_core.ros.convert import set_vector, vector
from eyehand_core.ros.markers import MARKER_TYPES, marker_points
from eyehand_core.ros.transforms import STATIC_QOS
from eyehand_core.settings import within
from paddle_mpc.juggle import calibration
from paddle_mpc.juggle.calibration import Calibration
from paddle_mpc.juggle.tour import Tour
from paddle_mpc.nodes._paddle import PaddleDrive

Result: TypeAlias = CalibrateMarkers.Result


@dataclass(frozen=True)
class CalibratorSettings:
    """The controller's `calibration` parameters."""

    file: str = ""
    """Read at the start if it is there, and written by the action. If empty, it is
    `$ROS_HOME/eyehand/markers.yaml`, or under simulated time `markers.simulated.yaml`, which is
    never read."""
    markers: Literal["pose_array", "point_cloud", "pose"] = "pose_array"
    """The type of the `markers` topic, as for `ball_tracker`."""
    marker_scale: Annotated[float, within(1e-6, 1000.0)] = 1.0
    """Metres in one of the driver's units, as for `ball_tracker`."""
    marker_frame: str = ""
    """A name for the markers' frame, in place of the driver's."""
    tolerance: Annotated[float, within(1e-6, 0.1, "m")] = 0.002
    """The largest residual at any place."""


class Calibrator:
    """Serves `calibrate_markers`. `current` is the calibration in force, if there is one."""

    def __init__(self, node: Node[Any], paddle: PaddleDrive, settings: CalibratorSettings) -> None:
        self._node = node
        self._paddle = paddle
        self._settings = settings
        self.current: Calibration | None = None
        self._tour: Tour | None = None
        self._frame = ""
        self._fault = ""
        self._transforms = node.advertise(TFMessage, "tf_static", STATIC_QOS)
        node.subscribe(MARKER_TYPES[settings.markers], "markers", self._on_markers)
        node.report("calibration", OK, "none yet")
        # A simulation neither reads the robot's own file nor writes over it.
        simulated = node.get_parameter("use_sim_time").value and not settings.file
        self._path = Path(settings.file or _default_path(node, simulated=simulated)).expanduser()
        if self._path.exists() and not simulated:
            self._adopt(Calibration.load(self._path))
        supervised = paddle.guard.supervise(self._calibrate, Result.GUARD_STOPPED)
        serve(node, CalibrateMarkers, "calibrate_markers", supervised)

    def _on_markers(self, message: Any) -> None:
        if self._tour:
            self._frame = self._settings.marker_frame or message.header.frame_id
            try:
                self._tour.see(marker_points(message, self._settings.marker_scale))
            except InputError as error:
                self._fault = str(error)

    async def _calibrate(self, goal: ActiveGoal) -> Result:
        paddle = self._paddle
        refusal = paddle.refusal(Result)
        if refusal:
            return refusal
        places = np.array([vector(place) for place in goal.request.places])
        places = places if len(places) else calibration.default_places(paddle.workspace)
        try:
            calibration.check_places(places, paddle.workspace)
        except InputError as error:
            return Result(code=Result.BAD_PLACES, reason=str(error))

        assert paddle.pilot is not None
        tour = Tour(places, paddle.workspace, paddle.pilot.paddle)
        self._tour = tour
        self._fault = ""
        reported = 0

        def report_progress(_seconds: float) -> None:
            nonlocal reported
            if len(tour.paddles) > reported:
                reported = len(tour.paddles)
                goal.feedback(CalibrateMarkers.Feedback(places_done=reported, places=len(places)))

        guarded = await paddle.perform(
            tour, "calibrating", lambda: tour.finished or goal.cancelled, report_progress
        )
        self._tour = None
        if not guarded:
            reason = paddle.guard.refusal or "the guard disarmed"
            return Result(code=Result.GUARD_STOPPED, reason=reason)
        if not tour.finished:
            return Result(code=Result.CANCELLED, reason="cancelled")
        return self._conclude(tour)

    def _conclude(self, tour: Tour) -> Result:
        balls = np.array(tour.paddles) + np.array([0.0, 0.0, self._paddle.rig.ball_radius])
        code = Result.NO_BALL
        try:
            markers = calibration.riding_markers(tour.steady)
            code = Result.INCONSISTENT
            found = calibration.fit(markers, balls, self._frame, self._settings.tolerance)
            code = Result.NOT_SAVED
            found.save(self._path)
        except InputError as error:
            reason = self._fault or str(error)
            self._node.report("calibration", WARN if self.current else ERROR, f"refused: {reason}")
            return Result(code=code, reason=reason)
        return Result(
            reason=f"calibrated to {1e3 * found.residual:.2f} mm",
            transform=self._adopt(found).transform,
            residual=found.residual,
            path=str(self._path),
        )

    def _adopt(self, found: Calibration) -> TransformStamped:
        self.current = found
        entry = TransformStamped(child_frame_id=found.frame)
        entry.header.frame_id = WORLD
        rotation = entry.transform.rotation
        set_vector(entry.transform.translation, np.array(found.translation))
        rotation.x, rotation.y, rotation.z, rotation.w = found.xyzw
        self._transforms.publish(TFMessage(transforms=[entry]))
        self._node.report("calibration", OK, str(self._path), residual_m=found.residual)
        return entry


def _default_path(node: Node[Any], *, simulated: bool) -> Path:
    folder = Path(os.environ.get("ROS_HOME", "~/.ros"), "eyehand", node.get_namespace().strip("/"))
    return folder / ("markers.simulated.yaml" if simulated else "markers.yaml")
