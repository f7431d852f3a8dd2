"""Keeps the import paths and names of earlier releases working, from the table in `table.py`.

Importing this package installs the import hook, and every package of eyehand does so first.
"""

import importlib
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from eyehand_core.compatibility.table import MOVED


def _old_names_by_module() -> dict[str, dict[str, str]]:
    """Return, for each of today's modules, its former names and where each has gone."""
    old_names: dict[str, dict[str, str]] = defaultdict(dict)
    for old, new in MOVED.items():
        module, _, name = old.partition(":")
        if name:
            old_names[MOVED.get(module, module)][name] = new
    return dict(old_names)


_OLD_NAMES = _old_names_by_module()


def _resolve(module: str, name: str) -> Any:
    if name not in _OLD_NAMES[module]:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    new_module, _, new_name = _OLD_NAMES[module][name].partition(":")
    return getattr(importlib.import_module(new_module), new_name)


class _MovedModuleLoader(Loader):
    """Gives today's module for an old path."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])


class _OldNamesLoader(SourceFileLoader):
    """Loads a module as usual, and lets it answer to its former names too."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_resolve, module.__name__)


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MOVED:
            return ModuleSpec(name, _MovedModuleLoader())
        if name not in _OLD_NAMES:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin:
            spec.loader = _OldNamesLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
