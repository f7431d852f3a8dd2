"""Juggling: apexes, contact points, solve times, and how each game ended."""

import math
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from eyehand.analysis.findings import (
    BLUE,
    GREY,
    RED,
    Chart,
    Event,
    Findings,
    Table,
    dots,
    line,
    quantile,
)
from eyehand.analysis.section import Section, Series
from eyehand.analysis.shots.window import KEPT_TIME, MessageWindow
from eyehand.bags.fields import seconds
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.arrays import Array
from eyehand_core.humanoid import GRAVITY
from eyehand_core.robot.state import TICK

# The codes of the Juggle action.
ENDINGS = (
    *("bounces", "cancelled", "not_ready", "no_ball", "markers_lost", "ball_left"),
    *("solver_diverged", "guard_stopped", "busy"),
)
FRESH = 0.02  # s unseen
SLOWEST_HIT = 0.3  # m/s, down before it and up after
LEAST_RISE = 0.25  # m, for a bounce to count
MOST_BALLS, KEPT_STATES = 64, 400
COLUMNS = (
    *("bounce", "time_s", "ball", "x_m", "y_m", "z_m", "on_paddle_x_m", "on_paddle_y_m"),
    "apex_m",
)


class Seen(NamedTuple):
    """A tracked ball."""

    stamp: float
    position: Array
    velocity: Array

    def at(self, stamp: float) -> Array:
        """Return where it is a moment earlier or later."""
        ahead = stamp - self.stamp
        return self.position + ahead * self.velocity - [0, 0, GRAVITY * ahead**2 / 2]


class Juggling(Section):
    """Finds the bounces in the tracks."""

    tasks = ("juggle",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._joints, self._playing = MessageWindow(bag, KEPT_STATES // KEPT_TIME), True
        self._latest: dict[int, Seen] = {}
        self._rising: dict[int, list[Any]] = {}
        self._bounces: list[list[Any]] = []
        self._solves = Series(2)
        self._games: deque[list[Any]] = deque(maxlen=10_000)
        self._start = 0.0
        self.listen_raw("joint_states", self._joints.add)
        self.listen("ball/tracks", self._on_tracks)
        self.listen("juggle_controller/activity", self._on_activity)
        self.listen_to_action("juggle", self._on_action)

    def finish(self) -> Findings:
        rows = np.array(self._bounces, float).reshape(-1, len(COLUMNS))
        in_last_game = rows[:, 1] >= self._start
        last = self._games[-1] if self._games and self._games[-1][0] >= self._start else [None] * 6
        solves = self._solves.rows
        figures = {
            "bounces": int(np.sum(in_last_game & (rows[:, 8] - rows[:, 5] >= LEAST_RISE))),
            "ended_by": last[3],
            "reason": last[4],
            "solve_ms_p99": quantile(solves[:, 1], 0.99) if last[5] is None else last[5],
            "apex_median_m": quantile(rows[:, 8], 0.5),
            "off_centre_median_m": quantile(np.hypot(*rows.T[6:8]), 0.5),
        }
        found = Findings("Juggling", figures, charts=[*self._charts(rows, solves)])
        if not last[3]:
            found.notes.append("The bag does not say how the last game ended.")
        if len(rows) and np.isnan(rows[:, 6]).all():
            found.notes.append("The paddle's joints were not found: check --robot and --driver.")
        columns = "start_s", "end_s", "bounces", "ended_by", "reason", "solve_ms_p99"
        found.tables += [
            Table("games", columns, self._games),
            Table("bounces", COLUMNS, self._bounces),
        ]
        found.events += [
            Event("games", start, end, reason, "good" if ending in ENDINGS[:2] else "error")
            for start, end, _, ending, reason, _ in self._games
        ]
        return found

    def _charts(self, rows: Array, solves: Array) -> list[Chart]:
        if not len(rows):
            return []
        _, times, _, x, y, _, across, along, apexes = rows.T
        labels = [f"bounce {row[0]}, ball {row[2]}" for row in self._bounces]
        sections = self.setting.robot.sections if self.setting.robot else {}

        def place(title: str, x: Array, y: Array, radius: float | None, edge: str) -> Chart:
            turn = np.linspace(0, 2 * math.pi, 73)
            rim = [line(edge, radius * np.cos(turn), radius * np.sin(turn), GREY)] if radius else []
            hits = dots("bounces", x, y, BLUE, labels), dots("the last", x[-1:], y[-1:], RED)
            return Chart(title, "x, m", "y, m", [*rim, *hits], to_scale=True)

        paddle, reach = (
            sections.get(name, {}).get(key)
            for name, key in (("juggling", "paddle_radius"), ("workspace", "radius"))
        )
        caption = "The processor time of the control step in which each hit was seen."
        steps = [dots("step", solves[:, 0], solves[:, 1], BLUE)]
        from_zero = {"yaxis": {"rangemode": "tozero"}}
        return [
            Chart("Apexes", "time, s", "height, m", [dots("apex", times, apexes, BLUE, labels)]),
            Chart("Solve times", "time, s", "ms", steps, caption, layout=from_zero),
            place("Contact points on the paddle", across, along, paddle, "rim"),
            place("Contact points in the workspace", x, y, reach, "workspace"),
        ]

    def _on_activity(self, time: float, activity: Any) -> None:
        self._playing = activity.data == "juggling"
        if self._playing:
            self._start = time

    def _on_action(self, time: float, event: str, fields: dict[str, Any]) -> None:
        if event == "feedback":
            self._solves.add(time, float(fields["solve_ms"]))
        elif event == "result":
            ending, count = ENDINGS[fields["code"]], int(fields["bounces"])
            reason, slowest = str(fields["reason"]), float(fields["solve_ms_p99"])
            self._games.append([self._start, time, count, ending, reason, slowest])

    def _on_tracks(self, time: float, tracks: Any) -> None:
        stamp = seconds(tracks.header.stamp)
        for ball in tracks.balls:
            if ball.unseen_for > FRESH or ball.carried:
                continue
            now, before = (
                Seen(stamp, ball.position.copy(), ball.velocity.copy()),
                self._latest.pop(ball.id, None),
            )
            self._latest[ball.id], climb = now, float(now.velocity[2])
            if self._playing and before and before.velocity[2] < -SLOWEST_HIT < SLOWEST_HIT < climb:
                self._rising[ball.id] = self._bounce(ball.id, before, now, time - stamp)
                self._bounces.append(self._rising[ball.id])
            if ball.id in self._rising and climb > 0:
                self._rising[ball.id][-1] = float(now.position[2]) + climb**2 / (2 * GRAVITY)
        while len(self._latest) > MOST_BALLS:
            self._rising.pop(oldest := next(iter(self._latest)), None)
            del self._latest[oldest]

    def _bounce(self, ball: int, before: Seen, after: Seen, offset: float) -> list[Any]:
        """The contact is where the fall and the rise meet."""
        apart = after.at(before.stamp)[2] - before.position[2]
        closing = before.velocity[2] - after.velocity[2] - GRAVITY * (after.stamp - before.stamp)
        stamp = before.stamp + float(apart / closing)
        point = before.at(stamp)
        on_paddle = point[:2] - self._paddle(stamp)
        return [
            len(self._bounces) + 1,
            stamp + offset,
            ball,
            *point.tolist(),
            *on_paddle.tolist(),
            np.nan,
        ]

    def _paddle(self, stamp: float) -> Array:
        """Return x and y of the paddle, whose first two joints slide along them."""
        ours = self.setting.robot.joints[:2] if self.setting.robot else ()
        names = [self.setting.driver.joint(name) for name in ours]
        states = self._joints.between(stamp - 2 * TICK, stamp + 2 * TICK)
        for _, state in sorted(states, key=lambda entry: abs(entry[0] - stamp)):
            if names and set(names) <= set(state.name):
                return state.position[[state.name.index(name) for name in names]]
        return np.full(2, np.nan)


SECTION = Juggling
