"""Reads the marker files that OptiTrack's Motive, Vicon's Nexus and Qualisys's QTM export.

Each has a row an instant and three columns a marker. Labels are ignored, since a ball is usually
unlabelled and changes its columns whenever it is found again.
"""

import io
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from eyehand.bags.ball_points import Points
from eyehand.bags.flights import flights_in
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError, Report, unknown_name
from eyehand_core.files import MEGABYTE, open_text
from stereo_vision.predict.flights import Flight

MOST_BYTES = 200 * MEGABYTE
METRES_PER_UNIT = {
    "m": 1.0,
    "meters": 1.0,
    "cm": 0.01,
    "centimeters": 0.01,
    "mm": 0.001,
    "millimeters": 0.001,
}
Z_UP = np.eye(3)
Y_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])  # y becomes z, z becomes -y

_VICON_SECTIONS = ("trajectories", "devices", "events", "joints", "model outputs", "segments")
_SEPARATORS = "\t;,"  # A spreadsheet saves an export again with its own.
_SNIFFED_CHARACTERS = 2000
_HIDDEN = ("", "null", "nan")

Rows = Iterator[list[str]]
"""All but comments and empty ones, with their cells in lower case and with decimal points."""


@dataclass(frozen=True)
class _MarkerTable:
    """The rows below an export's header, and what the header says of them."""

    rows: Rows
    x_columns: list[int]
    """Each marker's x; its y and z follow."""
    unit: str
    time_of: Callable[[int, list[str]], float]
    """Takes a row's number, from 0, and its cells; returns seconds."""


@dataclass(frozen=True)
class ExportFormat:
    """One program's export."""

    name: str
    first_cells: tuple[str, ...]
    """What such a file can start with."""
    read_header: Callable[[Rows], _MarkerTable]
    to_z_up: tuple[Array, ...]
    """The rotation for each up axis that the program offers, its default first."""


class _Reader:
    """A file's `Rows`."""

    def __init__(self, file: TextIO) -> None:
        lines = file.read(_SNIFFED_CHARACTERS).splitlines()
        # Decimal commas may outnumber the separators, but they stand in no more lines.
        self._separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in lines))
        file.seek(0)
        self._file = file
        self.line = 0
        """Of the last row that was read."""

    def __iter__(self) -> Rows:
        for text in self._file:
            self.line += 1
            cells = text.lower().split(self._separator)
            cells = [cell.strip('" \t\r\n').replace(",", ".") for cell in cells]
            if any(cells) and not cells[0].startswith(("sep=", "#")):
                yield cells


def export_format(path: Path) -> ExportFormat | None:
    """Return the format of a motion-capture export, or None for any other file."""
    if not path.is_file():  # A pipe can be read only once.
        return None
    with open_text(path, MOST_BYTES) as file:
        rows = list(_Reader(io.StringIO(file.read(_SNIFFED_CHARACTERS), newline="")))
    if not rows or any("flight" in cells for cells in rows):  # Our own file, under some title.
        return None
    return next((each for each in _FORMATS if rows[0][0] in each.first_cells), None)


def exported_flights(path: Path, kind: ExportFormat, report: Report) -> list[Flight]:
    """Return the free flights among an export's markers, in metres with z up."""
    for to_z_up in kind.to_z_up:
        bad_rows: list[int] = []
        flights = flights_in(exported_points(path, kind, to_z_up, bad_rows), table=True)
        if flights:
            if bad_rows:
                report(f"{path}: {len(bad_rows)} rows are left out, from line {bad_rows[0]} on")
            return flights
    raise InputError(f"{path}: no marker falls freely in this {kind.name} export")


def exported_points(path: Path, kind: ExportFormat, to_z_up: Array, bad_rows: list[int]) -> Points:
    """Yield each instant's visible markers, and note the lines that cannot be read."""
    with open_text(path, MOST_BYTES) as file:
        reader = _Reader(file)
        try:
            table = kind.read_header(iter(reader))
        except (StopIteration, LookupError, ValueError):
            raise InputError(
                f"{path}: no header of 3-D markers as {kind.name} writes it; export the markers' "
                "trajectories with their header"
            ) from None
        if table.unit not in METRES_PER_UNIT:
            raise InputError(f"{path}: {unknown_name('unit', table.unit, METRES_PER_UNIT)}")
        to_metres = METRES_PER_UNIT[table.unit] * to_z_up.T
        for number, cells in enumerate(table.rows):
            try:
                time = _finite(table.time_of(number, cells))
                yield time, _visible(cells, table.x_columns) @ to_metres
            except (IndexError, ValueError):
                bad_rows.append(reader.line)


def _visible(cells: list[str], x_columns: list[int]) -> Array:
    """Return a row's markers (n, 3). A hidden one is empty, NULL, NaN or all zeros."""
    points = []
    for column in x_columns:
        texts = cells[column : column + 3]
        if len(texts) == 3 and not any(text in _HIDDEN for text in texts):
            point = [float(text) for text in texts]
            if any(point) and math.isfinite(sum(point)):
                points.append(point)
    return np.reshape(points, (-1, 3))


def _motive_header(rows: Rows) -> _MarkerTable:
    """Take the rigid bodies, and the measured markers that belong to none of them."""
    pairs = next(rows)
    facts = dict(zip(pairs[::2], pairs[1::2], strict=False))
    header = []
    for axes in rows:
        if axes[0] == "frame":
            break
        header.append(axes)
    types, names, *_, quantities = header
    bodies = {name for name, kind in zip(names, types, strict=False) if kind == "rigid body"}
    x_columns = []
    for column, axis in enumerate(axes):
        if axis == "x" and quantities[column] == "position":
            owner, _, _ = names[column].partition(":")
            is_loose_marker = types[column] == "marker" and owner not in bodies
            if is_loose_marker or types[column] == "rigid body":
                x_columns.append(column)
    if not x_columns:
        raise ValueError
    unit = facts.get("length units", "meters")
    return _MarkerTable(rows, x_columns, unit, lambda _, cells: float(cells[1]))


def _vicon_header(rows: Rows) -> _MarkerTable:
    """Take the section `Trajectories`, up to the next one."""
    next(cells for cells in rows if cells[0] == "trajectories")
    rate = _rate(next(rows)[0])
    next(rows)  # The markers' names.
    x_columns = [column for column, axis in enumerate(next(rows)) if axis == "x"]
    unit = next(rows)[x_columns[0]]
    section = itertools.takewhile(lambda cells: cells[0] not in _VICON_SECTIONS, rows)
    return _MarkerTable(section, x_columns, unit, lambda _, cells: float(cells[0]) / rate)


def _qualisys_header(rows: Rows) -> _MarkerTable:
    """Take a 3D export, which is in millimetres. Its column names, frame and time are optional."""
    facts = {}
    for cells in rows:
        if not cells[0][:1].isalpha() or cells[0] in _HIDDEN:
            break
        facts[cells[0]] = cells[1:]
    if facts["data_included"][0] != "3d":
        raise ValueError
    rate = _rate(facts["frequency"][0])
    marker_columns = 3 * int(facts["no_of_markers"][0])
    has_time = len(cells) >= marker_columns + 2
    first = 2 if has_time else 0
    return _MarkerTable(
        rows=itertools.chain([cells], rows),
        x_columns=list(range(first, first + marker_columns, 3)),
        unit="mm",
        time_of=lambda number, cells: float(cells[1]) if has_time else number / rate,
    )


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError
    return value


def _rate(text: str) -> float:
    rate = _finite(float(text))
    if rate <= 0.0:
        raise ValueError
    return rate


_FORMATS = (
    ExportFormat("Motive", ("format version",), _motive_header, (Y_UP, Z_UP)),
    ExportFormat("Vicon", _VICON_SECTIONS, _vicon_header, (Z_UP, Y_UP)),
    ExportFormat("Qualisys", ("file_version", "no_of_frames"), _qualisys_header, (Z_UP, Y_UP)),
)
