"""`eyehand doctor`."""

import dataclasses
import inspect
import json
import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import eyehand.graphs
from eyehand.commands.run.options import ConfigOption, JsonOption
from eyehand.doctor.findings import Finding, printable
from eyehand.doctor.installation import check_installation, has_ros
from eyehand.graphs import graph_builder
from eyehand.runs.task import TWO_ENDED_TASKS
from eyehand_core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from eyehand.doctor.rig import ExpectedRig

# A rally or a game has two robots. Each is checked as table-tennis, with its --namespace.
TASKS = [
    found.name.replace("_", "-")
    for found in pkgutil.iter_modules(eyehand.graphs.__path__)
    if found.name not in TWO_ENDED_TASKS
]
COLOURS = {"ok": "green", "note": "blue", "warning": "yellow", "error": "red"}


def command(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TASK [NAME:=VALUE]...]",
            help=f"One of {', '.join(TASKS)}, and its launch file's arguments. "
            "Without them, the drivers are checked against the nodes that are running.",
        ),
    ] = None,
    *,
    robot: Annotated[str | None, typer.Option(help="A shipped robot, or a profile's path.")] = None,
    driver: Annotated[str | None, typer.Option(help="Driver profiles, with commas.")] = None,
    calibration: Annotated[
        Path | None, typer.Option(help="The folder of saved calibrations.")
    ] = None,
    config: ConfigOption = None,
    namespace: Annotated[str, typer.Option(help="The robot's namespace.")] = "",
    seconds: Annotated[float, typer.Option(min=0.5, max=60, help="How long to listen.")] = 3.0,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 1 on any error.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check the installation and, on a live graph, the drivers. Nothing is commanded."""
    task, *launch_arguments = words or [""]
    flags = {"robot": robot, "driver": driver, "calibration": calibration, "config": config}
    typed = {name: str(value) for name, value in flags.items() if value}
    for argument in launch_arguments:
        name, separator, value = argument.partition(":=")
        if not separator:
            raise InputError(f"{argument!r} is not a launch argument: write NAME:=VALUE")
        typed[name] = value
    if (task or typed) and task.replace("_", "-") not in TASKS:
        raise InputError(f"name the task first: {unknown_name('task', task, TASKS)}")
    findings = list(check_installation())
    if has_ros():
        from eyehand.doctor.examination import examine, joined
        from eyehand.drivers.profile import checked_namespace

        namespace = checked_namespace(namespace)
        rig = planned_rig(task, typed, namespace) if task else None
        with joined(namespace) as (survey, wait):
            findings += examine(survey, rig, seconds, wait)
    print_findings(findings, as_json=as_json)
    if strict and any(finding.level == "error" for finding in findings):
        raise typer.Exit(1)


def planned_rig(task: str, typed: dict[str, str], namespace: str = "") -> "ExpectedRig":
    """Return the rig that a launch with `sim:=none` and these arguments would expect."""
    from eyehand.doctor.rig import ExpectedRig
    from eyehand.launching.arguments import Arguments
    from eyehand.launching.plan import connected
    from eyehand.runtime.graph import configure

    build = graph_builder(task)
    argument_help = dict.fromkeys(inspect.signature(build).parameters, "")
    graph, options = Arguments(build, argument_help).parse(typed)
    graph = connected(graph, options, simulated=False)
    parameters = configure(graph, list(graph.nodes), options.config)
    return ExpectedRig(parameters, namespace, options.use_sim_time)


def print_findings(findings: list[Finding], *, as_json: bool = False) -> None:
    """Print each finding with its fix, and then how many are errors and warnings."""
    levels = [finding.level for finding in findings]
    counts = {"errors": levels.count("error"), "warnings": levels.count("warning")}
    if as_json:
        typer.echo(json.dumps(counts | {"findings": list(map(dataclasses.asdict, findings))}))
        return
    for finding in findings:
        level = typer.style(f"{finding.level:<8}", fg=COLOURS[finding.level])
        # Names and messages come from other programs, and must not steer the terminal.
        typer.echo(level + printable(f"{finding.subject}: {finding.message}"))
        if finding.fix:
            typer.echo(printable(f"{'':<8}fix: {finding.fix}"))
    typer.echo(f"errors: {counts['errors']}, warnings: {counts['warnings']}")
