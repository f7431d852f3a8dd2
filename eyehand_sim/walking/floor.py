"""An uneven floor: square tiles of differing heights, on a slope."""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated, Any

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.humanoid import SIDES, Feet
from eyehand_core.robot import Robot
from eyehand_core.settings import within
from eyehand_sim.ball import Z
from eyehand_sim.humanoid.soles import CONTACT
from eyehand_sim.physics import EngineName
from eyehand_sim.world import FLOOR_FRICTION, compile_room

TILE = "tile"  # what the tiles' names start with
TILE_THICKNESS_M = 0.1
# MuJoCo's collision bits of the robot's links, and of its soles.
BODY_BIT = 1
SOLE_BIT = 2
# The plain floor goes on beyond the tiles, this far below the lowest that a tile can be.
CLEARANCE_M = 5e-4
# The colours of the lowest and of the highest tile.
SHADES = np.array([[0.34, 0.2, 0.18, 1.0], [0.62, 0.45, 0.38, 1.0]])


@dataclass(frozen=True)
class Unevenness:
    """The uneven floor. The defaults are the standard conditions'."""

    slope_deg: Annotated[float, within(0, 20, "deg")] = 1.5
    """The slope of the whole floor, in a random direction."""
    step: Annotated[float, within(0, 0.05, "robot heights")] = 0.004
    """The most by which two tiles' heights differ."""
    tile: Annotated[float, within(1.5, 100, "sole lengths")] = 2.0
    """A tile's side."""
    margin: Annotated[int, within(1, 20, "tiles")] = 4
    """How many tiles lie to either side of the way to the goal."""


def lay_tiles(
    room: mujoco.MjSpec,
    robot: Robot,
    uneven: Unevenness,
    way: Array,
    random: np.random.Generator,
    engine: EngineName = "mujoco",
) -> None:
    """Tile the floor from the origin to the point `way`, and tilt it with the robot on it.

    The robot must be in the room already. It starts with both feet on one tile, anywhere on it.
    """
    size = np.array(robot.section("feet", Feet).size)
    height, soles = _measure(room, robot)
    side = uneven.tile * size[0]
    rise = uneven.step * height
    room_on_tile = np.maximum(side - size - np.ptp(soles, axis=0), 0.0)
    first_centre = soles.mean(axis=0) + random.uniform(-0.5, 0.5, 2) * room_on_tile
    angle = random.uniform(0, math.tau)
    first_level = random.uniform()  # A level is a tile's height as a share of `rise`.
    axis = np.array([math.cos(angle), math.sin(angle), 0.0])
    tilt = Rotation.from_rotvec(math.radians(uneven.slope_deg) * axis)
    wxyz = np.roll(tilt.as_quat(), 1)
    shape = _tile_shape(room, np.array([side, side, TILE_THICKNESS_M]) / 2, engine)
    for place in _places(way / side, uneven.margin):
        column, row = place
        level = first_level if place == (0, 0) else random.uniform()
        x, y = first_centre + side * np.array(place)
        top = (level - first_level) * rise
        room.worldbody.add_geom(
            name=f"{TILE}_{column}_{row}",
            pos=tilt.apply([x, y, top - TILE_THICKNESS_M / 2]),
            quat=wxyz,
            rgba=SHADES[0] + level * (SHADES[1] - SHADES[0]),
            contype=0,
            conaffinity=BODY_BIT | SOLE_BIT,
            priority=1,
            friction=[FLOOR_FRICTION, 0.0, 0.0],
            **CONTACT | shape,
        )
    for name in SIDES:
        room.geom(f"{name}_pad").contype = SOLE_BIT
    floor = room.geom("floor")
    root = room.body(robot.root_link)
    floor.pos = tilt.apply([0.0, 0.0, -first_level * rise - CLEARANCE_M])
    floor.quat = wxyz
    root.pos = tilt.apply(np.array(root.pos))
    root.quat = np.roll((tilt * Rotation.from_quat(np.roll(root.quat, -1))).as_quat(), 1)


def _tile_shape(room: mujoco.MjSpec, half_size: Array, engine: EngineName) -> dict[str, Any]:
    """Return a box, which for MuJoCo is a mesh.

    Of a sole that lies across a tile's edge, MuJoCo's test of two boxes often keeps one contact
    only, now the left and now the right. That shakes the robot as no floor would.
    """
    if engine == "gazebo":
        return {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": half_size}
    corners = half_size * list(itertools.product((-1, 1), repeat=3))
    room.add_mesh(name=TILE, uservert=corners.ravel())
    return {"type": mujoco.mjtGeom.mjGEOM_MESH, "meshname": TILE}


def _measure(room: mujoco.MjSpec, robot: Robot) -> tuple[float, Array]:
    """Return the robot's height with its joints at zero, and its soles' x and y at home."""
    model, data = compile_room(room.copy(), robot.path)
    mujoco.mj_kinematics(model, data)
    own = model.geom_bodyid > 0
    vertical_in_geoms = data.geom_xmat[own, 6:]
    half_sizes = model.geom_aabb[own, 3:]
    reach = np.sum(np.abs(vertical_in_geoms) * half_sizes, axis=1)
    height = np.max(data.geom_xpos[own, Z] + reach) - data.body("left_pad").xpos[Z]
    for name, angle in zip(robot.joints, robot.home, strict=True):
        data.joint(name).qpos = angle
    mujoco.mj_kinematics(model, data)
    return float(height), np.array([data.body(f"{side}_pad").xpos[:2] for side in SIDES])


def _places(way: Array, margin: int) -> list[tuple[int, int]]:
    """Return the tiles, by column and row, within `margin` of a line from the first."""
    line = np.rint(np.linspace(0, way, math.ceil(np.abs(way).max()) + 1)).astype(int).tolist()
    around = list(itertools.product(range(-margin, margin + 1), repeat=2))
    return sorted({(x + across, y + along) for x, y in line for across, along in around})
