"""The node that reads the board through a fixed camera, and finds that camera's pose."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from eyehand_msgs.action import CalibrateHandEye, LookAtBoard, MoveArm
from eyehand_msgs.msg import HanoiBoard
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Empty
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel, optical_frame
from eyehand_core.geometry import WORLD
from eyehand_core.hanoi.markers import find_markers
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.robot import load_robot
from eyehand_core.ros.actions import ActiveGoal, Caller
from eyehand_core.ros.base import LATCHED, Node, Wiring
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.images import FRAME_QOS, camera_from_message, frame_from_message
from eyehand_core.ros.process import spin
from eyehand_core.ros.transforms import transform_message
from eyehand_core.settings import within
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.planner import MoveRequest
from hanoi_planner.nodes import messages
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.perception import hand_eye
from hanoi_planner.perception.reader import read_board

RAW_STREAM = Image, "camera/image_raw"
COMPRESSED_STREAM = CompressedImage, "camera/image_raw/compressed"
RELIABLE_FRAMES = QoSProfile(depth=1)
# Between requests for a frame.
TRIGGER_PERIOD_S = 0.25
# A frame stamped further ahead is refused: a camera on a later clock would pass old ones for fresh.
FARTHEST_AHEAD_S = 0.1


@dataclass(frozen=True)
class PerceptionSettings:
    """The node's parameters."""

    robot: str = "iiwa14"
    """The name or the path of the robot's profile."""
    toy: str = "pegs"
    """`pegs`, `pads`, or the path of a toy's file."""
    calibration_file: str = ""
    """Where the camera's pose is kept: written by each calibration, and read at the start if it
    exists, so that a fixed camera is calibrated once."""
    compressed: bool = False
    """Whether to subscribe to `camera/image_raw/compressed`."""
    image_timeout: Annotated[float, within(0.01, 300.0, "s")] = 5.0
    """How long to wait for a fresh frame."""


class HanoiPerception(Node[PerceptionSettings]):
    """Serves `look_at_board` and `calibrate_hand_eye`, and processes no frame in between."""

    Parameters = PerceptionSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._toy = load_toy(self.settings.toy)
        self._arm = GraspingArm(load_robot(self.settings.robot))
        self._image: Image | CompressedImage | None = None
        self._info: CameraInfo | None = None
        self._camera_to_world: Array | None = None
        self._trigger = self.advertise(Empty, "camera/trigger")
        self._boards = self.advertise(HanoiBoard, "hanoi/board", LATCHED)
        self._markers = self.advertise(MarkerArray, "hanoi/markers", LATCHED)
        self._frames = self.advertise(TFMessage, "tf_static", LATCHED)
        self._file = Path(self.settings.calibration_file).expanduser()
        if self._file.is_file():
            self._adopt(hand_eye.load_camera_pose(self._file))
        self._stream = COMPRESSED_STREAM if self.settings.compressed else RAW_STREAM
        self._reliable = False
        self.subscribe(*self._stream, self._on_image, FRAME_QOS)
        self.subscribe(CameraInfo, "camera/camera_info", self._on_info)
        self.every(TRIGGER_PERIOD_S, lambda: None)  # A wait ends only at a callback.
        self._mover = Caller(self, MoveArm, "move_arm")
        messages.serve_task(self, LookAtBoard, "look_at_board", self._look)
        messages.serve_task(self, CalibrateHandEye, "calibrate_hand_eye", self._calibrate)

    def reset(self) -> None:
        """Forget the last frame, which would pass for a fresh one."""
        self._image = None

    def _on_image(self, message: Image | CompressedImage) -> None:
        self._image = message

    def _on_info(self, message: CameraInfo) -> None:
        self._info = message

    async def _look(self, _: ActiveGoal, result: Any) -> None:
        if self._camera_to_world is None:
            raise TaskError(
                Reason.NOT_CALIBRATED, "the camera's pose is unknown; call calibrate_hand_eye"
            )
        frame, camera, stamp = await self._capture()
        board, result.confidence = read_board(self._toy, frame, camera, self._camera_to_world)
        result.board = messages.to_board(board)
        result.board.header.stamp = stamp
        self._boards.publish(result.board)
        self._markers.publish(messages.to_markers(board))

    async def _calibrate(self, goal: ActiveGoal, result: Any) -> None:
        arm = self._arm
        profile = arm.profile
        lowest = hand_eye.lowest_view(self._toy, profile.table_height)
        home = arm.pose(arm.home)
        views = []
        poses = hand_eye.tour(home, lowest)
        _, camera, _ = await self._capture()
        await self._move(None, lowest)
        for done, pose in enumerate(poses, start=1):
            view = await self._view_from(pose, lowest)
            if view:
                views.append(view)
            goal.feedback(CalibrateHandEye.Feedback(poses_done=done, poses=len(poses)))
            if goal.cancelled:
                raise TaskError(Reason.CANCELED, "cancelled; the old calibration is kept")
        await self._move(None, lowest)
        marker_to_tool = np.linalg.solve(home, arm.pose(arm.home, profile.marker)).astype(float)
        result.views = len(views)
        pose, result.residual = hand_eye.calibrate(
            views, camera, profile.marker_size, marker_to_tool[:3, 3]
        )
        result.camera = messages.to_pose(pose)
        self._adopt(pose)
        if self.settings.calibration_file:
            hand_eye.save_camera_pose(self._file, pose, result.residual)

    async def _view_from(self, pose: Array, travel_height: float) -> hand_eye.MarkerView | None:
        """Show the marker from a pose, unless the arm cannot get there or it is not seen."""
        try:
            tool = await self._move(pose, travel_height)
        except TaskError as error:
            if error.reason in (Reason.OUT_OF_REACH, Reason.PATH_BLOCKED):
                return None
            raise
        frame, _, _ = await self._capture()
        pixels = find_markers(frame).get(self._arm.profile.marker_id)
        return None if pixels is None else hand_eye.MarkerView(tool, pixels)

    def _adopt(self, camera_to_world: Array) -> None:
        self._camera_to_world = camera_to_world
        root = self._arm.kinematics.robot.root_link
        links = [transform_message(WORLD, optical_frame("camera"), camera_to_world)]
        if root != WORLD:
            links.append(transform_message(WORLD, root, np.eye(4)))
        self._frames.publish(TFMessage(transforms=links))

    async def _move(self, target: Array | None, travel_height: float) -> Array:
        request = messages.to_move_goal(MoveRequest(target, travel_height))
        result = await messages.call_task(self._mover, request)
        return messages.from_pose(result.tool, "the tool")

    async def _capture(self) -> tuple[Frame, CameraModel, Any]:
        """Return a frame taken from now on, its camera and its stamp."""
        asked = self.now()
        self._image = None

        def is_fresh() -> bool:
            stamp = seconds(self._image.header.stamp) if self._image else -np.inf
            return bool(self._info and asked <= stamp <= self.now() + FARTHEST_AHEAD_S)

        while not is_fresh():
            if self.now() - asked > self.settings.image_timeout:
                raise TaskError(Reason.NO_IMAGE, self._why_no_image())
            self._trigger.publish(Empty())
            again = self.now() + TRIGGER_PERIOD_S
            await self.until(lambda: is_fresh() or self.now() >= again)  # noqa: B023
            if self._image is None:
                self._ask_for_reliable_frames()
        assert self._image is not None
        frame = frame_from_message(self._image)
        return frame, camera_from_message(self._info), self._image.header.stamp

    def _ask_for_reliable_frames(self) -> None:
        """Subscribe reliably too, if the camera offers it.

        Best effort matches every camera, but loses a frame of megabytes with any one fragment.
        """
        _, topic = self._stream
        offers = [
            offer.qos_profile.reliability for offer in self.get_publishers_info_by_topic(topic)
        ]
        if not self._reliable and ReliabilityPolicy.RELIABLE in offers:
            self._reliable = True
            self.subscribe(*self._stream, self._on_image, RELIABLE_FRAMES)

    def _why_no_image(self) -> str:
        if self._image is None:
            return "no image arrives from the camera"
        if self._info is None:
            return "images arrive, but no camera_info"
        age = self.now() - seconds(self._image.header.stamp)
        when = f"{abs(age):.1f} s {'ago' if age > 0 else 'ahead'}"
        return f"the images are stamped {when}: the camera is on another clock; check use_sim_time"


def main() -> None:
    """Run the node."""
    spin(HanoiPerception)
