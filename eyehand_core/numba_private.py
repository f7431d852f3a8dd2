"""Every use of Numba's events, which it keeps in its core and so may change in any release."""

from collections.abc import Callable
from typing import Any

from numba.core import event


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
