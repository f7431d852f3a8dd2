"""The base of every node.

All input, output and time pass through it, so that the same node can spin in a process of its own
or be stepped in lock-step with others.
"""

import operator
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock
from rclpy.context import Context
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.task import Future
from rclpy.time import Time

from eyehand_core.errors import InputError, RunError
from eyehand_core.plugins import describe_exception
from eyehand_core.ros.adapted import from_bytes, in_form, kind_of
from eyehand_core.ros.configurable import IMPLEMENTATION as IMPLEMENTATION  # noqa: PLC0414
from eyehand_core.ros.configurable import NO_ITEMS as NO_ITEMS  # noqa: PLC0414
from eyehand_core.ros.configurable import REPLACED_BY as REPLACED_BY  # noqa: PLC0414
from eyehand_core.ros.configurable import ROS_PARAMETERS as ROS_PARAMETERS  # noqa: PLC0414
from eyehand_core.ros.configurable import ConfigurableNode, P
from eyehand_core.ros.outlet import Outlet as Outlet  # noqa: PLC0414
from eyehand_core.ros.outlet import Scheduler as Scheduler  # noqa: PLC0414
from eyehand_core.ros.rosidl_private import expose_slots
from eyehand_core.ros.stamps import to_stamp

RELIABLE = QoSProfile(depth=20)
SENSOR = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)

OK = DiagnosticStatus.OK
WARN = DiagnosticStatus.WARN
ERROR = DiagnosticStatus.ERROR
DIAGNOSTICS_PERIOD = 1.0  # s


@dataclass(frozen=True)
class Wiring:
    """How a node joins a graph. In a process of its own, the command line says this instead."""

    name: str
    namespace: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)
    context: Context | None = None
    scheduler: Scheduler | None = None
    joined: list["Node[Any]"] = field(default_factory=list, compare=False)
    """The node enters itself here once DDS knows it, though its constructor may yet fail."""


@dataclass(frozen=True)
class NoSettings:
    """The `Parameters` of a node that has none."""


class Node(ConfigurableNode[P]):
    """A node that has `settings`, reports on `diagnostics`, and can be stepped by a scheduler.

    A constructor raises `InputError` for what it cannot use, and publishes on latched topics only.
    """

    scheduler: Scheduler | None = None

    def __init__(self, wiring: Wiring) -> None:
        overrides = [Parameter(name, value=value) for name, value in wiring.parameters.items()]
        arguments = ["--ros-args"]
        for source, target in wiring.remappings.items():
            arguments += ["-r", f"{source}:={target}"]
        super().__init__(
            wiring.name,
            namespace=wiring.namespace,
            context=wiring.context,
            cli_args=arguments,
            parameter_overrides=overrides,
            enable_rosout=not (wiring.scheduler and wiring.scheduler.lock_step),
        )
        wiring.joined.append(self)
        self.scheduler = wiring.scheduler
        self.in_lock_step = bool(wiring.scheduler and wiring.scheduler.lock_step)
        self.shares_process = False
        """Whether other nodes must outlive an exception in this one."""
        self.busy_time = 0.0
        """The seconds of the wall clock that its callbacks have taken in a group."""
        self.woke_at = 0.0
        """When it last had work for the executor, by `time.perf_counter`."""
        self.outlets: list[Outlet] = []
        self.failure = ""
        """What it raised, if the process goes on. It then serves nothing, as if it had died."""
        self.statuses: dict[str, DiagnosticStatus] = {}
        self._waits: list[tuple[Callable[[], bool], Future]] = []
        self.calls = 0
        """How many messages and timers the node has served, if it has no scheduler."""
        self.subscription_forms: dict[Any, type] = {}
        """What each subscription's callback takes: a message type, or an `Adapted` class."""
        self._latest_time = 0.0
        self._call_watched = self._watched(operator.call)
        self._diagnostics = self.advertise(DiagnosticArray, "diagnostics")
        self._store_status("", OK, "running", {})
        self.every(DIAGNOSTICS_PERIOD, self._publish_diagnostics)

    def reset(self) -> None:
        """Forget the past, because the clock has jumped back."""

    def stop(self) -> None:
        """Send any last commands and release resources, before the node is destroyed."""

    def now(self) -> float:
        """Return the node's time in seconds."""
        if self.scheduler:
            return self.scheduler.time
        return float(self.get_clock().now().nanoseconds / 1e9)

    def get_clock(self) -> Clock:
        """Return rclpy's clock. A scheduler's simulated time is set here: few ticks need it."""
        clock = super().get_clock()
        if self.scheduler and self.scheduler.nanoseconds is not None:
            clock.set_ros_time_override(Time(nanoseconds=self.scheduler.nanoseconds))
        return clock

    def advertise(self, kind: type, topic: str, qos: QoSProfile = RELIABLE) -> Outlet:
        """Create a publisher."""
        expose_slots(kind)
        # An executor would look at each publisher's QoS events on every pass.
        group = self.scheduler.group if self.scheduler and self.in_lock_step else None
        publisher = self.create_publisher(kind, topic, qos, callback_group=group)
        self.outlets.append(Outlet(publisher, self.scheduler))
        return self.outlets[-1]

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile = SENSOR
    ) -> None:
        """Create a subscription: best-effort unless told, which matches any publisher.

        `kind` is a message type, or an `Adapted` class.
        """
        form = kind
        kind = kind_of(form)
        expose_slots(kind)
        watched = self._watched(callback)

        def serve(content: Any) -> None:
            self._call(watched, content if type(content) is form else in_form(content, form))

        if self.scheduler:
            group = self.scheduler.group
            subscription = self.create_subscription(kind, topic, serve, qos, callback_group=group)
        else:
            subscription = self.create_subscription(
                kind, topic, lambda serialized: serve(from_bytes(serialized, form)), qos, raw=True
            )
        self.subscription_forms[subscription] = form

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back at a period of the node's time."""
        if self.scheduler:
            self.scheduler.every(period, lambda: self._call(self._call_watched, callback))
        else:
            self.create_timer(period, lambda: self._call(self._call_watched, callback))

    def defer(self, callback: Callable[[], object]) -> None:
        """Do work that no command waits for, once the other nodes of this process have answered."""
        if self.scheduler:
            self.scheduler.defer(lambda: self._call(self._call_watched, callback))
        else:
            callback()

    def wake(self) -> None:
        """Follow a service call, a goal or feedback with this, so that lock-step delivers it."""
        if self.scheduler:
            self.woke_at = time.perf_counter()
            self.scheduler.wake()

    def serve_callbacks(self, longest: float) -> None:
        """Serve the process for up to so many seconds, from `stop`. Not in lock-step."""
        if self.scheduler:
            self.scheduler.serve(longest)
        else:
            self.executor.spin_once(longest)

    async def until(self, condition: Callable[[], bool]) -> None:
        """Suspend a coroutine until `condition` holds; it is tried after each callback."""
        if not condition():
            future = Future(executor=self.executor)
            self._waits.append((condition, future))
            await future

    async def sleep(self, duration: float) -> None:
        """Suspend a coroutine until the first callback after `duration` of the node's time."""
        end = self.now() + duration
        await self.until(lambda: self.now() >= end)

    def report(self, subject: str, level: bytes, message: str, **values: object) -> None:
        """Set a diagnostic. A change of level is logged and published at once."""
        before = self.statuses[subject].level if subject in self.statuses else OK
        self._store_status(subject, level, message, values)
        if level != before:
            if level == OK:
                self.get_logger().info(f"{subject}: {message}")
            else:
                self.get_logger().warning(f"{subject}: {message}")
            self._publish_diagnostics()

    def fail(self, error: Exception) -> None:
        """Report what the node has raised, and serve nothing more."""
        if self.user_code:
            cause = describe_exception(error, self.user_code)
            self.failure = f"{self.get_name()} ({self.user_code}) failed: {cause}"
        else:
            traceback.print_exception(error)
            self.failure = f"{self.get_name()} failed: {error!r}"
        self._store_status("", ERROR, self.failure, {})
        self._publish_diagnostics()

    def _watched(self, callback: Callable[[Any], None]) -> Callable[[Any], None]:
        """Return a callback with the bookkeeping that a running graph needs. Lock-step has none."""
        if self.in_lock_step:
            return callback
        return partial(self._call_timed if self.scheduler else self._call_alone, callback)

    def _call_timed(self, callback: Callable[[Any], None], argument: Any) -> None:
        started = time.perf_counter()
        callback(argument)
        self.busy_time += time.perf_counter() - started

    def _call_alone(self, callback: Callable[[Any], None], argument: Any) -> None:
        self.calls += 1
        now = self.now()
        if now < self._latest_time:
            self.reset()
        self._latest_time = now
        callback(argument)

    def _call(self, callback: Callable[[Any], None], argument: Any) -> None:
        if self.failure:
            return
        try:
            callback(argument)
        except Exception as error:
            if not (self.user_code or self.shares_process):
                raise
            self.fail(error)
        if self._waits:
            self._resume_coroutines()

    def _resume_coroutines(self) -> None:
        for condition, future in self._waits.copy():
            if condition():
                self._waits.remove((condition, future))
                future.set_result(None)
                self.wake()

    def _store_status(
        self, subject: str, level: bytes, message: str, values: Mapping[str, object]
    ) -> None:
        self.statuses[subject] = DiagnosticStatus(
            level=level,
            name=f"{self.get_name()}: {subject}" if subject else self.get_name(),
            message=message,
            hardware_id=self.get_fully_qualified_name(),
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )

    def _publish_diagnostics(self) -> None:
        message = DiagnosticArray(status=list(self.statuses.values()))
        message.header.stamp = to_stamp(self.now())
        self._diagnostics.publish(message)


def construct(kind: type[Node[Any]], wiring: Wiring, user_code: str = "") -> Any:
    """Construct a node. What a user's code raises in it becomes a one-line `RunError`."""
    try:
        return kind(wiring)
    except Exception as error:
        for node in wiring.joined:  # Its topics would stay in the graph, behind the traceback.
            ConfigurableNode.destroy_node(node)
        if isinstance(error, InputError | RunError) or not user_code:
            raise
        cause = describe_exception(error, user_code)
        raise RunError(f"{wiring.name} ({user_code}) could not start: {cause}") from error
