"""One end of the table: its robot, with that robot's drivers, cameras, cup and practice balls."""

import math
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np
from std_msgs.msg import Bool

from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of_rpy
from eyehand_core.robot import Robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.ros.base import LATCHED
from eyehand_sim.ball import POSITION, RADIUS, STATE_SIZE, Z
from eyehand_sim.draws import AXES, Draws
from eyehand_sim.humanoid.soles import Stand, add_humanoid
from eyehand_sim.mujoco_robot import displace
from eyehand_sim.nodes.cameras import CameraDrivers
from eyehand_sim.nodes.simulator import Simulator
from eyehand_sim.nodes.standing import StandingRobot
from eyehand_sim.table_tennis import court, scene
from eyehand_sim.table_tennis.bolted import ArmContacts, add_bolted_arm, add_boxes
from eyehand_sim.table_tennis.cup import Cup
from eyehand_sim.table_tennis.footwork import FootworkReferee
from eyehand_sim.table_tennis.practice import Practice
from eyehand_sim.table_tennis.rules import NEAR


class TableEnd:
    """One robot at its end of the table. Its `world` is the scene's, turned for the far end."""

    def __init__(self, robot: Robot, side: int, topics: str, draws: Draws | None = None) -> None:
        self.robot = robot
        self.side = side
        self.topics = topics
        self.profile = robot.section("table_tennis", PlayerProfile)
        self.blade = self.profile.paddle_radius, self.profile.paddle_thickness
        self.prefix = "" if side == NEAR else "far_"
        self.standing: StandingRobot | None = None
        """A humanoid's sensors and referee, once it is connected."""
        self.footwork: FootworkReferee | None = None
        self.cup: Cup | None = None
        """On the free hand of a robot that can serve, once it is connected."""
        self.playing = False
        """The robot's latest word on its topic `playing`."""
        self._watching = False
        self._ball_is_stuck = False
        self._calibrating = False
        self._draws = (draws or Draws()).of(self.prefix.rstrip("_"))
        stance_error = np.append(self._draws.values("stance_error", ("x", "y")), 0.0)
        x, y, z = (self.profile.stance + stance_error).tolist()
        heading = 0.0 if side == NEAR else math.pi
        heading += math.radians(self._draws.value("stance_error_deg"))
        ground = f"{self.prefix}platform" if z > 0 else "floor"
        self.stand = Stand((-side * x, -side * y, z), heading, ground)
        self._world_to_scene = np.diag([-side, -side, 1.0, 1.0])

    def place(self, room: mujoco.MjSpec, random: np.random.Generator) -> None:
        """Put the robot in the room, on a platform or a post, and with a paddle if it has none."""
        if self.robot.profile.floating_base:
            if self.stand.ground != "floor":
                scene.add_platform(room, self.stand.ground, self.stand.position)
            add_humanoid(room, self.robot, random, self.stand, self.prefix, self._draws)
        else:
            as_bolted = pose_of_rpy(self.stand.position, (0.0, 0.0, self.stand.yaw))
            as_bolted[:3, 3] -= as_bolted[:3, :3] @ self.profile.stance
            add_bolted_arm(room, self.robot, random, as_bolted, self.prefix, self._draws)
        add_boxes(room, self.profile.obstacles, self._world_to_scene, self.prefix)
        paddle = room.body(self.prefix + self.robot.link(self.profile.paddle))
        if not paddle.geoms:
            scene.add_paddle(paddle, *self.blade)
        shift = self._draws.values("paddle_mount", AXES)
        turn = np.radians(self._draws.values("paddle_mount_deg", AXES))
        if shift.any() or turn.any():
            displace(paddle, shift, turn)

    def connect(self, simulator: Simulator[Any]) -> None:
        """Give the placed robot its drivers, once the world is built."""
        robot = self.robot
        if robot.profile.floating_base:
            self.standing = StandingRobot(simulator, robot, self.stand, self.prefix, self.topics)
            witness = self.standing.witness
            self.arm_contact = witness.arm_contact
            stance = self._world_to_scene @ pose_of_rpy(self.profile.stance, (0.0, 0.0, 0.0))
            self.footwork = FootworkReferee(witness, self.standing.sensors.feet, stance)
        else:
            simulator.drive(robot, self.prefix, self.topics)
            root = self.prefix + robot.root_link
            self.arm_contact = ArmContacts(simulator.model, simulator.data, root).first
        cameras = simulator.settings.cameras
        if not self.profile.head:
            cameras = replace(cameras, pairs=tuple(p for p in cameras.pairs if p != "head"))
        self.cameras = CameraDrivers(
            simulator, cameras, self.prefix, self.topics, self._world_to_scene
        )
        self.paddle = simulator.data.body(self.prefix + self.profile.paddle)
        self.paddle_position = self.paddle.xpos
        if self.profile.cup:
            link = self.prefix + robot.link(self.profile.cup)
            self.cup = Cup(simulator.model, simulator.data, link)
        simulator.subscribe(Bool, f"{self.topics}playing", self._on_playing, LATCHED)
        simulator.subscribe(Bool, f"{self.topics}ball/wanted", self._on_wanted, LATCHED)
        simulator.subscribe(Bool, f"{self.topics}calibrating", self._on_calibrating, LATCHED)
        simulator.subscribe(Bool, f"{self.topics}ball/on_paddle", self._on_stuck, LATCHED)

    def stuck_ball(self) -> Array | None:
        """Return the ball in the middle of the forehand face, while the robot asks for one."""
        if not self._ball_is_stuck:
            return None
        ball = np.zeros(STATE_SIZE)
        normal = self.paddle.xmat.reshape(3, 3)[:, Z]
        ball[POSITION] = (
            self.paddle_position + (RADIUS + self.profile.paddle_thickness / 2) * normal
        )
        return ball

    def set_up_practice(self, table: court.Court) -> None:
        """Give the end a launcher for its calibration."""
        random = self._draws.stream("practice")
        self.practice = Practice(table, self.side, random, self.profile.practice_speeds)

    @property
    def wants_practice(self) -> bool:
        """Whether the robot waits for a ball to calibrate itself by."""
        return self._watching or (self._calibrating and self.playing)

    def _on_wanted(self, message: Bool) -> None:
        self._watching = message.data

    def _on_stuck(self, message: Bool) -> None:
        self._ball_is_stuck = message.data

    def _on_calibrating(self, message: Bool) -> None:
        self._calibrating = message.data

    def _on_playing(self, message: Bool) -> None:
        self.playing = message.data
