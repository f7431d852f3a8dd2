"""Reading the board from rendered frames, and the camera's calibration."""

import cv2
import mujoco
import numpy as np
import pytest

from eyehand_core.camera import CameraModel, look_at
from eyehand_core.errors import InputError
from eyehand_core.hanoi.markers import find_markers, marker_corners
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.registration import transform_points
from eyehand_sim.cameras.render import Renderer
from eyehand_sim.hanoi.referee import HanoiReferee
from eyehand_sim.hanoi.scene import hanoi_cell
from eyehand_sim.world import compile_room
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.perception import hand_eye
from hanoi_planner.perception.board_pose import pose_from_vector
from hanoi_planner.perception.reader import read_board
from hanoi_planner.sheet import board_sheet, marker_sheet

LENS = CameraModel.from_field_of_view(1280, 720, 70.0, (-0.15, 0.05, 0.0, 0.0, 0.0))
CAMERA = look_at((1.2, 0.06, 0.48), (0.58, 0.0, 0.15))
PLACE = (0.6, -0.02, 0.22)


@pytest.fixture(scope="module", params=["pegs", "pads"])
def studio(request, arm):
    """The toy, and a function that photographs disks laid in the order given."""
    toy, robot, random = load_toy(request.param), arm.kinematics.robot, np.random.default_rng(4)
    model, data = compile_room(hanoi_cell(robot, toy, 6, PLACE, random), "the test")
    mujoco.mj_forward(model, data)
    referee = HanoiReferee(robot, toy, 6, model, data)
    renderer = Renderer(model, LENS, random, multisamples=0)

    def photograph(*layings):
        for disk, peg in [(disk, None) for disk in range(6)] + list(layings):
            referee.lay(disk, peg, random)
        mujoco.mj_kinematics(model, data)
        return renderer.frame(data, CAMERA)

    yield toy, photograph
    renderer.close()


def legal(arrangement):
    return [(disk, peg) for disk, peg in reversed(list(enumerate(arrangement))) if peg != "-"]


def doubt(toy, frame, camera_to_world=CAMERA):
    with pytest.raises(TaskError) as raised:
        read_board(toy, frame, LENS, camera_to_world)
    return raised.value.reason, str(raised.value)


def pixel(toy, point):
    x, y, yaw = PLACE
    board = pose_from_vector(np.array([x, y, toy.board_size[2], 0, 0, yaw]))
    return LENS.project(transform_points(np.linalg.inv(CAMERA) @ board, point)).astype(int).tolist()


def test_any_arrangement_is_read_and_the_board_placed_to_half_a_millimetre(studio):
    toy, photograph = studio
    drawn = ["".join(pegs) for pegs in np.random.default_rng(0).choice(list("ABC-"), (8, 6))]
    for arrangement in ["BBBBBB", "------", "A----A", *drawn]:
        board, confidence = read_board(toy, photograph(*legal(arrangement)), LENS, CAMERA)
        assert board.arrangement == arrangement
        assert confidence > 0.7
        assert board.board_to_world[:3, 3] == pytest.approx([*PLACE[:2], 0.015], abs=5e-4)
        assert np.arcsin(board.board_to_world[1, 0]) == pytest.approx(PLACE[2], abs=2e-3)


def test_dim_and_warm_light_changes_nothing(studio):
    toy, photograph = studio
    frame = (photograph(*legal("ABCABC")) * [0.3, 0.45, 0.6]).astype(np.uint8)
    assert read_board(toy, frame, LENS, CAMERA)[0].arrangement == "ABCABC"


@pytest.mark.parametrize(("lower", "upper"), [(0, 1), (1, 3), (0, 3), (0, 5)])
def test_an_illegal_stack_is_never_taken_for_a_legal_one(studio, lower, upper):
    toy, photograph = studio
    reason, message = doubt(toy, photograph((lower, "B"), (upper, "B")))
    assert reason == Reason.ILLEGAL_STACK
    assert f"disk {upper + 1} " in message


def test_a_hand_before_a_stack_or_a_second_red_thing_is_a_doubt(studio):
    toy, photograph = studio
    frame = photograph(*legal("AAA"))
    covered = frame.copy()
    u, v = pixel(toy, toy.seat("A", 0) + np.array([0.031, 0.0, 0.0]))
    cv2.rectangle(covered, (u - 60, v - 16), (u + 60, v + 10), (90, 90, 90), cv2.FILLED)
    assert doubt(toy, covered)[0] == Reason.UNSURE
    u, v = pixel(toy, toy.seat("C", 0) + np.array([0.02, 0.0, 0.0]))
    cv2.rectangle(frame, (u - 30, v - 20), (u + 30, v), (30, 30, 190), cv2.FILLED)
    assert doubt(toy, frame) == (Reason.UNSURE, "the colour of disk 1 is on two pegs")


def test_hidden_markers_a_knocked_camera_and_a_grey_image_are_each_named(studio):
    toy, photograph = studio
    frame = photograph(*legal("AAA"))
    knocked = CAMERA @ pose_from_vector(np.array([0, 0, 0, 0, 0, 0.05]))
    assert "camera has moved" in doubt(toy, frame, knocked)[1]
    assert "grey" in doubt(toy, frame[:, :, 1].copy())[1]
    frame[pixel(toy, np.zeros(3))[1] :] = 90
    assert doubt(toy, frame)[0] == Reason.BOARD_HIDDEN


def views(arm, marker_to_tool, size, noise):
    random = np.random.default_rng(2)
    for tool in hand_eye.tour(arm.pose(arm.home), 0.16):
        to_camera = np.linalg.inv(CAMERA) @ tool @ marker_to_tool
        pixels = LENS.project(transform_points(to_camera, marker_corners(size)))
        yield hand_eye.MarkerView(tool, pixels + random.normal(0, noise, (4, 2)))


def test_calibration_needs_only_a_rough_idea_of_the_marker(arm, tmp_path):
    stated = np.linalg.inv(arm.pose(arm.home)) @ arm.pose(arm.home, "marker")
    true = stated @ pose_from_vector(np.array([0.02, -0.015, 0.01, 0.1, 0.0, 1.6]))
    seen = list(views(arm, true, 0.0435, 0.1))
    camera, residual = hand_eye.calibrate(seen, LENS, 0.045, stated[:3, 3])
    board = np.array([0.58, 0.0, 0.015])
    assert transform_points(camera @ np.linalg.inv(CAMERA), board) == pytest.approx(board, abs=1e-3)
    assert residual == pytest.approx(0.1, abs=0.03)
    hand_eye.save_camera_pose(tmp_path / "camera.yaml", camera)
    assert hand_eye.load_camera_pose(tmp_path / "camera.yaml") == pytest.approx(camera, abs=1e-6)
    for bad, cause in (seen[:4], "seen from 4"), (list(views(arm, true, 0.045, 3.0)), "loose"):
        with pytest.raises(TaskError, match=cause):
            hand_eye.calibrate(bad, LENS, 0.045, stated[:3, 3])


def test_the_printed_board_has_each_marker_to_scale_and_the_right_way_round(arm):
    toy = load_toy("pegs")

    def printed(sheet):
        return find_markers(cv2.imdecode(np.frombuffer(sheet.render("png", 2000), np.uint8), 0))

    found = printed(board_sheet(toy, arm.profile, "a2"))
    origin = found[0][0] * (1, -1) / 2000 - toy.marker_corners(0)[0, :2]
    for marker in toy.markers:
        corners = found[marker] * (1, -1) / 2000 - origin
        assert corners == pytest.approx(toy.marker_corners(marker)[:, :2], abs=6e-4)
    assert set(printed(marker_sheet(toy, arm.profile, "a4"))) == {*toy.markers, 20} == set(found)
    with pytest.raises(InputError, match="does not fit"):
        board_sheet(toy, arm.profile, "a4")
