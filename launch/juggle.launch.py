"""Juggling on the delta robot."""

from launch import LaunchDescription

from eyehand.graphs.juggle import graph
from eyehand.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """Return the graph."""
    return describe(
        graph,
        balls="How many balls the simulator drops; one unless given.",
        bounces="With autostart, stop after this many; 0 plays on.",
        apex="How high the balls fly, in metres; 0.5 unless given.",
        separation="Aim this many metres from the other ball, and do not optimise.",
        calibrate="With autostart, calibrate first; false uses the saved calibration.",
    )
