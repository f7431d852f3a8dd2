"""The owner of the playing arm and of any waist and head, and the server of `play` and `drill`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from eyehand_msgs.action import Play, PlayDrill
from eyehand_msgs.msg import BallPrediction, ShotReport, ShotRequest, ShotResult, Strike
from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from eyehand_core.arrays import Array
from eyehand_core.ball import load_ball_model
from eyehand_core.errors import InputError
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import JointSample
from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import ERROR, LATCHED, OK, WARN, Node, Wiring
from eyehand_core.ros.goal_log import to_plain
from eyehand_core.ros.guard_link import GuardLink
from eyehand_core.ros.joints import JointFeed, ReferenceOutlet
from eyehand_core.ros.odometry import BodyMotion
from eyehand_core.ros.process import spin
from eyehand_core.ros.trajectories import Trajectory
from paddle_mpc.nodes import _stroke_messages as messages
from paddle_mpc.nodes._base_calibrator import BaseCalibrator
from paddle_mpc.nodes._paddle_calibrator import PaddleCalibrator
from paddle_mpc.nodes._trunk_link import TrunkLink
from paddle_mpc.stroke.drill import MOST_SHOTS, ShotSpec
from paddle_mpc.stroke.flight import BaseState
from paddle_mpc.stroke.planner import Planner
from paddle_mpc.stroke.player import OWNER
from paddle_mpc.stroke.protocol import Stroke
from paddle_mpc.stroke.settings import PlannerSettings
from paddle_mpc.stroke.targets import Targets
from paddle_mpc.stroke.verdict import ShotOutcome, Verdict

# Without a body pose this fresh, no stroke is planned.
BODY_TIMEOUT_S = 0.1
# Without one this fresh, the goal ends.
BODY_LOST_AFTER_S = 0.5
# After a gap this long in the joint states the guard has braked, and the plan is void.
LONGEST_GAP_S = 0.045
BUSY = "the robot is playing or being calibrated"


class StrokePlanner(Node[PlannerSettings]):
    """Replans for every tick while it has a ball: as soon as that tick's prediction has come."""

    Parameters = PlannerSettings
    LIVE = ("aim",)

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self._table = load_ball_model(self.settings.model)
        self.planner = Planner(robot, self._table, self.settings)
        self.outcomes: Counter[tuple[ShotOutcome, str]] = Counter()
        """The present goal's shots, by outcome and reason."""
        self.shortfalls = 0
        """How many of them were planned otherwise than they were asked for."""
        self._on_result: Callable[[ShotResult], None] | None = None
        """Takes each shot's result for the goal under way; None while there is none."""
        self._takes_requests = False
        """Whether that goal is one of `play`, in which `next_shot` chooses the shots."""
        self._announced: ShotSpec | None = None
        self._announced_stroke: Stroke | None = None
        self._correction: Array | None = None
        """From the pose on `body/odometry` to the one that the cameras see."""
        self._armed = False
        self._body: BaseState | None = None
        self._time = -np.inf
        self._reference = ReferenceOutlet(self, robot, OWNER, self.planner.joints)
        self._tosses = self.advertise(JointTrajectory, "toss")
        self._strikes = self.advertise(Strike, "strike")
        self._reports = self.advertise(ShotReport, "shots")
        self._results = self.advertise(ShotResult, "shot_results")
        self._upcoming = self.advertise(ShotRequest, "upcoming_shot", LATCHED)
        self._playing = self.advertise(Bool, "playing", LATCHED)
        self._trunk = TrunkLink(self, self.planner.trunk) if self.planner.trunk else None
        self._guard = GuardLink(self, self._on_enabled)
        self.subscribe(BodyMotion, "body/odometry", self._on_body)
        self.subscribe(BallPrediction, "ball/prediction", self._on_prediction)
        self.subscribe(TransformStamped, "body/correction", self._on_correction, LATCHED)
        self.subscribe(Bool, "ball/wanted", self._on_ball_wanted, LATCHED)
        self.subscribe(ShotRequest, "next_shot", self._on_request)
        sensed = robot.joints if robot.profile.floating_base else self.planner.joints
        self._own = np.array([sensed.index(joint) for joint in self.planner.joints])
        """Where the planner's joints stand in a sample."""
        JointFeed(self, sensed, self._on_tick)
        serve(self, Play, "play", self._guard.supervise(self._play, Play.Result.NOT_ARMED))
        not_armed = PlayDrill.Result.NOT_ARMED
        serve(self, PlayDrill, "drill", self._guard.supervise(self._drill, not_armed))
        PaddleCalibrator(self, self.planner.player.rubber, self._play_shots, self._is_busy)
        bolted = not robot.profile.floating_base
        self._base = BaseCalibrator(self, self.planner, self._hindrance) if bolted else None

    def reconfigure(self, settings: PlannerSettings) -> None:
        """Take a new aim, which holds from the next replan."""
        self.planner.set_aim(settings.aim)

    def reset(self) -> None:
        """Forget the plan, and end the goal as if the guard had been disarmed."""
        self._armed = False
        self._body = None
        self.planner.release()

    async def _play(self, goal: ActiveGoal) -> Play.Result:
        def send_feedback(result: ShotResult) -> None:
            goal.feedback(Play.Feedback(report=result.report))

        if self._is_busy():
            return Play.Result(code=Play.Result.BUSY, reason=BUSY)
        self._takes_requests = True
        result = await self._play_shots(goal.request, lambda: goal.cancelled, send_feedback)
        self._takes_requests = False
        return result

    async def _drill(self, goal: ActiveGoal) -> PlayDrill.Result:
        def send_feedback(result: ShotResult) -> None:
            goal.feedback(PlayDrill.Feedback(result=result))

        requests = goal.request.shots
        if self._is_busy():
            return PlayDrill.Result(code=PlayDrill.Result.BUSY, reason=BUSY)
        try:
            if not 0 < len(requests) <= MOST_SHOTS:
                raise InputError(f"the drill has {len(requests)} shots: expected 1 to {MOST_SHOTS}")
            shots = [self._checked(each, f"shot {n}") for n, each in enumerate(requests, start=1)]
        except InputError as error:
            return PlayDrill.Result(code=PlayDrill.Result.BAD_TARGET, reason=str(error))
        request = Play.Goal(target=shots[0].target, shots=goal.request.balls)
        played = await self._play_shots(request, lambda: goal.cancelled, send_feedback, shots)
        return PlayDrill.Result(**to_plain(played))

    def _checked(self, request: ShotRequest, source: str) -> ShotSpec:
        shot = messages.shot_spec(request, source)
        fault = Targets(shot.target).fault(self._table)
        if fault:
            raise InputError(f"{source}: {fault}")
        return shot

    def _on_request(self, request: ShotRequest) -> None:
        try:
            shot = self._checked(request, "next_shot")
            if not (self._takes_requests and self._has_goal()):
                raise InputError("next_shot: no goal of `play` is under way")
            if shot.serve and self.planner.server.fault:
                raise InputError(f"next_shot: {self.planner.server.fault}")
        except InputError as error:
            self.report("next shot", WARN, str(error))
            self._results.publish(messages.refused(self.now(), request, str(error)))
            return
        if "next shot" in self.statuses:
            self.report("next shot", OK, "accepted")
        self.planner.sequence.choose(shot)

    def _has_goal(self) -> bool:
        return self._on_result is not None

    def _is_busy(self) -> bool:
        return self._has_goal() or bool(self._base and self._base.active)

    def _hindrance(self) -> str:
        """Return why the arm may not move for the base's calibration, if it may not."""
        if self._has_goal():
            return "the robot is playing"
        return "" if self._armed else self._guard.refusal or "the guard must be armed anew"

    async def _play_shots(
        self,
        request: Play.Goal,
        cancelled: Callable[[], bool],
        on_result: Callable[[ShotResult], None],
        shots: Sequence[ShotSpec] = (),
    ) -> Play.Result:
        targets = Targets(request.target.tolist(), request.spread.tolist())
        fault = targets.fault(self._table)
        if fault:
            return Play.Result(code=Play.Result.BAD_TARGET, reason=fault)
        serves = request.serve or any(shot.serve for shot in shots)
        if serves and self.planner.server.fault:
            return Play.Result(code=Play.Result.CANNOT_SERVE, reason=self.planner.server.fault)
        self.outcomes.clear()
        self.shortfalls = 0
        self._on_result = on_result

        def over() -> bool:
            enough = request.shots > 0 and self.outcomes.total() >= request.shots
            return cancelled() or enough or self._failure() is not None

        self.planner.start(targets, shots)
        if request.serve:
            self.planner.sequence.choose(replace(self.planner.sequence.upcoming, serve=True))
        self._announce()
        await self.until(lambda: over() or (self._arm_rests() and self._legs_are_ready()))
        self._playing.publish(Bool(data=not over()))
        if not over() and "ready pose" in self.statuses:
            self.report("ready pose", OK, "reached")
        await self.until(over)
        return await self._finish()

    async def _finish(self) -> Play.Result:
        code, reason = self._failure() or (Play.Result.OK, "")
        self._on_result = None
        self.planner.stop()
        self._playing.publish(Bool(data=False))
        await self.until(lambda: self._failure() is not None or self._arm_rests())
        refusal = self.planner.homing_refusal if code == Play.Result.BLOCKED else None
        if refusal:
            self.report("ready pose", WARN, refusal.text)
        self.report("play", ERROR if code else OK, reason or "stopped", code=code)
        returns = self.outcomes[ShotOutcome.RETURNED, ""]
        return Play.Result(code=code, reason=reason, shots=self.outcomes.total(), returns=returns)

    def _arm_rests(self) -> bool:
        return self._time > self.planner.resting_from

    def _legs_are_ready(self) -> bool:
        return self._trunk is None or self._trunk.ready

    def _failure(self) -> tuple[int, str] | None:
        """Return the code and the reason if play cannot go on."""
        if not self._armed:
            return Play.Result.NOT_ARMED, self._guard.refusal or "the guard must be armed anew"
        if self._body is None or self.now() - self._body.time > BODY_LOST_AFTER_S:
            return Play.Result.NO_BODY_POSE, "nothing usable arrives on body/odometry"
        if self._trunk and self._trunk.fault:
            return Play.Result.BLOCKED, self._trunk.fault
        if self.planner.blocked:
            return Play.Result.BLOCKED, self.planner.blocked
        return None

    def _on_enabled(self, enabled: bool) -> None:
        self._armed = enabled
        self.planner.release()

    def _on_body(self, message: BodyMotion) -> None:
        body = messages.body(message)
        if body and self._base:
            body = replace(body, root_to_world=self._base.correction @ body.root_to_world)
        if body and self._correction is not None:
            body = replace(body, root_to_world=self._correction @ body.root_to_world)
        self._body = body or self._body

    def _on_correction(self, message: TransformStamped) -> None:
        correction = messages.correction(message)
        if correction is not None:
            self._correction = correction

    def _on_ball_wanted(self, message: Bool) -> None:
        self.planner.watching = message.data

    def _on_prediction(self, message: BallPrediction) -> None:
        interested = self._has_goal() or self.planner.watching
        flight = messages.flight(message, self._table) if interested else None
        if flight:
            self.planner.observe(flight)
            self.defer(partial(self._plan_ahead, self._time))

    def _plan_ahead(self, last_tick: float) -> None:
        """Replan for the coming tick, unless it has come meanwhile."""
        body = self._fresh_body()
        if self._armed and body and self._time == last_tick:
            self.planner.plan_ahead(body)

    def _fresh_body(self) -> BaseState | None:
        body = self._body
        return body if body and abs(self._time - body.time) < BODY_TIMEOUT_S else None

    def _on_tick(self, sample: JointSample) -> None:
        now = sample.time
        gap = now - self._time
        self._time = now
        if not self._armed:
            return
        if gap > LONGEST_GAP_S or self._reference.held:
            self.planner.resume_from_measured()
        self.planner.command_delay = self._guard.command_delay
        if not self._base:
            self.planner.player.arm.clearance.take_pose(sample.position)
        own = JointSample(now, sample.position[self._own], sample.velocity[self._own])
        self._reference.send(now, self.planner.step(own, self._fresh_body()))
        self.defer(partial(self._publish_plans, now))
        if self.planner.shot:
            self.defer(self._prepare)

    def _prepare(self) -> None:
        """Prepare the coming tick's replan, on the body's pose that has come since the command."""
        if body := self._fresh_body():
            self.planner.prepare(body)

    def _publish_plans(self, now: float) -> None:
        """Publish what this tick's command does not depend on."""
        server = self.planner.server
        if server.motion:
            self._tosses.publish(Trajectory.of(server.joints, server.motion.since(now), now))
        if self._has_goal():
            self._announce()
        if self._trunk:
            self._trunk.send(now, playing=self._has_goal())
        shot = self.planner.shot
        if shot and shot.stroke and shot.stroke is not self._announced_stroke:
            self._announced_stroke = shot.stroke
            self._strikes.publish(messages.strike(now, shot, shot.stroke, self._table))
        while self.planner.verdicts:
            self._publish_verdict(self.planner.verdicts.pop(0))

    def _announce(self) -> None:
        """Say what the next ball is for, if that has changed."""
        upcoming = self.planner.sequence.upcoming
        if upcoming is not self._announced:
            self._announced = upcoming
            self._upcoming.publish(messages.shot_request(upcoming))

    def _publish_verdict(self, verdict: Verdict) -> None:
        self.outcomes[verdict.outcome, verdict.reason] += 1
        report = messages.shot_report(self._time, verdict, self._table)
        self._reports.publish(report)
        result = messages.shot_result(report, verdict)
        self._results.publish(result)
        if self._on_result:
            self._on_result(result)
        if verdict.shortfall:
            self.shortfalls += 1
            self.report("last shot eased", OK, verdict.shortfall, shot=verdict.number)
        if verdict.outcome is ShotOutcome.LET_GO:
            text = ": ".join(filter(None, [verdict.reason, verdict.detail]))
            self.report("last ball let go", OK, text, shot=verdict.number)


def main() -> None:
    """Run the node."""
    spin(StrokePlanner)
