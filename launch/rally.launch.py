"""Two robots, or one and a simulated player, in a rally."""

from launch import LaunchDescription

from eyehand.graphs.rally import graph
from eyehand.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """Return the graph in the namespaces `near` and `far`."""
    return describe(
        graph,
        hits="The simulator's referee stops at this many hits.",
        opponent="robot, or human for a simulated player.",
        far_robot="The second robot's name or profile, if it is not like the first.",
        camera="points takes ball candidates as they are; images also runs the detector.",
        pairs="The camera pairs: both, hung or head.",
        controller="The balance controller: off, impedance, zmp or full.",
        footwork="Whether a humanoid stands wide, shifts and steps to the ball: true or false.",
    )
