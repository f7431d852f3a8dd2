"""Message definitions for a bag, from the `.msg` files that this installation was built from."""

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
        self._overestimated: set[str] = set()

    def trimmed(self, name: str, serialized: bytes) -> bytes:
        """Cut off the unset bytes that rclpy appends for empty lists, which some readers refuse."""
        if name not in self._overestimated:
            return serialized
        return serialized[: deserialize(self.store, name, serialized)[1]]

    def load(self, name: str) -> None:
        """Register a type and all that it contains."""
        if name in self.store.fielddefs:
            return
        package, _, inside = name.partition("/")
        text = (package_share(package) / f"{inside}.msg").read_text(encoding="utf-8")
        definition = get_types_from_msg(text, name)
        _, fields = definition[name]
        for _, field in fields:
            is_list = field[0] == Nodetype.ARRAY or field[0] == Nodetype.SEQUENCE
            element = field[1][0] if is_list else field
            if element[0] == Nodetype.NAME:
                self.load(str(element[1]))
            wide = field[0] == Nodetype.SEQUENCE and str(element[1][0]).endswith("64")
            if wide or element[1] in self._overestimated:
                self._overestimated.add(name)
        self.store.register(definition)
