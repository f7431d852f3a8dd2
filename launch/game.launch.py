"""A game to 11 between two robots, or one and a person."""

from launch import LaunchDescription

from eyehand.graphs.game import graph
from eyehand.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """Return the graph in the namespaces `near` and `far`."""
    return describe(
        graph,
        style="The near robot's tactics: attack or steady.",
        opponent="robot, which attacks; steady; or human, who is simulated if the robot is.",
        far_robot="The second robot's name or profile, if it is not like the first.",
        serves_file="A CSV of the serves that the simulator makes for a human or an arm.",
        camera="points takes ball candidates as they are; images also runs the detector.",
        pairs="The camera pairs: both, hung or head.",
        controller="The balance controller: off, impedance, zmp or full.",
        footwork="Whether a humanoid stands wide, shifts and steps to the ball: true or false.",
    )
