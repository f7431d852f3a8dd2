"""A launcher, a table and fixed cameras, with no robot."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from nav_msgs.msg import Odometry

from eyehand_core.arrays import Array
from eyehand_core.ros.base import Wiring
from eyehand_core.settings import within
from eyehand_sim.ball import POSITION, VELOCITY
from eyehand_sim.cameras.rig import CameraSettings
from eyehand_sim.gazebo.court import add_faces, court_for
from eyehand_sim.nodes._truth import true_ball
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
    """The simulated cameras."""
    ball_color: Literal["white", "orange"] = "orange"
    """The ball's colour in rendered frames."""
    shots: Annotated[int, within(0, 1_000_000_000)] = 0
    """How many shots to send; with 0, without end."""
    shots_file: str = ""
    """Ball states to send in turn; the built-in launcher if empty."""


class BallTrackingSimulator(Simulator[BallTrackingSettings]):
    """Sends a shot every `INTERVAL`, which nothing returns."""

    Parameters = BallTrackingSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        room = empty_room()
        scene.add_court(room, settings.ball_color)
        if settings.sim == "gazebo":
            add_faces(room, {})
        self.build(room)
        self._cameras = CameraDrivers(self, settings.cameras)
        self._court = court_for(self.physics, self.generator(), [], self.draws)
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
        self._drawn_ball[:] = scene.OUT_OF_PLAY if ball is None else ball[POSITION]
        self._cameras.after_step(time, None if ball is None else (ball[POSITION], ball[VELOCITY]))

    def after_tick(self) -> None:
        if self.time >= (self.shots + 0.5) * INTERVAL:
            self.finished = 0 < self.settings.shots <= self.shots
            if self.finished:
                self.ball = None
            else:
                self.ball = next(self._source).copy()
                self.shots += 1
        if self.ball is not None:
            self._truth.publish(true_ball(self.time, self.ball))

    def result(self) -> dict[str, Any]:
        return {"shots": self.shots}

    def stop(self) -> None:
        self._cameras.close()


def main() -> None:
    """Run the node."""
    simulate(BallTrackingSimulator)
