"""The referee of a robot that returns a launcher's shots."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from eyehand_core.arrays import Array
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import Court
from eyehand_sim.table_tennis.rules import FAR, NEAR, Hit, foresee, play_out

INTERVAL = 1.6


class ShotsReferee:
    """Sends a shot every `INTERVAL`, and counts what comes back. `ball` is the ball in play."""

    def __init__(
        self, table: Court, source: Iterator[Array], wanted: int, target: Array, *, serves: bool
    ) -> None:
        self.ball: Array | None = None
        self.finished = False
        self.shots = self.skipped = self.hits = self.returns = 0
        self.misses: Counter[str] = Counter()
        self.verdicts: list[tuple[int, str, Array | None]] = []
        """Not yet collected: the shot's number, the cause of its miss, and its landing."""
        self._court, self._source, self._wanted = table, source, wanted or math.inf
        self._target, self._serves = target, serves
        self._hit: Hit | None = None
        self._next_launch = 0.0
        self._error_sum = 0.0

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
        if self._hit and self.ball is not None:
            if self._hit.hitter == NEAR:
                play_out(self._court, self.ball, self._hit)
            self._conclude(self._hit)
        self.ball = None

    def judge(self, event: int) -> None:
        """Take what the ball has just met."""
        hit, ball = self._hit, self.ball
        if hit and ball is not None:
            if event == court.PADDLE and hit.hitter == FAR:
                self.hits += 1
                self._hit = hit = Hit(NEAR, fault="" if hit.landed else "hit before its bounce")
            else:
                hit.judge(event, ball)
            if hit.decided if hit.hitter == NEAR else hit.fault or hit.missed:
                self._conclude(hit)
        if event in {court.FLOOR, court.BODY}:
            self.ball = None

    def result(self) -> dict[str, Any]:
        """Return the figures under their public names."""
        return {
            "shots": self.shots,
            "skipped_shots": self.skipped,
            "hits": self.hits,
            "returns": self.returns,
            "landing_error_mean_m": self._error_sum / self.returns if self.returns else None,
            "misses": dict(self.misses.most_common()),
        }

    def _launch(self) -> None:
        while self.shots < self._wanted and (ball := next(self._source, None)) is not None:
            if (
                ball[0] > 0
                and foresee(self._court, ball, FAR, serve=self._serves, clean=False).landed
            ):
                self.ball, self._hit = ball.copy(), Hit(FAR, self._serves, clean=False)
                self.shots += 1
                return
            self.skipped += 1
        self.finished = True

    def _conclude(self, hit: Hit) -> None:
        self._hit = None
        if hit.hitter == NEAR and hit.landing is not None:
            self.returns += 1
            self._error_sum += math.dist(hit.landing, self._target)
            self.verdicts.append((self.shots, "", hit.landing))
        else:
            cause = hit.missed or hit.fault or "not hit"
            self.misses[cause] += 1
            self.verdicts.append((self.shots, cause, None))
