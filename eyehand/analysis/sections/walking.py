"""Walking: where the feet went, how the ZMP followed its pattern, and how each goal ended."""

import math
from typing import Any

import numpy as np

from eyehand.analysis.findings import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Chart,
    Event,
    Findings,
    Table,
    dots,
    line,
    quantile,
)
from eyehand.analysis.section import Section, Series
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.arrays import Array
from eyehand_core.humanoid import SIDES

# A foot with less than this share of the load for this long (s) is in a step.
AIRBORNE_SHARE, SHORTEST_STEP = 0.03, 0.1
# The root link has fallen below this share of its first height.
FALLEN_SHARE = 0.6
STEP_COLUMNS = ("foot", "lift_off_s", "touch_down_s", "x_m", "y_m", "yaw_deg")


class Walking(Section):
    """All of it is by the robot's own odometry, in `world`."""

    tasks = ("walk",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._zmp, self._desired, self._centre = Series(3), Series(3), Series(2)
        self._loaded_at: list[float | None] = [None, None]
        self._steps: list[tuple[Any, ...]] = []
        self._first: tuple[complex, float] | None = None
        self._here: tuple[complex, float] = (0j, 0.0)
        self._goal: tuple[complex, float] | None = None
        self._goals: list[float] = []
        self._events: list[Event] = []
        self._height, self._fell = math.nan, False
        for topic, series in (("zmp", self._zmp), ("zmp/desired", self._desired)):
            self.listen(topic, lambda time, m, s=series: s.add(time, m.point.x, m.point.y))  # type: ignore[misc]
        self.listen("stance", self._on_stance)
        self.listen_to_action("walk", self._on_walk)

    def _on_stance(self, time: float, message: Any) -> None:
        x, y, heading = message.place
        turn, poses = complex(math.cos(heading), math.sin(heading)), message.poses.reshape(3, 6)
        feet = [(complex(x, y) + turn * complex(*pose[:2]), heading + pose[5]) for pose in poses]
        self._here = (feet[0][0] + feet[1][0]) / 2, (feet[0][1] + feet[1][1]) / 2
        self._first = self._first or self._here
        centre = complex(x, y) + turn * complex(*message.centre_of_mass[:2])
        self._centre.add(centre.real, centre.imag)
        self._height = poses[2, 2] if math.isnan(self._height) else self._height
        self._fell |= bool(poses[2, 2] < FALLEN_SHARE * self._height)
        loads = message.wrenches[2::6]
        for foot, since in enumerate(self._loaded_at):
            if loads[foot] > AIRBORNE_SHARE * abs(loads.sum()) and not message.fault:
                if since is not None and time - since > SHORTEST_STEP and not self._fell:
                    point, yaw = feet[foot]
                    place = point.real, point.imag, math.degrees(math.remainder(yaw, math.tau))
                    self._steps.append((SIDES[foot], since, time, *place))
                self._loaded_at[foot] = time
            elif message.fault:
                self._loaded_at[foot] = None

    def _on_walk(self, time: float, event: str, fields: Any) -> None:
        if event == "goal":
            self._goals.append(time)
            point, yaw = complex(fields["x"], fields["y"]), fields["yaw"]
            if fields["relative"]:
                here, heading = self._here
                point = here + point * complex(math.cos(heading), math.sin(heading))
                yaw += heading
            if math.isfinite(abs(point) + yaw):
                self._goal = point, yaw
        elif event == "result":
            start = self._goals.pop(0) if self._goals else time
            level: Any = "warning" if fields["code"] else "good"
            self._events.append(Event("goals", start, time, fields["reason"], level))

    def finish(self) -> Findings:
        zmp, desired, centre = self._zmp.rows, self._desired.rows, self._centre.rows
        errors = np.hypot(*(desired[:, 1:] - _at(desired[:, 0], zmp)).T)
        figures = self._figures() | {"zmp_tracking_p95_m": quantile(errors, 0.95)}
        events = [Event("steps", lift, down, side) for side, lift, down, *_ in self._steps]
        above = [
            line("ZMP", zmp[:, 1], zmp[:, 2], GREY),
            line("centre of mass", centre[:, 0], centre[:, 1], GREEN),
        ]
        for side, colour in zip(SIDES, (BLUE, ORANGE), strict=True):
            places = np.reshape([step[3:5] for step in self._steps if step[0] == side], (-1, 2))
            above.append(dots(f"{side} foot", places[:, 0], places[:, 1], colour, symbol="square"))
        if self._goal:
            above.append(dots("goal", [self._goal[0].real], [self._goal[0].imag], symbol="x"))
        tracking = [
            line(f"{name} {axis}", rows[:, 0], rows[:, column], colour, dash=dash)
            for column, axis, colour in ((1, "x", BLUE), (2, "y", ORANGE))
            for name, rows, dash in (("measured", zmp, None), ("desired", desired, "dot"))
        ]
        return Findings(
            "Walking",
            figures,
            charts=[
                Chart(
                    "Footsteps", "x, m", "y, m", above, "By the robot's odometry.", to_scale=True
                ),
                Chart("ZMP and its pattern", "time, s", "m", tracking),
            ],
            tables=[Table("steps", STEP_COLUMNS, self._steps)],
            events=events + self._events,
        )

    def _figures(self) -> dict[str, Any]:
        (start, _), (end, heading) = self._first or self._here, self._here
        gained, error, turn = abs(end - start), None, None
        if self._goal:
            error = abs(self._goal[0] - end)
            turn = abs(math.degrees(math.remainder(self._goal[1] - heading, math.tau)))
            gained = abs(self._goal[0] - start) - error
        steps = self._steps
        return {
            "falls": int(self._fell),
            "steps": len(steps),
            "goal_error_m": error,
            "goal_error_deg": turn,
            "speed_m_s": gained / (steps[-1][2] - steps[0][1]) if steps else None,
        }


def _at(times: Array, rows: Array) -> Array:
    """Return the points (x, y) of timed rows at other times; NaN where there are none."""
    if not len(rows):
        return np.full((len(times), 2), np.nan)
    return np.column_stack([np.interp(times, rows[:, 0], rows[:, axis]) for axis in (1, 2)])


SECTION = Walking
