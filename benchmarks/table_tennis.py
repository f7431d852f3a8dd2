"""Reproduce the figures in docs/table_tennis.md.

Usage: python benchmarks/table_tennis.py SHOTS [STUDY ...]
SHOTS is the folder that holds reachable.csv, legal.csv and serves.csv.
"""

import json
import shlex
import sys

from _costs import eyehand

REACHABLE = "table-tennis --shots-file {shots}/reachable.csv"
STUDIES = {
    # The first is twice as long, to show whether memory grows.
    "reachable": [
        f"{REACHABLE} --shots {shots} --seed {seed}"
        for seed, shots in enumerate((1000, 500, 500), 1)
    ],
    "targets": [
        f"{REACHABLE} --shots 500 --target 1.0 0.4 --seed 4",
        f"{REACHABLE} --shots 500 --target 1.0 -0.4 --seed 7305",
    ],
    "legal": ["table-tennis --shots-file {shots}/legal.csv --shots 500 --seed 7306"],
    "serves": [
        f"table-tennis --shots-file {{shots}}/serves.csv --serves --shots 100 --seed {seed}"
        for seed in (7, 17, 27, 7307)
    ],
    "head": [f"{REACHABLE} --shots 100 --pairs head --seed 7308"],
    "controllers": [
        f"{REACHABLE} --shots 100 --controller {name} --seed 9"
        for name in ("off", "impedance", "full")
    ],
    "g1": [f"{REACHABLE} --shots 200 --robot g1 --seed 7310"],
    "rally": [f"rally --hits 1000 --seed {seed}" for seed in (1, 3, 7302)],
    "human": [f"rally --opponent human --hits 200 --seed {seed}" for seed in range(1, 11)],
}


def main() -> None:
    """Run the studies named, or all of them."""
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(STUDIES):
        sys.exit(f"{__doc__}Studies: {', '.join(STUDIES)}")
    for name in sys.argv[2:] or STUDIES:
        for command in STUDIES[name]:
            words = shlex.split(command.format(shots=shlex.quote(sys.argv[1])))
            print(command, json.dumps(eyehand("run", *words)), flush=True)


if __name__ == "__main__":
    main()
