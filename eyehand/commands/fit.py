"""`eyehand fit`: a rig's ball model from its flights."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand.bags import options
from eyehand.flights.inputs import TopicOption, TracksArgument, check_output, load_flights, warn


def command(
    tracks: TracksArgument,
    out: Annotated[Path, typer.Option(help="The model to write, as YAML.")],
    *,
    topic: TopicOption = None,
    robot: options.RobotOption = None,
    driver: options.DriverOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Fit a ball model to measured flights.

    It learns drag, lift, the bounce, the table's height, the noise and the usual spin.
    """
    from stereo_vision.predict.fit import fit_model

    check_output(out, tracks)
    fit = fit_model(load_flights(tracks, topic, robot, driver, config), warn)
    fit.save(out)
    typer.echo(f"{fit}\nwrote {out}")
