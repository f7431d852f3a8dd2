"""Measures one flight's spin from how it curves and bounces."""

from dataclasses import dataclass, replace

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.ball.model import BallModel, SpinPrior, shot_axes
from eyehand_core.errors import InputError
from stereo_vision.predict.arcs import Arc, ArcFitter
from stereo_vision.predict.fit import with_noise
from stereo_vision.predict.flights import Flight
from stereo_vision.predict.net import UNBOUNDED_M
from stereo_vision.predict.stamps import with_even_stamps
from stereo_vision.predict.table import above_table, levelled
from stereo_vision.track.belief import SPIN, VELOCITY

# Wide and centred on zero, so that the result is this flight's spin and not the rig's usual one.
PRIOR_DEVIATION_RAD_S = 150.0
MEASURED_BELOW_RAD_S = PRIOR_DEVIATION_RAD_S / 3.0
LEAST_ERROR_M = 0.0015  # A rig may be quieter than this, but it is not truer over a whole flight.
SHORTEST_ARC_S = 0.1
SETTLING_TOLERANCES = (4.0, 4.0, 4.0)


@dataclass(frozen=True, eq=False)
class SpinEstimate:
    """A ball's spin at one instant, in rad/s."""

    time: float
    """On the flight's clock, in s."""
    spin: Array
    """(3,): about the x, y and z axes of the flight's frame."""
    covariance: Array
    """(3, 3): of `spin`."""
    axes: Array
    """(3, 3): the columns are the shot's forward, left and up axes, in the flight's frame."""

    @property
    def shot_spin(self) -> Array:
        """Corkscrew spin, topspin and sidespin: about the shot's forward, left and up axes."""
        return self.spin @ self.axes

    @property
    def shot_deviation(self) -> Array:
        """One standard deviation of each part of `shot_spin`."""
        return np.sqrt(np.diag(self.axes.T @ self.covariance @ self.axes))

    @property
    def is_measured(self) -> Mask:
        """Whether the samples show each part of `shot_spin`. The first takes a bounce to show."""
        return self.shot_deviation < MEASURED_BELOW_RAD_S

    def __str__(self) -> str:
        names = ("corkscrew", "topspin", "sidespin")
        parts = zip(names, self.shot_spin, self.shot_deviation, self.is_measured, strict=True)
        return ", ".join(
            f"{name} {spin:.0f} +/- {deviation:.0f} rad/s" if is_measured else f"{name} unknown"
            for name, spin, deviation, is_measured in parts
        )


def estimate_spin(flight: Flight, model: BallModel) -> SpinEstimate:
    """Return the spin at the start of the flight's first stretch between hits.

    Raises:
        InputError: The samples do not fly like a ball for long enough.
    """
    return spin_of(first_arc(flight, model))


def spin_of(arc: Arc) -> SpinEstimate:
    """Return the spin at an arc's start."""
    return SpinEstimate(
        time=float(arc.samples.times[0]),
        spin=arc.parameters[SPIN],
        covariance=arc.covariance[SPIN, SPIN],
        axes=shot_axes(arc.parameters[VELOCITY]),
    )


def first_arc(flight: Flight, model: BallModel) -> Arc:
    """Fit the flight's first stretch between hits, with no assumption about its spin.

    Raises:
        InputError: The samples do not fly like a ball for long enough.
    """
    flight = levelled(with_even_stamps(flight, model.sample_period), model)
    if model.table_length >= UNBOUNDED_M:
        flight = above_table(flight, model)
    width = PRIOR_DEVIATION_RAD_S
    model = replace(model, spin=SpinPrior((0.0, 0.0, 0.0), (width, width, width)))
    model = with_noise(model, np.maximum(model.deviations.position, LEAST_ERROR_M))
    arcs = [arc for arc in ArcFitter(model).split(flight) if arc.duration >= SHORTEST_ARC_S]
    if not arcs:
        raise InputError(
            f"flight {flight.name[:60]!r} does not fly like the model's ball for {SHORTEST_ARC_S} s"
        )
    first = arcs[0]
    fitter = ArcFitter(with_noise(model, first.white_noise(model)))
    return fitter.refine(first.samples[first.inliers], first.parameters, SETTLING_TOLERANCES)
