"""The simulator of walking: a humanoid on a flat or an uneven floor."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import mujoco
import numpy as np

from eyehand_core.humanoid import BodyProfile, Feet
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import Wiring
from eyehand_core.settings import within
from eyehand_sim.ball import Z
from eyehand_sim.humanoid.disturbances import Push, Pusher
from eyehand_sim.humanoid.sensors import SensorFault
from eyehand_sim.humanoid.soles import add_humanoid
from eyehand_sim.nodes._truth import TrueZmpOutlet
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.nodes.simulator import Simulator, SimulatorSettings, VideoView
from eyehand_sim.nodes.standing import StandingRobot
from eyehand_sim.walking.floor import TILE, Unevenness, lay_tiles
from eyehand_sim.walking.referee import WalkReferee
from eyehand_sim.world import empty_room, yawed

Distance = Annotated[float, within(-100, 100, "m")]
_Yaw = Annotated[float, within(-1e6, 1e6, "deg")]
MARK_RGBA = (0.2, 1.0, 0.6, 0.8)
# The video's camera looks at this angle to the way: from the side, and a little from ahead.
_VIEW_ANGLE_DEG = 110


@dataclass(frozen=True)
class WalkSimulatorSettings(SimulatorSettings):
    """The floor, the goal by which the referee judges, and anything that goes wrong."""

    to: tuple[Distance, Distance, _Yaw] | None = None
    """The goal: x, y (m) and yaw (deg) from the start pose."""
    floor: Literal["flat", "uneven"] = "flat"
    """The kind of floor."""
    uneven: Unevenness = field(default_factory=Unevenness)
    """The uneven floor's tiles and slope."""
    fault: SensorFault = field(default_factory=SensorFault)
    """A sensor's fault."""
    push: Push = field(default_factory=Push)
    """A push during the walk, if `push_after` is given."""
    push_after: Annotated[float, within(1, 3600, "s")] | None = None
    """The time from the first lift-off to the start of the push."""


class WalkSimulator(Simulator[WalkSimulatorSettings]):
    """Only a fall sets `finished`. Whoever sent the goal sees when the walk has ended."""

    Parameters = WalkSimulatorSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        room = empty_room()
        robot = load_robot(settings.robot)
        x, y, yaw_deg = settings.to or (0.0, 0.0, 0.0)
        goal = (x, y, math.radians(yaw_deg)) if settings.to else None
        add_humanoid(room, robot, self.generator(), draws=self.draws)
        tiling = self.generator()
        if settings.floor == "uneven":
            lay_tiles(room, robot, settings.uneven, np.array([x, y]), tiling, settings.sim)
        elif goal:
            _mark(room, goal, robot.section("feet", Feet))
        self.build(room)
        self.robot = StandingRobot(self, robot)
        self.robot.sensors.fault = settings.fault
        self._pusher = Pusher(settings.push, self.data, robot.section("body", BodyProfile).chest)
        self._goal = goal
        self.referee = self._new_referee()
        geoms = [self.model.geom(geom).name for geom in range(self.model.ngeom)]
        self._tiles = np.char.startswith(geoms, TILE)
        self._soles = np.char.endswith(geoms, "_pad")
        height = float(self.data.body(robot.root_link).xpos[Z])
        across = math.degrees(math.atan2(y, x)) + _VIEW_ANGLE_DEG
        self.view = VideoView((x / 2, y / 2, height), 3.5 * height + 0.5 * math.hypot(x, y), across)
        self._true_zmp = TrueZmpOutlet(self)

    def _new_referee(self) -> WalkReferee:
        return WalkReferee(self._goal, self.robot.sensors.feet, self.robot.witness.weight)

    def after_tick(self) -> None:
        """Judge the tick, and publish the sensors. The walk starts where a calibration ends."""
        robot = self.robot
        if self.calibrating and not self.referee.falls:
            self.referee = self._new_referee()
        robot.after_tick()
        geoms = self.data.contact.geom
        partners = geoms[:, ::-1]
        body_on_tiles = (self._tiles[geoms] & ~self._soles[partners]).any()
        self.referee.judge(self.time, robot.truth, down=bool(robot.referee.falls or body_on_tiles))
        if self.settings.push_after is not None:
            since_lift_off = self.time - self.referee.first_lift
            self._pusher.apply(since_lift_off - self.settings.push_after + TICK / 2)
        self._true_zmp.publish(self.time, robot.truth.zmp)
        self.finished = bool(self.referee.falls)

    def violation(self) -> str | None:
        """Name an arm that touches the body, or feet that collide."""
        if self.referee.falls:
            return None
        return self.referee.violation() or self.robot.witness.arm_contact()

    def progress(self) -> str:
        """Say how far the robot has come."""
        return f"step {self.referee.steps}, {abs(self.referee.point):.2f} m from the start"

    def result(self) -> dict[str, Any]:
        """Return the referee's figures."""
        return self.referee.result()


def _mark(room: mujoco.MjSpec, goal: tuple[float, float, float], feet: Feet) -> None:
    """Paint a line across the floor at the goal."""
    x, y, yaw = goal
    room.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=[feet.size[0] / 20, 2 * feet.size[1], 5e-4],
        pos=[x, y, 0.0],
        quat=yawed(yaw),
        rgba=MARK_RGBA,
        contype=0,
        conaffinity=0,
    )


def main() -> None:
    """Run the node."""
    simulate(WalkSimulator)
