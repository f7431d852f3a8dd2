"""Message definitions for a bag, from the `.msg` files that this installation was built from."""

from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from eyehand.bags.decoding import deserialize
from eyehand_core.paths import package_share


def type_name(kind: type) -> str:
    """Return a message class's ROS name, such as `sensor_msgs/msg/JointState`."""
    package, folder, *_ = kind.__module__.split(".")
    return f"{package}/{folder}/{kind.__name__}"


class Definitions:
    """A `rosbags` type store that is filled as types are needed."""

    def __init__(self) -> None:
        self.store = get_typestore(Stores.EMPTY)
        self._padded_by_rclpy: set[str] = set()
        """The types that hold, at any depth, a list of 64-bit numbers, which may be empty."""

    def trimmed(self, name: str, serialized: bytes) -> bytes:
        """Cut off the unset bytes that rclpy appends for empty lists, which some readers refuse."""
        if name not in self._padded_by_rclpy:
            return serialized
        _, size = deserialize(self.store, name, serialized)
        return serialized[:size]

    def load(self, name: str) -> None:
        """Register a type and all that it contains."""
        if name in self.store.fielddefs:
            return
        package, _, inside = name.partition("/")
        text = (package_share(package) / f"{inside}.msg").read_text(encoding="utf-8")
        definition = get_types_from_msg(text, name)
        fields: Any = definition[name][1]
        for _, (category, details) in fields:
            is_list = category in (Nodetype.ARRAY, Nodetype.SEQUENCE)
            item_category, item_type = details[0] if is_list else (category, details)
            if item_category == Nodetype.NAME:
                self.load(item_type)
                padded = item_type in self._padded_by_rclpy
            else:
                primitive, _ = item_type
                padded = category == Nodetype.SEQUENCE and primitive.endswith("64")
            if padded:
                self._padded_by_rclpy.add(name)
        self.store.register(definition)
