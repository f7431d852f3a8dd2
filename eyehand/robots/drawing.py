"""A picture of a robot at home, with its collision shapes and the frames that its tasks use."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull

from eyehand.robots.survey import RobotSurvey
from eyehand_core.arrays import Array
from eyehand_core.files import atomic_write

SIZE_IN = (14.0, 7.0)
AXIS_COLOURS = ("tab:red", "tab:green", "tab:blue")
# The length of a frame's axes, as a share of the robot's size.
AXIS_SHARE = 0.06
LINK_STYLE = {"facecolor": "#c9d2dc", "edgecolor": "#55606c", "alpha": 0.55}
FAULT_STYLE = {"facecolor": "#f0907c", "edgecolor": "#a02810", "alpha": 0.8}
EXTRA_STYLE = {"facecolor": "#f3d27a", "edgecolor": "#8a6a10", "alpha": 0.6}
LABEL_BOX = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 1}
LABEL_STEP_PT = 11


class _Projection(NamedTuple):
    """Which of the root link's axes run to the right, upward and toward the eye."""

    title: str
    right: int
    up: int
    toward: Array


VIEWS = (
    _Projection("From +x", 1, 2, np.array([1, 0, 0])),
    _Projection("From -y", 0, 2, np.array([0, -1, 0])),
    _Projection("From above", 0, 1, np.array([0, 0, 1])),
)


def draw_robot(
    survey: RobotSurvey,
    frames: Collection[str],
    extras: Mapping[str, Array],
    at_fault: Collection[str],
    path: Path,
) -> None:
    """Write three views. `extras` are further outlines (n, 3), and links `at_fault` are red."""
    home = survey.robot.home
    solids = [
        (points, FAULT_STYLE if link in at_fault else LINK_STYLE)
        for link, points in survey.shapes.outlines(home)
    ]
    solids += [(points, EXTRA_STYLE) for points in extras.values()]
    tree = survey.tree
    origins = {link: survey.pose(home, link)[:3, 3] for link in survey.robot.links}
    bones = np.array([(origins[tree.parent(link)], origins[link]) for link in tree.joint_above])
    joints = np.array([origins[link] for link in filter(tree.moves, origins)])
    axis_length = AXIS_SHARE * np.ptp(list(origins.values()), axis=0).max()
    page = Figure(figsize=SIZE_IN, layout="constrained")
    for panel, view in zip(page.subplots(1, len(VIEWS)), VIEWS, strict=True):
        plane = [view.right, view.up]
        for points, style in sorted(solids, key=lambda solid: solid[0].mean(axis=0) @ view.toward):
            flat = points[:, plane]
            outline = flat[ConvexHull(flat, qhull_options="QJ").vertices]
            panel.add_patch(Polygon(outline, linewidth=0.6, **style))
        panel.plot(bones[:, :, view.right].T, bones[:, :, view.up].T, color="#55606c", lw=0.8)
        panel.plot(*joints[:, plane].T, "o", color="#30363d", markersize=3, label="joint")
        centre = survey.centre_of_mass(home)[plane]
        panel.plot(*centre, "P", color="tab:purple", markersize=9, label="centre of mass")
        for number, frame in enumerate(frames):
            _draw_frame(panel, frame, survey.pose(home, frame)[plane], axis_length, number)
        panel.set(
            title=view.title, xlabel=f"{'xyz'[view.right]} (m)", ylabel=f"{'xyz'[view.up]} (m)"
        )
        panel.set_aspect("equal", adjustable="datalim")
        panel.grid(alpha=0.3)
    panel.legend(loc="lower right")
    title = f"{survey.robot.name} at home. Axes: x red, y green, z blue."
    title += f" Yellow: {', '.join(extras)}." if extras else ""
    title += " Red: links that overlap." if at_fault else ""
    page.suptitle(title, parse_math=False)
    with atomic_write(path) as draft:
        page.savefig(draft, format=path.suffix.lower().removeprefix("."))


def _draw_frame(panel: Any, name: str, rows: Array, length: float, number: int) -> None:
    """Draw a frame, given the two rows of its pose that a view shows."""
    origin = rows[:, 3]
    for axis, colour in zip(rows[:, :3].T, AXIS_COLOURS, strict=True):
        panel.plot(*np.column_stack([origin, origin + length * axis]), color=colour, linewidth=2)
    # Neighbours in the list, such as two soles, often hide each other.
    offset = 6, LABEL_STEP_PT * (0.5 + number % 2)
    panel.annotate(
        name, origin, offset, textcoords="offset points", size=8, bbox=LABEL_BOX, parse_math=False
    )
