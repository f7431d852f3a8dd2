"""Walking, for either humanoid: `ros2 launch eyehand walk.launch.py to:="1 0.5 90"`."""

from launch import LaunchDescription

from eyehand.graphs.walk import graph
from eyehand.launching.description import describe


def generate_launch_description() -> LaunchDescription:
    """Start the estimator, the walking balance controller and the guard."""
    return describe(
        graph,
        to="A goal from the start pose: X Y YAW_DEG. Without it, send `walk` goals or `cmd_vel`.",
        floor="The simulated floor: flat or uneven.",
        controller="full, or off to walk without feedback.",
        gait="steady, or fast.",
    )
