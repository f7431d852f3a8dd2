"""Games: `attack` against `steady` and against an arm, and the umpire against the referee."""

from _experiments import Experiment, main

EXPERIMENTS = {
    "attack": Experiment("game", range(101, 111), {"opponent": "steady"}),
    "arm": Experiment("game", range(121, 124), {"far_robot": "ur5e_rail_paddle"}),
    "human": Experiment("game", range(131, 134), {"opponent": "human"}),
    "umpire": Experiment("game", range(141, 153), {"conditions": "lab"}),
}

if __name__ == "__main__":
    main(__doc__, EXPERIMENTS)
