"""The base of a report's sections, which see a bag's messages once, in the order of recording."""

import json
import struct
from collections.abc import Callable
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple

from eyehand.analysis.findings import Findings
from eyehand.bags.reader import Bag, Message
from eyehand.bags.setting import Setting

# CDR starts with four bytes, of which the second gives the byte order. A stamp is two integers.
BYTE_ORDER_INDEX = 1
LITTLE_ENDIAN_STAMP = struct.Struct("<4xiI")
BIG_ENDIAN_STAMP = struct.Struct(">4xiI")

Listener = Callable[[Message], None]


class ActionEvent(StrEnum):
    """The kinds of entry in an action's goal log."""

    GOAL = "goal"
    CANCEL = "cancel"
    FEEDBACK = "feedback"
    RESULT = "result"


class Status(NamedTuple):
    """One of a node's diagnostics. The node repeats it every second, for as long as it holds."""

    is_ok: bool
    message: str
    values: dict[str, str]


class Section:
    """The analysis of one task, for one robot of a bag.

    A subclass subscribes to its topics in its constructor, and sums up in `finish`.
    """

    tasks: ClassVar[tuple[str, ...]]
    """The tasks whose bags get this section."""
    of_each_robot: ClassVar[bool] = True
    """If not, there is one such section, which hears the first robot's topics."""

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        self.bag = bag
        self.setting = setting
        self.namespace = namespace
        self.listeners: list[tuple[str, Listener]] = []
        self.origin = 0
        """The time of the bag's first message, ns. It is set before any message is delivered."""

    def has(self, topic: str) -> bool:
        """Return whether the bag has one of our topics, whatever the driver calls it."""
        return self.setting.topic(topic, self.namespace) in self.bag.topics

    def listen(self, topic: str, callback: Callable[[float, Any], None]) -> None:
        """Call back with the seconds from the bag's start and each decoded message."""

        def relay(message: Message) -> None:
            decoded = self.bag.decode(message)
            if decoded is not None:
                callback(self.elapsed(message), decoded)

        self.listen_raw(topic, relay)

    def listen_raw(self, topic: str, listener: Listener) -> None:
        """Call back with each message undecoded, which is ten times cheaper."""
        self.listeners.append((self.setting.topic(topic, self.namespace), listener))

    def listen_to_action(self, action: str, callback: Callable[[float, str, Any], None]) -> None:
        """Call back with the time, the `ActionEvent` and the fields of each goal log entry."""

        def relay(time: float, message: Any) -> None:
            entry = json.loads(message.data)
            callback(time, entry["event"], entry.get("fields", {}))

        self.listen(f"{action}/goals", relay)
        self.listen(f"{action}/progress", relay)

    def listen_to_status(self, name: str, callback: Callable[[float, Status], None]) -> None:
        """Call back with the time and each diagnostic that is named `<node>: <subject>`."""

        def relay(time: float, diagnostics: Any) -> None:
            for status in diagnostics.status:
                if status.name == name:
                    values = {pair.key: pair.value for pair in status.values}
                    callback(time, Status(not status.level, status.message, values))

        self.listen("diagnostics", relay)

    def elapsed(self, message: Message) -> float:
        """Return the seconds from the bag's start until a message was received."""
        return (message.time - self.origin) / 1e9

    def parameter(self, node: str, name: str, default: Any) -> Any:
        """Return a parameter that one of this robot's nodes had."""
        return self.setting.parameter(node, name, default, self.namespace)

    def finish(self) -> Findings:
        """Return what was found, after the last message."""
        raise NotImplementedError


def stamp_of(message: Message) -> float:
    """Return the stamp, in seconds, of the header with which an undecoded message starts."""
    data = message.data
    if len(data) < LITTLE_ENDIAN_STAMP.size:
        return 0.0
    layout = LITTLE_ENDIAN_STAMP if data[BYTE_ORDER_INDEX] else BIG_ENDIAN_STAMP
    whole_seconds, nanoseconds = layout.unpack_from(data)
    return whole_seconds + nanoseconds / 1e9
