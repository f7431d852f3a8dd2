"""Starting a process quickly, and saying why when that cannot be."""

import functools
import gc
import inspect
import sys

# Each message is many small objects; by default the collector would run on every tick.
YOUNG_OBJECTS = 20_000
COMPILING = "compiling for the first use, which can take a few minutes (see `eyehand compile`)"


def begin_start_up(*, uses_numba: bool = True) -> None:
    """Stop the garbage collector, which would only slow the imports, and announce any compiling."""
    gc.disable()
    if uses_numba:
        from eyehand_core.numba_private import on_compiling

        on_compiling(_announce_compiling)


def end_start_up(*, in_real_time: bool = True) -> None:
    """Let the collector run, but never through all that is loaded, which takes many ticks."""
    # rclpy looks up who logs a line. The first look-up indexes every module, for several ticks.
    if in_real_time:
        inspect.getmodule(inspect.currentframe())
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    gc.enable()


@functools.cache
def _announce_compiling() -> None:
    print(COMPILING, file=sys.stderr, flush=True)  # noqa: T201
