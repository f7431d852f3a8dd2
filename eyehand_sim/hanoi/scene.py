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
from eyehand_sim.mujoco_robot import COLLISION_GROUP, robot_spec
from eyehand_sim.world import empty_room, place

BOX, CAPSULE, CYLINDER = (
    mujoco.mjtGeom.mjGEOM_BOX,
    mujoco.mjtGeom.mjGEOM_CAPSULE,
    mujoco.mjtGeom.mjGEOM_CYLINDER,
)
LENS = CameraModel.from_field_of_view(1280, 720, 75.0, (-0.12, 0.05, 5e-4, -4e-4, 0.0))
WOOD_DENSITY = 650.0  # kg / m^3
WOOD_FRICTION, PEG_FRICTION, FINGER_FRICTION = 0.4, 0.25, 0.8
HOLE_SIDES = 12
MARKER_MOUNTING_ERROR = 0.002  # m, along the hand
TEXELS_PER_CELL = 32
PAD_COLOURS = ((0.75, 0.6, 0.6, 1.0), (0.6, 0.72, 0.6, 1.0), (0.6, 0.63, 0.75, 1.0))
# MuJoCo collides convex shapes only. So a disk is a full cylinder to everything but the pegs,
# and to them it is a ring of slabs around its hole. These bits keep the two apart.
ANYTHING, RING, DISK = 1, 2, 4
_HARD = {"solref": [0.004, 1.0], "solimp": [0.98, 0.999, 0.001, 0.5, 2.0]}


def disk_name(disk: int) -> str:
    """Return the name of a disk's body, given its index from 0."""
    return f"disk_{disk + 1}"


def finger_links(robot: Robot, model: mujoco.MjModel) -> list[int]:
    """Return the bodies that the gripper's joint and its mimics move."""
    leader = robot.section("gripper", Gripper).joint
    joints = [leader, *(name for name, mimic in robot.mimics.items() if mimic.leader == leader)]
    return [int(model.joint(name).bodyid[0]) for name in joints]


def roughen_fingers(robot: Robot, model: mujoco.MjModel, friction: float = FINGER_FRICTION) -> None:
    """Give the fingers' contacts their friction."""
    fingers = np.isin(model.geom_bodyid, finger_links(robot, model))
    model.geom_priority[fingers], model.geom_friction[fingers, 0] = 2, friction
    model.geom_solref[fingers], model.geom_solimp[fingers] = _HARD["solref"], _HARD["solimp"]


def hanoi_cell(
    robot: Robot,
    toy: Toy,
    disks: int,
    board_place: tuple[float, float, float],
    random: np.random.Generator,
) -> mujoco.MjSpec:
    """Return the cell, with the body `board` at (x, y, yaw) and the disks yet to be laid out."""
    profile = robot.section("arm", ArmProfile)
    room = empty_room()
    room.option.cone, room.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10.0
    table = room.geom("floor")
    table.pos, table.rgba = [0.0, 0.0, profile.table_height], [0.36, 0.37, 0.39, 1.0]
    place(room, robot_spec(robot, random))
    for child in room.body(robot.root_link).bodies:  # MuJoCo spares no child of a fixed body
        room.add_exclude(bodyname1=robot.root_link, bodyname2=child.name)
    for box in profile.obstacles.values():
        size, grey = np.divide(box.size, 2), [0.55, 0.56, 0.58, 1.0]
        room.worldbody.add_geom(type=BOX, size=size, pos=box.centre, quat=yawed(box.yaw), rgba=grey)
    slip = random.normal(0.0, MARKER_MOUNTING_ERROR, 2)
    hand = room.body(robot.link(profile.marker))
    _add_marker(room, hand, profile.marker_id, profile.marker_size, (slip[0], slip[1]))
    x, y, yaw = board_place
    height = profile.table_height + toy.board_size[2]
    _add_board(
        room, room.worldbody.add_body(name="board", pos=[x, y, height], quat=yawed(yaw)), toy
    )
    for disk in range(disks):
        _add_disk(room, toy, disk)
    return room


def cover_board(room: mujoco.MjSpec, toy: Toy) -> None:
    """Stand a cardboard box over the whole toy."""
    size = [toy.board_size[0] / 2, toy.board_size[1] / 2, toy.top / 2 + 0.002]
    room.body("board").add_geom(
        type=BOX, size=size, pos=[0, 0, size[2]], rgba=[0.6, 0.5, 0.4, 1], contype=0, conaffinity=0
    )


def yawed(angle: float) -> list[float]:
    """Return a turn about z as w, x, y, z."""
    return [math.cos(angle / 2), 0.0, 0.0, math.sin(angle / 2)]


def _wood(friction: float = WOOD_FRICTION) -> dict[str, Any]:
    return {"friction": [friction, 0.005, 0.0001], **_HARD}


def _add_board(room: mujoco.MjSpec, board: Any, toy: Toy) -> None:
    size = np.divide(toy.board_size, 2)
    board.add_geom(type=BOX, size=size, pos=[0, 0, -size[2]], rgba=[0.7, 0.67, 0.62, 1], **_wood())
    radius, height = toy.place_width / 2, toy.place_height
    for peg, colour in zip(PEGS, PAD_COLOURS, strict=True):
        x, y = toy.places[peg]
        if toy.kind == "pads":
            size, centre = np.array([radius, height / 2, 0]), [x, y, height / 2]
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
    cells = np.pad(~black_cells(marker), 1, constant_values=True)
    texels = np.kron(cells, np.ones((TEXELS_PER_CELL, TEXELS_PER_CELL))) * 225 + 15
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
    radius, half = toy.disks[disk].width / 2, toy.disk_thickness / 2
    body.add_geom(
        type=CYLINDER if toy.kind == "pegs" else BOX,
        size=[radius, half, 0.0] if toy.kind == "pegs" else [radius, radius, half],
        rgba=[*np.divide(toy.disks[disk].colour, 255), 1.0],
        density=WOOD_DENSITY,
        contype=DISK,
        conaffinity=ANYTHING | DISK,
        **_wood(),
    )
    if toy.kind != "pegs" or toy.hole_width is None:
        return
    hole = toy.hole_width / 2
    inert = {"mass": 0.0, "conaffinity": 0}
    body.add_geom(
        type=CYLINDER, size=[hole, half + 1e-4, 0], rgba=[0.1, 0.1, 0.1, 1], contype=0, **inert
    )
    outer, width = radius * math.cos(math.pi / HOLE_SIDES), radius * math.sin(math.pi / HOLE_SIDES)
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
