"""`eyehand predict`: continue measured flights."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand.bags import options
from eyehand.flights.inputs import (
    ModelOption,
    TopicOption,
    TracksArgument,
    check_output,
    load_flights,
    warn,
)


def command(
    tracks: TracksArgument,
    horizon: Annotated[float, typer.Option(help="Seconds past each flight's last sample.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write: flight,t,x,y,z.")],
    model: ModelOption = None,
    *,
    uncertainty: Annotated[
        bool,
        typer.Option(
            "--uncertainty", help="Add x_sd, y_sd, z_sd, and radius_90, which holds 90% of balls."
        ),
    ] = False,
    topic: TopicOption = None,
    robot: options.RobotOption = None,
    driver: options.DriverOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Continue each flight past its last sample.

    The path is written at 5 ms steps, on the flight's own clock.
    """
    from eyehand.flights.estimation import check_horizon, model_for
    from eyehand_core.ball import load_ball_model
    from stereo_vision.predict.extend import extend_all, write_with_uncertainty
    from stereo_vision.predict.flights import write_flights

    check_horizon(horizon, "--horizon")
    check_output(out, tracks, model)
    fitted = load_ball_model(model) if model else None
    flights = load_flights(tracks, topic, robot, driver, config)
    paths = extend_all(flights, model_for(flights, fitted), horizon, warn)
    count = write_with_uncertainty(out, paths) if uncertainty else write_flights(out, paths)
    typer.echo(f"predicted {count} flights for {horizon:g} s; wrote {out}")
