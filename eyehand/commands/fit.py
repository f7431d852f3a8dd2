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
    """Learn drag, Magnus, bounce, table height, noise and the spin prior from measured flights."""
    from eyehand_core.ball.model import save_ball_model
    from stereo_vision.predict.fit import fit_model

    check_output(out, tracks)
    fit = fit_model(load_flights(tracks, topic, robot, driver, config), warn)
    model = fit.model
    save_ball_model(model, out)
    noise = ", ".join(f"{1e3 * deviation:.1f}" for deviation in model.deviations.position)
    table = f"restitution {model.table.restitution:.3f}, friction {model.table.friction:.2f}"
    typer.echo(
        f"{fit.flights} flights, {fit.bounces} bounces, {fit.outlier_share:.1%} outliers\n"
        f"air    drag {model.drag:.3f} /m, Magnus {model.magnus:.4f}\n"
        f"table  {f'{model.table_height:.4f} m high, {table}' if model.table_length else 'none'}\n"
        f"spin   {model.spin.mean[1]:.0f} +/- {model.spin.deviation[1]:.0f} rad/s of topspin\n"
        f"noise  {noise} mm\n"
        f"wrote {out}"
    )
