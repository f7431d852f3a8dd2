"""Checks of the cameras' and the markers' calibrations, and of the frames that place them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy

from eyehand.doctor.findings import Finding, error, ok, warning
from eyehand.doctor.rig import HANOI_CAMERA, ExpectedRig
from eyehand.doctor.survey import GraphSurvey, node_of
from eyehand_core.camera import CameraModel, load_camera, stereo_baseline
from eyehand_core.errors import InputError
from eyehand_core.geometry import WORLD
from eyehand_core.humanoid import BodyProfile
from eyehand_core.poses import SavedPose
from eyehand_core.ros.images import camera_from_message, frame_from_message
from eyehand_core.ros.markers import marker_points
from eyehand_core.ros.transforms import transform_message

CALIBRATE_LENSES = "run `eyehand calibrate stereo`, and give its files as each camera_info_url"
# How far a published camera matrix may differ from the saved one, and still be that calibration.
LENS_TOLERANCE_PX = 0.5


def check_vision(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Yield the findings on the tree of frames, on each camera and on the markers."""
    _add_own_frames(rig, survey)
    yield from _check_frames(rig, survey)
    yield from _check_cameras(rig, survey)
    if survey.messages("markers"):
        yield _check_markers(rig, survey)


def _add_own_frames(rig: ExpectedRig, survey: GraphSurvey) -> None:
    """Add the frames that eyehand's own nodes publish once they run."""
    poses = map(SavedPose.load, rig.pose_files)
    entries = [transform_message(pose.parent, pose.child, pose.child_to_parent) for pose in poses]
    if rig.robot and rig.feet:
        links = rig.robot.root_link, rig.robot.section("body", BodyProfile).head
        entries += [transform_message(WORLD, link, np.eye(4)) for link in links]
    survey.add_frames(entries, static=True)


def _check_frames(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    for child, parents in survey.parents.items():
        if len(parents) > 1:
            yield error(
                "tf",
                f"{child!r} hangs from {' and '.join(sorted(parents))}",
                "stop one of its publishers; or keep our frames apart, with `tf: eyehand/tf` and"
                " `tf_static: eyehand/tf_static` under topics in the driver's profile",
            )
    topic = rig.topic("tf_static")
    for publisher in survey.publishers(topic):
        if publisher.qos_profile.durability == DurabilityPolicy.VOLATILE:
            problem = f"the QoS of {node_of(publisher)} is volatile, so its frames reach nobody"
            yield error(topic, problem, "publish them transient-local, as tf2_ros does")


def _check_cameras(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Check each camera's lens, and then the pose of each that has a usable lens."""
    lenses: dict[str, CameraModel] = {}
    frames: dict[str, str] = {}
    for camera in rig.cameras:
        infos = survey.messages(f"{camera}/camera_info")
        if not infos:
            continue
        try:
            lenses[camera] = camera_from_message(infos[-1], camera)
        except InputError as fault:
            yield error(camera, _without_camera_name(fault, camera), CALIBRATE_LENSES)
            continue
        images = survey.messages(rig.images[camera].topic) if camera in rig.images else []
        frames[camera] = (images or infos)[-1].header.frame_id
        image_fault = _check_images(camera, lenses[camera], images)
        yield image_fault or _check_lens(rig, camera, lenses[camera], infos[-1])

    for camera, frame in frames.items():
        left = camera.removesuffix("right") + "left"
        if camera == HANOI_CAMERA and "hanoi_perception" in rig.parameters:
            file = rig.setting("hanoi_perception", "calibration_file")
            yield _check_calibrated(survey, camera, "camera_optical", file, "calibrate_hand_eye")
        elif camera.endswith("right") and left in lenses:
            placed = frame != frames[left] and _is_placed(rig, survey, frame)
            yield _check_baseline(camera, lenses[left], lenses[camera], placed=placed)
        else:
            yield _check_placed(rig, survey, camera, frame)


def _check_images(camera: str, lens: CameraModel, images: Iterable[Any]) -> Finding | None:
    for image in images:
        try:
            height, width = frame_from_message(image).shape[:2]
        except InputError as fault:
            return error(camera, str(fault), "set the driver to rgb8, bgr8, mono8 or Bayer")
        try:
            lens.check_image_size(width, height)
        except InputError as fault:
            problem = _without_camera_name(fault, camera)
            return error(camera, problem, "stream at that size, or calibrate again")
    return None


def _check_lens(rig: ExpectedRig, camera: str, lens: CameraModel, info: Any) -> Finding:
    file = _saved_lens_file(rig, info.header.frame_id, camera)
    if file:
        saved_matrix = load_camera(file).matrix.ravel()
        if not np.allclose(saved_matrix, info.k, rtol=0, atol=LENS_TOLERANCE_PX):
            fix = f"start the camera's driver with camera_info_url: file://{file}"
            return error(camera, f"its camera_info is not the calibration in {file}", fix)
    return ok(camera, f"calibrated for {lens.width} x {lens.height}")


def _saved_lens_file(rig: ExpectedRig, frame: str, camera: str) -> Path | None:
    """Return the file that `calibrate stereo` wrote for this camera, beside its pair's pose."""
    side = camera.rpartition("/")[2]
    for path in rig.pose_files:
        pose = SavedPose.load(path)
        file = path.with_name(f"{side}.yaml")
        if path.stem == "right_in_left" and frame in (pose.parent, pose.child) and file.exists():
            return file
    return None


def _check_baseline(camera: str, left: CameraModel, right: CameraModel, *, placed: bool) -> Finding:
    """Judge a pair's right camera, which either its projection or tf must place."""
    try:
        return ok(camera, f"the baseline is {stereo_baseline(left, right):.3f} m")
    except InputError as fault:
        has_tx = left.projection[0, 3] or right.projection[0, 3]
        if placed and not has_tx:
            return ok(camera, "tf places it")
        return error(camera, str(fault), f"swap left and right if they are; or {CALIBRATE_LENSES}")


def _is_placed(rig: ExpectedRig, survey: GraphSurvey, frame: str) -> bool:
    return survey.transforms.connects(rig.setting("ball_tracker", "frame", WORLD), frame)


def _check_placed(rig: ExpectedRig, survey: GraphSurvey, sensor: str, frame: str) -> Finding:
    if _is_placed(rig, survey, frame):
        return ok(sensor, f"tf places its frame, {frame!r}")
    fix = f"run `eyehand calibrate table` or `robot` with --frame {frame or 'NAME'}, and launch"
    fix += " with calibration:=FOLDER" if frame else " with a driver that names its frame_id"
    if rig.pose_files:
        saved = ", ".join(repr(SavedPose.load(path).child) for path in rig.pose_files)
        fix += f". The saved poses are of {saved}: if one is this, set the driver's frame_id to it"
    return error(sensor, f"nothing places its frame, {frame!r}, in the world", fix)


def _check_calibrated(
    survey: GraphSurvey, sensor: str, frame: str, file: str, action: str
) -> Finding:
    """Judge a sensor's pose that the task's own `action` finds, and saves in `file`."""
    is_saved = bool(file) and Path(file).expanduser().is_file()
    if is_saved or survey.transforms.connects(WORLD, frame):
        return ok(sensor, "its pose is calibrated")
    fix = f"launch with calibration:=FOLDER, which keeps it, and send the goal {action}"
    return warning(sensor, "its pose is not calibrated yet", fix)


def _check_markers(rig: ExpectedRig, survey: GraphSurvey) -> Finding:
    messages = survey.messages("markers")
    scale = rig.setting("ball_tracker", "marker_scale")
    try:
        most_seen = max(len(marker_points(message, scale)) for message in messages)
    except InputError as fault:
        return error("markers", str(fault), "correct that in the driver or in its profile")
    frame = rig.setting("ball_tracker", "marker_frame") or messages[-1].header.frame_id
    juggles = "juggle_controller" in rig.parameters
    if juggles and frame.strip("/") in ("", WORLD):
        fix = "set marker_frame, as the driver profile motion_capture_tracking does"
        return error("markers", f"their frame is {frame!r}, so it cannot be calibrated", fix)
    if not most_seen:
        return warning("markers", "none is seen", "put a ball in view; stream unlabelled markers")
    if juggles:
        file = rig.setting("juggle_controller", "calibration.file")
        return _check_calibrated(survey, "markers", frame, file, "calibrate_markers")
    return _check_placed(rig, survey, "markers", frame)


def _without_camera_name(fault: InputError, camera: str) -> str:
    return str(fault).removeprefix(f"{camera}: ")
