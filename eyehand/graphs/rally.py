"""A rally: the robot in `near` serves, to another in `far` or to a simulated player."""

from typing import Literal

from eyehand.graphs.table_tennis import (
    DEFAULT_TARGET,
    CameraMode,
    CameraPairs,
    Controller,
    calibrations,
    player,
    simulated_cameras,
)
from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given
from eyehand.runtime.layers import LARGEST_INTEGER

Opponent = Literal["robot", "human"]
# The sides, in metres, of the rectangle around the target from which each aim is drawn.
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
    nodes: list[NodeSpec] = []
    for index, end in enumerate(ends):
        seed = (2 * aim_seed + index) % (LARGEST_INTEGER + 1)
        nodes += player(robot, camera, pairs, controller, end, seed)
    options = given(hits=hits, opponent=opponent) | simulated_cameras(camera, pairs)
    goals = [
        StartingGoal("play", "Play", aims | {"serve": end == "near"}, namespace=end) for end in ends
    ]
    simulator = NodeSpec("eyehand_sim.nodes.rally_simulator", options=options)
    measures = tuple(goal for end in ends for goal in calibrations(end))
    return Graph("rally", robot, tuple(nodes), simulator, tuple(goals), calibrations=measures)
