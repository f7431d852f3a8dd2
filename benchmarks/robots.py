"""The table of docs/robots.md: each maker's robot is drafted by `robot new` and run unedited."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import _experiments
from _experiments import Experiment

from eyehand.robots.drafting import draft_profile
from eyehand.robots.survey import RobotSurvey
from eyehand_core.humanoid import GRAVITY

SEEDS = range(101, 106)
EXAMPLES = "package://example-robot-data/robots/"
PUSH_WEIGHTS = 0.03
SHOTS = 10


class MakersRobot(NamedTuple):
    """A description, as a `package://` address or a pattern in the folder of clones."""

    urdf: str
    tasks: tuple[str, ...]
    arguments: tuple[tuple[str, str], ...] = ()


ARM = ("hanoi",)
BIPED = ("balance", "walk")
ROWS = {
    "iiwa14": MakersRobot("**/lbr_description/urdf/iiwa14/iiwa14.xacro", ARM),
    "ur3e": MakersRobot("**/urdf/ur.urdf.xacro", ARM, (("ur_type", "ur3e"),)),
    "ur5e": MakersRobot("**/urdf/ur.urdf.xacro", (*ARM, "table-tennis"), (("ur_type", "ur5e"),)),
    "ur10e": MakersRobot("**/urdf/ur.urdf.xacro", ARM, (("ur_type", "ur10e"),)),
    "fr3": MakersRobot("**/robots/fr3/fr3.urdf.xacro", ARM),
    "gen3": MakersRobot("**/kortex_description/robots/gen3.xacro", ARM, (("dof", "7"),)),
    "lrmate": MakersRobot("**/urdf/lrmate200id.xacro", ARM),
    "xarm7": MakersRobot(EXAMPLES + "xarm_description/urdf/xarm7.urdf", ARM),
    "talos": MakersRobot(EXAMPLES + "talos_data/robots/talos_reduced.urdf", BIPED),
    "alexander": MakersRobot(
        EXAMPLES + "alexander_description/urdf/alexander_v1.lowerBodyOnly.urdf", BIPED
    ),
    "h1_2": MakersRobot("**/h1_2/h1_2.urdf", BIPED),
}


def experiment(row: MakersRobot, urdf: str, task: str, profile: Path) -> Experiment:
    """Draft a profile, and return its study."""
    draft = draft_profile(urdf, task, profile, dict(row.arguments))
    profile.write_text(draft.text("Drafted by benchmarks/robots.py."))
    push = round(PUSH_WEIGHTS * GRAVITY * RobotSurvey(draft.robot()).mass)
    options = {
        "hanoi": {},
        "balance": {"test": "push", "force": push},
        "walk": {"to": (1.0, 0.5, 90.0)},
        "table-tennis": {"shots": SHOTS},
    }
    seeds = SEEDS[:1] if task in ("balance", "table-tennis") else SEEDS
    return Experiment(task, seeds, {"robot": str(profile), **options[task]})


def cell(name: str, study: Experiment, arguments: argparse.Namespace) -> tuple[str, bool]:
    """Return a study's entry in the table, and whether every run was free of faults."""
    [runs] = _experiments.run(name, study, arguments).by_setting.values()
    clean = [run for run in runs.values() if run["success"] and not run.get("collisions")]
    text = f"{len(clean)} of {len(runs)}"
    if study.task == "table-tennis":
        returns, shots = (
            sum(run.get(key, 0) for run in runs.values()) for key in ("returns", "shots")
        )
        text += f", {returns} of {shots} balls returned"
    return text, len(clean) == len(runs)


def main() -> None:
    """Print a line for each robot and task, and exit with 1 if any run had a fault."""
    parser = _experiments.parser(__doc__)
    parser.add_argument("--clones", type=Path, required=True, help="holds the makers' repositories")
    parser.add_argument("--task", help="only this one")
    arguments = _experiments.parse(parser, list(ROWS))
    cells = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.experiments or ROWS:
            row = ROWS[name]
            found = (
                [row.urdf]
                if row.urdf.startswith(EXAMPLES)
                else sorted(arguments.clones.glob(row.urdf))
            )
            if not found:
                parser.error(f"{name}: {arguments.clones} holds no {row.urdf}")
            for task in row.tasks:
                if arguments.task in (None, task):
                    label = f"{name}-{task}"
                    study = experiment(row, str(found[0]), task, Path(scratch, f"{label}.yaml"))
                    cells[label] = cell(label, study, arguments)
    for label, (text, _) in cells.items():
        print(f"{label}: {text}")
    sys.exit(not all(passed for _, passed in cells.values()))


if __name__ == "__main__":
    main()
