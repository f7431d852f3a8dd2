"""Walking: where the feet went, how the ZMP followed its pattern, and how each goal ended."""

import math
from typing import Any, NamedTuple

import numpy as np

from eyehand.analysis.findings import (
    BLACK,
    BLUE,
    FELL,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    Chart,
    Event,
    Findings,
    Level,
    Table,
    dots,
    ending_figures,
    line,
    quantile,
)
from eyehand.analysis.section import ActionEvent, Section
from eyehand.analysis.series import Series
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.humanoid import SIDES

AIRBORNE_LOAD_SHARE = 0.03
"""A foot that bears less of the load is in the air."""
SHORTEST_STEP_S = 0.1
"""A foot that is in the air for less has only been unloaded."""
FALLEN_HEIGHT_SHARE = 0.6
"""The robot has fallen when its root link is below this share of its first height."""


class _FloorPose(NamedTuple):
    """A position on the floor, m, and a heading, rad."""

    x: float
    y: float
    yaw: float

    def then(self, x: float, y: float, yaw: float = 0.0) -> "_FloorPose":
        """Return a pose that is given in this one's frame, in the frame of this one."""
        cos = math.cos(self.yaw)
        sin = math.sin(self.yaw)
        return _FloorPose(self.x + cos * x - sin * y, self.y + sin * x + cos * y, self.yaw + yaw)

    def distance_to(self, other: "_FloorPose") -> float:
        return math.hypot(other.x - self.x, other.y - self.y)


class _Step(NamedTuple):
    """A row of the table `steps`: a foot's time in the air, and where it came down."""

    foot: str
    lift_off_s: float
    touch_down_s: float
    x_m: float
    y_m: float
    yaw_deg: float


STEP_COLUMNS = _Step._fields


class Walking(Section):
    """All of it is by the robot's own odometry, in `world`."""

    tasks = ("walk",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._zmp = Series(3)
        self._desired_zmp = Series(3)
        self._centre_of_mass = Series(3)
        self._last_loaded_at: dict[str, float] = {}
        """By foot. It is forgotten when a sensor fails, so that the failure makes no step."""
        self._steps: list[_Step] = []
        # These three are of the point midway between the soles.
        self._first_pose: _FloorPose | None = None
        self._pose = _FloorPose(0.0, 0.0, 0.0)
        self._goal: _FloorPose | None = None
        self._goal_starts: list[float] = []
        """When each goal that has no result yet was given."""
        self._goal_events: list[Event] = []
        self._first_height = math.nan
        self._fell = False
        self.listen("zmp", self._on_zmp)
        self.listen("zmp/desired", self._on_desired_zmp)
        self.listen("stance", self._on_stance)
        self.listen_to_action("walk", self._on_walk)

    def finish(self) -> Findings:
        steps = [
            Event("steps", each.lift_off_s, each.touch_down_s, each.foot) for each in self._steps
        ]
        return Findings(
            "Walking",
            self._figures(),
            notes=[] if self._goal else ["The bag holds no goal, so its errors are unknown."],
            charts=[self._footsteps_chart(), self._zmp_chart()],
            tables=[Table("steps", STEP_COLUMNS, [tuple(step) for step in self._steps])],
            events=steps + self._goal_events,
        )

    def _figures(self) -> dict[str, Any]:
        start = self._first_pose or self._pose
        progress = start.distance_to(self._pose)
        goal_error = None
        heading_error = None
        if self._goal:
            goal_error = self._pose.distance_to(self._goal)
            heading_error = abs(_degrees(self._goal.yaw - self._pose.yaw))
            progress = start.distance_to(self._goal) - goal_error
        speed = None
        if self._steps:
            speed = progress / (self._steps[-1].touch_down_s - self._steps[0].lift_off_s)
        zmp_errors = self._desired_zmp.values - self._zmp.at(self._desired_zmp.times)
        return {
            "falls": int(self._fell),
            "steps": len(self._steps),
            "goal_error_m": goal_error,
            "goal_error_deg": heading_error,
            "speed_m_s": speed,
            "zmp_tracking_p95_m": quantile(np.linalg.norm(zmp_errors, axis=1), 0.95),
            **self._ending(),
        }

    def _ending(self) -> dict[str, Any]:
        if self._fell:
            return ending_figures(FELL)
        if not self._goal_events:
            return ending_figures(None)
        last = self._goal_events[-1]
        return ending_figures(None if last.level == "good" else last.text, otherwise=last.text)

    def _footsteps_chart(self) -> Chart:
        zmp_x, zmp_y = self._zmp.values.T
        centre_x, centre_y = self._centre_of_mass.values.T
        traces = [
            line("ZMP", zmp_x, zmp_y, GREY),
            line("centre of mass", centre_x, centre_y, GREEN),
        ]
        for side, colour in zip(SIDES, (BLUE, ORANGE), strict=True):
            x = [step.x_m for step in self._steps if step.foot == side]
            y = [step.y_m for step in self._steps if step.foot == side]
            traces.append(dots(f"{side} foot", x, y, colour, symbol="square"))
        if self._goal:
            traces.append(dots("goal", [self._goal.x], [self._goal.y], colour=BLACK, symbol="x"))
        return Chart("Footsteps", "x, m", "y, m", traces, "By the robot's odometry.", to_scale=True)

    def _zmp_chart(self) -> Chart:
        measured_x, measured_y = self._zmp.values.T
        desired_x, desired_y = self._desired_zmp.values.T
        traces = [
            line("measured x", self._zmp.times, measured_x, BLUE),
            line("desired x", self._desired_zmp.times, desired_x, BLACK, dash="dot"),
            line("measured y", self._zmp.times, measured_y, ORANGE),
            line("desired y", self._desired_zmp.times, desired_y, PURPLE, dash="dot"),
        ]
        return Chart("ZMP and its pattern", "time, s", "m", traces)

    def _on_zmp(self, time: float, zmp: Any) -> None:
        self._zmp.add(time, zmp.point.x, zmp.point.y)

    def _on_desired_zmp(self, time: float, zmp: Any) -> None:
        self._desired_zmp.add(time, zmp.point.x, zmp.point.y)

    def _on_stance(self, time: float, stance: Any) -> None:
        frame = _FloorPose(*stance.place.tolist())
        *soles, root = stance.poses.reshape(3, 6).tolist()
        feet = [frame.then(x, y, yaw) for x, y, _, _, _, yaw in soles]
        self._pose = _FloorPose(*np.mean(feet, axis=0).tolist())
        self._first_pose = self._first_pose or self._pose

        centre_x, centre_y, _ = stance.centre_of_mass.tolist()
        centre = frame.then(centre_x, centre_y)
        self._centre_of_mass.add(time, centre.x, centre.y)

        _, _, height, *_ = root
        if math.isnan(self._first_height):
            self._first_height = height
        self._fell |= height < FALLEN_HEIGHT_SHARE * self._first_height

        if stance.fault:
            self._last_loaded_at.clear()
            return
        _, _, loads, *_ = stance.wrenches.reshape(2, 6).T
        for side, foot, load in zip(SIDES, feet, loads, strict=True):
            if load > AIRBORNE_LOAD_SHARE * abs(loads.sum()):
                self._on_loaded(time, side, foot)

    def _on_loaded(self, time: float, side: str, foot: _FloorPose) -> None:
        lift_off = self._last_loaded_at.get(side, time)
        if time - lift_off > SHORTEST_STEP_S and not self._fell:
            self._steps.append(_Step(side, lift_off, time, foot.x, foot.y, _degrees(foot.yaw)))
        self._last_loaded_at[side] = time

    def _on_walk(self, time: float, event: str, content: Any) -> None:
        if event == ActionEvent.GOAL:
            self._goal_starts.append(time)
            goal = _FloorPose(content["x"], content["y"], content["yaw"])
            if np.isfinite(goal).all():
                self._goal = self._pose.then(*goal) if content["relative"] else goal
        elif event == ActionEvent.RESULT:
            start = self._goal_starts.pop(0) if self._goal_starts else time
            level: Level = "warning" if content["code"] else "good"
            self._goal_events.append(Event("goals", start, time, content["reason"], level))


def _degrees(angle: float) -> float:
    """Return an angle in degrees, from -180 to 180."""
    return math.degrees(math.remainder(angle, math.tau))


SECTION = Walking
