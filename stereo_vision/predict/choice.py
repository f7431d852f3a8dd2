"""Which of several balls matters to a player."""

import math
from typing import NamedTuple

from eyehand_core.arrays import Array
from eyehand_core.ball.physics import X

SLOWEST_SHOT_M_S = 1.0  # along the table
MOST_BOUNCES_IN_PLAY = 2  # a serve's
OUT_OF_VIEW_AFTER_S = 0.1  # a ball that has been unseen for this long is out of view


class Urgency(NamedTuple):
    """How much a ball matters. Tuples compare field by field, and the greatest matters most."""

    is_coming: bool
    """Whether it is in play and will reach the player."""
    is_in_view: bool
    tie_break: float
    """Minus the seconds until a coming ball arrives; for another, its speed along the table."""


def urgency(
    position: Array, velocity: Array, bounces: int, unseen_for: float, player_x: float
) -> Urgency:
    """Return how much a ball matters to the player who stands at `player_x`."""
    to_player = player_x - position[X]
    closing_speed = velocity[X] * math.copysign(1.0, to_player)
    is_in_front = to_player * player_x > 0.0
    is_in_view = unseen_for < OUT_OF_VIEW_AFTER_S
    if is_in_front and closing_speed > SLOWEST_SHOT_M_S and bounces <= MOST_BOUNCES_IN_PLAY:
        return Urgency(True, is_in_view, float(-abs(to_player) / closing_speed))
    return Urgency(False, is_in_view, float(abs(velocity[X])))
