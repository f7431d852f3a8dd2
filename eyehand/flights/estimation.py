"""What measured flights tell: a rig's ball model, a flight's coming path, and its spin."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from eyehand_core.ball import BallModel, load_ball_model
from eyehand_core.errors import InputError, Report
from stereo_vision.predict.extend import PredictedPath, extend
from stereo_vision.predict.fit import (
    Fit,
    fit_model,
    for_unknown_rig,
    with_noise,
    with_unbounded_table,
)
from stereo_vision.predict.flights import Flight, each_usable, measurement_noise, usable_flights
from stereo_vision.predict.net import has_standard_height
from stereo_vision.predict.shot import MeasuredShot, measure_shot
from stereo_vision.predict.spin import SpinEstimate, estimate_spin
from stereo_vision.predict.stamps import with_even_stamps

LONGEST_HORIZON_S = 10.0


def fit_ball_model(flights: Iterable[Flight], report: Report = warnings.warn) -> Fit:
    """Learn a rig's drag, lift, bounce, table height, noise and usual spin from its flights.

    The result's `model` is for `predict_flight` and `flight_spin`, and its `save` writes the file
    that the nodes load. `report` takes a line about each flight that is left out.

    Raises:
        InputError: Nothing flies like a ball, or the units or axes are wrong.
    """
    return fit_model(usable_flights(flights, "flights", report), report)


def predict_flight(
    flight: Flight, horizon: float, model: BallModel | Path | str | None = None
) -> PredictedPath:
    """Return the path for `horizon` seconds past a flight's last sample, at 5 ms steps.

    Args:
        flight: The samples so far.
        horizon: In s, at most 10.
        model: A fitted model or its file, whose table is taken as a plane without edges. By
            default the standard ball, and the standard table in `world`.

    Raises:
        InputError: The samples do not fly like the model's ball.
    """
    check_horizon(horizon)
    flights = usable_flights([flight], "flight", warnings.warn)
    return extend(flights[0], model_for(flights, model), horizon)


def flight_spin(flight: Flight, model: BallModel | Path | str | None = None) -> SpinEstimate:
    """Return the spin at a flight's start with its uncertainty, from how it curves and bounces.

    `model` is as for `predict_flight`.

    Raises:
        InputError: The samples do not fly like the model's ball.
    """
    flights = usable_flights([flight], "flight", warnings.warn)
    return estimate_spin(flights[0], model_for(flights, model))


def measure_shots(
    flights: Iterable[Flight],
    model: BallModel | Path | str | None = None,
    report: Report = warnings.warn,
) -> list[MeasuredShot]:
    """Return each flight's state at its start, its bounces, and how it cleared the net.

    `model` is as for `predict_flight`; a table of the standard height has its net at x = 0.
    `report` takes a line about each flight that is left out.

    Raises:
        InputError: No flight flies like the model's ball.
    """
    usable = usable_flights(flights, "flights", report)
    ball = model_for(usable, model)
    if not ball.net_height and has_standard_height(ball):
        ball = replace(ball, net_height=BallModel.net_height)
    return list(each_usable(usable, lambda flight: measure_shot(flight, ball), report))


def check_horizon(horizon: float, name: str = "horizon") -> None:
    """Refuse a horizon that is not a plausible number of seconds."""
    if not 0.0 < horizon <= LONGEST_HORIZON_S:
        raise InputError(f"{name} is {horizon:g}: give seconds, up to {LONGEST_HORIZON_S:g}")


def model_for(flights: list[Flight], fitted: BallModel | Path | str | None) -> BallModel:
    """Return a fitted model with an unbounded table, or the standard one with the flights' noise.

    A fit finds the table's height, but not where its edges lie in the rig's frame.
    """
    if not fitted:
        return with_noise(
            for_unknown_rig(BallModel()), measurement_noise(list(map(with_even_stamps, flights)))
        )
    model = fitted if isinstance(fitted, BallModel) else load_ball_model(fitted)
    return with_unbounded_table(model)
