"""Which of several balls matters to a player."""

import math

from eyehand_core.arrays import Array

SLOWEST_SHOT = 1.0  # m/s along the table
MOST_BOUNCES_IN_PLAY = 2  # a serve's
STALE = 0.1  # s unseen


def urgency(
    position: Array, velocity: Array, bounces: int, unseen_for: float, player_x: float
) -> tuple[bool, bool, float]:
    """Return a key that is greatest for the ball that matters most.

    First comes a ball in play that will reach the player, soonest first; then a ball that is in
    view; then the one that moves fastest along the table.
    """
    closing = velocity[0] * math.copysign(1.0, player_x - position[0])
    is_in_front = (position[0] - player_x) * player_x < 0.0
    is_coming = is_in_front and closing > SLOWEST_SHOT and bounces <= MOST_BOUNCES_IN_PLAY
    arrival = abs(player_x - position[0]) / closing if is_coming else 0.0
    return bool(is_coming), unseen_for < STALE, float(-arrival if is_coming else abs(velocity[0]))
