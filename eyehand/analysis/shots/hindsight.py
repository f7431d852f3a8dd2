"""Gathering the evidence on one ball, once its flight and its return are over."""

import math
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any

import numpy as np

from eyehand.analysis.shots import causes
from eyehand.analysis.shots.approaches import Approach, Approaches
from eyehand.analysis.shots.causes import Cause, Evidence
from eyehand.analysis.shots.flight import (
    OUT_OF_PLAY_X_M,
    PAST_THE_NET_X_M,
    STATE_SIZE,
    XY,
    Fault,
    RecordedFlight,
    Sample,
    X,
    landing,
)
from eyehand.analysis.shots.paddle import Error, PaddleKinematics, origin_of
from eyehand.analysis.window import MessageWindow
from eyehand.bags.fields import seconds, xyz
from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.robot.state import TICK
from stereo_vision.track.belief import POSITION

PREDICTION_LEADS_S: Array = np.linspace(0.05, 0.6, 12)
"""The times before the strike at which the prediction's error is taken."""
TRACKING_OFFSETS_S = np.array([-0.3, -0.2, -0.1, -0.05, 0.0, 0.1])
"""The times after the strike at which the paddle's tracking error is taken."""
OLDEST_PREDICTION_S = 3 * TICK
REPORT_DUE_WITHIN_S = 0.5
"""The planner has reported on a ball this long after it went out of play."""
VERDICT_DUE_WITHIN_S = 1.6
"""The referee has judged a ball this long after its strike."""
SPEED_TAKEN_AT_SHARE = 0.1
"""A ball's speed is taken this far into its approach, when the tracker has settled."""
PASSING_X_M = -1.5
"""Where a ball passes a robot of which nothing is known."""
LAST_REPLAN_LEAD_S = 0.1
"""The body's motion in this last time before a ball passes no longer changes the plan."""
STOPPED_BY_NET_X_M = -0.2
"""A ball that flies too low for the net, and is not seen beyond this, has met it."""

# What makes a sample part of a ball's return.
OUTGOING_SPEED_M_S = 0.4
RETURN_STARTS_WITHIN_M = 0.5
RETURN_EARLIEST_LEAD_S = 0.1
RETURN_LONGEST_UNSEEN_S = 0.45
RETURN_LONGEST_S = 1.3
RETURN_FEWEST_SAMPLES = 3

SAME_BALL_WITHIN_M = 0.3
"""A track is of a ball if it is this near to it along the table."""
SIGHT_FOLLOWED_FOR_S = 0.2
"""A ball that is first tracked this long after it arrived was still seen, though too late."""
SHORTEST_UNSEEN_S = 5 * TICK
"""A shorter time between two samples is the cameras' usual pace."""
LEAST_SEEN_SHARE = 0.01
"""Of a ball that was tracked at all: zero is kept for one that never was."""


class Outcome(StrEnum):
    """What became of a ball."""

    RETURNED = "returned"
    OUT = "out"
    """Hit, and not onto the far court."""
    MISSED = "missed"
    """Swung at, and not hit."""
    LET_GO = "let go"
    """Not swung at."""
    ILLEGAL = "no legal ball"
    """It did not land on our court, so it was not ours to return."""


class ReportedOutcome(IntEnum):
    """The codes of `eyehand_msgs/ShotReport`."""

    RETURNED = 0
    OUT = 1
    MISSED = 2
    LET_GO = 3


@dataclass
class AnalysedShot:
    """One ball. Its times are stamps, in seconds."""

    start: float
    """When it was first seen."""
    time: float
    """When it was struck, or passed the robot."""
    outcome: Outcome
    cause: Cause = Cause.NONE
    explanation: str = ""
    speed: float = math.nan
    """Early in its approach, m/s."""
    target: Array | None = None
    """Where the planner aimed its return: x and y, m."""
    evidence: Evidence = field(default_factory=Evidence)
    prediction_errors: Array = field(
        default_factory=lambda: np.full(len(PREDICTION_LEADS_S), np.nan)
    )
    """At each of `PREDICTION_LEADS_S`, m."""
    tracking_errors: Array = field(default_factory=lambda: np.full(len(TRACKING_OFFSETS_S), np.nan))
    """At each of `TRACKING_OFFSETS_S`, m."""


@dataclass(frozen=True)
class Hindsight:
    """Judges balls by the last seconds of one robot's topics."""

    table: BallModel
    balls: Approaches
    """The simulator's truth if the bag has it, and otherwise the same object as `tracked`."""
    tracked: Approaches
    predictions: MessageWindow
    strikes: MessageWindow
    reports: MessageWindow
    """The planner's `shots`."""
    verdicts: MessageWindow
    """The referee's `truth/shots`."""
    paddle: PaddleKinematics | None
    """None if the robot is unknown."""

    def judge(self, approach: Approach, until: float) -> AnalysedShot:
        """Return what became of a ball. The next ball came at `until`."""
        flight = RecordedFlight.of(approach, self.table)
        playable = flight.playable()
        start = approach[0].time
        strike, ball = self._plan(start, min(until, flight.times[-1] + REPORT_DUE_WITHIN_S))
        passing_time = self._passing(flight, playable or slice(None), ball)
        if ball.swung:
            shot = AnalysedShot(start, seconds(strike.time), Outcome.MISSED, evidence=ball)
        else:
            shot = AnalysedShot(start, passing_time, Outcome.LET_GO, evidence=ball)
        settled = approach[int(SPEED_TAKEN_AT_SHARE * len(approach))]
        shot.speed = float(np.linalg.norm(settled.velocity))
        shot.target = xyz(strike.target)[XY] if strike else None

        outgoing = self._return(flight, shot.time)
        if ball.let_go:
            outgoing = self._rebound(shot, flight, approach[-1]) or outgoing
        netted = flight.net_clearance < 0 and approach[-1].position[X] > STOPPED_BY_NET_X_M
        if outgoing:
            ball.landing = landing(outgoing, self.table)
            shot.outcome = _failed_outcome(ball) if ball.landing.fault else Outcome.RETURNED
        elif netted or not playable:
            shot.outcome = Outcome.ILLEGAL

        self._add_sight(shot, flight)
        self._add_predictions(shot, flight)
        if ball.swung:
            ball.prediction = Error(math.dist(xyz(strike.ball), flight.at(shot.time)))
            self._add_paddle(shot, strike)
        self._apply_verdict(shot)
        if shot.outcome not in (Outcome.RETURNED, Outcome.ILLEGAL):
            shot.cause, shot.explanation = causes.cause_of(ball)
        return shot

    def _plan(self, start: float, end: float) -> tuple[Any, Evidence]:
        """Return the last `Strike` planned in a span of time, if any, and whether it was made."""
        planned = self.strikes.latest(end, end - start)
        strike = planned.message if planned else None
        let_go = [
            report
            for _, report in self.reports.between(start, end)
            if report.outcome == ReportedOutcome.LET_GO
        ]
        swung = strike is not None and all(report.shot != strike.shot for report in let_go)
        reason = let_go[-1].reason if let_go else ""
        return strike, Evidence(swung, reason=reason, planned=strike is not None)

    def _passing(self, flight: RecordedFlight, playable: slice, ball: Evidence) -> float:
        """Return when the ball passed the robot, and note how near it came and the body's shift."""
        times = flight.times[playable]
        positions = flight.positions[playable]

        def time_at(x: float) -> float:
            passed = np.flatnonzero(positions[:, X] < x)
            return float(times[passed[0] if len(passed) else -1])

        reach = self.paddle.reach(flight.times[0]) if self.paddle else None
        if not (self.paddle and reach):
            return time_at(PASSING_X_M)
        nearest = np.linalg.norm(positions - reach.shoulder, axis=1).min()
        ball.beyond_reach = float(nearest - (1 + causes.WAIST_REACH_SHARE) * reach.length)
        time = time_at(reach.shoulder[X] + reach.length / 2)
        later_reach = self.paddle.reach(time - LAST_REPLAN_LEAD_S)
        if later_reach:
            ball.body_shift = math.dist(reach.shoulder, later_reach.shoulder)
        return time

    def _return(self, flight: RecordedFlight, time: float) -> list[Sample]:
        """Return the samples of the ball that flew back from where this one was at `time`."""
        outgoing: list[Sample] = []
        last_time = time
        last_position = flight.at(time)
        for sample in self.balls.between(time - RETURN_EARLIEST_LEAD_S, time + RETURN_LONGEST_S):
            unseen = sample.time - last_time
            if sample.velocity[X] > OUTGOING_SPEED_M_S and unseen < RETURN_LONGEST_UNSEEN_S:
                came_from = sample.position - unseen * sample.velocity
                if math.dist(came_from.tolist(), last_position.tolist()) < RETURN_STARTS_WITHIN_M:
                    outgoing.append(sample)
                    last_time = sample.time
                    last_position = sample.position
        return outgoing if len(outgoing) >= RETURN_FEWEST_SAMPLES else []

    def _rebound(self, shot: AnalysedShot, flight: RecordedFlight, last: Sample) -> list[Sample]:
        """Return the samples of a ball that was let go and came back from where it was `last`.

        That can be any part of the robot. If so, its time there becomes the shot's.
        """
        at_the_robot = OUT_OF_PLAY_X_M < last.position[X] < PAST_THE_NET_X_M
        outgoing = self._return(flight, last.time) if at_the_robot else []
        if outgoing:
            shot.time = last.time
        return outgoing

    def _add_sight(self, shot: AnalysedShot, flight: RecordedFlight) -> None:
        """Note how early, how promptly and how much of the time the ball was tracked."""
        samples = self.tracked.between(shot.start, shot.time + SIGHT_FOLLOWED_FOR_S)
        incoming = [sample for sample in samples if sample.velocity[X] < 0]
        ball_xs = np.interp([each.time for each in incoming], flight.times, flight.positions[:, X])
        seen = [
            sample
            for sample, ball_x in zip(incoming, ball_xs, strict=True)
            if abs(sample.position[X] - ball_x) < SAME_BALL_WITHIN_M
        ]
        if not seen:
            return
        ball = shot.evidence
        ball.first_seen_x = seen[0].position[X]
        ball.warning = shot.time - seen[0].known_at
        ball.latency = float(np.median([sample.known_at - sample.time for sample in seen]))
        times = [sample.time for sample in seen if sample.time <= shot.time]
        ball.blind = shot.time - times[-1] if times else 0.0
        intervals = np.diff([shot.start, *times, shot.time])
        unseen_share = intervals[intervals > SHORTEST_UNSEEN_S].sum() / max(intervals.sum(), TICK)
        ball.seen_share = max(1 - unseen_share, LEAST_SEEN_SHARE)

    def _add_predictions(self, shot: AnalysedShot, flight: RecordedFlight) -> None:
        """Note the predictions' errors, unless the ball's place is itself only extrapolated."""
        if self.balls is self.tracked and shot.evidence.blind > causes.LONGEST_BLIND_S:
            return
        position = flight.at(shot.time)
        for index, lead in enumerate(PREDICTION_LEADS_S):
            found = self.predictions.latest(shot.time - lead, OLDEST_PREDICTION_S)
            if found and found.stamp >= shot.start and found.message.ball.velocity[X] < 0:
                predicted = _predicted_position(found.message, shot.time)
                shot.prediction_errors[index] = math.dist(predicted, position)
        early = np.argmin(abs(PREDICTION_LEADS_S - causes.EARLY_LEAD_S))
        shot.evidence.early_error = shot.prediction_errors[early]

    def _add_paddle(self, shot: AnalysedShot, strike: Any) -> None:
        if not self.paddle:
            return
        shot.evidence.tracking, shot.evidence.sway = self.paddle.errors(strike)
        for index, offset in enumerate(TRACKING_OFFSETS_S):
            poses = self.paddle.poses(shot.time + offset)
            if poses:
                error = math.dist(origin_of(poses.measured), origin_of(poses.commanded))
                shot.tracking_errors[index] = error

    def _apply_verdict(self, shot: AnalysedShot) -> None:
        """Where a referee judged the ball, its word on the outcome stands."""
        verdicts = self.verdicts.between(shot.start + TICK, shot.time + VERDICT_DUE_WITHIN_S)
        if not verdicts:
            return
        verdict = verdicts[0].message
        ball = shot.evidence
        if verdict.outcome == ReportedOutcome.RETURNED:
            shot.outcome = Outcome.RETURNED
            if ball.landing:
                point = xyz(verdict.landing)[XY]
                ball.landing = ball.landing._replace(point=point, fault=Fault.NONE)
        elif ball.landing:
            shot.outcome = _failed_outcome(ball)
        elif shot.outcome is Outcome.ILLEGAL:
            shot.outcome = Outcome.LET_GO


def _failed_outcome(ball: Evidence) -> Outcome:
    """Return the outcome of a ball that came back from the robot, and not onto the far court."""
    return Outcome.LET_GO if ball.let_go else Outcome.OUT


def _predicted_position(prediction: Any, time: float) -> list[float]:
    """Return where a `BallPrediction` has the ball at a time."""
    path = np.reshape(prediction.states, (-1, STATE_SIZE))[:, POSITION]
    times = seconds(prediction.header.stamp) + prediction.step * np.arange(len(path))
    return [float(np.interp(time, times, axis)) for axis in path.T]
