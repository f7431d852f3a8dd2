"""Commands the legs and the free arm, to keep the robot's balance and to walk."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np
from eyehand_msgs.action import Calibrate, Walk

from balance_control.biped import OWNER, Biped
from balance_control.calibration import (
    CalibrationError,
    NamedEstimate,
    SwayCalibration,
    load_calibration,
    save_calibration,
)
from balance_control.controller import Gains, LawName, StandingController
from balance_control.estimator import LOADED_SHARE
from balance_control.footwork.moves import ReadyStance
from balance_control.full.law import FullLaw
from balance_control.health import TUMBLING
from balance_control.law import LEAD_TICKS, Stance, lead_ticks
from balance_control.nodes._calibration import PATIENCE_S, NotReadyError, serve_calibration
from balance_control.nodes._plan_feed import LONGEST_GAP_S, PlanFeed
from balance_control.nodes._shutdown import spin_while_stepping
from balance_control.nodes._stance_report import StanceReport
from balance_control.nodes._trunk_server import TrunkServer
from balance_control.nodes._walk_server import WalkRefusal, WalkServer
from balance_control.plausibility import TIPPED_OVER
from balance_control.sway import SwayProbe
from balance_control.walking.gait import Gait
from eyehand_core.errors import InputError
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.humanoid import FORCE_Z
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.actions import ActiveGoal
from eyehand_core.ros.base import ERROR, OK, Node, Wiring
from eyehand_core.ros.guard_link import GuardLink
from eyehand_core.ros.joints import ReferenceOutlet
from eyehand_core.ros.process import spin
from eyehand_core.settings import within

REPORT_PERIOD_S = 0.5
# A walk goes on without feedback once a stance is this late, and halts after a longer silence.
LATE_STANCE_S = 1.9 * TICK
LONGEST_SILENCE_S = 0.1
SILENT = "nothing arrives from zmp_estimator"


@dataclass(frozen=True)
class BalanceSettings(Gains):
    """The node's parameters. The gains may be changed while the robot stands."""

    robot: str = "humanoid"
    """The name of a shipped robot, or a profile."""
    controller: LawName = "full"
    """The balance law."""
    walking: bool = False
    """Whether to serve `walk` and `cmd_vel`."""
    gait: Gait = field(default_factory=Gait)
    """The steps' sizes and timing."""
    cmd_vel_timeout: Annotated[float, within(0.02, 10, "s")] = 0.5
    """The silence on `cmd_vel` after which the robot stops."""
    enable_stamped_cmd_vel: bool = False
    """Whether `cmd_vel` carries TwistStamped, as from Nav2 in Kilted, rather than Twist."""
    calibration_file: str = ""
    """Where `calibrate_sway` saves its result, which is loaded at the start. Empty: nowhere."""
    fast: bool = False
    """Whether to walk by `fast_gait`, and with the modifier `capture`."""
    fast_gait: Gait = field(default_factory=Gait)
    """The steps of `--gait fast`, which a robot's profile must give."""
    footwork: bool = False
    """Whether the robot steps to stay up: short for `walking` and `catches`."""
    plays: bool = False
    """Whether the legs play table tennis: they offer the stroke planner paths for the trunk."""
    ready: ReadyStance = field(default_factory=ReadyStance)
    """How the robot stands and steps while it `plays`."""


class BalanceController(Node[BalanceSettings]):
    """Answers each `stance` with a reference."""

    Parameters = BalanceSettings
    LIVE = (
        "impedance",
        "zmp",
        "full",
        "stepping",
        "footing",
        "capture",
        "catch",
        "cmd_vel_timeout",
    )

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._biped = Biped(load_robot(self.settings.robot))
        self._adopt(load_calibration(SwayCalibration, self.settings.calibration_file))
        self.controller = self._new_controller(LEAD_TICKS)
        self._probe: SwayProbe | None = None
        """The law that stands in for the controller's own while the sway is measured."""
        self._outlet = ReferenceOutlet(self, self._biped.robot, OWNER)
        self._commanding_from = np.inf
        """When the guard starts to follow the references; infinite while it is disarmed."""
        self._reported_state = ""
        self._fault = ""
        self._shutting_down = False
        self._lighter_foot_load = 0.0
        robot = self._biped.robot
        owned = set(self._outlet.joints)
        legs = {robot.joints[i] for i in self._biped.legs.flat}
        self._plans = [
            PlanFeed(self, robot, "reference/stroke_planner", set(robot.joints) - owned),
            PlanFeed(self, robot, "toss", owned - legs),
        ]
        self.reset()
        self._guard = GuardLink(self, self._on_guard_change)
        self.subscribe(StanceReport, "stance", self._on_stance)
        self.every(REPORT_PERIOD_S, self._report)
        serve_calibration(self, "calibrate_sway", self._calibrate_sway)
        self._server: WalkServer | None = None
        walker = self.controller.walker
        if walker:
            self._server = WalkServer(self, walker, self._guard, self._obstacle, self._ready)
        self._trunk = TrunkServer(self, robot) if self.controller.legs else None
        if walker or self._trunk:
            self.every(TICK, self._bridge_silence)

    def _new_controller(self, lead: int) -> StandingController:
        settings = self.settings
        if settings.fast:
            if settings.fast_gait == Gait():
                raise InputError(f"{self._biped.robot.path}: parameters: {OWNER} has no fast_gait")
            settings = replace(settings, gait=settings.fast_gait, modifier="capture")
        if settings.footwork:
            settings = replace(settings, walking=True, catches=True)
        gait = settings.gait if settings.walking else None
        ready = settings.ready if settings.plays else None
        return StandingController(
            self._biped, settings.controller, settings, TICK, gait, lead, ready
        )

    def _rebuild(self, lead: int) -> None:
        """Go on from the last command with a law that is designed anew."""
        successor = self._new_controller(lead)
        successor.take_over(self.controller)
        self.controller = successor
        if self._server and successor.walker:
            self._server.walker = successor.walker

    def _adopt(self, sway: SwayCalibration | None) -> None:
        """Make the laws that are designed from now on use a measured sway."""
        if sway:
            self._biped.body = replace(self._biped.body, ringing=sway.ringing, damping=sway.damping)

    async def _calibrate_sway(self, goal: ActiveGoal) -> list[NamedEstimate]:
        def obstacle() -> str:
            if goal.cancelled:
                return "cancelled"
            if self.controller.mover:
                return "the robot has walked, and its feet may not stand as at home"
            if self.now() - self._heard_at > LONGEST_SILENCE_S:
                return SILENT
            return self._guard.refusal or self._fault

        deadline = self.now() + PATIENCE_S
        await self.until(
            lambda: self.controller.settled or bool(obstacle()) or self.now() > deadline
        )
        if obstacle() or not self.controller.settled:
            raise NotReadyError(obstacle() or "the robot has not reached its home pose")
        goal.feedback(Calibrate.Feedback(step="shaking the pelvis"))
        probe = SwayProbe(self._biped, TICK, self.controller.lead)
        self._probe = probe
        self.controller.switch_to(probe)
        try:
            await self.until(lambda: probe.done or bool(obstacle()))
            if not probe.done:
                raise CalibrationError(obstacle() or "the measurement was interrupted")
            sway, findings = probe.fit()
            save_calibration(sway, self.settings.calibration_file)
            self._adopt(sway)
        finally:
            self._probe = None
            self._rebuild(self.controller.lead)
        return findings

    def reconfigure(self, settings: BalanceSettings) -> None:
        """Take new gains."""
        if self._walking():
            raise InputError("parameters cannot change while the robot walks")
        self.controller.tune(settings)

    def reset(self) -> None:
        """Forget the last tick."""
        self._time = -np.inf
        """The stamp of the last tick that was answered."""
        self._heard_at = -np.inf
        """When the last stance arrived."""
        self._bridging = False
        """Whether a tick has been answered without a stance since then."""
        self._interrupted_at = np.inf
        """The stamp of the tick at which a gap broke off a walk."""

    def stop(self) -> None:
        """Put the swing foot down first."""
        self._shutting_down = True
        spin_while_stepping(self, self._walking)

    def _on_guard_change(self, _enabled: bool) -> None:
        # A stop leaves the legs to this node, which needs them to stand and to finish a step.
        if not self._guard.armed:
            self._commanding_from = np.inf
        elif self._commanding_from == np.inf:
            self._commanding_from = self.now() + TAKE_OVER_TIME

    def _on_stance(self, message: StanceReport) -> None:
        stance = message.stance
        time = stance.time
        lead = lead_ticks(self._guard.command_delay, TICK)
        if lead != self.controller.lead and not (self._walking() or self._probe):
            self._rebuild(lead)
        controller = self.controller
        self._heard_at = self.now()
        self._bridging = False
        if self._walking() and time < self._time + TICK / 2:
            return  # It came so late that `_bridge_silence` has answered for it.
        gap = time - self._time
        self._time = time
        if len(message.joint_positions) != len(self._biped.robot.joints):
            self._report_state(ERROR, "holding: zmp_estimator runs another robot")
            return
        self._fault = message.fault
        if self._commanding_from == np.inf or not 0 <= gap < LONGEST_GAP_S:
            if self._walking():
                self._interrupted_at = time
            controller.follow(message.joint_positions)
            self._report_state(OK, "waiting for the guard")
        elif time < self._commanding_from:
            controller.hold(time)
        elif message.fault:
            controller.hold(time)
            self._report_state(ERROR, f"holding: {message.fault}")
        else:
            self._balance(stance)
        self._outlet.send(time, controller.reference(time))
        if self._trunk:
            self._trunk.publish(controller, time)
        if self._server:
            self._lighter_foot_load = min(stance.wrenches[:, FORCE_Z].tolist())
            self._server.update(time, stance)

    def _balance(self, stance: Stance) -> None:
        controller = self.controller
        if self._trunk and not self._probe:
            self._trunk.steer(controller, stance.time)
        if controller.mover and (self._guard.refusal or self._shutting_down):
            controller.mover.halt()
        strokes = [plan.fresh(stance.time) for plan in self._plans]
        controller.balance(stance, [stroke for stroke in strokes if stroke])
        self._report_state(OK, "walking" if self._server and self._walking() else "balancing")

    def _walking(self) -> bool:
        return bool(self.controller.mover and self.controller.mover.moving)

    def _ready(self) -> bool:
        return self._walking() or self.controller.settled

    def _bridge_silence(self) -> None:
        """Keep a walk going through a short silence of the stances, and end it in a long one."""
        silence = self.now() - self._heard_at
        if not (self._walking() and silence > LATE_STANCE_S):
            return
        # By the time that a silence is noticed, two ticks have passed.
        self._time += TICK if self._bridging else 2 * TICK
        self._bridging = True
        if silence > LONGEST_SILENCE_S:
            self.controller.hold(self._time)
            self._report_state(ERROR, f"holding: {SILENT}")
        else:
            self.controller.coast(self._time)
        self._outlet.send(self._time, self.controller.reference(self._time))
        if self._server:
            self._server.update(self._time, None)

    def _obstacle(self) -> WalkRefusal | None:
        """Return why the robot may not start to walk, or go on."""
        codes = Walk.Result
        if self._guard.refusal:
            return WalkRefusal(codes.GUARD_STOPPED, self._guard.refusal)
        if self._shutting_down:
            return WalkRefusal(codes.GUARD_STOPPED, "balance_controller is shutting down")
        if self.now() - self._heard_at > LONGEST_SILENCE_S:
            return WalkRefusal(codes.SENSOR_FAULT, SILENT)
        if self._probe:
            return WalkRefusal(codes.NOT_STANDING, "the robot is measuring its sway")
        if self._interrupted_at == self._time:
            return WalkRefusal(codes.SENSOR_FAULT, "the control ticks were held up in mid-step")
        if not self._walking() and self._lighter_foot_load < LOADED_SHARE * self._biped.weight:
            cause = f": {self._fault}" if self._fault else ""
            return WalkRefusal(codes.NOT_STANDING, f"the robot does not stand on both feet{cause}")
        if self._fault in (TIPPED_OVER, TUMBLING):
            return WalkRefusal(codes.NOT_STANDING, self._fault)
        return WalkRefusal(codes.SENSOR_FAULT, self._fault) if self._fault else None

    def _report_state(self, level: bytes, state: str) -> None:
        if state != self._reported_state:
            self._reported_state = state
            self.report("state", level, state)

    def _report(self) -> None:
        law = self.controller.law
        if self.now() - self._time > REPORT_PERIOD_S:
            self._report_state(ERROR, f"holding: {SILENT}")
        elif isinstance(law, FullLaw):
            forward, left = np.round(law.observer.push * self._biped.weight, 2)
            self.report("push", OK, "outside moment, Nm", forward=forward, left=left)


def main() -> None:
    """Run the node."""
    spin(BalanceController)
