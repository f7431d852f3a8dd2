"""The ball as it was seen at one instant, and what must have happened between two of those."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, advance
from eyehand_core.ball.physics import VX, VY, VZ, X, Y, Z

# A track that has gone without a measurement for longer than this is only a prediction.
LONGEST_UNSEEN_S = 0.015
# So close to the table a tracker bounces its estimate, whether or not the ball has bounced.
DOUBTFUL_HEIGHT_M = 0.03
# A bounce turns the ball upward by at least this much,
LEAST_BOUNCE_M_S = 0.8
# and its place, as extrapolated, is at most this far outside the table's edges.
EDGE_TOLERANCE_M = 0.05
# A ball has touched the net if it would have passed this close over it,
NET_TOLERANCE_M = 0.02
# and then flew this differently from how it would have.
LEAST_DEFLECTION_M_S = 0.35
_FLIGHT_STEP_S = 0.01
_POSITION = slice(X, VX)
_VELOCITY = slice(VX, VZ + 1)


class TableContact(NamedTuple):
    """When and where a ball is at the table's level."""

    time: float
    x: float
    y: float

    def is_on(self, table: BallModel, tolerance: float = 0.0) -> bool:
        """Return whether the place is on the table, or at most this far outside it."""
        beyond_end = abs(self.x) - table.table_length / 2
        beyond_side = abs(self.y) - table.table_width / 2
        return max(beyond_end, beyond_side) < tolerance


@dataclass(frozen=True)
class Sighting:
    """A ball in free flight that has just been measured."""

    time: float
    identity: int
    state: Array
    """Position, velocity and spin."""

    @property
    def ground_speed(self) -> float:
        """Its speed in the table's plane, in m/s."""
        return math.hypot(self.state[VX], self.state[VY])

    def height(self, table: BallModel) -> float:
        """Return the gap between the ball and the plane of the table's top; negative below it."""
        return float(self.state[Z]) - table.table_height - table.radius

    def next_contact(self, table: BallModel) -> TableContact:
        """Return where the ball comes down to the table's level, by gravity alone."""
        return self._contact(table, 1.0)

    def last_contact(self, table: BallModel) -> TableContact:
        """Return where the ball rose from the table's level, by gravity alone."""
        return self._contact(table, -1.0)

    def _contact(self, table: BallModel, direction: float) -> TableContact:
        rising = self.state[VZ]
        speed_there = math.sqrt(max(rising**2 + 2 * table.gravity * self.height(table), 0.0))
        ahead = (rising + direction * speed_there) / table.gravity
        place = self.state[_POSITION] + ahead * self.state[_VELOCITY]
        return TableContact(self.time + ahead, place[X], place[Y])


def sightings_of(time: float, balls: list[Any], table: BallModel) -> list[Sighting]:
    """Return those of a tracker's `BallState`s that are evidence of a flight."""
    sightings = [
        Sighting(time, ball.id, np.concatenate([ball.position, ball.velocity, ball.spin]))
        for ball in balls
        if not ball.carried and ball.unseen_for < LONGEST_UNSEEN_S
    ]
    return [
        sighting
        for sighting in sightings
        if np.isfinite(sighting.state).all() and abs(sighting.height(table)) > DOUBTFUL_HEIGHT_M
    ]


def bounce_between(before: Sighting, after: Sighting, table: BallModel) -> TableContact | None:
    """Return the bounce between two sightings of a ball that nobody has hit, if there was one."""
    contact = before.next_contact(table)
    falling_freely = before.state[VZ] - table.gravity * (after.time - before.time)
    turned_upward = after.state[VZ] - falling_freely > LEAST_BOUNCE_M_S
    in_time = before.height(table) > 0 and contact.time < after.time
    return contact if turned_upward and in_time and contact.is_on(table, EDGE_TOLERANCE_M) else None


def turning_point(before: Sighting, after: Sighting) -> TableContact:
    """Return when, and over which place, a ball that now flies the other way was turned back."""
    duration = after.time - before.time
    apart = after.state[X] - after.state[VX] * duration - before.state[X]
    closing = before.state[VX] - after.state[VX]
    ahead = min(max(apart / closing, 0.0), duration) if closing else 0.0
    place = before.state[_POSITION] + ahead * before.state[_VELOCITY]
    return TableContact(before.time + ahead, place[X], place[Y])


def touched_net(before: Sighting, after: Sighting, table: BallModel) -> bool:
    """Return whether the net deflected a ball between a sighting on each side of it."""
    state = before.state
    clearance = math.inf
    steps = max(round((after.time - before.time) / _FLIGHT_STEP_S), 1)
    for _ in range(steps):
        earlier = state
        state, _ = advance(earlier, (after.time - before.time) / steps, table.coefficients)
        if earlier[X] * state[X] <= 0 and earlier[X] != state[X]:
            z = earlier[Z] + (state[Z] - earlier[Z]) * earlier[X] / (earlier[X] - state[X])
            clearance = z - table.radius - table.table_height - table.net_height
    deflection = math.dist(state[_VELOCITY], after.state[_VELOCITY])
    return clearance < NET_TOLERANCE_M and deflection > LEAST_DEFLECTION_M_S
