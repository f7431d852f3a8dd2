"""The tables of docs/robots.md: the shipped robots, and makers' as `robot new` drafts them."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import _experiments
from _experiments import Experiment

from eyehand.robots.drafting import draft_profile
from eyehand.robots.survey import RobotSurvey
from eyehand_core.humanoid import GRAVITY
from eyehand_core.robot import load_robot

SEEDS = range(101, 106)
EXAMPLES = "package://example-robot-data/robots/"
PUSH_WEIGHTS = 0.03
SHOTS = 10
BOUNCES = 50


class MakersRobot(NamedTuple):
    """A description, as a `package://` address or a pattern in the folder of clones."""

    urdf: str
    tasks: tuple[str, ...]
    arguments: tuple[tuple[str, str], ...] = ()


ARM = ("hanoi",)
BIPED = ("balance", "walk")
PLAYER = ("table-tennis",)
SHIPPED = {
    **dict.fromkeys(("humanoid", "g1", "g1_stock"), BIPED + PLAYER),
    "ishuro": BIPED,
    **dict.fromkeys(("ur5e_paddle", "ur5e_rail_paddle", "iiwa14_paddle"), PLAYER),
    "delta": ("juggle",),
    **dict.fromkeys(("iiwa14", "panda", "lbr_iiwa14", "ur5e", "fr3"), ARM),
}
MAKERS = {
    "iiwa14": MakersRobot("**/lbr_description/urdf/iiwa14/iiwa14.xacro", ARM),
    "ur3e": MakersRobot("**/urdf/ur.urdf.xacro", ARM, (("ur_type", "ur3e"),)),
    "ur5e": MakersRobot("**/urdf/ur.urdf.xacro", ARM + PLAYER, (("ur_type", "ur5e"),)),
    "ur10e": MakersRobot("**/urdf/ur.urdf.xacro", ARM, (("ur_type", "ur10e"),)),
    "fr3": MakersRobot("**/robots/fr3/fr3.urdf.xacro", ARM),
    "gen3": MakersRobot("**/kortex_description/robots/gen3.xacro", ARM, (("dof", "7"),)),
    "lrmate": MakersRobot("**/urdf/lrmate200id.xacro", ARM),
    "xarm7": MakersRobot(EXAMPLES + "xarm_description/urdf/xarm7.urdf", ARM),
    "talos": MakersRobot(EXAMPLES + "talos_data/robots/talos_reduced.urdf", BIPED),
    "alexander": MakersRobot(
        EXAMPLES + "alexander_description/urdf/alexander_v1.lowerBodyOnly.urdf", BIPED
    ),
    "romeo": MakersRobot(EXAMPLES + "romeo_description/urdf/romeo_small.urdf", ("walk",)),
    "t1": MakersRobot("**/T1/T1_serial.urdf", ("walk",)),
    "h1_2": MakersRobot("**/h1_2/h1_2.urdf", BIPED),
}


def experiment(robot: str, task: str, seeds: Sequence[int]) -> Experiment:
    """Return the study that shows a robot doing a task."""
    push = round(PUSH_WEIGHTS * GRAVITY * RobotSurvey(load_robot(robot)).mass)
    options = {
        "hanoi": {},
        "balance": {"test": "push", "force": push},
        "walk": {"to": (1.0, 0.5, 90.0)},
        "table-tennis": {"shots": SHOTS},
        "juggle": {"balls": 2, "bounces": BOUNCES},
    }
    return Experiment(task, seeds, {"robot": robot, **options[task]})


def drafted(name: str, task: str, clones: Path, scratch: Path) -> Experiment:
    """Draft a maker's robot's profile, and return its study."""
    robot = MAKERS[name]
    found = [robot.urdf] if robot.urdf.startswith(EXAMPLES) else sorted(clones.glob(robot.urdf))
    if not found:
        sys.exit(f"{name}: {clones} holds no {robot.urdf}")
    profile = scratch / f"{name}-{task}.yaml"
    draft = draft_profile(str(found[0]), task, profile, dict(robot.arguments))
    profile.write_text(draft.text("Drafted by benchmarks/robots.py."))
    return experiment(str(profile), task, SEEDS if task in ("hanoi", "walk") else SEEDS[:1])


def studies(name: str, clones: Path, scratch: Path, only: str | None) -> dict[str, Experiment]:
    """Return a maker's robot's studies by their labels, or those of all shipped robots."""
    if name == "shipped":
        return {
            f"shipped-{robot}-{task}": experiment(robot, task, SEEDS[:1])
            for robot, tasks in SHIPPED.items()
            for task in tasks
            if only in (None, task)
        }
    tasks = [task for task in MAKERS[name].tasks if only in (None, task)]
    return {f"{name}-{task}": drafted(name, task, clones, scratch) for task in tasks}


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
    parser.add_argument(
        "--clones", type=Path, default=Path(), help="holds the makers' repositories"
    )
    parser.add_argument("--task", help="only this one")
    names = ["shipped", *MAKERS]
    arguments = _experiments.parse(parser, names)
    cells = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.experiments or names:
            wanted = studies(name, arguments.clones, Path(scratch), arguments.task)
            cells |= {label: cell(label, study, arguments) for label, study in wanted.items()}
    for label, (text, _) in cells.items():
        print(f"{label}: {text}")
    sys.exit(not all(passed for _, passed in cells.values()))


if __name__ == "__main__":
    main()
