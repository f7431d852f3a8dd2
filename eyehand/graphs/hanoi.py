"""The Tower of Hanoi: camera -> perception -> sequencer -> mover -> guard."""

from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given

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
    toy_option = given(toy=toy or None)
    names = {"toy": "board"}
    nodes = [
        NodeSpec(f"hanoi_planner.nodes.{name}", options=toy_option, option_names=names)
        for name in NODES
    ]
    scenario = given(start=start, goal=goal, disturbance=disturbance or None)
    simulator = NodeSpec(
        "eyehand_sim.nodes.hanoi_simulator", options=toy_option | scenario, option_names=names
    )
    calibrations = (StartingGoal("calibrate_hand_eye", "CalibrateHandEye"),) if calibrate else ()
    solve = StartingGoal("solve_hanoi", "SolveHanoi", {"goal_peg": goal, "disks": len(start)})
    guard = NodeSpec("eyehand_core.nodes.safety_guard")
    goals = (*calibrations, solve)
    return Graph("hanoi", robot, (*nodes, guard), simulator, goals, calibrations=calibrations)
