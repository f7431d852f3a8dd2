"""Measures one shot: its state at the start, where it bounced, and how it cleared the net."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import X, Y, Z
from stereo_vision.predict.arcs import Arc, linearise
from stereo_vision.predict.flights import Flight
from stereo_vision.predict.net import net_of
from stereo_vision.predict.spin import SpinEstimate, first_arc, spin_of
from stereo_vision.track.belief import BALL, VELOCITY
from stereo_vision.track.motion import HEIGHT_INDEX

STEP_S = 0.001  # of the path on which the bounces and the net are sought
LONGEST_UNSEEN_S = 0.3  # after the last sample, within which they are still predicted
SMALLEST_BOUNCE_M_S = 0.3  # of change in the upward speed


class PathEvent(NamedTuple):
    """A point of a shot's path."""

    position: Array
    """(3,): of the ball's centre, in m."""
    deviation: Array
    """(3,): one standard deviation of each coordinate."""
    is_seen: bool
    """Whether it lies among the samples, or is predicted past their end."""


@dataclass(frozen=True, eq=False)
class MeasuredShot:
    """What a flight's samples say of it, in their frame and on their clock."""

    name: str
    state: Array
    """(9,): position (m), velocity (m/s) and spin (rad/s) at the first sample."""
    covariance: Array
    """(9, 9): of `state`."""
    spin: SpinEstimate
    bounces: list[PathEvent]
    """On the table, in order."""
    net_crossing: PathEvent | None
    """Where it passed, or met, the net's plane."""
    net_clearance: float | None
    """Between the ball and the top of the net there, in m; negative if it met the net."""

    @property
    def speed(self) -> float:
        """At the start, in m/s."""
        return float(np.linalg.norm(self.state[VELOCITY]))

    @property
    def speed_deviation(self) -> float:
        """One standard deviation of `speed`."""
        heading = self.state[VELOCITY] / self.speed
        return float(np.sqrt(heading @ self.covariance[VELOCITY, VELOCITY] @ heading))

    @property
    def landing(self) -> PathEvent | None:
        """The first bounce beyond the net, which for a serve is the second."""
        beyond = (each for each in self.bounces if each.position[X] * self.state[X] < 0.0)
        return next(beyond, None)


def measure_shot(flight: Flight, model: BallModel) -> MeasuredShot:
    """Measure a flight's first stretch between hits.

    Raises:
        InputError: The samples do not fly like a ball for long enough.
    """
    arc = first_arc(flight, model)
    path = _ArcPath(arc, model)
    climbs = np.diff(path.positions[:, Z]) / STEP_S
    # The last step before each bounce, where the path is still smooth.
    is_bouncing = (climbs[:-2] < 0.0) & (climbs[2:] - climbs[:-2] > SMALLEST_BOUNCE_M_S)
    steps = np.flatnonzero(is_bouncing & ~np.append(False, is_bouncing[:-1]))
    level = arc.parameters[HEIGHT_INDEX] + model.radius
    bounces = {step: path.event(step, Z, level) for step in steps.tolist()}

    crossing = None
    clearance = None
    net = net_of(model)
    sides = path.positions[:, X] > 0.0
    for step in np.flatnonzero(sides[:-1] != sides[1:])[:1].tolist():
        event = path.event(step, X, 0.0)
        if abs(event.position[Y]) < net.half_width:
            crossing = event
            clearance = float(event.position[Z] - net.top - model.radius)
            if clearance < 0.0 and not event.is_seen:
                bounces = {before: bounce for before, bounce in bounces.items() if before < step}
    return MeasuredShot(
        flight.name,
        arc.parameters[BALL],
        arc.covariance[BALL, BALL],
        spin_of(arc),
        list(bounces.values()),
        crossing,
        clearance,
    )


class _ArcPath:
    """An arc at small steps, a little past its end, with its derivatives."""

    def __init__(self, arc: Arc, model: BallModel) -> None:
        self._arc = arc
        times = np.arange(0.0, arc.duration + LONGEST_UNSEEN_S, STEP_S)
        self.positions, self._slopes, _ = linearise(arc.parameters, times, model.coefficients)

    def event(self, step: int, axis: int, level: float) -> PathEvent:
        """Return where the straight line through one step reaches a level on an axis."""
        start, end = self.positions[step : step + 2]
        direction = (end - start) / (end - start)[axis]
        slopes = self._slopes[:, step] - np.outer(self._slopes[:, step, axis], direction)
        variances = np.diag(slopes.T @ self._arc.covariance @ slopes)
        return PathEvent(
            start + (level - start[axis]) * direction,
            np.sqrt(np.maximum(variances, 0.0)),
            step * STEP_S <= self._arc.duration,
        )
