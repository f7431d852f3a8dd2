"""Checks the units and the up axis of measured flights by how the balls fall."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import Z
from eyehand_core.errors import InputError, Report

if TYPE_CHECKING:
    from stereo_vision.predict.flights import Flight

CURVATURE_SPAN_S = 0.06  # between the samples that give an acceleration
RESTING_SPEED_M_S = 0.15  # slower samples are of a ball that something holds up
# A fall, in units of gravity. Topspin and backspin take it far from 1.
WEAKEST_FALL = 0.4
STRONGEST_FALL = 2.5
CERTAIN_DEVIATIONS = 4.0  # by which short flights must differ from a fall to be warned of
FOOT_M = 0.3048

_USUAL = BallModel()
_GRAVITY = np.array([0.0, 0.0, -_USUAL.gravity])


def check_gravity(flights: list[Flight], noise: Array, source: object, report: Report) -> None:
    """Refuse flights whose acceleration, less the usual drag, is not about that of a fall.

    If all are too short to tell a wrong axis from a bounce, it only reports what they suggest.
    `noise` is that of a position along x, y and z, in m.
    """
    long_flights = [flight for flight in flights if flight.duration > 2.0 * CURVATURE_SPAN_S]
    if long_flights:
        problem = _problem([slopes(flight) for flight in long_flights], error=0.0)
        if problem:
            raise InputError(f"{source}: {problem}")
        return
    parabolas = [_parabola(flight) for flight in flights]
    error_per_noise = np.median([error for _, _, error in parabolas]) / np.sqrt(len(flights))
    motions = [(velocity, acceleration) for velocity, acceleration, _ in parabolas]
    problem = _problem(motions, error=float(error_per_noise * noise.max()))
    if problem:
        report(f"{source}: unless these short flights bounce, {problem}")


def slopes(flight: Flight) -> tuple[Array, Array]:
    """Return velocities and accelerations, from samples far enough apart to rise above noise."""
    interval = np.median(np.diff(flight.times))
    stride = int(np.clip(CURVATURE_SPAN_S / interval, 1, (len(flight) - 1) // 3))
    times = flight.times[:, None]
    positions = flight.positions
    velocities = (positions[stride:] - positions[:-stride]) / (times[stride:] - times[:-stride])
    spans = 0.5 * (times[2 * stride :] - times[: -2 * stride])
    before = velocities[:-stride]
    after = velocities[stride:]
    return 0.5 * (before + after), (after - before) / spans


def _parabola(flight: Flight) -> tuple[Array, Array, float]:
    """Return one velocity (1, 3), one acceleration (1, 3), and the latter's error a unit noise."""
    times = flight.times - flight.times.mean()
    solver = np.linalg.pinv(np.column_stack([np.ones_like(times), times, 0.5 * times**2]))
    _, velocity, acceleration = solver @ (flight.positions - flight.positions[0])
    return velocity[None], acceleration[None], float(np.linalg.norm(solver[-1]))


def _falls(motions: list[tuple[Array, Array]], unit_m: float) -> Array:
    """Return each moving flight's acceleration less drag (n, 3), if lengths are in this unit."""
    falls = []
    for velocities, accelerations in motions:
        speeds = np.linalg.norm(velocities, axis=1, keepdims=True)
        is_moving = speeds.ravel() > RESTING_SPEED_M_S
        if is_moving.any():
            drag = _USUAL.drag * unit_m**2 * speeds * velocities
            falls.append(np.median((unit_m * accelerations + drag)[is_moving], axis=0))
    return np.array(falls)


def _problem(motions: list[tuple[Array, Array]], error: float) -> str | None:
    """Return what is wrong with the flights' velocities and accelerations, if that is certain."""
    gravity = _USUAL.gravity
    falls = _falls(motions, 1.0)
    if not len(falls):
        return None
    doubt = CERTAIN_DEVIATIONS * error

    # In feet, the drag that is allowed for is far too large, and can hide the fast fall.
    misfit_in_metres = np.median(np.linalg.norm(falls - _GRAVITY, axis=1))
    misfit_in_feet = np.median(np.linalg.norm(_falls(motions, FOOT_M) - _GRAVITY, axis=1))
    if misfit_in_metres > max(2.0 * gravity, doubt) and misfit_in_feet < 0.6 * gravity:
        return "x, y and z look like feet, by the way the balls fall; they must be in metres"

    fall = np.median(falls, axis=0)
    is_plausible = WEAKEST_FALL < -fall[Z] / gravity < STRONGEST_FALL
    if is_plausible or np.linalg.norm(fall - _GRAVITY) < doubt:
        return None
    axis = int(np.argmax(np.abs(fall)))
    if WEAKEST_FALL < abs(fall[axis]) / gravity < STRONGEST_FALL:
        up = f"{'-' if fall[axis] > 0 else '+'}{'xyz'[axis]}"
        return f"the up axis is {up}, by the way the balls fall; it must be +z"
    return (
        f"the balls accelerate at {fall[Z]:.3g} m/s^2 along z, where a fall gives "
        f"{-gravity}: t must be in seconds, and x, y and z in metres with z up"
    )
