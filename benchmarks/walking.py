"""The figures of docs/walking.md. The Gazebo experiments run only when they are named."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from _experiments import WORST_CORNER, Experiment, parse, parser, run
from balance import ERROR_FILES

FIRST_SEED = 201
FIRST_LAB_SEED = 501


def random_goals(robot: str, distance: float, controller: str) -> Experiment:
    """Return walks on the uneven floor. Each seed draws its goal's direction and heading."""

    def options(seed: int) -> dict[str, Any]:
        direction, heading = np.random.default_rng(seed).uniform(-math.pi, math.pi, 2).tolist()
        to = (distance * math.cos(direction), distance * math.sin(direction), math.degrees(heading))
        return {"robot": robot, "to": to, "floor": "uneven", "controller": controller}

    return Experiment("walk", range(FIRST_SEED, FIRST_SEED + 20), options)


def in_the_lab(robot: str, distance: float, seeds: int, *conditions: str) -> Experiment:
    """Return the same walks under each of some conditions."""
    return replace(
        random_goals(robot, distance, "full"),
        seeds=range(FIRST_LAB_SEED, FIRST_LAB_SEED + seeds),
        vary={"conditions": conditions},
    )


def one_goal(seeds: int, **options: Any) -> Experiment:
    """Return walks on the flat floor."""
    return Experiment("walk", range(FIRST_SEED, FIRST_SEED + seeds), options)


IN_MUJOCO = {
    "ishuro": random_goals("ishuro", 1.0, "full"),
    "humanoid": random_goals("humanoid", 2.0, "full"),
    "g1": random_goals("g1", 1.0, "full"),
    "g1_stock": random_goals("g1_stock", 1.0, "full"),
    "straight": one_goal(3, to=(4.0, 0.0, 0.0)),
    "sideways": one_goal(3, to=(0.0, 0.42, 0.0), parameters={"balance_controller.gait.turn": 0.1}),
    "fast": one_goal(3, to=(4.0, 0.0, 0.0), gait="fast"),
    "fast-sideways": one_goal(3, to=(0.0, 4.0, 0.0), gait="fast"),
    "ishuro-off": random_goals("ishuro", 1.0, "off"),
    "humanoid-off": random_goals("humanoid", 2.0, "off"),
    "ishuro-lab": in_the_lab("ishuro", 2.0, 20, "lab"),
    "humanoid-lab": in_the_lab("humanoid", 2.0, 20, "lab"),
    "ishuro-worst-corner": in_the_lab("ishuro", 2.0, 2, WORST_CORNER),
    "humanoid-worst-corner": in_the_lab("humanoid", 2.0, 2, WORST_CORNER),
    "humanoid-errors": in_the_lab("humanoid", 2.0, 1, "standard", *ERROR_FILES),
}
EXPERIMENTS = IN_MUJOCO | {
    "ishuro-gazebo": one_goal(5, robot="ishuro", to=(0.25, 0.05, 20.0), sim="gazebo"),
    "humanoid-gazebo": one_goal(5, to=(0.6, 0.1, 20.0), sim="gazebo"),
}

if __name__ == "__main__":
    arguments = parse(parser(__doc__), list(EXPERIMENTS))
    for name in arguments.experiments or IN_MUJOCO:
        run(name, EXPERIMENTS[name], arguments)
