"""The figures of docs/balance.md.

The experiment `largest-push` finds, by bisection, the largest push that every seed stands.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from _experiments import Experiment, parse, parser, run, seeds_of

import eyehand

LAWS = ("off", "impedance", "zmp", "full")
SEEDS = range(11, 16)
# By the ramp's seconds, the forces in N between which the largest push is sought.
PUSHES = {0.0: (3.0, 7.0), 2.0: (4.0, 20.0)}
AFTER_PUSH_S = 3.0
PUSH_RESOLUTION_N = 0.25
LAB_SEEDS = range(501, 506)
# Each file holds one group of the lab conditions' errors.
ERROR_FILES = sorted(map(str, Path(__file__).with_name("humanoid_errors").glob("*.yaml")))
# The peaks are over soon after the disturbance.
SHORT = {"parameters": {"balance_simulator.aftermath": AFTER_PUSH_S}}
# Conditions that only the simulator is given start no calibration, so the guard is told the delay.
UNCALIBRATED = {
    "safety_guard.command_latency": 0.03,
    "stroke_player.rest": 1.0,
    "balance_simulator.aftermath": 1.0,
}


def push(law: str, force: float, ramp: float) -> dict[str, Any]:
    """Return the options of a push of the small humanoid."""
    return {"robot": "ishuro", "test": "push", "controller": law, "force": force, "ramp": ramp}


EXPERIMENTS = {
    "stroke": Experiment("balance", SEEDS, {"strokes": 1}, vary={"controller": LAWS}),
    "push-off": Experiment("balance", SEEDS, push("off", 7.5, 2.0)),
    "push-zmp": Experiment("balance", SEEDS, push("zmp", 3.0, 0.0)),
    "step-full": Experiment("balance", SEEDS, push("full", 4.5, 0.0)),
    "ramp-full": Experiment("balance", SEEDS, push("full", 10.0, 2.0)),
    "strokes": Experiment(
        "balance", SEEDS, {"strokes": 100}, vary={"controller": ("full", "impedance", "off")}
    ),
    "stroke-lab": Experiment(
        "balance", LAB_SEEDS, {"conditions": "lab", **SHORT}, vary={"controller": ("full", "off")}
    ),
    "ramp-lab": Experiment(
        "balance", LAB_SEEDS, {**push("full", 12.0, 2.0), "conditions": "lab", **SHORT}
    ),
    "stroke-errors": Experiment(
        "balance",
        LAB_SEEDS[:1],
        {"parameters": UNCALIBRATED},
        vary={"balance_simulator.conditions": ERROR_FILES},
    ),
}


def falls(options: dict[str, Any], seed: int) -> bool:
    """Return whether the robot falls during a push or soon after."""
    with eyehand.simulate("balance", seed=seed, **SHORT, **options) as simulation:
        simulation.run_for(math.inf, lambda: simulation.finished)
        return bool(simulation.result()["falls"])


def largest_push(law: str, ramp: float, seeds: Sequence[int]) -> float:
    """Return the largest force, on a grid, that all the seeds stand."""
    stood, fell = PUSHES[ramp]
    while fell - stood > PUSH_RESOLUTION_N:
        force = (stood + fell) / 2
        if falls(push(law, force, ramp), seeds[0]):
            fell = force
        else:
            stood = force
    while any(falls(push(law, stood, ramp), seed) for seed in seeds[1:]):
        stood -= PUSH_RESOLUTION_N
    return stood


def main() -> None:
    """Run the experiments that the command line names, or all."""
    names = [*EXPERIMENTS, "largest-push"]
    arguments = parse(parser(__doc__), names)
    for name in arguments.experiments or names:
        if name in EXPERIMENTS:
            run(name, EXPERIMENTS[name], arguments)
            continue
        for law in LAWS:
            step, ramped = (largest_push(law, ramp, seeds_of(SEEDS, arguments)) for ramp in PUSHES)
            print(f"{name} {law}: a step of {step} N, {ramped} N over 2 s", flush=True)


if __name__ == "__main__":
    main()
