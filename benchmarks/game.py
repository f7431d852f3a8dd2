"""Games: `attack` against `steady` and against an arm, and the umpire against the referee."""

from _experiments import Experiment, main

EXPERIMENTS = {
    "attack": Experiment("game", range(101, 111), {"opponent": "steady"}),
    "arm": Experiment("game", [121], {"far_robot": "ur5e_rail_paddle"}),
    "umpire": Experiment("game", range(142, 145), {"conditions": "lab"}),
}

if __name__ == "__main__":
    main(__doc__, EXPERIMENTS)
