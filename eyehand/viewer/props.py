"""The things that stand around a robot."""

import itertools

from eyehand.viewer.shapes import Colour, Solid, at
from eyehand_core.ball import BallModel
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.hanoi.toy import Toy
from eyehand_core.robot.player import PlayerProfile

BLUE, WHITE, DARK = (0.08, 0.22, 0.45, 1.0), (0.95, 0.95, 0.95, 1.0), (0.2, 0.2, 0.22, 1.0)
MESH, GLASS = (0.1, 0.1, 0.12, 0.5), (0.6, 0.65, 0.7, 0.25)
RUBBER, WOOD, PALE = (0.75, 0.08, 0.08, 1.0), (0.8, 0.68, 0.5, 1.0), (0.78, 0.78, 0.75, 1.0)
TOP_THICKNESS, LINE, PLATFORM_SIDE = 0.025, 0.02, 0.6


def table(model: BallModel) -> tuple[Solid, ...]:
    """Return a table with its lines, net and legs."""
    length, width, height = model.table_length, model.table_width, model.table_height
    if not length:
        return ()
    net, under = model.net_height, height - TOP_THICKNESS
    parts = [
        _box((length, width, TOP_THICKNESS), (0, 0, height - TOP_THICKNESS / 2), BLUE),
        _box((length, LINE / 4, 0.001), (0, 0, height), WHITE),
        _box((0.002, width + 2 * net, net), (0, 0, height + net / 2), MESH),
        _box((0.004, width + 2 * net, 0.012), (0, 0, height + net - 0.006), WHITE),
    ]
    for side in (-0.5, 0.5):
        parts.append(_box((length, LINE, 0.001), (0, side * (width - LINE), height), WHITE))
        parts.append(_box((LINE, width, 0.001), (side * (length - LINE), 0, height), WHITE))
    for x, y in itertools.product((-0.38, 0.38), repeat=2) if under > 0 else ():
        parts.append(_box((0.04, 0.04, under), (x * length, y * width, under / 2), DARK))
    return tuple(parts)


def platform(player: PlayerProfile) -> tuple[Solid, ...]:
    """Return what a short robot stands on."""
    x, y, z = player.stance
    return (_box((PLATFORM_SIDE, PLATFORM_SIDE, z), (x, y, z / 2), PALE),) if z > 0 else ()


def paddle(player: PlayerProfile) -> tuple[Solid, ...]:
    """Return the blade that a robot's own URDF does not have."""
    width = 2 * player.paddle_radius
    return (Solid("cylinder", (width, width, player.paddle_thickness), RUBBER),)


def obstacles(arm: ArmProfile) -> tuple[Solid, ...]:
    """Return the boxes that an arm keeps clear of."""
    return tuple(Solid("box", o.size, GLASS, at(o.centre, o.yaw)) for o in arm.obstacles.values())


def board(toy: Toy) -> tuple[Solid, ...]:
    """Return a toy without its disks, in the board's frame."""
    parts = [_box(toy.board_size, (0, 0, -toy.board_size[2] / 2), WOOD)]
    for x, y in toy.places.values():
        size = toy.place_width, toy.place_width, toy.place_height
        parts.append(Solid("cylinder", size, PALE, at((x, y, toy.place_height / 2))))
    for x, y in toy.markers.values():
        parts.append(_box((toy.marker_size, toy.marker_size, 0.001), (x, y, 0), DARK))
    return tuple(parts)


def disks(toy: Toy) -> list[tuple[Solid]]:
    """Return each disk, with the centre of its underside at the origin."""
    middle = at((0, 0, toy.disk_thickness / 2))
    return [
        (
            Solid(
                "cylinder" if toy.kind == "pegs" else "box",
                (disk.width, disk.width, toy.disk_thickness),
                (disk.colour[0] / 255, disk.colour[1] / 255, disk.colour[2] / 255, 1.0),
                middle,
            ),
        )
        for disk in toy.disks
    ]


def _box(size: tuple[float, ...], centre: tuple[float, ...], colour: Colour) -> Solid:
    return Solid("box", size, colour, at(centre))
