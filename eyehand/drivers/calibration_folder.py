"""A graph whose nodes keep what they measure in one folder."""

from dataclasses import replace
from pathlib import Path

from eyehand.drivers.calibration import calibrated
from eyehand.runtime.graph import Graph, NodeSpec
from eyehand_core.files import make_folder
from eyehand_core.poses import calibration_files

# The nodes that find their sensor's pose themselves.
POSE_FINDERS = ("hanoi_perception", "juggle_controller")
# The node that needs cameras whose poses were found with a printed board.
CAMERA_USER = "trajectory_predictor"


def with_calibration_folder(graph: Graph, folder: Path, *, simulated: bool) -> Graph:
    """Return the graph with each node's `calibration_file`, and a real rig's poses, in `folder`.

    A robot in a namespace has the folder of that name inside it. A simulation makes the folders,
    and first does the calibrations that they lack.
    """
    folder = folder.expanduser().absolute()
    for namespace in {node.namespace for node in graph.nodes}:
        if simulated:
            make_folder(folder / namespace)
        calibration_files(folder / namespace)
    graph = replace(
        graph,
        nodes=tuple(_with_own_file(node, folder) for node in graph.nodes),
        calibrating=graph.calibrating or simulated,
        calibration_folder=folder,
    )
    pose_readers = POSE_FINDERS if simulated else (*POSE_FINDERS, CAMERA_USER)
    reads_poses = any(node.name in pose_readers for node in graph.nodes)
    return calibrated(graph, folder) if reads_poses else graph


def _with_own_file(node: NodeSpec, folder: Path) -> NodeSpec:
    if not hasattr(node.load().Parameters, "calibration_file"):
        return node
    name = "delays" if node.name == "safety_guard" else node.name
    file = folder / node.namespace / f"{name}.yaml"
    return replace(node, parameters={**node.parameters, "calibration_file": str(file)})
