"""The stereo profile and a saved calibration, against cameras that stream as real ones do."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest
from eyehand_msgs.msg import BallCandidates, BallTracks
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from eyehand.drivers.attach import attach
from eyehand.drivers.calibration import calibrated
from eyehand.graphs.ball_tracking import graph
from eyehand.runtime.graph import NodeSpec, configure
from eyehand_core.camera import CameraModel, as_stereo_pair, look_at
from eyehand_core.poses import SavedPose
from eyehand_core.registration import transform_points
from eyehand_core.ros.base import Node
from eyehand_core.ros.convert import seconds, to_stamp
from eyehand_core.ros.images import camera_info_message, image_message

pytestmark = pytest.mark.nodes

LENS = CameraModel.from_field_of_view(322, 240, 35.0, (-0.1, 0.0, 0.0, 0.0, 0.0))
LEFT = look_at((-2.0, 0.2, 1.4), (0.0, 0.0, 1.2))
RIGHT_TO_LEFT = np.eye(4) + 0.4 * np.eye(4, k=3)
SKEW = 0.0003  # s between the two cameras' stamps


def ball_at(time):
    return np.array([0.2 - 3.0 * time, 0.3 * time, 1.1 + 1.5 * time - 4.9 * time**2])


def photograph(camera_to_world, ball):
    frame = np.full((LENS.height, LENS.width, 3), 40, np.uint8)
    if ball is not None:
        seen = transform_points(np.linalg.inv(camera_to_world), ball[None])
        centre, radius = LENS.project(seen)[0], 0.02 * LENS.pinhole[0] / seen[0, 2]
        scaled = np.round(16 * centre).astype(int).tolist()
        cv2.circle(frame, scaled, round(16 * radius), (250, 250, 250), -1, cv2.LINE_AA, 4)
    return frame


def raw(pixels, encoding, header, *, big_endian=False):
    rows = [row.tobytes() + b"\xff\xff" for row in pixels]
    image = Image(header=header, height=len(rows), width=LENS.width, encoding=encoding)
    image.step, image.data, image.is_bigendian = len(rows[0]), b"".join(rows), int(big_endian)
    return image


LAYOUTS = {
    "plain": image_message,
    "padded rgb8": lambda frame, header: raw(frame[..., ::-1], "rgb8", header),
    "bayer": lambda frame, header: raw(frame[..., 0], "bayer_rggb8", header),
    "big-endian mono16": lambda frame, header: raw(
        (frame[..., 0] * 256.0).astype(">u2"), "mono16", header, big_endian=True
    ),
    "compressed": lambda frame, header: CompressedImage(
        header=header, format="bgr8; jpeg compressed", data=cv2.imencode(".jpg", frame)[1].tobytes()
    ),
}


class Cameras(Node):
    """Best-effort, at 100 Hz."""

    @dataclass(frozen=True)
    class Parameters:
        layout: str = "plain"

    def __init__(self, wiring):
        super().__init__(wiring)
        compressed = self.settings.layout == "compressed"
        kind, suffix = (CompressedImage, "/compressed") if compressed else (Image, "")
        self._outlets = {
            side: (
                self.advertise(kind, f"/stereo/{side}/image_raw{suffix}", qos_profile_sensor_data),
                self.advertise(CameraInfo, f"/stereo/{side}/camera_info", qos_profile_sensor_data),
            )
            for side in ("left", "right")
        }
        self.tracks, self.candidates = [], []
        self.subscribe(BallTracks, "ball/tracks", self.tracks.append)
        self.subscribe(BallCandidates, "hung/left/candidates", self.candidates.append)

    def show(self):
        lenses, poses = as_stereo_pair(LENS, LENS, RIGHT_TO_LEFT), (LEFT, LEFT @ RIGHT_TO_LEFT)
        for index, (side, (images, infos)) in enumerate(self._outlets.items()):
            time = self.now() - 0.005 + index * SKEW
            header = Header(stamp=to_stamp(time), frame_id=f"stereo_{side}")
            frame = photograph(poses[index], ball_at(time) if time > 0.02 else None)
            infos.publish(camera_info_message(lenses[index], header))
            images.publish(LAYOUTS[self.settings.layout](frame, header))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_from_best_effort_cameras_puts_the_ball_in_its_place(
    lockstep, tmp_path, layout
):
    (tmp_path / "left.yaml").write_text(SavedPose.of(LEFT, "world", "stereo_left", 0.1).text())
    config = tmp_path / "config.txt"
    config.write_text("ball_detector: {transport: compressed}" * (layout == "compressed"))
    seeing = replace(graph(), nodes=graph().nodes[:2])
    connected = attach(calibrated(seeing, tmp_path), "stereo_camera")
    parameters = configure(connected, list(connected.nodes), config)
    for node in connected.nodes:
        lockstep.add(node, parameters[node.path])
    cameras = lockstep.add(NodeSpec("cameras"), {"layout": layout}, Cameras)
    lockstep.connect()

    for _ in range(20):
        lockstep.tick(cameras.show)

    found, tracks = cameras.candidates[-1], cameras.tracks[-1]
    seen = transform_points(np.linalg.inv(LEFT), ball_at(seconds(found.header.stamp))[None])
    assert len(cameras.candidates) == 20
    assert [*found.u, *found.v] == pytest.approx(LENS.project(seen)[0], abs=0.3)
    [ball] = tracks.balls
    assert ball.position == pytest.approx(ball_at(seconds(tracks.header.stamp)), abs=0.006)
