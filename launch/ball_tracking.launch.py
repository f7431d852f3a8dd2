"""Cameras to prediction, with no robot."""

from launch import LaunchDescription

from eyehand.graphs.ball_tracking import graph
from eyehand.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """Return the graph."""
    return describe(
        graph,
        camera="images runs the detector; points takes ball candidates as they are.",
        pair="The stereo pair's namespace, which holds left/ and right/.",
        ball_color="white or orange.",
        model="A ball model from `eyehand fit`, in place of the standard one.",
        shots="How many shots the simulator sends; without end unless given.",
        shots_file="A CSV file of shots, in place of the built-in launcher.",
    )
