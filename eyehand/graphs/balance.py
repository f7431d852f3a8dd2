"""Balance alone: a humanoid that stands through practice strokes or a push."""

from typing import Any

from eyehand.graph import Graph, NodeSpec


def graph(
    robot: str = "humanoid",
    *,
    test: str = "strokes",
    controller: str | None = None,
    strokes: int = 1,
    force: float | None = None,
    ramp: float | None = None,
) -> Graph:
    """Return the graph. What is None is left to the robot's profile and the user's file."""
    played = {"strokes": strokes if test == "strokes" else 0}
    trial = {"test": test, "push": _given(force=force, ramp=ramp), **played}
    return Graph(
        "balance",
        robot,
        nodes=(
            NodeSpec("balance_control.nodes.stroke_player", options=played),
            NodeSpec("balance_control.nodes.zmp_estimator"),
            NodeSpec(
                "balance_control.nodes.balance_controller", options=_given(controller=controller)
            ),
            NodeSpec("eyehand_core.nodes.safety_guard"),
        ),
        simulator=NodeSpec("eyehand_sim.nodes.balance_simulator", options=trial),
    )


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
