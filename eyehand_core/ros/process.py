"""Running one node as a process of its own."""

import re
import signal
import sys
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.action import ActionClient, ActionServer
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.experimental import EventsExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from eyehand_core.errors import InputError, RunError
from eyehand_core.ros.base import SENSOR, Node, Wiring
from eyehand_core.ros.convert import set_seconds

SIGNAL_POLL = 0.1
CAUGHT_UP = "/clock/_caught_up"
LONGEST_BACKLOG = 100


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


class _Follower:
    """Serves a node. On a simulated clock, it tells the simulator when it has caught up."""

    def __init__(self, node: Node[Any]) -> None:
        simulated = node.get_parameter("use_sim_time").value
        self._publisher = node.create_publisher(Header, CAUGHT_UP, SENSOR) if simulated else None
        self._report = Header(frame_id=node.get_fully_qualified_name())
        self._time = 0.0

    def turn(self, node: Node[Any], executor: Executor) -> None:
        executor.spin_once(SIGNAL_POLL)
        if self._publisher and (time := node.now()) != self._time:
            for _ in range(LONGEST_BACKLOG):
                calls = node.calls
                executor.spin_once(0.0)
                if node.calls == calls:
                    break
            self._time = time
            set_seconds(self._report.stamp, time)
            self._publisher.publish(self._report)


def _executor(node: Node[Any]) -> Executor:
    """Choose the events executor, at half the cost, unless the node may need coroutines."""
    has_actions = any(isinstance(w, ActionClient | ActionServer) for w in node.waitables)
    return SingleThreadedExecutor() if has_actions or any(node.clients) else EventsExecutor()


def spin(kind: type[Node[Any]], turn: Callable[[Any, Executor], None] | None = None) -> None:
    """Repeat `turn` until a signal comes. Exit with 2 for bad input and 1 for a failure."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = kind(Wiring(node_name(kind)))
        # Only now: a signal must not have to wait for a constructor's compiling.
        stop = StopRequest()
        turn = turn or _Follower(node).turn
        executor = _executor(node)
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
