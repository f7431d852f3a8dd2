import subprocess
import sys

import numpy as np
import pytest

from eyehand.drivers.attach import attach
from eyehand.drivers.calibration import calibrated
from eyehand.drivers.profile import driver_of, load_driver
from eyehand.graphs import ball_tracking, hanoi, juggle, rally
from eyehand.runtime.graph import configure
from eyehand_core.camera import look_at
from eyehand_core.errors import InputError
from eyehand_core.poses import SavedPose, find_poses

POSE = look_at((1.0, 2.0, 3.0), (0.0, 0.0, 0.5))


def configured(graph, config=None):
    return configure(graph, list(graph.nodes), config)


def save(path, parent, child):
    path.parent.mkdir(exist_ok=True)
    path.write_text(SavedPose.of(POSE, parent, child, 0.1).text())
    return str(path)


def test_a_profile_loads_without_ros():
    code = "import sys; from eyehand.drivers.profile import load_driver; load_driver('lbr');"
    subprocess.run([sys.executable, "-c", f"{code} assert 'rclpy' not in sys.modules"], check=True)


def test_profiles_combine_and_the_later_one_counts(tmp_path):
    (tmp_path / "mine.yaml").write_text("topics:\njoints: {joint_a7: wrist}")

    driver = load_driver(f"LBR, vicon,{tmp_path / 'mine.yaml'}")

    assert (driver.joint("joint_a1"), driver.joint("joint_a7")) == ("lbr_A1", "wrist")
    assert driver.topic("markers") == "/pointCloud"
    assert driver.topic("imu", "far") == "/far/imu"


def test_every_node_carries_the_names_and_a_users_file_overrides_the_profile(tmp_path):
    graph = attach(hanoi.graph(), "lbr")
    (tmp_path / "slow.yaml").write_text("arm_mover: {tracking.pace: 0.2}")

    parameters = configured(graph, tmp_path / "slow.yaml")

    assert parameters["arm_mover"]["tracking.pace"] == 0.2
    assert all(driver_of(own).joints == load_driver("lbr").joints for own in parameters.values())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing yet", "the file is empty"),
        ("topic: {imu: /imu}", "did you mean 'topics'"),
        ("topics: {joint_state: /js}", "did you mean 'joint_states'"),
        ("topics: {imu: my imu}", "'my imu' is not a valid topic"),
        ("rates: {imu: -1}", "rates.imu is -1"),
        ("joints: {joint_a1: a, joint_a2: a}", "both joint_a1 and joint_a2 are 'a'"),
        ("joints: {joint_a1: joint_a2}", "would both be 'joint_a2'"),
        ("joints: {lbr_A1: joint_a1}", "unknown joint 'lbr_A1'"),
        ("joints: {joint_a9: lbr_A1}", "unknown joint 'joint_a9'"),
        ("rates: {joint_states: 0.002}", "expected 1 to 10000 Hz"),
        ("parameters: {arm_movr: {}}", "did you mean 'arm_mover'"),
        ("parameters: {arm_mover: {tracking: {pase: 1}}}", "did you mean 'tracking.pace'"),
    ],
)
def test_a_bad_profile_is_named_with_its_fault(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml: .*{cause}"):
        attach(hanoi.graph(), str(tmp_path / "mine.yaml"))


def test_two_robots_cannot_share_one_driver():
    attach(rally.graph(), "ros2_control")
    with pytest.raises(InputError, match="would both be '/fd/joint_states'"):
        attach(rally.graph(), "forcedimension")


def test_a_folder_gives_each_task_its_calibrations(tmp_path):
    left = save(tmp_path / "hung" / "left_in_world.yaml", "world", "hung_left_optical")
    camera = save(tmp_path / "by_board.yaml", "world", "camera_optical")
    (tmp_path / "notes.yaml").write_text("image_width: 640")

    tracking, solving, juggling = (
        configured(calibrated(task.graph(), tmp_path)) for task in (ball_tracking, hanoi, juggle)
    )

    assert tracking["calibration_publisher"]["files"] == [left]
    assert solving["hanoi_perception"]["calibration_file"] == camera
    assert juggling["juggle_controller"]["calibration.file"] == str(tmp_path / "markers.yaml")
    for pose in find_poses(tmp_path).values():
        np.testing.assert_allclose(pose.child_to_parent, POSE, atol=1e-6)


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([], "holds no camera's pose"),
        ([("world", "a"), ("head", "a")], "both place 'a'"),
        ([("b", "a"), ("a", "b")], "run in a circle"),
    ],
)
def test_a_folder_whose_poses_make_no_tree_is_refused(tmp_path, frames, cause):
    for number, (parent, child) in enumerate(frames):
        save(tmp_path / f"{number}.yaml", parent, child)
    with pytest.raises(InputError, match=cause):
        calibrated(ball_tracking.graph(), tmp_path)
