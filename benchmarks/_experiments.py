"""The command line of every benchmark that is a list of studies."""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import eyehand
from eyehand.studies.result import StudyResult
from eyehand.studies.trials import Variant

WORST_CORNER = str(Path(__file__).with_name("worst_corner.yaml"))


@dataclass(frozen=True)
class Experiment:
    """A study. Its `options` may be a function of the seed."""

    task: str
    seeds: Sequence[int]
    options: Variant = field(default_factory=dict)
    vary: Mapping[str, Sequence[Any]] = field(default_factory=dict)


def parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the options that `run` reads."""
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--first-seed", type=int, help="in place of each experiment's own")
    made.add_argument("--seeds", type=int, help="how many, in place of each experiment's own")
    made.add_argument("--jobs", type=int, help="runs at a time; one a core by default")
    made.add_argument("--scheduler", help="a Dask scheduler's address")
    made.add_argument("--out", type=Path, help="a folder for tables, from which it resumes")
    return made


def parse(made: argparse.ArgumentParser, names: Sequence[str]) -> argparse.Namespace:
    """Parse a command line that ends in any of the experiments' `names`."""
    made.add_argument("experiments", nargs="*", help=", ".join(names))
    arguments = made.parse_intermixed_args()
    for name in arguments.experiments:
        if name not in names:
            made.error(f"unknown experiment {name!r}")
    return arguments


def seeds_of(usual: Sequence[int], arguments: argparse.Namespace) -> Sequence[int]:
    """Return an experiment's seeds, unless the command line gives others."""
    if arguments.first_seed is None:
        return range(usual[0], usual[0] + arguments.seeds) if arguments.seeds else usual
    return range(arguments.first_seed, arguments.first_seed + (arguments.seeds or len(usual)))


def run(name: str, experiment: Experiment, arguments: argparse.Namespace) -> StudyResult:
    """Make a study, and print its runs and its summary."""
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)
    result = eyehand.study(
        experiment.task,
        seeds_of(experiment.seeds, arguments),
        variants={name: experiment.options},
        vary=experiment.vary,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        out=arguments.out and arguments.out / f"{name}.csv",
    )
    print(f"{result.runs}\n\n{result}\n", flush=True)
    return result


def main(description: str | None, experiments: Mapping[str, Experiment]) -> None:
    """Run the experiments that the command line names, or all."""
    arguments = parse(parser(description), list(experiments))
    for name in arguments.experiments or experiments:
        run(name, experiments[name], arguments)
