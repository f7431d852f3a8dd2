"""The action that learns a rig from a few flights, and the topic that says where the robot is."""

from collections.abc import Callable, Sequence
from typing import Any

from eyehand_msgs.action import Calibrate
from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Bool

from eyehand_core.ball import BallModel
from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import LATCHED, Node
from eyehand_core.ros.findings import KeptFindings
from eyehand_core.ros.transforms import transform_message
from stereo_vision.nodes._tracker_parameters import TrackerParameters
from stereo_vision.track import rig
from stereo_vision.track.belief import Mounting
from stereo_vision.track.rig import RigTracker
from stereo_vision.track.rig_findings import restore_rig, rig_findings, rig_quantities
from stereo_vision.track.tracker import MultiBallTracker

CORRECTION_PERIOD_S = 0.1
# A camera that has seen the balls in fewer frames than this has not been calibrated.
FEWEST_SIGHTINGS = 50
# If no more balls come, this share of the flights asked for is enough.
LEAST_FLIGHTS_SHARE = 0.5


class RigCalibrator:
    """Serves `calibrate_cameras`, and makes the node's trackers.

    `restart` must replace the node's tracker by one from `new_tracker`.
    """

    def __init__(
        self, node: Node[TrackerParameters], cameras: Sequence[str], restart: Callable[[], None]
    ) -> None:
        self._node = node
        self._cameras = cameras
        self._restart = restart
        self._kept = KeptFindings(node.settings.calibration_file, rig_quantities(cameras))
        self._watching = False
        self._tracker: RigTracker | None = None
        self._wanted = node.advertise(Bool, "ball/wanted", LATCHED)
        self._corrections = node.advertise(TransformStamped, "body/correction", LATCHED)
        self._published: Any = None
        """The belief behind the last correction."""
        rig.warm_up()
        node.every(CORRECTION_PERIOD_S, self._publish_correction)
        serve(node, Calibrate, "calibrate_cameras", self._calibrate)

    def new_tracker(self, model: BallModel, mountings: Sequence[Mounting]) -> MultiBallTracker:
        """Return a tracker that learns the rig, if that is calibrated or is to be followed."""
        settings = self._node.settings
        if not (self._watching or self._kept.current or settings.rig.follows_stance):
            self._tracker = None
            return MultiBallTracker(model, mountings, settings.tracker_settings())
        self._tracker = RigTracker(model, mountings, settings.tracker_settings(), settings.rig)
        if self._kept.current and not self._watching:
            restore_rig(self._tracker, self._cameras, self._kept.current)
        return self._tracker

    async def _calibrate(self, goal: ActiveGoal) -> Calibrate.Result:
        self._watching = True
        self._restart()
        self._wanted.publish(Bool(data=True))
        flights = await self._watch(goal)
        self._wanted.publish(Bool(data=False))
        self._watching = False
        result = self._conclude(flights, cancelled=goal.cancelled)
        if result.code:
            self._restart()
        return result

    async def _watch(self, goal: ActiveGoal) -> int:
        """Wait for the flights, and return how many came."""
        settings = self._node.settings
        seen: set[int] = set()
        deadline = self._node.now() + settings.calibration_patience
        while not goal.cancelled and self._node.now() < deadline:
            await self._node.sleep(CORRECTION_PERIOD_S)
            tracks = self._tracker.tracks if self._tracker else []
            new = {track.id for track in tracks if track.is_instructive and track.bounces} - seen
            if new:
                seen |= new
                deadline = self._node.now() + settings.calibration_patience
                fraction = min(len(seen) / settings.calibration_flights, 1.0)
                goal.feedback(Calibrate.Feedback(fraction=fraction, step=f"flight {len(seen)}"))
            in_flight = any(track.id in seen and not track.unseen_for for track in tracks)
            if len(seen) >= settings.calibration_flights and not in_flight:
                break
        return len(seen)

    def _conclude(self, flights: int, *, cancelled: bool) -> Calibrate.Result:
        if cancelled:
            return Calibrate.Result(code=Calibrate.Result.CANCELLED, reason="cancelled")
        wanted = self._node.settings.calibration_flights
        if self._tracker is None or flights < LEAST_FLIGHTS_SHARE * wanted:
            reason = f"{flights} of {wanted} balls were seen to fly and bounce on the table"
            return Calibrate.Result(code=Calibrate.Result.FAILED, reason=reason)
        for camera, sightings in zip(self._cameras, self._tracker.sightings, strict=True):
            if sightings < FEWEST_SIGHTINGS:
                reason = (
                    f"{camera} saw the balls in only {sightings} frames: it is silent, looks "
                    "elsewhere, or is further from its stated pose or clock than `rig` allows"
                )
                return Calibrate.Result(code=Calibrate.Result.FAILED, reason=reason)
        findings = rig_findings(self._tracker, self._cameras)
        return self._kept.conclude(findings, f"calibrated from {flights} flights")

    def _publish_correction(self) -> None:
        """Publish what has changed, but nothing of a calibration that may yet fail."""
        tracker = self._tracker
        if tracker and not self._watching and tracker.rig is not self._published:
            self._published = tracker.rig
            frame = self._node.settings.frame
            correction = tracker.stance_correction()
            self._corrections.publish(transform_message(frame, "", correction, self._node.now()))
