"""The delta robot with its paddle, balls and motion capture, and the referee."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import mujoco
import numpy as np
from geometry_msgs.msg import PoseArray
from std_msgs.msg import String
from std_srvs.srv import Trigger

from eyehand_core.geometry import WORLD
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import LATCHED, SENSOR, Wiring
from eyehand_core.ros.markers import MARKER_TYPES, markers_message
from eyehand_core.settings import within
from eyehand_sim.ball import POSITION, RADIUS, Z
from eyehand_sim.gazebo.juggling import GazeboBalls, add_face
from eyehand_sim.gazebo.physics import GazeboPhysics
from eyehand_sim.juggling import mocap
from eyehand_sim.juggling.ball_feeder import BallFeeder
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
# The run goes on for this long after the count has ended, to show how the robot reacts.
AFTERMATH_S = 1.5


@dataclass(frozen=True)
class JuggleSimulatorSettings(SimulatorSettings):
    """The simulator's parameters."""

    robot: str = "delta"
    """The name of a shipped robot, or a profile."""
    balls: Annotated[int, within(0, MOST_BALLS)] = 1
    """How many balls are dropped when juggling starts."""
    bounces: Annotated[int, within(0, 1_000_000_000)] = 0
    """The referee stops counting here; 0 never stops."""
    drop_height: Annotated[float, within(0.02, 3, "m")] = 0.5
    """The height above the paddle's home from which the balls are dropped."""
    paddle_radius: Annotated[float, within(0.01, 0.3, "m")] = PADDLE_RADIUS
    """The true paddle's radius."""


class JuggleSimulator(Simulator[JuggleSimulatorSettings]):
    """Lays a ball on the paddle when the controller calibrates, and drops balls when it juggles."""

    Parameters = JuggleSimulatorSettings
    view = VideoView(target=(0.0, 0.0, 0.16), distance=1.35, elevation_deg=-14.0)

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        robot = load_robot(self.settings.robot)
        workspace = Workspace.of(robot, robot.joints)
        self._workspace = workspace
        room = _room_with_balls()
        place(room, robot_spec(robot, self.generator(), self.draws))
        _draw_legs(room, workspace.radius)
        if settings.sim == "gazebo":
            add_face(room.joints[-1].parent, settings.paddle_radius)
        self.build(room)
        self.servos = self.drive(robot)
        self._position = self.data.qpos[:3]
        self._velocity = self.data.qvel[:3]
        mass = float(self.model.body_subtreemass[self.model.jnt_bodyid[0]])
        rig = settings.paddle_radius, workspace.radius, mass, self.generator()
        self.balls = (
            GazeboBalls(*rig, self.physics, self.draws)
            if isinstance(self.physics, GazeboPhysics)
            else Balls(*rig, self.draws)
        )
        self.balls.step(self._position, self._velocity)  # Compiles it.
        self.capture = mocap.MotionCapture(self.generator(), self.draws)
        self.assistant = BallFeeder(self.balls, settings.drop_height, self.generator())
        self.referee = self._new_referee()
        self._playing = False
        self._saw_hit = False
        self._ended_at = math.inf

        self._markers = self.advertise(
            MARKER_TYPES[self.settings.imitate.markers], "markers", SENSOR
        )
        self._truth = self.advertise(PoseArray, "truth/balls")
        self.subscribe(String, "juggle_controller/activity", self._on_activity, LATCHED)
        self._serve_trigger(
            "~/add_ball", self.assistant.add, f"there are {MOST_BALLS} balls already"
        )
        self._serve_trigger("~/take_ball", self.assistant.take, "no ball is flying")

    def after_step(self, time: float) -> None:
        struck = self.balls.step(self._position, self._velocity)
        if struck != NO_HIT and self._playing:
            self._saw_hit = True
            if not self.calibrating:
                self.referee.note_hit(struck, self._position[Z] + RADIUS)
        stamp = self.capture.next_time
        if stamp <= time:
            markers = self.capture.capture(self.balls.positions(time - stamp))
            message = markers_message(self.settings.imitate.markers, markers, mocap.FRAME, stamp)
            self.send_at(stamp + self.capture.latency, self._markers, message)

    def after_tick(self) -> None:
        balls = self.balls
        if self._playing and not self.calibrating:
            self.referee.judge(balls)
        if self.referee.ended_by:
            self._ended_at = min(self._ended_at, self.time)
            self.finished = self.time >= self._ended_at + AFTERMATH_S
        self.assistant.watch(self.time, saw_hit=self._saw_hit)
        self._saw_hit = False
        if self.ticks % TICKS_PER_TRUTH == 0:
            balls.modes[balls.states[:, Z] < FLOOR + RADIUS] = ABSENT
            present = (balls.modes != ABSENT)[:, None]
            self.data.mocap_pos[:] = np.where(present, balls.states[:, POSITION], OUT_OF_SIGHT)
            mujoco.mj_kinematics(self.model, self.data)
            self._truth.publish(
                markers_message("pose_array", balls.positions(0.0), WORLD, self.time)
            )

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
            self._playing = True
            self._ended_at = math.inf
            self.referee = self._new_referee()
            self.assistant.clear()
            self.assistant.drop_in_turn(self.time, self.settings.balls)

    def _serve_trigger(self, name: str, action: Callable[[], bool], refusal: str) -> None:
        def answer(_request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
            return Trigger.Response(success=True) if action() else Trigger.Response(message=refusal)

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
        x = radius * math.cos(angle)
        y = radius * math.sin(angle)
        rod = room.add_tendon(width=0.005, rgba=(0.7, 0.72, 0.75, 1.0))
        for body, end in ((room.worldbody, (x, y, FLOOR)), (paddle, (0.1 * x, 0.1 * y, -0.06))):
            rod.wrap_site(body.add_site(name=f"{body.name}_leg_{leg}", pos=end).name)


def main() -> None:
    """Run the node."""
    simulate(JuggleSimulator)
