"""The figures of docs/table_tennis.md and docs/arms.md."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from _experiments import WORST_CORNER, Experiment, parse, parser, run

# Under the lab conditions each seed starts this many rows further into a shots file.
ROWS_A_SEED = 60
# The arms were placed on the rows before this one.
FIRST_UNSEEN_ROW = 1000
UNSEEN_ROWS_A_SEED = 200
ARM_SEEDS = range(21, 25)
# The G1 as sold. Its bridge needs the package unitree_hg.
BRIDGED = {"robot": "g1_stock", "driver": "unitree"}
# Together these hold all of the lab conditions' errors, each once.
ERROR_FILES = [
    str(Path(__file__).parent / f"{group}.yaml")
    for group in (
        "player_errors/cameras",
        "player_errors/air_and_paddle",
        "player_errors/body",
        "humanoid_errors/softness",
        "humanoid_errors/delay",
    )
]


def lab_experiments(folder: Path, scratch: Path) -> dict[str, Experiment]:
    """Return the experiments under the lab conditions, whose input files go to `scratch`."""

    def own_rows(file: str, count: int, seed: int) -> dict[str, Any]:
        header, *rows = (folder / file).read_text().splitlines()
        first = ROWS_A_SEED * seed % len(rows)
        path = scratch / f"{seed}_{file}"
        path.write_text("\n".join([header, *rows[first:], *rows[:first]]))
        # A seed is calibrated once, by the first experiment that plays it.
        return {"conditions": "lab", "calibration": scratch, "shots": count, "shots_file": path}

    few_shots = {"shots": 20, "shots_file": folder / "reachable.csv"}
    return {
        "lab-reachable": Experiment(
            "table-tennis", range(811, 821), partial(own_rows, "reachable.csv", 50)
        ),
        "lab-legal": Experiment(
            "table-tennis", range(811, 821), partial(own_rows, "legal.csv", 50)
        ),
        "lab-g1_stock": Experiment(
            "table-tennis",
            range(841, 843),
            lambda seed: own_rows("reachable.csv", 50, seed) | BRIDGED,
        ),
        "lab-rally": Experiment("rally", range(811, 815), {"conditions": "lab", "hits": 200}),
        "worst-corner": Experiment("table-tennis", [21], few_shots | {"conditions": WORST_CORNER}),
        "errors": Experiment("table-tennis", [14], few_shots, vary={"conditions": ERROR_FILES}),
        # Conditions that only the simulator is given start no calibration.
        "errors-uncalibrated": Experiment(
            "table-tennis",
            [14],
            few_shots,
            vary={"table_tennis_simulator.conditions": ["standard", *ERROR_FILES]},
        ),
    }


def arm_experiments(folder: Path, scratch: Path) -> dict[str, Experiment]:
    """Return the arms' experiments, on rows of legal.csv that their placement did not see."""

    def unseen(seed: int, **options: Any) -> dict[str, Any]:
        header, *rows = (folder / "legal.csv").read_text().splitlines()
        first = FIRST_UNSEEN_ROW + UNSEEN_ROWS_A_SEED * ((seed - ARM_SEEDS[0]) % 25)
        path = scratch / f"{seed}_unseen.csv"
        path.write_text("\n".join([header, *rows[first : first + UNSEEN_ROWS_A_SEED]]))
        return {"shots": 125, "shots_file": path, **options}

    arms = {name: {"robot": name} for name in ("ur5e_paddle", "iiwa14_paddle", "ur5e_rail_paddle")}
    arms["lab-ur5e_paddle"] = {"robot": "ur5e_paddle", "conditions": "lab"}
    return {
        name: Experiment("table-tennis", ARM_SEEDS, partial(unseen, **options))
        for name, options in arms.items()
    }


def experiments(folder: Path) -> dict[str, Experiment]:
    """Return the experiments on the shots files in a folder."""

    def shots(count: int, file: str = "reachable.csv", **options: Any) -> dict[str, Any]:
        return {"shots": count, "shots_file": folder / file, **options}

    task = "table-tennis"
    return {
        "reachable": Experiment(task, [8306], shots(200)),
        "target-left": Experiment(task, [4], shots(500, target=(1.0, 0.4))),
        "target-right": Experiment(task, [7305], shots(500, target=(1.0, -0.4))),
        "legal": Experiment(task, [8306], shots(300, "legal.csv")),
        "serves": Experiment(task, [7, 17, 27, 7307], shots(100, "serves.csv", serves=True)),
        "head": Experiment(task, [7308], shots(100, pairs="head")),
        "controllers": Experiment(
            task, [9], shots(100), vary={"controller": ("off", "impedance", "full")}
        ),
        "g1": Experiment(task, [8310], shots(200, robot="g1")),
        "g1_stock": Experiment(task, [8311], shots(200, **BRIDGED)),
        "rally": Experiment("rally", [1, 3, 7302], {"hits": 1000}),
        "human": Experiment("rally", range(1, 11), {"opponent": "human", "hits": 200}),
    }


if __name__ == "__main__":
    command_line = parser(__doc__)
    command_line.add_argument(
        "shots", type=Path, help="the folder of reachable.csv, legal.csv and serves.csv"
    )
    here = Path()
    names = [*experiments(here), *lab_experiments(here, here), *arm_experiments(here, here)]
    arguments = parse(command_line, names)
    with tempfile.TemporaryDirectory() as temporary:
        inputs = arguments.out or Path(temporary)
        inputs.mkdir(parents=True, exist_ok=True)
        chosen = experiments(arguments.shots) | lab_experiments(arguments.shots, inputs)
        chosen |= arm_experiments(arguments.shots, inputs)
        for name in arguments.experiments or chosen:
            run(name, chosen[name], arguments)
