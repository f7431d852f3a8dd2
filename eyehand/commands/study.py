"""Compare settings over many seeds, with confidence intervals."""

import json
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyehand.commands.run import options as running
from eyehand.runs.task import TASKS, task_builder
from eyehand.runtime.overrides import Engine, assignments, typed_value
from eyehand_core.errors import InputError

if TYPE_CHECKING:
    from eyehand.studies.result import StudyResult


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """The options that a study takes beside its task's."""

    seeds: Annotated[
        str, typer.Option("--seeds", "--seed", help="The seeds to run, such as 3,5,20-29.")
    ] = "1-10"
    out: Annotated[Path, typer.Option(help="The CSV file to write, with a row for each run.")]
    parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NODE.KEY=A,B", help="A parameter's values to compare. Repeatable."
        ),
    ] = None
    use: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE=A,B", help="Modules to compare; ours is `builtin`. Repeatable."),
    ] = None
    jobs: Annotated[
        int | None,
        typer.Option(help="How many runs to make at a time.  [default: one for each core]"),
    ] = None
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None
    plot: Annotated[
        Path | None,
        typer.Option(help="The plot to write: PNG, SVG or PDF.  [default: the CSV's name, .png]"),
    ] = None
    sim: running.SimOption = Engine.MUJOCO
    conditions: running.ConditionsOption = "standard"
    calibration: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Save or reuse each seed's calibrations in seed_N."),
    ] = None
    config: running.ConfigOption = None
    record: Annotated[Path | None, typer.Option(help="A folder for a bag of each run.")] = None
    as_json: running.JsonOption = False
    strict: running.StrictOption = False


def _study(task: str, options: StudyOptions, **own: Any) -> None:
    from eyehand.studies.api import StudyRunner, check_writable
    from eyehand.studies.plot import check_format
    from eyehand.studies.trials import check_trials, parse_seeds, plan_trials

    shared = {
        "sim": options.sim,
        "conditions": options.conditions,
        "calibration": options.calibration,
        "config": options.config,
    }
    trials = plan_trials(task, parse_seeds(options.seeds), own | shared, _varied(options), {})
    check_trials(trials, "--{flag}")
    runner = StudyRunner(trials, options.out, options.record)
    plot = options.plot or options.out.with_suffix(".png")
    check_format(plot)
    check_writable(plot)
    if plot.resolve() == options.out.resolve():
        raise InputError(f"--out {options.out} is also the plot's name")
    try:
        runner.run(options.jobs, options.scheduler)
    except KeyboardInterrupt:
        kept = f"{len(runner.result().runs)} of {len(trials)} runs"
        print(f"interrupted after {kept}; the same command resumes", file=sys.stderr)
        raise
    result = runner.result()
    result.plot(plot)
    if options.as_json:
        print(_json(result, options.out, plot))
    else:
        print(f"{result}\n\nruns: {options.out}\nplot: {plot}")
    if result.errors:
        count = len(result.errors)
        print(f"warning: {count} runs failed; the same command repeats those", file=sys.stderr)
    if options.strict and not all(result.runs["success"]):
        raise typer.Exit(running.NO_SUCCESS)


def _varied(options: StudyOptions) -> dict[str, list[Any]]:
    from eyehand.studies.trials import USE_PREFIX

    varied: dict[str, list[Any]] = {}
    for node, text in assignments(options.use or (), "--use", "NODE=A,B").items():
        varied[USE_PREFIX + node] = _alternatives(text)
    for name, text in assignments(options.parameters or (), "--set", "NODE.KEY=A,B").items():
        if "." not in name:
            raise InputError(f"--set {name}={text}: expected NODE.KEY=A,B")
        varied[name] = [typed_value(name, value) for value in _alternatives(text)]
    return varied


def _alternatives(text: str) -> list[str]:
    """Split at the commas that lie outside brackets: `[0,1],[2,3]` is two values."""
    values = [""]
    depth = 0
    for character in text:
        depth += (character == "[") - (character == "]")
        if character == "," and not depth:
            values.append("")
        else:
            values[-1] += character
    return [value.strip() for value in values]


def _json(result: "StudyResult", out: Path, plot: Path) -> str:
    return json.dumps(
        {
            "runs": len(result.runs),
            "errors": result.errors,
            "summary": result.summary.records(),
            "differences": result.differences.records(),
            "out": str(out),
            "plot": str(plot),
        }
    )


def _group() -> typer.Typer:
    commands = typer.Typer(help=__doc__, no_args_is_help=True, rich_markup_mode=None)
    for task in TASKS:
        command = running.with_options(StudyOptions, task_builder(task), partial(_study, task))
        commands.command(task)(command)
    return commands


group = _group()
