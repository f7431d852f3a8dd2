"""Reproduce the figures in docs/gazebo.md: `python benchmarks/gazebo.py [STUDY ...]`.

Each run is made in both engines, with the same seed, and printed as a line of JSON.
"""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from eyehand.commands.run.options import Engine, on_engine, seeded
from eyehand.graphs import balance, hanoi, juggle, table_tennis
from eyehand.runtime.graph import Graph
from eyehand.runtime.simulation import Simulation

LAWS = ("off", "impedance", "zmp", "full")
# Between the largest that each law stands in MuJoCo when it rises over 2 s: the first is to fall.
PUSHES = (("impedance", "off", 6.0), ("off", "zmp", 9.0), ("zmp", "full", 14.0))
Runs = list[tuple[str, Graph, int]]


def shots(options: argparse.Namespace) -> Runs:
    """Return one long game."""
    task = table_tennis.graph(shots=options.shots, shots_file=options.shots_file)
    return [("shots", task, options.seed)]


def strokes(options: argparse.Namespace) -> Runs:
    """Return one stroke under each law."""
    return [(law, balance.graph(controller=law, strokes=1), options.seed) for law in LAWS]


def pushes(options: argparse.Namespace) -> Runs:
    """Return the pushes that tell each law from the next better one."""
    return [
        (
            f"{law} {force:g} N",
            balance.graph("ishuro", test="push", controller=law, force=force, ramp=2.0),
            options.seed,
        )
        for *laws, force in PUSHES
        for law in laws
    ]


def juggling(options: argparse.Namespace) -> Runs:
    """Return a game with one ball and one with two."""
    return [(f"{n} balls", juggle.graph(balls=n, bounces=200), options.seed) for n in (1, 2)]


def puzzles(options: argparse.Namespace) -> Runs:
    """Return three disks on pegs, for each of several seeds."""
    return [("3 disks", hanoi.graph(), options.seed + turn) for turn in range(options.puzzles)]


STUDIES: dict[str, Callable[[argparse.Namespace], Runs]] = {
    study.__name__: study for study in (strokes, pushes, juggling, puzzles, shots)
}


def run(task: Graph, seed: int, engine: str) -> dict[str, Any]:
    """Return the referee's figures, and the processor time with Gazebo's and start-up's."""
    started = sum(os.times()[:4])
    with Simulation(on_engine(seeded(task, seed), engine)) as simulation:
        while not simulation.finished:
            simulation.step()
        simulation.wind_down()
        result = simulation.result()
    return result | {"cpu_s": round(sum(os.times()[:4]) - started)}


def main() -> None:
    """Run the studies that the command line names, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--sim", choices=list(Engine), help="only this engine")
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--shots", type=int, default=100)
    parser.add_argument("--shots-file", type=Path, help="such as reachable.csv; else the launcher")
    parser.add_argument("--puzzles", type=int, default=10)
    options = parser.parse_args()
    if strays := set(options.studies) - set(STUDIES):
        parser.error(f"unknown study {min(strays)!r}")
    for study in options.studies:
        for name, task, seed in STUDIES[study](options):
            for engine in [options.sim] if options.sim else Engine:
                result = json.dumps(run(task, seed, engine))
                print(f"{study}, {name}, seed {seed}, {engine}: {result}", flush=True)


if __name__ == "__main__":
    main()
