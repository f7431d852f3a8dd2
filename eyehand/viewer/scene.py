"""From a frame of plain arrays to a picture of shapes."""

import math

import numpy as np

from eyehand.viewer import objects
from eyehand.viewer.delta_arms import DeltaArms
from eyehand.viewer.layer_cache import Frame
from eyehand.viewer.robot_geometry import RobotGeometry
from eyehand.viewer.scene_spec import AT_A_TABLE, FAR, SceneSpec
from eyehand.viewer.shapes import Line, Picture, RigidBody, Solid, at, ball, spot
from eyehand.viewer.topic_layers import NO_PEG
from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.hanoi.toy import PEGS, Toy
from eyehand_core.humanoid import Feet
from eyehand_core.registration import transform_points
from eyehand_core.robot import Robot
from eyehand_core.robot.player import PlayerProfile

ORANGE = (1.0, 0.5, 0.05, 1.0)
GREEN = (0.1, 0.75, 0.3, 1.0)
YELLOW = (1.0, 0.85, 0.1, 0.9)
RED = (0.9, 0.1, 0.2, 1.0)
BLUE = (0.1, 0.4, 0.95, 1.0)
TRANSLUCENT_VIOLET = (0.55, 0.25, 0.85, 0.3)
_TRANSLUCENT_GREEN = (0.1, 0.75, 0.3, 0.5)
LEGEND = {
    "balls": ("Ball, as tracked", ORANGE),
    "path": ("Prediction", GREEN),
    "bounces": ("Predicted bounce", YELLOW),
    "strike": ("Planned strike and target", RED),
    "zmp": ("ZMP and support", BLUE),
    "steps": ("Planned footsteps and ZMP", GREEN),
    "true_balls": ("The simulator's truth", TRANSLUCENT_VIOLET),
    "true_zmp": ("The simulator's truth", TRANSLUCENT_VIOLET),
}
"""What the colours mean, by the layer that brings each into a picture."""
IDENTITY = np.eye(4)
MOST_DOTS = 16  # in one layer

# Sizes in metres. The ZMP lies under a sole, so a pin that stands taller than the foot marks it.
PIN_HEIGHT = 0.11
PIN_WIDTH = 0.008
_ZMP_WIDTH = 0.035
_TARGET_WIDTH = 0.08
_BOUNCE_WIDTH = 0.07
_DECAL_HEIGHT = 0.002  # of what lies flat on the floor or the table
_PATH_WIDTH = 0.007
_OUTLINE_WIDTH = 0.005
_POSE_SIZE = 7  # values: a position and a quaternion
_HALF_TURN = at((0, 0, 0), math.pi)


class ViewerScene:
    """Names in a picture begin with their layer's, with `robot`, or for objects with `props`."""

    def __init__(self, stage: SceneSpec) -> None:
        self.spec = stage
        robot = stage.robot
        self.geometry = RobotGeometry(robot) if robot else None
        self._links = dict(self.geometry.solids) if self.geometry else {}
        self._table = objects.table(stage.ball) if stage.task in AT_A_TABLE else ()
        self._markers = _markers(2 * stage.ball.radius)
        self._beside_robot: tuple[Solid, ...] = ()
        self._footprint: tuple[Solid, ...] = ()
        self._default_root = IDENTITY
        """Where the robot stands until its odometry says."""
        self._delta_arms: DeltaArms | None = None
        if robot and self.geometry:
            self._equip(robot, self.geometry)
        if stage.toy:
            arm = robot.section("arm", ArmProfile) if robot else ArmProfile()
            self._beside_robot = objects.obstacles(arm)
            self._tool = arm.tool
            self._board = objects.board(stage.toy)
            self._disks = objects.disks(stage.toy)
        self._far_scene = ViewerScene(stage.of_prefix(FAR)) if stage.far_robot else self
        # The first release's names.
        self.stage = self.spec
        self.figure = self.geometry

    def picture(self, frame: Frame) -> Picture:
        """Return all that a frame shows."""
        picture: Picture = {"props/table": RigidBody(IDENTITY, self._table)}
        for prefix in self.spec.prefixes:
            own = {name.removeprefix(prefix): values for name, values in frame.items()}
            is_far = prefix.endswith(FAR)
            robot = (self._far_scene if is_far else self).robot_picture(own)
            for name, item in (self._estimates(own) | robot).items():
                picture[f"{name}@{prefix}"] = moved(item, _HALF_TURN) if is_far else item
        for layer in ("true_balls", "true_zmp"):
            picture |= self._dots(layer, _rows(frame, layer, 3))
        return picture

    def _equip(self, robot: Robot, geometry: RobotGeometry) -> None:
        """Add what the robot's profile has and its URDF has not, and stand it in its place."""
        if self.spec.task in AT_A_TABLE:
            player = robot.section("table_tennis", PlayerProfile)
            self._links.setdefault(player.paddle, objects.paddle(player))
            standing = robot.profile.floating_base
            support = objects.platform(player) if standing else objects.post(player)
            self._beside_robot = support + objects.obstacles(player)
            self._default_root = player.root_to_world
        if "feet" in robot.sections:
            feet = robot.section("feet", Feet)
            self._footprint = (Solid("box", (*feet.size, _DECAL_HEIGHT), _TRANSLUCENT_GREEN),)
            sole_to_root = geometry.poses(robot.home, IDENTITY)[robot.link(feet.soles[0])]
            _, _, sole_height = sole_to_root[:3, 3]
            self._default_root = self._default_root @ at((0, 0, -sole_height))
        draws_only_base_and_paddle = len(geometry.solids) <= 2
        if "workspace" in robot.sections and len(robot.joints) == 3 and draws_only_base_and_paddle:
            self._delta_arms = DeltaArms(travel=float(robot.limits.upper.max()))

    def robot_picture(self, frame: Frame) -> Picture:
        """Return the robot and what stands beside it, from its own layers without their prefix."""
        picture: Picture = {"props/beside": RigidBody(IDENTITY, self._beside_robot)}
        poses = {}
        if self.geometry and self.spec.robot:
            root = _pose(frame["root"]) if "root" in frame else self._default_root
            if "correction" in frame:
                root = _pose(frame["correction"]) @ root
            joints = frame.get("joints", self.spec.robot.home)
            poses = self.geometry.poses(joints, root)
            for link, solids in self._links.items():
                picture[f"robot/{link}"] = RigidBody(poses.get(link, root), solids)
            if self._delta_arms:
                picture |= self._delta_arms.picture(paddle=joints)
        if self.spec.toy and "board" in frame:
            picture |= self._toy(self.spec.toy, frame, poses.get(self._tool))
        return picture

    def _estimates(self, frame: Frame) -> Picture:
        """Return what one robot perceives and plans."""
        picture: Picture = {}
        for layer in ("balls", "strike", "target", "zmp", "desired_zmp"):
            picture |= self._dots(layer, _rows(frame, layer, 3))
        for number, step in enumerate(_rows(frame, "steps", _POSE_SIZE)[:MOST_DOTS]):
            picture[f"steps/{number}"] = RigidBody(_pose(step), self._footprint)
        bounces = [(x, y, self.spec.ball.table_height) for x, y in _rows(frame, "bounces", 2)]
        picture |= self._dots("bounces", np.array(bounces))
        path = _rows(frame, "path", 3)
        if len(path) > 1:
            picture["path"] = Line(path, GREEN, _PATH_WIDTH)
        corners = _rows(frame, "support", 3)
        if len(corners) > 1:
            outline = np.vstack([corners, corners[:1]]) + np.array([0, 0, _DECAL_HEIGHT])
            picture["zmp/support"] = Line(outline, BLUE, _OUTLINE_WIDTH)
        return picture

    def _dots(self, layer: str, points: Array) -> Picture:
        return {
            f"{layer}/{number}": RigidBody(at(point), self._markers[layer])
            for number, point in enumerate(points[:MOST_DOTS])
        }

    def _toy(self, toy: Toy, frame: Frame, tool_to_world: Array | None) -> Picture:
        board_to_world = _pose(frame["board"])
        picture: Picture = {"props/board": RigidBody(board_to_world, self._board)}
        pegs = frame["pegs"].astype(int).tolist()
        grip_depths = {int(disk): depth for disk, depth in _rows(frame, "held", 2)}
        for disk, (peg, solids) in enumerate(zip(pegs, self._disks, strict=False)):
            if disk in grip_depths and tool_to_world is not None:
                pose = at(tool_to_world[:3, 3] - (0, 0, grip_depths[disk]))
            elif peg != NO_PEG:
                disks_below = pegs[disk + 1 :].count(peg)
                pose = board_to_world @ at(toy.seat(PEGS[peg], disks_below))
            else:
                continue
            picture[f"props/disk{disk}"] = RigidBody(pose, solids)
        return picture


def _markers(ball_diameter: float) -> dict[str, tuple[Solid, ...]]:
    """Return the shape of each layer's points. The truth is wider, and encloses the estimate."""
    return {
        "balls": ball(ball_diameter, ORANGE),
        "true_balls": ball(1.5 * ball_diameter, TRANSLUCENT_VIOLET),
        "strike": ball(0.7 * ball_diameter, RED),
        "target": spot(_TARGET_WIDTH, RED),
        "bounces": spot(_BOUNCE_WIDTH, YELLOW, 1.5 * _DECAL_HEIGHT),
        "zmp": spot(_ZMP_WIDTH, BLUE) + spot(PIN_WIDTH, BLUE, PIN_HEIGHT),
        "desired_zmp": spot(PIN_WIDTH, GREEN, PIN_HEIGHT),
        "true_zmp": spot(2 * PIN_WIDTH, TRANSLUCENT_VIOLET, PIN_HEIGHT),
    }


def _rows(frame: Frame, layer: str, width: int) -> Array:
    """Return a layer's whole rows (n, width); none if the frame lacks it."""
    values = frame.get(layer, np.empty(0))
    return values[: len(values) // width * width].reshape(-1, width)


def _pose(values: Array) -> Array:
    """Return a position and a quaternion as a 4 x 4 pose. A quaternion of zeros turns nothing."""
    position, xyzw = np.split(values, [3])
    return pose_of(position, xyzw) if xyzw.any() else at(position)


def moved(item: RigidBody | Line, pose: Array) -> RigidBody | Line:
    """Return a body or a line transformed by a 4 x 4 pose."""
    if isinstance(item, RigidBody):
        return item._replace(pose=pose @ item.pose)
    return item._replace(points=transform_points(pose, item.points))
