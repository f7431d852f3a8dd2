"""Gathering the evidence on one ball, once its flight and its return are over."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eyehand.analysis.shots import causes
from eyehand.analysis.shots.approaches import Approach, Approaches
from eyehand.analysis.shots.causes import Evidence
from eyehand.analysis.shots.flight import RecordedFlight, Sample, landing
from eyehand.analysis.shots.paddle import Error, PaddleKinematics
from eyehand.analysis.shots.window import MessageWindow
from eyehand.bags.fields import seconds, xyz
from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.robot.state import TICK

LEADS: Array = np.linspace(0.05, 0.6, 12)
"""Seconds before the strike at which the prediction's error is taken."""
OFFSETS = np.array([-0.3, -0.2, -0.1, -0.05, 0.0, 0.1])
"""Seconds after the strike at which the paddle's is."""
RETURNED, LET_GO = 0, 3  # as in ShotReport
# Where a ball passes a robot of which nothing is known.
PASSING_X = -1.5
# A return leaves at this speed along the table, within these metres and seconds of the strike.
OUTGOING, NEAR_THE_STRIKE, RETURN_SEEN_BY, RETURN_TIME = 0.4, 0.5, 0.45, 1.3
SAME_BALL = 0.3  # m


@dataclass
class AnalysedShot:
    """`start` and `time`, of the strike or the pass, are stamps."""

    start: float
    time: float
    outcome: str
    cause: str = ""
    explanation: str = ""
    speed: float = math.nan
    target: Array | None = None
    evidence: Evidence = field(default_factory=Evidence)
    prediction_errors: Array = field(default_factory=lambda: np.full(len(LEADS), np.nan))
    tracking_errors: Array = field(default_factory=lambda: np.full(len(OFFSETS), np.nan))


@dataclass(frozen=True)
class Hindsight:
    """`balls` is the truth if the bag has it, and otherwise the same as `tracked`."""

    table: BallModel
    balls: Approaches
    tracked: Approaches
    predictions: MessageWindow
    strikes: MessageWindow
    reports: MessageWindow
    verdicts: MessageWindow
    paddle: PaddleKinematics | None

    def judge(self, approach: Approach, until: float) -> AnalysedShot:
        """Return what became of a ball. The next came at `until`."""
        flight, start = RecordedFlight.of(approach, self.table), approach[0].time
        playable, until = flight.playable(), min(until, flight.times[-1] + 0.5)
        strike: Any = (self.strikes.latest(until, until - start) or (0, None))[1]
        reports = [report for _, report in self.reports.between(start, until)]
        let_go = [report for report in reports if report.outcome == LET_GO]
        swung = bool(strike) and all(report.shot != strike.shot for report in let_go)
        ball = Evidence(swung, reason=let_go[-1].reason if let_go else "")
        time = self._passing(flight, playable or slice(None), ball)
        time = seconds(strike.time) if swung else time
        shot = AnalysedShot(start, time, "missed" if swung else "let go", evidence=ball)
        shot.speed = float(np.linalg.norm(approach[len(approach) // 10].state[3:6]))
        shot.target = xyz(strike.target)[:2] if strike else None
        if leaving := self._return(flight, time):
            ball.landing = landing(leaving, self.table)
            shot.outcome = "out" if ball.landing.fault else "returned"
        elif not playable or (flight.net_clearance < 0 and approach[-1].state[0] > -0.2):
            shot.outcome = "no legal ball"
        self._add_sight(shot, flight)
        self._add_predictions(shot, flight)
        if swung:
            ball.prediction = Error(math.dist(xyz(strike.ball), flight.at(time)))
            self._add_paddle(shot, strike)
        self._hear_referee(shot)
        if shot.outcome not in ("returned", "no legal ball"):
            shot.cause, shot.explanation = causes.cause_of(ball)
        return shot

    def _passing(self, flight: RecordedFlight, playable: slice, ball: Evidence) -> float:
        """Return when the ball passed the robot, or came nearest, and note by how much."""
        times, points = flight.times[playable], flight.states[playable, :3]
        passed = np.flatnonzero(points[:, 0] < PASSING_X)
        time = float(times[passed[0] if len(passed) else -1])
        if self.paddle and (before := self.paddle.reach(flight.times[0])):
            shoulder, length = before
            nearest = np.linalg.norm(points - shoulder, axis=1).min()
            ball.beyond_reach = float(nearest - (1 + causes.WAIST_SHARE) * length)
            passed = np.flatnonzero(points[:, 0] < shoulder[0] + length / 2)
            time = float(times[passed[0] if len(passed) else -1])
            if after := self.paddle.reach(time - 0.1):
                ball.body_shift = math.dist(shoulder, after[0])
        return time

    def _return(self, flight: RecordedFlight, time: float) -> list[Sample]:
        """Return the samples of the ball that left from where this one was at `time`."""
        leaving: list[Sample] = []
        place = flight.at(time).tolist()
        for sample in self.balls.between(time - 0.1, time + RETURN_TIME):
            if sample.state[3] > OUTGOING and sample.time < time + RETURN_SEEN_BY:
                back = sample.state[:3] - (sample.time - time) * sample.state[3:6]
                if math.dist(back.tolist(), place) < NEAR_THE_STRIKE:
                    leaving.append(sample)
                    time, place = sample.time, sample.state[:3].tolist()
        return leaving if len(leaving) > 2 else []

    def _add_sight(self, shot: AnalysedShot, flight: RecordedFlight) -> None:
        samples = self.tracked.between(shot.start, shot.time + 0.2)
        coming = [s for s in samples if s.state[3] < 0]
        xs = np.interp([s.time for s in coming], flight.times, flight.states[:, 0])
        seen = [s for s, x in zip(coming, xs, strict=True) if abs(s.state[0] - x) < SAME_BALL]
        if not seen:
            return
        ball, times = shot.evidence, np.array([sample.time for sample in seen])
        ball.first_seen_x, ball.warning = seen[0].state[0], shot.time - seen[0].known_at
        ball.latency = float(np.median([sample.known_at for sample in seen] - times))
        before = times[times <= shot.time]
        ball.blind = shot.time - before[-1] if len(before) else 0.0
        unseen = np.diff([shot.start, *before, shot.time])
        ball.seen_share = max(1 - unseen[unseen > 5 * TICK].sum() / max(unseen.sum(), TICK), 0.01)

    def _add_predictions(self, shot: AnalysedShot, flight: RecordedFlight) -> None:
        """Judge them by a ball that was seen to the end, and not by its own extrapolation."""
        if self.balls is self.tracked and shot.evidence.blind > causes.LONGEST_BLIND:
            return
        place = flight.at(shot.time)
        for index, lead in enumerate(LEADS):
            found = self.predictions.latest(shot.time - lead, 3 * TICK)
            if found and found[0] >= shot.start and found[1].ball.velocity[0] < 0:
                path = np.reshape(found[1].states, (-1, 9))[:, :3]
                times = found[0] + found[1].step * np.arange(len(path))
                predicted = [np.interp(shot.time, times, axis) for axis in path.T]
                shot.prediction_errors[index] = math.dist(predicted, place)
        shot.evidence.early_error = shot.prediction_errors[np.argmin(abs(LEADS - causes.EARLY))]

    def _add_paddle(self, shot: AnalysedShot, strike: Any) -> None:
        if self.paddle:
            shot.evidence.tracking, shot.evidence.sway = self.paddle.errors(strike)
            for index, offset in enumerate(OFFSETS):
                if poses := self.paddle.poses(shot.time + offset):
                    shot.tracking_errors[index] = math.dist(*(pose[:3, 3] for pose in poses))

    def _hear_referee(self, shot: AnalysedShot) -> None:
        """Where a referee judged the ball, its word on the outcome stands."""
        verdicts = self.verdicts.between(shot.start + TICK, shot.time + RETURN_TIME + 0.3)
        if not verdicts:
            return
        verdict, ball = verdicts[0][1], shot.evidence
        if verdict.outcome == RETURNED:
            shot.outcome = "returned"
            if ball.landing:
                ball.landing = ball.landing._replace(point=xyz(verdict.landing)[:2], fault="")
        elif ball.landing:
            shot.outcome = "out"
        elif shot.outcome == "no legal ball":
            shot.outcome = "let go"
