"""Inject each cause of a miss, strip the truth from the bag, and see which cause is named.

Usage: python benchmarks/misses.py [--seed N] [--rounds N] [--keep FOLDER]

Every ball that the referee counts as missed is a case, and the injected cause is its right answer.
The analysis gets the bag as `ros2 bag record` would have made it on a robot.
"""

import argparse
import json
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from _copies import copy_bag
from _injections import INJECTIONS

from eyehand.analysis.analysis import analyse
from eyehand.bags.reader import Bag
from eyehand.bags.recording import recording
from eyehand.bags.run import RUN_TOPIC
from eyehand.bags.setting import setting_of
from eyehand.graphs.table_tennis import graph
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation

INTERVAL = 1.6  # s between shots


class Ball(NamedTuple):
    """`fault` is the referee's, and empty for a return."""

    launch: float
    injection: str
    cause: str
    fault: str


def record(plan: list[str], seed: int, path: Path) -> list[Ball]:
    """Play one ball for each injection of the plan, or fewer if the robot falls."""
    # Otherwise the planner would learn one ball's paddle, and spoil the next, and the guard would
    # end the run at the first weak motor.
    config = path.with_suffix(".yaml")
    config.write_text("stroke_planner: {learn: false}\nsafety_guard: {check_following: false}")
    random = np.random.default_rng(seed)
    launches = []
    with Simulation(seeded(graph(shots=len(plan)), seed), config) as simulation, ExitStack() as on:
        referee = simulation.simulator.referee
        usual = referee._launch

        def launch() -> None:
            on.close()
            if referee.shots < len(plan):
                launches.append(simulation.time)
                on.enter_context(INJECTIONS[plan[referee.shots]].inject(simulation, random))
            usual()

        referee._launch = launch
        with recording(simulation, path):
            simulation.run_for(10 + INTERVAL * len(plan), lambda: simulation.finished)
            simulation.wind_down()
    with Bag(path) as bag:
        verdicts = {v.shot - 1: v.reason for v in map(bag.decode, bag.messages(["/truth/shots"]))}
    return [
        Ball(launches[shot], plan[shot], INJECTIONS[plan[shot]].cause, fault)
        for shot, fault in verdicts.items()
    ]


def named(path: Path) -> list[dict[str, Any]]:
    """Return the rows of the shots' table, for a bag without its truth and its description."""
    with tempfile.TemporaryDirectory() as folder:
        stripped = Path(folder, "stripped")
        copy_bag(path, stripped, keep=lambda name: "/truth/" not in name and name != RUN_TOPIC)
        with Bag(stripped) as bag:
            assert bag.run is None
            assert bag.result is None
            table = analyse(bag, setting_of(bag, "humanoid")).tables["shots"]
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def answers(balls: list[Ball], path: Path) -> tuple[list[str], int]:
    """Return what each ball was called, and how many balls were made up."""
    rows = named(path)
    called = []
    for ball in balls:
        own = [row for row in rows if 0 <= row["time_s"] - ball.launch + 0.05 < INTERVAL]
        called.append((own[0]["cause"] or own[0]["outcome"]) if own else "unnoticed")
    return called, len(rows) - len(balls) + called.count("unnoticed")


def play(seed: int, folder: Path) -> tuple[list[Ball], Path]:
    """Record each injection once, in a random order. Shoves can move the feet, so they are last."""
    plan = np.random.default_rng(seed).permutation(list(INJECTIONS)).tolist()
    plan.sort(key=lambda name: INJECTIONS[name].cause == "sway")
    path = folder / f"seed{seed}"
    if not (notes := path.with_suffix(".json")).exists():
        notes.write_text(json.dumps(record(plan, seed, path)))
    return [Ball(*ball) for ball in json.loads(notes.read_text())], path


def main() -> None:
    """Print each wrong answer, and the score for each cause."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=4, help="each with the next seed")
    parser.add_argument("--keep", type=Path, help="a folder for the bags; those in it are reused")
    options = parser.parse_args()
    right = Counter[str]()
    cases = Counter[str]()
    made_up = 0
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(options.seed, options.seed + options.rounds):
            balls, path = play(seed, options.keep or Path(scratch))
            called, extra = answers(balls, path)
            made_up += extra
            for ball, answer in zip(balls, called, strict=True):
                truth = ball.cause if ball.fault else "returned"
                cases[truth] += 1
                right[truth] += answer == truth
                if answer != truth:
                    print(f"{path.name}, {ball.launch:.1f} s, {ball.injection}: {answer}")
    for cause, count in sorted(cases.items()):
        print(f"{cause:<16}{right[cause]:>4} of {count}")
    del right["returned"], cases["returned"]
    share = right.total() / max(cases.total(), 1)
    print(f"{right.total()} of {cases.total()} misses named rightly ({share:.0%})")
    print(f"{made_up} balls made up")


if __name__ == "__main__":
    main()
