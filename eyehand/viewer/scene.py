"""From a frame to a picture."""

import math

import numpy as np

from eyehand.bags.fields import placement
from eyehand.viewer import props
from eyehand.viewer.figure import Figure
from eyehand.viewer.shapes import Line, Picture, RigidBody, Solid, at, ball, spot
from eyehand.viewer.stage import AT_A_TABLE, FAR, Stage
from eyehand.viewer.watcher import Frame
from eyehand_core.arrays import Array
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.hanoi.toy import PEGS
from eyehand_core.humanoid import Feet
from eyehand_core.registration import transform_points
from eyehand_core.robot.player import PlayerProfile

ORANGE, GREEN, YELLOW = (1.0, 0.5, 0.05, 1.0), (0.1, 0.75, 0.3, 1.0), (1.0, 0.85, 0.1, 0.9)
RED, BLUE, GHOST = (0.9, 0.1, 0.2, 1.0), (0.1, 0.4, 0.95, 1.0), (0.55, 0.25, 0.85, 0.3)
LEGEND = {
    "balls": ("Ball, as tracked", ORANGE),
    "path": ("Prediction", GREEN),
    "bounces": ("Predicted bounce", YELLOW),
    "strike": ("Planned strike and target", RED),
    "zmp": ("ZMP and support", BLUE),
    "steps": ("Planned footsteps and ZMP", GREEN),
    "true_balls": ("The simulator's truth", GHOST),
    "true_zmp": ("The simulator's truth", GHOST),
}
"""What the colours mean, by the layer that brings each into a picture."""
IDENTITY = np.eye(4)
MOST_DOTS = 16
# The ZMP lies under a sole, so a pin that stands taller than the foot marks it.
PIN_HEIGHT, PIN_WIDTH = 0.11, 0.008


class ViewerScene:
    """Names in a picture begin with their layer's, or with `robot` or `props`."""

    def __init__(self, stage: Stage) -> None:
        self.stage, robot, size = stage, stage.robot, 2 * stage.ball.radius
        self.figure = Figure(robot) if robot else None
        self._links = dict(self.figure.solids) if self.figure else {}
        self._furniture = props.table(stage.ball) if stage.task in AT_A_TABLE else ()
        self._beside_robot: tuple[Solid, ...] = ()
        self._footprint: tuple[Solid, ...] = ()
        self._stand = IDENTITY
        self._points: dict[str, tuple[Solid, ...]] = {
            "balls": ball(size, ORANGE),
            "true_balls": ball(1.5 * size, GHOST),
            "strike": ball(0.7 * size, RED),
            "target": spot(0.08, RED),
            "bounces": spot(0.07, YELLOW, 0.003),
            "zmp": spot(0.035, BLUE) + spot(PIN_WIDTH, BLUE, PIN_HEIGHT),
            "desired_zmp": spot(PIN_WIDTH, GREEN, PIN_HEIGHT),
            "true_zmp": spot(2 * PIN_WIDTH, GHOST, PIN_HEIGHT),
        }
        if robot and stage.task in AT_A_TABLE:
            player = robot.section("table_tennis", PlayerProfile)
            self._links.setdefault(player.paddle, props.paddle(player))
            self._beside_robot, self._stand = props.platform(player), at(player.stance)
        if robot and self.figure and "feet" in robot.sections:
            feet = robot.section("feet", Feet)
            self._footprint = (Solid("box", (*feet.size, 0.002), (*GREEN[:3], 0.5)),)
            depth = self.figure.poses(robot.home, IDENTITY)[robot.link(feet.soles[0])][2, 3]
            self._stand = self._stand @ at((0, 0, -depth))
        if stage.toy:
            arm = robot.section("arm", ArmProfile) if robot else ArmProfile()
            self._beside_robot, self._tool = props.obstacles(arm), arm.tool
            self._board, self._disks = props.board(stage.toy), props.disks(stage.toy)

    def picture(self, frame: Frame) -> Picture:
        """Return all that a frame shows."""
        picture: Picture = {"props/table": RigidBody(IDENTITY, self._furniture)}
        for prefix in self.stage.prefixes:
            own = {name.removeprefix(prefix): values for name, values in frame.items()}
            drawn = self._surroundings(own) | self._robot(own)
            turn = at((0, 0, 0), math.pi) if prefix.endswith(FAR) else None
            for name, item in drawn.items():
                picture[f"{name}@{prefix}"] = item if turn is None else moved(item, turn)
        return picture | self._dots(frame, "true_balls") | self._dots(frame, "true_zmp")

    def _robot(self, frame: Frame) -> Picture:
        picture: Picture = {"props/beside": RigidBody(IDENTITY, self._beside_robot)}
        poses = {}
        if self.figure and self.stage.robot:
            root = _pose(frame["root"]) if "root" in frame else self._stand
            poses = self.figure.poses(frame.get("joints", self.stage.robot.home), root)
            for link, solids in self._links.items():
                picture[f"robot/{link}"] = RigidBody(poses.get(link, root), solids)
        if self.stage.toy and "board" in frame:
            picture |= self._toy(frame, poses.get(self._tool))
        return picture

    def _surroundings(self, frame: Frame) -> Picture:
        picture: Picture = {}
        for layer in ("balls", "strike", "target", "zmp", "desired_zmp"):
            picture |= self._dots(frame, layer)
        for number, step in enumerate(frame.get("steps", IDENTITY[:0]).reshape(-1, 7)[:MOST_DOTS]):
            picture[f"steps/{number}"] = RigidBody(_pose(step), self._footprint)
        if "bounces" in frame:
            places = frame["bounces"][: len(frame["bounces"]) // 2 * 2].reshape(-1, 2)
            spots = np.insert(places, 2, self.stage.ball.table_height, axis=1)
            picture |= self._dots({"bounces": spots}, "bounces")
        if len(path := frame.get("path", IDENTITY[:0]).reshape(-1, 3)) > 1:
            picture["path"] = Line(path, GREEN, 0.007)
        if len(corners := frame.get("support", IDENTITY[:0]).reshape(-1, 3)) > 1:
            outline = np.vstack([corners, corners[:1]]) + np.array([0, 0, 0.002])
            picture["zmp/support"] = Line(outline, BLUE, 0.005)
        return picture

    def _dots(self, frame: Frame, layer: str) -> Picture:
        points = frame[layer].reshape(-1, 3)[:MOST_DOTS] if layer in frame else IDENTITY[:0]
        return {
            f"{layer}/{i}": RigidBody(at(xyz), self._points[layer]) for i, xyz in enumerate(points)
        }

    def _toy(self, frame: Frame, tool: Array | None) -> Picture:
        toy, board = self.stage.toy, _pose(frame["board"])
        assert toy is not None
        picture: Picture = {"props/board": RigidBody(board, self._board)}
        pegs = frame["pegs"].astype(int).tolist()
        held, depth = frame["held"] if len(frame.get("held", ())) else (-1, 0.0)
        for disk, (peg, solids) in enumerate(zip(pegs, self._disks, strict=False)):
            if disk == held and tool is not None:
                picture[f"props/disk{disk}"] = RigidBody(at(tool[:3, 3] - (0, 0, depth)), solids)
            elif peg >= 0:
                seat = toy.seat(PEGS[peg], pegs[disk + 1 :].count(peg))
                picture[f"props/disk{disk}"] = RigidBody(board @ at(seat), solids)
        return picture


def _pose(values: Array) -> Array:
    """Return a position and a quaternion as a 4 x 4 pose. One that nobody set turns nothing."""
    return placement(values[:3], values[3:]) if values[3:].any() else at(values[:3])


def moved(item: RigidBody | Line, pose: Array) -> RigidBody | Line:
    """Return a thing carried by a 4 x 4 pose."""
    if isinstance(item, RigidBody):
        return item._replace(pose=pose @ item.pose)
    return item._replace(points=transform_points(pose, item.points))
