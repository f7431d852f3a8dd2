"""The points at which a set of shots could be hit, whatever the robot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel
from paddle_mpc.stroke.flight import PredictedFlight
from paddle_mpc.stroke.reach import rough_contacts

# Strikes lie this many ticks apart, from this long after the bounce, and no lower than this.
TICKS_BETWEEN_STRIKES = 4
AFTER_BOUNCE_S = 0.06
LOWEST_STRIKE_M = 0.55


def is_playable(flight: PredictedFlight, table: BallModel) -> bool:
    """Return whether a shot comes from the far side, clears the net and lands on our court."""
    if flight.position[0] <= 0 or not len(flight.bounce_points) or flight.bounce_points[0, 0] >= 0:
        return False
    at_net = flight.states[np.argmax(flight.states[:, 0] < 0)]
    return bool(at_net[2] > table.table_height + table.net_height)


def window_of(flight: PredictedFlight) -> tuple[float, float]:
    """Return the times between which a playable shot may be hit."""
    first, second, *_ = [*flight.bounce_times, flight.end]
    return first, second


@dataclass(frozen=True)
class StrikeSet:
    """A row a strike, shot after shot. Vectors are in `world`."""

    shot_count: int
    shots: Indices
    times: Array
    since_bounce: Array
    points: Array
    normals: Array
    speeds: Array
    """Of the paddle, along the normal."""

    @classmethod
    def along(
        cls, flights: Sequence[PredictedFlight], target: Array, ground_speed: float
    ) -> "StrikeSet":
        """Return the strikes that send playable shots to `target`."""
        rows = []
        for shot, flight in enumerate(flights):
            opens, closes = window_of(flight)
            allowed = (flight.times > opens + AFTER_BOUNCE_S) & (flight.times < closes)
            ticks = np.flatnonzero(allowed & (flight.states[:, 2] > LOWEST_STRIKE_M))
            ticks = ticks[::TICKS_BETWEEN_STRIKES]
            times = flight.times[ticks]
            balls = flight.states[ticks]
            contacts = rough_contacts(balls, target, ground_speed, flight.coefficients)
            rows.append((np.full(len(ticks), shot), times, times - opens, balls[:, :3], *contacts))
        return cls(len(flights), *(np.concatenate(column) for column in zip(*rows, strict=True)))
