"""Numba's `njit`, with a cache that notices a change in another module.

Numba compiles the functions and constants that a function uses into it, but checks only that
function's own file. After an upgrade it would go on running the old physics.
"""

import functools
import hashlib
import inspect
import sys
from pathlib import Path
from types import ModuleType

from numba import njit as njit  # noqa: PLC0414, TID251
from numba.extending import is_jitted

from eyehand_core.numba_private import NO_REFERENCE_COUNTS, stamp_caches

PACKAGES = ("balance_control", "eyehand_core", "eyehand_sim", "paddle_mpc", "stereo_vision")

in_place = functools.partial(njit, cache=True, **NO_REFERENCE_COUNTS)
"""`njit` for a function that makes no array, calls none that returns one, and returns none.

It does without Numba's reference counts, which cost more than the arithmetic in a short loop.
"""


@functools.cache
def source_digest(module: ModuleType) -> str:
    """Return a digest of a module, its imported constants, and the compiled code that it uses."""
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    for name, value in list(vars(module).items()):
        if name.isupper() and _is_numbers(value):
            digest.update(repr(value).encode())
        elif (origin := _origin_of(value)) not in (None, module):
            digest.update(source_digest(origin).encode())
    return digest.hexdigest()


def _is_numbers(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_numbers, value))
    return isinstance(value, int | float | slice)


def _origin_of(value: object) -> ModuleType | None:
    """Return our module that a value is, or whose compiled function it is."""
    if is_jitted(value):
        value = sys.modules[value.__module__]
    if not isinstance(value, ModuleType) or hasattr(value, "__path__"):
        return None
    return value if _is_ours(value.__name__) else None


def _is_ours(module_name: str) -> bool:
    return module_name.partition(".")[0] in PACKAGES


def _stamp(module_name: str) -> str | None:
    return source_digest(sys.modules[module_name]) if _is_ours(module_name) else None


stamp_caches(_stamp)
