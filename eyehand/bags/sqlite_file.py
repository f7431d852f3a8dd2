"""Streaming one of rosbag2's SQLite files, of any schema version, without ever changing it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from eyehand.bags.sqlite_pages import FILE_HEADER, Pages, page_size
from eyehand.bags.storage import Batch, Complain, Topic, declare, gather

MAGIC = b"SQLite format 3\0"
BATCH_BYTES, BATCH_ROWS = 1 << 20, 4096
MESSAGE_COLUMNS = [int, int, bytes]
DAMAGE = (sqlite3.DatabaseError, UnicodeDecodeError)

Row = tuple[int, list[Any]]
"""An id, and the values of the other columns."""


class SqliteFile:
    """Asks SQLite, and reads the pages itself where the file is damaged."""

    def __init__(self, path: Path, complain: Complain, scratch: Path) -> None:
        self._path, self._complain = _with_journal_applied(path, scratch), complain
        self._metadata = ""
        self._topics: dict[int, Topic] = {}
        with self._path.open("rb") as file:
            header = file.read(FILE_HEADER)
        self._sound = int.from_bytes(header[28:32]) * page_size(header) == self._path.stat().st_size
        try:
            self._declare(self._tables() if self._sound else list(self._salvaged_tables()))
        except DAMAGE:
            self._sound = False
            self._declare(list(self._salvaged_tables()))

    def topics(self) -> list[Topic]:
        return list(self._topics.values())

    def metadata(self) -> str:
        return self._metadata

    def batches(self) -> Iterator[tuple[Batch, float]]:
        rows, size, done, total = [], 0, 0, self._path.stat().st_size
        for _, (channel, time, data) in self._messages():
            rows.append((channel, time, data))
            size += len(data) + 32
            if size > BATCH_BYTES or len(rows) == BATCH_ROWS:
                done += size
                yield gather(self._topics, rows), min(done / total, 1.0)
                rows, size = [], 0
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
                (row[0], list(row[1:]))
                for table in sorted(names & {"topics", "message_definitions", "metadata"})
                for row in database.execute(f"SELECT * FROM {table}")
            ]

    def _declare(self, rows: list[Row]) -> None:
        """Tell the tables' rows apart by their shape, as a salvaged row names no table."""
        texts = [row for row in rows if _is_text(row[1])]
        definitions = {v[0]: v[2] for _, v in texts if v[1].startswith("ros2")}
        for number, (name, kind, encoding, *rest) in texts:
            if encoding == "cdr":
                qos = rest[0] if rest else ""
                self._topics[number] = declare(name, kind, qos, definitions.get(kind, ""))
        for _, values in rows:
            if list(map(type, values)) == [int, str]:
                self._metadata = values[1]

    def _messages(self) -> Iterator[Row]:
        last = -1
        if self._sound:
            with suppress(*DAMAGE), self._connect() as database:
                query = "SELECT id, topic_id, timestamp, data FROM messages ORDER BY id"
                for last, *values in database.execute(query):
                    if list(map(type, values)) == MESSAGE_COLUMNS:
                        yield last, values
                    else:
                        self._complain("some rows of the messages table are no messages")
                return
        self._complain("cut off mid-write or damaged; only its whole messages were read")
        with self._path.open("rb") as file:
            pages = Pages(file)
            firsts = ((next(_messages_on(pages, n), None), n) for n in range(2, pages.count + 1))
            for _, number in sorted((first[0], n) for first, n in firsts if first):
                for row, values in _messages_on(pages, number):
                    if row > last:
                        last = row
                        yield row, values

    def _salvaged_tables(self) -> Iterator[Row]:
        with self._path.open("rb") as file:
            pages = Pages(file)
            for number in range(2, pages.count + 1):
                for row, values in pages.rows(number):
                    if list(map(type, values[1:])) == MESSAGE_COLUMNS:
                        break
                    yield row, values[1:]


def _is_text(values: list[Any]) -> bool:
    return len(values) >= 3 and all(isinstance(value, str) for value in values)


def _messages_on(pages: Pages, number: int) -> Iterator[Row]:
    for row, values in pages.rows(number):
        if list(map(type, values[1:])) == MESSAGE_COLUMNS:
            yield row, values[1:]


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
