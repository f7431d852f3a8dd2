"""Running one node as a process of its own."""

import re
import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from eyehand_core.errors import InputError, RunError
from eyehand_core.nodes.base import Node, Wiring

SIGNAL_POLL = 0.1


class StopRequest:
    """Becomes true on SIGINT or SIGTERM, so that the work in hand can end in good order."""

    def __init__(self) -> None:
        self._made = False
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._make)

    def __bool__(self) -> bool:
        """Return whether a signal has come."""
        return self._made

    def _make(self, *_: object) -> None:
        self._made = True


def node_name(kind: type) -> str:
    """Return a node class's default name: `SafetyGuard` gives `safety_guard`."""
    return re.sub(r"(?<!^)(?=[A-Z])", "_", kind.__name__).lower()


def _serve(_: Node[Any], executor: Executor) -> None:
    executor.spin_once(SIGNAL_POLL)


def spin(kind: type[Node[Any]], turn: Callable[[Any, Executor], None] = _serve) -> None:
    """Repeat `turn` until a signal comes. Exit with 2 for bad input and 1 for a failure."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = kind(Wiring(node_name(kind)))
        # Only now: a signal must not have to wait for a constructor's compiling.
        stop = StopRequest()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not stop:
                turn(node, executor)
        finally:
            node.stop()
            executor.shutdown()
            node.destroy_node()
    except (InputError, RunError) as error:
        sys.stderr.write(f"error: {error}\n")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        # Python restores the default handlers as it exits, where a second signal would kill it.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        rclpy.shutdown()
