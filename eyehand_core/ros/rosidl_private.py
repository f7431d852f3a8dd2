"""Every use of how rosidl lays out a generated message, which may change in any release."""

import functools
from collections.abc import Callable
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np

NUMBERS = {"double", "float"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}

Copier = Callable[[Any], Any]


def copy_message(message: Any) -> Any:
    """Return what serializing and deserializing would, at a tenth of the cost."""
    kind: Any = type(message)
    copy = object.__new__(kind)
    for slot, copier in _copiers(kind):
        value = getattr(message, slot)
        setattr(copy, slot, copier(value) if copier else value)
    return copy


def layout_of(kind: Any) -> tuple[dict[str, str], list[tuple[str, Any]]]:
    """Return the type of the field in each slot, and what a new message has in its other slots."""
    fields = {f"_{name}": text for name, text in kind.get_fields_and_field_types().items()}
    new = kind()
    return fields, [(slot, getattr(new, slot)) for slot in kind.__slots__ if slot not in fields]


@functools.cache
def _copiers(kind: Any) -> list[tuple[str, Copier | None]]:
    """Return each slot, and what copies its value; None if that cannot change."""
    field_types, _ = layout_of(kind)
    return [(slot, _copier(field_types.get(slot, ""))) for slot in kind.__slots__]


def _copier(field_type: str) -> Copier | None:
    """Take a type as `double`, `double[9]`, `sequence<string>` or `std_msgs/Header`."""
    is_sequence = field_type.startswith("sequence<")
    if not (is_sequence or field_type.endswith("]")):
        if "/" in field_type:
            return copy_message
        return {"double": float, "float": _single_precision}.get(field_type)
    element = field_type.removeprefix("sequence<").split("[")[0].split(",")[0].removesuffix(">")
    if "/" in element:
        return _copy_messages
    if element not in NUMBERS:
        return list
    return itemgetter(slice(None)) if is_sequence else methodcaller("copy")


def _copy_messages(messages: list[Any]) -> list[Any]:
    return [copy_message(message) for message in messages]


def _single_precision(value: float) -> float:
    return float(np.float32(value))
