"""Calibrations as files: ROS's camera YAML, and a transform as tf has it."""

from pathlib import Path

from eyehand_core.arrays import Array
from eyehand_core.camera import camera_yaml
from eyehand_core.files import atomic_write, make_folder
from eyehand_core.geometry import xyzw_of
from eyehand_core.poses import SavedPose
from stereo_vision.calibrate.bundle import StereoCalibration
from stereo_vision.calibrate.fitting import Residuals


def transform_yaml(child_to_parent: Array, parent: str, child: str, residuals: Residuals) -> str:
    """Return the document of one fixed transform."""
    return SavedPose.of(child_to_parent, parent, child, residuals.rms).text()


def publisher_command(child_to_parent: Array, parent: str, child: str) -> str:
    """Return the stock command that puts the transform on `tf_static`."""
    values = (*child_to_parent[:3, 3], *xyzw_of(child_to_parent))
    names = ("x", "y", "z", "qx", "qy", "qz", "qw")
    pose = " ".join(f"--{name} {value:.6f}" for name, value in zip(names, values, strict=True))
    frames = f"--frame-id {parent} --child-frame-id {child}"
    return f"ros2 run tf2_ros static_transform_publisher {pose} {frames}"


def save_stereo(result: StereoCalibration, folder: Path, frames: tuple[str, str]) -> None:
    """Write left.yaml, right.yaml and right_in_left.yaml. None changes until all are drafted."""
    make_folder(folder)
    with (
        atomic_write(folder / "left.yaml") as left,
        atomic_write(folder / "right.yaml") as right,
        atomic_write(folder / "right_in_left.yaml") as between,
    ):
        left.write_text(camera_yaml(result.left))
        right.write_text(camera_yaml(result.right))
        between.write_text(transform_yaml(result.right_to_left, *frames, result.residuals))
