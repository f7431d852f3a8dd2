"""Writing a rosbag2 MCAP bag that appears under its name only when it is whole."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Final

import msgspec
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from rosbags import interfaces
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from std_msgs.msg import String

from eyehand.bags.definitions import Definitions, type_name
from eyehand.bags.run import RUN_TOPIC, RunRecord
from eyehand_core.errors import InputError, RunError
from eyehand_core.ros.base import LATCHED

FOREVER = interfaces.QosTime(9223372036, 854775807)  # 2^63 - 1 ns: RMW's infinite duration
_BAG_VERSION: Final = 8  # the newest that every release of Jazzy reads


def check_destination(path: Path) -> None:
    """Refuse a place where a new bag cannot go."""
    if os.path.lexists(path):
        raise InputError(f"cannot record to {path}: it exists, and a bag is never overwritten")
    if not (os.access(path.parent, os.W_OK) and path.parent.is_dir()):
        raise InputError(f"cannot record to {path}: {path.parent} is not a writable folder")


class BagWriter:
    """Fills `<path>.partial-*`, and moves the bag to `path` on `close`.

    A process that is killed outright leaves that folder, with all but the last megabyte in it.
    """

    def __init__(self, path: Path, run: RunRecord) -> None:
        check_destination(path)
        self.path = path
        self._run = run
        self._described = False
        self._failure: RunError | None = None
        self._definitions = Definitions()
        self._connections: dict[str, interfaces.Connection] = {}
        try:
            self._draft = Path(tempfile.mkdtemp(prefix=f"{path.name}.partial-", dir=path.parent))
        except OSError as error:
            raise InputError(f"cannot record to {path}: {error.strerror}") from None
        self._writer = Writer(
            self._draft / path.name, version=_BAG_VERSION, storage_plugin=StoragePlugin.MCAP
        )
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self.note("format", str(run.format))
        self.note("task", run.task)
        with self._reporting_failure():
            self._writer.open()
        self.add_topic(RUN_TOPIC, String, LATCHED)

    def note(self, name: str, value: str) -> None:
        """Put `eyehand_<name>` among the `custom_data` of the bag's metadata."""
        self._writer.set_custom_data(f"eyehand_{name}", value)

    def add_topic(self, topic: str, kind: type, qos: QoSProfile) -> None:
        """Declare a topic, unless it has been. A player will offer it with this QoS."""
        if topic not in self._connections:
            self._definitions.load(type_name(kind))
            self._connections[topic] = self._writer.add_connection(
                topic,
                type_name(kind),
                typestore=self._definitions.store,
                offered_qos_profiles=[_offered(qos)],
            )

    def write(self, topic: str, nanoseconds: int, serialized: bytes) -> None:
        """Append a CDR message to a declared topic."""
        self._write_description(nanoseconds)
        with self._reporting_failure():
            self._writer.write(self._connections[topic], nanoseconds, serialized)

    def write_message(self, topic: str, nanoseconds: int, message: object) -> None:
        """Serialize a message, and append it to a declared topic."""
        kind = self._connections[topic].msgtype
        self.write(topic, nanoseconds, self._definitions.trimmed(kind, serialize_message(message)))

    def close(self) -> None:
        """Write the index and the metadata, and give the bag its name."""
        self._write_description(0)
        with self._reporting_failure():
            self._writer.close()
            (self._draft / self.path.name).rename(self.path)
            self._draft.rmdir()

    def _write_description(self, nanoseconds: int) -> None:
        """Describe the run at the time of the first message, so as not to stretch the bag."""
        if not self._described:
            self._described = True
            description = String(data=msgspec.json.encode(self._run).decode())
            self.write(RUN_TOPIC, nanoseconds, serialize_message(description))

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        """After one failure the file has a hole, so it is left as it is, a draft."""
        if self._failure:
            raise self._failure
        try:
            yield
        except OSError as error:
            kept = f"what was recorded is in {self._draft}"
            self._failure = RunError(f"cannot write {self.path}: {error.strerror}; {kept}")
            raise self._failure from None


def _offered(qos: QoSProfile) -> interfaces.Qos:
    return interfaces.Qos(
        history=interfaces.QosHistory.KEEP_LAST,
        depth=qos.depth,
        reliability=interfaces.QosReliability[qos.reliability.name],
        durability=interfaces.QosDurability[qos.durability.name],
        deadline=FOREVER,
        lifespan=FOREVER,
        liveliness=interfaces.QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=FOREVER,
        avoid_ros_namespace_conventions=False,
    )
