"""Running one node as a process of its own."""

import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.action import ActionClient, ActionServer
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header

from eyehand_core.errors import InputError, RunError
from eyehand_core.ros.base import SENSOR, Node, Wiring, construct
from eyehand_core.ros.rclpy_private import events_executor
from eyehand_core.ros.stamps import set_seconds
from eyehand_core.signals import stop_signals
from eyehand_core.starting import end_start_up

# The longest wait for work, in seconds, before a signal is noticed.
SIGNAL_POLL = 0.1
# Where each node tells the simulator up to which time it has served its messages.
CAUGHT_UP = "/clock/_caught_up"
# The most callbacks that a node serves before it says so.
LONGEST_BACKLOG = 100


class StopRequest:
    """Becomes true on SIGINT, SIGTERM or SIGHUP, so that the work in hand can end in good order."""

    def __init__(self) -> None:
        self._made = False
        for number in stop_signals():
            signal.signal(number, self._make)

    def __bool__(self) -> bool:
        """Return whether a signal has come."""
        return self._made

    def _make(self, *_: object) -> None:
        self._made = True


def node_name(kind: type) -> str:
    """Return a node class's default name: `SafetyGuard` gives `safety_guard`."""
    return re.sub(r"(?<!^)(?=[A-Z])", "_", kind.__name__).lower()


class _ClockFollower:
    """Serves a node. On a simulated clock, it tells the simulator when it has caught up."""

    def __init__(self, node: Node[Any]) -> None:
        simulated = node.get_parameter("use_sim_time").value
        self._publisher = node.create_publisher(Header, CAUGHT_UP, SENSOR) if simulated else None
        self._report = Header(frame_id=node.get_fully_qualified_name())
        self._time = 0.0

    def turn(self, node: Node[Any], executor: Executor) -> None:
        executor.spin_once(SIGNAL_POLL)
        if not self._publisher:
            return
        time = node.now()
        if time != self._time:
            _serve_backlog(node, executor)
            self._time = time
            set_seconds(self._report.stamp, time)
            self._publisher.publish(self._report)


def _serve_backlog(node: Node[Any], executor: Executor) -> None:
    for _ in range(LONGEST_BACKLOG):
        calls = node.calls
        executor.spin_once(0.0)
        if node.calls == calls:
            return


def _executor(node: Node[Any]) -> Executor:
    """Choose the events executor, at half the cost, unless the node may need coroutines."""
    has_actions = any(isinstance(w, ActionClient | ActionServer) for w in node.waitables)
    return SingleThreadedExecutor() if has_actions or any(node.clients) else events_executor()


@contextmanager
def ros_process() -> Iterator[None]:
    """Run the block with ROS, as a whole process: exit with 2 for bad input, 1 for a failure."""
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield
    except (InputError, RunError) as error:
        sys.stderr.write(f"error: {error}\n")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        # Python restores the default handlers as it exits, where a second signal would kill it.
        for number in stop_signals():
            signal.signal(number, signal.SIG_IGN)
        rclpy.shutdown()


def spin(
    kind: type[Node[Any]],
    turn: Callable[[Any, Executor], None] | None = None,
    *,
    name: str = "",
    user_code: str = "",
) -> None:
    """Repeat `turn` until a signal comes. Exit with 2 for bad input and 1 for a failure.

    A user's node, from the module `user_code`, takes the `name` of the node that it replaces.
    """
    with ros_process():
        node = construct(kind, Wiring(name or node_name(kind)), user_code)
        node.user_code = node.user_code or user_code
        # Only now: a signal must not have to wait for a constructor's compiling.
        stop = StopRequest()
        turn = turn or _ClockFollower(node).turn
        executor = _executor(node)
        executor.add_node(node)
        end_start_up()
        try:
            while not stop:
                turn(node, executor)
                if node.failure:
                    raise RunError(node.failure)
        finally:
            node.stop()
            executor.shutdown()
            node.destroy_node()
