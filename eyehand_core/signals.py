"""The signals that ask a process to stop."""

import signal

# Before a command, this has the kernel kill the child even if its parent is killed outright.
DIE_WITH_PARENT = ("setpriv", "--pdeathsig", "KILL")


def stop_signals() -> list[signal.Signals]:
    """Return SIGINT and SIGTERM, and SIGHUP unless it is ignored, as under `nohup`."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    return numbers
