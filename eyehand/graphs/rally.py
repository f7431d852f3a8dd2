"""A rally: the robot in `near` serves, to another in `far` or to a simulated player."""

from typing import Literal

from eyehand.graphs.table_tennis import (
    DEFAULT_TARGET,
    CameraMode,
    CameraPairs,
    Controller,
    player,
    simulated_cameras,
)
from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given

Opponent = Literal["robot", "human"]
SPREAD = (0.6, 0.6)


def graph(
    robot: str = "humanoid",
    *,
    hits: int | None = None,
    opponent: Opponent = "robot",
    camera: CameraMode = "points",
    pairs: CameraPairs = "both",
    controller: Controller | None = None,
    aim_seed: int = 0,
) -> Graph:
    """Return the graph. Each robot draws its aims from a stream of its own, after `aim_seed`."""
    ends = ["near", "far"] if opponent == "robot" else ["near"]
    aims = {"target": list(DEFAULT_TARGET), "spread": list(SPREAD)}
    nodes = [
        node
        for index, end in enumerate(ends)
        for node in player(robot, camera, pairs, controller, end, 2 * aim_seed + index)
    ]
    options = given(hits=hits, opponent=opponent) | simulated_cameras(camera, pairs)
    goals = [
        StartingGoal("play", "Play", aims | {"serve": end == "near"}, namespace=end) for end in ends
    ]
    simulator = NodeSpec("eyehand_sim.nodes.rally_simulator", options=options)
    return Graph("rally", robot, tuple(nodes), simulator, tuple(goals))
