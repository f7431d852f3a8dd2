"""The figures of docs/table_tennis.md."""

from pathlib import Path
from typing import Any

from _experiments import Experiment, parse, parser, run


def experiments(folder: Path) -> dict[str, Experiment]:
    """Return the experiments on the shots files in a folder."""

    def shots(count: int, file: str = "reachable.csv", **options: Any) -> dict[str, Any]:
        return {"shots": count, "shots_file": folder / file, **options}

    def long_first(seed: int) -> dict[str, Any]:
        """The first run is twice as long, to show whether memory grows."""
        return shots(1000 if seed == 1 else 500)

    task = "table-tennis"
    return {
        "reachable": Experiment(task, [1, 2, 3], long_first),
        "target-left": Experiment(task, [4], shots(500, target=(1.0, 0.4))),
        "target-right": Experiment(task, [7305], shots(500, target=(1.0, -0.4))),
        "legal": Experiment(task, [7306], shots(500, "legal.csv")),
        "serves": Experiment(task, [7, 17, 27, 7307], shots(100, "serves.csv", serves=True)),
        "head": Experiment(task, [7308], shots(100, pairs="head")),
        "controllers": Experiment(
            task, [9], shots(100), vary={"controller": ("off", "impedance", "full")}
        ),
        "g1": Experiment(task, [7310], shots(200, robot="g1")),
        "rally": Experiment("rally", [1, 3, 7302], {"hits": 1000}),
        "human": Experiment("rally", range(1, 11), {"opponent": "human", "hits": 200}),
    }


if __name__ == "__main__":
    command_line = parser(__doc__)
    command_line.add_argument(
        "shots", type=Path, help="the folder of reachable.csv, legal.csv and serves.csv"
    )
    arguments = parse(command_line, list(experiments(Path())))
    chosen = experiments(arguments.shots)
    for name in arguments.experiments or chosen:
        run(name, chosen[name], arguments)
