"""Checks of the cameras' and the markers' calibrations, and of the frames that place them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy

from eyehand.doctor.findings import Finding, error, ok, warning
from eyehand.doctor.rig import ExpectedRig
from eyehand.doctor.survey import GraphSurvey, node_of
from eyehand_core.camera import CameraModel, load_camera, stereo_baseline
from eyehand_core.errors import InputError
from eyehand_core.humanoid import BodyProfile
from eyehand_core.poses import SavedPose
from eyehand_core.ros.images import camera_from_message, frame_from_message
from eyehand_core.ros.markers import marker_points
from eyehand_core.ros.transforms import transform_message

CALIBRATE_LENSES = "run `eyehand calibrate stereo`, and give its files as each camera_info_url"
LENS_TOLERANCE = 0.5  # px


def check_vision(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Yield the findings on the tree of frames, on each camera and on the markers."""
    yield from _frames(rig, survey)
    lenses: dict[str, CameraModel] = {}
    frames: dict[str, str] = {}
    for camera in rig.cameras:
        if infos := survey.streams[f"{camera}/camera_info"].messages:
            try:
                lenses[camera] = camera_from_message(infos[-1], camera)
            except InputError as fault:
                yield error(camera, _cause(fault, camera), CALIBRATE_LENSES)
                continue
            images = (
                survey.streams[rig.images[camera].topic].messages if camera in rig.images else ()
            )
            frames[camera] = (images or infos)[-1].header.frame_id
            yield _lens(rig, camera, infos[-1], images)
    for camera, lens in lenses.items():
        left = camera.removesuffix("right") + "left"
        if camera == "camera" and "hanoi_perception" in rig.parameters:
            yield _saved(camera, rig.setting("hanoi_perception", "calibration_file"), survey)
        elif camera.endswith("right") and left in lenses:
            placed = frames[camera] != frames[left] and _is_placed(rig, survey, frames[camera])
            yield _baseline(camera, lenses[left], lens, placed=placed)
        else:
            yield _place(rig, survey, camera, frames[camera])
    if "markers" in survey.streams and survey.streams["markers"].messages:
        yield _markers(rig, survey)


def _frames(rig: ExpectedRig, survey: GraphSurvey) -> Iterator[Finding]:
    """Add the frames that eyehand's own nodes publish once they run, and find the clashes."""
    poses = list(map(SavedPose.load, rig.pose_files))
    entries = [transform_message(p.parent, p.child, p.child_to_parent) for p in poses]
    if rig.robot and rig.feet:
        links = rig.robot.root_link, rig.robot.section("body", BodyProfile).head
        entries += [transform_message("world", link, np.eye(4)) for link in links]
    survey.transforms.add_static(entries)
    for entry in entries:
        survey.parents[entry.child_frame_id].add(entry.header.frame_id)
    for child, parents in survey.parents.items():
        if len(parents) > 1:
            fix = "stop one of its publishers; or keep our frames apart, with `tf: eyehand/tf` and"
            fix += " `tf_static: eyehand/tf_static` under topics in the driver's profile"
            yield error("tf", f"{child!r} hangs from {' and '.join(sorted(parents))}", fix)
    for offer in survey.publishers(topic := rig.topic("tf_static")):
        if offer.qos_profile.durability == DurabilityPolicy.VOLATILE:
            problem = f"the QoS of {node_of(offer)} is volatile, so its frames reach nobody"
            yield error(topic, problem, "publish them transient-local, as tf2_ros does")


def _lens(rig: ExpectedRig, camera: str, info: Any, images: Iterable[Any]) -> Finding:
    lens = camera_from_message(info, camera)
    for image in images:
        try:
            frame = frame_from_message(image)
        except InputError as fault:
            return error(camera, str(fault), "set the driver to rgb8, bgr8, mono8 or Bayer")
        try:
            lens.check_image_size(frame.shape[1], frame.shape[0])
        except InputError as fault:
            return error(camera, _cause(fault, camera), "stream at that size, or calibrate again")
    if (saved := _saved_lens(rig, info.header.frame_id, camera)) and not np.allclose(
        load_camera(saved).matrix.ravel(), info.k, rtol=0, atol=LENS_TOLERANCE
    ):
        fix = f"start the camera's driver with camera_info_url: file://{saved}"
        return error(camera, f"its camera_info is not the calibration in {saved}", fix)
    return ok(camera, f"calibrated for {lens.width} x {lens.height}")


def _saved_lens(rig: ExpectedRig, frame: str, camera: str) -> Path | None:
    """Return the file that `calibrate stereo` wrote for this camera, beside its pair's pose."""
    for path in rig.pose_files:
        pose, lens = SavedPose.load(path), path.with_name(f"{camera.rpartition('/')[2]}.yaml")
        if path.stem == "right_in_left" and frame in (pose.parent, pose.child) and lens.exists():
            return lens
    return None


def _baseline(camera: str, left: CameraModel, right: CameraModel, *, placed: bool) -> Finding:
    try:
        return ok(camera, f"the baseline is {stereo_baseline(left, right):.3f} m")
    except InputError as fault:
        if placed and not (left.projection[0, 3] or right.projection[0, 3]):
            return ok(camera, "tf places it")
        return error(camera, str(fault), f"swap left and right if they are; or {CALIBRATE_LENSES}")


def _is_placed(rig: ExpectedRig, survey: GraphSurvey, frame: str) -> bool:
    return survey.transforms.connects(rig.setting("ball_tracker", "frame", "world"), frame)


def _place(rig: ExpectedRig, survey: GraphSurvey, sensor: str, frame: str) -> Finding:
    if _is_placed(rig, survey, frame):
        return ok(sensor, f"tf places its frame, {frame!r}")
    fix = f"run `eyehand calibrate table` or `robot` with --frame {frame or 'NAME'}, and launch"
    fix += " with calibration:=FOLDER" if frame else " with a driver that names its frame_id"
    if saved := ", ".join(repr(SavedPose.load(path).child) for path in rig.pose_files):
        fix += f". The saved poses are of {saved}: if one is this, set the driver's frame_id to it"
    return error(sensor, f"nothing places its frame, {frame!r}, in the world", fix)


def _saved(sensor: str, file: str, survey: GraphSurvey, frame: str = "camera_optical") -> Finding:
    """Judge a pose that the task's own action finds."""
    if survey.transforms.connects("world", frame) or (file and Path(file).expanduser().is_file()):
        return ok(sensor, "its pose is calibrated")
    action = "calibrate_markers" if sensor == "markers" else "calibrate_hand_eye"
    fix = f"launch with calibration:=FOLDER, which keeps it, and send the goal {action}"
    return warning(sensor, "its pose is not calibrated yet", fix)


def _markers(rig: ExpectedRig, survey: GraphSurvey) -> Finding:
    messages = survey.streams["markers"].messages
    try:
        scale = rig.setting("ball_tracker", "marker_scale")
        most = max(len(marker_points(message, scale)) for message in messages)
    except InputError as fault:
        return error("markers", str(fault), "correct that in the driver or in its profile")
    frame = rig.setting("ball_tracker", "marker_frame") or messages[-1].header.frame_id
    juggles = "juggle_controller" in rig.parameters
    if juggles and frame.strip("/") in ("", "world"):
        fix = "set marker_frame, as the driver profile motion_capture_tracking does"
        return error("markers", f"their frame is {frame!r}, so it cannot be calibrated", fix)
    if not most:
        return warning("markers", "none is seen", "put a ball in view; stream unlabelled markers")
    if juggles:
        file = rig.setting("juggle_controller", "calibration.file")
        return _saved("markers", file, survey, frame)
    return _place(rig, survey, "markers", frame)


def _cause(fault: InputError, camera: str) -> str:
    return str(fault).removeprefix(f"{camera}: ")
