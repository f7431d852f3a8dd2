"""`eyehand predict`: continue measured flights."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand.bags import options
from eyehand.flights.inputs import TopicOption, TracksArgument, check_output, load_flights, warn
from eyehand_core.errors import InputError

LONGEST_HORIZON = 10.0  # s


def command(
    tracks: TracksArgument,
    horizon: Annotated[float, typer.Option(help="Seconds past each flight's last sample.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write: flight,t,x,y,z.")],
    model: Annotated[
        Path | None, typer.Option(help="From `eyehand fit`; else the standard ball and table.")
    ] = None,
    *,
    topic: TopicOption = None,
    robot: options.RobotOption = None,
    driver: options.DriverOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Continue each flight past its last sample, on its own clock, at 5 ms steps."""
    from eyehand_core.ball import load_ball_model
    from stereo_vision.predict.extend import extend_all
    from stereo_vision.predict.fit import with_noise, with_unbounded_table
    from stereo_vision.predict.flights import measurement_noise, write_flights

    if not 0.0 < horizon <= LONGEST_HORIZON:
        raise InputError(f"--horizon is {horizon:g}: give seconds, up to {LONGEST_HORIZON:g}")
    check_output(out, tracks, model)
    ball = load_ball_model(model)
    flights = load_flights(tracks, topic, robot, driver, config)
    ball = with_unbounded_table(ball) if model else with_noise(ball, measurement_noise(flights))
    count = write_flights(out, extend_all(flights, ball, horizon, warn))
    typer.echo(f"predicted {count} flights for {horizon:g} s; wrote {out}")
