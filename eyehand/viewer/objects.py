"""The objects around a robot: the table, the paddle, obstacles and the toy. Sizes are metres."""

import itertools
from typing import Literal

from eyehand.viewer.shapes import Colour, Solid, at
from eyehand_core.ball import BallModel
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.hanoi.toy import Toy
from eyehand_core.robot.player import PlayerProfile

BLUE = (0.08, 0.22, 0.45, 1.0)
WHITE = (0.95, 0.95, 0.95, 1.0)
DARK = (0.2, 0.2, 0.22, 1.0)
MESH = (0.1, 0.1, 0.12, 0.5)
GLASS = (0.6, 0.65, 0.7, 0.25)
RUBBER = (0.75, 0.08, 0.08, 1.0)
WOOD = (0.8, 0.68, 0.5, 1.0)
PALE = (0.78, 0.78, 0.75, 1.0)

TOP_THICKNESS = 0.025
LINE_WIDTH = 0.02
PLATFORM_SIDE = 0.6
_CENTRE_LINE_WIDTH = 0.005
_PAINT_THICKNESS = 0.001
_NET_THICKNESS = 0.002
_NET_TAPE_HEIGHT = 0.012
_LEG_WIDTH = 0.04
_LEG_OFFSET = 0.38  # from the table's centre, as a share of its length and of its width


def table(model: BallModel) -> tuple[Solid, ...]:
    """Return a table with its lines, net and legs."""
    length = model.table_length
    width = model.table_width
    height = model.table_height
    if not length:
        return ()
    parts = [
        _box((length, width, TOP_THICKNESS), (0, 0, height - TOP_THICKNESS / 2), BLUE),
        _box((length, _CENTRE_LINE_WIDTH, _PAINT_THICKNESS), (0, 0, height), WHITE),
        *_net(model),
    ]
    for side in (-1, 1):
        side_line = (0, side * (width - LINE_WIDTH) / 2, height)
        end_line = (side * (length - LINE_WIDTH) / 2, 0, height)
        parts.append(_box((length, LINE_WIDTH, _PAINT_THICKNESS), side_line, WHITE))
        parts.append(_box((LINE_WIDTH, width, _PAINT_THICKNESS), end_line, WHITE))
    leg_length = height - TOP_THICKNESS
    if leg_length > 0:
        for x, y in itertools.product((-_LEG_OFFSET, _LEG_OFFSET), repeat=2):
            centre = (x * length, y * width, leg_length / 2)
            parts.append(_box((_LEG_WIDTH, _LEG_WIDTH, leg_length), centre, DARK))
    return tuple(parts)


def _net(model: BallModel) -> list[Solid]:
    """A net overhangs the table on either side by as much as it is high."""
    width = model.table_width + 2 * model.net_height
    top = model.table_height + model.net_height
    return [
        _box((_NET_THICKNESS, width, model.net_height), (0, 0, top - model.net_height / 2), MESH),
        _box(
            (2 * _NET_THICKNESS, width, _NET_TAPE_HEIGHT), (0, 0, top - _NET_TAPE_HEIGHT / 2), WHITE
        ),
    ]


def platform(player: PlayerProfile) -> tuple[Solid, ...]:
    """Return what a short robot stands on."""
    x, y, z = player.stance
    return (_box((PLATFORM_SIDE, PLATFORM_SIDE, z), (x, y, z / 2), PALE),) if z > 0 else ()


def post(player: PlayerProfile) -> tuple[Solid, ...]:
    """Return what an arm is bolted to."""
    return (Solid("box", player.post.size, PALE, player.post.pose),)


def paddle(player: PlayerProfile) -> tuple[Solid, ...]:
    """Return the blade that a robot's own URDF does not have."""
    width = 2 * player.paddle_radius
    return (Solid("cylinder", (width, width, player.paddle_thickness), RUBBER),)


def obstacles(arm: ArmProfile | PlayerProfile) -> tuple[Solid, ...]:
    """Return the boxes that an arm keeps clear of."""
    return tuple(
        Solid("box", box.size, GLASS, at(box.centre, box.yaw)) for box in arm.obstacles.values()
    )


def board(toy: Toy) -> tuple[Solid, ...]:
    """Return a toy without its disks, in the board's frame."""
    _, _, thickness = toy.board_size
    parts = [_box(toy.board_size, (0, 0, -thickness / 2), WOOD)]
    for x, y in toy.places.values():
        size = toy.place_width, toy.place_width, toy.place_height
        parts.append(Solid("cylinder", size, PALE, at((x, y, toy.place_height / 2))))
    for x, y in toy.markers.values():
        parts.append(_box((toy.marker_size, toy.marker_size, _PAINT_THICKNESS), (x, y, 0), DARK))
    return tuple(parts)


def disks(toy: Toy) -> list[tuple[Solid]]:
    """Return each disk, with the centre of its underside at the origin."""
    middle = at((0, 0, toy.disk_thickness / 2))
    kind: Literal["cylinder", "box"] = "cylinder" if toy.kind == "pegs" else "box"
    solids = []
    for disk in toy.disks:
        red, green, blue = (channel / 255 for channel in disk.colour)
        size = (disk.width, disk.width, toy.disk_thickness)
        solids.append((Solid(kind, size, (red, green, blue, 1.0), middle),))
    return solids


def _box(size: tuple[float, ...], centre: tuple[float, ...], colour: Colour) -> Solid:
    return Solid("box", size, colour, at(centre))
