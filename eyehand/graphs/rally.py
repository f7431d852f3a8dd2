"""A rally: the robot in `near` begins, against another in `far` or a simulated player."""

from dataclasses import replace
from typing import Literal

from eyehand.graphs.table_tennis import (
    DEFAULT_TARGET,
    CameraMode,
    CameraPairs,
    Controller,
    calibrations,
    check_controller,
    player,
    simulated_cameras,
)
from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given
from eyehand_core.errors import InputError
from eyehand_core.robot import load_robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.settings import LARGEST_INTEGER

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
    far_robot: str | None = None,
) -> Graph:
    """Return the graph. Each robot draws its aims from a stream of its own, after `aim_seed`.

    The far robot is like the near one unless it is given. A near one with a cup serves.
    """
    if far_robot and opponent != "robot":
        raise InputError(f"the far robot is {far_robot}, but the opponent is {opponent}")
    robots = {"near": robot, "far": far_robot or robot} if opponent == "robot" else {"near": robot}
    check_controller(controller, *robots.values())
    aims = {"target": list(DEFAULT_TARGET), "spread": list(SPREAD)}
    serves = bool(load_robot(robot).section("table_tennis", PlayerProfile).cup)
    nodes: list[NodeSpec] = []
    goals = []
    for index, (end, name) in enumerate(robots.items()):
        seed = (2 * aim_seed + index) % (LARGEST_INTEGER + 1)
        own = player(name, camera, pairs, controller, end, seed)
        nodes += own if name == robot else [replace(node, robot=name) for node in own]
        fields = aims | {"serve": serves and end == "near"}
        goals.append(StartingGoal("play", "Play", fields, namespace=end))
    far_path = far_robot and str(load_robot(far_robot).path)
    options = given(hits=hits, opponent=opponent, far_robot=far_path)
    simulator = NodeSpec(
        "eyehand_sim.nodes.rally_simulator", options=options | simulated_cameras(camera, pairs)
    )
    measures = tuple(goal for end, name in robots.items() for goal in calibrations(end, name))
    return Graph("rally", robot, tuple(nodes), simulator, tuple(goals), calibrations=measures)
