"""What a bag says about the run that made it."""

from collections.abc import Mapping
from typing import Any

import msgspec

from eyehand.runtime.graph import Graph
from eyehand_core.robot import load_robot

FORMAT = 1
RUN_TOPIC = "/eyehand/run"


class RecordedRobot(msgspec.Struct, frozen=True):
    """A robot, complete enough to be rebuilt without its files."""

    name: str
    profile: str
    """The profile's YAML text."""
    urdf: str
    """With xacro expanded, and the profile's frames and locked joints applied."""


class RunRecord(msgspec.Struct, frozen=True):
    """Stored as JSON in a bag's first message, which survives even if the bag is cut off."""

    format: int
    task: str
    simulated: bool
    robot: RecordedRobot | None
    parameters: Mapping[str, Mapping[str, Any]]
    """Every parameter of every node at the start, by the node's path."""
    lock_step: bool = False
    """Whether it holds every message, in the order of publication."""


def describe_run(
    graph: Graph, parameters: Mapping[str, Mapping[str, Any]], *, simulated: bool
) -> RunRecord:
    """Describe a graph that is about to start with these parameters."""
    recorded = None
    if graph.robot:
        robot = load_robot(graph.robot)
        recorded = RecordedRobot(robot.name, robot.path.read_text("utf-8-sig"), robot.urdf)
    return RunRecord(FORMAT, graph.task, simulated, recorded, parameters)
