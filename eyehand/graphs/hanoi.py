"""The Tower of Hanoi: camera -> perception -> sequencer -> mover -> guard."""

from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal

NODES = ("hanoi_perception", "hanoi_sequencer", "arm_mover")


def graph(
    robot: str = "iiwa14",
    toy: str | None = None,
    start: str = "AAA",
    goal: str = "C",
    disturbance: str | None = None,
    calibrate: bool = True,
) -> Graph:
    """Return the graph that calibrates the camera, and then solves the puzzle."""
    shared = {"toy": toy} if toy else {}
    scenario = {"start": start, "goal": goal} | (
        {"disturbance": disturbance} if disturbance else {}
    )
    return Graph(
        "hanoi",
        robot,
        nodes=(
            *(NodeSpec(f"hanoi_planner.nodes.{name}", options=shared) for name in NODES),
            NodeSpec("eyehand_core.nodes.safety_guard"),
        ),
        simulator=NodeSpec("eyehand_sim.nodes.hanoi_simulator", options=shared | scenario),
        goals=(
            *([StartingGoal("calibrate_hand_eye", "CalibrateHandEye")] if calibrate else []),
            StartingGoal("solve_hanoi", "SolveHanoi", {"goal_peg": goal, "disks": len(start)}),
        ),
    )
