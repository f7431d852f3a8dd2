"""The figures of docs/gazebo.md. Each run is made in both engines, with the same seed."""

from dataclasses import replace

from _experiments import Experiment, parse, parser, run

ENGINES = ("mujoco", "gazebo")
SEED = 11
PUSH = {"robot": "ishuro", "test": "push", "ramp": 2.0}


def push(force: float, falling_law: str, standing_law: str) -> Experiment:
    """Return a push between the largest that two laws stand in MuJoCo."""
    laws = {"controller": (falling_law, standing_law)}
    return Experiment("balance", [SEED], PUSH | {"force": force}, laws)


EXPERIMENTS = {
    "strokes": Experiment(
        "balance", [SEED], vary={"controller": ("off", "impedance", "zmp", "full")}
    ),
    "push-6": push(6.0, "impedance", "off"),
    "push-9": push(9.0, "off", "zmp"),
    "push-14": push(14.0, "zmp", "full"),
    "juggling": Experiment("juggle", [SEED], {"bounces": 200}, {"balls": (1, 2)}),
    "puzzles": Experiment("hanoi", range(SEED, SEED + 10)),
}


def main() -> None:
    """Run the experiments that the command line names, or all."""
    command_line = parser(__doc__)
    command_line.add_argument("--sim", choices=ENGINES, help="only this engine")
    command_line.add_argument("--shots", type=int, default=100)
    command_line.add_argument("--shots-file", help="such as reachable.csv; else the launcher")
    arguments = parse(command_line, [*EXPERIMENTS, "shots"])
    shots = {"shots": arguments.shots, "shots_file": arguments.shots_file}
    experiments = EXPERIMENTS | {"shots": Experiment("table-tennis", [SEED], shots)}
    engines = {"sim": [arguments.sim] if arguments.sim else ENGINES}
    for name in arguments.experiments or experiments:
        experiment = experiments[name]
        run(name, replace(experiment, vary={**experiment.vary, **engines}), arguments)


if __name__ == "__main__":
    main()
