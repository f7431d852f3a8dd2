"""Every use of how rosidl lays out a generated message, which may change in any release."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

NUMBERS = {"double", "float"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}

Copier = Callable[[Any], Any]


def copy_message(message: Any) -> Any:
    """Return what serializing and deserializing would, at a twentieth of the cost."""
    return _copier(message.__class__)(message)


def layout_of(kind: Any) -> tuple[dict[str, str], list[tuple[str, Any]]]:
    """Return the type of the field in each slot, and what a new message has in its other slots."""
    fields = {f"_{name}": text for name, text in kind.get_fields_and_field_types().items()}
    new = kind()
    return fields, [(slot, getattr(new, slot)) for slot in kind.__slots__ if slot not in fields]


@functools.cache
def _copier(kind: Any) -> Copier:
    """Write out a function with a line for each slot, as `dataclasses` does for its methods."""
    field_types, _ = layout_of(kind)
    lines = ["def copy(message):", "result = new(kind)"]
    for slot in kind.__slots__:
        lines.append(f"value = message.{slot}")
        lines.append(f"result.{slot} = {_copy_of_value(field_types.get(slot, ''))}")
    lines.append("return result")
    names = {"new": object.__new__, "kind": kind, "copier": _copier, "float32": np.float32}
    exec("\n    ".join(lines), names)
    copy: Copier = names["copy"]
    return copy


def _copy_of_value(field_type: str) -> str:
    """Return the expression for a type such as `double[9]`, `sequence<string>` or `pkg/Name`."""
    is_sequence = field_type.startswith("sequence<")
    if not (is_sequence or field_type.endswith("]")):
        if "/" in field_type:
            return "copier(type(value))(value)"
        return {"double": "float(value)", "float": "float(float32(value))"}.get(field_type, "value")
    element = field_type.removeprefix("sequence<").split("[")[0].split(",")[0].removesuffix(">")
    if "/" in element:
        return "[copier(type(each))(each) for each in value]"
    if element not in NUMBERS:
        return "list(value)"
    return "value[:]" if is_sequence else "value.copy()"
