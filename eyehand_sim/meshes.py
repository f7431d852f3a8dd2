"""Meshes for MuJoCo, which reads only OBJ and binary STL by itself."""

from pathlib import Path

import mujoco
import numpy as np

from eyehand_core.robot.shapes import read_mesh

MESH_FORMATS = (".stl", ".obj")
MOST_STL_FACES = 200_000
_STL_HEADER_BYTES = 80
_STL_COUNT_BYTES = 4
_STL_FACE_BYTES = 50


def mujoco_reads(file: Path) -> bool:
    """Tell whether a mesh is there, in a form that MuJoCo reads."""
    if not (file.suffix.lower() in MESH_FORMATS and file.is_file()):
        return False
    if file.suffix.lower() == ".obj":
        return True
    with file.open("rb") as stream:
        stream.seek(_STL_HEADER_BYTES)
        faces = int.from_bytes(stream.read(_STL_COUNT_BYTES), "little")
    binary_size = _STL_HEADER_BYTES + _STL_COUNT_BYTES + faces * _STL_FACE_BYTES
    return 0 < faces <= MOST_STL_FACES and file.stat().st_size == binary_size


def load_other_meshes(spec: mujoco.MjSpec) -> None:
    """Read for MuJoCo the meshes that it cannot, as the planners read them."""
    for mesh in spec.meshes:
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # The others need a volume.
        if not mujoco_reads(Path(mesh.file)):
            vertices, faces = read_mesh(Path(mesh.file))
            mesh.file = ""
            mesh.uservert = np.ravel(vertices)
            mesh.userface = np.ravel(faces)
