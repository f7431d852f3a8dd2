"""Loading a user's own module, and the class in it that follows one of our protocols.

A reference is a module (`mylab.predictor`) or a file (`lab/predictor.py`), optionally followed by
`:Class`. Loading one runs its code, as any import does.
"""

import importlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from eyehand_core.errors import InputError, unknown_name


def load_implementation(reference: str, protocol: type) -> type[Any]:
    """Return the class that `reference` names, which must have every method of `protocol`."""
    methods = protocol_methods(protocol)

    def missing(kind: type) -> list[str]:
        return [name for name in methods if not callable(getattr(kind, name, None))]

    classes = [kind for kind in load_classes(reference) if kind is not protocol]
    if not classes:
        raise InputError(f"{reference} defines no class; it needs one with {', '.join(methods)}")
    nearest = min(classes, key=lambda kind: len(missing(kind)))
    if missing(nearest):
        raise InputError(
            f"{reference}: {nearest.__name__} lacks the method {', '.join(missing(nearest))} "
            f"that a {protocol.__name__} has"
        )
    return only_class(reference, classes, lambda kind: not missing(kind))


def protocol_methods(protocol: type) -> list[str]:
    """Return the names of a protocol's public methods."""
    functions = inspect.getmembers(protocol, inspect.isfunction)
    return [name for name, _ in functions if not name.startswith("_")]


def only_class(reference: str, classes: list[type], fits: Callable[[type], bool]) -> type[Any]:
    """Return the one class that fits, of which there is at least one."""
    fitting = [kind for kind in classes if fits(kind)]
    if len(fitting) > 1:
        names = [kind.__name__ for kind in fitting]
        raise InputError(
            f"{reference} has several classes that fit ({', '.join(names)}); "
            f"name one, as in {reference}:{names[0]}"
        )
    return fitting[0]


def load_classes(reference: str) -> list[type]:
    """Return the class that `reference` names, or else all that its module defines."""
    location, _, class_name = reference.partition(":")
    module = load_module(location)
    classes = dict(inspect.getmembers(module, inspect.isclass))
    if not class_name:
        return [kind for kind in classes.values() if kind.__module__ == module.__name__]
    if class_name not in classes:
        raise InputError(f"{location}: {unknown_name('class', class_name, classes)}")
    return [classes[class_name]]


def load_module(location: str) -> ModuleType:
    """Import an installed module, a module in the current folder, or a `.py` file."""
    is_file = location.endswith(".py")
    if is_file and not Path(location).is_file():
        raise InputError(f"{location}: no such file")
    if not is_file and not all(part.isidentifier() for part in location.split(".")):
        raise InputError(f"{location!r} is neither a module's name nor a .py file")
    # Last on the path, so that a user's file cannot hide an installed package.
    folder = Path(location).resolve().parent if is_file else Path.cwd()
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        return _import_file(Path(location)) if is_file else importlib.import_module(location)
    except Exception as error:  # noqa: BLE001 (A user's module may raise anything.)
        if isinstance(error, ModuleNotFoundError) and f"{location}.".startswith(f"{error.name}."):
            raise InputError(f"no module {location!r}, installed or in {folder}") from None
        raise InputError(f"{location} cannot be imported: {describe_exception(error)}") from None


def describe_exception(error: BaseException, reference: str = "") -> str:
    """Return one line with an exception's type, its text and its place.

    The place is the innermost line in the module that `reference` names, or else in any module.
    """
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    if isinstance(error, SyntaxError) or not frames:
        return text
    own_file = reference and load_module(reference.partition(":")[0]).__file__
    own_frames = [frame for frame in frames if frame.filename == own_file]
    innermost = (own_frames or frames)[-1]
    return f"{text} ({innermost.filename}, line {innermost.lineno})"


def _import_file(path: Path) -> ModuleType:
    name = str(path.resolve().with_suffix(""))  # Unique, and the name of no installed module.
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path.resolve())
        assert spec is not None
        assert spec.loader is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
