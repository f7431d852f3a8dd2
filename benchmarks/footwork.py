"""The figures of docs/footwork.md."""

import tempfile
from pathlib import Path
from typing import Any

from _experiments import Experiment, parse, parser, run


def experiments(folder: Path, scratch: Path) -> dict[str, Experiment]:
    """Return the experiments on the shots files in a folder. Their input files go to `scratch`."""

    def shots(seed: int, count: int, file: str, first: int, **options: Any) -> Experiment:
        def rows(_seed: int) -> dict[str, Any]:
            header, *lines = (folder / file).read_text().splitlines()
            path = scratch / f"{first}_{file}"
            path.write_text("\n".join([header, *lines[first:]]))
            return {"shots": count, "shots_file": path, "footwork": True, **options}

        return Experiment("table-tennis", [seed], rows)

    rally = {"opponent": "human", "footwork": True, "hits": 300}
    g1_stock = {"robot": "g1_stock"}
    return {
        "hard": shots(9307, 300, "hard.csv", 0),
        "hard-middle": shots(9308, 350, "hard.csv", 300),
        "hard-end": shots(9231, 300, "hard.csv", 650),
        "serves": shots(9132, 300, "serves.csv", 700, serves=True),
        "legal": shots(9133, 500, "legal.csv", 3000),
        "lab": shots(9134, 500, "legal.csv", 3600, conditions="lab"),
        "rallies": Experiment("rally", range(9135, 9140), rally),
        "g1_stock": shots(140, 100, "legal.csv", 3000, **g1_stock),
        "g1_stock-standing": shots(140, 100, "legal.csv", 3000, **g1_stock, footwork=False),
        "gazebo": shots(9141, 50, "legal.csv", 4200, sim="gazebo"),
        "free-clock": shots(9142, 50, "legal.csv", 4300, clock="free"),
    }


if __name__ == "__main__":
    command_line = parser(__doc__)
    command_line.add_argument(
        "shots", type=Path, help="the folder of legal.csv, hard.csv and serves.csv"
    )
    arguments = parse(command_line, list(experiments(Path(), Path())))
    with tempfile.TemporaryDirectory() as temporary:
        chosen = experiments(arguments.shots, Path(temporary))
        for name in arguments.experiments or chosen:
            run(name, chosen[name], arguments)
