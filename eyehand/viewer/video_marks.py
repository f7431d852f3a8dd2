"""What a video shows of table tennis beside the scene: predictions, targets, spin and calls."""

import math
from typing import Any, NamedTuple

import numpy as np

from eyehand.viewer.captions import spin_caption
from eyehand.viewer.topic_layers import predicted_path
from eyehand_core.arrays import Array
from eyehand_core.ball.model import shot_axes
from eyehand_core.ros.convert import vector
from eyehand_core.scoring import Scoreboard, from_score

Rgba = tuple[float, float, float, float]

# The topics of the robot whose `world` is the scene's own frame.
PATH_TOPICS = ("/ball/prediction", "/near/ball/prediction")
STRIKE_TOPICS = ("/strike", "/near/strike")
VERDICT_TOPIC = "/truth/shots"
SCORE_TOPIC = "/truth/score"
BALL_TOPIC = "/truth/ball"

PATH_LIFETIME = 0.05  # s
OUTCOME_LIFETIME_S = 0.8
CALL_LIFETIME_S = 2.0
PATH_RGBA = (0.2, 1.0, 0.6, 0.7)
TARGET_RGBA = (1.0, 0.85, 0.1, 1.0)
LANDING_RGBA = (1.0, 0.25, 0.2, 1.0)
PATH_RADIUS = 0.004  # m
TARGET_RADIUS_M = 0.1
LANDING_RADIUS_M = 0.025
_PATH_STRIDE = 2
_TURN = np.linspace(0.0, 2 * math.pi, 25)
_UNIT_RING = np.column_stack([np.cos(_TURN), np.sin(_TURN), np.zeros_like(_TURN)])


class Polyline(NamedTuple):
    """Points in the scene, to be joined by a thin tube."""

    points: Array
    rgba: Rgba


class VideoMarks:
    """Give it every message with `note`, and ask it what to draw."""

    def __init__(self) -> None:
        self._prediction: Any = None
        self._predicted_at = -math.inf
        self._target: Array | None = None
        self._verdict: Any = None
        self._judged_at = -math.inf
        self._board = Scoreboard()
        self._called_at = -math.inf
        self._spin = ""
        self._ball_seen_at = -math.inf

    def note(self, time: float, topic: str, message: Any) -> None:
        """Keep what is to be drawn of a message."""
        if topic in PATH_TOPICS:
            self._prediction = predicted_path(message)[::_PATH_STRIDE]
            self._predicted_at = time
        elif topic in STRIKE_TOPICS:
            self._target = vector(message.target)
        elif topic == VERDICT_TOPIC:
            self._verdict = message
            self._judged_at = time
        elif topic == SCORE_TOPIC:
            board = from_score(message) or self._board
            if board.calls != self._board.calls:
                self._called_at = time
            self._board = board
        elif topic == BALL_TOPIC:
            twist = message.twist.twist
            self._spin = spin_caption(vector(twist.angular) @ shot_axes(vector(twist.linear)))
            self._ball_seen_at = time

    def captions(self, time: float) -> list[str]:
        """Return the referee's word on a point or a shot, and the ball's spin; any may be empty."""
        if time - self._called_at < CALL_LIFETIME_S:
            return [str(self._board.last_call)]
        return [self._spin if time - self._ball_seen_at < PATH_LIFETIME else "", self.outcome(time)]

    def lines(self, time: float) -> list[Polyline]:
        """Return the predicted path, the target, and where the last return has landed."""
        lines = []
        if time - self._predicted_at < PATH_LIFETIME:
            lines.append(Polyline(self._prediction, PATH_RGBA))
        if self._target is not None:
            lines.append(Polyline(self._target + TARGET_RADIUS_M * _UNIT_RING, TARGET_RGBA))
        if self.outcome(time) and self._verdict.outcome == self._verdict.RETURNED:
            ring = vector(self._verdict.landing) + LANDING_RADIUS_M * _UNIT_RING
            lines.append(Polyline(ring, LANDING_RGBA))
        return lines

    def outcome(self, time: float) -> str:
        """Return the referee's word on a shot that has just ended, if one has."""
        if time - self._judged_at >= OUTCOME_LIFETIME_S:
            return ""
        verdict = self._verdict
        if verdict.outcome != verdict.RETURNED:
            return f"missed: {verdict.reason}"
        error = math.dist(vector(verdict.landing), vector(verdict.target))
        return f"returned, {100 * error:.0f} cm from the target"
