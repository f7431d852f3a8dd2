"""Draws pictures in a Viser scene. Only what has changed is sent to the browser."""

import itertools
from functools import cache
from typing import Any

import numpy as np
import trimesh
from viser import SceneApi

from eyehand.viewer.shapes import Colour, Line, Picture, RigidBody, Solid
from eyehand_core.arrays import Array
from eyehand_core.geometry import wxyz_of

UNIT_SHAPES = {
    "box": trimesh.creation.box,
    "sphere": lambda: trimesh.creation.icosphere(subdivisions=2, radius=0.5),
    "cylinder": lambda: trimesh.creation.cylinder(radius=0.5, height=1.0, sections=24),
}
CREASE_ANGLE = 0.6  # rad. Faces that meet at more than this keep their edge.


class ViserRenderer:
    """Each name of a picture keeps its node, which is hidden while a picture lacks it."""

    def __init__(self, scene: SceneApi) -> None:
        self._scene = scene
        self._nodes: dict[str, Any] = {}
        self._shown: Picture = {}
        self._numbers = itertools.count()

    def paint(self, picture: Picture) -> None:
        """Show a picture in place of the last."""
        for name in self._shown.keys() - picture.keys():
            self._nodes[name].visible = False
        moved = {}
        for name, item in picture.items():
            before = self._shown.get(name)
            if name not in self._nodes:
                self._nodes[name] = self._create(item)
            elif before is None:
                self._nodes[name].visible = True
            if isinstance(item, Line):
                if not (isinstance(before, Line) and np.array_equal(before.points, item.points)):
                    self._nodes[name].points = _segments(item)
            elif not (isinstance(before, RigidBody) and np.array_equal(before.pose, item.pose)):
                moved[name] = item.pose
        if moved:
            self._move(moved)
        self._shown = picture

    def _move(self, poses: dict[str, Array]) -> None:
        quaternions = wxyz_of(np.array(list(poses.values())))  # all at once, which is faster
        for (name, pose), wxyz in zip(poses.items(), quaternions, strict=True):
            self._nodes[name].position = pose[:3, 3]
            self._nodes[name].wxyz = wxyz

    def _create(self, item: RigidBody | Line) -> Any:
        # Links' names come from a bag, and a slash in one would mean a parent to Viser.
        name = f"/{next(self._numbers)}"
        if isinstance(item, Line):
            rgb = _rgb(item.colour)
            return self._scene.add_line_segments(name, _segments(item), rgb, thickness=item.width)
        node = self._scene.add_frame(name, show_axes=False)
        for number, colour in enumerate(dict.fromkeys(solid.colour for solid in item.solids)):
            alike = [_mesh(solid) for solid in item.solids if solid.colour == colour]
            mesh: Any = trimesh.util.concatenate(alike)
            *_, opacity = colour
            self._scene.add_mesh_simple(
                f"{name}/{number}",
                mesh.vertices,
                mesh.faces,
                color=_rgb(colour),
                opacity=opacity if opacity < 1 else None,
                flat_shading=any(solid.kind == "mesh" for solid in item.solids),
                cast_shadow=False,
                receive_shadow=False,
            )
        return node


def _segments(line: Line) -> np.ndarray[Any, Any]:
    return np.stack([line.points[:-1], line.points[1:]], axis=1).astype("f4")


def _rgb(colour: Colour) -> tuple[int, int, int]:
    red, green, blue = np.clip(np.nan_to_num(colour[:3]) * 255, 0, 255).astype(int).tolist()
    return red, green, blue


def _mesh(solid: Solid) -> trimesh.Trimesh:
    shape = _load(solid.file) if solid.file else _unit(solid.kind)
    vertices = (shape.vertices * solid.size) @ solid.pose[:3, :3].T + solid.pose[:3, 3]
    return trimesh.Trimesh(vertices, shape.faces, process=False)


@cache
def _unit(kind: str) -> trimesh.Trimesh:
    """Return a shape of unit extent, split along its sharp edges so that they shade as such."""
    shape = UNIT_SHAPES[kind]()
    return trimesh.graph.smooth_shade(shape, angle=CREASE_ANGLE, facet_minarea=None)


def _load(file: str) -> trimesh.Trimesh:
    try:
        return trimesh.load_mesh(file)
    except (OSError, ValueError, LookupError):
        return trimesh.Trimesh()
