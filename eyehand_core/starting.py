"""Starting a process quickly, and saying why when that cannot be."""

import ctypes
import functools
import gc
import inspect
import sys

# Each message is many small objects; by default the collector would run on every tick.
YOUNG_OBJECTS = 20_000
# The C library hands freed blocks of a frame's size back to the kernel. The next frame then takes a
# page fault for each 4 kB, a millisecond in all. With these options of `mallopt` it keeps them.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
KEPT_BYTES = 32 * 2**20
COMPILING = "compiling for the first use, which can take a few minutes (see `eyehand compile`)"


def begin_start_up(*, uses_numba: bool = True) -> None:
    """Stop the garbage collector, which would only slow the imports, and announce any compiling."""
    gc.disable()
    if uses_numba:
        from eyehand_core.numba_private import on_compiling

        on_compiling(_announce_compiling)


def end_start_up(*, in_real_time: bool = True) -> None:
    """Let the collector run, but never through all that is loaded, which takes many ticks."""
    if in_real_time:
        # rclpy looks up who logs a line. The first look-up indexes every module, for several ticks.
        inspect.getmodule(inspect.currentframe())
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, KEPT_BYTES)
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    gc.enable()


@functools.cache
def _announce_compiling() -> None:
    print(COMPILING, file=sys.stderr, flush=True)  # noqa: T201
