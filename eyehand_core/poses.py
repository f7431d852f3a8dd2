"""A calibrated pose as a file, and a lab's folder of them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml

from eyehand_core.arrays import Array
from eyehand_core.camera_formats import read_calibration_file
from eyehand_core.errors import InputError
from eyehand_core.geometry import pose_of, xyzw_of
from eyehand_core.settings import parse, read_yaml, within

MOST_FILES = 200
QUATERNION_TOLERANCE = 0.01  # of its length, which allows for one typed with two decimals

Coordinate = Annotated[float, within(-100.0, 100.0, "m")]


@dataclass(frozen=True, kw_only=True)
class SavedPose:
    """The pose of the frame `child` in the frame `parent`."""

    format: Literal[1] = 1
    """The version of this file's layout."""
    parent: str
    """The frame in which the pose is given."""
    child: str
    """The frame that it places."""
    translation: tuple[Coordinate, Coordinate, Coordinate]
    """The child's origin."""
    rotation_xyzw: tuple[float, float, float, float]
    """The child's orientation, as a unit quaternion."""
    residual_px: Annotated[float, within(0.0, 1000.0, "px")] = 0.0
    """The root-mean-square reprojection error of the calibration that gave the pose."""

    def __post_init__(self) -> None:
        if not self.parent or not self.child or self.parent == self.child:
            raise InputError("parent and child must name two frames")
        if abs(np.linalg.norm(self.rotation_xyzw) - 1.0) > QUATERNION_TOLERANCE:
            raise InputError(f"rotation_xyzw is {list(self.rotation_xyzw)}, not a unit quaternion")

    @classmethod
    def of(cls, child_to_parent: Array, parent: str, child: str, residual_px: float) -> "SavedPose":
        """Round a 4 x 4 pose to a micrometre."""
        return cls(
            parent=parent,
            child=child,
            translation=tuple(child_to_parent[:3, 3].round(6).tolist()),
            rotation_xyzw=tuple(xyzw_of(child_to_parent).round(9).tolist()),
            residual_px=round(float(residual_px), 3),
        )

    @classmethod
    def load(cls, path: Path) -> "SavedPose":
        """Read one file."""
        return parse(cls, read_yaml(path), path)

    @property
    def child_to_parent(self) -> Array:
        """The pose as a 4 x 4 matrix."""
        return pose_of(self.translation, self.rotation_xyzw)

    def text(self) -> str:
        """Return the file's content."""
        return yaml.safe_dump(asdict(self), sort_keys=False, default_flow_style=None)


def calibration_files(folder: Path) -> list[Path]:
    """Return the YAML files in a folder, and in the folders directly inside it."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder; make it, and keep the calibrations in it")
    found = [
        path
        for pattern in ("*.*", "*/*.*")
        for path in sorted(folder.glob(pattern))
        if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
    ]
    if len(found) > MOST_FILES:
        raise InputError(f"{folder}: more than the limit of {MOST_FILES} YAML files")
    return found


def find_poses(folder: Path) -> dict[Path, SavedPose]:
    """Return the poses among a folder's files, having checked that they make a tree."""
    poses: dict[Path, SavedPose] = {}
    for path in calibration_files(folder):
        content = read_calibration_file(path)
        is_pose = any(key in content for key in ("parent", "child", "rotation_xyzw"))
        if is_pose:
            poses[path] = parse(SavedPose, content, path)
    _check_tree(poses)
    return poses


def _check_tree(poses: dict[Path, SavedPose]) -> None:
    """Refuse a frame with two parents, and a frame that is its own ancestor."""
    placed_by: dict[str, Path] = {}
    for path, pose in poses.items():
        if pose.child in placed_by:
            other = placed_by[pose.child]
            raise InputError(f"{other} and {path} both place {pose.child!r}; remove one")
        placed_by[pose.child] = path
    parents = {pose.child: pose.parent for pose in poses.values()}
    for path, pose in poses.items():
        ancestor = pose.parent
        for _ in poses:  # In a tree, this many steps reach a root.
            ancestor = parents.get(ancestor, ancestor)
        if ancestor in parents:
            raise InputError(f"{path}: the parents of {pose.child!r} run in a circle")
