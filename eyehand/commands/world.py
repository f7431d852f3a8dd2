"""`eyehand world`: a task's files for Gazebo Harmonic."""

import tempfile
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eyehand_core.errors import InputError


class WorldTask(StrEnum):
    """The tasks that have a world."""

    TABLE_TENNIS = "table-tennis"
    BALANCE = "balance"
    JUGGLE = "juggle"
    HANOI = "hanoi"


DEFAULT_ROBOTS = {WorldTask.JUGGLE: "delta", WorldTask.HANOI: "iiwa14"}


def command(
    task: Annotated[WorldTask, typer.Argument(help="The task whose scene and sensors to write.")],
    out: Annotated[Path, typer.Option(help="A folder that does not exist yet.")],
    robot: Annotated[str | None, typer.Option(help="A shipped robot, or a profile's path.")] = None,
) -> None:
    """Write a task's world and settings for Gazebo Harmonic."""
    from eyehand_core.robot import load_robot
    from eyehand_sim.gazebo.harmonic import write_folder

    loaded = load_robot(robot or DEFAULT_ROBOTS.get(task, "humanoid"))
    if out.exists():
        raise InputError(f"{out} exists already; name a new folder")
    try:
        with tempfile.TemporaryDirectory(prefix=".eyehand-", dir=out.parent) as scratch:
            draft = Path(scratch, "world")
            draft.mkdir()
            write_folder(task, loaded, draft)
            draft.rename(out)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    print(f"wrote {out}; launch it with sim:=harmonic world:={out}")
