"""The figures of docs/hanoi.md."""

import numpy as np
from _experiments import Experiment, main

FIRST_SEED = 101


def scattered(seed: int) -> dict[str, str]:
    """Return a start with four or five disks on two or more pegs, and any goal."""
    random = np.random.default_rng(seed)
    start = ""
    while len(set(start)) < 2:
        start = "".join(random.choice(list("ABC"), 4 + seed % 2))
    return {"start": start, "goal": str(random.choice(list("ABC")))}


def seeds(count: int) -> range:
    """Return so many seeds."""
    return range(FIRST_SEED, FIRST_SEED + count)


EXPERIMENTS = {
    "pegs": Experiment("hanoi", seeds(50)),
    "lab": Experiment("hanoi", seeds(20), {"conditions": "lab"}),
    "pads": Experiment("hanoi", seeds(10), {"board": "pads"}),
    "six": Experiment("hanoi", seeds(1), {"disks": 6}),
    "scattered": Experiment("hanoi", seeds(20), scattered),
    "missed-grasp": Experiment("hanoi", seeds(10), {"disturbance": "missed-grasp"}),
    "slip": Experiment("hanoi", seeds(10), {"disturbance": "slip"}),
    "moved-disk": Experiment("hanoi", seeds(10), {"disturbance": "moved-disk"}),
    "panda": Experiment("hanoi", seeds(10), {"robot": "panda"}),
}

if __name__ == "__main__":
    main(__doc__, EXPERIMENTS)
