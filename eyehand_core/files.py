"""Reading what users saved, and writing without ever leaving half a file."""

import csv
import itertools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from eyehand_core.errors import InputError

SEPARATORS = ",;\t| "
MOST_LINES_ABOVE_HEADER = 50
MEGABYTE = 1 << 20


@contextmanager
def open_text(path: Path, most_bytes: int) -> Iterator[TextIO]:
    """Open a UTF-8 file; whatever goes wrong in reading it becomes an `InputError`."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: larger than the limit of {most_bytes // MEGABYTE} MB")
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a draft with the same suffix, which replaces `path` only if the block completes."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        draft.touch()
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


@dataclass(frozen=True, slots=True)
class Row:
    """One line of a table, with its cells by lower-case column name."""

    path: Path
    line: int
    cells: dict[str, str]
    decimal_comma: bool

    @property
    def place(self) -> str:
        """The file and the line, to start a message with."""
        return f"{self.path}, line {self.line}"

    def number(self, column: str) -> float:
        """Return the cell as a finite number."""
        text = self.cells[column].replace("\N{MINUS SIGN}", "-")
        try:
            value = float(text.replace(",", ".") if self.decimal_comma else text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{self.place}: {column} is {text[:40]!r}, not a finite number")
        return value


def _refuse(problem: str) -> None:
    raise InputError(problem)


def read_table(
    path: Path,
    columns: Sequence[str],
    most_bytes: int = 200 * MEGABYTE,
    on_bad_row: Callable[[str], None] = _refuse,
) -> Iterator[Row]:
    """Yield the rows of a CSV file that has at least `columns`, in any order and letter case.

    The separator is whichever one gives such a header. Lines above it, empty rows, comments,
    totals and repeats of the header are passed over. Unless commas separate, they are decimal.
    """
    with open_text(path, most_bytes) as file:
        try:
            header_line, separator, names = _find_header(path, file, columns)
            width = max(names.index(column) for column in columns) + 1
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
            for raw in reader:
                cells = [cell.strip() for cell in raw]
                if _is_no_data(cells) or _names(cells) == names:
                    continue
                line = header_line + reader.line_num
                if len(cells) < width or any(cells[len(names) :]):
                    on_bad_row(f"{path}, line {line}: {len(cells)} cells, not {len(names)}")
                    continue
                yield Row(path, line, dict(zip(names, cells, strict=False)), separator != ",")
        except csv.Error as error:
            raise InputError(f"{path}: not a table: {error}") from None


def _is_no_data(cells: Sequence[str]) -> bool:
    return not any(cells) or cells[0].startswith("#") or cells[0].lower() in {"total", "sum"}


def _names(cells: Sequence[str]) -> list[str]:
    return [cell.strip().lstrip("# ").lower() for cell in cells]


def _find_header(path: Path, file: TextIO, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """Read up to the header, and return its line number, its separator and its names."""
    fewest_missing = list(columns)
    for line, text in enumerate(itertools.islice(file, MOST_LINES_ABOVE_HEADER), start=1):
        for separator in SEPARATORS:
            names = _names(next(csv.reader([text], delimiter=separator, skipinitialspace=True), []))
            missing = [column for column in columns if column not in names]
            if not missing:
                if twice := [column for column in columns if names.count(column) > 1]:
                    raise InputError(f"{path}, line {line}: two columns are named {twice[0]!r}")
                return line, separator, names
            fewest_missing = min(fewest_missing, missing, key=len)
    raise InputError(
        f"{path}: no header with the columns {', '.join(columns)}; "
        f"missing: {', '.join(fewest_missing)}"
    )
