"""A rally: the robot in `near` begins, against another in `far` or a simulated player."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from eyehand.graphs.table_tennis import (
    DEFAULT_TARGET,
    CameraMode,
    CameraPairs,
    Controller,
    calibrations,
    check_controller,
    check_footwork,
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
    footwork: bool = False,
) -> Graph:
    """Return the graph. Each robot draws its aims from a stream of its own, after `aim_seed`.

    The far robot is like the near one unless it is given. A near one with a cup serves.
    """
    robots = robots_by_end(robot, opponent, far_robot)
    aims = {"target": list(DEFAULT_TARGET), "spread": list(SPREAD)}
    serves = bool(load_robot(robot).section("table_tennis", PlayerProfile).cup)
    goals = tuple(
        StartingGoal("play", "Play", aims | {"serve": serves and end == "near"}, namespace=end)
        for end in robots
    )
    options = given(
        hits=hits, opponent=opponent, far_robot=profile_path(far_robot), footwork=footwork or None
    )
    simulator = NodeSpec(
        "eyehand_sim.nodes.rally_simulator", options=options | simulated_cameras(camera, pairs)
    )
    nodes = players(robots, camera, pairs, controller, aim_seed, footwork=footwork)
    return Graph("rally", robot, nodes, simulator, goals, calibrations=calibrations_of(robots))


def robots_by_end(robot: str, opponent: str, far_robot: str | None) -> dict[str, str]:
    """Return the robot of each namespace. A human opponent has none."""
    if opponent != "human":
        return {"near": robot, "far": far_robot or robot}
    if far_robot:
        raise InputError(f"the far robot is {far_robot}, but the opponent is {opponent}")
    return {"near": robot}


def profile_path(robot: str | None) -> str | None:
    """Return the absolute path of a robot's profile, if there is a robot."""
    return str(load_robot(robot).path) if robot else None


def seed_of(end: str, seed: int) -> int:
    """Return the seed of one end's own stream."""
    return (2 * seed + (end == "far")) % (LARGEST_INTEGER + 1)


def players(
    robots: Mapping[str, str],
    camera: CameraMode,
    pairs: CameraPairs,
    controller: Controller | None,
    seed: int,
    *,
    footwork: bool = False,
) -> tuple[NodeSpec, ...]:
    """Return the nodes of the robot at each end."""
    check_controller(controller, *robots.values())
    if footwork:
        check_footwork(controller, *robots.values())
    nodes: list[NodeSpec] = []
    for end, name in robots.items():
        own = player(name, camera, pairs, controller, end, seed_of(end, seed), footwork=footwork)
        nodes += own if name == robots["near"] else [replace(node, robot=name) for node in own]
    return tuple(nodes)


def calibrations_of(robots: Mapping[str, str]) -> tuple[StartingGoal, ...]:
    """Return the calibrations of the robot at each end."""
    return tuple(goal for end, name in robots.items() for goal in calibrations(end, name))
