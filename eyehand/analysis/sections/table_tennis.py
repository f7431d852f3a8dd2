"""Table tennis and rallies: each shot, and the cause of each miss."""

from collections import Counter
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from eyehand.analysis.findings import FELL, Event, Findings, Level, ending_figures, quantile
from eyehand.analysis.section import ActionEvent, Section, Status
from eyehand.analysis.shots import charts
from eyehand.analysis.shots.follower import BallFollower
from eyehand.analysis.shots.hindsight import AnalysedShot, Outcome, ReportedOutcome
from eyehand.analysis.shots.played import PlayedShots
from eyehand.bags.reader import Bag, Message
from eyehand.bags.setting import Setting
from eyehand_core.ball import BallModel, load_ball_model

EVIDENCE_TOPICS = ("joint_states", "body/odometry", "reference/stroke_planner", "strike")
"""Without one of these, some causes look alike."""
MOST_JOINTS_NAMED = 4
PLAY_STATUS = "stroke_planner: play"
"""The diagnostic that says why the planner stopped playing."""
SERVING_NAMESPACE = "near"


class TableTennis(Section):
    """Sums up the shots that came to one robot."""

    tasks = ("table-tennis", "rally", "game")

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._notes: list[str] = []
        self._table = self._ball_model()
        self._follower = BallFollower(self, self._table)
        self._played = PlayedShots(self)
        self._let_go: Counter[str] = Counter()
        """The balls that the planner let go, by its reason."""
        self._stop_reason: str | None = None
        """Why the planner last stopped before it was told to."""
        self._tossed = False
        self._serve: Any = None
        """The planner's `ShotReport` on its first serve."""
        self.listen_raw("toss", self._on_toss)
        self.listen("shots", self._on_report)
        self.listen_to_action("play", self._on_play)
        self.listen_to_action("drill", self._on_play)
        self.listen_to_status(PLAY_STATUS, self._on_play_status)

    def finish(self) -> Findings:
        balls = self._follower.finish()
        legal = [timed for timed in balls if timed.shot.outcome is not Outcome.ILLEGAL]
        shots = [timed.shot for timed in legal]
        figures = self._figures(shots, skipped=len(balls) - len(legal))
        if self.setting.task == "rally":
            figures |= self._rally_figures(shots)
        findings = Findings("Table tennis", figures, self._notes + self._missing_evidence(shots))
        if self._stop_reason:
            findings.notes.insert(0, f"Play stopped early: {self._stop_reason}.")
        findings.tables.append(charts.shots_table(shots, [timed.time for timed in legal]))
        if any(shot.cause for shot in shots):
            findings.charts.append(charts.causes_chart(shots))
        if shots:
            findings.charts.append(charts.landing_map(shots, self._table))
            findings.charts.append(charts.prediction_chart(shots))
            findings.charts.append(charts.tracking_chart(shots))
        self._played.add_to(findings)
        for number, timed in enumerate(legal, start=1):
            label = charts.shot_label(number, timed.shot)
            level: Level = "error" if timed.shot.cause else "good"
            findings.events.append(Event("shots", timed.start, timed.time, label, level))
        return findings

    def _figures(self, shots: list[AnalysedShot], skipped: int) -> dict[str, Any]:
        returns = [shot for shot in shots if shot.outcome is Outcome.RETURNED]
        # As for the referee, a ball that rebounds off a resting paddle is a hit too.
        hits = [shot for shot in shots if shot.outcome is Outcome.RETURNED or shot.evidence.landing]
        causes = Counter(str(shot.cause) for shot in shots if shot.cause)
        landing_errors = [error for error in map(charts.landing_error, shots) if error >= 0]
        prediction_errors = [shot.evidence.prediction.metres for shot in shots]
        tracking_errors = [shot.evidence.tracking.metres for shot in shots]
        return {
            "shots": len(shots),
            "skipped_shots": skipped,
            "hits": len(hits),
            "returns": len(returns),
            "landing_error_mean_m": float(np.mean(landing_errors)) if landing_errors else None,
            "falls": int(self._follower.fell) if self.has("body/odometry") else None,
            "causes": dict(causes.most_common()),
            "let_go": dict(self._let_go.most_common()) if self.has("shots") else None,
            "prediction_error_median_m": quantile(prediction_errors, 0.5),
            "tracking_error_median_m": quantile(tracking_errors, 0.5),
            **ending_figures(FELL if self._follower.fell else self._stop_reason),
        }

    def _rally_figures(self, shots: list[AnalysedShot]) -> dict[str, Any]:
        """Return this robot's share of the legal hits in a row, and how it lost the rally."""
        if self._serve and self._serve.outcome != ReportedOutcome.RETURNED:
            return {"hits": 0, "ended_by": f"serve: {self._serve.reason}"}
        # Without the planner's word on the serve, a ball that came back proves it good.
        was_answered = self.namespace == SERVING_NAMESPACE and bool(shots)
        serves = 1 if self._serve or was_answered else 0
        returns = len(list(takewhile(lambda shot: not shot.cause, shots)))
        first_miss = shots[returns] if returns < len(shots) else None
        hits = serves + returns
        if len(self.setting.namespaces) == 1:
            # The opponent has no topics. Its legal hits are the balls that came.
            hits += returns + (1 if first_miss else self._follower.cut_short)
        return {"hits": hits, "ended_by": str(first_miss.cause) if first_miss else None}

    def _missing_evidence(self, shots: list[AnalysedShot]) -> list[str]:
        notes = []
        robot = f"the {self.namespace} robot" if self.namespace else "the robot"
        if not (shots or self._follower.tracked_any):
            notes.append("No ball was tracked. If some came, check the cameras' topics and rates.")
        elif not shots:
            notes.append(f"Balls were tracked, but no legal one reached {robot} during play.")
        paddle = self._follower.paddle
        if not paddle:
            notes.append("Give --robot: without it, reach, tracking error and sway are not judged.")
        elif paddle.missing:
            names = ", ".join(sorted(paddle.missing)[:MOST_JOINTS_NAMED])
            notes.append(f"Some joint states lack {names}: check --robot and --driver.")
        for topic in EVIDENCE_TOPICS:
            if not self.has(topic):
                name = self.setting.topic(topic, self.namespace)
                hint = "; --driver gives its name" if topic == "joint_states" else ""
                notes.append(f"The bag has no {name}, so some causes cannot be told apart{hint}.")
        return notes

    def _on_toss(self, _: Message) -> None:
        self._tossed = True

    def _on_report(self, _time: float, report: Any) -> None:
        if self._tossed and self._serve is None:
            self._serve = report
        if report.outcome == ReportedOutcome.LET_GO:
            self._let_go[report.reason] += 1

    def _on_play(self, _: float, event: str, content: dict[str, Any]) -> None:
        if event == ActionEvent.RESULT:
            self._stop_reason = str(content["reason"]) if content["code"] else None

    def _on_play_status(self, _: float, status: Status) -> None:
        if not status.is_ok:
            self._stop_reason = status.message

    def _ball_model(self) -> BallModel:
        path = self.parameter("ball_tracker", "model", "")
        if path and not Path(path).is_file():
            self._notes.append(f"The ball model {path} is not here; the standard table stands in.")
            return BallModel()
        return load_ball_model(path)


SECTION = TableTennis
