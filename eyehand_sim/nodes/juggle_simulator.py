"""The delta robot with its paddle, balls and motion capture, and the referee."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import mujoco
import numpy as np
from geometry_msgs.msg import Pose, PoseArray
from std_msgs.msg import String
from std_srvs.srv import Trigger

from eyehand_core.arrays import Array
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import LATCHED, SENSOR, Wiring
from eyehand_core.ros.convert import set_seconds, set_vector
from eyehand_core.settings import Count, Positive
from eyehand_sim.ball import RADIUS
from eyehand_sim.gazebo.juggling import GazeboBalls, add_face
from eyehand_sim.gazebo.physics import GazeboPhysics
from eyehand_sim.juggling import mocap
from eyehand_sim.juggling.assistant import Assistant
from eyehand_sim.juggling.balls import ABSENT, FLOOR, MOST_BALLS, NO_HIT, PADDLE_RADIUS, Balls
from eyehand_sim.juggling.referee import JugglingReferee
from eyehand_sim.mujoco_robot import robot_spec
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.nodes.simulator import Simulator, SimulatorSettings, VideoView
from eyehand_sim.servos import ROUNDING
from eyehand_sim.world import empty_room, place

OUT_OF_SIGHT = (0.0, 0.0, FLOOR - 1.0)
COLOURS = ((1, 0.55, 0.1, 1), (0.95, 0.95, 0.95, 1), (0.3, 0.7, 1, 1), (0.4, 0.9, 0.4, 1))
TICKS_PER_TRUTH = 4
AFTERMATH = 1.5
"""Seconds for which the robot is left to react once the count has ended."""


@dataclass(frozen=True)
class JuggleSimulatorSettings(SimulatorSettings):
    """The plant's parameters."""

    robot: str = "delta"
    balls: Annotated[int, msgspec.Meta(ge=0, le=MOST_BALLS)] = 1
    bounces: Count = 0
    """The referee stops counting here; 0 never stops."""
    drop_height: Positive = 0.5
    paddle_radius: Positive = PADDLE_RADIUS


class JuggleSimulator(Simulator[JuggleSimulatorSettings]):
    """An assistant reads the controller's activity, and lays or drops balls as that needs."""

    Parameters = JuggleSimulatorSettings
    view = VideoView(target=(0.0, 0.0, 0.16), distance=1.35, elevation_deg=-14.0)

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings, robot = self.settings, load_robot(self.settings.robot)
        self._workspace = workspace = Workspace.of(robot, robot.joints)
        room = _room_with_balls()
        place(room, robot_spec(robot, self.generator()))
        _draw_legs(room, workspace.radius)
        if settings.sim == "gazebo":
            add_face(room.joints[-1].parent, settings.paddle_radius)
        self.build(room)
        self.servos = self.drive(robot)
        self._position, self._velocity = self.data.qpos[:3], self.data.qvel[:3]
        mass = float(self.model.body_subtreemass[self.model.jnt_bodyid[0]])
        rig = settings.paddle_radius, workspace.radius, mass, self.generator()
        self.balls = (
            GazeboBalls(*rig, self.physics)
            if isinstance(self.physics, GazeboPhysics)
            else Balls(*rig)
        )
        self.balls.step(self._position, self._velocity)  # Compiles it.
        self.capture = mocap.MotionCapture(self.generator())
        self.assistant = Assistant(self.balls, settings.drop_height, self.generator())
        self.referee = self._new_referee()
        self._playing, self._saw_hit, self._ended_at = False, False, math.inf

        self._markers = self.advertise(PoseArray, "markers", SENSOR)
        self._truth = self.advertise(PoseArray, "truth/balls")
        self.subscribe(String, "juggle_controller/activity", self._on_activity, LATCHED)
        self._offer("~/add_ball", self.assistant.add, f"there are {MOST_BALLS} balls already")
        self._offer("~/take_ball", self.assistant.take, "no ball is flying")

    def after_step(self, time: float) -> None:
        struck = self.balls.step(self._position, self._velocity)
        if struck != NO_HIT and self._playing:
            self._saw_hit = True
            self.referee.note_hit(struck, self._position[2] + RADIUS)
        if (stamp := self.capture.next_time) <= time:
            markers = self.capture.capture(self.balls.positions(time - stamp))
            self.send_at(stamp + mocap.LATENCY, self._markers, _poses(markers, mocap.FRAME, stamp))

    def after_tick(self) -> None:
        balls = self.balls
        if self._playing:
            self.referee.judge(balls)
        if self.referee.ended_by:
            self._ended_at = min(self._ended_at, self.time)
            self.finished = self.time >= self._ended_at + AFTERMATH
        self.assistant.watch(self.time, saw_hit=self._saw_hit)
        self._saw_hit = False
        if self.ticks % TICKS_PER_TRUTH == 0:
            balls.modes[balls.states[:, 2] < FLOOR + RADIUS] = ABSENT
            present = (balls.modes != ABSENT)[:, None]
            self.data.mocap_pos[:] = np.where(present, balls.states[:, :3], OUT_OF_SIGHT)
            mujoco.mj_kinematics(self.model, self.data)
            self._truth.publish(_poses(balls.positions(0.0), "world", self.time))

    def violation(self) -> str | None:
        if not self._workspace.contains(self._position):
            return "the paddle is outside the workspace"
        if math.hypot(*self.data.ctrl.tolist()) > self._workspace.force + ROUNDING:
            return "the commanded force is too large"
        return None

    def progress(self) -> str:
        return f"{self.referee.bounces} bounces" if self._playing else "calibrating"

    def result(self) -> dict[str, Any]:
        return {
            "bounces": self.referee.bounces,
            "ended_by": self.referee.ended_by or "stopped",
            "ball_collisions": self.balls.collisions,
        }

    def _new_referee(self) -> JugglingReferee:
        return JugglingReferee(self.settings.bounces, lowest=-0.5 * self._workspace.height - RADIUS)

    def _on_activity(self, activity: String) -> None:
        if activity.data == "calibrating":
            self._playing = False
            self.assistant.clear()
            self.assistant.seat(self._position, self._velocity)
        elif activity.data == "juggling":
            self._playing, self._ended_at, self.referee = True, math.inf, self._new_referee()
            self.assistant.clear()
            self.assistant.drop_in_turn(self.time, self.settings.balls)

    def _offer(self, name: str, deed: Callable[[], bool], refusal: str) -> None:
        def answer(_request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
            return Trigger.Response(success=True) if deed() else Trigger.Response(message=refusal)

        self.create_service(Trigger, name, answer)


def _room_with_balls() -> mujoco.MjSpec:
    """Return a room whose balls are only drawn, since `Balls` moves them."""
    room = empty_room()
    room.geom("floor").pos = (0.0, 0.0, FLOOR)
    for colour in COLOURS:
        room.worldbody.add_body(mocap=True, pos=OUT_OF_SIGHT).add_geom(
            size=(RADIUS, 0.0, 0.0), rgba=colour, contype=0, conaffinity=0
        )
    return room


def _draw_legs(room: mujoco.MjSpec, radius: float) -> None:
    """Join the paddle to the floor with three rods, which exert no force."""
    paddle = room.joints[-1].parent
    for leg, angle in enumerate(np.radians([0.0, 120.0, 240.0])):
        x, y = radius * math.cos(angle), radius * math.sin(angle)
        rod = room.add_tendon(width=0.005, rgba=(0.7, 0.72, 0.75, 1.0))
        for body, end in ((room.worldbody, (x, y, FLOOR)), (paddle, (0.1 * x, 0.1 * y, -0.06))):
            rod.wrap_site(body.add_site(name=f"{body.name}_leg_{leg}", pos=end).name)


def _poses(points: Array, frame: str, time: float) -> PoseArray:
    message = PoseArray(poses=[Pose() for _ in points])
    message.header.frame_id = frame
    set_seconds(message.header.stamp, time)
    for pose, point in zip(message.poses, points, strict=True):
        set_vector(pose.position, point)
    return message


def main() -> None:
    """Run the node."""
    simulate(JuggleSimulator)
