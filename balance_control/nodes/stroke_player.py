"""Stands in for the stroke planner: holds the upper body, and plays practice strokes."""

from dataclasses import dataclass, field

import numpy as np
from builtin_interfaces.msg import Time

from balance_control.practice import PracticeStroke, plan_stroke
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.ros.base import Node, Wiring
from eyehand_core.ros.convert import to_stamp
from eyehand_core.ros.joints import JointFeed, ReferenceOutlet, on_enabled
from eyehand_core.ros.process import spin
from eyehand_core.settings import Count, Positive
from eyehand_core.trajectory import Spline

OWNER = "stroke_planner"
APPROACH_TIME = 2.5
# A stroke is told no sooner than a planner could tell it, so that balance gets no early warning.
NOTICE = 2 * TICK


@dataclass(frozen=True)
class StrokePlayerSettings:
    """The node's parameters."""

    robot: str = "humanoid"
    strokes: Count = 0
    """How many to play each time that the guard is armed."""
    period: Positive = 1.6
    rest: Positive = 3.5
    """Seconds in the ready pose before the first."""
    stroke: PracticeStroke = field(default_factory=PracticeStroke)

    def __post_init__(self) -> None:
        if self.period < self.stroke.out_time + self.stroke.back_time + NOTICE:
            raise ValueError(f"period is {self.period:g} s, shorter than a stroke")


class StrokePlayer(Node[StrokePlayerSettings]):
    """Publishes the time at which each stroke starts on `~/started`."""

    Parameters = StrokePlayerSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self._outlet = ReferenceOutlet(self, robot, OWNER)
        self._stroke = Spline.at_rest(0.0, robot.home)
        if self.settings.strokes:
            self._stroke = plan_stroke(robot, self.settings.stroke)
        self._knots = self._stroke.knots[:, :, robot.indices(self._outlet.joints)]
        self._armed, self._next_start = False, np.inf
        self._motion: Spline | None = None
        self._left = 0
        self._started = self.advertise(Time, "~/started")
        on_enabled(self, self._on_enabled)
        JointFeed(self, self._outlet.joints, self._on_tick)

    def _on_enabled(self, enabled: bool) -> None:
        self._armed, self._motion = enabled, None

    def _on_tick(self, sample: JointSample) -> None:
        if self._outlet.held:
            self._motion = None
        start, here = sample.time + NOTICE, Spline.at_rest(sample.time, sample.position)
        if self._armed and self._motion is None:
            times = start + TAKE_OVER_TIME + np.array([0.0, APPROACH_TIME])
            self._motion = Spline(times, np.array([here.knots[0], self._knots[0]]))
            self._next_start, self._left = times[1] + self.settings.rest, self.settings.strokes
        if self._motion and self._left and start > self._next_start - TICK / 2:
            self._motion = Spline(start + self._stroke.times, self._knots)
            self._next_start, self._left = start + self.settings.period, self._left - 1
            self._started.publish(to_stamp(start))
        self._outlet.send(sample.time, self._motion.since(sample.time) if self._motion else here)


def main() -> None:
    """Run the node."""
    spin(StrokePlayer)
