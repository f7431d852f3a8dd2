"""A humanoid or an arm that returns table-tennis shots."""

from launch import LaunchDescription

from eyehand.graphs.table_tennis import graph
from eyehand.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """Return the graph."""
    return describe(
        graph,
        shots="How many shots the simulator sends; a whole file, or else 20, unless given.",
        shots_file="A CSV file of shots, in place of the built-in launcher.",
        serves="The file holds serves.",
        camera="points takes ball candidates as they are; images also runs the detector.",
        pairs="The camera pairs: both, hung or head.",
        controller="The balance controller: off, impedance, zmp or full.",
        target="Where the returns should land: x and y in metres.",
        pace="The returns' mean speed over the table, in m/s; 0 leaves it to the planner.",
        spin="Their topspin in rad/s. Backspin is negative, and 0 is a flat hit.",
        sidespin="Their sidespin in rad/s. Positive curves them to the left.",
        drill="A YAML list of shots to play in turn.",
        footwork="Whether a humanoid stands wide, shifts and steps to the ball: true or false.",
    )
