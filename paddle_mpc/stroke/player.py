"""A robot's playing arm, and any neck and free arm, worked out from its URDF and profile."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from eyehand_core.guard.trajectory import braking_share
from eyehand_core.humanoid import BodyProfile
from eyehand_core.registration import invert
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.player import PlayerProfile, posed
from paddle_mpc.stroke.aim import Contact
from paddle_mpc.stroke.arm import ExtraLimits, PlayingArm
from paddle_mpc.stroke.chain import Chain, joints_moving
from paddle_mpc.stroke.clearance import Clearance
from paddle_mpc.stroke.rubber import Rubber
from paddle_mpc.stroke.shapes import Block, Capsule, at_ends_of_travel, capsules

OWNER = "stroke_planner"
ARM_JOINTS = 7
# Of a paddle that is only a frame of the profile, and no link of the URDF.
PADDLE_MASS_KG = 0.17


def post_in_root(profile: PlayerProfile) -> Block:
    """Return a bolted arm's post in the frame of its root link."""
    post = profile.post
    return Block(invert(profile.root_to_world) @ post.pose, post.half_size)


class Player:
    """The last seven joints before a hand are its arm, and any before those are the waist.

    To all of its parts, "home" is the profile's ready pose.
    """

    def __init__(
        self, robot: Robot, table: BallModel, margin: float, *, footwork: bool = False
    ) -> None:
        self.profile = robot.section("table_tennis", PlayerProfile)
        robot = posed(robot, "ready")
        robot = posed(robot, "footwork_pose") if footwork else robot
        self.robot = robot
        self.table = table
        self.standoff = table.radius + self.profile.paddle_thickness / 2
        """From the blade's centre to that of a ball on its face, in m."""
        self.rubber = Rubber(table)
        """What has been learned of the paddle."""
        self.joints = robot.owned_by(OWNER)
        self.whole = RobotModel(robot)
        self.height = -min(self.whole.pose(robot.home, link)[2, 3] for link in robot.links)
        """Of the root link above the lowest link, in m."""
        self.root_to_world = self.profile.root_to_world
        """Where the root link is meant to be."""
        self._mass = math.inf
        self._post = None
        if robot.profile.floating_base:
            self.root_to_world[2, 3] += self.height
            self._mass = sum(inertia.mass for inertia in self.whole.model.inertias)
        else:
            self._post = post_in_root(self.profile)
        self._boxes = [Block(box.pose, box.half_size) for box in self.profile.obstacles.values()]
        self._margin = margin
        paddle = Capsule(self.profile.paddle, np.zeros((2, 3)), self.profile.paddle_radius)
        shapes = capsules(self.whole)
        is_in_urdf = any(shape.link == paddle.link for shape in shapes)
        self._payload = 0.0 if is_in_urdf else PADDLE_MASS_KG
        self._shapes = [shape for shape in shapes if shape.link != paddle.link]
        self._shapes.append(paddle)
        playing = joints_moving(self.whole, paddle.link, self.joints)
        if len(playing) < ARM_JOINTS - 1:
            raise InputError(
                f"{robot.path}: owners.{OWNER}: only {len(playing)} joints move {paddle.link}"
            )
        self.trunk_radius = max(
            (s.radius for s in self._shapes if s.link == robot.root_link), default=0.0
        )
        """Of the root link's thickest shape, in m."""
        swung = self._swung_free_arm(self._shapes)
        # A turn of the waist, a bow or a step in brings the free hand to the table.
        hand = self._free_hand()
        self.arm = self.arm_to(paddle.link, playing, swung, hand)
        self.arm.clearance.make_room_at_home(self.arm.chain.home, self.root_to_world)
        head = self.profile.head
        looking = joints_moving(self.whole, head, self.joints) if head else ()
        self.neck = tuple(joint for joint in looking if joint not in playing)
        self.head = Chain(self.whole, head, looking) if self.neck else None
        idle = set(self.joints) - {*playing, *self.neck}
        if idle:
            raise InputError(
                f"{robot.path}: owners.{OWNER}: {min(idle)} moves neither the paddle nor the head"
            )

    def paddle_centre(self, ball: Array, contact: Contact) -> Array:
        """Return where the blade's centre is when its face touches a ball in the state `ball`."""
        return ball[:3] - self.standoff * contact.normal

    def _swung_free_arm(self, shapes: Sequence[Capsule]) -> list[Capsule]:
        """Return the free arm's shapes at the ends of its swing, less the margin.

        It swings for balance in answer to a stroke, too late for the stroke to give way.
        """
        if not self.robot.profile.floating_base:
            return []
        travel = self.robot.section("body", BodyProfile).free_arm
        swung = at_ends_of_travel(self.whole, shapes, travel)
        return [dataclasses.replace(shape, radius=shape.radius - self._margin) for shape in swung]

    def _free_hand(self) -> list[Capsule]:
        """Return the free arm's outermost shape, at home and at the ends of its swing."""
        if not self.robot.profile.floating_base:
            return []
        swinging = list(self.robot.section("body", BodyProfile).free_arm)
        shapes = [each for each in self._shapes if joints_moving(self.whole, each.link, swinging)]
        home = self.robot.home[self.robot.indices(swinging)].tolist()
        still = {name: (angle, angle) for name, angle in zip(swinging, home, strict=True)}
        at_home = at_ends_of_travel(self.whole, shapes[-1:], still)[:1]
        return at_home + self._swung_free_arm(shapes[-1:])

    def arm_to(
        self,
        link: str,
        joints: tuple[str, ...],
        obstacles: Sequence[Capsule] = (),
        carried: Sequence[Capsule] = (),
    ) -> PlayingArm:
        """Return the arm that carries `link` by `joints`, with the rest of the robot at home."""
        chain = Chain(self.whole, link, joints)
        waist = max(len(joints) - ARM_JOINTS, 0)
        shapes = [*self._shapes, *obstacles]
        clearance = Clearance(
            chain,
            shapes,
            waist,
            self.table,
            self._margin,
            post=self._post,
            boxes=self._boxes,
            carried=carried,
        )
        jerk = self.robot.per_joint(self.profile.jerk, math.inf, "table_tennis.jerk")
        extra = ExtraLimits(
            jerk[chain.indices],
            self.profile.tool_speed or math.inf,
            braking_share(self.robot),
            self._payload if link == self.profile.paddle else 0.0,
        )
        return PlayingArm(chain, clearance, self.height, self._mass, extra)
