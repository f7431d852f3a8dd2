"""A MuJoCo geom's shape and looks as SDF, and the helpers with which all SDF is written."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.geometry import xyzw_of

GEOM = mujoco.mjtGeom
# For a geom that MuJoCo neither draws, weighs nor collides.
UNSEEN = {"group": 4, "contype": 0, "conaffinity": 0, "mass": 0.0}
# Gazebo takes colours as linear light, and MuJoCo as what the screen shows.
GAMMA = 2.2
# MuJoCo's id of a material or a texture that is not there.
NONE = -1
_STL_HEADER = bytes(80)
_UNIT_SQUARE = """\
v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvn 0 0 1
f 1/1/1 2/2/1 3/3/1\nf 1/1/1 3/3/1 4/4/1
"""
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def add(parent: Element, tag: str, content: Any = None, /, **attributes: str) -> Element:
    """Add an element that holds text, a truth value, numbers, or a dictionary of children."""
    element = SubElement(parent, tag, attributes)
    if isinstance(content, dict):
        for child, value in content.items():
            add(element, child, value)
    elif isinstance(content, str):
        element.text = content
    elif isinstance(content, bool):
        element.text = str(content).lower()
    elif content is not None:
        element.text = " ".join(map(_number_text, np.ravel(content)))
    return element


def _number_text(number: float) -> str:
    """Return nine digits, without rounding noise. Adding zero turns -0 into 0."""
    return f"{round(float(number), 12) + 0:.9g}"


def add_pose(parent: Element, pose: Array) -> None:
    """Add a 4 x 4 pose, unless it is the identity."""
    if not np.allclose(pose, np.eye(4), rtol=0, atol=1e-12):
        add(parent, "pose", [*pose[:3, 3], *xyzw_of(pose)], rotation_format="quat_xyzw")


def shape(model: mujoco.MjModel, geom: int, folder: Path) -> dict[str, Any]:
    """Return the content of a geom's `geometry`. A mesh is written into `folder`."""
    size = model.geom_size[geom]
    match GEOM(model.geom_type[geom]):
        case GEOM.mjGEOM_PLANE:
            return {"plane": {"normal": [0, 0, 1], "size": 2 * size[:2]}}
        case GEOM.mjGEOM_BOX:
            return {"box": {"size": 2 * size}}
        case GEOM.mjGEOM_SPHERE:
            return {"sphere": {"radius": size[0]}}
        case GEOM.mjGEOM_CYLINDER:
            return {"cylinder": {"radius": size[0], "length": 2 * size[1]}}
        case GEOM.mjGEOM_CAPSULE:
            return {"capsule": {"radius": size[0], "length": 2 * size[1]}}
        case GEOM.mjGEOM_MESH:
            return {"mesh": {"uri": _write_mesh(model, model.geom_dataid[geom], folder)}}
        case other:
            raise InputError(f"a shape of the kind {other.name} cannot be simulated in Gazebo")


def looks(model: mujoco.MjModel, geom: int, folder: Path) -> dict[str, Any]:
    """Return the content of a geom's `visual`. A textured one is a sticker: a thin box's top."""
    material = model.geom_matid[geom]
    if material == NONE:
        texture = NONE
        rgba = model.geom_rgba[geom]
    else:
        texture = model.mat_texid[material, mujoco.mjtTextureRole.mjTEXROLE_RGB]
        rgba = model.mat_rgba[material]
    opacity = float(rgba[3])
    colour = np.round([*rgba[:3].astype(float) ** GAMMA, 1.0], 4)
    paint: dict[str, Any] = {"ambient": colour, "diffuse": colour}
    content = {"geometry": shape(model, geom, folder), "material": paint, "cast_shadows": False}
    if opacity < 1:
        content["transparency"] = round(1 - opacity, 4)
    if texture != NONE:
        import cv2

        picture = model.texture(texture)
        cv2.imwrite(str(folder / f"{picture.name}.png"), picture.data[..., ::-1])
        (folder / "sticker.obj").write_text(_UNIT_SQUARE)
        paint["pbr"] = {"metal": {"albedo_map": f"{picture.name}.png", "metalness": 0}}
        scale = [*model.geom_size[geom, :2], 1]
        content["geometry"] = {"mesh": {"uri": "sticker.obj", "scale": scale}}
    return content


def _write_mesh(model: mujoco.MjModel, mesh: int, folder: Path) -> str:
    """Write a binary STL, and return its name."""
    first_face = model.mesh_faceadr[mesh]
    faces = model.mesh_face[first_face : first_face + model.mesh_facenum[mesh]]
    corners = model.mesh_vert[model.mesh_vertadr[mesh] + faces]
    facets = np.zeros(len(faces), _FACET)
    facets["corners"] = corners
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-20)
    name = f"mesh_{mesh}.stl"
    (folder / name).write_bytes(_STL_HEADER + len(faces).to_bytes(4, "little") + facets.tobytes())
    return name
