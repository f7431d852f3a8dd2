"""`eyehand template board`: the calibration board."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand.commands.calibrate import options


def command(
    out: Annotated[Path, typer.Option(help="A .pdf, .svg or .png file.")] = Path("board.pdf"),
    paper: Annotated[str, typer.Option(help="a4, letter, a3, a2, a1 or a0.")] = "a4",
    squares: options.Squares = options.SQUARES,
    square: options.Square = options.SQUARE,
    chessboard: options.Chessboard = False,
    dictionary: options.Dictionary = options.DICTIONARY,
) -> None:
    """Draw the board for `eyehand calibrate`.

    Give that command the same --squares, --square, --chessboard and --dictionary.
    """
    board = options.make_board(squares, square, chessboard, dictionary)
    board.sheet(paper).save(out)
    print(f"wrote {out}: a {board}. Print it at 100% and fix it to something flat.")
