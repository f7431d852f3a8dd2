"""The node between the controllers and the driver."""

import dataclasses
import time
from functools import partial

import numpy as np
from std_msgs.msg import Bool, Float64MultiArray, String
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.guard.guard import Guard, GuardSettings, Reference
from eyehand_core.nodes.base import ERROR, LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.nodes.convert import doubles, from_trajectory, seconds, to_trajectory
from eyehand_core.nodes.joints import JointFeed, driver_names
from eyehand_core.nodes.process import spin
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline

BRAKING_TIME = 0.3
WATCHDOG_PERIOD = 0.05
CLAMP_REPORT_PERIOD = 1.0


def command_topic(controller: str, kind: str) -> tuple[type, str]:
    """Return the message type and the topic on which a stock controller takes commands."""
    if kind == "trajectory":
        return JointTrajectory, f"{controller}/joint_trajectory"
    return Float64MultiArray, f"{controller}/commands"


class SafetyGuard(Node[GuardSettings]):
    """Commands each tick as soon as every live owner has answered it, or else a tick late."""

    Parameters = GuardSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self.guard = Guard(robot, self.settings)
        self._waiting: JointSample | None = None
        self._braking_until: float | None = None
        self._clamped: set[str] = set()
        self._trajectories = {
            name: JointTrajectory(joint_names=driver_names(self, controller.joints))
            for name, controller in robot.controllers.items()
        }
        self._commands = {
            name: self.advertise(*command_topic(name, controller.type))
            for name, controller in robot.controllers.items()
        }
        self._armed = self.advertise(Bool, "~/armed", LATCHED)
        self._armed.publish(Bool(data=False))
        self._feed = JointFeed(self, robot.joints, self._on_tick)
        for owner in robot.owners:
            callback = partial(self._on_reference, owner)
            self.subscribe(JointTrajectory, f"reference/{owner}", callback, RELIABLE)
        self._interlock = ""
        self.subscribe(String, "interlock", self._on_interlock, LATCHED)
        self.create_service(SetBool, "~/arm", self._on_arm)
        self.every(WATCHDOG_PERIOD, self._watch)
        self.every(CLAMP_REPORT_PERIOD, self._report_clamping)
        self.report("state", OK, "disarmed")

    def reconfigure(self, settings: GuardSettings) -> None:
        """Take any change but that of the robot."""
        if settings.robot != self.settings.robot:
            raise InputError("robot is read only when the guard starts")
        self.guard.settings = settings

    def reset(self) -> None:
        """Disarm, since what was commanded lies in the future now."""
        self._disarm(WARN, "disarmed: the clock jumped back")

    def stop(self) -> None:
        """Leave every controller with a safe command."""
        self._stand_down()
        deadline = time.monotonic() + 2 * BRAKING_TIME
        while self.guard.armed and not self.scheduler and time.monotonic() < deadline:
            self.executor.spin_once(TICK)
        self._disarm(OK, "disarmed")

    def _stand_down(self) -> None:
        """Disarm. A trajectory ends at rest by itself; a force-driven robot is braked first."""
        controllers = self.guard.robot.controllers.values()
        if self.guard.armed and any(controller.type == "effort" for controller in controllers):
            self._braking_until = self._braking_until or self.now() + BRAKING_TIME
            for owner in self.guard.robot.owners:
                self.guard.withdraw(owner)
        else:
            self._disarm(OK, "disarmed")

    def _on_interlock(self, message: String) -> None:
        """Note another node's reason not to arm, such as a reversed foot sensor; empty for none."""
        self._interlock = message.data

    def _on_arm(self, request: SetBool.Request, response: SetBool.Response) -> SetBool.Response:
        if not request.data:
            self._stand_down()
            return SetBool.Response(success=True, message="disarmed")
        try:
            if self._braking_until:
                raise ValueError("still braking")
            if self._interlock and not self.guard.armed:
                raise ValueError(self._interlock)
            for outlet in self._commands.values():
                if not outlet.publisher.get_subscription_count():
                    raise ValueError(f"no controller listens on {outlet.topic}")
            self.guard.arm(self.now(), self._feed.latest)
        except ValueError as refusal:
            response.message = str(refusal)
            return response
        self._armed.publish(Bool(data=True))
        self.report("state", OK, "armed")
        return SetBool.Response(success=True, message="armed")

    def _disarm(self, level: bytes, reason: str) -> None:
        self._waiting = self._braking_until = None
        if self.guard.armed:
            self._send(self.now(), self.guard.disarm())
            self._armed.publish(Bool(data=False))
            self.report("state", level, reason)

    def _on_tick(self, sample: JointSample) -> None:
        if self._braking_until and sample.time >= self._braking_until:
            self._disarm(OK, "disarmed")
        if self._waiting and self._waiting.time < sample.time:
            self._command(self._waiting)
        for owner in self.guard.expire(sample.time):
            self.report(owner, WARN, "its reference is stale; its joints brake")
        self._waiting = sample
        self._command_if_answered()

    def _on_reference(self, owner: str, message: JointTrajectory) -> None:
        if self._braking_until:
            return
        try:
            motion = from_trajectory(message)
            reference = Reference(seconds(message.header.stamp), message.joint_names, motion)
            if effort := message.points[0].effort:
                reference = dataclasses.replace(reference, effort=np.array(effort))
            self.guard.offer(owner, reference)
        except ValueError as fault:
            self.guard.withdraw(owner)
            self.report(owner, ERROR, f"reference refused, as {fault}; its joints brake")
        else:
            if owner not in self.statuses or self.statuses[owner].level != OK:
                self.report(owner, OK, "following its reference")
        self._command_if_answered()

    def _command_if_answered(self) -> None:
        if self._waiting and self.guard.has_answers(self._waiting.time):
            self._command(self._waiting)

    def _command(self, sample: JointSample) -> None:
        self._waiting = None
        self._send(sample.time, self.guard.step(sample))
        self._clamped.update(self.guard.clamped)

    def _send(self, stamp: float, commands: dict[str, Spline | Array]) -> None:
        for name, command in commands.items():
            if isinstance(command, Spline):
                message = self._trajectories[name]
                to_trajectory(message.joint_names, command, stamp, message)
            else:
                message = Float64MultiArray(data=doubles(command))
            self._commands[name].publish(message)

    def _watch(self) -> None:
        latest = self._feed.latest
        if latest and self.now() - latest.time > self.settings.state_timeout:
            self._disarm(ERROR, "disarmed: the joint states stopped")

    def _report_clamping(self) -> None:
        if self._clamped:
            self.report("limits", WARN, f"held back {', '.join(sorted(self._clamped))}")
        else:
            self.report("limits", OK, "nothing held back")
        self._clamped.clear()


def main() -> None:
    """Run the node."""
    spin(SafetyGuard)
