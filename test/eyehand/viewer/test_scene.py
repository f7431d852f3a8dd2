import dataclasses
import json
import math
import tracemalloc
from contextlib import closing

import numpy as np
import pytest

from eyehand.bags.reader import Bag
from eyehand.bags.setting import setting_of
from eyehand.drivers.profile import load_driver
from eyehand.viewer.camera import FIELD_OF_VIEW, corners, fit_camera
from eyehand.viewer.frame_builder import FrameBuilder
from eyehand.viewer.frame_store import FrameStore
from eyehand.viewer.layer_cache import LayerCache
from eyehand.viewer.marks import Marks
from eyehand.viewer.playback import prepare, read
from eyehand.viewer.playhead import Playhead
from eyehand.viewer.robot_geometry import RobotGeometry
from eyehand.viewer.scene import ViewerScene
from eyehand.viewer.scene_spec import SceneSpec
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.robot import load_robot
from eyehand_core.robot.model import RobotModel


def place(picture, name):
    return picture[name].pose[:3, 3]


@pytest.mark.parametrize("name", ["humanoid", "delta", "iiwa14"])
def test_links_lie_where_pinocchio_puts_them(name):
    robot = load_robot(name)
    positions = np.random.default_rng(0).uniform(robot.limits.lower, robot.limits.upper)
    poses, model = RobotGeometry(robot).poses(positions, np.eye(4)), RobotModel(robot)
    assert poses.keys() == set(robot.links)
    for link, pose in poses.items():
        np.testing.assert_allclose(pose, model.pose(positions, link), atol=1e-9, err_msg=link)


def test_a_link_whose_mesh_is_elsewhere_is_still_drawn():
    robot = load_robot("delta")
    mesh = '<mesh filename="file:///absent/base.stl" />'
    urdf = robot.urdf.replace('<cylinder radius="0.22" length="0.04" />', mesh)
    geometry = RobotGeometry(dataclasses.replace(robot, urdf=urdf))
    assert geometry.missing_meshes == 1
    assert [solid.kind for solid in geometry.solids["base"]] == ["sphere"]


def test_a_bag_becomes_pictures_and_marks(match, humanoid):
    with Bag(match) as bag:
        scene, builder = prepare(bag, setting_of(bag))
        list(read(bag, builder))
        assert not bag.losses
    with closing(builder.frames) as store:
        assert store.duration == pytest.approx(3.5)
        frame = store.at(1.234)
    picture = scene.picture(frame)

    assert frame["joints"][humanoid.indices(["right_elbow"])] == pytest.approx(0.3 * 1.234 - 1.9)
    assert place(picture, "balls/0@") == pytest.approx([2 - 1.234, 0, 1], abs=1e-5)
    assert picture["path@"].points[-1] == pytest.approx([2 - 1.23 - 1, 0, 1], abs=1e-5)
    assert place(picture, "zmp/0@") == pytest.approx([-1.75, 0.1, 0])
    soles = scene.geometry.poses(frame["joints"], picture["robot/pelvis@"].pose)["left_sole"]
    assert soles[:3, 3] == pytest.approx([-1.78, 0.19, 0], abs=0.03), "it stands at the table"
    assert [label for _, label in builder.marks] == ["shot 1: returned", "shot 2: <b>net</b>"]
    assert [time for time, _ in builder.marks] == pytest.approx([0.3, 1.9], abs=1e-5)


def test_the_far_robot_s_world_is_turned_half_round(humanoid):
    scene = ViewerScene(SceneSpec("rally", humanoid, ("near/", "far/")))
    picture = scene.picture({"far/balls": np.array([1.0, 0.2, 0.9])})
    assert place(picture, "balls/0@far/") == pytest.approx([-1.0, -0.2, 0.9])
    assert "balls/0@near/" not in picture
    near, far = (place(picture, f"robot/pelvis@{end}/") for end in ("near", "far"))
    assert far == pytest.approx(near * [-1, -1, 1])


def test_the_robot_stands_where_its_cameras_see_it(humanoid, message):
    spec = SceneSpec("table-tennis", humanoid)
    cache = LayerCache(spec)
    pose = {"position": {"x": -1.8, "z": 0.9}, "orientation": {"w": 1.0}}
    half_turn = {"translation": {"y": 0.03}, "rotation": {"z": 1.0, "w": 0.0}}
    correction = message("geometry_msgs/msg/TransformStamped", transform=half_turn)
    cache.take("/body/odometry", message("nav_msgs/msg/Odometry", pose={"pose": pose}), 0.0, 0.0)
    cache.take("/body/correction", correction, 0.0, 0.0)
    picture = ViewerScene(spec).picture(cache.frame(1.0))
    assert place(picture, "robot/pelvis@") == pytest.approx([1.8, 0.03, 0.9])


def test_a_carried_disk_follows_the_tool_and_the_others_stay_stacked(message):
    robot, toy = load_robot("iiwa14"), load_toy("pegs")
    spec = SceneSpec("hanoi", robot, driver=load_driver("lbr"), toy=toy)
    cache, scene = LayerCache(spec), ViewerScene(spec)
    pose = {"position": {"x": 0.6}, "orientation": {"w": 1.0}}
    goal = {"fields": {"board": {"pegs": "-AA"}, "held_disk": 1, "held_depth": 0.01}}
    for topic, taken in {
        "/hanoi/board": message("eyehand_msgs/msg/HanoiBoard", pose=pose, pegs="AAA"),
        "/move_arm/goals": message("std_msgs/msg/String", data=json.dumps(goal)),
        "/lbr/joint_states": message("sensor_msgs/msg/JointState", name=["lbr_A1"], position=[0.4]),
    }.items():
        cache.take(topic, taken, 0.0, 0.0)
    picture = scene.picture(cache.frame(1.0))

    tool = RobotModel(robot).pose(np.array([0.4, *robot.home[1:]]), "tool")[:3, 3]
    assert place(picture, "props/disk0@") == pytest.approx(tool - [0, 0, 0.01])
    assert place(picture, "props/disk1@") == pytest.approx([0.6, 0.14, toy.disk_thickness])
    assert place(picture, "props/disk2@") == pytest.approx([0.6, 0.14, 0.0])


def test_what_is_stale_or_malformed_is_not_drawn(message):
    cache = LayerCache(SceneSpec("ball-tracking", None))
    cache.take("/zmp", message("geometry_msgs/msg/PointStamped"), 0.0, 0.0)
    for topic, bad in (
        ("/zmp", message("geometry_msgs/msg/PointStamped", point={"x": math.nan})),
        ("/zmp", message("std_msgs/msg/String")),
        ("/ball/prediction", message("eyehand_msgs/msg/BallPrediction", states=[1.0] * 9)),
        ("/ball/prediction", message("eyehand_msgs/msg/BallPrediction", step=0.1, states=[1.0])),
        ("/move_arm/goals", message("std_msgs/msg/String", data="[")),
    ):
        cache.take(topic, bad, 0.0, 0.0)
    assert cache.unusable == 5
    assert list(cache.frame(0.05)) == ["zmp"]
    assert not cache.frame(0.5)


def test_the_frames_run_on_where_the_clock_jumps(message):
    builder = FrameBuilder(SceneSpec("balance", None), ["/zmp"], 0.0)
    for x, time in enumerate((0.0, 5.0, 0.0, 2.0, 1e9, 1e9 + 1)):
        builder.take("/zmp", message("geometry_msgs/msg/PointStamped", point={"x": x}), time)
    builder.flush()
    with closing(builder.frames) as store:
        assert store.duration == pytest.approx(8.02)
        assert [store.at(time)["zmp"][0] for time in (0, 5, 5.01, 7.01, 7.02, 9)] == [*range(6)]


def test_frames_are_kept_out_of_memory():
    frames, frame = 5000, {"path": np.arange(300.0)}
    with closing(FrameStore()) as store:
        tracemalloc.start()
        for number in range(frames):
            store.add(number / 100, frame)
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert held < 30 * frames
        np.testing.assert_array_equal(store.at(33.3)["path"], frame["path"])


def test_the_playhead_plays_slowly_skips_and_stops_at_the_end():
    playhead, marks = Playhead(speed=0.1), [1.0, 4.0]
    playhead.advance(2.0, 5.0, complete=True)
    assert playhead.time == pytest.approx(0.2)
    seen = []
    for move in 3 * [playhead.next] + 2 * [playhead.previous]:
        move(marks)
        seen.append(playhead.time)
    assert seen == [1.0, 4.0, 4.0, 1.0, 0.0]
    playhead.advance(99.0, 5.0, complete=False)
    assert (playhead.time, playhead.playing) == (5.0, True)
    playhead.advance(99.0, 6.0, complete=True)
    assert (playhead.time, playhead.playing) == (6.0, False)
    playhead.toggle()
    assert (playhead.time, playhead.playing) == (0.0, True)


def bouncing(time):
    """A ball that bounces on z = 0 every 0.653 s, and drifts along x."""
    since = time % 0.653
    return np.array([0.1 * time, 0.0, 9.81 / 2 * since * (0.653 - since)])


@pytest.mark.parametrize("ticks_per_sample", [1, 4])
def test_a_juggled_true_ball_is_where_it_was_between_its_samples(message, ticks_per_sample):
    builder = FrameBuilder(SceneSpec("juggle", None), ["/truth/balls", "/zmp"], 0.0)
    for tick in range(301):
        time = tick / 100
        builder.take("/zmp", message("geometry_msgs/msg/PointStamped"), time)
        if tick % ticks_per_sample == 0:
            poses = [{"position": dict(zip("xyz", bouncing(time), strict=True))}]
            header = {"stamp": {"sec": tick // 100, "nanosec": tick % 100 * 10**7}}
            sample = message("geometry_msgs/msg/PoseArray", header=header, poses=poses)
            builder.take("/truth/balls", sample, time)
    builder.flush()
    with closing(builder.frames) as frames:
        for time in np.arange(301) / 100:
            assert frames.at(time)["true_balls"] == pytest.approx(bouncing(time), abs=1e-3), time


def test_an_early_failure_is_listed_after_its_start(message):
    marks = Marks(SceneSpec("juggle", None), [])
    failure = {"event": "result", "fields": {"code": 2, "reason": "lost the ball"}}
    for time, entry in [(5.0, {"event": "goal"}), (5.7, failure)]:
        marks.handlers["/juggle/goals"](
            message("std_msgs/msg/String", data=json.dumps(entry)), time
        )
    assert marks.found == [(5.0, "juggle starts"), (5.0, "juggle ends: lost the ball")]


@pytest.mark.parametrize("order", [1, -1])
def test_a_miss_has_the_referee_s_verdict_and_the_robot_s_reason(message, order):
    marks = Marks(SceneSpec("table-tennis", None), ["/truth/shots"])
    reports = [("/shots", 1, 3, "out of reach"), ("/truth/shots", 2, 2, "missed")][::order]
    for time, (topic, shot, outcome, reason) in zip((4.0, 4.5), reports, strict=True):
        report = message("eyehand_msgs/msg/ShotReport", shot=shot, outcome=outcome, reason=reason)
        marks.handlers[topic](report, time)
    assert [label for _, label in marks.found] == ["shot 2: missed (robot: let go, out of reach)"]


@pytest.mark.parametrize("aspect", [0.45, 1.0, 2.0])
def test_the_default_view_holds_the_table_and_both_robots(humanoid, aspect):
    points = corners(ViewerScene(SceneSpec("rally", humanoid, ("near/", "far/"))).picture({}))
    position, target = fit_camera(points, np.array([0.6, -4.2, 1.5]), aspect)

    forward = (target - position) / np.linalg.norm(target - position)
    right = np.cross(forward, [0, 0, 1]) / np.hypot(*forward[:2])
    seen = (points - position) @ np.array([right, np.cross(right, forward), forward]).T
    shares = abs(seen[:, :2] / seen[:, 2:]) / math.tan(FIELD_OF_VIEW / 2) / [aspect, 1]
    assert 0.8 < shares.max() < 1


@pytest.mark.parametrize("paddle", [(0, 0, 0), (0.1, -0.1, 0.08), (-0.15, 0, 0), (0, 0.05, -0.05)])
def test_the_delta_s_arms_join_its_base_to_its_paddle(paddle):
    picture = ViewerScene(SceneSpec("juggle", load_robot("delta"))).picture(
        {"joints": np.array(paddle, float)}
    )

    def ends(name):
        pose, [rod] = picture[f"robot/{name}@"]
        return [pose[:3, 3] + side * rod.size[2] / 2 * pose[:3, 2] for side in (-1, 1)]

    for number in range(3):
        shoulder, elbow = ends(f"arm{number}")
        also_elbow, wrist = ends(f"forearm{number}")
        assert shoulder == pytest.approx(place(picture, f"robot/motor{number}@"))
        assert elbow == pytest.approx(also_elbow)
        assert math.dist(wrist, paddle) == pytest.approx(0.065)


@pytest.mark.parametrize("lag", [-0.01, 0.02])
def test_the_true_and_the_tracked_ball_are_drawn_at_one_time(message, lag):
    cache = LayerCache(SceneSpec("ball-tracking", None))
    header = {"stamp": {"sec": 5}}
    ball = {"velocity": [4.0, 0, 0]}
    twist = {"twist": {"linear": {"x": 4.0}}}
    tracks = message("eyehand_msgs/msg/BallTracks", header=header, balls=[ball])
    truth = message("nav_msgs/msg/Odometry", header=header, twist=twist)
    cache.take("/ball/tracks", tracks, 5 + lag, 0.0)
    cache.take("/truth/ball", truth, 5 + lag, 0.0)
    for layer in ("balls", "true_balls"):
        assert cache.frame(0.0)[layer] == pytest.approx([4 * lag, 0, 0])
