"""The referee of a robot that returns a launcher's shots, or serves."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK
from eyehand_sim.ball import STATE_SIZE
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import Court
from eyehand_sim.table_tennis.match_state import MatchEvent, MatchPhase, MatchState
from eyehand_sim.table_tennis.playability import skip_reason
from eyehand_sim.table_tennis.rules import (
    FAR,
    NEAR,
    Hit,
    HitterFault,
    ReceiverMiss,
    play_out,
    spin_of,
)
from eyehand_sim.table_tennis.serve_laws import TossJudge
from eyehand_sim.table_tennis.shot_scores import AskedShot, GoodShot, ShotScores

INTERVAL = 1.6  # s from one shot to the next


class ShotVerdict(NamedTuple):
    """How a shot, counted from 1, ended: with the cause of a miss, or the return's (x, y)."""

    shot: int
    cause: str
    landing: Array | None
    target: tuple[float, float]


class ShotsReferee:
    """Sends a shot every `INTERVAL`, and counts what comes back. `ball` is the ball in play.

    While `upcoming` is a serve it sends nothing, and waits for a ball to be laid in the cup.
    """

    def __init__(
        self, table: Court, source: Iterator[Array], wanted: int, target: Array, *, serves: bool
    ) -> None:
        self.state = MatchState()
        self.ball: Array | None = None
        self.server = NEAR
        self.shots = 0
        self.skipped = 0
        self.hits = 0
        self.returns = 0
        self.serves = 0
        self.legal_serves = 0
        self.tosses_left = 0
        self.upcoming = AskedShot((target[0], target[1]))
        """What the next ball is for."""
        self._toss: TossJudge | None = None
        """Of the ball that has left the cup and has not been hit."""
        self.misses: Counter[str] = Counter()
        self.skip_reasons: Counter[str] = Counter()
        self.verdicts: list[ShotVerdict] = []
        """Those that the caller has not yet taken out."""
        self.skips: list[tuple[int, str]] = []
        """Likewise, each skipped shot's place in the source, counted from 1, and the reason."""
        self._court = table
        self._source = source
        self._wanted = wanted or math.inf
        self._asked = self.upcoming
        self._serves = serves
        self._hit = Hit(FAR)
        self._next_launch = 0.0
        self._scores = ShotScores()
        self._time = 0.0
        self._struck_at = 0.0
        self._leaving = np.zeros(STATE_SIZE)
        """The ball just after the robot's last hit."""

    @property
    def finished(self) -> bool:
        """Whether the last shot has been judged."""
        return self.state.phase is MatchPhase.OVER

    @property
    def awaits_serve(self) -> bool:
        """Whether a ball is to be laid in the cup."""
        waiting = self.state.phase is MatchPhase.WAITING and self.ball is None
        return waiting and self.upcoming.serve and self.shots < self._wanted

    def tick(self, time: float, *, playing: bool) -> None:
        """Launch the next shot when it is due, if the robot is playing."""
        self._time = time
        serving = self.state.phase in (MatchPhase.IN_HAND, MatchPhase.TOSSED)
        if time < self._next_launch - 1e-9 or self.finished or serving:
            return
        self.close()
        if playing and not self.awaits_serve:
            self._launch()
            self._next_launch = time + INTERVAL

    def lay(self, ball: Array) -> None:
        """Note that this ball now lies in the cup."""
        self.ball = ball
        self._asked = self.upcoming
        self.state.handle(MatchEvent.BALL_LAID)

    def note_toss(self, ball: Array) -> None:
        """Note that the ball has left the cup."""
        self._toss = TossJudge(self.server, ball)
        self.state.handle(MatchEvent.TOSS)

    def follow(self, ball: Array) -> None:
        """Take the ball before each step of its flight, which a toss is judged by."""
        if self._toss:
            self._toss.follow(ball)

    def note_no_serve(self, asked: AskedShot) -> None:
        """Count a serve that the robot has given up as a fault."""
        self.shots += 1
        self.serves += 1
        self._note_miss(asked, HitterFault.NO_SERVE)

    def close(self) -> None:
        """Take the ball out of play, but first fly a return that is in the air to its end."""
        if self._undecided and self.ball is not None:
            if self._hit.hitter == NEAR:
                play_out(self._court, self.ball, self._hit)
            self._conclude()
        self.ball = None

    def judge(self, event: int) -> None:
        """Take one of the court's events."""
        if self._toss and self.ball is not None:
            self._judge_toss(event, self._toss, self.ball)
        elif self._undecided and self.ball is not None:
            if event == court.PADDLE and self._hit.hitter == FAR:
                self._judge_stroke(self.ball)
            else:
                self._judge_flight(event, self.ball)
        if event in {court.FLOOR, court.BODY}:
            self.ball = None

    def result(self) -> dict[str, Any]:
        """Return the figures under their public names."""
        serves = {
            "serves": self.serves,
            "serve_faults": self.serves - self.legal_serves,
            "tosses_left": self.tosses_left,
        }
        return {
            "shots": self.shots,
            "skipped_shots": self.skipped,
            "skipped_by_reason": dict(self.skip_reasons.most_common()),
            "hits": self.hits,
            "returns": self.returns,
            **self._scores.result(),
            **(serves if self.serves or self.tosses_left else {}),
            "misses": dict(self.misses.most_common()),
        }

    @property
    def _undecided(self) -> bool:
        return self.state.phase in (MatchPhase.IN_FLIGHT, MatchPhase.LANDED)

    def _launch(self) -> None:
        """Put the source's next playable shot in play, or end the match."""
        while self.shots < self._wanted:
            ball = next(self._source, None)
            if ball is None:
                break
            reason = skip_reason(self._court, ball, serve=self._serves)
            if not reason:
                self.ball = ball.copy()
                self.shots += 1
                self._asked = self.upcoming
                self._strike(Hit(FAR, self._serves, clean=False))
                return
            self.skipped += 1
            self.skip_reasons[reason] += 1
            self.skips.append((self.shots - self.serves + self.skipped, reason))
        self.state.handle(MatchEvent.END)

    def _strike(self, hit: Hit) -> None:
        self._hit = hit
        self.state.handle(MatchEvent.STRIKE)

    def _judge_toss(self, event: int, toss: TossJudge, ball: Array) -> None:
        self._toss = None
        if event != court.PADDLE:
            self.tosses_left += 1
            self.ball = None
            self.state.handle(MatchEvent.TOSS_LEFT)
            return
        self.shots += 1
        self.serves += 1
        self._note_hit(ball)
        self._next_launch = self._time + INTERVAL
        self._strike(Hit(NEAR, serve=True, fault=toss.fault))
        if toss.fault:
            self._conclude()

    def _note_hit(self, ball: Array) -> None:
        self.hits += 1
        self._struck_at = self._time
        self._leaving = ball.copy()

    def _measure(self, ball: Array, landing: Array) -> GoodShot:
        """Measure the robot's good ball, which has landed or is about to be taken away."""
        flown = math.dist(self._leaving[:2], ball[:2])
        pace = flown / max(self._time - self._struck_at, TICK)
        return GoodShot(math.dist(landing, self._asked.target), pace, *spin_of(self._leaving))

    def _judge_stroke(self, ball: Array) -> None:
        self._note_hit(ball)
        if self.state.phase is MatchPhase.LANDED:
            self._strike(Hit(NEAR))
        else:
            self._hit = Hit(NEAR, fault=HitterFault.VOLLEY)
            self._conclude()

    def _judge_flight(self, event: int, ball: Array) -> None:
        hit = self._hit
        hit.judge(event, ball)
        returned = hit.landed and hit.hitter == NEAR
        if returned or hit.fault or hit.missed:
            self._conclude()
        elif hit.landed and self.state.phase is MatchPhase.IN_FLIGHT:
            self.state.handle(MatchEvent.GOOD_BOUNCE)

    def _conclude(self) -> None:
        hit = self._hit
        self.state.handle(MatchEvent.POINT_DECIDED)
        if hit.hitter == NEAR and hit.landing is not None and self.ball is not None:
            self.returns += 1
            self.legal_serves += hit.serve
            self._scores.add(self._asked, self._measure(self.ball, hit.landing))
            self.verdicts.append(ShotVerdict(self.shots, "", hit.landing, self._asked.target))
        else:
            self._note_miss(self._asked, hit.missed or hit.fault or ReceiverMiss.NOT_HIT)

    def _note_miss(self, asked: AskedShot, cause: str) -> None:
        self.misses[str(cause)] += 1
        self._scores.add(asked, None)
        self.verdicts.append(ShotVerdict(self.shots, str(cause), None, asked.target))
