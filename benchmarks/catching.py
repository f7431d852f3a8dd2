"""The figures of docs/balance.md on stepping to stay up."""

from typing import Any

import numpy as np
from _experiments import Experiment, main

FIRST_SEED = 901
AFTER_PUSH_S = 3.0
SHOVE_S = 0.1
DIRECTIONS = {"": 0.0, "-sideways": 90.0, "-backward": 180.0}
# The held push and the shove of a standing robot, and the shove of a walking one, N.
FORCES = {"ishuro": (8.0, 20.0, 10.0), "humanoid": (100.0, 400.0, 200.0)}
WALK_M = {"ishuro": 0.4, "humanoid": 1.0}


def standing(robot: str, force: float, hold: float, direction: float) -> Experiment:
    """Return sudden pushes of a robot that stands."""
    push = {"test": "push", "force": force, "hold": hold, "direction": direction}
    short = {"balance_simulator.aftermath": AFTER_PUSH_S}
    options = {"robot": robot, "footwork": True, "parameters": short, **push}
    return Experiment("balance", range(FIRST_SEED, FIRST_SEED + 20), options)


def walking(robot: str, force: float) -> Experiment:
    """Return shoves of a robot that walks. Each seed draws the moment and the direction."""

    def options(seed: int) -> dict[str, Any]:
        after, direction = np.random.default_rng(seed).uniform([1, -180], [2.2, 180]).tolist()
        shove = {"force": force, "hold": SHOVE_S, "direction_deg": direction}
        parameters = {f"walk_simulator.push.{name}": value for name, value in shove.items()}
        parameters["walk_simulator.push_after"] = after
        return {"robot": robot, "to": (WALK_M[robot], 0.0, 0.0), "parameters": parameters}

    return Experiment("walk", range(FIRST_SEED, FIRST_SEED + 10), options)


EXPERIMENTS = {}
for robot, (held, shove, in_a_walk) in FORCES.items():
    for way, direction in DIRECTIONS.items():
        EXPERIMENTS[f"{robot}-push{way}"] = standing(robot, held, 5.0, direction)
        EXPERIMENTS[f"{robot}-shove{way}"] = standing(robot, shove, SHOVE_S, direction)
    EXPERIMENTS[f"{robot}-walking"] = walking(robot, in_a_walk)

if __name__ == "__main__":
    main(__doc__, EXPERIMENTS)
