"""Streaming one of rosbag2's SQLite files, of any schema version, without ever changing it."""

import itertools
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from eyehand.bags.sqlite_pages import FILE_HEADER, Pages, file_size
from eyehand.bags.storage import Batch, Complain, Topic, declare, gather

MAGIC = b"SQLite format 3\0"
BATCH_BYTES = 1 << 20
BATCH_ROWS = 4096
MESSAGE_COLUMNS = [int, int, bytes]  # topic, time and data
_METADATA_COLUMNS = [int, str]  # version and YAML
_ROW_OVERHEAD = 32  # bytes in the file beside a message's data, roughly
_FIRST_DATA_PAGE = 2  # The first holds the schema.
DAMAGE = (sqlite3.DatabaseError, UnicodeDecodeError)

Row = tuple[int, list[Any]]
"""An id, and the values of the other columns."""


class SqliteFile:
    """Asks SQLite, and reads the pages itself where the file is damaged."""

    def __init__(self, path: Path, complain: Complain, scratch: Path) -> None:
        self._path = _with_journal_applied(path, scratch)
        self._complain = complain
        self._metadata = ""
        self._topics: dict[int, Topic] = {}
        with self._path.open("rb") as file:
            header = file.read(FILE_HEADER)
        self._intact = file_size(header) == self._path.stat().st_size
        try:
            self._declare(self._tables() if self._intact else list(self._salvaged_tables()))
        except DAMAGE:
            self._intact = False
            self._declare(list(self._salvaged_tables()))

    def topics(self) -> list[Topic]:
        return list(self._topics.values())

    def metadata(self) -> str:
        return self._metadata

    def batches(self) -> Iterator[tuple[Batch, float]]:
        total_bytes = self._path.stat().st_size
        bytes_read = 0
        batch_start = 0
        rows = []
        for _, (channel, time, data) in self._messages():
            rows.append((channel, time, data))
            bytes_read += len(data) + _ROW_OVERHEAD
            if bytes_read - batch_start > BATCH_BYTES or len(rows) == BATCH_ROWS:
                yield gather(self._topics, rows), min(bytes_read / total_bytes, 1.0)
                batch_start = bytes_read
                rows = []
        if rows:
            yield gather(self._topics, rows), 1.0

    def _connect(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?immutable=1", uri=True))

    def _tables(self) -> list[Row]:
        """Return the rows of every table but the messages'. Older files lack some."""
        with self._connect() as database:
            query = "SELECT name FROM sqlite_master WHERE type = 'table'"
            names = {name for (name,) in database.execute(query)}
            if not {"topics", "messages"} <= names:
                return []
            return [
                (row_id, values)
                for table in sorted(names & {"topics", "message_definitions", "metadata"})
                for row_id, *values in database.execute(f"SELECT * FROM {table}")
            ]

    def _declare(self, rows: list[Row]) -> None:
        """Tell the tables' rows apart by their shape, as a salvaged row names no table."""
        texts = [(row_id, values) for row_id, values in rows if _is_text(values)]
        definitions = {
            kind: text for _, (kind, language, text, *_) in texts if language.startswith("ros2")
        }
        for channel, (name, kind, encoding, *optional) in texts:
            if encoding == "cdr":
                qos = next(iter(optional), "")
                self._topics[channel] = declare(name, kind, qos, definitions.get(kind, ""))
        for _, values in rows:
            if _types(values) == _METADATA_COLUMNS:
                _, self._metadata = values

    def _messages(self) -> Iterator[Row]:
        """Yield what SQLite can read, and then what the pages hold beyond that."""
        last_id = -1
        if self._intact:
            with suppress(*DAMAGE), self._connect() as database:
                query = "SELECT id, topic_id, timestamp, data FROM messages ORDER BY id"
                for last_id, *values in database.execute(query):
                    if _types(values) == MESSAGE_COLUMNS:
                        yield last_id, values
                    else:
                        self._complain("some rows of the messages table are not valid messages")
                return
        self._complain("cut off mid-write or damaged; only its whole messages were read")
        for row_id, values in self._salvaged_messages():
            if row_id > last_id:
                last_id = row_id
                yield row_id, values

    def _salvaged_messages(self) -> Iterator[Row]:
        """Yield the messages of every page, the pages in the order of their first ids."""
        with self._path.open("rb") as file:
            pages = Pages(file)
            first_ids = {}
            for number in range(_FIRST_DATA_PAGE, pages.count + 1):
                for row_id, _ in itertools.islice(_messages_on(pages, number), 1):
                    first_ids[number] = row_id
            for number in sorted(first_ids, key=first_ids.__getitem__):
                yield from _messages_on(pages, number)

    def _salvaged_tables(self) -> Iterator[Row]:
        with self._path.open("rb") as file:
            pages = Pages(file)
            for number in range(_FIRST_DATA_PAGE, pages.count + 1):
                for row_id, values in _rows_on(pages, number):
                    if _types(values) == MESSAGE_COLUMNS:
                        break
                    yield row_id, values


def _types(values: list[Any]) -> list[type]:
    return list(map(type, values))


def _is_text(values: list[Any]) -> bool:
    """Return whether a row is shaped like a topic's or a definition's: three texts or more."""
    return len(values) >= 3 and all(isinstance(value, str) for value in values)


def _rows_on(pages: Pages, number: int) -> Iterator[Row]:
    """On a page, a row's first value is only a placeholder for its id."""
    for row_id, values in pages.rows(number):
        yield row_id, values[1:]


def _messages_on(pages: Pages, number: int) -> Iterator[Row]:
    for row_id, values in _rows_on(pages, number):
        if _types(values) == MESSAGE_COLUMNS:
            yield row_id, values


def _with_journal_applied(path: Path, scratch: Path) -> Path:
    """A recorder that was killed leaves its last messages in a log, which is merged into a copy."""
    log = path.with_name(f"{path.name}-wal")
    if not (log.exists() and log.stat().st_size):
        return path
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for source in (path, log):
        shutil.copyfile(source, folder / source.name)
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(folder / path.name)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return folder / path.name
