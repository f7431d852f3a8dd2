"""Every use of Numba's events, caches and private options, which may change in any release."""

from collections.abc import Callable
from typing import Any

from numba.core import caching, event

NO_REFERENCE_COUNTS = {"_nrt": False}
"""An option of `njit` for a function that allocates nothing: its arrays are not counted."""


class _Listener(event.Listener):
    def __init__(self, callback: Callable[[], None]) -> None:
        self._callback = callback

    def on_start(self, _event: Any) -> None:
        self._callback()

    def on_end(self, _event: Any) -> None:
        pass


def on_compiling(callback: Callable[[], None]) -> None:
    """Call back whenever Numba starts to compile a function that is not in its cache."""
    event.register("numba:compile", _Listener(callback))


def stamp_caches(stamp_of: Callable[[str], str | None]) -> None:
    """Keep a function's cached code only while its module has the same stamp, if it has any."""
    locators = caching.CacheImpl._locator_classes
    stock = list(locators)

    class StampedLocator:
        @staticmethod
        def from_function(function: Any, path: str) -> Any:
            stamp = stamp_of(function.__module__ or "")
            if stamp is None:
                return None
            locator = next(filter(None, (each.from_function(function, path) for each in stock)))
            locator.get_source_stamp = lambda: stamp
            return locator

    locators.insert(0, StampedLocator)
