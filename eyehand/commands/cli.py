"""The `eyehand` command. Each module in `eyehand.commands` is a command, each package a group."""

import errno
import importlib
import io
import os
import pkgutil
import signal
import sys
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import eyehand.commands
from eyehand_core.errors import InputError, RunError

if TYPE_CHECKING:
    import typer

# What a machine that was set up only to analyse data does not have.
OPTIONAL_MODULES = {"rclpy", "eyehand_msgs", "mujoco", "pinocchio", "coal"}

_FAILURE = 1
_BAD_INPUT = 2
_SIGNALLED = 128  # plus the signal's number, as shells report it
_RAISE_AGAIN_AFTER_S = 0.05


class _Ending(NamedTuple):
    status: int
    cause: str = ""


class _Interruption:
    """Raises `KeyboardInterrupt` on SIGINT, SIGTERM and SIGHUP, so that drafts are removed."""

    def __init__(self) -> None:
        self.signal = 0
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._raise)
        sys.unraisablehook = self._on_swallowed

    def _raise(self, number: int, _: object) -> None:
        self.signal = self.signal or number
        raise KeyboardInterrupt

    def _on_swallowed(self, unraisable: Any) -> None:
        """Python drops an exception in a finalizer or a callback from C, such as Numba's."""
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            signal.signal(signal.SIGALRM, self._raise)
            signal.setitimer(signal.ITIMER_REAL, _RAISE_AGAIN_AFTER_S)
        elif not self.signal:
            sys.__unraisablehook__(unraisable)


def application(package: ModuleType = eyehand.commands) -> "typer.Typer":
    """Gather a package's commands. They import what is heavy only when they run."""
    import typer

    group = typer.Typer(
        help=package.__doc__,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    group.callback()(lambda: None)
    for found in pkgutil.iter_modules(package.__path__):
        module = importlib.import_module(f"{package.__name__}.{found.name}")
        name = found.name.replace("_", "-")
        if found.ispkg:
            group.add_typer(application(module), name=name)
        elif hasattr(module, "group"):
            group.add_typer(module.group, name=name)
        elif hasattr(module, "command"):
            group.command(name)(module.command)
    return group


def main() -> None:
    """Run the command line: status 0 when it completed, 2 for bad input, 1 for a failure.

    A command that a signal cuts short exits with 128 plus the signal's number.
    """
    interruption = _Interruption()
    sys.stdout = sys.stdout or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name may be any bytes.
    try:
        application()()
    except BaseException as error:
        ending = _ending(error, interruption.signal)
        if ending is None:
            raise
    else:
        ending = _Ending(0)
    signal.setitimer(signal.ITIMER_REAL, 0)
    status, cause = _flush_output() or ending
    if cause:
        with suppress(OSError):
            sys.stderr.write(f"error: {cause}\n")
    sys.exit(status)


def _ending(error: BaseException, signal_number: int) -> _Ending | None:
    """Return how to exit after an exception; None for a bug, which deserves its traceback."""
    match error:
        case SystemExit(code=0 | None):
            return _Ending(0)
        case _ if signal_number:
            # Compiled code wraps an interruption in an error of its own.
            return _Ending(_SIGNALLED + signal_number)
        case SystemExit(code=int(status)):
            return _Ending(status)
        case InputError():
            return _Ending(_BAD_INPUT, str(error))
        case RunError():
            return _Ending(_FAILURE, str(error))
        case MemoryError():
            return _Ending(_FAILURE, "out of memory")
        case OSError(errno=int()):
            return _system_error(error)
        case RuntimeError(__context__=OSError(errno=errno.ELOOP) as loop):
            return _system_error(loop)  # from `Path.resolve`
        case ModuleNotFoundError(name=str(module)):
            return _missing_module(module.partition(".")[0])
    return None


def _system_error(error: OSError) -> _Ending:
    if error.filename is None:
        return _Ending(_FAILURE, str(error.strerror))
    return _Ending(_BAD_INPUT, f"{error.filename}: {error.strerror}")


def _missing_module(name: str) -> _Ending | None:
    if name not in OPTIONAL_MODULES and not name.endswith(("_msgs", "_interfaces")):
        return None
    cause = f"this command needs {name}, which is not installed; see docs/install.md"
    return _Ending(_FAILURE, cause)


def _flush_output() -> _Ending | None:
    """Return how to exit if standard output cannot take what was printed."""
    try:
        sys.stdout.flush()
    except OSError as error:
        # Python would try once more as it exits, and print the exception.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _Ending(_SIGNALLED + signal.SIGPIPE)
        return _Ending(_FAILURE, f"cannot write to standard output: {error.strerror}")
    return None
