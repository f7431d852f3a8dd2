"""The court's MuJoCo bodies. They are drawn and stop the robot; `court.py` bounces the ball."""

import itertools

import mujoco
import numpy as np

from eyehand_sim.ball import RADIUS
from eyehand_sim.mujoco_robot import COLLISION_GROUP
from eyehand_sim.table_tennis import court

BOX = mujoco.mjtGeom.mjGEOM_BOX
BLUE = (0.08, 0.22, 0.45, 1.0)
WHITE = (0.95, 0.95, 0.95, 1.0)
DARK = (0.12, 0.12, 0.14, 1.0)
RED = (0.75, 0.08, 0.08, 1.0)
GREY = (0.35, 0.37, 0.4, 1.0)
NET_COLOUR = (0.1, 0.1, 0.12, 0.55)
BALL_COLOURS = {"white": (1.0, 1.0, 1.0, 1.0), "orange": (1.0, 0.55, 0.1, 1.0)}
LINE_WIDTH_M = 0.02
# Where the ball is drawn while there is none: under the floor.
OUT_OF_PLAY = (0.0, 0.0, -1.0)
PADDLE_MASS_KG = 0.17
PLATFORM_SIDE_M = 0.6


def add_court(room: mujoco.MjSpec, ball_colour: str) -> None:
    """Add the table, the net, and the mocap body `ball`."""
    table = room.worldbody.add_body(name="table")

    def block(size: tuple[float, ...], centre: tuple[float, ...], rgba: tuple[float, ...]) -> None:
        table.add_geom(
            type=BOX, size=np.divide(size, 2), pos=centre, rgba=rgba, contype=0, conaffinity=0
        )

    length = court.LENGTH
    width = court.WIDTH
    height = court.HEIGHT
    top = np.array([length, width, court.TOP_THICKNESS]) / 2
    table.add_geom(type=BOX, size=top, pos=[0, 0, height - top[2]], rgba=BLUE)
    block((length, 0.003, 0.001), (0, 0, height), WHITE)  # the centre line
    net_width = width + 2 * court.NET_OVERHANG
    net_top = height + court.NET_HEIGHT
    block((0.002, net_width, court.NET_HEIGHT), (0, 0, net_top - court.NET_HEIGHT / 2), NET_COLOUR)
    block((court.NET_THICKNESS, net_width, 0.015), (0, 0, net_top - 0.007), WHITE)  # its tape
    for side in (-1, 1):  # a side line, an end line, a net post and its clamp
        block((length, LINE_WIDTH_M, 0.001), (0, side * (width - LINE_WIDTH_M) / 2, height), WHITE)
        block((LINE_WIDTH_M, width, 0.001), (side * (length - LINE_WIDTH_M) / 2, 0, height), WHITE)
        block((0.02, 0.02, 0.19), (0, side * net_width / 2, net_top - 0.095), DARK)
        block((0.02, 0.18, 0.02), (0, side * (net_width / 2 - 0.09), height - 0.035), DARK)
    for x, y in itertools.product((-1.05, -0.2, 0.2, 1.05), (-0.6, 0.6)):  # the legs
        block((0.04, 0.04, height - 0.03), (x, y, (height - 0.03) / 2), DARK)
    ball = room.worldbody.add_body(name="ball", mocap=True, pos=OUT_OF_PLAY)
    ball.add_geom(
        name="ball", size=[RADIUS, 0, 0], rgba=BALL_COLOURS[ball_colour], contype=0, conaffinity=0
    )


def add_platform(room: mujoco.MjSpec, name: str, top: tuple[float, float, float]) -> None:
    """Add a box to stand on, whose top's centre is `top`."""
    size = np.array([PLATFORM_SIDE_M, PLATFORM_SIDE_M, top[2]]) / 2
    room.worldbody.add_geom(name=name, type=BOX, size=size, pos=[*top[:2], size[2]], rgba=GREY)


def add_paddle(link: mujoco.MjsBody, radius: float, thickness: float) -> None:
    """Give a bare frame the blade that a robot's own URDF does not have."""
    disc = {"type": mujoco.mjtGeom.mjGEOM_CYLINDER, "size": [radius, thickness / 2, 0]}
    link.add_geom(**disc, group=COLLISION_GROUP)
    link.add_geom(**disc, rgba=RED, contype=0, conaffinity=0)
    link.mass = PADDLE_MASS_KG
    link.ipos = [0, 0, 0]
    link.explicitinertial = True
    link.inertia = PADDLE_MASS_KG * radius**2 * np.array([0.26, 0.26, 0.5])
