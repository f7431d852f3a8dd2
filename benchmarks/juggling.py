"""The figures of docs/juggling.md."""

from _experiments import WORST_CORNER, Experiment, main

SEEDS = range(11, 20)
TWO = {"balls": 2, "bounces": 500}
THREE = {"balls": 3, "bounces": 500}
LAB = {"conditions": "lab"}
SINGLE_HIT = {"parameters": {"juggle_controller.play.aim": "single_hit"}}
EXPERIMENTS = {
    "one": Experiment("juggle", range(11, 16), {"balls": 1, "bounces": 2000}),
    "two": Experiment("juggle", SEEDS, TWO),
    "two-long": Experiment("juggle", range(11, 16), TWO | {"bounces": 5000}),
    "two-gazebo": Experiment("juggle", range(11, 14), TWO | {"bounces": 300, "sim": "gazebo"}),
    "one-lab": Experiment("juggle", SEEDS, LAB | {"balls": 1, "bounces": 1000}),
    "two-lab": Experiment("juggle", SEEDS, LAB | TWO | {"bounces": 300}),
    "two-lab-single-hit": Experiment("juggle", SEEDS, LAB | TWO | SINGLE_HIT | {"bounces": 300}),
    "two-worst-corner": Experiment(
        "juggle", range(21, 24), TWO | {"bounces": 300, "conditions": WORST_CORNER}
    ),
    "two-6cm": Experiment("juggle", SEEDS, TWO | {"separation": 0.06}),
    "two-10cm": Experiment("juggle", SEEDS, TWO | {"separation": 0.10}),
    "three": Experiment("juggle", SEEDS, THREE),
    "three-low": Experiment("juggle", SEEDS, THREE | {"apex": 0.4}),
    "three-high": Experiment("juggle", SEEDS, THREE | {"apex": 0.7}),
}

if __name__ == "__main__":
    main(__doc__, EXPERIMENTS)
