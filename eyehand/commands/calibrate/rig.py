"""`eyehand calibrate rig`: a running robot measures itself and its rig."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from eyehand.commands.run.options import JsonOption
from eyehand.graphs import graph_builder
from eyehand.runs.result import aligned
from eyehand.runs.task import TASKS, TWO_ENDED_TASKS
from eyehand_core.errors import InputError, RunError, unknown_name

if TYPE_CHECKING:
    from eyehand.runtime.calibration_report import FoundValue

# A rally or a game has two robots. Each is calibrated as for table-tennis, with its --namespace.
RIG_TASKS = [task for task in TASKS if task not in TWO_ENDED_TASKS]


def command(
    task: Annotated[str, typer.Argument(help=f"One of {', '.join(RIG_TASKS)}.")],
    *,
    calibration: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The launch's calibration:= folder.")
    ],
    robot: Annotated[str | None, typer.Option(help="The robot that the launch was given.")] = None,
    namespace: Annotated[str, typer.Option(help="The robot's namespace.")] = "",
    wait: Annotated[
        float, typer.Option(min=0.5, max=600, help="Seconds to wait for the graph, and for arming.")
    ] = 20.0,
    as_json: JsonOption = False,
) -> None:
    """Arm and move a running robot, so that it calibrates itself.

    It measures its command delay, its sensors and whatever else the task depends on.
    """
    from eyehand.drivers.profile import checked_namespace
    from eyehand_core.poses import calibration_files

    if task.replace("_", "-") not in RIG_TASKS:
        raise InputError(unknown_name("task", task, RIG_TASKS))
    namespace = checked_namespace(namespace)
    calibration_files(calibration.expanduser() / namespace)
    build = graph_builder(task)
    goals = list((build(robot) if robot else build()).calibrations)

    from eyehand.runtime.live_calibration import LiveCalibration

    steps = ", ".join(["measure_delay", *(goal.action for goal in goals)])
    print(f"the robot will now move, to run: {steps}", file=sys.stderr)
    with closing(LiveCalibration(calibration, namespace, wait)) as live:
        outcome = live.run(goals)
    if as_json:
        print(json.dumps(msgspec.to_builtins(outcome)))
    elif outcome.found:
        print(describe(outcome.found))
        print(f"saved in {calibration / namespace}; the guard has not been disarmed")
    if outcome.fault:
        raise RunError(outcome.fault)


def describe(found: dict[str, tuple["FoundValue", ...]]) -> str:
    """Return a table of what was found, and then what a person should mend."""
    rows: list[list[object]] = [["calibration", "quantity", "value", "deviation", "unit"]]
    advice = []
    for action, values in found.items():
        for each in values:
            deviation = "" if each.deviation is None else f"{each.deviation:.2g}"
            rows.append([action, each.name, each.value, deviation, each.unit])
            if each.advice:
                advice.append(f"fix: {each.name}: {each.advice}")
    return "\n".join([aligned(rows), "", *(advice or ["nothing needs mending"])])
