"""Stands in for the stroke planner: holds the upper body, and plays practice strokes."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from builtin_interfaces.msg import Time
from std_msgs.msg import Bool

from balance_control.practice import PracticeStroke, plan_stroke
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.ros.base import LATCHED, Node, Wiring
from eyehand_core.ros.convert import to_stamp
from eyehand_core.ros.guard_link import GuardLink
from eyehand_core.ros.joints import JointFeed, ReferenceOutlet
from eyehand_core.ros.process import spin
from eyehand_core.settings import within
from eyehand_core.trajectory import Spline

OWNER = "stroke_planner"
# The time that the move to the stroke's start takes.
APPROACH_TIME_S = 2.5
# A stroke is sent no earlier than a planner could send it, so that balance gets no early warning.
NOTICE_S = 2 * TICK


@dataclass(frozen=True)
class StrokePlayerSettings:
    """The node's parameters."""

    robot: str = "humanoid"
    """The name of a shipped robot, or a profile."""
    strokes: Annotated[int, within(0, 1_000_000)] = 0
    """How many strokes to play each time that the guard is armed."""
    period: Annotated[float, within(0.1, 120, "s")] = 1.6
    """From the start of one stroke to that of the next."""
    rest: Annotated[float, within(0.001, 120, "s")] = 3.5
    """The time in the ready pose before the first stroke."""
    stroke: PracticeStroke = field(default_factory=PracticeStroke)
    """The stroke's path and timing."""

    def __post_init__(self) -> None:
        if self.period < self.stroke.out_time + self.stroke.back_time + NOTICE_S:
            raise ValueError(f"period is {self.period:g} s, shorter than a stroke")


class StrokePlayer(Node[StrokePlayerSettings]):
    """Publishes the time at which each stroke starts on `~/started`.

    While the robot is `calibrating` it waits in the ready pose.
    """

    Parameters = StrokePlayerSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self._outlet = ReferenceOutlet(self, robot, OWNER)
        self._stroke = Spline.at_rest(0.0, robot.home)
        if self.settings.strokes:
            self._stroke = plan_stroke(robot, self.settings.stroke)
        self._knots = self._stroke.knots[:, :, robot.indices(self._outlet.joints)]
        self._enabled = False
        self._next_start = np.inf
        self._motion: Spline | None = None
        self._strokes_left = 0
        self._started = self.advertise(Time, "~/started")
        self._calibrating = False
        self.subscribe(Bool, "calibrating", self._on_calibrating, LATCHED)
        self._guard = GuardLink(self, self._on_enabled)
        JointFeed(self, self._outlet.joints, self._on_tick)

    def _on_enabled(self, enabled: bool) -> None:
        self._enabled = enabled
        self._motion = None

    def _on_calibrating(self, message: Bool) -> None:
        self._calibrating = message.data

    def _on_tick(self, sample: JointSample) -> None:
        if self._outlet.held:
            self._motion = None
        start = sample.time + max(NOTICE_S, self._guard.command_delay + TICK)
        here = Spline.at_rest(sample.time, sample.position)
        if self._enabled and self._motion is None:
            times = start + TAKE_OVER_TIME + np.array([0.0, APPROACH_TIME_S])
            self._motion = Spline(times, np.array([here.knots[0], self._knots[0]]))
            self._next_start = self._motion.end + self.settings.rest
            self._strokes_left = self.settings.strokes
        if self._calibrating:
            self._next_start = max(self._next_start, start + self.settings.rest)
        if self._motion and self._strokes_left and start > self._next_start - TICK / 2:
            self._motion = Spline(start + self._stroke.times, self._knots)
            self._next_start = start + self.settings.period
            self._strokes_left -= 1
            self._started.publish(to_stamp(start))
        self._outlet.send(sample.time, self._motion.since(sample.time) if self._motion else here)


def main() -> None:
    """Run the node."""
    spin(StrokePlayer)
