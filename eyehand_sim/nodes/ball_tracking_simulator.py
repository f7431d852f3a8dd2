"""A launcher, a table and fixed cameras, with no robot."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from nav_msgs.msg import Odometry

from eyehand_core.arrays import Array
from eyehand_core.ros.base import Wiring
from eyehand_core.ros.convert import set_seconds, set_vector
from eyehand_core.settings import Count
from eyehand_sim.cameras.rig import CameraSettings
from eyehand_sim.gazebo.court import add_faces, court_for
from eyehand_sim.nodes.cameras import CameraDrivers
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.nodes.simulator import Simulator, SimulatorSettings
from eyehand_sim.table_tennis import court, scene
from eyehand_sim.table_tennis.launchers import launched_shots, read_shots
from eyehand_sim.table_tennis.shots_referee import INTERVAL
from eyehand_sim.world import empty_room

HUNG_PAIR = CameraSettings(pairs=("hung",))


@dataclass(frozen=True)
class BallTrackingSettings(SimulatorSettings):
    """The simulator's parameters."""

    cameras: CameraSettings = HUNG_PAIR
    ball_color: Literal["white", "orange"] = "orange"
    shots: Count = 0
    """How many shots to send; with 0, without end."""
    shots_file: str = ""
    """Ball states to send in turn; the built-in launcher if empty."""


class BallTrackingSimulator(Simulator[BallTrackingSettings]):
    """Sends a shot every `INTERVAL`, which nothing returns."""

    Parameters = BallTrackingSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings, room = self.settings, empty_room()
        scene.add_court(room, settings.ball_color)
        if settings.sim == "gazebo":
            add_faces(room, {})
        self.build(room)
        self._cameras = CameraDrivers(self, settings.cameras)
        self._court = court_for(self.physics, self.generator(), [])
        self._source = (
            itertools.cycle(read_shots(Path(settings.shots_file)))
            if settings.shots_file
            else launched_shots(self._court, self.generator())
        )
        self._truth = self.advertise(Odometry, "truth/ball")
        self._drawn_ball = self.data.mocap_pos[self.model.body("ball").mocapid[0]]
        self.ball: Array | None = None
        self.shots = 0

    def after_step(self, time: float) -> None:
        if self.ball is not None and self._court.follow(self.ball) == court.FLOOR:
            self.ball = None
        ball = self.ball
        self._drawn_ball[:] = scene.OUT_OF_PLAY if ball is None else ball[:3]
        self._cameras.after_step(time, None if ball is None else (ball[:3], ball[3:6]))

    def after_tick(self) -> None:
        if self.time >= (self.shots + 0.5) * INTERVAL:
            self.finished = 0 < self.settings.shots <= self.shots
            self.ball = None if self.finished else next(self._source).copy()
            self.shots += not self.finished
        if self.ball is not None:
            self._truth.publish(true_ball(self.time, self.ball))

    def result(self) -> dict[str, Any]:
        return {"shots": self.shots}

    def stop(self) -> None:
        self._cameras.close()


def true_ball(time: float, ball: Array) -> Odometry:
    """Return a ball's state as a message, with its spin as the angular velocity."""
    message = Odometry(child_frame_id="world")
    message.header.frame_id = "world"
    set_seconds(message.header.stamp, time)
    set_vector(message.pose.pose.position, ball[:3])
    set_vector(message.twist.twist.linear, ball[3:6])
    set_vector(message.twist.twist.angular, ball[6:])
    return message


def main() -> None:
    """Run the node."""
    simulate(BallTrackingSimulator)
