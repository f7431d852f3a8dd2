"""Decides when the guard commands, stops and disarms, from what comes in and what fails to."""

import dataclasses
import math
from enum import Enum, auto
from typing import Protocol

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.delay_probe import Delays, Probe, ProbeError, probe_delays
from eyehand_core.guard.guard import BALANCER, Guard, Reference
from eyehand_core.guard.sample_check import StateCheck
from eyehand_core.guard.state_machine import GuardState
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline

SILENCE = 1.9 * TICK
"""After this many seconds without a good joint state, the guard ticks by its own clock."""
OWN_PAUSE = 3 * TICK
"""After such a pause of the guard's own, joint states are more likely queued than lost."""
RIVALRY_TIME = 0.5
"""Seconds for which an owner's references are refused after two sources have answered for it."""
SAME_TICK = 0.6 * TICK
STARTING_SAMPLES = 50
"""So many of the first joint states may be queued, or come before the clock, without a warning."""


class Severity(Enum):
    """The level of a diagnostic."""

    OK = auto()
    WARNING = auto()
    ERROR = auto()


class Surroundings(Protocol):
    """What the supervisor needs of the node that it runs in."""

    def now(self) -> float:
        """Return the time in seconds."""

    def send(self, stamp: float, commands: dict[str, Spline | Array]) -> None:
        """Send each controller its command, as the answer to the sample at `stamp`."""

    def diagnose(self, subject: str, severity: Severity, message: str) -> None:
        """Set a diagnostic."""

    def joint_state_hindrance(self) -> str:
        """Return what keeps the joint states that come from giving samples, or nothing."""

    def count_sources(self, owner: str) -> int:
        """Return how many publishers an owner's reference has."""

    def take_delays(self, delays: Delays) -> None:
        """Put measured delays into the guard's settings, and keep them."""


class GuardSupervisor:
    """Commands each tick as soon as every live owner has answered it, or else at the next.

    Call `on_timer` once a tick, whether joint states come or not.
    """

    def __init__(self, guard: Guard, surroundings: Surroundings) -> None:
        self.guard = guard
        self.interlock = ""
        """Another node's reason not to move, such as a failed foot sensor."""
        self.stepping = False
        """Whether a walk is under way."""
        self.clamped: set[str] = set()
        """The joints that have been held back since this was last cleared."""
        self._machine = guard.machine
        self._node = surroundings
        self._disarming_report = (Severity.OK, "disarmed")
        self._probe: Probe | None = None
        self._held: dict[str, str] = {}
        self._reported_as_followed: set[str] = set()
        self._starting_samples = STARTING_SAMPLES
        """How many more may be refused quietly. The first sound one ends that."""
        self._warned_of_samples = False
        self._forget_the_past()

    def on_clock_jump(self) -> None:
        """Disarm, since what was commanded lies in the future now."""
        self.disarm(Severity.WARNING, "disarmed: the clock jumped back")
        self._forget_the_past()

    def _forget_the_past(self) -> None:
        self._check = StateCheck(self.guard.robot)
        self._sample_fault = ""
        self._samples_distrusted = False
        self._sample: JointSample | None = None
        self._unanswered = False
        self._sample_came_at = -math.inf
        self._timer_came_at = -math.inf
        self._commanded_for = -math.inf
        self._answered_for = dict.fromkeys(self.guard.robot.owners, -math.inf)
        self._rivalled_until = dict.fromkeys(self.guard.robot.owners, -math.inf)

    def arm(self) -> None:
        """Arm, or raise `ValueError` with the reason not to."""
        if self._machine.state in (GuardState.ARMED, GuardState.STOPPED):
            return
        self._check_ready()
        self.guard.arm(self._node.now(), self._sample)
        self._node.diagnose("state", Severity.OK, "armed")

    def measure_and_arm(self) -> None:
        """Time the commands and then arm, or raise `ValueError` with the reason not to."""
        guard = self.guard
        if guard.armed:
            raise ValueError("it is armed; disarm it first")
        if self._machine.stop_reason:
            raise ValueError(f"{self._machine.stop_reason}; release the stop first")
        self._check_ready()
        guard.check_at_rest(self._node.now(), self._sample)
        self._machine.measure()
        self._unanswered = False
        self._probe = probe_delays(guard.robot, guard.settings, guard.driver_period)
        next(self._probe)
        self._node.diagnose("state", Severity.OK, "measuring the command delay")

    def stop(self, severity: Severity, reason: str) -> None:
        """Latch the stop, unless it is latched."""
        if not self._machine.stop_reason:
            self._abandon_probe(severity, f"disarmed: {reason}")
            self._machine.stop(reason)
            self._node.diagnose("stop", severity, reason)

    def release(self) -> None:
        """Release the stop, or raise `ValueError` with the reason not to."""
        if self.guard.following_error:
            raise ValueError(f"{self.guard.following_error}; free it, or disarm first")
        self._machine.release()
        self._node.diagnose("stop", Severity.OK, "released")

    def stand_down(self, severity: Severity, message: str) -> None:
        """Disarm, once a walking robot stands on both feet and a force-driven one is braked."""
        self._abandon_probe(severity, message)
        if self.guard.armed and not self._machine.standing_down:
            self._disarming_report = (severity, message)
            self._machine.stand_down(self._node.now(), stepping=self._in_mid_step())
            self._disarm_when_ready()

    def hurry(self) -> None:
        """Wait no longer for a step to end."""
        self._machine.advance(self._node.now(), stepping=False)
        self._disarm_when_ready()

    def disarm(self, severity: Severity, message: str) -> None:
        """Disarm at once."""
        self._abandon_probe(severity, message)
        self._samples_distrusted = False
        if self.guard.armed:
            self._node.send(self._node.now(), self.guard.disarm())
            self._node.diagnose("state", severity, message)

    def on_sample(self, sample: JointSample) -> None:
        """Take a control tick's joint sample."""
        now = self._node.now()
        if not self._is_sound(sample, now):
            return
        previous = self._sample
        self._sample = sample
        if previous and sample.time - previous.time > self.guard.settings.state_timeout:
            self._give_up_on_joint_states(sample.time)
        # A simulated clock comes just after the samples of its tick.
        self._sample_came_at = min(max(now, sample.time), now + TICK)
        if self._probe:
            self._advance_probe(self._probe, sample, now)
            return
        overdue = previous is not None and not self.guard.has_answers(previous.time)
        self._expire_references(sample.time)
        self._unanswered = sample.time > self._commanded_for
        if self._unanswered and (overdue or self.guard.has_answers(sample.time)):
            self._command(sample)

    def on_reference(self, owner: str, reference: Reference) -> None:
        """Take an owner's answer to a sample."""
        try:
            self._check_for_rival(owner, reference.tick)
            self.guard.offer(owner, reference)
        except ValueError as fault:
            self.on_bad_reference(owner, fault)
            return
        if owner not in self._reported_as_followed and owner not in self._held:
            age = abs(self._node.now() - reference.tick)
            if age <= self.guard.settings.reference_timeout:
                self._reported_as_followed.add(owner)
                self._node.diagnose(owner, Severity.OK, "following its reference")
        self._command_if_answered()

    def on_bad_reference(self, owner: str, fault: ValueError) -> None:
        """Brake the joints of an owner whose reference is of no use."""
        self.guard.withdraw(owner)
        self._blame(owner, Severity.ERROR, f"reference refused, as {fault}; its joints brake")
        self._command_if_answered()

    def on_timer(self) -> None:
        """Carry on without joint states, so that everything is braked in good order."""
        now = self._node.now()
        sample = self._sample
        silence = now - self._sample_came_at
        if self._probe and silence > self.guard.settings.state_latency + TICK:
            self._abandon_probe(Severity.ERROR, "disarmed: the joint states stopped")
        if self.guard.armed and sample and silence > SILENCE:
            if silence > self.guard.settings.state_timeout:
                self._give_up_on_joint_states(now)
            tick = sample.time + TICK * round(silence / TICK)
            if now - self._timer_came_at < OWN_PAUSE and tick > self._commanded_for + TICK / 2:
                self._expire_references(tick)
                self._command(dataclasses.replace(sample, time=tick), measured=False)
        self._disarm_when_ready()
        self._timer_came_at = now

    def _check_ready(self) -> None:
        if self._machine.standing_down:
            raise ValueError("still braking")
        if self._probe:
            raise ValueError("still measuring the command delay")
        for owner, until in self._rivalled_until.items():
            if self._node.now() < until:
                raise ValueError(f"two sources publish reference/{owner}")
        if refusal := self._joint_state_fault() or self.interlock:
            raise ValueError(refusal)

    def _advance_probe(self, probe: Probe, sample: JointSample, now: float) -> None:
        try:
            # A simulated clock comes just after the samples of its tick.
            self._node.send(sample.time, probe.send((sample, max(now, sample.time))))
        except ProbeError as error:
            self._abandon_probe(Severity.ERROR, f"disarmed: no delay was measured, as {error}")
        except StopIteration as finished:
            self._node.take_delays(finished.value)
            self._arm_after_probe()

    def _arm_after_probe(self) -> None:
        self._probe = None
        try:
            self.arm()
        except ValueError as refusal:
            self._machine.disarm()
            self._node.diagnose("state", Severity.ERROR, f"disarmed: {refusal}")

    def _abandon_probe(self, severity: Severity, message: str) -> None:
        """Leave no force behind. A step of a trajectory controller's ends at rest by itself."""
        if not self._probe:
            return
        self._probe = None
        self._machine.disarm()
        zeros: dict[str, Spline | Array] = {
            name: np.zeros(len(controller.joints))
            for name, controller in self.guard.robot.controllers.items()
            if controller.type == "effort"
        }
        self._node.send(self._node.now(), zeros)
        self._node.diagnose("state", severity, message)

    def _in_mid_step(self) -> bool:
        return self.stepping and self.guard.balancing

    def _disarm_when_ready(self) -> None:
        now = self._node.now()
        self._machine.advance(now, stepping=self._in_mid_step())
        if self._machine.has_braked(now):
            self.disarm(*self._disarming_report)

    def _is_sound(self, sample: JointSample, now: float) -> bool:
        """Check a sample. After a jump, none is believed until the guard has disarmed."""
        settings = self.guard.settings
        complaint = self._check.complaint(
            sample, now, behind=settings.state_latency, ahead=settings.state_timeout
        )
        self._sample_fault = f"the joint states {complaint}" if complaint else ""
        self._diagnose_samples()
        if self._check.jumped:
            self.stand_down(Severity.ERROR, f"disarmed: {self._joint_state_fault()}")
            self._samples_distrusted = self.guard.armed
        return not complaint and not self._samples_distrusted

    def _diagnose_samples(self) -> None:
        if not self._sample_fault:
            self._starting_samples = 0
            if self._warned_of_samples:
                self._node.diagnose("samples", Severity.OK, "the joint states are usable again")
            self._warned_of_samples = False
        elif self._starting_samples:
            self._starting_samples -= 1
        elif not self._warned_of_samples:
            self._node.diagnose("samples", Severity.WARNING, self._joint_state_fault())
            self._warned_of_samples = True

    def _joint_state_fault(self) -> str:
        if hindrance := self._node.joint_state_hindrance():
            return f"the joint states are unusable: {hindrance}"
        return self._sample_fault

    def _give_up_on_joint_states(self, now: float) -> None:
        cause = self._joint_state_fault() or "the joint states stopped"
        pause = now - self._timer_came_at
        if pause > self.guard.settings.state_timeout:
            cause = f"the guard itself was held up for {pause:.2f} s"
        self.stand_down(Severity.ERROR, f"disarmed: {cause}")

    def _check_for_rival(self, owner: str, tick: float) -> None:
        """Raise `ValueError` while two publishers answer for one owner.

        Counting them is not enough: DDS lists a killed one for long after its successor has come.
        """
        answered_twice = tick - self._answered_for[owner] < SAME_TICK
        self._answered_for[owner] = tick
        now = self._node.now()
        if answered_twice and self._node.count_sources(owner) > 1:
            self._rivalled_until[owner] = now + RIVALRY_TIME
        if now < self._rivalled_until[owner]:
            raise ValueError("two sources publish it")

    def _expire_references(self, tick: float) -> None:
        for owner in self.guard.expire(tick):
            if self.guard.armed and not self._machine.halt_reason:
                self._blame(owner, Severity.WARNING, "its reference is stale; its joints brake")

    def _blame(self, owner: str, severity: Severity, message: str) -> None:
        self._reported_as_followed.discard(owner)
        self._node.diagnose(owner, severity, message)

    def _command_if_answered(self) -> None:
        if self._sample and self._unanswered and self.guard.has_answers(self._sample.time):
            self._command(self._sample)

    def _command(self, sample: JointSample, *, measured: bool = True) -> None:
        guard = self.guard
        self._unanswered = False
        self._commanded_for = sample.time
        # The owners answer bad samples as they answer good ones, so those answers are not used.
        sample_fault = "" if measured else self._sample_fault
        if sample_fault and not self.stepping:
            guard.withdraw(BALANCER)
        guard.halt = self._machine.halt_reason or self.interlock or sample_fault
        guard.command(sample, self._node.now(), measured=measured)
        self._node.send(sample.time, guard.still_in_time(self._node.now()))
        guard.check_following(measured=measured)
        self.clamped.update(guard.clamped)
        if guard.following_error:
            self.stop(Severity.ERROR, f"stopped: {guard.following_error}")
        if guard.held != self._held:
            self._held = guard.held
            for owner, reason in self._held.items():
                self._blame(owner, Severity.WARNING, f"its joints brake: {reason}")
