"""The simulator of the balance tests: a humanoid on an empty floor, strokes and pushes."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import WrenchStamped
from std_msgs.msg import Bool

from eyehand_core.geometry import WORLD
from eyehand_core.humanoid import BodyProfile
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import LATCHED, RELIABLE, Wiring
from eyehand_core.ros.convert import seconds, set_seconds, set_vector
from eyehand_core.settings import within
from eyehand_sim.ball import Z, cross
from eyehand_sim.humanoid.disturbances import Hoist, Lift, Push, Pusher
from eyehand_sim.humanoid.referee import settling_time, zmp_error
from eyehand_sim.humanoid.sensors import SensorFault
from eyehand_sim.humanoid.soles import add_humanoid
from eyehand_sim.humanoid.truth import Truth
from eyehand_sim.nodes._truth import TrueZmpOutlet
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.nodes.simulator import Simulator, SimulatorSettings, VideoView
from eyehand_sim.nodes.standing import StandingRobot
from eyehand_sim.walking.referee import WalkReferee
from eyehand_sim.world import empty_room

REST_BEFORE_PUSH_S = 3.0
# The final ZMP error is the largest in a window of this length.
ERROR_WINDOW_S = 0.5
# The trace keeps at least this much of the past, and at most twice as much.
KEPT_TIME_S = 60.0
# Times that differ by less are the same tick.
_ROUNDING_S = 1e-6


@dataclass(frozen=True)
class BalanceSimulatorSettings(SimulatorSettings):
    """The test, and anything that goes wrong during it."""

    test: Literal["strokes", "push"] = "strokes"
    """What disturbs the robot: its own practice strokes, or a push."""
    strokes: Annotated[int, within(0, 1_000_000)] = 1
    """How many strokes to wait for."""
    stroke_duration: Annotated[float, within(0.05, 30, "s")] = 1.1
    """From a stroke's start to its end, from which the settling time counts."""
    aftermath: Annotated[float, within(0.01, 3600, "s")] = 10.0
    """How long the run lasts past the last stroke or the push."""
    shoulder: str = ""
    """The playing arm's first link, whose load on the body is reported."""
    push: Push = field(default_factory=Push)
    """The push, if that is the test."""
    fault: SensorFault = field(default_factory=SensorFault)
    """A sensor's fault."""
    lift: Lift = field(default_factory=Lift)
    """A hoist's lift."""


class BalanceSimulator(Simulator[BalanceSimulatorSettings]):
    """`trace` holds the truth of the last minute or two, by time."""

    Parameters = BalanceSimulatorSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        room = empty_room()
        robot = load_robot(settings.robot)
        add_humanoid(room, robot, self.generator(), draws=self.draws)
        self.build(room)
        self.robot = StandingRobot(self, robot)
        self.robot.sensors.fault = settings.fault
        self._footfalls = WalkReferee(None, self.robot.sensors.feet, self.robot.witness.weight)
        height = float(self.data.body(robot.root_link).xpos[Z])
        self.view = VideoView((0.0, 0.0, height), 3.5 * height)
        self._pusher = Pusher(settings.push, self.data, robot.section("body", BodyProfile).chest)
        self._hoist = Hoist(settings.lift, self.model, self.data, robot.root_link)
        self._shoulder = (
            self.data.body(robot.link(settings.shoulder)) if settings.shoulder else None
        )
        self._peak_shoulder_load = np.zeros(2)
        self.trace: dict[float, Truth] = {}
        self.start = math.inf
        """When the disturbance begins."""
        self.end = math.inf
        """When it is scheduled to end."""
        self._strokes = 0
        self._armed = False
        self._true_zmp = TrueZmpOutlet(self)
        self._true_push = self.advertise(WrenchStamped, "truth/push")
        self._push_message = WrenchStamped()
        self._push_message.header.frame_id = WORLD
        self.subscribe(Bool, "safety_guard/armed", self._on_armed, LATCHED)
        self.subscribe(Time, "stroke_player/started", self._on_stroke, RELIABLE)

    def _on_armed(self, message: Bool) -> None:
        self._armed = message.data
        self._schedule()

    def _schedule(self) -> None:
        """Set the test's start and end once the robot is armed and calibrated."""
        pushing = self.settings.test == "push"
        started_by_a_stroke = not pushing and self.settings.strokes > 0
        ready = self._armed and not self.calibrating
        if ready and self.start == math.inf and not started_by_a_stroke:
            self.start = self.time + REST_BEFORE_PUSH_S
            self.end = self.start + (self.settings.push.duration if pushing else 0.0)

    def _on_stroke(self, message: Time) -> None:
        if self.calibrating:
            return
        self._strokes += 1
        self.start = min(self.start, seconds(message))
        if self._strokes == self.settings.strokes:
            self.end = seconds(message) + self.settings.stroke_duration

    def after_step(self, time: float) -> None:
        """Work the hoist."""
        if self.settings.lift.duration:
            self._hoist.apply(time)

    def after_tick(self) -> None:
        """Judge the tick, publish the sensors, and set the push."""
        robot = self.robot
        time = self.time
        self._schedule()
        if time <= self.start + _ROUNDING_S and not robot.referee.falls:
            robot.referee.start()
        robot.after_tick()
        if not self.settings.lift.duration:  # A hoist raises the feet, too.
            self._footfalls.judge(time, robot.truth, down=bool(robot.referee.falls))
        self._remember(robot.truth)
        if self.settings.test == "push":
            self._push(time - self.start + _ROUNDING_S)
        if self._shoulder and time > self.start:
            self._note_shoulder_load(self._shoulder)
        self._true_zmp.publish(time, robot.truth.zmp)
        self.finished = bool(robot.referee.falls) or time >= self.end + self.settings.aftermath

    def _push(self, elapsed: float) -> None:
        self._pusher.apply(elapsed)
        set_seconds(self._push_message.header.stamp, self.time)
        set_vector(self._push_message.wrench.force, self._pusher.force(elapsed))
        self._true_push.publish(self._push_message)

    def _note_shoulder_load(self, shoulder: Any) -> None:
        """Keep the largest force and torque. MuJoCo gives the torque about the centre of mass."""
        torque, force = shoulder.cfrc_int.reshape(2, 3)
        centre = self.data.subtree_com[self.model.body_rootid[shoulder.id]]
        torque = torque + cross(centre - shoulder.xpos, force)
        load = np.linalg.norm([force, torque], axis=1)
        self._peak_shoulder_load = np.maximum(self._peak_shoulder_load, load)

    def _remember(self, truth: Truth) -> None:
        self.trace[self.time] = truth
        forgotten = min(self.time, self.end) - KEPT_TIME_S
        if next(iter(self.trace)) < forgotten - KEPT_TIME_S:
            self.trace = {time: kept for time, kept in self.trace.items() if time > forgotten}

    def violation(self) -> str | None:
        """Name an arm that touches the body, or feet that collide."""
        return self._footfalls.violation() or self.robot.witness.arm_contact()

    def progress(self) -> str:
        """Say how far the test has come."""
        if self.settings.test == "push":
            return f"push {self.settings.push.at(self.time - self.start):.1f} N"
        return f"stroke {self._strokes} of {self.settings.strokes}"

    def result(self) -> dict[str, Any]:
        """Return the referee's figures. Those of the final state are None if it was not reached."""
        result = self.robot.referee.result() | {"settling_s": None, "zmp_error_final_m": None}
        result["steps"] = self._footfalls.steps
        if self.finished and not self.robot.referee.falls:
            over = self.end + self.settings.aftermath
            times = np.array([time for time in self.trace if time <= over + _ROUNDING_S])
            trace = list(self.trace.values())[: len(times)]
            result["settling_s"] = settling_time(times, trace, self.end)
            # A push's error is taken at the end of its hold, while the force still acts.
            until = self.end - self.settings.push.ramp if self.settings.test == "push" else over
            result["zmp_error_final_m"] = self._largest_zmp_error(until)
        if self._shoulder and self._strokes:
            force, torque = self._peak_shoulder_load.tolist()
            result |= {"shoulder_force_peak_n": force, "shoulder_torque_peak_nm": torque}
        return result

    def _largest_zmp_error(self, until: float) -> float | None:
        """Return the largest in the window before `until`; None if the robot was in the air."""
        errors = [
            zmp_error(truth)
            for time, truth in self.trace.items()
            if until - ERROR_WINDOW_S - _ROUNDING_S < time < until + _ROUNDING_S
        ]
        return max(errors) if errors and np.isfinite(errors).all() else None


def main() -> None:
    """Run the node."""
    simulate(BalanceSimulator)
