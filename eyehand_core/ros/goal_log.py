"""An action's traffic on plain topics, since a bag holds neither services nor hidden topics."""

import importlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from std_msgs.msg import String

from eyehand_core.ros.base import Node

GOALS = "/goals"
PROGRESS = "/progress"


class GoalLog:
    """Publishes JSON with the action's `type`, an `event`, and the `fields` of its message.

    What a client asks goes to `<action>/goals`, and what it is told to `<action>/progress`.
    """

    def __init__(self, node: Node[Any], kind: type, action: str) -> None:
        self.has_seen_a_cancel = False
        self._type = kind.__name__
        self._goals = node.advertise(String, action + GOALS)
        self._progress = node.advertise(String, action + PROGRESS)

    def started(self, request: Any) -> None:
        """Note a goal that is about to be served."""
        self._goals.publish(self._entry("goal", fields=to_plain(request)))

    def cancelled(self) -> None:
        """Note a client's wish to cancel."""
        self.has_seen_a_cancel = True
        self._goals.publish(self._entry("cancel"))

    def feedback(self, message: Any) -> None:
        """Note feedback."""
        self._progress.publish(self._entry("feedback", fields=to_plain(message)))

    def ended(self, result: Any) -> None:
        """Note a goal's result."""
        self._progress.publish(self._entry("result", fields=to_plain(result)))

    def _entry(self, event: str, **rest: object) -> String:
        return String(data=json.dumps({"type": self._type, "event": event, **rest}))


def to_plain(value: Any) -> Any:
    """Return a message as dictionaries, lists, numbers and strings."""
    if hasattr(value, "get_fields_and_field_types"):
        return {name: to_plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    return value if isinstance(value, str) else np.asarray(value).tolist()


def from_plain(kind: Any, fields: Mapping[str, Any]) -> Any:
    """Return the message that `to_plain` made `fields` from."""
    message = kind()
    for name, slot in zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True):
        if name in fields:
            setattr(message, name, _from_plain(getattr(slot, "value_type", slot), fields[name]))
    return message


def _from_plain(slot: Any, value: Any) -> Any:
    if isinstance(value, list):
        return [_from_plain(slot, item) for item in value]
    if isinstance(value, Mapping):
        module = importlib.import_module(".".join(slot.namespaces))
        return from_plain(getattr(module, slot.name), value)
    return value
