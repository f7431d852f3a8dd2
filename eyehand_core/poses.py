"""A calibrated pose as a file, and a lab's folder of them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.settings import NonNegative, Vector3, parse, read_yaml

MOST_FILES = 200


@dataclass(frozen=True, kw_only=True)
class SavedPose:
    """The pose of the frame `child` in the frame `parent`."""

    format: Literal[1] = 1
    parent: str
    child: str
    translation: Vector3
    rotation_xyzw: tuple[float, float, float, float]
    residual_px: NonNegative = 0.0

    def __post_init__(self) -> None:
        if not self.parent or not self.child or self.parent == self.child:
            raise InputError("parent and child must name two frames")
        if abs(np.linalg.norm(self.rotation_xyzw) - 1.0) > 0.01:
            raise InputError(f"rotation_xyzw is {list(self.rotation_xyzw)}, not a unit quaternion")

    @classmethod
    def of(cls, child_to_parent: Array, parent: str, child: str, residual_px: float) -> "SavedPose":
        """Round a 4 x 4 pose to a micrometre."""
        turn = Rotation.from_matrix(child_to_parent[:3, :3]).as_quat()
        return cls(
            parent=parent,
            child=child,
            translation=tuple(child_to_parent[:3, 3].round(6).tolist()),
            rotation_xyzw=tuple(turn.round(9).tolist()),
            residual_px=round(float(residual_px), 3),
        )

    @classmethod
    def load(cls, path: Path) -> "SavedPose":
        """Read one file."""
        return parse(cls, read_yaml(path), path)

    @property
    def child_to_parent(self) -> Array:
        """The pose as a 4 x 4 matrix."""
        pose = np.eye(4)
        pose[:3, :3] = Rotation.from_quat(self.rotation_xyzw).as_matrix()
        pose[:3, 3] = self.translation
        return pose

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
    sources: dict[str, Path] = {}
    for path in calibration_files(folder):
        content = read_yaml(path)
        if not {"parent", "child", "rotation_xyzw"}.isdisjoint(content):
            pose = poses[path] = parse(SavedPose, content, path)
            if (other := sources.setdefault(pose.child, path)) != path:
                raise InputError(f"{other} and {path} both place {pose.child!r}; remove one")
    for path, pose in poses.items():
        frame = pose.parent
        for _ in poses:
            frame = poses[sources[frame]].parent if frame in sources else frame
        if frame in sources:
            raise InputError(f"{path}: the parents of {pose.child!r} run in a circle")
    return poses
