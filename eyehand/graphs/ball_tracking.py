"""Cameras to prediction, with no robot."""

from pathlib import Path
from typing import Literal

from eyehand.runtime.graph import Graph, NodeSpec, given


def graph(
    *,
    camera: Literal["points", "images"] = "images",
    pair: str = "hung",
    ball_color: Literal["white", "orange"] = "white",
    model: Path | None = None,
    shots: int | None = None,
    shots_file: Path | None = None,
) -> Graph:
    """Return the graph for the stereo pair `<pair>/left` and `<pair>/right`."""
    cameras = {"cameras": [f"{pair}/left", f"{pair}/right"]}
    color = {"ball_color": ball_color}
    fitted = given(model=model and str(model.absolute()))
    nodes = [
        NodeSpec("stereo_vision.nodes.ball_tracker", cameras, options=fitted),
        NodeSpec("stereo_vision.nodes.trajectory_predictor", options=fitted),
        NodeSpec("stereo_vision.nodes.ball_display", options=fitted),
    ]
    if camera == "images":
        nodes.insert(0, NodeSpec("stereo_vision.nodes.ball_detector", cameras | color))
    simulator = NodeSpec(
        "eyehand_sim.nodes.ball_tracking_simulator",
        {"cameras": {"mode": camera, "pairs": [pair]}, **color},
        given(shots=shots, shots_file=shots_file and str(shots_file.absolute())),
    )
    return Graph("ball-tracking", None, tuple(nodes), simulator)
