"""The referee of a rally, between two robots or a robot and a simulated player."""

import math
from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import HEIGHT, Court
from eyehand_sim.table_tennis.launchers import HUMAN_STRIKE, HUMAN_STRIKE_DEVIATION_X, human_return
from eyehand_sim.table_tennis.rules import FAR, NEAR, Hit

SLOWEST_CROSSING = 3.0
SERVE_TIME = 15.0
# The player hits a ball that has bounced when it passes an x that is drawn for each hit, if it has
# risen this high by then, and at the latest when it begins to fall.
PLAYER_LOWEST = HEIGHT + 0.25
NAMES = {NEAR: "near", FAR: "far"}


class RallyReferee:
    """Counts legal hits in a row, from the near robot's serve. `ball` is the ball in play."""

    def __init__(self, table: Court, wanted: int, player: np.random.Generator | None) -> None:
        """Judge until `wanted` hits, or for good if that is 0. `player` draws a human's shots."""
        self.ball: Array | None = None
        self.hits = 0
        self.ended_by = ""
        self._court, self._wanted, self._player = table, wanted or math.inf, player
        self._hit: Hit | None = None
        self._waited = 0.0
        self._player_x = HUMAN_STRIKE[0]

    @property
    def finished(self) -> bool:
        """Whether the rally is over."""
        return bool(self.ended_by)

    def end(self, cause: str) -> None:
        """End the rally, unless it is over already."""
        self.ended_by = self.ended_by or cause

    def tick(self) -> None:
        """Let the simulated player hit if the ball is within reach, and time the serve out."""
        hit, ball = self._hit, self.ball
        self._waited += TICK
        if hit is None and self._waited > SERVE_TIME:
            self.end("near: no serve")
        if self._player and hit and ball is not None and hit.hitter == NEAR and hit.landed:
            within_reach = ball[5] < 0 or (ball[0] > self._player_x and ball[2] > PLAYER_LOWEST)
            if within_reach and not self.finished:
                self._play_for_human(ball, self._player)

    def judge(self, event: int) -> None:
        """Take what the ball has just met."""
        if self.ball is None:
            return
        if not self.finished:
            self._judge(event, self.ball)
        if event in {court.FLOOR, court.BODY}:
            self.ball = None

    def result(self) -> dict[str, Any]:
        """Return the figures under their public names."""
        return {"hits": self.hits, "ended_by": self.ended_by or "stopped"}

    def _judge(self, event: int, ball: Array) -> None:
        hit = self._hit
        hitter = {court.PADDLE: NEAR, court.PADDLE + 1: FAR}.get(event)
        if hit is None:
            if hitter == NEAR:
                self._hit = Hit(NEAR, serve=True, slowest_crossing=SLOWEST_CROSSING)
            else:
                self.end("near: the toss was not hit")
        elif hit.landed and hitter == -hit.hitter:
            self._hit = Hit(-hit.hitter, slowest_crossing=SLOWEST_CROSSING)
        else:
            was_good = hit.landed
            hit.judge(event, ball)
            self.hits += hit.landed and not was_good
            if hit.fault:
                self.end(f"{NAMES[hit.hitter]}: {hit.fault}")
            elif hit.missed:
                self.end(f"{NAMES[-hit.hitter]}: {hit.missed}")
            elif self.hits >= self._wanted:
                self.end("reached")

    def _play_for_human(self, ball: Array, random: np.random.Generator) -> None:
        shot = human_return(self._court, ball[:3], random)
        self._player_x = random.normal(HUMAN_STRIKE[0], HUMAN_STRIKE_DEVIATION_X)
        if shot is None:
            self.end("far: the player found no return")
        else:
            ball[:] = shot
            self._hit = Hit(FAR)
