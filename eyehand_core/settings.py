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
LARGEST_INTEGER = 2**63 - 1  # that a ROS parameter holds
_LONGEST_QUOTE = 60  # characters

T = TypeVar("T")


class _Loader(yaml.CSafeLoader):
    """Reads `050` as 50, as people and YAML 1.2 do. YAML 1.1 takes it for octal."""

    def construct_yaml_int(self, node: yaml.ScalarNode) -> int:
        if node.value.lstrip("+-").isdecimal():
            return int(node.value)
        return int(super().construct_yaml_int(node))


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_yaml_int)


def within(low: float, high: float, unit: str = "") -> msgspec.Meta:
    """Return the plausible range and the unit of a setting, to annotate its type with."""
    return msgspec.Meta(ge=low, le=high, extra={"unit": unit})


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML mapping of at most 1 MB; an empty file is an empty mapping."""
    content = read_yaml_document(path)
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: expected lines of `name: value`")
    return content or {}


def read_yaml_document(path: Path) -> Any:
    """Read whatever a YAML file of at most 1 MB holds."""
    with open_text(path, MEGABYTE) as file:
        text = file.read()
    try:
        _check_size(path, text)
        _check_keys_and_aliases(path, yaml.compose(text, yaml.CSafeLoader))
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_syntax_problem(path, text, error)) from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None


def _syntax_problem(path: Path, text: str, error: yaml.MarkedYAMLError) -> str:
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and has a limit of its own.
        return f"{path}: nested deeper than {MOST_NESTING} levels"
    lines = text.splitlines()
    if error.problem_mark is None or not lines:
        return f"{path}: {error.problem}"
    number = min(error.problem_mark.line + 1, len(lines))  # The text's end counts as a new line.
    for earlier, line in enumerate(lines[:number], start=1):
        if "\N{NO-BREAK SPACE}" in line.partition("#")[0]:
            return f"{path}, line {earlier}: a no-break space; type a plain one in its place"
    return f"{path}, line {number}: {error.problem}, in {lines[number - 1][:_LONGEST_QUOTE]!r}"


def _check_limits(path: Path, values: int, depth: int) -> None:
    if values > MOST_VALUES:
        raise InputError(f"{path}: more than {MOST_VALUES} values")
    if depth > MOST_NESTING:
        raise InputError(f"{path}: nested deeper than {MOST_NESTING} levels")


def _check_size(path: Path, text: str) -> None:
    """Refuse too many or too deeply nested values as the parser meets them, and build nothing."""
    values = 0
    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        values += isinstance(event, yaml.NodeEvent)
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        _check_limits(path, values, depth)


def _check_keys_and_aliases(path: Path, root: yaml.Node | None) -> None:
    """Refuse repeated keys, which YAML would drop silently, and aliases that multiply."""
    values = 0
    pending = [(root, 0)]
    while pending:
        node, depth = pending.pop()
        children = []
        if isinstance(node, yaml.SequenceNode):
            children = node.value
        elif isinstance(node, yaml.MappingNode):
            _check_unique(path, [key for key, _ in node.value])
            children = [value for _, value in node.value]
        values += len(children)
        _check_limits(path, values, depth)
        pending += [(child, depth + 1) for child in children]


def _check_unique(path: Path, keys: list[yaml.Node]) -> None:
    seen = set()
    for key in keys:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                line = key.start_mark.line + 1
                raise InputError(f"{path}, line {line}: {key.value!r} is given twice")
            seen.add(key.value)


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
    if value is not None:
        kind = _without_none(kind)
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
        _, item_kind = arguments
        for name, item in value.items():
            _check(item_kind, item, f"{prefix}{name}")
    elif ... in arguments and isinstance(value, list | tuple):
        item_kind, _ = arguments
        for index, item in enumerate(value):
            _check(item_kind, item, f"{place}[{index}]")
    else:
        _check_value(kind, value, place)


def _without_none(kind: Any) -> Any:
    """Return `X` for `X | None`, and any other type as it is."""
    arguments = typing.get_args(kind)
    others = [argument for argument in arguments if argument is not type(None)]
    return others[0] if len(arguments) == 2 and len(others) == 1 else kind


def _check_value(kind: Any, value: Any, place: str) -> None:
    quoted = f"{place or 'the content'} is {repr(value)[:_LONGEST_QUOTE]}"
    try:
        converted = msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{quoted}: {_expectation(kind, error)}") from None
    except OverflowError:
        raise InputError(f"{quoted}: expected a finite number") from None
    for item in converted if isinstance(converted, tuple) else (converted,):
        if isinstance(item, float) and not math.isfinite(item):
            raise InputError(f"{quoted}: expected a finite number")
        if isinstance(item, int) and abs(item) > LARGEST_INTEGER:
            raise InputError(f"{quoted}: expected a whole number below 2^63")


def _expectation(kind: Any, error: msgspec.ValidationError) -> str:
    """Say what a refused value should have been."""
    if typing.get_origin(kind) is typing.Literal:
        return "expected one of " + ", ".join(map(str, typing.get_args(kind)))
    cause = str(error).partition(" - at ")[0].replace("`", "")
    allowed = _allowed_range(kind)
    if allowed and (" >= " in cause or " <= " in cause):
        return f"expected {allowed}"
    return cause[0].lower() + cause[1:]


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
