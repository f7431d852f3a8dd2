"""Every use of how rosidl lays out a generated message, which may change in any release."""

import functools
import importlib
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

NUMBERS = {"double", "float"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}

Copier = Callable[[Any], Any]


def copy_message(message: Any) -> Any:
    """Return what serializing and deserializing would, at a twentieth of the cost."""
    return copier_of(message.__class__)(message)


def new_message(kind: Any) -> Any:
    """Return what `kind()` would, at a tenth of the cost."""
    return copy_message(_prototype(kind))


@functools.cache
def _prototype(kind: Any) -> Any:
    return kind()


def layout_of(kind: Any) -> tuple[dict[str, str], list[tuple[str, Any]]]:
    """Return the type of the field in each slot, and what a new message has in its other slots."""
    fields = {f"_{name}": text for name, text in kind.get_fields_and_field_types().items()}
    new = kind()
    return fields, [(slot, getattr(new, slot)) for slot in kind.__slots__ if slot not in fields]


def message_type(field_type: str) -> Any:
    """Return the class that a type such as `std_msgs/Header` names; None unless it is a message."""
    package, _, name = field_type.partition("/")
    if not name.isidentifier():
        return None
    return getattr(importlib.import_module(f"{package}.msg"), name, None)


@functools.cache
def expose_slots(kind: Any) -> None:
    """Let the fields of a message type, and of those within it, be read without a Python call.

    Each field is a property around a slot, and a tick makes some 700 such calls. Where the setter
    converts nothing, the slot itself takes the property's place. The checks that
    `ROS_PYTHON_CHECK_FIELDS=1` asks for are in those setters, so with them the type is left alone.
    """
    is_generated = "_check_fields" in vars(kind)  # A subclass is left alone too.
    if not is_generated or kind()._check_fields:
        return
    for name, field_type in kind.get_fields_and_field_types().items():
        element = _element_of(field_type)
        if element == field_type:
            setattr(kind, name, vars(kind)[f"_{name}"])
        else:
            setattr(kind, name, vars(kind)[name].getter(operator.attrgetter(f"_{name}")))
        if within := message_type(element):
            expose_slots(within)


def _element_of(field_type: str) -> str:
    """Return the type of an array's or a sequence's elements, or any other type as it is."""
    if field_type.startswith("sequence<"):
        return field_type.removeprefix("sequence<").split(",")[0].removesuffix(">")
    return field_type.split("[", maxsplit=1)[0]


@functools.cache
def copier_of(kind: Any) -> Copier:
    """Return a type's `copy_message`, written out slot by slot, as `dataclasses` would."""
    names: dict[str, Any] = {"new": object.__new__, "copier": copier_of, "float32": np.float32}
    lines = ["def copy(message):", *_copying_lines(kind, "message", "result", names)]
    exec("\n    ".join([*lines, "return result"]), names)
    copy: Copier = names["copy"]
    return copy


def _copying_lines(kind: Any, source: str, target: str, names: dict[str, Any]) -> list[str]:
    """Return the lines that copy a message and those within it. Their types go into `names`."""
    names[f"{target}_kind"] = kind
    field_types, _ = layout_of(kind)
    lines = [f"{target} = new({target}_kind)"]
    for slot in kind.__slots__:
        field_type = field_types.get(slot, "")
        if within := message_type(field_type):
            lines.append(f"{source}{slot} = {source}.{slot}")
            lines += _copying_lines(within, source + slot, target + slot, names)
            lines.append(f"{target}.{slot} = {target}{slot}")
        else:
            lines.append(f"{target}.{slot} = {_copy_of(f'{source}.{slot}', field_type)}")
    return lines


def _copy_of(value: str, field_type: str) -> str:
    """Return the expression for a type such as `double[9]`, `sequence<string>` or `pkg/Name`."""
    element = _element_of(field_type)
    if element == field_type:
        if "/" in field_type:
            return f"copier(type({value}))({value})"
        rounded = {"double": f"float({value})", "float": f"float(float32({value}))"}
        return rounded.get(field_type, value)
    if "/" in element:
        return f"[copier(type(each))(each) for each in {value}]"
    if element not in NUMBERS:
        return f"list({value})"
    return f"{value}[:]" if field_type.startswith("sequence<") else f"{value}.copy()"
