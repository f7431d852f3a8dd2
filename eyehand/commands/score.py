"""`eyehand score`: the umpire, on the tracked ball of a bag."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from eyehand_core.errors import InputError

if TYPE_CHECKING:
    from eyehand.analysis.findings import Table
    from eyehand.bags.reader import Bag
    from eyehand_core.ball import BallModel
    from eyehand_core.scoring import End


def command(
    bag: Annotated[Path, typer.Argument(help="A bag with `ball/tracks`, in any namespace.")],
    first_server: Annotated[
        Literal["near", "far"], typer.Option(help="Who serves first. Near is at negative x.")
    ] = "near",
    model: Annotated[
        Path | None, typer.Option(help="From `eyehand fit`; else the standard ball and table.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Also write the points to this CSV.")] = None,
) -> None:
    """Call each point of a recorded game from the tracked ball."""
    from eyehand.bags.reader import Bag
    from eyehand.flights.inputs import check_output, warn
    from eyehand.runs.result import aligned
    from eyehand_core.ball import load_ball_model
    from eyehand_core.scoring import End
    from eyehand_core.tables import write_table

    if out:
        check_output(out, bag, model)
    table = load_ball_model(str(model or ""))
    with Bag(bag) as opened:
        points = _points_in(opened, table, End[first_server.upper()])
        for loss in opened.losses:
            warn(loss)
    typer.echo(aligned([points.columns, *points.rows]) if points.rows else "No point was seen.")
    if out:
        write_table(out, points.columns, points.rows)


def _points_in(bag: "Bag", table: "BallModel", first_server: "End") -> "Table":
    """Follow the first robot's tracks, except while a robot is being calibrated."""
    from eyehand.analysis.sections.game import PointLog
    from eyehand.bags.fields import seconds
    from eyehand.bags.setting import setting_of
    from stereo_vision.umpire.scorer import Scorer
    from stereo_vision.umpire.sighting import sightings_of

    setting = setting_of(bag)
    tracks = setting.topic("ball/tracks")
    if tracks not in bag.topics or bag.topics[tracks].type != "eyehand_msgs/msg/BallTracks":
        raise InputError(
            f"{bag.path} has no {tracks} of type BallTracks; `eyehand replay BAG --record NEW` "
            "tracks the ball in its cameras' topics"
        )
    calibrating = {setting.topic("calibrating", name): False for name in setting.namespaces}
    scorer = Scorer(table, first_server)
    log = PointLog()
    start = None
    for message in bag.messages({tracks, *calibrating}):
        start = message.time if start is None else start
        decoded = bag.decode(message)
        if decoded is None:
            continue
        if message.topic.name != tracks:
            calibrating[message.topic.name] = decoded.data
        elif not any(calibrating.values()):
            time = seconds(decoded.header.stamp)
            scorer.observe(time, sightings_of(time, decoded.balls, table))
            log.note((message.time - start) / 1e9, scorer.board)
    return log.table()
