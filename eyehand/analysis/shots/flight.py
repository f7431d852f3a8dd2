"""Where a ball went: as it was tracked, and by the ball model from there on.

All is in `world`: the net is at x = 0, and the robot's court at negative x.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, advance
from stereo_vision.track.belief import POSITION, VELOCITY, StateParts

# The parts of a ball's state, and of a vector.
STATE_SIZE = 9
X = 0
Y = 1
Z = 2
XY = slice(0, 2)

MODEL_STEP_S = 0.01
LONGEST_EXTRAPOLATION_S = 1.2
OUT_OF_PLAY_X_M = -2.4
"""No stroke meets a ball that is further back."""
OUT_OF_PLAY_DEPTH_M = 0.3
"""Nor one that is further below the table."""
BOUNCE_HEIGHT_M = 0.12
"""A ball that turns upward within this height of the table has bounced on it."""
PAST_THE_NET_X_M = -0.3
"""A ball that is first seen beyond this may have bounced on our court already."""
TRACKER_SETTLING_S = 0.08
"""For this long after a hit, a change of the tracked velocity is no contact."""
BOUNCE_SPEED_JUMP_M_S = 1.0
"""A ball that gains this much upward speed between two samples has bounced."""
BLOCKED_SPEED_SHARE = 0.6
"""A ball that keeps less of its speed along the table between two samples has met something."""


class _SampleFields(NamedTuple):
    time: float
    """The stamp of the state, s."""
    known_at: float
    """When the robot had it, on the same clock."""
    state: Array
    """Position (m), velocity (m/s) and spin (rad/s)."""
    learned: Array
    """The tracker's corrections to the ball model."""


class Sample(_SampleFields, StateParts):
    """One state of a ball."""


class Fault(StrEnum):
    """Why a return is no good."""

    NONE = ""
    NET = "net"
    """In the net, or short of it."""
    LONG = "long"
    WIDE = "wide"


class ReturnLanding(NamedTuple):
    """How a return ended."""

    point: Array
    """Where it came down to the table's height, or would have but for the net: x and y, m."""
    fault: Fault
    net_clearance: float
    """Metres; NaN if it did not reach the net."""


@dataclass(frozen=True)
class RecordedFlight:
    """A ball's states at increasing times."""

    times: Array
    states: Array
    table: BallModel

    @classmethod
    def of(cls, samples: list[Sample], table: BallModel, *, bouncing: bool = True) -> Self:
        """Extrapolate the samples until the ball is out of play.

        Without `bouncing`, stop as soon as it is below the table's height.
        """
        times = [sample.time for sample in samples]
        states = [sample.state for sample in samples]
        coefficients = table.with_learned(samples[-1].learned)
        contact_height = table.table_height + table.radius
        lowest = contact_height - OUT_OF_PLAY_DEPTH_M if bouncing else contact_height
        for _ in range(round(LONGEST_EXTRAPOLATION_S / MODEL_STEP_S)):
            last = states[-1]
            if last[X] < OUT_OF_PLAY_X_M or (last[VELOCITY][Z] < 0 and last[Z] < lowest):
                break
            state, bounce_time = advance(last, MODEL_STEP_S, coefficients)
            if bounce_time >= 0 and not bouncing:
                # Fly on through the table's surface.
                state = last.copy()
                state[POSITION] += MODEL_STEP_S * last[VELOCITY]
                state[Z] = min(state[Z], contact_height - 1e-6)
            times.append(times[-1] + MODEL_STEP_S)
            states.append(state)
        return cls(np.array(times), np.array(states), table)

    @property
    def positions(self) -> Array:
        return self.states[:, POSITION]

    @property
    def velocities(self) -> Array:
        return self.states[:, VELOCITY]

    def at(self, time: float) -> Array:
        """Return the position at a time."""
        return np.array([np.interp(time, self.times, axis) for axis in self.positions.T])

    @property
    def net_clearance(self) -> float:
        """The room between the ball and the top of the net, m; NaN if it is not seen to cross."""
        x, _, z = self.positions.T
        crossings = np.flatnonzero((x[:-1] < 0) != (x[1:] < 0))
        if not len(crossings):
            return np.nan
        before = crossings[0]
        after = before + 1
        height = z[before] + (z[after] - z[before]) * x[before] / (x[before] - x[after])
        return float(height - self.table.table_height - self.table.net_height - self.table.radius)

    def bounces(self) -> list[int]:
        """Return the index of the first state after each bounce on the table."""
        climbs = self.velocities[:, Z]
        turns_upward = (climbs[:-1] < 0) & (climbs[1:] > 0)
        is_low = self.positions[1:, Z] < self.table.table_height + BOUNCE_HEIGHT_M
        return (1 + np.flatnonzero(turns_upward & is_low)).tolist()

    def playable(self) -> slice | None:
        """Return the states between the bounce on our court and the next, if it bounces there."""
        on_our_court = [index for index in self.bounces() if self.positions[index, X] < 0]
        first_seen_late = self.positions[0, X] < PAST_THE_NET_X_M
        if first_seen_late and (self.velocities[0, Z] > 0 or not on_our_court):
            on_our_court.insert(0, 0)
        if not on_our_court:
            return None
        first, second, *_ = [*on_our_court, len(self.times)]
        return slice(first, second)


def landing(samples: list[Sample], table: BallModel) -> ReturnLanding:
    """Judge a return by its flight up to the first thing that it meets."""
    flight = RecordedFlight.of(_until_first_contact(samples), table, bouncing=False)
    contact_height = table.table_height + table.radius
    is_down = (flight.positions[:, Z] < contact_height) & (flight.velocities[:, Z] < 0)
    end = int(is_down.argmax()) if is_down.any() else -1
    position = flight.positions[end]
    velocity = flight.velocities[end]
    time_past_contact = (position[Z] - contact_height) / velocity[Z] if is_down.any() else 0.0
    point = position[XY] - velocity[XY] * time_past_contact
    clearance = flight.net_clearance
    return ReturnLanding(point, _fault(point, velocity, clearance, table), clearance)


def _until_first_contact(samples: list[Sample]) -> list[Sample]:
    """Return the samples before the ball bounces or is stopped by something."""
    times = np.array([sample.time for sample in samples])
    speeds, _, climbs = np.array([sample.velocity for sample in samples]).T
    bounces = np.diff(climbs) > BOUNCE_SPEED_JUMP_M_S
    is_blocked = speeds[1:] < BLOCKED_SPEED_SHARE * speeds[:-1]
    is_settled = times[:-1] > times[0] + TRACKER_SETTLING_S
    contacts = np.flatnonzero((bounces | is_blocked) & is_settled)
    return samples[: contacts[0] + 1] if len(contacts) else samples


def _fault(point: Array, velocity: Array, net_clearance: float, table: BallModel) -> Fault:
    """A ball that is both long and wide is named for the edge that it passed first."""
    beyond_end = abs(point[X]) - table.table_length / 2
    beyond_side = abs(point[Y]) - table.table_width / 2
    passed_side_first = beyond_side * abs(velocity[X]) > beyond_end * abs(velocity[Y])
    if beyond_side > 0 and (beyond_end < 0 or passed_side_first):
        return Fault.WIDE
    if point[X] < 0 or net_clearance < 0:
        return Fault.NET
    return Fault.LONG if beyond_end > 0 else Fault.NONE
