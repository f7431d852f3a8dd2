"""Between stamps and seconds. A node that needs no more than this is spared Numba's memory."""

from typing import Any

from builtin_interfaces.msg import Time

NANOSECONDS = 1_000_000_000


def seconds(stamp: Any) -> float:
    """Return a `Time` or `Duration` message in seconds."""
    return float(stamp.sec + stamp.nanosec / NANOSECONDS)


def set_seconds(stamp: Any, time: float) -> None:
    """Fill a `Time` or `Duration` message."""
    stamp.sec, stamp.nanosec = divmod(round(time * NANOSECONDS), NANOSECONDS)


def to_stamp(time: float) -> Time:
    """Return seconds as a `Time` message."""
    stamp = Time()
    set_seconds(stamp, time)
    return stamp


def name_clocks(stamp: float, now: float) -> tuple[str, str]:
    """Return what kind of clock gave a stamp that is far from `now`, and what kind gave `now`."""
    if stamp > now:
        return "wall clock", "simulated clock"
    return "simulated clock", "wall clock"
