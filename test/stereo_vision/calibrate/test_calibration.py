"""The commands run on rendered views of the printed board, and are compared with the true rig."""

import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from eyehand.commands.cli import application
from eyehand_core.camera import camera_yaml, load_camera, stereo_pose
from eyehand_core.errors import InputError
from eyehand_core.registration import transform_points
from eyehand_sim.cameras.calibration_images import SheetCamera, waved_poses
from eyehand_sim.cameras.rig import CameraSettings, load_rig
from stereo_vision.calibrate.board import BoardSighting, CalibrationBoard
from stereo_vision.calibrate.fitting import to_matrix
from stereo_vision.calibrate.placement import place_on_robot
from stereo_vision.calibrate.stereo import calibrate_stereo
from stereo_vision.calibrate.views import ViewFolder, ViewPicker, Views, read_poses

BOARD = CalibrationBoard(7, 5, 0.11)
LEFT, RIGHT = (camera.camera_to_parent for camera in load_rig(CameraSettings(pairs=("hung",))))
LENS = load_rig(CameraSettings())[0].model
HELD = [
    camera @ pose
    for seed, camera in enumerate((LEFT, RIGHT))
    for pose in waved_poses(LENS, (1.4, 2.2), 9, np.random.default_rng(seed))
]
GRIP = to_matrix(np.array([0.1, -0.2, 0.3, 0.05, 0.0, 0.2]))
PLACES = [(-0.95, 0.4, 0), (-0.95, -0.4, 180), (-0.5, 0.0, 90)]


@pytest.fixture(scope="module")
def photographer():
    return SheetCamera(BOARD.sheet("a1"), LENS, np.random.default_rng(0))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, photographer):
    root = tmp_path_factory.mktemp("views")
    laid = [to_matrix(np.array([0, 0, np.radians(yaw), x, y, 0.76])) for x, y, yaw in PLACES]
    for name, camera, boards in (("l", LEFT, HELD), ("r", RIGHT, HELD), ("table", LEFT, laid)):
        views = ViewFolder(root / name)
        for board in boards:
            frame = photographer.photograph(np.linalg.inv(camera) @ board)
            views.add(frame, board @ np.linalg.inv(GRIP))
        views.describe(LENS)
    return root


def calibrate(*words):
    words = ["calibrate", *map(str, words), "--square", "0.11"]
    return CliRunner().invoke(application(), words, catch_exceptions=False).output


def assert_close(pose, truth, metres, degrees):
    error = np.linalg.inv(truth) @ pose
    assert np.linalg.norm(error[:3, 3]) < metres
    assert np.degrees(Rotation.from_matrix(error[:3, :3]).magnitude()) < degrees


def saved_pose(path):
    saved = yaml.safe_load(path.read_text())
    turn = Rotation.from_quat(saved["rotation_xyzw"]).as_rotvec()
    return to_matrix(np.concatenate([turn, saved["translation"]]))


def projected(camera, boards, noise=0.1, lens=LENS, side=""):
    """Views without rendering, for the cases in which only the geometry matters."""
    random, images = np.random.default_rng(0), {}
    for number, board in enumerate(boards):
        pixels = lens.project(transform_points(np.linalg.inv(camera) @ board, BOARD.points))
        ids = np.flatnonzero(((pixels > 0) & (pixels < (640, 480))).all(axis=1))
        pixels = random.normal(pixels[ids], noise)
        images[f"{side}{number}.png"] = BoardSighting(ids, pixels) if len(ids) > 12 else None
    return Views(640, 480, images)


@pytest.mark.parametrize(
    "board", [BOARD, CalibrationBoard(6, 4, 0.12, "5x5_100"), CalibrationBoard(8, 5, 0.1, None)]
)
def test_the_printed_boards_corners_are_found_whichever_way_up(board):
    photographer = SheetCamera(board.sheet("a1"), LENS, np.random.default_rng(0))
    for turn in (0.2, 1.8, 3.3):
        pose = to_matrix(np.array([2.8, 0.2, 0, 0, 0, 1.6])) @ to_matrix(np.eye(6)[2] * turn)
        seen = board.find(photographer.photograph(pose))
        truth = LENS.project(transform_points(pose, board.points))
        np.testing.assert_allclose(seen.pixels, truth, atol=0.25)


@pytest.mark.skipif(not hasattr(cv2.aruco, "ArucoDetector"), reason="needs OpenCV 4.7")
@pytest.mark.parametrize("legacy", [False, True])
def test_opencvs_own_boards_are_read(legacy):
    codes = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_250)
    theirs = cv2.aruco.CharucoBoard((7, 4), 0.04, 0.03, codes)
    theirs.setLegacyPattern(legacy)
    seen = CalibrationBoard(7, 4, 0.04).find(theirs.generateImage((600, 360), marginSize=20))
    expected = theirs.getChessboardCorners().reshape(-1, 3)[:, :2] * 2000 + 19.5
    np.testing.assert_allclose(seen.pixels, expected, atol=0.3)


def test_the_stereo_rig_is_found_despite_a_broken_image(folder):
    (folder / "l" / "999.png").write_bytes(b"broken")
    output = calibrate("stereo", folder / "l", folder / "r", "--out", folder / "rig")
    assert "999.png: broken image" in output
    assert "px rms" in output
    pair = [load_camera(folder / "rig" / f"{side}.yaml") for side in ("left", "right")]
    for camera in pair:
        assert camera.pinhole == pytest.approx(LENS.pinhole, abs=2.0)
    for pose in (stereo_pose(*pair), saved_pose(folder / "rig" / "right_in_left.yaml")):
        assert_close(pose, np.linalg.inv(LEFT) @ RIGHT, 0.005, 0.3)


def test_the_camera_is_placed_over_the_table_unless_the_places_are_mixed_up(folder):
    places = [f"--at={x},{y},{yaw}" for x, y, yaw in PLACES]
    with pytest.raises(InputError, match="check each --at"):
        calibrate("table", folder / "table", *places[::-1], "--out", folder / "table.yaml")
    assert not (folder / "table.yaml").exists()
    calibrate("table", folder / "table", *places, "--out", folder / "table.yaml")
    assert_close(saved_pose(folder / "table.yaml"), LEFT, 0.003, 0.1)


def test_a_calibration_for_another_size_is_refused(folder):
    (folder / "wide.yaml").write_text(camera_yaml(replace(LENS, width=1280)))
    words = ("--at=0,0,0", "--camera", folder / "wide.yaml", "--out", folder / "no.yaml")
    with pytest.raises(InputError, match="for 1280 x 480 images, but the image is 640 x 480"):
        calibrate("table", folder / "table", *words)


def test_a_fixed_camera_is_placed_beside_the_robot(folder):
    calibrate("robot", folder / "l", "--link", "hand", "--out", folder / "robot.yaml")
    assert_close(saved_pose(folder / "robot.yaml"), LEFT, 0.003, 0.1)


def test_a_camera_on_a_link_is_placed_and_the_wrong_mount_is_refused():
    views = projected(LEFT, HELD)
    links = {str(n): np.linalg.inv(GRIP @ np.linalg.inv(LEFT) @ b) for n, b in enumerate(HELD)}
    assert_close(
        place_on_robot(LENS, views, BOARD, links, True, print).camera_to_parent, GRIP, 0.003, 0.1
    )
    with pytest.raises(InputError, match="check --mount"):
        place_on_robot(LENS, views, BOARD, links, False, print)


def test_turns_about_one_axis_are_refused():
    boards = [HELD[4] @ to_matrix(np.array([0, 0, 0.3 * n, 0.02 * n, 0, 0])) for n in range(8)]
    links = {str(number): board for number, board in enumerate(boards)}
    with pytest.raises(InputError, match="about two axes"):
        place_on_robot(LENS, projected(LEFT, boards), BOARD, links, False, print)


def test_a_pair_that_is_not_simultaneous_is_dropped():
    late, notes = list(HELD), []
    late[4] = HELD[4] @ to_matrix(np.array([0, 0.1, 0, 0.03, 0.05, 0]))
    result = calibrate_stereo(projected(LEFT, HELD), projected(RIGHT, late), BOARD, notes.append)
    assert [note.partition(":")[0] for note in notes] == ["4.png"]
    assert_close(result.right_to_left, np.linalg.inv(LEFT) @ RIGHT, 0.01, 0.4)


def test_swapped_folders_calibrate_in_the_order_that_is_advised():
    named_left = projected(RIGHT, HELD, side="left")
    named_right = projected(LEFT, HELD, side="right")
    with pytest.raises(InputError, match="in the other order"):
        calibrate_stereo(named_left, named_right, BOARD, print)
    result = calibrate_stereo(named_right, named_left, BOARD, print)
    assert_close(result.right_to_left, np.linalg.inv(LEFT) @ RIGHT, 0.01, 0.4)


def test_a_pair_of_fisheyes_is_calibrated():
    matrix = LENS.pinhole._replace(fx=240.0, fy=240.0).matrix
    distortion = np.array([-0.02, 0.004, 0.0, 0.0])
    lens = replace(LENS, matrix=matrix, distortion=distortion, distortion_model="equidistant")
    right_to_left = to_matrix(np.array([0.0, 0.02, 0.0, 0.1, 0.0, 0.0]))
    boards = waved_poses(lens, (0.9, 1.3), 16, np.random.default_rng(0))
    views = [projected(camera, boards, lens=lens) for camera in (np.eye(4), right_to_left)]
    result = calibrate_stereo(*views, BOARD, print, fisheye=True)
    assert result.left.pinhole == pytest.approx(lens.pinhole, abs=1.5)
    assert result.left.distortion_model == "equidistant"
    assert_close(result.right_to_left, right_to_left, 0.003, 0.4)


def test_a_white_on_black_board_has_the_same_corners(photographer):
    frame = photographer.photograph(to_matrix(np.array([2.8, 0.2, 0, 0, 0, 1.6])))
    np.testing.assert_allclose(BOARD.find(255 - frame).pixels, BOARD.find(frame).pixels)


def test_a_dim_chessboard_is_found():
    board = CalibrationBoard(8, 5, 0.1, None)
    photographer = SheetCamera(board.sheet("a1"), LENS, np.random.default_rng(0))
    frame = photographer.photograph(to_matrix(np.array([2.8, 0.2, 0, 0, 0, 1.6])))
    np.testing.assert_allclose(board.find(frame // 6).pixels, board.find(frame).pixels, atol=0.2)


def untilted(board):
    return np.column_stack([HELD[4][:, :3], board[:, 3]])


@pytest.mark.parametrize(
    ("cameras", "boards", "noise", "advice"),
    [
        ((LEFT, RIGHT), HELD[:5], 0.1, "needs 8"),
        ((LEFT, RIGHT), HELD[3:6] * 3, 0.1, "never reaches.*top left"),
        ((LEFT, RIGHT), [untilted(board) for board in HELD], 0.1, "tilt it"),
        ((LEFT, RIGHT), HELD, 1.5, "flat, stiff board"),
        ((RIGHT, LEFT), HELD, 0.1, "baseline.*swapped"),
        ((LEFT, LEFT), HELD, 0.1, "baseline.*one camera"),
    ],
)
def test_poor_views_are_refused_with_advice(cameras, boards, noise, advice):
    with pytest.raises(InputError, match=advice):
        calibrate_stereo(*(projected(camera, boards, noise) for camera in cameras), BOARD, print)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,400,0,900,0,0,0,1", "metres"),
        ("a,0,0,1,0,0,90,0", "quaternion"),
        ("b.png,0,0,1,0,0,0,1", "second"),
    ],
)
def test_bad_poses_are_named(tmp_path, row, cause):
    (tmp_path / "poses.csv").write_text(f"image,x,y,z,qx,qy,qz,qw\nb,0,0,1,0,0,0,1\n{row}\n")
    with pytest.raises(InputError, match=f"line 3.*{cause}"):
        read_poses(tmp_path / "poses.csv")


def test_only_a_still_board_at_a_new_place_is_picked():
    first, second = list(projected(LEFT, HELD).sightings.values())[3:5]
    picker, looks = ViewPicker(), [None, None, first, first, first, second, second, first, first]
    picked = [number for number, look in enumerate(looks) if picker.wants([look], 640)]
    assert picked == [3, 6]


@pytest.mark.nodes
def test_live_topics_give_the_pose(photographer, tmp_path, monkeypatch):
    import rclpy
    from sensor_msgs.msg import CameraInfo, Image
    from std_msgs.msg import Header
    from tf2_msgs.msg import TFMessage

    from eyehand.runtime.domain import PrivateDomain
    from eyehand_core.ros.base import SENSOR
    from eyehand_core.ros.images import camera_info_message, image_message
    from eyehand_core.ros.transforms import transform_message

    domain, context, done = PrivateDomain(), rclpy.Context(), threading.Event()
    for name, value in domain.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    rclpy.init(args=[], context=context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    driver = rclpy.create_node("driver", context=context)
    images = driver.create_publisher(Image, "cam/image_raw", SENSOR)
    infos = driver.create_publisher(CameraInfo, "cam/camera_info", SENSOR)
    tf = driver.create_publisher(TFMessage, "tf", 10)
    frames = [photographer.photograph(np.linalg.inv(LEFT) @ board) for board in HELD[:7]]

    def move_on_after_each_view():
        while not done.wait(0.05):
            taken = len(list(tmp_path.glob("pose_views/0*.png"))) % len(frames)
            hand = HELD[taken] @ np.linalg.inv(GRIP)
            now = driver.get_clock().now().nanoseconds / 1e9
            tf.publish(TFMessage(transforms=[transform_message("world", "hand", hand, now)]))
            infos.publish(camera_info_message(LENS, Header()))
            images.publish(image_message(frames[taken], Header()))

    thread = threading.Thread(target=move_on_after_each_view)
    thread.start()
    try:
        words = ("--live", "--views", 7, "--link", "hand", "--out", tmp_path / "pose.yaml")
        calibrate("robot", "cam/image_raw", *words)
    finally:
        done.set()
        thread.join()
        context.shutdown()
        domain.close()
    assert_close(saved_pose(tmp_path / "pose.yaml"), LEFT, 0.005, 0.2)
