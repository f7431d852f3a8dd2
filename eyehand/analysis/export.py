"""Tables as CSV files: the same names and bytes in the report's links and in a `--csv` folder."""

import hashlib
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from eyehand.analysis.analysis import Analysis
from eyehand.analysis.findings import Findings, Table
from eyehand.analysis.text import printable
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write
from eyehand_core.tables import table_text

FLOAT_FORMAT = ".9g"
MANIFEST = ".eyehand-tables.json"
"""In a folder of tables: the SHA-256 of each file that the last analysis wrote there."""


def as_csv(table: Table) -> str:
    """Return a table in which no text is a spreadsheet's formula or can steer a terminal."""
    rows = (
        [printable(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows
    )
    return table_text(table.columns, rows, FLOAT_FORMAT)


def table_prefixes(analyses: Sequence[Analysis]) -> list[str]:
    """Return what the names of each bag's tables start with."""
    return ["first_", "second_"] if len(analyses) > 1 else [""]


def tables_by_file(analyses: Sequence[Analysis], comparison: Findings | None) -> dict[str, Table]:
    """Return every table, by the name of its file."""
    tables = {f"{table.name}.csv": table for table in comparison.tables} if comparison else {}
    for prefix, analysis in zip(table_prefixes(analyses), analyses, strict=True):
        tables |= {f"{prefix}{name}.csv": table for name, table in analysis.tables.items()}
    return tables


def write_tables(folder: Path, tables: Mapping[str, Table]) -> list[str]:
    """Make a folder hold these tables in place of an earlier analysis's.

    Only a file that is still as an analysis wrote it is deleted. Return the names of the other CSV
    files that are left beside the new ones.
    """
    try:
        folder.mkdir(exist_ok=True)
        contents = {name: as_csv(table).encode() for name, table in tables.items()}
        earlier = _earlier_tables(folder)
        for name, content in contents.items():
            if name not in earlier:
                _check_replaceable(folder / name, content)
        for name, content in contents.items():
            with atomic_write(folder / name) as draft:
                draft.write_bytes(content)
        for name in earlier - set(contents):
            (folder / name).unlink()
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
        with atomic_write(folder / MANIFEST) as draft:
            draft.write_bytes(msgspec.json.encode(digests))
        return sorted(path.name for path in folder.glob("*.csv") if path.name not in contents)
    except OSError as error:
        raise InputError(f"cannot write {error.filename or folder}: {error.strerror}") from None


def _earlier_tables(folder: Path) -> set[str]:
    """Return the files that an analysis wrote in the folder, and that nobody has changed since."""
    try:
        digests = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, str])
    except (FileNotFoundError, msgspec.DecodeError):
        return set()
    return {
        path.name
        for path in folder.glob("*.csv")
        if path.name in digests and path.is_file() and _digest(path) == digests[path.name]
    }


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_replaceable(path: Path, content: bytes) -> None:
    """Refuse to replace a file that only shares a table's name, such as a launcher's shots.csv."""
    if not path.is_file():
        return
    header, _, _ = content.partition(b"\n")
    with path.open("rb") as file:
        old_header = file.readline(2 * len(header)).removeprefix(BOM_UTF8).strip()
    if old_header and old_header != header:
        raise InputError(
            f"--csv would replace {path}, whose columns are not those of eyehand's table; "
            "move it, or give another folder"
        )
