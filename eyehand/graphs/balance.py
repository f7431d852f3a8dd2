"""Balance alone: a humanoid that stands through practice strokes or a push."""

from typing import Literal

from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given


def calibrations(namespace: str = "") -> tuple[StartingGoal, ...]:
    """Return the goals by which a standing humanoid measures its sensors and its sway."""
    actions = ("calibrate_sensors", "calibrate_sway")
    return tuple(StartingGoal(action, "Calibrate", namespace=namespace) for action in actions)


def graph(
    robot: str = "humanoid",
    *,
    test: Literal["strokes", "push"] = "strokes",
    controller: Literal["off", "impedance", "zmp", "full"] | None = None,
    strokes: int = 0,
    force: float | None = None,
    ramp: float | None = None,
    hold: float | None = None,
    direction: float | None = None,
    footwork: bool | None = None,
) -> Graph:
    """Return the graph. What is None is left to the robot's profile and the user's file."""
    played = {"strokes": strokes if test == "strokes" else 0}
    push = given(force=force, ramp=ramp, hold=hold, direction_deg=direction)
    trial = {"test": test, "push": push, **played}
    law = given(controller=controller, footwork=footwork)
    return Graph(
        "balance",
        robot,
        nodes=(
            NodeSpec("balance_control.nodes.stroke_player", options=played),
            NodeSpec("balance_control.nodes.zmp_estimator"),
            NodeSpec("balance_control.nodes.balance_controller", options=law),
            NodeSpec("eyehand_core.nodes.safety_guard"),
        ),
        simulator=NodeSpec("eyehand_sim.nodes.balance_simulator", options=trial),
        calibrations=calibrations(),
    )
