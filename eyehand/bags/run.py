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
    far_robot: RecordedRobot | None = None
    """The robot in the namespace `far`, if it is another."""


def describe_run(
    graph: Graph, parameters: Mapping[str, Mapping[str, Any]], *, simulated: bool
) -> RunRecord:
    """Describe a graph that is about to start with these parameters."""
    robot = _recorded(graph.robot)
    far_robot = _recorded(graph.far_robot)
    return RunRecord(FORMAT, graph.task, simulated, robot, parameters, far_robot=far_robot)


def _recorded(name: str | None) -> RecordedRobot | None:
    if not name:
        return None
    robot = load_robot(name)
    return RecordedRobot(robot.name, robot.path.read_text("utf-8-sig"), robot.urdf)
