"""Table tennis and rallies: each shot, and the cause of each miss."""

from collections import Counter
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from eyehand.analysis.findings import Event, Findings, Level, quantile
from eyehand.analysis.section import Section
from eyehand.analysis.shots import charts
from eyehand.analysis.shots.follower import BallFollower
from eyehand.analysis.shots.hindsight import AnalysedShot, Outcome
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.ball import BallModel, load_ball_model

EVIDENCE_TOPICS = ("joint_states", "body/odometry", "reference/stroke_planner", "strike")
"""Without one of these, some causes look alike."""
MOST_JOINTS_NAMED = 4


class TableTennis(Section):
    """Sums up the shots that came to one robot."""

    tasks = ("table-tennis", "rally")

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._notes: list[str] = []
        self._table = self._ball_model()
        self._follower = BallFollower(self, self._table)

    def finish(self) -> Findings:
        balls = self._follower.finish()
        legal = [timed for timed in balls if timed.shot.outcome is not Outcome.ILLEGAL]
        shots = [timed.shot for timed in legal]
        figures = self._figures(shots, skipped=len(balls) - len(legal))
        if self.setting.task == "rally":
            figures |= self._rally_figures(shots)
        findings = Findings("Table tennis", figures, self._notes + self._missing_evidence(shots))
        findings.tables.append(charts.shots_table(shots, [timed.time for timed in legal]))
        if any(shot.cause for shot in shots):
            findings.charts.append(charts.causes_chart(shots))
        if shots:
            findings.charts.append(charts.landing_map(shots, self._table))
            findings.charts.append(charts.prediction_chart(shots))
            findings.charts.append(charts.tracking_chart(shots))
        for number, timed in enumerate(legal, start=1):
            label = charts.shot_label(number, timed.shot)
            level: Level = "error" if timed.shot.cause else "good"
            findings.events.append(Event("shots", timed.start, timed.time, label, level))
        return findings

    def _figures(self, shots: list[AnalysedShot], skipped: int) -> dict[str, Any]:
        outcomes = Counter(shot.outcome for shot in shots)
        causes = Counter(str(shot.cause) for shot in shots if shot.cause)
        landing_errors = [error for error in map(charts.landing_error, shots) if error >= 0]
        prediction_errors = [shot.evidence.prediction.metres for shot in shots]
        tracking_errors = [shot.evidence.tracking.metres for shot in shots]
        return {
            "shots": len(shots),
            "skipped_shots": skipped,
            "hits": outcomes[Outcome.RETURNED] + outcomes[Outcome.OUT],
            "returns": outcomes[Outcome.RETURNED],
            "landing_error_mean_m": float(np.mean(landing_errors)) if landing_errors else None,
            "falls": int(self._follower.fell) if self.has("body/odometry") else None,
            "causes": dict(causes.most_common()),
            "prediction_error_median_m": quantile(prediction_errors, 0.5),
            "tracking_error_median_m": quantile(tracking_errors, 0.5),
        }

    def _rally_figures(self, shots: list[AnalysedShot]) -> dict[str, Any]:
        """In a rally, `hits` are the legal ones in a row."""
        returns = len(list(takewhile(lambda shot: not shot.cause, shots)))
        serves = int(self.namespace == "near" and bool(shots))
        ended_by = str(shots[returns].cause) if returns < len(shots) else None
        return {"hits": serves + returns, "ended_by": ended_by}

    def _missing_evidence(self, shots: list[AnalysedShot]) -> list[str]:
        notes = []
        if not shots:
            notes.append(
                "No ball was seen to come. If some did, check the cameras' topics and rates."
            )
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

    def _ball_model(self) -> BallModel:
        path = self.parameter("ball_tracker", "model", "")
        if path and not Path(path).is_file():
            self._notes.append(f"The ball model {path} is not here; the standard table stands in.")
            return BallModel()
        return load_ball_model(path)


SECTION = TableTennis
