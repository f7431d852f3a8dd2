"""The base of every node.

All input, output and time pass through it, so that the same node can spin in a process of its own
or be stepped in lock-step with others.
"""

import array
import functools
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Protocol, TypeVar

import rclpy.node
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.callback_groups import CallbackGroup
from rclpy.context import Context
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from rclpy.task import Future

from eyehand_core.errors import InputError, RunError
from eyehand_core.parameters import ParameterInfo, describe_parameters, is_within
from eyehand_core.plugins import describe_exception
from eyehand_core.ros.descriptors import to_descriptor
from eyehand_core.ros.stamps import to_stamp
from eyehand_core.settings import flatten, parse_flat

RELIABLE = QoSProfile(depth=20)
SENSOR = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=20, durability=DurabilityPolicy.TRANSIENT_LOCAL)

OK = DiagnosticStatus.OK
WARN = DiagnosticStatus.WARN
ERROR = DiagnosticStatus.ERROR
DIAGNOSTICS_PERIOD = 1.0  # s
# The parameter that names a user's class inside a built-in node.
IMPLEMENTATION = "implementation"
# The parameter that names a user's node, which runs in place of a built-in one.
REPLACED_BY = "replaced_by"
# The starts of the names that any node may be given, and that are not among its settings.
ROS_PARAMETERS = (
    "use_sim_time",
    "start_type_description_service",
    "qos_overrides.",
    "driver.",
    REPLACED_BY,
)
# A ROS parameter file cannot hold an empty list, which has no type.
NO_ITEMS = [""]

P = TypeVar("P")


class Scheduler(Protocol):
    """Whatever runs a node's callbacks in place of an executor."""

    group: CallbackGroup
    """The group for subscriptions that the scheduler serves itself."""

    lock_step: bool
    """Whether time waits for the nodes. If not, they are one group of a running graph."""

    listeners: Mapping[str, int]
    """How many of each topic's subscriptions it hands the messages to, with no need of DDS."""

    @property
    def time(self) -> float:
        """The nodes' time, to which it also sets their clocks."""

    def send(self, publisher: Any, serialized: bytes) -> None:
        """Put a message into DDS."""

    def published(self, topic: str, message: Any, serialized: bytes | None = None) -> None:
        """Queue a message for its own subscribers. If it was also sent, these are its bytes."""

    def serve(self, longest: float) -> None:
        """Wait so many seconds at most for work, and do it. Lock-step has no such method."""

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back at a period of the nodes' time."""

    def defer(self, callback: Callable[[], None]) -> None:
        """Call back once its own subscribers have served all that has been published."""

    def wake(self) -> None:
        """Note that an action or a service has work to do."""


@dataclass(frozen=True)
class Wiring:
    """How a node joins a graph. In a process of its own, the command line says this instead."""

    name: str
    namespace: str = ""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)
    context: Context | None = None
    scheduler: Scheduler | None = None


@dataclass(frozen=True)
class NoSettings:
    """The `Parameters` of a node that has none."""


class Outlet:
    """A publisher that tells the scheduler, if there is one, of each message."""

    def __init__(self, publisher: Any, scheduler: Scheduler | None) -> None:
        self.publisher = publisher
        self.topic: str = publisher.topic_name
        self._scheduler = scheduler
        self._latched = publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL

    def publish(self, message: Any) -> None:
        """Send a message. It is copied or serialized at once, so the caller may fill it again."""
        scheduler = self._scheduler
        handed_over = scheduler.listeners.get(self.topic, 0) if scheduler else 0
        needs_dds = self._latched or self.publisher.get_subscription_count() > handed_over
        if scheduler:
            # By its bytes the scheduler tells this message from one that comes from outside.
            serialized = serialize_message(message) if needs_dds else None
            if serialized:
                scheduler.send(self.publisher, serialized)
            scheduler.published(self.topic, message, serialized)
        elif needs_dds:
            self.publisher.publish(message)


class Node(rclpy.node.Node, Generic[P]):
    """A node whose parameters are the dataclass `Parameters`, checked and held in `settings`.

    A constructor raises `InputError` for what it cannot use, and publishes on latched topics only.
    """

    Parameters: ClassVar[type[Any]]
    LIVE: ClassVar[tuple[str, ...]] = ()
    """The parameters, or groups of them, that `reconfigure` takes while the node runs."""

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
            automatically_declare_parameters_from_overrides=True,
            enable_rosout=not (wiring.scheduler and wiring.scheduler.lock_step),
        )
        self.scheduler = wiring.scheduler
        self.in_lock_step = bool(wiring.scheduler and wiring.scheduler.lock_step)
        self.shares_process = False
        """Whether other nodes must outlive an exception in this one."""
        self.busy_time = 0.0
        """The seconds of the wall clock that its callbacks have taken."""
        self.woke_at = 0.0
        """When it last had work for the executor, by `time.perf_counter`."""
        self.outlets: list[Outlet] = []
        self.settings: P = self._declare_settings()
        self.user_code: str = self._user_code()
        """The user's module that this node is or runs, if any."""
        self.failure = ""
        """What it raised, if the process goes on. It then serves nothing, as if it had died."""
        self.statuses: dict[str, DiagnosticStatus] = {}
        self._waits: list[tuple[Callable[[], bool], Future]] = []
        self.calls = 0
        """How many messages and timers the node has served."""
        self._latest_time = 0.0
        self._diagnostics = self.advertise(DiagnosticArray, "diagnostics")
        self._store_status("", OK, "running", {})
        self.every(DIAGNOSTICS_PERIOD, self._publish_diagnostics)
        self.add_on_set_parameters_callback(self._on_set_parameters)

    @classmethod
    def is_live(cls, parameter: str) -> bool:
        """Return whether a parameter can change while the node runs."""
        if cls.LIVE:
            return is_within(parameter, cls.LIVE)
        return cls.reconfigure is not Node.reconfigure

    def describe_parameter(self, name: str) -> ParameterDescriptor:
        """Describe a parameter from its field in `Parameters`.

        rclpy is not told of ranges and read-only flags, since its own refusals name no unit.
        """
        declared = super().describe_parameter(name)
        if not hasattr(self, "settings"):  # rclpy asks too, while the parameters are declared.
            return declared
        info = self._parameter_infos.get(name)
        if not info:
            return declared
        value = flatten(self.settings).get(name)
        ros_type = (
            declared.type if value == [] else Parameter.Type.from_parameter_value(value).value
        )
        return to_descriptor(info, ros_type, live=self.is_live(name))

    def reconfigure(self, settings: P) -> None:
        """Take changed parameters, or raise `InputError`. `self.settings` still has the old."""
        del settings
        raise InputError(f"{self.get_name()} reads its parameters only when it starts")

    def reset(self) -> None:
        """Forget the past, because the clock has jumped back."""

    def stop(self) -> None:
        """Send any last commands and release resources, before the node is destroyed."""

    def now(self) -> float:
        """Return the node's time in seconds."""
        if self.scheduler:
            return self.scheduler.time
        return float(self.get_clock().now().nanoseconds / 1e9)

    def advertise(self, kind: type, topic: str, qos: QoSProfile = RELIABLE) -> Outlet:
        """Create a publisher."""
        self.outlets.append(Outlet(self.create_publisher(kind, topic, qos), self.scheduler))
        return self.outlets[-1]

    def subscribe(
        self, kind: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile = SENSOR
    ) -> None:
        """Create a subscription: best-effort unless told, which matches any publisher."""
        group = self.scheduler.group if self.scheduler else None
        self.create_subscription(
            kind, topic, lambda message: self._call(callback, message), qos, callback_group=group
        )

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back at a period of the node's time."""
        if self.scheduler:
            self.scheduler.every(period, lambda: self._call(callback))
        else:
            self.create_timer(period, lambda: self._call(callback))

    def defer(self, callback: Callable[[], None]) -> None:
        """Do work that no command waits for, once the other nodes of this process have answered."""
        if self.scheduler:
            self.scheduler.defer(lambda: self._call(callback))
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

    def _call(self, callback: Callable[..., None], *message: Any) -> None:
        if self.failure:
            return
        self.calls += 1
        if not self.scheduler:
            now = self.now()
            if now < self._latest_time:
                self.reset()
            self._latest_time = now
        started = time.perf_counter()
        try:
            callback(*message)
        except Exception as error:
            if not (self.user_code or self.shares_process):
                raise
            self.fail(error)
        self.busy_time += time.perf_counter() - started
        if self._waits:
            self._resume_coroutines()

    def _resume_coroutines(self) -> None:
        fulfilled = [(condition, future) for condition, future in self._waits if condition()]
        for condition, future in fulfilled:
            self._waits.remove((condition, future))
            future.set_result(None)
            self.wake()

    @functools.cached_property
    def _parameter_infos(self) -> dict[str, ParameterInfo]:
        return {info.name: info for info in describe_parameters(self.Parameters())}

    def _user_code(self) -> str:
        replacement = self.get_parameter_or(REPLACED_BY).value
        return str(getattr(self.settings, IMPLEMENTATION, "") or replacement or "")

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

    def _parse(self, changes: Mapping[str, Any]) -> P:
        declared = self.get_parameters_by_prefix("")
        values = {name: parameter.value for name, parameter in declared.items()} | dict(changes)
        own = {
            name: _from_ros(value)
            for name, value in values.items()
            if not name.startswith(ROS_PARAMETERS) and value is not None
        }
        settings: P = parse_flat(self.Parameters, own, self.get_name())
        return settings

    def _declare_settings(self) -> P:
        settings = self._parse({})
        for name, value in flatten(settings).items():
            if not self.has_parameter(name):
                self.declare_parameter(name, value, ParameterDescriptor(dynamic_typing=True))
            else:  # Declared from an override, with that value's type: `50` must do for `50.0`.
                self.set_descriptor(name, ParameterDescriptor(dynamic_typing=True))
        return settings

    def _on_set_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = self._parse({parameter.name: parameter.value for parameter in parameters})
            if settings != self.settings:
                self._refuse_read_only(settings)
                self.reconfigure(settings)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)

    def _refuse_read_only(self, settings: P) -> None:
        before = flatten(self.settings)
        for name, value in flatten(settings).items():
            if self.LIVE and value != before.get(name) and not self.is_live(name):
                raise InputError(f"{name} is read only when {self.get_name()} starts")


def construct(kind: type[Node[Any]], wiring: Wiring, user_code: str = "") -> Any:
    """Construct a node. What a user's code raises in it becomes a one-line `RunError`."""
    try:
        return kind(wiring)
    except (InputError, RunError):
        raise
    except Exception as error:
        if not user_code:
            raise
        cause = describe_exception(error, user_code)
        raise RunError(f"{wiring.name} ({user_code}) could not start: {cause}") from error


def _from_ros(value: Any) -> Any:
    if isinstance(value, array.array):
        return list(value)
    return [] if value == NO_ITEMS else value
