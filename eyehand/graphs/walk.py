"""Walking: a humanoid whose balance controller takes goals and velocities."""

import math
from typing import Literal

from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given
from eyehand_core.errors import InputError

FARTHEST = 100.0  # m


def graph(
    robot: str = "humanoid",
    *,
    to: tuple[float, float, float] | None = None,
    floor: Literal["flat", "uneven"] | None = None,
    controller: Literal["off", "full"] | None = None,
) -> Graph:
    """Return the graph. `to` is a goal from the start pose: x and y in metres, yaw in degrees."""
    goals: tuple[StartingGoal, ...] = ()
    if to:
        x, y, yaw_deg = map(float, to)
        if not (math.hypot(x, y) <= FARTHEST and math.isfinite(yaw_deg)):
            raise InputError(
                f"the goal {x:g} {y:g} {yaw_deg:g} must be finite, and within {FARTHEST:g} m"
            )
        to = x, y, math.remainder(yaw_deg, 360)
        pose = {"x": x, "y": y, "yaw": math.radians(to[2]), "relative": True}
        goals = (StartingGoal("walk", "Walk", pose),)
    return Graph(
        "walk",
        robot,
        nodes=(
            NodeSpec("balance_control.nodes.stroke_player"),
            NodeSpec("balance_control.nodes.zmp_estimator"),
            NodeSpec(
                "balance_control.nodes.balance_controller",
                {"walking": True},
                options=given(controller=controller),
            ),
            NodeSpec("eyehand_core.nodes.safety_guard"),
        ),
        simulator=NodeSpec("eyehand_sim.nodes.walk_simulator", options=given(to=to, floor=floor)),
        goals=goals,
    )
