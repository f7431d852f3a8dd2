"""`eyehand run balance`."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from eyehand import running
from eyehand.graphs.balance import graph
from eyehand.viewer import options as viewer
from eyehand_core.errors import InputError


class Trial(StrEnum):
    """What disturbs the robot."""

    STROKES = "strokes"
    PUSH = "push"


class Controller(StrEnum):
    """The balance laws."""

    OFF = "off"
    IMPEDANCE = "impedance"
    ZMP = "zmp"
    FULL = "full"


def command(
    *,
    test: Annotated[Trial, typer.Option(help="Practice strokes, or a push.")] = Trial.STROKES,
    controller: Annotated[Controller | None, typer.Option(help="[default: full]")] = None,
    strokes: Annotated[int, typer.Option(min=1, help="One every 1.6 s.")] = 1,
    force: Annotated[float | None, typer.Option(help="The push, N; forward is positive.")] = None,
    ramp: Annotated[float | None, typer.Option(help="Its rise, s; 0 is a step.")] = None,
    robot: running.RobotOption = "humanoid",
    sim: running.SimOption = running.Engine.MUJOCO,
    config: running.ConfigOption = None,
    seed: running.SeedOption = 0,
    record: running.RecordOption = None,
    video: running.VideoOption = None,
    view: viewer.ViewOption = False,
    host: viewer.HostOption = viewer.LOOPBACK,
    port: viewer.PortOption = None,
    as_json: running.JsonOption = False,
) -> None:
    """Keep a humanoid standing through practice strokes or a push."""
    if test != Trial.PUSH and (force is not None or ramp is not None):
        raise InputError("--force and --ramp belong to --test push")
    law: Any = controller.value if controller else None
    task = graph(robot, test=test.value, controller=law, strokes=strokes, force=force, ramp=ramp)
    shown = viewer.address(host, port, view=view)
    running.run_task(task, running.RunOptions(sim, config, seed, record, video, as_json, shown))
