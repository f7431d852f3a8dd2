"""Real-time priority and processor affinity, on Linux."""

import os
from collections.abc import Collection

from eyehand_core.errors import InputError

# The kernel's threads for interrupts run at 50, and a driver's messages come through them.
HIGHEST_PRIORITY = 49
HOW_TO_PERMIT = "give your user `rtprio 49` in /etc/security/limits.conf, and log in again"


def may_take_priority(priority: int) -> bool:
    """Return whether the system lets this user's processes have a real-time priority."""
    policy = os.sched_getscheduler(0)
    before = os.sched_getparam(0)
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
    except PermissionError:
        return False
    os.sched_setscheduler(0, policy, before)
    return True


def check_processors(cpus: Collection[int]) -> None:
    """Raise `InputError` unless a process may run on each of these processors."""
    before = os.sched_getaffinity(0)
    for cpu in cpus:
        try:
            os.sched_setaffinity(0, [cpu])
        except (OSError, ValueError, OverflowError):
            usable = ", ".join(map(str, sorted(before)))
            raise InputError(f"there is no processor {cpu} to run on; try {usable}") from None
        os.sched_setaffinity(0, before)


def schedule_process(priority: int, cpus: Collection[int], niceness: int = 0) -> None:
    """Give each thread, DDS's too, a real-time priority unless it is 0, and these processors.

    Each also becomes nicer by `niceness`, which needs no permission.
    """
    for thread in map(int, os.listdir("/proc/self/task")):  # noqa: PTH208
        try:
            if priority:
                policy = os.SCHED_FIFO | os.SCHED_RESET_ON_FORK  # A recorder must not inherit it.
                os.sched_setscheduler(thread, policy, os.sched_param(priority))
            if niceness:
                os.setpriority(
                    os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + niceness
                )
            if cpus:
                os.sched_setaffinity(thread, cpus)
        except ProcessLookupError:
            continue  # The thread has ended meanwhile.
