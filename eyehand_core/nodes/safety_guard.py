"""The node between the controllers and the driver."""

import dataclasses
import math
import time
from functools import partial
from typing import NamedTuple

import numpy as np
from std_msgs.msg import Bool, Empty, Float64MultiArray, String
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.guard.guard import BALANCER, Guard, GuardSettings, Reference
from eyehand_core.guard.states import StateCheck
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.ros.base import ERROR, LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.ros.convert import doubles, from_trajectory, seconds, to_trajectory
from eyehand_core.ros.joints import JointFeed, driver_names
from eyehand_core.ros.process import spin
from eyehand_core.trajectory import Spline

# What the guard allows, before it disarms, for a force-driven robot to rest and for a step to end.
BRAKING_TIME, STEP_TIME = 0.3, 3.0
# After this long without a good joint state, the guard ticks by its own clock.
SILENCE = 1.9 * TICK
HEARTBEAT_PERIOD = 0.05
REVIEW_PERIOD = 1.0
RIVALRY_TIME = 0.5
# It subscribes to the commands, but moves nothing.
RECORDER = "recorder"


def command_topic(controller: str, kind: str) -> tuple[type, str]:
    """Return the message type and the topic on which a stock controller takes commands."""
    if kind == "trajectory":
        return JointTrajectory, f"{controller}/joint_trajectory"
    return Float64MultiArray, f"{controller}/commands"


class _Ending(NamedTuple):
    """A disarming that waits for the robot to be ready for it."""

    since: float
    level: bytes
    state: str
    finish_step: bool


class SafetyGuard(Node[GuardSettings]):
    """Commands each tick as soon as every live owner has answered it, or else at the next."""

    Parameters = GuardSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self.guard = Guard(robot, self.settings)
        self._force_driven = any(c.type == "effort" for c in robot.controllers.values())
        self._ending: _Ending | None = None
        self._stop = self._interlock = ""
        self._stepping = False
        self._clamped: set[str] = set()
        self._trajectories = {
            name: JointTrajectory(joint_names=driver_names(self, controller.joints))
            for name, controller in robot.controllers.items()
        }
        self._commands = {
            name: self.advertise(*command_topic(name, controller.type))
            for name, controller in robot.controllers.items()
        }
        self._news = {
            topic: self.advertise(kind, f"~/{topic}", LATCHED)
            for topic, kind in (("armed", Bool), ("stopped", Bool), ("held", String))
        }
        self._told: dict[str, bool | str] = {}
        self._held: dict[str, str] = {}
        heartbeat = self.advertise(Empty, "~/heartbeat")
        self._feed = JointFeed(self, robot.joints, self._on_tick)
        for owner in robot.owners:
            callback = partial(self._on_reference, owner)
            self.subscribe(JointTrajectory, f"reference/{owner}", callback, RELIABLE)
        self.subscribe(String, "interlock", self._on_interlock, LATCHED)
        self.subscribe(Bool, "stepping", self._on_stepping, LATCHED)
        self.create_service(SetBool, "~/arm", self._on_arm)
        self.create_service(SetBool, "~/stop", self._on_stop)
        self.every(TICK, self._watch)
        self.every(HEARTBEAT_PERIOD, partial(heartbeat.publish, Empty()))
        self.every(REVIEW_PERIOD, self._review)
        self.reset()
        self._announce()
        self.report("state", OK, "disarmed")

    def reconfigure(self, settings: GuardSettings) -> None:
        """Take any change but that of the robot."""
        if settings.robot != self.settings.robot:
            raise InputError("robot is read only when the guard starts")
        self.guard.settings = settings

    def reset(self) -> None:
        """Disarm, since what was commanded lies in the future now."""
        self._disarm(WARN, "disarmed: the clock jumped back")
        self._check, self._complaint, self._doubted = StateCheck(self.guard.robot), "", False
        self._sample: JointSample | None = None
        self._unanswered = False
        self._arrived_at = self._watched_at = self._commanded_for = -math.inf
        self._answered = dict.fromkeys(self.guard.robot.owners, -math.inf)
        self._rivalled_until = self._answered.copy()

    def stop(self) -> None:
        """Leave every controller with a safe command."""
        self._stand_down(OK, "disarmed")
        deadline = time.monotonic() + BRAKING_TIME + (STEP_TIME if self._stepping else BRAKING_TIME)
        while self.guard.armed and not self.scheduler and time.monotonic() < deadline:
            self.executor.spin_once(TICK)
        self._disarm(OK, "disarmed")

    def _on_interlock(self, message: String) -> None:
        """Note another node's reason not to move, such as a failed foot sensor; empty for none."""
        self._interlock = message.data

    def _on_stepping(self, message: Bool) -> None:
        self._stepping = message.data

    def _on_stop(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        if not request.data and (rival := self._rival_commander()):
            return SetBool.Response(message=rival)
        self._latch("stopped on request" if request.data else "")
        return SetBool.Response(success=True, message="stopped" if request.data else "released")

    def _latch(self, reason: str) -> None:
        self._stop = reason
        self.report("stop", WARN if reason else OK, reason or "released")
        self._announce()

    def _on_arm(self, request: SetBool.Request, _: SetBool.Response) -> SetBool.Response:
        if not request.data:
            self._ending = None
            self._stand_down(OK, "disarmed", finish_step=False)
            return SetBool.Response(success=True, message="disarmed")
        try:
            if refusal := self._refusal():
                raise ValueError(refusal)
            self.guard.arm(self.now(), self._sample)
        except ValueError as error:
            return SetBool.Response(message=str(error))
        self._announce()
        self.report("state", OK, "armed")
        return SetBool.Response(
            success=True, message="armed, but stopped" if self._stop else "armed"
        )

    def _refusal(self) -> str:
        if self.guard.armed:
            return "still braking" if self._ending else ""
        for outlet in self._commands.values():
            listeners = self.get_subscriptions_info_by_topic(outlet.topic)
            recorders = sum(listener.node_name == RECORDER for listener in listeners)
            if outlet.publisher.get_subscription_count() <= recorders:
                return f"no controller listens on {outlet.topic}"
        for owner, until in self._rivalled_until.items():
            if self.now() < until:
                return f"two sources publish reference/{owner}"
        return self._state_fault() or self._interlock or self._rival_commander()

    def _rival_commander(self) -> str:
        for outlet in self._commands.values():
            names = [other.node_name for other in self.get_publishers_info_by_topic(outlet.topic)]
            names = [name for name in names if name != "force_watchdog"]
            if len(names) > 1:
                name = max(names, key=lambda name: name != self.get_name())
                return f"{name} also publishes on {outlet.topic}, or did until it was just killed"
        return ""

    def _state_fault(self) -> str:
        if hindrance := self._feed.hindrance:
            return f"the joint states are unusable: {hindrance}"
        return self._complaint and f"the joint states {self._complaint}"

    def _stand_down(self, level: bytes, state: str, *, finish_step: bool = True) -> None:
        """Disarm, once a force-driven robot is braked and a walking one stands on both feet."""
        if self.guard.armed and not self._ending:
            self._ending = _Ending(self.now(), level, state, finish_step)
            self._disarm_when_ready(self._ending)
            self._announce()

    def _disarm_when_ready(self, ending: _Ending) -> None:
        stepping = ending.finish_step and self._stepping and self.guard.balancing
        wait = STEP_TIME if stepping else BRAKING_TIME if self._force_driven else 0.0
        if self.now() >= ending.since + wait:
            self._disarm(ending.level, ending.state)

    def _disarm(self, level: bytes, state: str) -> None:
        self._ending, self._doubted = None, False
        if self.guard.armed:
            self._send(self.now(), self.guard.disarm())
            self._announce()
            self.report("state", level, state)

    def _announce(self) -> None:
        """Tell the graph whatever has changed."""
        guard = self.guard
        news: dict[str, bool | str] = {
            "armed": guard.armed,
            "stopped": bool(self._stop or self._ending),
            "held": " ".join(sorted(guard.held)),
        }
        for topic, value in news.items():
            if value != self._told.get(topic):
                self._news[topic].publish((String if topic == "held" else Bool)(data=value))
        self._told = news

    def _on_tick(self, sample: JointSample) -> None:
        now, settings, before = self.now(), self.settings, self._complaint
        complaint = self._check.complaint(
            sample, now, settings.state_latency, settings.state_timeout
        )
        self._complaint = complaint
        if bool(complaint) != bool(before):
            self.report("samples", WARN if complaint else OK, self._state_fault() or "sound")
        if self._check.jumped:
            self._stand_down(ERROR, f"disarmed: {self._state_fault()}")
            self._doubted = self.guard.armed
        if complaint or self._doubted:
            return
        previous, self._sample = self._sample, sample
        if previous and sample.time - previous.time > settings.state_timeout:
            self._give_up(sample.time)
        # A simulated clock comes just after the samples of its tick.
        self._arrived_at = min(max(now, sample.time), now + TICK)
        overdue = previous is not None and not self.guard.has_answers(previous.time)
        self._expire(sample.time)
        self._unanswered = sample.time > self._commanded_for
        if self._unanswered and (overdue or self.guard.has_answers(sample.time)):
            self._command(sample)

    def _on_reference(self, owner: str, message: JointTrajectory) -> None:
        tick = seconds(message.header.stamp)
        try:
            self._check_for_rival(owner, tick)
            reference = Reference(tick, message.joint_names, from_trajectory(message))
            if effort := message.points[0].effort:
                reference = dataclasses.replace(reference, effort=np.array(effort))
            self.guard.offer(owner, reference)
        except ValueError as fault:
            self.guard.withdraw(owner)
            self.report(owner, ERROR, f"reference refused, as {fault}; its joints brake")
        else:
            if owner not in self.statuses or self.statuses[owner].level != OK:
                fresh = abs(self.now() - tick) <= self.settings.reference_timeout
                if fresh and owner not in self._held:
                    self.report(owner, OK, "following its reference")
        if self._sample and self._unanswered and self.guard.has_answers(self._sample.time):
            self._command(self._sample)

    def _check_for_rival(self, owner: str, tick: float) -> None:
        """Raise `ValueError` while two publishers answer for one owner.

        Counting them is not enough: DDS lists a killed one for long after its successor has come.
        """
        twice, self._answered[owner] = tick - self._answered[owner] < 0.6 * TICK, tick
        if twice and self.count_publishers(self.resolve_topic_name(f"reference/{owner}")) > 1:
            self._rivalled_until[owner] = self.now() + RIVALRY_TIME
        if self.now() < self._rivalled_until[owner]:
            raise ValueError("two sources publish it")

    def _watch(self) -> None:
        """Carry on without joint states, so that everything is braked in good order."""
        now, sample = self.now(), self._sample
        silence = now - self._arrived_at
        if self.guard.armed and sample and silence > SILENCE:
            if silence > self.settings.state_timeout:
                self._give_up(now)
            tick = sample.time + TICK * round(silence / TICK)
            # After a pause of this node's own, the samples are more likely queued than lost.
            if now - self._watched_at < 3 * TICK and tick > self._commanded_for + TICK / 2:
                self._expire(tick)
                self._command(dataclasses.replace(sample, time=tick), measured=False)
        if self._ending:
            self._disarm_when_ready(self._ending)
        self._watched_at = now

    def _give_up(self, now: float) -> None:
        cause = self._state_fault() or "the joint states stopped"
        if (pause := now - self._watched_at) > self.settings.state_timeout:
            cause = f"the guard itself was held up for {pause:.2f} s"
        self._stand_down(ERROR, f"disarmed: {cause}")

    def _expire(self, tick: float) -> None:
        for owner in self.guard.expire(tick):
            if self.guard.armed and not (self._stop or self._ending):
                self.report(owner, WARN, "its reference is stale; its joints brake")

    def _command(self, sample: JointSample, *, measured: bool = True) -> None:
        self._unanswered, self._commanded_for = False, sample.time
        # The owners answer bad samples as they answer good ones.
        unsound = "" if measured else self._complaint and f"the joint states {self._complaint}"
        if unsound and not self._stepping:
            self.guard.withdraw(BALANCER)
        ending = "the guard is disarming" if self._ending else ""
        self.guard.halt = ending or self._stop or self._interlock or unsound
        self._send(sample.time, self.guard.step(sample, self.now(), measured=measured))
        self._clamped.update(self.guard.clamped)
        if self.guard.held != self._held:
            self._held = self.guard.held
            self._announce()
            for owner, reason in self._held.items():
                self.report(owner, WARN, f"its joints brake: {reason}")

    def _send(self, stamp: float, commands: dict[str, Spline | Array]) -> None:
        for name, command in commands.items():
            if isinstance(command, Spline):
                message = self._trajectories[name]
                to_trajectory(message.joint_names, command, stamp, message)
            else:
                message = Float64MultiArray(data=doubles(command))
            self._commands[name].publish(message)

    def _review(self) -> None:
        if self.guard.armed and not self._stop and (rival := self._rival_commander()):
            self._latch(f"stopped: {rival}")
        if self._clamped:
            self.report("limits", WARN, f"held back {', '.join(sorted(self._clamped))}")
        else:
            self.report("limits", OK, "nothing held back")
        self._clamped.clear()


def main() -> None:
    """Run the node."""
    spin(SafetyGuard)
