"""`eyehand robot new`."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write


def command(
    urdf: Annotated[str, typer.Argument(help="A URDF or xacro file, or its package:// address.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME:=VALUE]...", help="A xacro file's arguments."),
    ] = None,
    *,
    task: Annotated[str, typer.Option(help="hanoi, table-tennis, balance or walk.")],
    out: Annotated[Path, typer.Option(help="The profile to write, such as my_robot.yaml.")],
    srdf: Annotated[str, typer.Option(help="The robot's SRDF, if it has one.")] = "",
    force: Annotated[bool, typer.Option("--force", help="Overwrite an existing profile.")] = False,
) -> None:
    """Draft a profile from a robot's URDF or xacro file."""
    from eyehand.robots.draft import GUESSED
    from eyehand.robots.drafting import draft_profile

    draft = draft_profile(urdf, task, out, dict(map(_assignment, arguments or [])), srdf)
    text = draft.text(
        f"Drafted by `eyehand robot new --task {task}`. Units are SI. Check each value that is "
        f"marked {GUESSED} against the real robot, and then run `eyehand robot check`."
    )
    if not force and out.is_file() and out.read_bytes() not in (b"", text.encode()):
        raise InputError(f"{out} exists, and may hold your changes; --force replaces it")
    with atomic_write(out) as file:
        file.write_text(text, encoding="utf-8")
    print(f"wrote {out}, with these guessed: {', '.join(draft.guesses)}")
    print(f"next: eyehand robot check {out}")


def _assignment(argument: str) -> tuple[str, str]:
    name, separator, value = argument.partition("=")
    if not separator:
        raise InputError(f"{argument!r} is not a xacro argument: write NAME:=VALUE")
    return name.removesuffix(":"), value
