"""The figures of docs/shots.md."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from _experiments import Experiment, parse, parser, run

DRILLS = Path(__file__).with_name("drills")
LEFT_HANDED = Path(__file__).parents[1] / "examples" / "left_handed.yaml"
# The planner and the tracker were tuned on rows before this one.
FIRST_UNSEEN_ROW = 200
ROWS_A_SEED = 110
HUMANOIDS = ("humanoid", "g1", "g1_stock")
ARMS = ("ur5e_paddle", "ur5e_rail_paddle", "iiwa14_paddle")


def experiments(folder: Path, scratch: Path) -> dict[str, Experiment]:
    """Return the experiments on the shots files in `folder`, whose own inputs go to `scratch`."""

    def own_rows(file: str, seed: int, **options: Any) -> dict[str, Any]:
        header, *rows = (folder / file).read_text().splitlines()
        unseen = rows[FIRST_UNSEEN_ROW:]
        first = ROWS_A_SEED * seed % len(unseen)
        path = scratch / f"{seed}_{file}"
        path.write_text("\n".join([header, *unseen[first:], *unseen[:first]]))
        return {"shots_file": path, **options}

    def returns(seeds: list[int], file: str = "reachable.csv", **options: Any) -> Experiment:
        return Experiment("table-tennis", seeds, partial(own_rows, file, **options))

    serves = {
        "drill": DRILLS / "serves.yaml",
        "shots": 50,
        "parameters": {"stroke_planner.toss.wait": 0.5},
    }
    lab = {"conditions": "lab", "calibration": scratch}
    utmost = {"drill": DRILLS / "utmost.yaml", "shots": 30}
    return {
        "topspin": returns([851, 852], shots=100, spin=150.0),
        "backspin": returns([851, 852], shots=100, spin=-100.0),
        "heavy": returns([851, 852, 853], "spin.csv", shots=100),
        "lab-heavy": returns([858, 859, 860], "spin.csv", shots=100, **lab),
        "serves": Experiment("table-tennis", [851, 852], serves),
        "left-serves": Experiment("table-tennis", [65], serves | {"robot": str(LEFT_HANDED)}),
        "lab-serves": Experiment("table-tennis", [858, 859], serves | lab | {"shots": 25}),
        **{f"utmost-{robot}": returns([64], robot=robot, **utmost) for robot in HUMANOIDS},
        **{f"utmost-{robot}": returns([66], robot=robot, **utmost) for robot in ARMS},
    }


if __name__ == "__main__":
    command_line = parser(__doc__)
    command_line.add_argument("shots", type=Path, help="the folder of reachable.csv and spin.csv")
    arguments = parse(command_line, list(experiments(Path(), Path())))
    with tempfile.TemporaryDirectory() as temporary:
        inputs = arguments.out or Path(temporary)
        inputs.mkdir(parents=True, exist_ok=True)
        chosen = experiments(arguments.shots, inputs)
        for name in arguments.experiments or chosen:
            run(name, chosen[name], arguments)
