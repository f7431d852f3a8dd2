"""Real nodes in one process, stepped in a fixed order with simulated time.

Their messages are delivered in the order of publication and of the graph. What comes from outside,
as from `ros2 topic pub`, is delivered between them.
"""

import itertools
import os
from collections.abc import Callable, Mapping
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.signals import SignalHandlerOptions

from eyehand.runtime.dispatcher import Dispatcher
from eyehand.runtime.domain import PrivateDomain
from eyehand.runtime.graph import NodeSpec
from eyehand_core.robot.state import TICK
from eyehand_core.ros.rclpy_private import WaitSet

TICK_NS = round(TICK * 1e9)
# Simulated seconds between looks for requests from outside, such as `ros2 param set`.
OUTSIDE_PERIOD = 0.5
# The same for messages from outside, and for listeners there, once DDS knows of another node.
OUTSIDE_MESSAGE_PERIOD_S = 0.1


class Stepper(Dispatcher):
    """Add nodes, `connect` them, and call `tick` for each 10 ms."""

    def __init__(self, context: Context, *, hand_over: bool = True) -> None:
        super().__init__(context, hand_over=hand_over)
        self.early: list[tuple[str, Any]] = []
        """What was published before the first tick, on latched topics."""
        self.ticks = 0
        self.time = 0.0
        self.nanoseconds = 0
        self.on_arrival: Callable[[str, Any, float], None] = lambda *_: None
        """Gets the topic, message and wall-clock arrival of all that comes from outside."""
        self._timers: list[tuple[int, Callable[[], None]]] = []
        self.taps.append(self._note_early)
        self.every(OUTSIDE_PERIOD, self.serve_outside)
        self.every(OUTSIDE_MESSAGE_PERIOD_S, self._attend_to_outside)

    def add(self, spec: NodeSpec, parameters: Mapping[str, Any], kind: Any = None) -> Any:
        """Construct a node, of the class that `spec` names unless another is given."""
        return self.construct(
            kind or spec.load(),
            spec.name,
            spec.namespace,
            {**parameters, "use_sim_time": True},
            spec.remappings,
            replacement=spec.replacement,
        )

    def tick(self, sense: Callable[[], None] = lambda: None) -> None:
        """Move all clocks a tick on, let `sense` publish, and run all that follows from it."""
        self.set_clocks((self.ticks + 1) * TICK_NS)
        sense()
        self.settle()
        for period, callback in self._timers:
            if self.ticks % period == 0:
                callback()
        self.settle()

    def set_clocks(self, nanoseconds: int) -> None:
        """Put all clocks at a time, which may lie between ticks. No timer fires for that."""
        if not self.ticks and nanoseconds >= TICK_NS and self._note_early in self.taps:
            self.taps.remove(self._note_early)
        self.ticks = nanoseconds // TICK_NS
        self.time = nanoseconds / 10**9
        self._set_clocks(nanoseconds)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back at a period of simulated time, rounded to ticks."""
        self._timers.append((max(1, round(period / TICK)), callback))

    def serve_outside(self) -> None:
        """Serve the requests, and the answers, that have come from outside."""
        if self.nodes:
            self._set_rclpy_clocks()
            _, has_work = WaitSet(self.nodes.values(), [], self.group).wait(0.0)
            if has_work:
                self._awake |= self._spin_one_pass()

    def _attend_to_outside(self) -> None:
        """A graph that is alone in its domain need seldom look. A user's node may bypass us."""
        node = next(iter(self.nodes.values()), None)
        is_alone = node and not self._users_nodes and len(node.get_node_names()) == len(self.nodes)
        self.listener_check_period = OUTSIDE_PERIOD if is_alone else OUTSIDE_MESSAGE_PERIOD_S
        if self.ticks % round(self.listener_check_period / TICK) == 0:
            self.deliver_from_outside()

    def _note_early(self, topic: str, message: Any) -> None:
        self.early.append((topic, message))

    def deliver_from_outside(self) -> None:
        """Deliver the messages that have come from outside."""
        self.settle()  # Whatever is left after this, no node here has published.
        for letter, mailbox in self._take(itertools.chain(*self._mailboxes.values())):
            message = mailbox.read(letter)
            self.on_arrival(mailbox.topic, message, letter.received_at)
            mailbox.deliver(message)
            self.settle()


class LockStep(Stepper):
    """A `Stepper` in a DDS domain of its own. Use it as a context manager."""

    def __init__(self, *, hand_over: bool = True) -> None:
        self.domain = PrivateDomain()
        os.environ.update(self.domain.environment)
        context = Context()
        rclpy.init(
            args=["--ros-args", "--log-level", "warn", "--disable-external-lib-logs"],
            context=context,
            domain_id=self.domain.id,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        super().__init__(context, hand_over=hand_over)

    def __exit__(self, *_: object) -> None:
        """Stop and destroy the nodes, and give up the domain."""
        super().__exit__()
        self._context.shutdown()
        self.domain.close()
