"""One node's parameters, built up from several sources so that an error names the right one."""

from collections.abc import Mapping
from typing import Any

from eyehand_core.errors import InputError
from eyehand_core.settings import flatten, parse_flat


class ParameterLayers:
    """Each layer overrides those before it, and is checked as it is added."""

    def __init__(self, node: str, kind: type) -> None:
        self._node = node
        self._kind = kind
        self.names = list(flatten(kind()))
        self.values: dict[str, Any] = {}

    def known_of(self, layer: Mapping[str, Any]) -> dict[str, Any]:
        """Return those of a layer's parameters that the node has."""
        return {name: value for name, value in layer.items() if name in self.names}

    def add(self, source: object, layer: Mapping[str, Any]) -> None:
        """Add what a file or the graph sets."""
        fault = self._fault(layer)
        if fault:
            raise InputError(f"{source}: {self._node}: {fault}")
        self.values |= layer

    def add_typed(self, layer: Mapping[str, Any], typed_as: Mapping[str, str]) -> None:
        """Add what the user typed. An error names a parameter by its entry in `typed_as`."""
        fault = self._fault(layer)
        if not fault:
            self.values |= layer
            return
        for name in layer:
            others = {other: value for other, value in layer.items() if other != name}
            if self._fault(others) == fault:
                continue
            if fault.startswith(f"{name} is "):
                raise InputError(typed_as[name] + fault.removeprefix(name))
            raise InputError(f"{typed_as[name]}: {fault}")
        raise InputError(f"{', '.join(typed_as.values())}: {fault}")

    def result(self) -> dict[str, Any]:
        """Return every parameter that has a value, with the defaults, in its field's type."""
        values = flatten(parse_flat(self._kind, self.values, self._node))
        return {name: value for name, value in values.items() if value is not None}

    def _fault(self, layer: Mapping[str, Any]) -> str:
        """Return what would be wrong with this layer on top, or nothing."""
        if not layer:
            return ""
        try:
            parse_flat(self._kind, self.values | dict(layer), self._node)
        except InputError as error:
            return str(error).removeprefix(f"{self._node}: ")
        return ""
