"""A graph that starts from a lab's saved calibrations."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from eyehand.drivers.profile import merged
from eyehand.runtime.graph import Graph, NodeSpec
from eyehand_core.camera import optical_frame
from eyehand_core.errors import InputError
from eyehand_core.poses import find_poses

PUBLISHER = "eyehand.nodes.calibration_publisher"
HANOI_CAMERA = optical_frame("camera")


def calibrated(graph: Graph, folder: Path) -> Graph:
    """Return the graph with the folder's poses on `tf_static`, and its own calibrations kept there.

    A robot in a namespace has the folder of that name inside `folder`.
    """
    nodes = []
    for namespace in dict.fromkeys(node.namespace for node in graph.nodes):
        own = [node for node in graph.nodes if node.namespace == namespace]
        files = {pose.child: path for path, pose in find_poses(folder / namespace).items()}
        hanoi_camera = files.pop(HANOI_CAMERA, folder / namespace / "camera_in_world.yaml")
        kept: dict[str, dict[str, Any]] = {
            "hanoi_perception": {"calibration_file": str(hanoi_camera)},
            "juggle_controller": {
                "calibration": {"file": str(folder / namespace / "markers.yaml")}
            },
        }
        nodes += [replace(n, parameters=merged(n.parameters, kept.get(n.name, {}))) for n in own]
        if files:
            paths = {"files": [str(path) for path in files.values()]}
            nodes.append(NodeSpec(PUBLISHER, paths, namespace=namespace))
        elif not any(node.name in kept for node in own):
            raise InputError(
                f"{folder / namespace} holds no camera's pose; `eyehand calibrate table` writes one"
            )
    return replace(graph, nodes=tuple(nodes))
