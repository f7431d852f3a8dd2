"""The Hanoi cell as a MuJoCo specification. Disks are free bodies, held by friction alone."""

import math
from typing import Any

import mujoco
import numpy as np

from eyehand_core.camera import CameraModel
from eyehand_core.hanoi.markers import CELLS, black_cells
from eyehand_core.hanoi.profile import ArmProfile, Gripper
from eyehand_core.hanoi.toy import PEGS, Toy
from eyehand_core.robot import Robot
from eyehand_sim.draws import Draws
from eyehand_sim.mujoco_robot import COLLISION_GROUP, robot_spec
from eyehand_sim.world import empty_room, place, yawed

BOX = mujoco.mjtGeom.mjGEOM_BOX
CAPSULE = mujoco.mjtGeom.mjGEOM_CAPSULE
CYLINDER = mujoco.mjtGeom.mjGEOM_CYLINDER

LENS = CameraModel.from_field_of_view(1280, 720, 75.0, (-0.12, 0.05, 5e-4, -4e-4, 0.0))
WOOD_DENSITY_KG_M3 = 650.0
WOOD_FRICTION = 0.4
PEG_FRICTION = 0.25
FINGER_FRICTION = 0.8
# The standard deviation of the marker's place on the hand, in its own plane.
MARKER_MOUNTING_ERROR_M = 0.002
TEXELS_PER_CELL = 32
MARKER_BLACK = 15  # grey level
MARKER_WHITE = 240
PAD_COLOURS = ((0.75, 0.6, 0.6, 1.0), (0.6, 0.72, 0.6, 1.0), (0.6, 0.63, 0.75, 1.0))

# MuJoCo collides convex shapes only. So a disk is a full cylinder to everything but the pegs,
# and to them it is a ring of slabs around its hole. These collision bits keep the two apart.
ANYTHING = 1
RING = 2
DISK = 4
HOLE_SIDES = 12
_HARD_CONTACT = {"solref": [0.004, 1.0], "solimp": [0.98, 0.999, 0.001, 0.5, 2.0]}
# A contact takes its friction from the geom of higher priority; the table's is 1.
_FINGER_PRIORITY = 2


def disk_name(disk: int) -> str:
    """Return the name of a disk's body, given its index from 0."""
    return f"disk_{disk + 1}"


def finger_links(robot: Robot, model: mujoco.MjModel) -> list[int]:
    """Return the bodies that the gripper's joint and its mimics move, with any pads on them."""
    leader = robot.section("gripper", Gripper).joint
    joints = [leader, *(name for name, mimic in robot.mimics.items() if mimic.leader == leader)]
    moved = [model.joint(name).bodyid[0] for name in joints]
    return np.flatnonzero(np.isin(model.body_weldid, moved)).tolist()


def roughen_fingers(robot: Robot, model: mujoco.MjModel, friction: float = FINGER_FRICTION) -> None:
    """Give the fingers' contacts their friction."""
    fingers = np.isin(model.geom_bodyid, finger_links(robot, model))
    model.geom_priority[fingers] = _FINGER_PRIORITY
    model.geom_friction[fingers, 0] = friction
    model.geom_solref[fingers] = _HARD_CONTACT["solref"]
    model.geom_solimp[fingers] = _HARD_CONTACT["solimp"]


def hanoi_cell(
    robot: Robot,
    toy: Toy,
    disks: int,
    board_place: tuple[float, float, float],
    random: np.random.Generator,
    draws: Draws | None = None,
) -> mujoco.MjSpec:
    """Return the cell, with the body `board` at (x, y, yaw) and the disks yet to be laid out."""
    profile = robot.section("arm", ArmProfile)
    room = empty_room()
    room.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    room.option.impratio = 10.0
    table = room.geom("floor")
    table.pos = [0.0, 0.0, profile.table_height]
    table.rgba = [0.36, 0.37, 0.39, 1.0]
    place(room, robot_spec(robot, random, draws))
    for box in profile.obstacles.values():
        size = np.divide(box.size, 2)
        grey = [0.55, 0.56, 0.58, 1.0]
        room.worldbody.add_geom(type=BOX, size=size, pos=box.centre, quat=yawed(box.yaw), rgba=grey)
    error_x, error_y = random.normal(0.0, MARKER_MOUNTING_ERROR_M, 2)
    hand = room.body(robot.link(profile.marker))
    _add_marker(room, hand, profile.marker_id, profile.marker_size, (error_x, error_y))
    x, y, yaw = board_place
    height = profile.table_height + toy.board_size[2]
    board = room.worldbody.add_body(name="board", pos=[x, y, height], quat=yawed(yaw))
    _add_board(room, board, toy)
    for disk in range(disks):
        _add_disk(room, toy, disk)
    return room


def cover_board(room: mujoco.MjSpec, toy: Toy) -> None:
    """Stand a cardboard box over the whole toy."""
    size = [toy.board_size[0] / 2, toy.board_size[1] / 2, toy.top / 2 + 0.002]
    room.body("board").add_geom(
        type=BOX, size=size, pos=[0, 0, size[2]], rgba=[0.6, 0.5, 0.4, 1], contype=0, conaffinity=0
    )


def _wood(friction: float = WOOD_FRICTION) -> dict[str, Any]:
    return {"friction": [friction, 0.005, 0.0001], **_HARD_CONTACT}


def _add_board(room: mujoco.MjSpec, board: Any, toy: Toy) -> None:
    size = np.divide(toy.board_size, 2)
    board.add_geom(type=BOX, size=size, pos=[0, 0, -size[2]], rgba=[0.7, 0.67, 0.62, 1], **_wood())
    radius = toy.place_width / 2
    height = toy.place_height
    for peg, colour in zip(PEGS, PAD_COLOURS, strict=True):
        x, y = toy.places[peg]
        if toy.kind == "pads":
            size = np.array([radius, height / 2, 0])
            centre = [x, y, height / 2]
            board.add_geom(type=CYLINDER, size=size, pos=centre, rgba=colour, **_wood())
        else:
            board.add_geom(
                type=CAPSULE,
                size=[radius, 0, 0],
                fromto=[x, y, 0, x, y, height - radius],
                rgba=[0.8, 0.78, 0.74, 1],
                contype=0,
                conaffinity=ANYTHING | RING,
                **_wood(PEG_FRICTION),
            )
    for marker, spot in toy.markers.items():
        _add_marker(room, board, marker, toy.marker_size, spot)


def _add_marker(
    room: mujoco.MjSpec, body: Any, marker: int, size: float, centre: tuple[float, float]
) -> None:
    """Stick on a marker with a white margin one cell wide."""
    cells = np.where(np.pad(black_cells(marker), 1), MARKER_BLACK, MARKER_WHITE)
    texels = np.kron(cells, np.ones((TEXELS_PER_CELL, TEXELS_PER_CELL)))
    name = f"marker_{marker}"
    texture = room.add_texture(
        name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=len(texels), height=len(texels)
    )
    texture.data = np.repeat(texels, 3).astype(np.uint8).tobytes()
    material = room.add_material(name=name, specular=0.0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    half = size / 2 * (CELLS + 2) / CELLS
    body.add_geom(
        type=BOX,
        size=[half, half, 1e-4],
        pos=[*centre, 0.0],
        material=name,
        contype=0,
        conaffinity=0,
        mass=0.0,
    )


def _add_disk(room: mujoco.MjSpec, toy: Toy, disk: int) -> None:
    body = room.worldbody.add_body(name=disk_name(disk), pos=[0.0, 0.0, -1.0])
    body.add_freejoint(name=disk_name(disk))
    radius = toy.disks[disk].width / 2
    half = toy.disk_thickness / 2
    body.add_geom(
        type=CYLINDER if toy.kind == "pegs" else BOX,
        size=[radius, half, 0.0] if toy.kind == "pegs" else [radius, radius, half],
        rgba=[*np.divide(toy.disks[disk].colour, 255), 1.0],
        density=WOOD_DENSITY_KG_M3,
        contype=DISK,
        conaffinity=ANYTHING | DISK,
        **_wood(),
    )
    if toy.kind == "pegs" and toy.hole_width is not None:
        _add_hole(body, radius, toy.hole_width / 2, half)


def _add_hole(body: Any, radius: float, hole: float, half: float) -> None:
    """Draw a disk's hole, and ring it with slabs. `hole` is a radius, `half` half the thickness."""
    inert = {"mass": 0.0, "conaffinity": 0}
    body.add_geom(
        type=CYLINDER, size=[hole, half + 1e-4, 0], rgba=[0.1, 0.1, 0.1, 1], contype=0, **inert
    )
    outer = radius * math.cos(math.pi / HOLE_SIDES)
    width = radius * math.sin(math.pi / HOLE_SIDES)
    for angle in np.linspace(0.0, math.tau, HOLE_SIDES, endpoint=False):
        body.add_geom(
            type=BOX,
            size=[(outer - hole) / 2, width, half],
            pos=(outer + hole) / 2 * np.array([math.cos(angle), math.sin(angle), 0.0]),
            quat=yawed(angle),
            group=COLLISION_GROUP,
            contype=RING,
            **inert,
            **_wood(PEG_FRICTION),
        )
