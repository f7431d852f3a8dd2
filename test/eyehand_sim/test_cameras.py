"""The simulated cameras, alone and feeding the detector's node."""

from dataclasses import dataclass, replace

import mujoco
import numpy as np
import pytest
from eyehand_msgs.msg import BallPrediction
from sensor_msgs.msg import Image

from eyehand.runtime.graph import NodeSpec
from eyehand_core.registration import transform_points
from eyehand_core.ros.base import ERROR
from eyehand_core.ros.convert import seconds, to_stamp
from eyehand_core.ros.images import image_message
from eyehand_sim.cameras.capture import SimulatedCameras
from eyehand_sim.cameras.render import Renderer
from eyehand_sim.cameras.rig import CameraSettings
from eyehand_sim.nodes.cameras import CameraDrivers
from eyehand_sim.nodes.simulator import Simulator, SimulatorSettings

SCENE = """
<mujoco><asset><material name="glow" emission="1"/></asset><worldbody>
  <geom type="plane" size="8 8 1" rgba="0.2 0.4 0.7 1"/>
  <geom name="screen" type="box" size="0.02 0.15 0.15" pos="-0.8 0.5 1.2" rgba="0.5 0.2 0.2 1"/>
  <body name="head" pos="-1.9 0 1.2"><geom size="0.11" pos="0 0 0.1" rgba="0.3 0.3 0.3 1"/></body>
  <body name="ball" mocap="true"><geom size="0.02" material="glow"/></body>
</worldbody></mujoco>
"""
OPEN = np.array([-0.3, -0.4, 1.0])
BEHIND_SCREEN = np.array([-0.7, 0.5, 1.13])
AT_REST = np.zeros(3)
HUNG = CameraSettings(pairs=("hung",), lost_frames=0.0, false_detections=0.0)
FILMING = replace(HUNG, mode="images")


@pytest.fixture
def scene():
    model = mujoco.MjModel.from_xml_string(SCENE)
    return model, mujoco.MjData(model)


def pixel(camera, point):
    return camera.model.project(transform_points(np.linalg.inv(camera.camera_to_parent), point))


def test_points_have_the_stated_faults(scene):
    cameras = SimulatedCameras(scene[0], CameraSettings(), np.random.default_rng(0))
    takes = [cameras.capture(0.0, scene[1], (OPEN, AT_REST)) for _ in range(2500)]
    frames = [points for take in takes for points in take.values()]
    assert len(frames) / 10_000 == pytest.approx(0.98, abs=0.005)
    assert np.mean([len(points) for points in frames]) == pytest.approx(1.01, abs=0.004)
    seen = np.array([t["hung/left"][0][:2] for t in takes if len(t.get("hung/left", ())) == 1])
    assert seen.std(axis=0) == pytest.approx([0.3, 0.3], rel=0.06)
    assert seen.mean(axis=0) == pytest.approx(pixel(cameras.true[0], OPEN), abs=0.03)
    assert 0.05 < np.linalg.norm(seen.mean(axis=0) - pixel(cameras.nominal[0], OPEN)) < 2.5


def test_a_hidden_ball_gives_no_point(scene):
    cameras = SimulatedCameras(scene[0], HUNG, np.random.default_rng(0))
    assert cameras.capture(0.0, scene[1], (BEHIND_SCREEN, AT_REST))["hung/left"] == []
    assert cameras.capture(0.0, scene[1], None)["hung/right"] == []


def test_a_turned_world_sees_the_turned_ball(scene):
    turn = np.diag([-1.0, -1.0, 1.0, 1.0])
    near, far = (
        SimulatedCameras(scene[0], HUNG, np.random.default_rng(0), "", world).capture(
            0.0, scene[1], (world[:3, :3] @ OPEN, AT_REST)
        )
        for world in (np.eye(4), turn)
    )
    np.testing.assert_allclose(far["hung/left"], near["hung/left"])


def centroid(weights):
    return np.average(np.indices(weights.shape[::-1]).T.reshape(-1, 2), 0, weights.ravel())


def test_the_renderer_draws_through_the_lens(scene):
    model, data = scene
    camera = SimulatedCameras(model, HUNG, np.random.default_rng(0)).true[0]
    renderer = Renderer(model, camera.model, np.random.default_rng(0))
    data.mocap_pos[0] = corner = (-1.3, -0.7, 0.7)
    mujoco.mj_forward(model, data)
    clean = renderer.clean_frame(data, camera.camera_to_parent)
    noisy = renderer.frame(data, camera.camera_to_parent)
    data.mocap_pos[0] = (0, 0, -1)
    mujoco.mj_forward(model, data)
    ball = clean[..., 2] - renderer.clean_frame(data, camera.camera_to_parent)[..., 2].astype(float)
    renderer.close()
    assert centroid(ball.clip(0)) == pytest.approx(pixel(camera, corner), abs=0.2)
    assert np.std(noisy - clean.astype(float)) == pytest.approx(2.0, rel=0.05)


def test_frames_smear_a_fast_ball_and_hide_a_covered_one(scene):
    settings = replace(HUNG, mode="images", sensor_noise=0.0)
    cameras = SimulatedCameras(scene[0], settings, np.random.default_rng(0))
    balls = (None, (OPEN, AT_REST), (OPEN, np.array([0, 15.0, 0])), (BEHIND_SCREEN, AT_REST))
    empty, *frames = (cameras.capture(0.0, scene[1], b)["hung/left"][..., 2] * 1.0 for b in balls)
    cameras.close()
    sharp, smeared, covered = frames - empty
    assert not covered.any()
    assert smeared.sum() == pytest.approx(sharp.sum(), rel=0.05)
    assert smeared.any(axis=0).sum() > sharp.any(axis=0).sum() + 6
    assert centroid(smeared) == pytest.approx(pixel(cameras.true[0], OPEN), abs=0.3)


@dataclass(frozen=True)
class GallerySettings(SimulatorSettings):
    cameras: CameraSettings = FILMING


class Gallery(Simulator):
    """From 20 ms on, a ball flies straight across the scene."""

    Parameters = GallerySettings
    velocity = np.array([-3.0, 1.0, 0.0])

    def __init__(self, wiring):
        super().__init__(wiring)
        self.build(mujoco.MjSpec.from_string(SCENE))
        self.cameras = CameraDrivers(self, self.settings.cameras)
        self.predictions = self.advertise(BallPrediction, "ball/prediction")
        self.left_images = self.advertise(Image, "hung/left/image_raw")

    def after_step(self, time):
        ball = (OPEN + time * self.velocity, self.velocity)
        self.cameras.after_step(time, ball if time > 0.02 else None)

    def predict(self, offset):
        path = BallPrediction(step=0.005, deviations=[0.002] * 60)
        path.header.stamp = to_stamp(self.time)
        path.header.frame_id = "world"
        for time in self.time + 0.005 * np.arange(20):
            path.states.extend([*(OPEN + offset + time * self.velocity), *self.velocity, 0, 0, 0])
        self.predictions.publish(path)

    def stop(self):
        self.cameras.close()


@pytest.mark.nodes
def test_the_detector_node_follows_the_prediction_and_reports_bad_frames(lockstep):
    gallery = lockstep.add(NodeSpec("gallery"), {}, Gallery)
    detector = lockstep.add(NodeSpec("stereo_vision.nodes.ball_detector"), {})
    lockstep.connect()
    heard = {}
    lockstep.taps.append(heard.__setitem__)

    def miss_after(ticks):
        for _ in range(ticks):
            lockstep.tick(gallery.advance)
        found = heard["/hung/left/candidates"]
        time = seconds(found.header.stamp)
        assert time == pytest.approx(lockstep.time - 0.01)
        truth = pixel(gallery.cameras.cameras.true[0], OPEN + time * gallery.velocity)
        return np.hypot(found.u[0] - truth[0], found.v[0] - truth[1]) if found.u else None

    assert miss_after(4) < 0.3
    gallery.predict(np.array([0.0, 0.03, 0.0]))
    assert miss_after(2) < 0.3
    gallery.predict(np.array([0.0, 0.5, 0.0]))
    assert miss_after(2) is None  # It looks only where the ball should be,
    assert miss_after(6) < 0.3  # until the prediction is stale.

    header = heard["/hung/left/image_raw"].header
    small = image_message(np.zeros((240, 320), np.uint8), header)
    for image, cause in ((small, "is 320 x 240"), (Image(encoding="rgb8"), "broken image")):
        gallery.left_images.publish(image)
        lockstep.settle()
        assert detector.statuses["hung/left"].level == ERROR
        assert cause in detector.statuses["hung/left"].message
    assert miss_after(1) < 0.3
