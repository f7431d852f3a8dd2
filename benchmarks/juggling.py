"""The figures of docs/juggling.md."""

from _experiments import Experiment, main

SEEDS = range(11, 20)
TWO = {"balls": 2, "bounces": 500}
THREE = {"balls": 3, "bounces": 500}
EXPERIMENTS = {
    "one": Experiment("juggle", range(11, 16), {"balls": 1, "bounces": 2000}),
    "two": Experiment("juggle", SEEDS, TWO),
    "two-6cm": Experiment("juggle", SEEDS, TWO | {"separation": 0.06}),
    "two-10cm": Experiment("juggle", SEEDS, TWO | {"separation": 0.10}),
    "three": Experiment("juggle", SEEDS, THREE),
    "three-low": Experiment("juggle", SEEDS, THREE | {"apex": 0.4}),
    "three-high": Experiment("juggle", SEEDS, THREE | {"apex": 0.7}),
}

if __name__ == "__main__":
    main(__doc__, EXPERIMENTS)
