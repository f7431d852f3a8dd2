"""The referee of a rally, between two robots or a robot and a simulated player."""

import math
from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK
from eyehand_sim.ball import POSITION, VZ, X, Z
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import HEIGHT, Court
from eyehand_sim.table_tennis.launchers import HUMAN_STRIKE, HUMAN_STRIKE_DEVIATION_X, human_return
from eyehand_sim.table_tennis.match_state import MatchEvent, MatchPhase, MatchState
from eyehand_sim.table_tennis.rules import FAR, NEAR, Hit, HitterFault, ReceiverMiss
from eyehand_sim.table_tennis.serve_laws import TossJudge

# A slower ball over the net does not count as a hit.
SLOWEST_CROSSING_M_S = 3.0
SERVE_TIMEOUT_S = 15.0
# The simulated player returns a ball when it passes an x that is drawn for each hit, if it has
# risen this high by then, and at the latest when it begins to fall.
PLAYER_LOWEST_Z_M = HEIGHT + 0.25
# A robot that cannot serve is fed a ball from here, in front of the far player, m.
FEEDING_POINT = np.array([0.9, 0.0, 1.15])
NAMES = {NEAR: "near", FAR: "far"}
HITTER_OF_EVENT = {court.PADDLE: NEAR, court.PADDLE + 1: FAR}
_BEFORE_THE_SERVE = (MatchPhase.WAITING, MatchPhase.IN_HAND, MatchPhase.TOSSED)


class RallyReferee:
    """Counts legal hits in a row, from a serve. `ball` is the ball in play."""

    slowest_crossing = SLOWEST_CROSSING_M_S

    def __init__(
        self, table: Court, wanted: int, player: np.random.Generator | None, server: int = NEAR
    ) -> None:
        """Judge until `wanted` hits, or for good if that is 0. `player` draws a human's shots."""
        self.state = MatchState()
        self.ball: Array | None = None
        self.hits = 0
        self.ended_by = ""
        self.server = server
        self._court = table
        self._wanted = wanted or math.inf
        self._player = player
        self._hit = Hit(server, serve=True, slowest_crossing=self.slowest_crossing)
        self._fed: Hit | None = None
        self._toss: TossJudge | None = None
        self._waited = 0.0
        self._player_x = HUMAN_STRIKE[X]

    @property
    def finished(self) -> bool:
        """Whether the rally is over."""
        return self.state.phase is MatchPhase.OVER

    def lay(self, ball: Array) -> None:
        """Note that this ball now lies in the server's cup."""
        self.ball = ball
        self.state.handle(MatchEvent.BALL_LAID)

    def feed(self, random: np.random.Generator) -> None:
        """Send the near robot a ball like a human's, which does not count as a hit."""
        self.ball = human_return(self._court, FEEDING_POINT, random)
        if self.ball is None:
            self._lose(FAR, ReceiverMiss.NO_RETURN_FOUND)
        else:
            self._fed = Hit(FAR)
            self._strike(self._fed)

    def note_toss(self, ball: Array) -> None:
        """Note that the ball has left the cup."""
        self._toss = TossJudge(self.server, ball)
        self.state.handle(MatchEvent.TOSS)

    def follow(self, ball: Array) -> None:
        """Take the ball before each step of its flight, which a toss is judged by."""
        if self._toss and self.state.phase is MatchPhase.TOSSED:
            self._toss.follow(ball)

    def end(self, cause: str) -> None:
        """End the rally. The first cause stands."""
        self.ended_by = self.ended_by or cause
        self.state.handle(MatchEvent.END)

    def tick(self) -> None:
        """Time the serve out, and let the simulated player return a ball within reach."""
        self._waited += TICK
        if self.state.phase in _BEFORE_THE_SERVE and self._waited > SERVE_TIMEOUT_S:
            self._lose(self.server, HitterFault.NO_SERVE)
        far_must_return = self.state.phase is MatchPhase.LANDED and self._hit.hitter == NEAR
        if far_must_return and self._player and self.ball is not None:
            self._play_for_human(self.ball, self._player)

    def judge(self, event: int) -> None:
        """Take one of the court's events."""
        if self.ball is None:
            return
        hitter = HITTER_OF_EVENT.get(event)
        receiver = -self._hit.hitter
        if self.state.phase in _BEFORE_THE_SERVE:
            if hitter == self.server:
                self._strike(self._hit)
            else:
                self._leave_toss()
        elif self.state.phase is MatchPhase.LANDED and hitter == receiver:
            self._strike(Hit(receiver, slowest_crossing=self.slowest_crossing))
        elif not self.finished:
            self._judge_flight(event, self.ball)
        if event in {court.FLOOR, court.BODY}:
            self.ball = None

    def result(self) -> dict[str, Any]:
        """Return the figures under their public names."""
        return {"hits": self.hits, "ended_by": self.ended_by or "stopped"}

    def _strike(self, hit: Hit) -> None:
        self._hit = hit
        self.state.handle(MatchEvent.STRIKE)
        if hit.serve and self._toss and self._toss.fault:
            self._lose(self.server, self._toss.fault)

    def _leave_toss(self) -> None:
        """Take the ball away, and let the server toss again."""
        self.state.handle(MatchEvent.TOSS_LEFT)
        self.ball = None
        self._toss = None

    def _lose(self, side: int, reason: str) -> None:
        self.end(f"{NAMES[side]}: {reason}")

    def _judge_flight(self, event: int, ball: Array) -> None:
        hit = self._hit
        hit.judge(event, ball)
        if hit.fault:
            self._lose(hit.hitter, hit.fault)
        elif hit.missed:
            self._lose(-hit.hitter, hit.missed)
        elif hit.landed and self.state.phase is MatchPhase.IN_FLIGHT:
            self.state.handle(MatchEvent.GOOD_BOUNCE)
            self._count(hit)

    def _count(self, good: Hit) -> None:
        self.hits += good is not self._fed
        if self.hits >= self._wanted:
            self.end("reached")

    def _play_for_human(self, ball: Array, random: np.random.Generator) -> None:
        falling = ball[VZ] < 0
        at_hand = ball[X] > self._player_x and ball[Z] > PLAYER_LOWEST_Z_M
        if not (falling or at_hand):
            return
        shot = human_return(self._court, ball[POSITION], random)
        self._player_x = random.normal(HUMAN_STRIKE[X], HUMAN_STRIKE_DEVIATION_X)
        if shot is None:
            self._lose(FAR, ReceiverMiss.NO_RETURN_FOUND)
        else:
            ball[:] = shot
            self._strike(Hit(FAR))
