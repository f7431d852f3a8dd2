"""Calibration files for replayed nodes: the bag's own, or copies of the lab's."""

import shutil
from pathlib import Path
from typing import Any

from eyehand.bags.fields import xyz, xyzw
from eyehand.replay.rebuild import GUARD
from eyehand.replay.survey import BagSurvey
from eyehand.runtime.graph import NodeSpec
from eyehand_core.camera import optical_frame
from eyehand_core.geometry import WORLD
from eyehand_core.robot.state import TICK

CALIBRATION_FILES = {
    "juggle_controller": "calibration.file",
    "hanoi_perception": "calibration_file",
}
# A guard states its latency rounded up to a tick. One this much shorter gives the same commands.
_LATENCY_BEFORE_TICK_S = 0.006


def lend_calibration(name: str, parameters: dict[str, Any], found: BagSurvey, file: Path) -> bool:
    """Give a node a calibration file of its own, so that a replay never writes over a lab's.

    It holds the bag's calibration, or else a copy of the named file's if the bag does not show one
    being made. Return whether it holds any.
    """
    original = Path(parameters[CALIBRATION_FILES[name]]).expanduser()
    parameters[CALIBRATION_FILES[name]] = str(file)
    if name == "juggle_controller":
        frame = parameters.get("calibration.marker_frame") or found.marker_frame
    else:
        frame = optical_frame("camera")
    recorded = found.fixed_frames.get(frame)
    calibrates = any("/calibrate_" in topic for topic in found.goal_topics)
    if recorded and recorded.header.frame_id == WORLD:
        _save_calibration(name, frame, recorded.transform, file)
    elif original.is_file() and not calibrates:
        shutil.copyfile(original, file)
    return file.exists()


def lend_measurements(
    node: NodeSpec, parameters: dict[str, Any], found: BagSurvey, file: Path
) -> bool:
    """Give a node a copy of its `calibration_file`, unless the bag shows that being made.

    Return whether the node started from a file that is missing now.
    """
    original = Path(parameters["calibration_file"]).expanduser()
    parameters["calibration_file"] = str(file)
    if node.name == GUARD:
        # A guard that starts with no more than the usual delay has loaded nothing that matters.
        delay = found.command_delays.get(node.namespace, TICK)
        loaded = delay > TICK
        if loaded and not original.is_file():
            latency = max(parameters["command_latency"], delay - _LATENCY_BEFORE_TICK_S)
            parameters["command_latency"] = latency
    else:
        own = f"/{node.namespace}/calibrate_".replace("//", "/")
        loaded = not any(topic.startswith(own) for topic in found.goal_topics)
    if loaded and original.is_file():
        shutil.copyfile(original, file)
    return loaded and not file.exists()


def _save_calibration(node: str, frame: str, frame_to_world: Any, file: Path) -> None:
    """Write a recorded transform in the format that the node reads."""
    position = tuple(xyz(frame_to_world.translation).tolist())
    rotation = tuple(xyzw(frame_to_world.rotation).tolist())
    if node == "juggle_controller":
        from paddle_mpc.juggle.calibration import Calibration

        Calibration(frame, position, rotation, 0.0).save(file)
    else:
        from eyehand_core.poses import SavedPose

        pose = SavedPose(parent=WORLD, child=frame, translation=position, rotation_xyzw=rotation)
        file.write_text(pose.text(), "utf-8")
