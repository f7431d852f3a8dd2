"""`eyehand template tape`: the pattern for covering a ball in reflective tape."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    out: Annotated[Path, typer.Option(help="A .pdf, .svg or .png file.")] = Path("tape.pdf"),
    radius: Annotated[float, typer.Option(help="The ball's radius, in metres.")] = 0.02,
    segments: Annotated[
        int,
        typer.Option(help="How many segments to draw. More lie flatter, and take longer to cut."),
    ] = 24,
    paper: Annotated[str, typer.Option(help="a4, letter, a3, a2, a1 or a0.")] = "a4",
) -> None:
    """Draw a pattern of reflective tape that covers a ball."""
    from paddle_mpc.juggle.tape import tape_sheet

    sheet = tape_sheet(radius, segments, paper)
    sheet.save(out)
    print(f"wrote {out}. {sheet.title}; print it at 100%.")
