"""The tracker and the predictor as real nodes, fed as drivers would feed them."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from eyehand_msgs.action import Calibrate
from eyehand_msgs.msg import BallCandidates, BallPrediction, BallTracks
from geometry_msgs.msg import Point, Pose, PoseArray
from rclpy.parameter import Parameter
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from eyehand.graphs.ball_tracking import graph
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.simulation import Simulation
from eyehand_core.camera import CameraModel, look_at
from eyehand_core.registration import transform_points
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.base import ERROR, LATCHED, WARN, Node
from eyehand_core.ros.convert import seconds, to_stamp, vector
from eyehand_core.ros.images import camera_info_message
from eyehand_core.ros.transforms import transform_message
from eyehand_sim.flights import Venue

pytestmark = pytest.mark.nodes

SHOT = np.array([1.3, 0.1, 1.1, -5.5, -0.3, 1.6, 10.0, -50.0, 0.0])
TIMES = 0.005 * np.arange(201)
LENS = CameraModel.from_field_of_view(640, 480, 60.0, (-0.15, 0.03, 0.0, 0.0, 0.0))
LEFT = look_at((-2.6, 0.5, 2.0), (0.0, 0.5, 0.9))
MOCAP = look_at((1.0, 2.0, 0.5), (0.0, 0.0, 1.0))


def shifted(x):
    pose = np.eye(4)
    pose[0, 3] = x
    return pose


def stated_pair(baseline):
    projection = LENS.projection.copy()
    projection[0, 3] = -projection[0, 0] * baseline
    return LENS, replace(LENS, projection=projection)


def header(time, frame):
    return Header(stamp=to_stamp(time), frame_id=frame)


class Driver(Node):
    @dataclass(frozen=True)
    class Parameters:
        pass

    def __init__(self, wiring):
        super().__init__(wiring)
        self.tracks, self.predictions = [], []
        self.subscribe(BallTracks, "ball/tracks", self.tracks.append)
        self.subscribe(BallPrediction, "ball/prediction", self.predictions.append)
        self.static = self.advertise(TFMessage, "tf_static", LATCHED)
        self.tf = self.advertise(TFMessage, "tf")
        self.infos = [self.advertise(CameraInfo, f"{s}/camera_info") for s in ("left", "right")]
        self.rays = [self.advertise(BallCandidates, f"{s}/candidates") for s in ("left", "right")]

    def fix(self, parent, child, pose):
        self.static.publish(TFMessage(transforms=[transform_message(parent, child, pose)]))

    def calibrate(self, lenses, frames=("left", "right")):
        for outlet, lens, frame in zip(self.infos, lenses, frames, strict=True):
            outlet.publish(camera_info_message(lens, header(0.0, frame)))

    def show(self, time, positions, left_pose, frames=("left", "right")):
        poses = left_pose, left_pose @ shifted(1.0)
        for outlet, pose, frame in zip(self.rays, poses, frames, strict=True):
            u, v = LENS.project(transform_points(np.linalg.inv(pose), positions)).T.tolist()
            score = [0.9] * len(u)
            outlet.publish(BallCandidates(header=header(time, frame), u=u, v=v, score=score))


@pytest.fixture(scope="module")
def truth():
    return Venue().flight(SHOT, TIMES, np.random.default_rng(0))


@pytest.fixture
def start(lockstep):
    def start(marker_type=None, **parameters):
        parameters = {"cameras": [""] if marker_type else ["left", "right"], **parameters}
        tracker = lockstep.add(NodeSpec("stereo_vision.nodes.ball_tracker"), parameters)
        lockstep.add(NodeSpec("stereo_vision.nodes.trajectory_predictor"), {})
        driver = lockstep.add(NodeSpec("driver"), {}, Driver)
        if marker_type:
            driver.markers = driver.advertise(marker_type, "markers")
        lockstep.connect()
        return driver, tracker

    return start


def play(lockstep, send, ticks=60):
    """Call `send` with the number of each frame, two a tick and 10 ms late."""
    lockstep.tick()
    for tick in range(ticks):
        lockstep.tick(lambda tick=tick: [send(2 * tick + 1), send(2 * tick + 2)])


def assert_predicts(prediction, truth, within=0.02):
    now = round(seconds(prediction.header.stamp) / 0.005)
    states = np.reshape(prediction.states, (-1, 9))
    assert np.linalg.norm(states[0, :3] - truth[now, :3]) < 0.002
    assert np.linalg.norm(states[10, :3] - truth[now + 20, :3]) < within


@pytest.mark.parametrize("right_frame", ["on tf", "unknown to tf", "the left's"])
def test_a_fixed_pair_gives_one_prediction_a_tick(lockstep, start, truth, right_frame):
    driver, _ = start()
    frames = "left", "left" if right_frame == "the left's" else "right"
    driver.fix("world", "left", LEFT)
    if right_frame == "on tf":
        driver.fix("left", "right", shifted(1.0))
    driver.calibrate([LENS, LENS] if right_frame == "on tf" else stated_pair(1.0), frames)
    play(lockstep, lambda i: driver.show(TIMES[i], truth[[i], :3], LEFT, frames))

    assert 57 <= len(driver.predictions) <= 61
    assert_predicts(driver.predictions[-1], truth)
    early, landing = driver.predictions[25], truth[np.argmin(truth[:140, 2])]
    assert np.linalg.norm(early.bounce_points[:2] - landing[:2]) < 0.04
    assert 0.001 < early.bounce_deviations[0] < 0.05


def test_frames_of_a_turning_head_wait_for_its_pose(lockstep, start, truth):
    def head(time):
        turned = np.eye(4)
        turned[:3, :3] = Rotation.from_euler("y", 0.3 * time).as_matrix()
        return LEFT @ turned

    def send(i):
        driver.show(TIMES[i], truth[[i], :3], head(TIMES[i]))
        if i % 2 == 0:
            pose = transform_message("world", "head", head(TIMES[i - 2]), TIMES[i - 2])
            driver.tf.publish(TFMessage(transforms=[pose]))

    driver, _ = start()
    driver.fix("head", "left", np.eye(4))
    driver.calibrate(stated_pair(1.0))
    play(lockstep, send)
    assert_predicts(driver.predictions[-1], truth)


def test_a_camera_that_turns_out_to_move_restarts_the_tracker_quietly(lockstep, start, truth):
    driver, _ = start()
    driver.fix("world", "left", LEFT)
    driver.calibrate([LENS, LENS])
    driver.tf.publish(TFMessage(transforms=[transform_message("world", "right", LEFT)]))
    play(lockstep, lambda i: driver.show(TIMES[i], truth[[i], :3], LEFT), ticks=10)
    assert driver.tracks
    assert not any(message.balls for message in driver.tracks)


def test_the_coming_ball_is_predicted_rather_than_the_leaving_one(lockstep, start, truth):
    leaving = Venue().flight([-1, -0.4, 1, 6, 0, 2, 0, 0, 0], TIMES, np.random.default_rng(1))
    driver, _ = start()
    driver.fix("world", "left", LEFT)
    driver.calibrate(stated_pair(1.0))
    both = np.stack([leaving[:, :3], truth[:, :3]], axis=1)
    play(lockstep, lambda i: driver.show(TIMES[i], both[i, : 1 + (i > 20)], LEFT))
    assert len(driver.tracks[-1].balls) == 2
    assert driver.predictions[5].ball.velocity[0] > 0
    assert_predicts(driver.predictions[-1], truth)


def velocity_variance(ball):
    return ball.covariance.reshape(9, 9).diagonal()[3:6].sum()


def test_the_tuning_changes_live_and_the_sensors_do_not(lockstep, start, truth):
    def tune(**values):
        changes = [Parameter(name, value=value) for name, value in values.items()]
        return tracker.set_parameters_atomically(changes)

    def show(frames):
        for i in frames:
            lockstep.tick(lambda i=i: driver.show(TIMES[i], truth[[i], :3], LEFT))
        return driver.tracks[-1].balls

    driver, tracker = start()
    driver.fix("world", "left", LEFT)
    driver.calibrate(stated_pair(1.0))
    lockstep.tick()
    (early,) = show(range(1, 30, 2))
    (sharp,) = show(range(31, 50, 2))
    assert tune(pixel_noise=10.0).successful
    (blurred,) = show(range(51, 80, 2))
    assert blurred.id == sharp.id
    assert velocity_variance(early) > velocity_variance(sharp) < velocity_variance(blurred) / 2

    assert tune(least_score=0.95, coast_time=0.03).successful
    assert not show(range(81, 100, 2))
    assert "100 m/s" in tune(fastest=2000.0).reason
    assert not tune(cameras=["left"]).successful


def pose_array(stamped, points):
    return PoseArray(
        header=stamped, poses=[Pose(position=Point(x=x, y=y, z=z)) for x, y, z in points]
    )


def padded_cloud(stamped, points):
    fields = [
        PointField(name=n, offset=4 + 4 * i, datatype=7, count=1) for i, n in enumerate("xyz")
    ]
    data = np.pad(np.array(points, ">f4"), ((0, 0), (1, 1))).astype(">f4").tobytes()
    cloud = PointCloud2(header=stamped, height=1, width=len(points), fields=fields, data=data)
    cloud.is_bigendian, cloud.point_step, cloud.row_step = True, 20, len(data)
    return cloud


@pytest.mark.parametrize(
    ("name", "kind", "pack"),
    [("pose_array", PoseArray, pose_array), ("point_cloud", PointCloud2, padded_cloud)],
)
def test_markers_follow_a_late_and_replaced_transform(lockstep, start, truth, name, kind, pack):
    def send(i):
        if i in (10, 30):
            driver.fix("world", "mocap", MOCAP if i == 30 else shifted(0.3) @ MOCAP)
        seen = transform_points(np.linalg.inv(MOCAP), truth[i, :3]).tolist()
        points = [(0.0, 0.0, 0.0), seen, (np.nan, 0.0, 1.0)]
        driver.markers.publish(pack(header(TIMES[i], "mocap"), points))

    driver, _ = start(kind, markers=name)
    play(lockstep, send)
    (ball,) = driver.tracks[-1].balls
    assert ball.marker == pytest.approx(truth[120, :3], abs=1e-5)
    assert_predicts(driver.predictions[-1], truth)


def test_a_second_pass_over_the_same_stamps_equals_the_first(lockstep, start, truth):
    driver, _ = start(PoseArray, markers="pose_array")

    def send(i):
        driver.markers.publish(pose_array(header(TIMES[i], "world"), truth[[i], :3].tolist()))

    play(lockstep, send)
    first = [message.states for message in driver.predictions]
    play(lockstep, send)
    assert first
    assert [message.states for message in driver.predictions] == first + first


@pytest.mark.parametrize(
    ("time", "frame", "scale", "cause"),
    [
        (0.0, "world", 1000.0, "millimetres"),
        (1.7e9, "world", 1.0, "use_sim_time"),
        (0.0, "mocap", 1.0, "no transform from 'mocap'"),
    ],
)
def test_unusable_markers_are_explained(lockstep, start, time, frame, scale, cause):
    driver, tracker = start(PoseArray, markers="pose_array")

    def send(i):
        driver.markers.publish(pose_array(header(time + 0.005 * i, frame), [(0.1, 0.2, scale)]))

    play(lockstep, send, ticks=100)
    assert not driver.tracks
    assert tracker.statuses["markers"].level == WARN
    assert cause in tracker.statuses["markers"].message


def test_markers_that_another_node_will_calibrate_give_no_warning(lockstep, start):
    driver, tracker = start(PoseArray, markers="pose_array", await_marker_frame=True)

    def send(i):
        driver.markers.publish(pose_array(header(0.005 * i, "mocap"), [(0.1, 0.2, 1.0)]))

    play(lockstep, send, ticks=100)
    assert tracker.statuses["markers"].level != WARN
    assert "waiting for the calibration of 'mocap'" in tracker.statuses["markers"].message


def test_a_swapped_pair_is_reported_by_its_baseline(lockstep, start):
    driver, tracker = start()
    lockstep.tick(lambda: driver.calibrate(stated_pair(0.1)[::-1]))
    assert tracker.statuses["baseline"].level == ERROR
    assert "-0.1 m: left and right are swapped" in tracker.statuses["baseline"].message


def test_the_graph_without_a_robot_draws_the_ball_its_path_and_its_bounce():
    def drawn():
        return {marker.ns: marker for marker in displays[-1].markers} if displays else {}

    displays = []
    with Simulation(graph(camera="points")) as simulation:
        simulation.taps.append(lambda topic, m: displays.append(m) if "display" in topic else None)
        simulation.run_for(2.0, lambda: "bounces" in drawn())
        simulation.run_for(0.15)
        markers, ball = drawn(), simulation.simulator.ball
        assert np.linalg.norm(vector(markers["balls"].pose.position) - ball[:3]) < 0.35
        assert len(markers["path"].points) > 30
        simulation.run_for(1.0, lambda: ball[2] < 0.83 and ball[5] > 0.0)
        assert np.linalg.norm(vector(markers["bounces"].pose.position)[:2] - ball[:2]) < 0.15


def test_a_calibration_that_sees_no_ball_fails_and_saves_nothing(lockstep, start, tmp_path):
    file = tmp_path / "rig.yaml"
    driver, _ = start(calibration_file=str(file), calibration_patience=1.0)
    caller = Caller(driver, Calibrate, "calibrate_cameras")
    task = driver.executor.create_task(caller.call, Calibrate.Goal())
    driver.wake()
    for _ in range(150):
        lockstep.tick()
    result = task.result().result
    assert (result.code, result.reason[:6]) == (Calibrate.Result.FAILED, "0 of 7")
    assert not file.exists()
