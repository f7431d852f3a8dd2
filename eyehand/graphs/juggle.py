"""Juggling: markers, through the tracker and the controller, to forces on the delta robot."""

from eyehand.runtime.graph import Graph, NodeSpec, StartingGoal, given

# The tracker's parameters for motion-capture markers, with no cameras and no table.
TRACKER = {
    "cameras": [""],
    "markers": "pose_array",
    "table": False,
    "marker_noise": 0.0005,
    "spin_deviation": 15.0,
    "coast_time": 0.15,
    "fastest": 8.0,
    "await_marker_frame": True,
}


def graph(
    robot: str = "delta",
    balls: int | None = None,
    bounces: int = 0,
    apex: float | None = None,
    separation: float | None = None,
    calibrate: bool = True,
) -> Graph:
    """Return the graph, which calibrates and then plays until `bounces`, or for ever if that is 0.

    A `separation` selects the fixed rule for aiming. Balls are dropped from the `apex`.
    """
    play = given(apex=apex, separation=separation, aim=None if separation is None else "fixed")
    plant = given(balls=balls, bounces=bounces or None, drop_height=apex)
    calibration = (StartingGoal("calibrate_markers", "CalibrateMarkers"),) if calibrate else ()
    return Graph(
        task="juggle",
        robot=robot,
        nodes=(
            NodeSpec("stereo_vision.nodes.ball_tracker", TRACKER),
            NodeSpec("paddle_mpc.nodes.juggle_controller", options={"play": play}),
            # It acts when the guard has died, so it must never share the guard's process.
            NodeSpec("eyehand_core.nodes.force_watchdog"),
            NodeSpec("eyehand_core.nodes.safety_guard"),
        ),
        simulator=NodeSpec(
            "eyehand_sim.nodes.juggle_simulator",
            options=plant,
            option_names={"drop_height": "apex"},
        ),
        goals=(*calibration, StartingGoal("juggle", "Juggle", {"bounces": bounces})),
        calibrations=calibration,
    )
