"""Where a ball went: as it was followed, and by the ball model from there on."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, advance

STEP, LONGEST_TAIL = 0.01, 1.2  # s
# No stroke meets a ball beyond this x, or this far below the table, in metres.
BEHIND, BELOW = -2.4, 0.3
# A turn upward within this height of the table is a bounce on it, in metres.
BOUNCE_HEIGHT = 0.12
# A ball that is first seen beyond this x may have bounced on our court already.
PAST_THE_NET = -0.3
# After a hit the tracker needs this long to settle, in seconds.
SETTLING = 0.08


class Sample(NamedTuple):
    """A ball's position, velocity and spin. `known_at` is when the robot had it."""

    time: float
    known_at: float
    state: Array
    learned: Array


class ReturnLanding(NamedTuple):
    """Where a return came down to the table's height, and `net`, `long`, `wide` or nothing."""

    point: Array
    fault: str
    net_clearance: float


@dataclass(frozen=True)
class RecordedFlight:
    """States at increasing times."""

    times: Array
    states: Array
    table: BallModel

    @classmethod
    def of(cls, samples: list[Sample], table: BallModel, *, bouncing: bool = True) -> Self:
        """Continue the samples until the ball is out of play, or else comes down to the table."""
        times, states = [s.time for s in samples], [s.state for s in samples]
        coefficients = table.with_learned(samples[-1].learned)
        level = table.table_height + table.radius
        for _ in range(round(LONGEST_TAIL / STEP)):
            x, _, z, _, _, rise = states[-1][:6]
            if x < BEHIND or (rise < 0 and z < level - BELOW * bouncing):
                break
            state, bounce = advance(states[-1], STEP, coefficients)
            if bounce >= 0 and not bouncing:
                state = states[-1] + STEP * np.append(states[-1][3:6], np.zeros(6))
                state[2] = min(state[2], level - 1e-6)
            times.append(times[-1] + STEP)
            states.append(state)
        return cls(np.array(times), np.array(states), table)

    def at(self, time: float) -> Array:
        """Return the position."""
        return np.array([np.interp(time, self.times, axis) for axis in self.states[:, :3].T])

    @property
    def net_clearance(self) -> float:
        """The room between the ball and the top of the net; NaN if it is not seen to cross."""
        x, z = self.states[:, 0], self.states[:, 2]
        crossings = np.flatnonzero((x[:-1] < 0) != (x[1:] < 0))
        if not len(crossings):
            return np.nan
        i, table = crossings[0], self.table
        height = z[i] + (z[i + 1] - z[i]) * x[i] / (x[i] - x[i + 1])
        return float(height - table.table_height - table.net_height - table.radius)

    def playable(self) -> slice | None:
        """Return the states between the bounce on our court and the next, if it bounces there."""
        x, _, z, _, _, rise = self.states[:, :6].T
        low = z[1:] < self.table.table_height + BOUNCE_HEIGHT
        bounces = (
            1 + np.flatnonzero((rise[:-1] < 0) & (rise[1:] > 0) & low & (x[1:] < 0))
        ).tolist()
        if x[0] < PAST_THE_NET and (rise[0] > 0 or not bounces):
            bounces.insert(0, 0)
        return slice(*[*bounces, len(x)][:2]) if bounces else None


def landing(samples: list[Sample], table: BallModel) -> ReturnLanding:
    """Judge a return by its flight up to the first thing that it meets."""
    times, velocities = (
        np.array([s.time for s in samples]),
        np.array([s.state[3:6] for s in samples]),
    )
    rebounds = (np.diff(velocities[:, 2]) > 1.0) | (velocities[1:, 0] < 0.6 * velocities[:-1, 0])
    met = np.flatnonzero(rebounds & (times[:-1] > times[0] + SETTLING))
    flight = RecordedFlight.of(
        samples[: met[0] + 1] if len(met) else samples, table, bouncing=False
    )
    level, states = table.table_height + table.radius, flight.states
    below = np.flatnonzero((states[:, 2] < level) & (states[:, 5] < 0))
    end = states[below[0] if len(below) else -1]
    point = end[:2] - end[3:5] * ((end[2] - level) / end[5] if len(below) else 0.0)
    beyond = np.abs(point) - np.array([table.table_length, table.table_width]) / 2
    clearance = flight.net_clearance
    if beyond[1] > 0 and (beyond[0] < 0 or beyond[1] * abs(end[3]) > beyond[0] * abs(end[4])):
        fault = "wide"
    elif point[0] < 0 or clearance < 0:
        fault = "net"
    else:
        fault = "long" if beyond[0] > 0 else ""
    return ReturnLanding(point, fault, clearance)
