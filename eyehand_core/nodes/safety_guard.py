"""The node between the controllers and the driver."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.parameter import Parameter
from std_msgs.msg import Bool, Empty, Float64, Float64MultiArray, String
from std_srvs.srv import SetBool, Trigger

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.guard.delay_probe import Delays, UnstampedSpline
from eyehand_core.guard.guard import Guard, Reference
from eyehand_core.guard.settings import GuardSettings
from eyehand_core.guard.state_machine import BRAKING_TIME, STEP_TIME, GuardState
from eyehand_core.guard.supervisor import GuardSupervisor, Severity
from eyehand_core.guard.trajectory import MICROSECONDS
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import ERROR, LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.ros.controllers import ControllerActivity, command_topic
from eyehand_core.ros.convert import doubles
from eyehand_core.ros.guard_link import HEARTBEAT_PERIOD, Heartbeat
from eyehand_core.ros.joints import JointFeed, driver_names
from eyehand_core.ros.process import spin
from eyehand_core.ros.trajectories import Trajectory
from eyehand_core.trajectory import Spline

REVIEW_PERIOD = 1.0
"""Seconds between the checks that are too slow for every tick."""
WATCHDOG = "force_watchdog"
WATCHDOG_DEAD_AFTER_BEATS = 10
LEVELS = {Severity.OK: OK, Severity.WARNING: WARN, Severity.ERROR: ERROR}


class SafetyGuard(Node[GuardSettings]):
    """Connects the guard's `GuardSupervisor` to its topics, and checks the graph around it."""

    Parameters = GuardSettings
    LIVE = (
        "reference_timeout",
        "state_timeout",
        "state_latency",
        "arming_speed",
        "speed_scale",
        "command_latency",
        "driver_lag",
        "following_tolerance",
    )

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self.guard = Guard(robot, self.settings)
        self.supervisor = GuardSupervisor(self.guard, self)

        self._driver_names = {
            name: tuple(driver_names(self, controller.joints))
            for name, controller in robot.controllers.items()
        }
        self._commands = {
            name: self.advertise(*command_topic(name, controller.type))
            for name, controller in robot.controllers.items()
        }
        self._last_trajectories: dict[str, Spline] = {}
        self._state_outlets = {
            "armed": self.advertise(Bool, "~/armed", LATCHED),
            "stopped": self.advertise(Bool, "~/stopped", LATCHED),
            "held": self.advertise(String, "~/held", LATCHED),
            "command_delay": self.advertise(Float64, "~/command_delay", LATCHED),
        }
        self._announced: dict[str, bool | str | float] = {}
        self._grounds: tuple[object, ...] = ()
        """All that the announced state follows from."""
        heartbeat = self.advertise(Empty, "~/heartbeat")

        self._feed = JointFeed(self, robot.joints, self._announcing(self.supervisor.on_sample))
        for owner in robot.owners:
            callback = self._announcing(partial(self._on_reference, owner))
            self.subscribe(Trajectory, f"reference/{owner}", callback, RELIABLE)
        self.subscribe(String, "interlock", self._on_interlock, LATCHED)
        self.subscribe(Bool, "stepping", self._on_stepping, LATCHED)
        topics = [outlet.topic for outlet in self._commands.values()]
        on_activity = self._announcing(self._on_controller_activity)
        self._activity = ControllerActivity(self, topics, on_activity)
        # In lock-step all nodes share one process, where a watchdog could do nothing.
        self._watchdog = None
        if self.guard.force_driven and not self.in_lock_step:
            on_change = self._announcing(self._on_watchdog_change)
            self._watchdog = Heartbeat(self, WATCHDOG, WATCHDOG_DEAD_AFTER_BEATS, on_change)
        self.create_service(SetBool, "~/arm", self._announcing(self._on_arm))
        self.create_service(SetBool, "~/stop", self._announcing(self._on_stop))
        self.create_service(Trigger, "~/measure_delay", self._announcing(self._on_measure_delay))
        self.every(TICK, self._announcing(self.supervisor.on_timer))
        self.every(HEARTBEAT_PERIOD, partial(heartbeat.publish, Empty()))
        self.every(REVIEW_PERIOD, self._announcing(self._review))
        self._calibration_file = Path(self.settings.calibration_file).expanduser()
        if self._calibration_file.is_file():
            self._allow_for(Delays.load(self._calibration_file))
        self._announce()
        self.report("state", OK, "disarmed")

    def reconfigure(self, settings: GuardSettings) -> None:
        self.guard.settings = settings

    def reset(self) -> None:
        self.supervisor.on_clock_jump()
        self._announce()

    def stop(self) -> None:
        """Leave every controller with a safe command."""
        self.supervisor.stand_down(Severity.OK, "disarmed")
        self._announce()
        # By the wall clock, since a simulated one may have stopped.
        stepping = self.guard.machine.state is GuardState.FINISHING_STEP
        deadline = time.monotonic() + BRAKING_TIME + (STEP_TIME if stepping else BRAKING_TIME)
        while self.guard.armed and not self.in_lock_step and time.monotonic() < deadline:
            self.serve_callbacks(TICK)
        self.supervisor.disarm(Severity.OK, "disarmed")
        self._announce()

    def send(self, stamp: float, commands: dict[str, Spline | Array]) -> None:
        """Publish each controller's command."""
        for name, command in commands.items():
            if not isinstance(command, Spline):
                self._commands[name].publish(Float64MultiArray(data=doubles(command)))
            elif command is not self._last_trajectories.get(name):
                self._last_trajectories[name] = command
                message = self._trajectory_message(name, command, stamp)
                self._commands[name].publish(message)
                # A link this slow is a network, and one lost message can make the set point jump.
                if self.guard.armed and self.settings.command_latency > TICK:
                    self._commands[name].publish(message)

    def diagnose(self, subject: str, severity: Severity, message: str) -> None:
        self.report(subject, LEVELS[severity], message)

    def joint_state_hindrance(self) -> str:
        return self._feed.hindrance

    def count_sources(self, owner: str) -> int:
        return self.count_publishers(self.resolve_topic_name(f"reference/{owner}"))

    def take_delays(self, delays: Delays) -> None:
        self._allow_for(delays)
        found = {"command_latency": delays.command_latency, "driver_lag": delays.driver_lag}
        try:
            if self.settings.calibration_file:
                delays.save(self._calibration_file)
        except InputError as error:
            self.report("delay", WARN, f"measured, but not saved: {error}", **found)
        else:
            self.report("delay", OK, "measured", **found)

    def _allow_for(self, delays: Delays) -> None:
        latency = max(self.settings.command_latency, delays.command_latency)
        lag = max(self.settings.driver_lag, delays.driver_lag)
        self.set_parameters_atomically(
            [Parameter("command_latency", value=latency), Parameter("driver_lag", value=lag)]
        )

    def _trajectory_message(self, name: str, command: Spline, stamp: float) -> Trajectory:
        """Return a command with its times on the whole microseconds that they stand for."""
        stamp_us = 0 if isinstance(command, UnstampedSpline) else round(stamp * MICROSECONDS)
        times = command.times.tolist()
        times_ns = [1000 * (round(time * MICROSECONDS) - stamp_us) for time in times]
        return Trajectory(1000 * stamp_us, self._driver_names[name], times_ns, command.knots)

    def _announcing(self, callback: Callable[..., Any]) -> Callable[..., Any]:
        """Return the callback, followed by telling the graph of any change of state."""

        def call(*arguments: Any) -> Any:
            answer = callback(*arguments)
            self._announce()
            return answer

        return call

    def _announce(self) -> None:
        guard = self.guard
        machine = guard.machine
        grounds = guard.armed, machine.state, machine.stop_reason, guard.command_delay, *guard.held
        if grounds == self._grounds:
            return
        self._grounds = grounds
        state: dict[str, bool | str | float] = {
            "armed": guard.armed,
            "stopped": bool(machine.halt_reason),
            "held": " ".join(sorted(guard.held)),
            "command_delay": guard.command_delay,
        }
        for topic, value in state.items():
            if value != self._announced.get(topic):
                outlet = self._state_outlets[topic]
                outlet.publish(outlet.publisher.msg_type(data=value))
        self._announced = state

    def _on_reference(self, owner: str, message: Trajectory) -> None:
        try:
            motion = message.spline()
        except ValueError as fault:
            self.supervisor.on_bad_reference(owner, fault)
            return
        reference = Reference(message.stamp, message.joints, motion, message.effort)
        self.supervisor.on_reference(owner, reference)

    def _on_interlock(self, message: String) -> None:
        self.supervisor.interlock = message.data

    def _on_stepping(self, message: Bool) -> None:
        self.supervisor.stepping = message.data

    def _on_controller_activity(self) -> None:
        """Disarm, not stop: a controller that is activated again would jump to the stream."""
        if fault := self._activity.fault():
            self.supervisor.stand_down(Severity.ERROR, f"disarmed: {fault}")

    def _on_watchdog_change(self) -> None:
        if self.guard.armed and (fault := self._watchdog_fault()):
            self.supervisor.stop(Severity.ERROR, f"stopped: {fault}")

    def _on_arm(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        if not request.data:
            return SetBool.Response(success=True, message=self._disarm_on_request())
        try:
            if not self.guard.armed:
                self._check_graph()
            self.supervisor.arm()
        except ValueError as refusal:
            return SetBool.Response(message=str(refusal))
        stopped = self.guard.machine.state is GuardState.STOPPED
        return SetBool.Response(success=True, message="armed, but stopped" if stopped else "armed")

    def _on_measure_delay(self, _request: Trigger.Request, _: Trigger.Response) -> Trigger.Response:
        try:
            self._check_graph()
            self.supervisor.measure_and_arm()
        except ValueError as refusal:
            return Trigger.Response(message=str(refusal))
        return Trigger.Response(success=True, message="measuring; it arms in about two seconds")

    def _check_graph(self) -> None:
        """Raise `ValueError` unless the guard alone commands controllers that are active."""
        self._activity.find_listeners()
        _refuse(self._activity.fault() or self._graph_fault())
        self.guard.driver_period = self._feed.driver_period

    def _disarm_on_request(self) -> str:
        if self.guard.machine.standing_down:
            self.supervisor.hurry()
        else:
            self.supervisor.stand_down(Severity.OK, "disarmed")
        if self.guard.machine.state is GuardState.FINISHING_STEP:
            return "disarming once both feet are down; ask again to disarm at once"
        return "disarmed"

    def _on_stop(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        if request.data:
            self.supervisor.stop(Severity.WARNING, "stopped on request")
            return SetBool.Response(success=True, message="stopped")
        try:
            _refuse(self._graph_fault())
            self.supervisor.release()
        except ValueError as refusal:
            return SetBool.Response(message=str(refusal))
        return SetBool.Response(success=True, message="released")

    def _graph_fault(self) -> str:
        return self._rival_commander() or self._watchdog_fault()

    def _rival_commander(self) -> str:
        for outlet in self._commands.values():
            publishers = self.get_publishers_info_by_topic(outlet.topic)
            names = [each.node_name for each in publishers if each.node_name != WATCHDOG]
            if len(names) > 1:
                rival = next((name for name in names if name != self.get_name()), names[0])
                return f"{rival} also publishes on {outlet.topic}, or did until it was just killed"
        return ""

    def _watchdog_fault(self) -> str:
        if self._watchdog is None or (self._watchdog.beats and not self._watchdog.lost):
            return ""
        return f"{WATCHDOG} is not running, so nothing would zero the force if the guard died"

    def _review(self) -> None:
        if self.guard.machine.state is GuardState.ARMED and (rival := self._rival_commander()):
            self.supervisor.stop(Severity.WARNING, f"stopped: {rival}")
        if clamped := self.supervisor.clamped:
            self.report("limits", WARN, f"held back {', '.join(sorted(clamped))}")
        else:
            self.report("limits", OK, "nothing held back")
        clamped.clear()


def _refuse(reason: str) -> None:
    if reason:
        raise ValueError(reason)


def main() -> None:
    """Run the node."""
    spin(SafetyGuard)
