"""The referee of a robot that returns a launcher's shots."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from eyehand_core.arrays import Array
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
)

INTERVAL = 1.6  # s from one shot to the next


class ShotVerdict(NamedTuple):
    """How a shot, counted from 1, ended: with the cause of a miss, or the return's (x, y)."""

    shot: int
    cause: str
    landing: Array | None


class ShotsReferee:
    """Sends a shot every `INTERVAL`, and counts what comes back. `ball` is the ball in play."""

    def __init__(
        self, table: Court, source: Iterator[Array], wanted: int, target: Array, *, serves: bool
    ) -> None:
        self.state = MatchState()
        self.ball: Array | None = None
        self.shots = 0
        self.skipped = 0
        self.hits = 0
        self.returns = 0
        self.misses: Counter[str] = Counter()
        self.skip_reasons: Counter[str] = Counter()
        self.verdicts: list[ShotVerdict] = []
        """Those that the caller has not yet taken out."""
        self.skips: list[tuple[int, str]] = []
        """Likewise, each skipped shot's place in the source, counted from 1, and the reason."""
        self._court = table
        self._source = source
        self._wanted = wanted or math.inf
        self._target = target
        self._serves = serves
        self._hit = Hit(FAR)
        self._next_launch = 0.0
        self._error_sum = 0.0

    @property
    def finished(self) -> bool:
        """Whether the last shot has been judged."""
        return self.state.phase is MatchPhase.OVER

    def tick(self, time: float, *, playing: bool) -> None:
        """Launch the next shot when it is due, if the robot is playing."""
        if time < self._next_launch - 1e-9 or self.finished:
            return
        self.close()
        if playing:
            self._launch()
            self._next_launch = time + INTERVAL

    def close(self) -> None:
        """Take the ball out of play, but first fly a return that is in the air to its end."""
        if self._undecided and self.ball is not None:
            if self._hit.hitter == NEAR:
                play_out(self._court, self.ball, self._hit)
            self._conclude()
        self.ball = None

    def judge(self, event: int) -> None:
        """Take one of the court's events."""
        if self._undecided and self.ball is not None:
            if event == court.PADDLE and self._hit.hitter == FAR:
                self._judge_stroke()
            else:
                self._judge_flight(event, self.ball)
        if event in {court.FLOOR, court.BODY}:
            self.ball = None

    def result(self) -> dict[str, Any]:
        """Return the figures under their public names."""
        return {
            "shots": self.shots,
            "skipped_shots": self.skipped,
            "skipped_by_reason": dict(self.skip_reasons.most_common()),
            "hits": self.hits,
            "returns": self.returns,
            "landing_error_mean_m": self._error_sum / self.returns if self.returns else None,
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
                self._strike(Hit(FAR, self._serves, clean=False))
                return
            self.skipped += 1
            self.skip_reasons[reason] += 1
            self.skips.append((self.shots + self.skipped, reason))
        self.state.handle(MatchEvent.END)

    def _strike(self, hit: Hit) -> None:
        self._hit = hit
        self.state.handle(MatchEvent.STRIKE)

    def _judge_stroke(self) -> None:
        self.hits += 1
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
        if hit.hitter == NEAR and hit.landing is not None:
            self.returns += 1
            self._error_sum += math.dist(hit.landing, self._target)
            self.verdicts.append(ShotVerdict(self.shots, "", hit.landing))
        else:
            cause = str(hit.missed or hit.fault or ReceiverMiss.NOT_HIT)
            self.misses[cause] += 1
            self.verdicts.append(ShotVerdict(self.shots, cause, None))
