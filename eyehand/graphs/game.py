"""A game to 11: the robot in `near` against another in `far`, or against a simulated player."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from eyehand.graphs.rally import calibrations_of, players, profile_path, robots_by_end, seed_of
from eyehand.graphs.table_tennis import CameraMode, CameraPairs, Controller, simulated_cameras
from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given

Style = Literal["attack", "steady"]
GameOpponent = Literal["robot", "steady", "human"]
# The next serve is due within 6 s, and a toss that is left loses the point.
TOSS = {"wait": 0.5, "attempts": 1}


def graph(
    robot: str = "humanoid",
    *,
    style: Style | None = None,
    opponent: GameOpponent = "robot",
    camera: CameraMode = "points",
    pairs: CameraPairs = "both",
    controller: Controller | None = None,
    tactics_seed: int = 0,
    far_robot: str | None = None,
    serves_file: Path | None = None,
    footwork: bool = False,
) -> Graph:
    """Return the graph. The umpire watches through the near robot's cameras.

    `style` is the near robot's. The far one attacks, unless the opponent is `steady`.
    """
    robots = robots_by_end(robot, opponent, far_robot)
    nodes = [
        replace(node, parameters={**node.parameters, "toss": TOSS})
        if node.name == "stroke_planner"
        else node
        for node in players(robots, camera, pairs, controller, tactics_seed, footwork=footwork)
    ]
    nodes.append(NodeSpec("stereo_vision.nodes.umpire", {"robots": list(robots)}, namespace="near"))
    styles = {"near": style, "far": "steady" if opponent == "steady" else None}
    for end in robots:
        parameters = {"end": end, "score_topic": "/near/score", "seed": seed_of(end, tactics_seed)}
        options = given(style=styles[end])
        nodes.append(NodeSpec("paddle_mpc.nodes.tactician", parameters, options, namespace=end))
    options = given(
        opponent="human" if opponent == "human" else "robot",
        far_robot=profile_path(far_robot),
        footwork=footwork or None,
        serves_file=serves_file and str(serves_file.absolute()),
    )
    simulator = NodeSpec(
        "eyehand_sim.nodes.game_simulator", options=options | simulated_cameras(camera, pairs)
    )
    goals = tuple(StartingGoal("play", "Play", namespace=end) for end in robots)
    return Graph(
        "game", robot, tuple(nodes), simulator, goals, calibrations=calibrations_of(robots)
    )
