"""Games: `attack` against `steady` and against an arm, and the umpire against the referee."""

from _experiments import Experiment, main

LAB = {"conditions": "lab"}
EXPERIMENTS = {
    "attack": Experiment("game", range(8201, 8211), {"opponent": "steady"}),
    "arm": Experiment("game", [8221, 8222], {"far_robot": "ur5e_rail_paddle"}),
    # Against itself most points end with the serve, and against the simulated player few do.
    "umpire-attack": Experiment("game", range(8231, 8238), LAB),
    "umpire-steady": Experiment("game", range(241, 245), LAB | {"opponent": "steady"}),
    "umpire-human": Experiment("game", [8231], LAB | {"opponent": "human"}),
}

if __name__ == "__main__":
    main(__doc__, EXPERIMENTS)
