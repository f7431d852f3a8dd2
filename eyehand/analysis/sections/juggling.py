"""Juggling: apexes, contact points, solve times, and how each game ended."""

import math
from collections import deque
from dataclasses import astuple, dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from eyehand.analysis.findings import (
    BLUE,
    GREY,
    RED,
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
from eyehand.analysis.section import ActionEvent, Section, Status
from eyehand.analysis.series import Series
from eyehand.analysis.window import KEPT_TIME_S, MessageWindow
from eyehand.bags.fields import seconds
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.arrays import Array
from eyehand_core.humanoid import GRAVITY
from eyehand_core.robot.state import TICK

ENDINGS = (
    "bounces",
    "cancelled",
    "not_ready",
    "no_ball",
    "markers_lost",
    "ball_left",
    "solver_diverged",
    "guard_stopped",
    "busy",
)
"""The names of the `Juggle` action's codes, in their order."""
GOOD_ENDINGS = ("bounces", "cancelled")
GAME_STATUS = "juggle_controller: game"
"""The diagnostic that says how the last game ended."""
ENDING_OF_TEXT = {
    "made the hits asked for": "bounces",
    "cancelled": "cancelled",
    "no ball came that could be hit": "no_ball",
    "the markers of every ball were lost": "markers_lost",
    "a ball left the workspace": "ball_left",
    "the solver diverged": "solver_diverged",
    "the guard disarmed or stopped the robot": "guard_stopped",
}
"""For bags of the first release, in which that diagnostic has a text and no code."""
PLAYING_ACTIVITY = "juggling"
"""What the controller's `activity` says during a game."""
LONGEST_UNSEEN_S = 0.02
"""A track that has gone unseen for longer is a prediction, and no measurement."""
SLOWEST_HIT_M_S = 0.3
"""A ball that falls at least this fast, and next rises so, has been hit."""
LEAST_RISE_M = 0.25
"""For a bounce to count, as the referee has it."""
JOINT_STATE_WITHIN_S = 2 * TICK
"""The paddle's position at a contact comes from a joint state this near to it."""
# These three bound the memory.
MOST_BALLS = 64
MOST_GAMES = 10_000
KEPT_JOINT_STATES = 400


class TrackedBall(NamedTuple):
    """A ball at a stamp, in `world`."""

    stamp: float
    position: Array
    velocity: Array

    @property
    def height(self) -> float:
        return float(self.position[2])

    @property
    def climb(self) -> float:
        """Its upward speed, m/s."""
        return float(self.velocity[2])

    def at(self, stamp: float) -> Array:
        """Return its position a moment earlier or later, in free fall."""
        ahead = stamp - self.stamp
        return self.position + ahead * self.velocity - [0, 0, GRAVITY * ahead**2 / 2]


@dataclass
class Bounce:
    """A row of the table `bounces`. Positions are the ball's centre's, at the contact."""

    bounce: int
    time_s: float
    ball: int
    x_m: float
    y_m: float
    z_m: float
    on_paddle_x_m: float
    on_paddle_y_m: float
    apex_m: float = math.nan


class Game(NamedTuple):
    """A row of the table `games`, as the controller reported it."""

    start_s: float
    end_s: float
    bounces: int
    ended_by: str
    reason: str
    solve_ms_p99: float


BOUNCE_COLUMNS = tuple(column.name for column in fields(Bounce))


class Juggling(Section):
    """Finds the bounces in the balls' tracks."""

    tasks = ("juggle",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._joints = MessageWindow(bag, KEPT_JOINT_STATES // KEPT_TIME_S)
        self._playing = True
        self._game_start = 0.0
        self._unreported_end: float | None = None
        """When the last game ended, until its diagnostic has come."""
        self._balls: dict[int, TrackedBall] = {}
        """The latest state of each track, the least recently seen first."""
        self._rising: dict[int, Bounce] = {}
        """By track, the bounce whose apex is still to come."""
        self._bounces: list[Bounce] = []
        self._solve_times_ms = Series(2)
        self._games: deque[Game] = deque(maxlen=MOST_GAMES)
        self.listen_raw("joint_states", self._joints.add)
        self.listen("ball/tracks", self._on_tracks)
        self.listen("juggle_controller/activity", self._on_activity)
        if self.has("juggle/progress"):
            self.listen_to_action("juggle", self._on_action)
        else:
            self.listen_to_status(GAME_STATUS, self._on_game_status)

    def finish(self) -> Findings:
        last_ended = self._games and self._games[-1].start_s >= self._game_start
        last_game = self._games[-1] if last_ended else None
        findings = Findings("Juggling", self._figures(last_game))
        if not last_game:
            findings.notes.append("The bag does not say how the last game ended.")
        if self._bounces:
            findings.charts += self._charts()
            if np.isnan(self._column("on_paddle_x_m")).all():
                note = "The paddle's joints were not found: check --robot and --driver."
                findings.notes.append(note)
        findings.tables += [
            Table("games", Game._fields, [list(game) for game in self._games]),
            Table("bounces", BOUNCE_COLUMNS, [list(astuple(each)) for each in self._bounces]),
        ]
        for game in self._games:
            level: Level = "good" if game.ended_by in GOOD_ENDINGS else "error"
            findings.events.append(Event("games", game.start_s, game.end_s, game.reason, level))
        return findings

    def _figures(self, last_game: Game | None) -> dict[str, Any]:
        counted = [
            bounce
            for bounce in self._bounces
            if bounce.time_s >= self._game_start and bounce.apex_m - bounce.z_m >= LEAST_RISE_M
        ]
        off_centre = np.hypot(self._column("on_paddle_x_m"), self._column("on_paddle_y_m"))
        of_feedback = quantile(self._solve_times_ms.values, 0.99)
        reason = last_game.reason if last_game else None
        failed = last_game is not None and last_game.ended_by not in GOOD_ENDINGS
        return {
            "bounces": len(counted),
            "ended_by": last_game.ended_by if last_game else None,
            **ending_figures(reason if failed else None, otherwise=reason),
            "solve_ms_p99": last_game.solve_ms_p99 if last_game else of_feedback,
            "apex_median_m": quantile(self._column("apex_m"), 0.5),
            "off_centre_median_m": quantile(off_centre, 0.5),
        }

    def _column(self, name: str) -> Array:
        return np.array([getattr(bounce, name) for bounce in self._bounces], float)

    def _charts(self) -> list[Chart]:
        column = self._column
        labels = [f"bounce {bounce.bounce}, ball {bounce.ball}" for bounce in self._bounces]
        profile = self.setting.robot.sections if self.setting.robot else {}
        apexes = dots("apex", column("time_s"), column("apex_m"), BLUE, labels)
        return [
            Chart("Apexes", "time, s", "height, m", [apexes]),
            *self._solve_time_charts(),
            _contact_map(
                "Contact points on the paddle",
                (column("on_paddle_x_m"), column("on_paddle_y_m")),
                labels,
                edge="rim",
                radius=profile.get("juggling", {}).get("paddle_radius"),
            ),
            _contact_map(
                "Contact points in the workspace",
                (column("x_m"), column("y_m")),
                labels,
                edge="workspace",
                radius=profile.get("workspace", {}).get("radius"),
            ),
        ]

    def _solve_time_charts(self) -> list[Chart]:
        """Return no chart for a bag without the goal log, which holds the times."""
        if not len(self._solve_times_ms):
            return []
        times, durations = self._solve_times_ms.rows.T
        steps = dots("step", times, durations, BLUE)
        caption = "The processor time of the control step in which each hit was seen."
        layout = {"yaxis": {"rangemode": "tozero"}}
        return [Chart("Solve times", "time, s", "ms", [steps], caption, layout=layout)]

    def _on_activity(self, time: float, activity: Any) -> None:
        if activity.data == PLAYING_ACTIVITY:
            self._playing = True
            self._game_start = time
            self._unreported_end = None
        elif self._playing:
            self._playing = False
            self._unreported_end = time

    def _on_game_status(self, _: float, status: Status) -> None:
        if self._unreported_end is None or "hits" not in status.values:
            return
        if "code" in status.values:
            ending = ENDINGS[int(status.values["code"])]
        else:
            ending = ENDING_OF_TEXT[status.message]
        game = Game(
            start_s=self._game_start,
            end_s=self._unreported_end,
            bounces=int(status.values["hits"]),
            ended_by=ending,
            reason=status.message,
            solve_ms_p99=float(status.values["p99_ms"]),
        )
        self._games.append(game)
        self._unreported_end = None

    def _on_action(self, time: float, event: str, content: dict[str, Any]) -> None:
        if event == ActionEvent.FEEDBACK:
            self._solve_times_ms.add(time, float(content["solve_ms"]))
        elif event == ActionEvent.RESULT:
            game = Game(
                start_s=self._game_start,
                end_s=time,
                bounces=int(content["bounces"]),
                ended_by=ENDINGS[content["code"]],
                reason=str(content["reason"]),
                solve_ms_p99=float(content["solve_ms_p99"]),
            )
            self._games.append(game)

    def _on_tracks(self, time: float, tracks: Any) -> None:
        stamp = seconds(tracks.header.stamp)
        for ball in tracks.balls:
            if ball.unseen_for <= LONGEST_UNSEEN_S and not ball.carried:
                state = TrackedBall(stamp, ball.position.copy(), ball.velocity.copy())
                self._follow(ball.id, state, clock_offset=time - stamp)
        while len(self._balls) > MOST_BALLS:
            least_recent = next(iter(self._balls))
            del self._balls[least_recent]
            self._rising.pop(least_recent, None)

    def _follow(self, track: int, now: TrackedBall, clock_offset: float) -> None:
        before = self._balls.pop(track, None)
        self._balls[track] = now
        was_falling = before is not None and before.climb < -SLOWEST_HIT_M_S
        if self._playing and before and was_falling and now.climb > SLOWEST_HIT_M_S:
            self._rising[track] = self._bounce(track, before, now, clock_offset)
            self._bounces.append(self._rising[track])
        if now.climb <= 0:
            # The apex is past. A later rise is another bounce's, even after the game.
            self._rising.pop(track, None)
        elif track in self._rising:
            self._rising[track].apex_m = now.height + now.climb**2 / (2 * GRAVITY)

    def _bounce(
        self, track: int, before: TrackedBall, after: TrackedBall, clock_offset: float
    ) -> Bounce:
        """Return the bounce between two states: where the fall and the rise meet."""
        rise = TrackedBall(
            before.stamp,
            after.at(before.stamp),
            np.add(after.velocity, [0, 0, GRAVITY * (after.stamp - before.stamp)]),
        )
        stamp = before.stamp + (before.height - rise.height) / (rise.climb - before.climb)
        x, y, z = before.at(stamp).tolist()
        paddle_x, paddle_y = self._paddle_position(stamp).tolist()
        number = len(self._bounces) + 1
        return Bounce(number, stamp + clock_offset, track, x, y, z, x - paddle_x, y - paddle_y)

    def _paddle_position(self, stamp: float) -> Array:
        """Return x and y of the paddle, whose first two joints slide along them; or NaN."""
        sliders = self.setting.robot.joints[:2] if self.setting.robot else ()
        names = [self.setting.driver.joint(name) for name in sliders]
        states = self._joints.between(stamp - JOINT_STATE_WITHIN_S, stamp + JOINT_STATE_WITHIN_S)
        for _, state in sorted(states, key=lambda found: abs(found.stamp - stamp)):
            if names and set(names) <= set(state.name):
                return state.position[[state.name.index(name) for name in names]]
        return np.full(2, np.nan)


def _contact_map(
    title: str, points: tuple[Array, Array], labels: list[str], edge: str, radius: float | None
) -> Chart:
    """Return the contacts from above, inside a circle named `edge` if its radius is known."""
    x, y = points
    traces = [dots("bounces", x, y, BLUE, labels), dots("the last", x[-1:], y[-1:], RED)]
    if radius:
        angles = np.radians(np.arange(0, 361, 5))
        traces.insert(0, line(edge, radius * np.cos(angles), radius * np.sin(angles), GREY))
    return Chart(title, "x, m", "y, m", traces, to_scale=True)


SECTION = Juggling
