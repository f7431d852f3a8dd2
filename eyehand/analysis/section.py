"""The base of a report's sections, which see a bag's messages once, in the order of recording."""

import json
import struct
from array import array
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from eyehand.analysis.findings import Findings
from eyehand.bags.reader import Bag, Message
from eyehand.bags.setting import Setting
from eyehand_core.arrays import Array

LITTLE, BIG = struct.Struct("<4xiI"), struct.Struct(">4xiI")

Listener = Callable[[Message], None]


class Section:
    """A constructor calls `listen`, and `finish` sums up. There is one for each robot of a bag."""

    tasks: ClassVar[tuple[str, ...]]

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        self.bag, self.setting, self.namespace = bag, setting, namespace
        self.listeners: list[tuple[str, Listener]] = []
        self.origin = 0
        """The time of the bag's first message, in nanoseconds; known before any is heard."""

    def has(self, topic: str) -> bool:
        """Return whether the bag has one of our topics, whatever the driver calls it."""
        return self.setting.topic(topic, self.namespace) in self.bag.topics

    def listen(self, topic: str, callback: Callable[[float, Any], None]) -> None:
        """Call back with the seconds from the bag's start and each decoded message."""

        def relay(message: Message) -> None:
            if (decoded := self.bag.decode(message)) is not None:
                callback(self.elapsed(message), decoded)

        self.listen_raw(topic, relay)

    def listen_raw(self, topic: str, listener: Listener) -> None:
        """Call back with each message undecoded, which is ten times cheaper."""
        self.listeners.append((self.setting.topic(topic, self.namespace), listener))

    def listen_to_action(self, action: str, callback: Callable[[float, str, Any], None]) -> None:
        """Call back with the time, `goal`, `cancel`, `feedback` or `result`, and its fields."""

        def relay(time: float, message: Any) -> None:
            entry = json.loads(message.data)
            callback(time, entry["event"], entry.get("fields", {}))

        self.listen(f"{action}/goals", relay)
        self.listen(f"{action}/progress", relay)

    def elapsed(self, message: Message) -> float:
        """Return the seconds from the bag's start until a message was received."""
        return (message.time - self.origin) / 1e9

    def parameter(self, node: str, name: str, default: Any) -> Any:
        """Return a parameter that one of this robot's nodes had."""
        return self.setting.parameter(node, name, default, self.namespace)

    def finish(self) -> Findings:
        """Return what was found."""
        raise NotImplementedError


class Series:
    """Rows of numbers, kept at eight bytes each."""

    def __init__(self, width: int) -> None:
        self._width, self._values = width, array("d")

    def add(self, *row: float) -> None:
        """Append a row."""
        if len(row) != self._width:
            raise ValueError(f"{len(row)} numbers in place of {self._width}")
        self._values.extend(row)

    @property
    def rows(self) -> Array:
        """All rows, not copied. None can be added while this is held."""
        return np.frombuffer(self._values).reshape(-1, self._width)


def stamp_of(message: Message) -> float:
    """Return the seconds in the header with which an undecoded message starts."""
    if len(data := message.data) < LITTLE.size:
        return 0.0
    whole, nanoseconds = (LITTLE if data[1] else BIG).unpack_from(data)
    return whole + nanoseconds / 1e9
