"""A calibration folder, as the cameras of some videos."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from eyehand.videos.sources import VideoSource
from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, camera_yaml, load_camera, optical_frame, stereo_pose
from eyehand_core.errors import InputError, Report
from eyehand_core.files import atomic_write, make_folder
from eyehand_core.geometry import WORLD
from eyehand_core.poses import SavedPose, calibration_files
from eyehand_core.registration import invert

if TYPE_CHECKING:
    from stereo_vision.videos.table_calibration import MarkedCamera

PAIR = ("left", "right")  # as `eyehand calibrate stereo` names its cameras


class RigFolder:
    """Holds `NAME.yaml` and `NAME_in_world.yaml` for each camera; a pair needs only one pose."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, Path] = {}
        for path in calibration_files(folder):
            self._files.setdefault(path.stem.casefold(), path)

    def camera_names(self, sources: Sequence[VideoSource], report: Report) -> list[str]:
        """Return the camera of each video: that of its name, or else left and then right."""
        names = [source.name.casefold() for source in sources]
        is_pair = len(names) == len(PAIR) and all(name in self._files for name in PAIR)
        if is_pair and not any(name in self._files for name in names):
            report(
                f"{sources[0].path} is taken to be the left camera's, {sources[1].path} the right's"
            )
            return list(PAIR)
        return names

    def lens(self, name: str) -> CameraModel:
        """Return a camera's lens."""
        if name.casefold() not in self._files:
            raise InputError(f"{self._folder} has no {name}.yaml: name each video after its camera")
        return load_camera(self._files[name.casefold()])

    def pose(self, name: str) -> Array:
        """Return a camera's pose in `world`."""
        own = self._saved_pose(name)
        if own is not None:
            return own
        left, right = PAIR
        other = self._saved_pose(left if name == right else right) if name in PAIR else None
        if other is None:
            raise InputError(
                f"{self._folder} has no {name}_in_world.yaml: run `eyehand calibrate corners` or "
                "`eyehand calibrate table`"
            )
        between = self._files.get(f"{right}_in_{left}")
        right_to_left = (
            SavedPose.load(between).child_to_parent
            if between
            else stereo_pose(self.lens(left), self.lens(right))
        )
        return other @ (right_to_left if name == right else invert(right_to_left))

    def _saved_pose(self, name: str) -> Array | None:
        path = self._files.get(f"{name}_in_{WORLD}")
        if path is None:
            return None
        pose = SavedPose.load(path)
        if pose.parent != WORLD:
            raise InputError(f"{path}: its parent is {pose.parent!r}, and must be {WORLD!r}")
        return pose.child_to_parent


def as_calibrated(source: VideoSource, lens: CameraModel) -> VideoSource:
    """Return the source with its frames turned as they were when the lens was calibrated."""
    if source.video is None:
        return source
    for video in (source.video, replace(source.video, upright=False)):
        if video.size == (lens.width, lens.height):
            if source.is_table and not video.upright:
                break  # `detect` turned the frames.
            return replace(source, video=video)
    width, height = source.video.size
    raise InputError(
        f"{source.video.path} is {width} x {height}, but {lens.name} is for "
        f"{lens.width} x {lens.height}"
    )


def save_rig(folder: Path, cameras: Sequence[MarkedCamera]) -> None:
    """Write each camera's lens and pose. None changes until all are drafted."""
    make_folder(folder)
    with ExitStack() as drafts:
        for marked in cameras:
            camera = marked.camera
            name = camera.name
            residual = marked.marks.residual(camera)
            pose = SavedPose.of(camera.camera_to_world, WORLD, optical_frame(name), residual)
            texts = {f"{name}_in_{WORLD}.yaml": pose.text()}
            lens_file = folder / f"{name}.yaml"
            if Path(camera.lens.name).resolve() != lens_file.resolve():  # not the user's own
                texts[lens_file.name] = camera_yaml(replace(camera.lens, name=name))
            for file_name, text in texts.items():
                drafts.enter_context(atomic_write(folder / file_name)).write_text(text, "utf-8")
