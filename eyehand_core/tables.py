"""CSV tables: read however a user has saved them, and written so that a spreadsheet is safe."""

import csv
import itertools
import math
import numbers
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TextIO

from eyehand_core.errors import InputError
from eyehand_core.files import MEGABYTE, atomic_write, open_text

SEPARATORS = ",;\t| "
MOST_LINES_ABOVE_HEADER = 50
MOST_LINES_IN_CELL = 50
TOTAL_LABELS = ("total", "sum")

_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
# A spreadsheet runs text that starts like this, unless an apostrophe stands before it. Text that
# already has such apostrophes gets one more, so that the reader can always take one away.
_FORMULA = re.compile(r"'*\s*[-=+@]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Iterable[object]], float_format: str = ""
) -> int:
    """Write `table_text` as a UTF-8 file, a row at a time, and return the number of rows."""
    count = 0
    with (
        atomic_write(path) as draft,
        draft.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
    ):
        file.write(_csv_line(columns, float_format))
        for row in rows:
            file.write(_csv_line(row, float_format))
            count += 1
    return count


def table_text(
    columns: Sequence[str], rows: Iterable[Iterable[object]], float_format: str = ""
) -> str:
    """Return a table as CSV, with floats in full or in a format such as `.6f`.

    None, NaN and infinity are empty cells. Text that a spreadsheet would run as a formula gets an
    apostrophe before it, which `read_table` takes away again.
    """
    return "".join(_csv_line(row, float_format) for row in itertools.chain([columns], rows))


def _csv_line(values: Iterable[object], float_format: str) -> str:
    return ",".join(_csv_cell(value, float_format) for value in values) + "\n"


def _csv_cell(value: object, float_format: str) -> str:
    if value is None:
        return ""
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return format(value, float_format) if math.isfinite(value) else ""
    text = str(value)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text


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


class _Header(NamedTuple):
    line: int
    separator: str
    names: list[str]
    fewest_cells: int
    """A row may end after the last column that is needed."""

    def fits(self, cells: Sequence[str]) -> bool:
        return len(cells) >= self.fewest_cells and not any(cells[len(self.names) :])

    def is_data(self, text: str) -> bool:
        """Return whether a line, its quotes aside, has a row's cells and a number among them."""
        cells = [cell.strip() for cell in _split(text.replace('"', ""), self.separator)]
        return self.fits(cells) and any(_NUMBER.fullmatch(cell) for cell in cells)


class _Record(NamedTuple):
    line: int
    cells: list[str]


def _refuse(problem: str) -> None:
    raise InputError(problem)


def read_table(
    path: Path,
    columns: Sequence[str],
    most_bytes: int = 200 * MEGABYTE,
    on_bad_row: Callable[[str], None] = _refuse,
) -> Iterator[Row]:
    """Yield the rows of a CSV file that has at least `columns`, in any order and letter case.

    The separator is whichever one gives such a header. Unless commas separate, they are decimal.
    Lines above the header, its repeats, empty rows, a row of totals and comments are passed over.
    A comment starts with `#` and is not shaped like a row, so `#1` can be a name.
    """

    def reject(line: int, problem: str) -> None:
        on_bad_row(f"{path}, line {line}: {problem}")

    with open_text(path, most_bytes) as file:
        try:
            header = _find_header(path, file, columns)
            for line, cells in _without_totals(_records(file, header, reject)):
                if header.fits(cells):
                    named = dict(zip(header.names, map(_unescaped, cells), strict=False))
                    yield Row(path, line, named, decimal_comma=header.separator != ",")
                else:
                    reject(line, f"{len(cells)} cells, not {len(header.names)}")
        except csv.Error as error:
            raise InputError(f"{path}: not a table: {error}") from None


def _find_header(path: Path, file: TextIO, columns: Sequence[str]) -> _Header:
    """Read up to and including the first line that names all of `columns`."""
    fewest_missing = list(columns)
    for line, text in enumerate(itertools.islice(file, MOST_LINES_ABOVE_HEADER), start=1):
        for separator in SEPARATORS:
            names = [_column_name(cell) for cell in _split(text, separator)]
            missing = [column for column in columns if column not in names]
            if missing:
                fewest_missing = min(fewest_missing, missing, key=len)
                continue
            for column in columns:
                if names.count(column) > 1:
                    raise InputError(f"{path}, line {line}: two columns are named {column!r}")
            return _Header(line, separator, names, max(map(names.index, columns)) + 1)
    raise InputError(
        f"{path}: no header with the columns {', '.join(columns)}; "
        f"missing: {', '.join(fewest_missing)}"
    )


def _records(
    file: TextIO, header: _Header, reject: Callable[[int, str], None]
) -> Iterator[_Record]:
    """Yield what follows the header, but for comments, empty rows and the header's repeats."""
    lines = enumerate(file, start=header.line + 1)
    read_ahead: deque[tuple[int, str]] = deque()
    while True:
        line, text = read_ahead.popleft() if read_ahead else next(lines, (0, ""))
        if not text:
            return
        if text.lstrip(' \t"').startswith("#") and not header.is_data(text):
            continue
        if _ends_in_quotes(text, header.separator):
            read_ahead.extend(itertools.islice(lines, MOST_LINES_IN_CELL - len(read_ahead)))
            rest = _rest_of_row(text, (following for _, following in read_ahead), header)
            if not rest:
                reject(line, 'a quote (") is opened and not closed')
                continue
            text += "".join(read_ahead.popleft()[1] for _ in range(rest))
        cells = [cell.strip() for cell in _split(text, header.separator)]
        if any(cells) and [_column_name(cell) for cell in cells] != header.names:
            yield _Record(line, cells)


def _rest_of_row(text: str, following: Iterable[str], header: _Header) -> int:
    """Return how many more lines an open quote spans; 0 if it is a stray that would take rows."""
    rows_spanned = int(header.is_data(text))
    for count, line in enumerate(following, start=1):
        rows_spanned += header.is_data(line)
        if rows_spanned > 1:
            break
        text += line
        if not _ends_in_quotes(text, header.separator):
            return count
    return 0


def _without_totals(records: Iterable[_Record]) -> Iterator[_Record]:
    """Drop a lone row that is labelled as a total. In a run of rows, the label is a name."""
    for label, run in itertools.groupby(records, key=lambda record: record.cells[0].lower()):
        start = list(itertools.islice(run, 2))
        if len(start) > 1 or label not in TOTAL_LABELS:
            yield from itertools.chain(start, run)  # noqa: B031


def _split(text: str, separator: str) -> list[str]:
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])


def _ends_in_quotes(text: str, separator: str) -> bool:
    """Return whether the line's end falls inside a quoted cell."""
    if '"' not in text:
        return False
    reader = csv.reader([text, ""], delimiter=separator, skipinitialspace=True)
    next(reader)
    return reader.line_num > 1


def _column_name(cell: str) -> str:
    return cell.strip().lstrip("# ").lower()


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
