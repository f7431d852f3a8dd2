"""Table tennis and rallies: each shot, and the cause of each miss."""

import math
from bisect import bisect_right
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from eyehand.analysis.findings import Event, Findings, quantile
from eyehand.analysis.section import Section, stamp_of
from eyehand.analysis.shots import charts
from eyehand.analysis.shots.approaches import Approaches
from eyehand.analysis.shots.causes import NOT_SEEN
from eyehand.analysis.shots.flight import Sample
from eyehand.analysis.shots.hindsight import AnalysedShot, Hindsight
from eyehand.analysis.shots.paddle import PaddleKinematics
from eyehand.analysis.shots.unseen import SHORTEST_TIME, glimpses, skipped_beats
from eyehand.analysis.shots.window import MessageWindow
from eyehand.bags.fields import MALFORMED, seconds, xyzw
from eyehand.bags.reader import Bag, Message
from eyehand.bags.setting import Setting
from eyehand_core.ball import BallModel, load_ball_model

# A track that has gone unseen for longer, in seconds, is no measurement.
FRESH = 0.025
# The most messages a second that are provided for: of a driver's topic, and of one of our nodes'.
DRIVER_RATE, NODE_RATE = 4000, 250
# Stamps that go back this far, in seconds, have started again.
CLOCK_JUMP = 0.5
# Seconds between searches for balls that nobody tracks, and between looks at the body.
SEARCH_PERIOD, BODY_PERIOD = 4.0, 0.5
# What a camera glimpses this long before a shot's start or after its strike is the same ball.
BEFORE_A_SHOT, AFTER_A_STRIKE = 0.8, 0.6
FALLEN_TILT = math.radians(35)
NOTHING_LEARNED = np.zeros(5)


class TableTennis(Section):
    """Judges each ball a little after it has come, so that only seconds of the bag are held."""

    tasks = ("table-tennis", "rally")

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._notes: list[str] = []
        self._table = table = self._ball_model()
        self._tracked = self._balls = Approaches(table.table_height)
        if self.has("truth/ball") and self.has("truth/shots"):
            self._balls = Approaches(table.table_height)
            self.listen("truth/ball", self._on_truth)
        if self.has("ball/tracks"):
            self.listen("ball/tracks", lambda _, m: self._on_balls(m.header, m.balls))
        else:
            self.listen("ball/prediction", lambda _, m: self._on_balls(m.header, [m.ball]))
        self._windows: list[MessageWindow] = []
        self._body = self._window("body/odometry")
        joints = self._window("joint_states", DRIVER_RATE)
        arm = joints, self._window("reference/stroke_planner"), self._body
        self._paddle = (
            PaddleKinematics(setting.robot, setting.driver, *arm) if setting.robot else None
        )
        self._hindsight = Hindsight(
            table,
            self._balls,
            self._tracked,
            predictions=self._window("ball/prediction"),
            strikes=self._window("strike"),
            reports=self._window("shots"),
            verdicts=self._window("truth/shots"),
            paddle=self._paddle,
        )
        cameras = filter(self._is_camera, bag.topics) if self._balls is self._tracked else ()
        self._cameras = [self._window(topic, 4 * NODE_RATE) for topic in cameras]
        self.listen_raw(
            "joint_states" if self.has("joint_states") else "ball/tracks", self._on_tick
        )
        self.listen("playing", self._on_playing)
        self._shots: list[tuple[float, AnalysedShot]] = []
        """Each with what turns its stamps into the report's times."""
        self._glimpses: list[float] = []
        self._fell, self._looked_at = False, -math.inf
        self._now, self._searched, self._offset = -math.inf, -math.inf, 0.0
        self._switches, self._playing = [-math.inf], [True]

    def finish(self) -> Findings:
        self._catch_up(math.inf)
        entries = sorted(self._shots + self._unseen(), key=lambda entry: entry[0] + entry[1].start)
        shots = [shot for _, shot in entries if shot.outcome != "no legal ball"]
        times = [offset + shot.time for offset, shot in entries if shot.outcome != "no legal ball"]
        figures = self._figures(shots, len(entries) - len(shots))
        found = Findings("Table tennis", figures, self._notes + self._gaps_in_evidence(shots))
        found.tables.append(charts.shots_table(shots, times))
        if any(shot.cause for shot in shots):
            found.charts.append(charts.causes_chart(shots))
        if shots:
            found.charts.append(charts.landing_map(shots, self._table))
            found.charts += [charts.prediction_chart(shots), charts.tracking_chart(shots)]
        for number, (shot, time) in enumerate(zip(shots, times, strict=True), start=1):
            text, start = (
                f"shot {number}: {shot.cause or shot.outcome}",
                time - shot.time + shot.start,
            )
            found.events.append(
                Event("shots", start, time, text, "error" if shot.cause else "good")
            )
        return found

    def _figures(self, shots: list[AnalysedShot], illegal: int) -> dict[str, Any]:
        outcomes = Counter(shot.outcome for shot in shots)
        causes = Counter(shot.cause for shot in shots if shot.cause)
        errors = [error for error in map(charts.landing_error, shots) if error >= 0]
        figures: dict[str, Any] = {
            "shots": len(shots),
            "skipped_shots": illegal,
            "hits": outcomes["returned"] + outcomes["out"],
            "returns": outcomes["returned"],
            "landing_error_mean_m": float(np.mean(errors)) if errors else None,
            "falls": int(self._fell) if self.has("body/odometry") else None,
            "causes": dict(causes.most_common()),
            "prediction_error_median_m": quantile(
                [s.evidence.prediction.metres for s in shots], 0.5
            ),
            "tracking_error_median_m": quantile([s.evidence.tracking.metres for s in shots], 0.5),
        }
        if self.setting.task == "rally":
            run = next((n for n, shot in enumerate(shots) if shot.cause), len(shots))
            ended_by = shots[run].cause if run < len(shots) else None
            figures |= {
                "hits": run + (self.namespace == "near" and bool(shots)),
                "ended_by": ended_by,
            }
        return figures

    def _gaps_in_evidence(self, shots: list[AnalysedShot]) -> list[str]:
        notes = []
        if not shots:
            notes.append(
                "No ball was seen to come. If some did, check the cameras' topics and rates."
            )
        if not self._paddle:
            notes.append("Give --robot: without it, reach, tracking error and sway are not judged.")
        elif self._paddle.missing:
            names = ", ".join(sorted(self._paddle.missing)[:4])
            notes.append(f"Some joint states lack {names}: check --robot and --driver.")
        for topic in ("joint_states", "body/odometry", "reference/stroke_planner", "strike"):
            if not self.has(topic):
                name = self.setting.topic(topic, self.namespace)
                hint = "; --driver gives its name" * (topic == "joint_states")
                notes.append(f"The bag has no {name}, so some causes cannot be told apart{hint}.")
        return notes

    def _unseen(self) -> list[tuple[float, AnalysedShot]]:
        """Return the balls that only a single camera, or only a launcher's rhythm, tells of."""
        if self._balls is not self._tracked:
            return []
        spans = sorted((offset + shot.start, offset + shot.time) for offset, shot in self._shots)
        glimpsed: list[float] = []
        for time in sorted(self._glimpses):
            index = bisect_right(spans, (time + BEFORE_A_SHOT,))
            taken = index and time < spans[index - 1][1] + AFTER_A_STRIKE
            if not (taken or (glimpsed and time < glimpsed[-1] + 2 * AFTER_A_STRIKE)):
                glimpsed.append(time)
        due = skipped_beats(sorted(glimpsed + [start for start, _ in spans]))
        return [
            (0.0, AnalysedShot(time, time, "let go", NOT_SEEN, explanation))
            for times, explanation in (
                (glimpsed, "a camera saw something fly, and no track came of it"),
                (due, "by the launcher's rhythm a ball was due, and no camera saw one"),
            )
            for time in times
        ]

    def _ball_model(self) -> BallModel:
        path = self.parameter("ball_tracker", "model", "")
        if path and not Path(path).is_file():
            self._notes.append(f"The ball model {path} is not here; the standard table stands in.")
            return BallModel()
        return load_ball_model(path)

    def _window(self, topic: str, rate: int = NODE_RATE) -> MessageWindow:
        self._windows.append(window := MessageWindow(self.bag, rate))
        self.listen_raw(topic, window.add)
        return window

    def _is_camera(self, topic: str) -> bool:
        return topic.endswith("/candidates") and topic.startswith(f"/{self.namespace}")

    def _on_playing(self, _: float, message: Any) -> None:
        self._switches.append(self._now)
        self._playing.append(message.data)

    def _on_truth(self, _: float, message: Any) -> None:
        time, twist = seconds(message.header.stamp), message.twist.twist
        p, v, w = message.pose.pose.position, twist.linear, twist.angular
        state = np.array([p.x, p.y, p.z, v.x, v.y, v.z, w.x, w.y, w.z])
        self._balls.add(Sample(time, time, state, NOTHING_LEARNED))

    def _on_balls(self, header: Any, balls: list[Any]) -> None:
        time = seconds(header.stamp)
        for ball in balls:
            if ball.unseen_for < FRESH and not ball.carried:
                state = np.concatenate([ball.position, ball.velocity, ball.spin], dtype=float)
                if math.isfinite(sum(state.tolist())):
                    self._search(time, tracked=True)
                    learned = ball.coefficients.astype(float)
                    self._tracked.add(Sample(time, max(self._now, time), state, learned))

    def _on_tick(self, message: Message) -> None:
        now = stamp_of(message)
        if now < self._now - CLOCK_JUMP:
            self._catch_up(math.inf)
            self._tracked.samples.clear()
            self._balls.samples.clear()
            for window in self._windows:
                window.clear()
            self._switches, self._playing = [-math.inf], self._playing[-1:]
        if not self._looked_at <= now < self._looked_at + BODY_PERIOD:
            self._looked_at, self._offset = now, self.elapsed(message) - now
            self._now, self._searched = now, min(self._searched, now)
            self._catch_up(now)
        self._now = now

    def _catch_up(self, now: float) -> None:
        if self._now > self._searched + SEARCH_PERIOD or now == math.inf:
            self._search(self._now, tracked=False)
        if found := self._body.latest(self._now, BODY_PERIOD):
            x, y, _, _ = xyzw(found[1].pose.pose.orientation)
            self._fell |= bool(1 - 2 * (x * x + y * y) < math.cos(FALLEN_TILT))
        if self._balls is not self._tracked:
            self._tracked.open.clear()
        for approach, until in self._balls.over(now):
            if not self._was_playing(approach[0].known_at):
                continue
            try:
                shot = self._hindsight.judge(approach, until)
            except MALFORMED:
                time = approach[0].time + self._offset
                self.bag.complain(f"the ball at {time:.1f} s is left out: its data is malformed")
                continue
            if shot.time < self._now and (not shot.cause or self._was_playing(shot.time)):
                self._shots.append((self._offset, shot))

    def _search(self, until: float, *, tracked: bool) -> None:
        """Look through the cameras' detections since the last tracked ball."""
        if until > self._searched + SHORTEST_TIME:
            for camera in self._cameras:
                times = filter(self._was_playing, glimpses(camera, self._searched, until))
                self._glimpses += [time + self._offset for time in times]
        self._searched = until if tracked else until - 2 * SHORTEST_TIME

    def _was_playing(self, time: float) -> bool:
        return self._playing[bisect_right(self._switches, time) - 1]


SECTION = TableTennis
