"""What a settings dataclass says of each of its fields: meaning, default, unit and range."""

import ast
import dataclasses
import functools
import inspect
import itertools
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec


@dataclass(frozen=True)
class Range:
    """The closed interval that `settings.within` gives a number."""

    low: float
    high: float
    unit: str

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g} {self.unit}".strip()


@dataclass(frozen=True)
class ParameterInfo:
    """One parameter, under ROS's dotted name."""

    name: str
    default: Any
    description: str
    """The docstring after the field, on one line."""
    ranges: tuple[Range | None, ...]
    """One for a number, or for each item of a tuple unless they are alike. None if it has none."""
    choices: tuple[str, ...]

    @property
    def allowed(self) -> str:
        """The ranges with their units, or the choices, in words."""
        return "; ".join(str(each) for each in self.ranges if each) or ", ".join(self.choices)


def describe_parameters(defaults: Any, prefix: str = "") -> Iterator[ParameterInfo]:
    """Describe each field of a settings dataclass's instance, and of those nested in it."""
    kind = type(defaults)
    hints = typing.get_type_hints(kind, include_extras=True)
    docstrings: dict[str, str] = {}
    for base in filter(dataclasses.is_dataclass, reversed(kind.__mro__)):
        docstrings |= _field_docstrings(base)
    for field in dataclasses.fields(kind):
        default = getattr(defaults, field.name)
        if dataclasses.is_dataclass(default):
            yield from describe_parameters(default, f"{prefix}{field.name}.")
            continue
        ranges = tuple(_ranges(hints[field.name]))
        yield ParameterInfo(
            name=prefix + field.name,
            default=default,
            description=docstrings.get(field.name, ""),
            ranges=ranges[:1] if len(set(ranges)) == 1 else ranges,
            choices=tuple(_choices(hints[field.name])),
        )


def is_within(name: str, groups: tuple[str, ...]) -> bool:
    """Return whether a dotted name is one of `groups`, or lies in one."""
    return any(name == group or name.startswith(f"{group}.") for group in groups)


def _ranges(hint: Any) -> Iterator[Range | None]:
    """Yield the range of each number in a type."""
    if typing.get_origin(hint) is Annotated:
        for meta in hint.__metadata__:
            if isinstance(meta, msgspec.Meta) and meta.extra:
                assert meta.ge is not None
                assert meta.le is not None
                yield Range(meta.ge, meta.le, meta.extra["unit"])
                return
        yield from _ranges(hint.__origin__)
    elif hint in (int, float):
        yield None
    else:
        for argument in typing.get_args(hint):
            yield from _ranges(argument)


def _choices(hint: Any) -> Iterator[str]:
    for argument in typing.get_args(hint):
        if typing.get_origin(hint) is Literal:
            yield str(argument) or '""'
        else:
            yield from _choices(argument)


@functools.cache
def _field_docstrings(kind: type) -> dict[str, str]:
    """Python drops the string after a field, so it is read from the source."""
    try:
        source = inspect.getsource(kind)
    except (OSError, TypeError):  # The class was made in a notebook or at a prompt.
        return {}
    definition = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    body = next(node.body for node in ast.walk(definition) if isinstance(node, ast.ClassDef))
    docstrings = {}
    for statement, following in itertools.pairwise(body):
        match statement, following:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                docstrings[name] = " ".join(text.split())
    return docstrings
