"""`eyehand template hanoi`: the markers of the board and of the gripper."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand.commands.run.options import RobotOption


def command(
    out: Annotated[Path, typer.Option(help="A .pdf, .svg or .png file.")] = Path("hanoi.pdf"),
    board: Annotated[str, typer.Option(help="pegs, pads, or your own toy's file.")] = "pegs",
    robot: RobotOption = "iiwa14",
    whole: Annotated[
        bool, typer.Option("--whole", help="Draw the board's whole top, in place of cut-outs.")
    ] = False,
    paper: Annotated[
        str | None,
        typer.Option(help="a4, letter, a3, a2, a1 or a0.", show_default="a4; a2 if whole"),
    ] = None,
) -> None:
    """Draw the markers for the Tower of Hanoi and the gripper."""
    from eyehand_core.hanoi.profile import ArmProfile
    from eyehand_core.hanoi.toy import load_toy
    from eyehand_core.robot import load_robot
    from hanoi_planner.sheet import board_sheet, marker_sheet

    toy = load_toy(board)
    arm = load_robot(robot).section("arm", ArmProfile)
    if whole:
        board_sheet(toy, arm, paper or "a2").save(out)
    else:
        marker_sheet(toy, arm, paper or "a4").save(out)
    print(f"wrote {out}. Print it at 100%, and keep the white margin around each marker.")
