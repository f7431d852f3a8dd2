"""A graph that starts from a lab's saved calibrations."""

from collections.abc import Iterable, Mapping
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
        nodes += _calibrated_nodes(own, namespace, folder / namespace)
    return replace(graph, nodes=tuple(nodes))


def _calibrated_nodes(nodes: list[NodeSpec], namespace: str, folder: Path) -> list[NodeSpec]:
    """Return one robot's nodes, and a publisher of the poses that none of them reads itself."""
    files = {pose.child: path for path, pose in find_poses(folder).items()}
    hanoi_camera = files.pop(HANOI_CAMERA, folder / "camera_in_world.yaml")
    readers: dict[str, dict[str, Any]] = {
        "hanoi_perception": {"calibration_file": str(hanoi_camera)},
        "juggle_controller": {"calibration": {"file": str(folder / "markers.yaml")}},
    }
    result = with_parameters(nodes, readers)
    if files:
        paths = [str(path) for path in files.values()]
        result.append(NodeSpec(PUBLISHER, {"files": paths}, namespace=namespace))
    elif not any(node.name in readers for node in nodes):
        raise InputError(f"{folder} holds no camera's pose; `eyehand calibrate table` writes one")
    return result


def with_parameters(
    nodes: Iterable[NodeSpec], by_name: Mapping[str, Mapping[str, Any]]
) -> list[NodeSpec]:
    """Return the nodes, each with the parameters under its name laid over its own."""
    return [
        replace(node, parameters=merged(node.parameters, by_name.get(node.name, {})))
        for node in nodes
    ]
