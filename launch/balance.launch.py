"""Balance alone, for either humanoid: `ros2 launch eyehand balance.launch.py robot:=ishuro`."""

from launch import LaunchDescription

from eyehand.graphs.balance import graph
from eyehand.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """Start the estimator, the controller, the guard and a player of practice strokes."""
    return describe(
        graph,
        controller="The balance law: off, impedance, zmp or full.",
        strokes="How many practice strokes to play once the guard is armed.",
        test="What disturbs the simulated robot: strokes or push.",
        force="The simulated push, N.",
        ramp="The simulated push's rise, s.",
        hold="How long the simulated push holds, s.",
        direction="The simulated push's direction, deg: 0 is forward, 90 to the left.",
        footwork="Whether the robot may step to stay up: true or false.",
    )
