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
from eyehand.viewer.figure import Figure
from eyehand.viewer.film import FrameStore
from eyehand.viewer.filming import Filming
from eyehand.viewer.playback import prepare, read
from eyehand.viewer.scene import ViewerScene
from eyehand.viewer.stage import Stage
from eyehand.viewer.transport import Transport
from eyehand.viewer.watcher import Watcher
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.robot import load_robot
from eyehand_core.robot.model import RobotModel


def place(picture, name):
    return picture[name].pose[:3, 3]


@pytest.mark.parametrize("name", ["humanoid", "delta", "iiwa14"])
def test_links_lie_where_pinocchio_puts_them(name):
    robot = load_robot(name)
    positions = np.random.default_rng(0).uniform(robot.limits.lower, robot.limits.upper)
    poses, model = Figure(robot).poses(positions, np.eye(4)), RobotModel(robot)
    assert poses.keys() == set(robot.links)
    for link, pose in poses.items():
        np.testing.assert_allclose(pose, model.pose(positions, link), atol=1e-9, err_msg=link)


def test_a_link_whose_mesh_is_elsewhere_is_still_drawn():
    robot = load_robot("delta")
    mesh = '<mesh filename="file:///absent/base.stl" />'
    urdf = robot.urdf.replace('<cylinder radius="0.22" length="0.04" />', mesh)
    figure = Figure(dataclasses.replace(robot, urdf=urdf))
    assert figure.missing_meshes == 1
    assert [solid.kind for solid in figure.solids["base"]] == ["sphere"]


def test_a_bag_becomes_pictures_and_marks(match, humanoid):
    with Bag(match) as bag:
        scene, filming = prepare(bag, setting_of(bag))
        list(read(bag, filming))
        assert not bag.losses
    with closing(filming.film) as film:
        assert film.duration == pytest.approx(3.5)
        frame = film.at(1.234)
    picture = scene.picture(frame)

    assert frame["joints"][humanoid.indices(["right_elbow"])] == pytest.approx(0.3 * 1.234 - 1.9)
    assert place(picture, "balls/0@") == pytest.approx([2 - 1.234, 0, 1], abs=1e-5)
    assert picture["path@"].points[-1] == pytest.approx([2 - 1.23 - 1, 0, 1], abs=1e-5)
    assert place(picture, "zmp/0@") == pytest.approx([-1.75, 0.1, 0])
    soles = scene.figure.poses(frame["joints"], picture["robot/pelvis@"].pose)["left_sole"]
    assert soles[:3, 3] == pytest.approx([-1.78, 0.19, 0], abs=0.03), "it stands at the table"
    assert [label for _, label in filming.marks] == ["shot 1: returned", "shot 2: <b>net</b>"]
    assert [time for time, _ in filming.marks] == pytest.approx([0.3, 1.9], abs=1e-5)


def test_the_far_robot_s_world_is_turned_half_round(humanoid):
    scene = ViewerScene(Stage("rally", humanoid, ("near/", "far/")))
    picture = scene.picture({"far/balls": np.array([1.0, 0.2, 0.9])})
    assert place(picture, "balls/0@far/") == pytest.approx([-1.0, -0.2, 0.9])
    assert "balls/0@near/" not in picture
    near, far = (place(picture, f"robot/pelvis@{end}/") for end in ("near", "far"))
    assert far == pytest.approx(near * [-1, -1, 1])


def test_a_carried_disk_follows_the_tool_and_the_others_stay_stacked(message):
    robot, toy = load_robot("iiwa14"), load_toy("pegs")
    stage = Stage("hanoi", robot, driver=load_driver("lbr"), toy=toy)
    watcher, scene = Watcher(stage), ViewerScene(stage)
    pose = {"position": {"x": 0.6}, "orientation": {"w": 1.0}}
    goal = {"fields": {"board": {"pegs": "-AA"}, "held_disk": 1, "held_depth": 0.01}}
    for topic, taken in {
        "/hanoi/board": message("eyehand_msgs/msg/HanoiBoard", pose=pose, pegs="AAA"),
        "/move_arm/goals": message("std_msgs/msg/String", data=json.dumps(goal)),
        "/lbr/joint_states": message("sensor_msgs/msg/JointState", name=["lbr_A1"], position=[0.4]),
    }.items():
        watcher.take(topic, taken, 0.0, 0.0)
    picture = scene.picture(watcher.frame(1.0))

    tool = RobotModel(robot).pose(np.array([0.4, *robot.home[1:]]), "tool")[:3, 3]
    assert place(picture, "props/disk0@") == pytest.approx(tool - [0, 0, 0.01])
    assert place(picture, "props/disk1@") == pytest.approx([0.6, 0.14, toy.disk_thickness])
    assert place(picture, "props/disk2@") == pytest.approx([0.6, 0.14, 0.0])


def test_what_is_stale_or_malformed_is_not_drawn(message):
    watcher = Watcher(Stage("ball-tracking", None))
    watcher.take("/zmp", message("geometry_msgs/msg/PointStamped"), 0.0, 0.0)
    for topic, bad in (
        ("/zmp", message("geometry_msgs/msg/PointStamped", point={"x": math.nan})),
        ("/zmp", message("std_msgs/msg/String")),
        ("/ball/prediction", message("eyehand_msgs/msg/BallPrediction", states=[1.0] * 9)),
        ("/ball/prediction", message("eyehand_msgs/msg/BallPrediction", step=0.1, states=[1.0])),
        ("/move_arm/goals", message("std_msgs/msg/String", data="[")),
    ):
        watcher.take(topic, bad, 0.0, 0.0)
    assert watcher.unusable == 5
    assert list(watcher.frame(0.05)) == ["zmp"]
    assert not watcher.frame(0.5)


def test_the_film_runs_on_where_the_clock_jumps(message):
    filming = Filming(Stage("balance", None), ["/zmp"], 0.0)
    for x, time in enumerate((0.0, 5.0, 0.0, 2.0, 1e9, 1e9 + 1)):
        filming.take("/zmp", message("geometry_msgs/msg/PointStamped", point={"x": x}), time)
    filming.expose()
    with closing(filming.film) as film:
        assert film.duration == pytest.approx(8.02)
        assert [film.at(time)["zmp"][0] for time in (0, 5, 5.01, 7.01, 7.02, 9)] == [*range(6)]


def test_a_film_keeps_its_frames_out_of_memory():
    frames, frame = 5000, {"path": np.arange(300.0)}
    with closing(FrameStore()) as film:
        tracemalloc.start()
        for number in range(frames):
            film.add(number / 100, frame)
        held, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert held < 30 * frames
        np.testing.assert_array_equal(film.at(33.3)["path"], frame["path"])


def test_the_transport_plays_slowly_skips_and_stops_at_the_end():
    transport, marks = Transport(speed=0.1), [1.0, 4.0]
    transport.advance(2.0, 5.0, complete=True)
    assert transport.time == pytest.approx(0.2)
    seen = []
    for move in 3 * [transport.next] + 2 * [transport.previous]:
        move(marks)
        seen.append(transport.time)
    assert seen == [1.0, 4.0, 4.0, 1.0, 0.0]
    transport.advance(99.0, 5.0, complete=False)
    assert (transport.time, transport.playing) == (5.0, True)
    transport.advance(99.0, 6.0, complete=True)
    assert (transport.time, transport.playing) == (6.0, False)
    transport.toggle()
    assert (transport.time, transport.playing) == (0.0, True)
