"""`eyehand shots`: each flight's speed, spin, bounce and net clearance."""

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
from eyehand_core.files import atomic_write
from eyehand_core.tables import write_table


def command(
    tracks: TracksArgument,
    out: Annotated[Path, typer.Option(help="The CSV file to write, which is also a shots file.")],
    model: ModelOption = None,
    *,
    report: Annotated[
        Path | None,
        typer.Option(metavar="HTML", help="Write a page with placement, speeds and spins."),
    ] = None,
    toward_robot: Annotated[
        bool,
        typer.Option(
            "--toward-robot",
            help="Rotate shots that fly toward +x, so that the robot can play them too.",
        ),
    ] = False,
    topic: TopicOption = None,
    robot: options.RobotOption = None,
    driver: options.DriverOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Measure each flight's speed, spin, bounce and net clearance."""
    from eyehand.analysis.report import render_findings
    from eyehand.analysis.text import figure_lines
    from eyehand.flights.estimation import measure_shots
    from eyehand.flights.shot_table import COLUMNS, shot_findings, shot_row

    check_output(out, tracks, model)
    if report:
        check_output(report, tracks, model, out, option="--report")
    shots = measure_shots(load_flights(tracks, topic, robot, driver, config), model, warn)
    rows = (shot_row(shot, toward_robot=toward_robot).values() for shot in shots)
    write_table(out, COLUMNS, rows, float_format=".5f")
    findings = shot_findings(shots)
    typer.echo("\n".join([figure_lines(findings.figures), *findings.notes, f"wrote {out}"]))
    if report:
        with atomic_write(report) as draft:
            draft.write_text(render_findings(tracks.absolute().name, findings), "utf-8")
        typer.echo(f"wrote {report}")
