"""The Tower of Hanoi: calibrate the camera, then solve the puzzle."""

from launch import LaunchDescription

from eyehand.graphs.hanoi import graph
from eyehand.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """Describe the graph."""
    return describe(
        graph,
        toy="pegs, pads, or your own toy's file.",
        start="Each disk's peg in the simulator, smallest first; one letter for each disk.",
        goal="The peg to end on.",
        disturbance="What goes wrong in the simulator, such as slip.",
        calibrate="With autostart, calibrate first; false uses the saved calibration.",
    )
