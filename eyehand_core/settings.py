"""Frozen dataclasses from YAML or ROS parameters, checked before anything uses them.

Fields may be numbers, booleans, strings, literals, tuples, dictionaries and other such dataclasses.
A `ValueError` from `__post_init__` is reported like any other bad value.
"""

import dataclasses
import math
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import yaml

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.files import MEGABYTE, open_text

Positive = Annotated[float, msgspec.Meta(gt=0)]
NonNegative = Annotated[float, msgspec.Meta(ge=0)]
Fraction = Annotated[float, msgspec.Meta(gt=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=0)]
Vector3 = tuple[float, float, float]

MOST_NESTING = 20
MOST_VALUES = 100_000

T = TypeVar("T")


def within(low: float, high: float, unit: str = "") -> msgspec.Meta:
    """Return the plausible range and the unit of a setting, to annotate its type with."""
    return msgspec.Meta(ge=low, le=high, extra={"unit": unit})


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML mapping of at most 1 MB; an empty file is an empty mapping."""
    with open_text(path, MEGABYTE) as file:
        text = file.read()
    try:
        _check_shape(path, yaml.compose(text, yaml.SafeLoader))
        content = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: {error.problem}") from None
    except RecursionError:
        raise InputError(f"{path}: nested deeper than {MOST_NESTING} levels") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: expected lines of `name: value`")
    return content or {}


def _check_shape(path: Path, root: yaml.Node | None) -> None:
    """Refuse repeated keys, which YAML would drop silently, and aliases that multiply."""
    pending = [(root, 0)]
    for _ in range(MOST_VALUES):
        if not pending:
            return
        node, depth = pending.pop()
        if depth > MOST_NESTING:
            raise RecursionError
        if isinstance(node, yaml.SequenceNode):
            pending += [(item, depth + 1) for item in node.value]
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                name = key.value if isinstance(key, yaml.ScalarNode) else id(key)
                if name in seen:
                    line = key.start_mark.line + 1
                    raise InputError(f"{path}, line {line}: {name!r} is given twice")
                seen.add(name)
                pending.append((value, depth + 1))
    raise InputError(f"{path}: more than {MOST_VALUES} values")


def parse(kind: type[T], values: Any, source: object) -> T:
    """Build the dataclass `kind` from nested `values`; `source` starts any message."""
    try:
        _check(kind, values, "")
        return msgspec.convert(values, kind, strict=False)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        where = f"{place.strip('.`')}: " if place else ""
        raise InputError(f"{source}: {where}{cause.replace('`', '')}") from None


def _check(kind: Any, value: Any, place: str) -> None:
    """Find the innermost bad name or value, so that the message can quote it."""
    arguments = typing.get_args(kind)
    if type(None) in arguments and value is not None:
        kind = arguments[0] if len(arguments) == 2 else kind
        arguments = typing.get_args(kind)
    prefix = f"{place}." if place else ""
    if dataclasses.is_dataclass(kind) and isinstance(value, Mapping):
        hints = typing.get_type_hints(kind, include_extras=True)
        for name, item in value.items():
            if name not in hints:
                valid = [prefix + hint for hint in hints]
                raise InputError(unknown_name("setting", f"{prefix}{name}", valid))
            _check(hints[name], item, prefix + name)
    elif typing.get_origin(kind) is dict and isinstance(value, Mapping):
        for name, item in value.items():
            _check(arguments[1], item, f"{prefix}{name}")
    elif arguments[1:] == (...,) and isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _check(arguments[0], item, f"{place}[{index}]")
    else:
        _check_value(kind, value, place)


def _check_value(kind: Any, value: Any, place: str) -> None:
    quoted = f"{place or 'the content'} is {repr(value)[:60]}"
    try:
        converted = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).partition(" - at ")[0].replace("`", "")
        if typing.get_origin(kind) is typing.Literal:
            cause = "expected one of " + ", ".join(map(str, typing.get_args(kind)))
        if (" >= " in cause or " <= " in cause) and (allowed := _allowed_range(kind)):
            cause = f"expected {allowed}"
        raise InputError(f"{quoted}: {cause[0].lower()}{cause[1:]}") from None
    items = converted if isinstance(converted, tuple) else (converted,)
    if any(isinstance(item, float) and not math.isfinite(item) for item in items):
        raise InputError(f"{quoted}: expected a finite number")


def _allowed_range(kind: Any) -> str:
    """Return what `within` says of a type, or of a tuple's items if they are all alike."""
    items = typing.get_args(kind)
    if typing.get_origin(kind) is tuple and all(item in (items[0], ...) for item in items):
        kind = items[0]
    for meta in getattr(kind, "__metadata__", ()):
        if meta.extra:
            return f"{meta.ge:g} to {meta.le:g} {meta.extra['unit']}".strip()
    return ""


def flatten(values: Any, prefix: str = "") -> dict[str, Any]:
    """Turn a dataclass or nested mappings into ROS's dotted names, with lists for tuples."""
    if dataclasses.is_dataclass(values) and not isinstance(values, type):
        values = dataclasses.asdict(values)
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[f"{prefix}{name}"] = list(value) if isinstance(value, tuple) else value
    return flat


def parse_flat(kind: type[T], flat: Mapping[str, Any], source: object) -> T:
    """Build `kind` from dotted names. What they leave out keeps its default, at every level."""
    nested: dict[str, Any] = {}
    defaults = {name: value for name, value in flatten(kind()).items() if value is not None}
    for dotted, value in (defaults | dict(flat)).items():
        *groups, name = dotted.split(".")
        level = nested
        for group in groups:
            if not isinstance(level.get(group), dict):
                level[group] = {}
            level = level[group]
        level[name] = value
    return parse(kind, nested, source)
