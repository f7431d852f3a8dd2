"""Walking: a humanoid whose balance controller takes goals and velocities."""

import math
from typing import Literal

from eyehand.graphs.balance import calibrations
from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given
from eyehand_core.errors import InputError

# The farthest goal, in metres. One beyond it is surely in other units.
FARTHEST = 100.0


def graph(
    robot: str = "humanoid",
    *,
    to: tuple[float, float, float] | None = None,
    floor: Literal["flat", "uneven"] | None = None,
    controller: Literal["off", "full"] | None = None,
    gait: Literal["steady", "fast"] | None = None,
) -> Graph:
    """Return the graph. `to` is a goal from the start pose: x and y in metres, yaw in degrees."""
    goals: tuple[StartingGoal, ...] = ()
    if to:
        x, y, yaw_deg = map(float, to)
        if not (math.hypot(x, y) <= FARTHEST and math.isfinite(yaw_deg)):
            raise InputError(
                f"the goal {x:g} {y:g} {yaw_deg:g} must be finite, and within {FARTHEST:g} m"
            )
        yaw_deg = math.remainder(yaw_deg, 360)
        to = (x, y, yaw_deg)
        pose = {"x": x, "y": y, "yaw": math.radians(yaw_deg), "relative": True}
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
                options=given(controller=controller, fast=gait and gait == "fast"),
            ),
            NodeSpec("eyehand_core.nodes.safety_guard"),
        ),
        simulator=NodeSpec("eyehand_sim.nodes.walk_simulator", options=given(to=to, floor=floor)),
        goals=goals,
        calibrations=calibrations(),
    )
