"""The simulator of the balance tests: a humanoid on an empty floor, strokes and pushes."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PointStamped
from std_msgs.msg import Bool

from eyehand_core.humanoid import BodyProfile
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import LATCHED, RELIABLE, Wiring
from eyehand_core.ros.convert import seconds, set_seconds
from eyehand_core.settings import Count, Positive
from eyehand_sim.ball import cross
from eyehand_sim.humanoid.disturbances import Hoist, Lift, Push, Pusher
from eyehand_sim.humanoid.referee import settling_time, zmp_error
from eyehand_sim.humanoid.sensors import Fault
from eyehand_sim.humanoid.soles import add_humanoid
from eyehand_sim.humanoid.truth import Truth
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.nodes.simulator import Simulator, SimulatorSettings, VideoView
from eyehand_sim.nodes.standing import StandingRobot
from eyehand_sim.world import empty_room

REST_BEFORE_PUSH = 3.0
ERROR_WINDOW = 0.5
KEPT_TIME = 60.0


@dataclass(frozen=True)
class BalanceSimulatorSettings(SimulatorSettings):
    """The test, and anything that goes wrong during it."""

    test: Literal["strokes", "push"] = "strokes"
    strokes: Count = 1
    stroke_duration: Positive = 1.1
    aftermath: Positive = 10.0
    """Seconds that the run lasts past the last stroke or the push."""
    shoulder: str = ""
    """The playing arm's first link, whose load on the body is reported."""
    push: Push = field(default_factory=Push)
    fault: Fault = field(default_factory=Fault)
    lift: Lift = field(default_factory=Lift)


class BalanceSimulator(Simulator[BalanceSimulatorSettings]):
    """`trace` holds the truth of the last minute or two, by time."""

    Parameters = BalanceSimulatorSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings, room = self.settings, empty_room()
        robot = load_robot(settings.robot)
        add_humanoid(room, robot, self.generator())
        self.build(room)
        self.robot = StandingRobot(self, robot)
        self.robot.sensors.fault = settings.fault
        height = float(self.data.body(robot.root_link).xpos[2])
        self.view = VideoView((0.0, 0.0, height), 3.5 * height)
        self._pusher = Pusher(settings.push, self.data, robot.section("body", BodyProfile).chest)
        self._hoist = Hoist(settings.lift, self.model, self.data, robot.root_link)
        self._shoulder = (
            self.data.body(robot.link(settings.shoulder)) if settings.shoulder else None
        )
        self._reaction = np.zeros(2)
        self.trace: dict[float, Truth] = {}
        self.start = self.end = math.inf
        """When the disturbance begins, and when it is scheduled to end."""
        self._strokes = 0
        self._zmp, self._zmp_message = self.advertise(PointStamped, "truth/zmp"), PointStamped()
        self._zmp_message.header.frame_id = "world"
        self.subscribe(Bool, "safety_guard/armed", self._on_armed, LATCHED)
        self.subscribe(Time, "stroke_player/started", self._on_stroke, RELIABLE)

    def _on_armed(self, message: Bool) -> None:
        pushing = self.settings.test == "push"
        if message.data and self.start == math.inf and (pushing or not self.settings.strokes):
            self.start = self.time + REST_BEFORE_PUSH
            self.end = self.start + pushing * self.settings.push.duration

    def _on_stroke(self, message: Time) -> None:
        self._strokes += 1
        self.start = min(self.start, seconds(message))
        if self._strokes == self.settings.strokes:
            self.end = seconds(message) + self.settings.stroke_duration

    def after_step(self, time: float) -> None:
        """Work the hoist."""
        if self.settings.lift.duration:
            self._hoist.apply(time)

    def after_tick(self) -> None:
        """Judge, sense and push."""
        robot, time = self.robot, self.time
        if time <= self.start + 1e-6 and not robot.referee.falls:
            robot.referee.start()
        robot.after_tick()
        self._remember(robot.truth)
        if self.settings.test == "push":
            self._pusher.apply(time - self.start + 1e-6)
        if self._shoulder and time > self.start:
            torque, force = self._shoulder.cfrc_int.reshape(2, 3)
            centre = self.data.subtree_com[self.model.body_rootid[self._shoulder.id]]
            torque = torque + cross(centre - self._shoulder.xpos, force)
            self._reaction = np.maximum(self._reaction, np.linalg.norm([force, torque], axis=1))
        set_seconds(self._zmp_message.header.stamp, time)
        self._zmp_message.point.x, self._zmp_message.point.y = robot.truth.zmp.tolist()
        self._zmp.publish(self._zmp_message)
        self.finished = bool(robot.referee.falls) or time >= self.end + self.settings.aftermath

    def _remember(self, truth: Truth) -> None:
        self.trace[self.time] = truth
        forgotten = min(self.time, self.end) - KEPT_TIME
        if next(iter(self.trace)) < forgotten - KEPT_TIME:
            self.trace = {time: kept for time, kept in self.trace.items() if time > forgotten}

    def violation(self) -> str | None:
        """Name an arm that touches the body."""
        return self.robot.witness.arm_contact()

    def progress(self) -> str:
        """Say how far the test has come."""
        if self.settings.test == "push":
            return f"push {self.settings.push.at(self.time - self.start):.1f} N"
        return f"stroke {self._strokes} of {self.settings.strokes}"

    def result(self) -> dict[str, Any]:
        """Return the referee's figures. Those of the final state are None if it was not reached."""
        result = self.robot.referee.result() | {"settling_s": None, "zmp_error_final_m": None}
        if self.finished and not self.robot.referee.falls:
            over = self.end + self.settings.aftermath
            times = np.array([time for time in self.trace if time <= over + 1e-6])
            trace = list(self.trace.values())[: len(times)]
            result["settling_s"] = settling_time(times, trace, self.end)
            last = self.end - self.settings.push.ramp if self.settings.test == "push" else over
            window = np.flatnonzero(
                np.abs(last - ERROR_WINDOW / 2 - times) < ERROR_WINDOW / 2 + 1e-6
            )
            error = float(np.max([zmp_error(trace[index]) for index in window], initial=0.0))
            result["zmp_error_final_m"] = error if len(window) and math.isfinite(error) else None
        if self._shoulder and self._strokes:
            force, torque = self._reaction.tolist()
            result |= {"shoulder_force_peak_n": force, "shoulder_torque_peak_nm": torque}
        return result


def main() -> None:
    """Run the node."""
    simulate(BalanceSimulator)
