"""The figures of docs/hanoi.md."""

import tempfile
from pathlib import Path

import numpy as np
import yaml
from _experiments import Experiment, main

from eyehand_core.paths import find_config
from eyehand_core.settings import read_yaml

FIRST_SEED = 101
# Pegs 0.2 m apart, and between each two a bar at the height at which a disk is carried.
WIDE_TOY = {
    "board_size": [0.3, 0.54, 0.015],
    "places": {"A": [0, 0.2], "B": [0, 0], "C": [0, -0.2]},
}
BARS = {
    name: {"centre": [0.58, y, 0.145], "size": [0.16, 0.01, 0.01]}
    for name, y in (("left bar", 0.1), ("right bar", -0.1))
}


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


def changed(kind: str, name: str, changes: dict[str, object], path: Path) -> str:
    """Write a shipped robot or toy with some of its keys replaced."""
    path.write_text(yaml.safe_dump(read_yaml(find_config(kind, name)) | changes))
    return str(path)


def experiments(folder: Path) -> dict[str, Experiment]:
    """Return the studies, having written the files of some into a folder."""
    among_bars = {
        "urdf": str(find_config("robot", "iiwa14").with_suffix(".urdf.xacro")),
        "arm": {"obstacles": BARS},
    }
    routed = {
        "robot": changed("robot", "iiwa14", among_bars, folder / "among_bars.yaml"),
        "board": changed("toy", "pegs", WIDE_TOY, folder / "wide.yaml"),
    }
    tall = {"board": changed("toy", "pegs", {"place_height": 0.15}, folder / "tall.yaml")}
    return {
        "pegs": Experiment("hanoi", seeds(50)),
        "lab": Experiment("hanoi", seeds(20), {"conditions": "lab"}),
        "pads": Experiment("hanoi", seeds(10), {"board": "pads"}),
        "six": Experiment("hanoi", seeds(1), {"disks": 6}),
        "scattered": Experiment("hanoi", seeds(20), scattered),
        "missed-grasp": Experiment("hanoi", seeds(10), {"disturbance": "missed-grasp"}),
        "slip": Experiment("hanoi", seeds(10), {"disturbance": "slip"}),
        "moved-disk": Experiment("hanoi", seeds(10), {"disturbance": "moved-disk"}),
        "panda": Experiment("hanoi", seeds(10), {"robot": "panda"}),
        "tall-pegs": Experiment("hanoi", seeds(5), tall | {"robot": "panda"}),
        "routed": Experiment("hanoi", seeds(5), routed),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(__doc__, experiments(Path(scratch)))
