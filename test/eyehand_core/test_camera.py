from dataclasses import replace

import cv2
import numpy as np
import pytest

from eyehand_core.camera import (
    CameraModel,
    as_stereo_pair,
    camera_yaml,
    load_camera,
    look_at,
    stereo_baseline,
    stereo_pose,
)
from eyehand_core.errors import InputError
from eyehand_core.poses import find_poses

LENS = CameraModel.from_field_of_view(640, 480, 60, (-0.17, 0.03, 0.002, -0.001, 0.0))
LENSES = [
    LENS,
    replace(LENS, distortion=np.zeros(0)),
    replace(
        LENS,
        distortion=np.array([0.4, -0.1, 0.001, 0.002, 0.01, 0.6, -0.05, 0.02]),
        distortion_model="rational_polynomial",
    ),
    replace(LENS, distortion=np.array([-0.03, 0.01, 0.002, 0.0]), distortion_model="equidistant"),
]
RIGHT_TO_LEFT = np.linalg.inv(look_at((0, 0.55, 2), (2, 0, 1))) @ look_at((0.1, -0.5, 2), (2, 0, 1))


@pytest.mark.parametrize("camera", LENSES)
def test_projection_agrees_with_opencv_and_undistortion_undoes_it(camera):
    rays = np.random.default_rng(0).uniform(-0.55, 0.55, (50, 2))
    points = 2.0 * np.column_stack([rays, np.ones(50)])
    opencv = cv2.fisheye if camera.distortion_model == "equidistant" else cv2
    still = np.zeros(3)
    expected, _ = opencv.projectPoints(points[None], still, still, camera.matrix, camera.distortion)
    np.testing.assert_allclose(camera.project(points), expected.reshape(-1, 2), atol=1e-6)
    np.testing.assert_allclose(camera.undistort(camera.project(points)), rays, atol=1e-6)


def test_a_point_that_the_polynomial_folds_into_the_image_is_not_visible():
    camera = replace(LENS, distortion=np.array([-0.17, 0.0, 0.0, 0.0]))
    assert 0 < camera.project([2.3, 0.0, 1.0])[0] < 640
    assert camera.visible_pixel(2.3, 0.0, 1.0) is None
    assert camera.visible_pixel(0.0, 0.0, -1.0) is None
    assert camera.visible_pixel(0.0, 0.0, 1.0) == (319.5, 239.5)


@pytest.mark.parametrize("camera", LENSES)
def test_the_widest_ray_is_a_little_beyond_the_farthest_corner(camera):
    corners = camera.undistort([[u, v] for u in (0, 640) for v in (0, 480)])
    assert 1.0 < camera.widest_ray / np.linalg.norm(corners, axis=1).max() < 1.1


def test_a_pair_keeps_its_pose_through_yaml(tmp_path):
    pair = []
    for camera in as_stereo_pair(LENS, LENSES[2], RIGHT_TO_LEFT):
        (tmp_path / "camera.yaml").write_text(camera_yaml(camera))
        pair.append(load_camera(tmp_path / "camera.yaml"))
    np.testing.assert_allclose(stereo_pose(*pair), RIGHT_TO_LEFT, atol=1e-12)
    np.testing.assert_array_equal(pair[1].distortion, LENSES[2].distortion)


def test_the_pose_is_the_one_that_opencv_rectified():
    to_right = np.linalg.inv(RIGHT_TO_LEFT)
    lens = (LENS.matrix, LENS.distortion)
    r1, r2, p1, p2, *_ = cv2.stereoRectify(
        *lens, *lens, (640, 480), to_right[:3, :3].copy(), to_right[:3, 3:].copy()
    )
    left = replace(LENS, rectification=r1, projection=p1)
    right = replace(LENS, rectification=r2, projection=p2)
    np.testing.assert_allclose(stereo_pose(left, right), RIGHT_TO_LEFT, atol=1e-9)


@pytest.mark.parametrize(
    ("factor", "swap", "cause"),
    [(1, True, "swapped"), (-1, False, "positive"), (0, False, "0 m"), (1e3, False, "millimetres")],
)
def test_a_wrong_baseline_is_named(factor, swap, cause):
    left, right = as_stereo_pair(LENS, LENS, RIGHT_TO_LEFT)
    right = replace(right, projection=right.projection * (1, 1, 1, factor))
    with pytest.raises(InputError, match=f"baseline.*{cause}"):
        stereo_baseline(*((right, left) if swap else (left, right)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("image_width: 640", "image_width: 300", "another image size"),
        ("image_width: 640", "image_width: wide", "image_width"),
        ("plumb_bob", "fisheye", "equidistant"),
        ("camera_matrix", "matrix", "no camera_matrix"),
        ("-0.17, ", "-0.17, 0.1, ", "5 or 8 distortion coefficients, not 6"),
        ("-0.17", ".nan", "NaN"),
        (str(LENS.pinhole[0]), "0", "not calibrated"),
    ],
)
def test_a_broken_calibration_is_named(tmp_path, old, new, cause):
    (tmp_path / "left.yaml").write_text(camera_yaml(LENS).replace(old, new))
    with pytest.raises(InputError, match=f"left.yaml.*{cause}"):
        load_camera(tmp_path / "left.yaml")


@pytest.mark.parametrize(
    ("rig", "baseline"),
    [("concaveteam", 0.0998), ("ps4eye", 0.0786), ("side_x_side", 0.0608), ("zed_cpu_ros", 0.5162)],
)
def test_real_calibrations_have_their_baselines(shared_data, rig, baseline):
    folder = shared_data / "camera_info" / rig
    pair = load_camera(folder / "left.yaml"), load_camera(folder / "right.yaml")
    assert stereo_baseline(*pair) == pytest.approx(baseline, abs=5e-5)


@pytest.mark.parametrize(
    ("camera", "name", "count"),
    [
        (LENS, "plumb_bob", 8),
        (LENS, "rational_polynomial", 5),
        (LENSES[2], "plumb_bob", 8),
        (LENSES[2], "rational_polynomial", 14),
        (LENSES[3], "equidistant", 5),
    ],
)
def test_coefficients_as_drivers_pad_and_name_them_give_the_same_rays(camera, name, count):
    padded = np.pad(camera.distortion, (0, count - len(camera.distortion)))
    stated = replace(camera, distortion=padded, distortion_model=name)
    np.testing.assert_allclose(stated.undistort([[20, 30]]), camera.undistort([[20, 30]]))
    np.testing.assert_allclose(stated.project([0.4, 0.3, 1.0]), camera.project([0.4, 0.3, 1.0]))


def write_as_opencv(path):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", LENS.matrix)
    storage.write("distortion_coefficients", LENS.distortion[:, None])
    storage.release()


def write_as_ost(path):
    def lines(values):
        return "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(values).tolist())

    path.write_text(
        "# oST version 5.0 parameters\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[narrow_stereo]\n"
        f"\ncamera matrix\n{lines(LENS.matrix)}\n\ndistortion\n{lines(LENS.distortion)}\n"
        f"\nrectification\n{lines(np.eye(3))}\n\nprojection\n{lines(LENS.projection)}\n"
    )


def write_as_kalibr(path):
    path.write_text(
        f"cam0:\n  camera_model: pinhole\n  intrinsics: {list(LENS.pinhole)}\n"
        f"  distortion_model: radtan\n  distortion_coeffs: {LENS.distortion[:4].tolist()}\n"
        "  resolution: [640, 480]\n"
    )


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("camera.yml", write_as_opencv),
        ("camera.xml", write_as_opencv),
        ("ost.txt", write_as_ost),
        ("camchain.yaml", write_as_kalibr),
    ],
)
def test_other_tools_files_give_the_same_camera_unless_cut(tmp_path, name, write):
    path = tmp_path / name
    write(path)
    camera = load_camera(path)
    assert (camera.width, camera.height) == (640, 480)
    assert camera.pinhole + camera.coefficients == pytest.approx(LENS.pinhole + LENS.coefficients)
    assert not find_poses(tmp_path)

    text = path.read_text()
    path.write_text(text[: text.index("319.5")])
    with pytest.raises(InputError, match=name):
        load_camera(path)
