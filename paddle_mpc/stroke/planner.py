"""Playing: from predictions and the body's pose to one motion of the arm and any neck."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.plugins import load_implementation
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline, side_by_side
from paddle_mpc.stroke.drill import ShotSequence, ShotSpec
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.motion import ArmMotion
from paddle_mpc.stroke.neck import NeckMotion
from paddle_mpc.stroke.optimiser import OptimisedStroke
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Situation, Stroke, StrokePlannerProtocol, check_answer
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.search import DISTANT_HIT_S, StrokeSearch
from paddle_mpc.stroke.server import Server
from paddle_mpc.stroke.settings import AimSettings, PlannerSettings
from paddle_mpc.stroke.shot import Shot, is_incoming
from paddle_mpc.stroke.states import Homing, PlayEvent, PlayPhase, PlayState
from paddle_mpc.stroke.swing import Swings
from paddle_mpc.stroke.targets import Targets
from paddle_mpc.stroke.trunk import PathChooser
from paddle_mpc.stroke.verdict import Return, ShotOutcome, Verdict
from paddle_mpc.stroke.warm_up import warm_up

# A stroke is left as it is this shortly before the hit: no change could take effect any more.
FREEZE_BEFORE_HIT_S = 3 * TICK
# A stroke that no replan has confirmed for this long is given up.
GIVE_UP_UNCONFIRMED_AFTER_S = 0.15
# It is not given up if the arm would brake this shortly before the hit: that is no gentler.
COMMITTED_BEFORE_HIT_S = 0.09
# Nor is it while the ball will still come within this share of the paddle's radius.
SWEET_SPOT_SHARE = 0.7
# A ball that rises faster than this after our toss is that toss.
LEAST_TOSS_SPEED_M_S = 0.5
# No slower pace is tried: the ball would rise out of the cameras' view.
SLOWEST_PACE_M_S = 2.5


class Planner:
    """Call `observe` with each prediction and `step` on each tick; collect `verdicts`.

    `plan_ahead` after `observe`, and `prepare` after `step`, are optional. They take the replan
    off the way from a sample to its command.
    `search` finds the strokes: the built-in `StrokeSearch`, or the settings' `implementation`.
    """

    def __init__(self, robot: Robot, table: BallModel, settings: PlannerSettings) -> None:
        if settings.footwork:
            settings = replace(settings, swing=settings.swing.for_wide_stance())
        kind: type[StrokePlannerProtocol] = StrokeSearch
        if settings.implementation:
            kind = load_implementation(settings.implementation, StrokePlannerProtocol)
        self.player = Player(robot, table, settings.swing.margin, footwork=settings.footwork)
        self.search = kind(self.player, settings.aim, settings.swing)
        self.swings = Swings(self.player.arm, settings.swing)
        self.joints = (*self.player.arm.chain.joints, *self.player.neck)
        self.server = Server(self.player, settings)
        self.sequence = ShotSequence([ShotSpec()])
        """What is asked of the coming balls."""
        self.trunk = PathChooser(self.player, self.swings) if settings.footwork else None
        """With footwork, give it each offer of the legs, and send them its `move`."""
        self.state = PlayState()
        self.shot: Shot | None = None
        self.verdicts: list[Verdict] = []
        self.homing_refusal: Refusal | None = None
        """Why the way to the ready pose was last refused."""
        self.command_delay = TICK
        """Seconds from a sample until a change of the motion can take effect."""
        self.watching = False
        """Whether the head is to follow balls even while the robot does not play."""
        self._now = 0.0
        self._table = table
        self._learn = settings.learn
        self._serve_swings = Swings(self.player.arm, settings.swing.for_serves())
        self._random = np.random.default_rng(settings.seed)
        self._shots_taken = 0
        self._return: Return | None = None
        self._latest_flight: PredictedFlight | None = None
        self._dismissed_flight: PredictedFlight | None = None
        self._flight_planned_ahead: PredictedFlight | None = None
        """The prediction on which the coming tick's replan has been made already."""
        self._arm = ArmMotion(self.player.arm, self.swings)
        self._neck = NeckMotion(self.player)
        self._motions_are_void = True
        warm_up(self.player, self.swings)

    @property
    def resting_from(self) -> float:
        """When the arm's present motion ends; infinite while that is not known."""
        if self._motions_are_void or self.state.homing is Homing.DUE:
            return math.inf
        return self._arm.spline.end

    @property
    def is_at_rest(self) -> bool:
        """Whether the arm's motion has ended."""
        return self._now > self.resting_from

    @property
    def _coming_start(self) -> float:
        """When a motion that is planned for the coming tick takes over."""
        return self._now + TICK + self.command_delay

    @property
    def _is_hit_distant(self) -> bool:
        """Whether the coming tick's replan can do without that tick's own prediction."""
        stroke = self.shot.stroke if self.shot else None
        return stroke is not None and stroke.time - self._coming_start > DISTANT_HIT_S

    @property
    def _built_in(self) -> StrokeSearch | None:
        return self.search if type(self.search) is StrokeSearch else None

    @property
    def blocked(self) -> str:
        """Why the arm cannot take up the ready pose; empty if it can."""
        if self.state.homing is Homing.BLOCKED and self.homing_refusal:
            return f"the way to the ready pose is {self.homing_refusal.text}"
        return ""

    def set_aim(self, aim: AimSettings) -> None:
        """Aim in another way, from the next replan on."""
        self.search.aim = aim

    def start(self, targets: Targets, shots: Sequence[ShotSpec] = ()) -> None:
        """Take up the ready pose, and play `shots` in turn, or else flat returns to `targets`."""
        self._enter(PlayEvent.STARTED)
        x, y = targets.centre
        self.sequence = ShotSequence(shots or [ShotSpec((x, y))], targets.spread)
        self.server.end_serve()
        self._shots_taken = 0
        self._dismissed_flight = None

    def stop(self) -> None:
        """Take on no more balls, and give up a stroke that is under way."""
        self._enter(PlayEvent.STOPPED)
        self.shot = None
        self._return = None

    def move_to(self, posture: Array, root_to_world: Array) -> bool:
        """Move a resting arm slowly to a posture; return whether the straight way there is free."""
        return self._arm.move_to(self._now + self.command_delay + TICK, posture, root_to_world)

    def rests_in(self, posture: Array) -> bool:
        """Return whether the arm's motion ends in a posture."""
        return self._arm.ends_in(posture)

    def release(self) -> None:
        """Stop, and forget the planned motion: the next step starts from the measured pose."""
        self._enter(PlayEvent.RELEASED)
        self.shot = None
        self._return = None
        self._latest_flight = None
        self.server.motion = None
        self._motions_are_void = True

    def resume_from_measured(self) -> None:
        """Go home from wherever the guard has stopped the arm, and play on."""
        self._enter(PlayEvent.BRAKED)
        self._motions_are_void = True
        if self.shot:
            self.shot.stroke = None

    def observe(self, flight: PredictedFlight) -> None:
        """Take the newest prediction."""
        self._latest_flight = flight
        if self._return:
            self._return.follow(flight)
        if self.shot and self.shot.follow(flight):
            return
        if self.state.phase not in (PlayPhase.WAITING, PlayPhase.SEARCHING):
            return
        if self._dismissed_flight and flight.continues(self._dismissed_flight):
            return
        rising = not flight.carried and flight.velocity[2] > LEAST_TOSS_SPEED_M_S
        if not self.sequence.upcoming.serve:
            if is_incoming(flight):
                self._take(flight, self.sequence.take_return(self._random))
        elif self.state.serve_expected and rising:
            self._take(flight, self.sequence.upcoming)

    def prepare(self, body: BaseState) -> None:
        """Do as much of the coming tick's replan as can do without its prediction."""
        shot = self.shot
        if self._is_hit_distant:
            self.plan_ahead(body)
        elif shot and isinstance(shot.stroke, OptimisedStroke) and self._built_in:
            start = self._coming_start
            self._advance(start, body)
            situation = self._situation(shot, (start, shot.flight.end), start, body)
            if self.trunk:
                situation = self.trunk.situation_on_path(situation)
            self._built_in.prepare(situation, shot.stroke)

    def plan_ahead(self, body: BaseState) -> None:
        """Make the coming tick's replan now. A newer prediction makes that tick replan again.

        A serve waits for its tick: on older predictions of the toss, it lands a third worse.
        """
        shot = self.shot
        if shot is None or shot.serving or self._motions_are_void or self._flight_planned_ahead:
            return
        self._advance(self._coming_start, body)
        self._replan(shot, self._now + TICK, body)
        self._flight_planned_ahead = self._latest_flight

    def step(self, sample: JointSample, body: BaseState | None) -> Spline:
        """Return the motion of `joints` from now on.

        Without a body pose, finish the current motion and plan no new one.
        """
        is_replanned = self._is_planned_ahead(sample.time)
        self._flight_planned_ahead = None
        if self._motions_are_void:
            arm, neck = np.split(sample.position, [len(self.player.arm.chain.joints)])
            self._arm.restart(sample.time, arm)
            self._neck.restart(sample.time, neck)
            self._motions_are_void = False
        self._now = sample.time
        start = sample.time + self.command_delay
        self._judge_return(sample.time)
        self._advance(start, body)
        if body:
            if self.sequence.upcoming.serve and self.state.phase is PlayPhase.WAITING:
                self._plan_toss(sample.time)
            if self.shot and not is_replanned:
                self._replan(self.shot, sample.time, body)
            if self.state.homing is Homing.DUE:
                self._plan_homing(start, body)
            if self.watching or self.state.phase is not PlayPhase.STOPPED:
                self._plan_gaze(start, body)
        return side_by_side([self._arm.spline, self._neck.spline], sample.time)

    def _is_planned_ahead(self, now: float) -> bool:
        """Return whether `plan_ahead` was for the tick at `now`, on a recent enough prediction."""
        is_next_tick = round((now - self._now) / TICK) == 1
        if self._flight_planned_ahead is None or self._motions_are_void or not is_next_tick:
            return False
        return self._flight_planned_ahead is self._latest_flight or self._is_hit_distant

    def _advance(self, start: float, body: BaseState | None) -> None:
        """Prepare for a motion that takes over at `start`."""
        self._arm.advance(self._now, start)
        self.server.advance(self._now, body)
        if self.trunk:
            self.trunk.follow(self._now, self.shot, self._arm.spline, body)

    def _enter(self, event: PlayEvent) -> None:
        self.state = self.state.after(event)

    def _take(self, flight: PredictedFlight, asked: ShotSpec) -> None:
        """Play this ball, in place of any for which there is no stroke."""
        if self.shot:
            self._let_go(self.shot)
        self._shots_taken += 1
        target = np.array(asked.target)
        number = self._shots_taken
        self.shot = Shot(number, flight, target, self._table, serving=asked.serve, asked=asked)
        self._enter(PlayEvent.BALL_TAKEN)

    def _plan_toss(self, now: float) -> None:
        """Toss once both arms rest, and again after a toss that was left."""
        server = self.server
        released = server.has_just_released(now)
        self._enter(PlayEvent.TOSS_RELEASED if released else PlayEvent.TOSS_ABANDONED)
        if server.motion or self._return or not self.is_at_rest:
            return
        if server.has_given_up:
            self._shots_taken += 1
            self._report_let_go(self._shots_taken, self.sequence.upcoming, server.refusal)
            self._end_serve()
        else:
            server.toss(now)

    def _end_serve(self) -> None:
        self.server.end_serve()
        self.sequence.advance()

    def _replan(self, shot: Shot, now: float, body: BaseState) -> None:
        start = now + self.command_delay
        if shot.stroke and shot.stroke.time - start < FREEZE_BEFORE_HIT_S:
            self._judge_return(math.inf)
            self._return = Return(shot, shot.stroke, self._table)
            self._dismiss(shot)
            if shot.serving:
                self._end_serve()
            return
        window = shot.window(now)
        if isinstance(window, Refusal):
            lost = window.reason is RefusalReason.LOST_FROM_SIGHT
            self._on_refusal(shot, window, now, body, legal=False, over=lost)
            return
        situation = self._situation(shot, window, start, body)
        if self.trunk:
            situation = self._choose_path(self.trunk, situation, shot)
        found = self._ask(situation, shot.stroke)
        if isinstance(found, Refusal):
            earliest, latest = window
            legal = shot.stroke is not None and earliest < shot.stroke.time < latest
            self._on_refusal(shot, found, now, body, legal=legal, over=now > latest)
        elif found is not shot.stroke:
            shot.stroke = found
            shot.planned_at = now
            self._arm.follow(found.motion)
            self._enter(PlayEvent.STROKE_FOUND)

    def _situation(
        self, shot: Shot, window: tuple[float, float], start: float, body: BaseState
    ) -> Situation:
        return Situation(
            shot.flight,
            window,
            shot.target,
            shot.serving,
            self.server.body_at_hit(body, shot.stroke) if shot.serving else body,
            start,
            self._arm.spline.at(start),
            shot.number,
            self._arm.trailing,
            pace=shot.asked.pace and max(shot.asked.pace, SLOWEST_PACE_M_S),
            spin=shot.asked.spin,
        )

    def _choose_path(self, trunk: PathChooser, situation: Situation, shot: Shot) -> Situation:
        """Return the situation on the trunk's best path. The arm's motion on another is void."""
        if trunk.choose(situation, shot.stroke, self.search.aim.ground_speed):
            shot.stroke = None
            self._enter(PlayEvent.STROKE_DROPPED)
        return trunk.situation_on_path(situation)

    def _ask(self, situation: Situation, current: Stroke | None) -> Stroke | Refusal:
        """Ask for a stroke. Another planner's must pass the checks that the built-in one makes."""
        found = self.search.plan(situation, current)
        if self._built_in or (current and found is current):
            return found
        check_answer(found, situation)
        if isinstance(found, Refusal):
            return found
        swings = self._serve_swings if situation.serving else self.swings
        return swings.refusal(found.motion, situation.body.placement) or found

    def _on_refusal(
        self, shot: Shot, refusal: Refusal, now: float, body: BaseState, *, legal: bool, over: bool
    ) -> None:
        """Drop a stroke that has gone stale, and let go of a ball that is past hitting.

        `legal` is whether the rules still allow the shot's stroke, and `over` whether it is too
        late for any.
        """
        behind_robot = shot.flight.position_at(now)[0] < body.root_to_world[0, 3]
        gone = over or behind_robot
        if not gone:
            shot.reason = refusal
        stroke = shot.stroke
        if stroke and now - shot.planned_at > GIVE_UP_UNCONFIRMED_AFTER_S:
            can_stop = stroke.time - now - self.command_delay > COMMITTED_BEFORE_HIT_S
            if can_stop and not (legal and self._would_hit(stroke, shot.flight)):
                shot.stroke = None
                self._enter(PlayEvent.STROKE_DROPPED)
        if gone and self.state.phase is PlayPhase.SEARCHING:
            self._let_go(shot)

    def _would_hit(self, stroke: Stroke, flight: PredictedFlight) -> bool:
        apart = math.dist(flight.position_at(stroke.time), stroke.ball[:3])
        return apart < SWEET_SPOT_SHARE * self.player.profile.paddle_radius

    def _plan_homing(self, start: float, body: BaseState) -> None:
        moving = self.trunk.on_path(body) if self.trunk else body
        refusal = self._arm.go_home(start, moving.placement)
        self.homing_refusal = refusal or self.homing_refusal
        self._enter(PlayEvent.HOMING_REFUSED if refusal else PlayEvent.HOMING_PLANNED)

    def _plan_gaze(self, start: float, body: BaseState) -> None:
        flight = self.shot.flight if self.shot else self._latest_flight
        anywhere = self.watching or self.shot is not None
        self._neck.glance(self._now, start, body, self._arm.spline, flight, anywhere=anywhere)

    def _let_go(self, shot: Shot) -> None:
        if shot.serving:
            self._shots_taken -= 1  # The next toss is for the same shot.
            self.server.refusal = shot.reason
        else:
            self._report_let_go(shot.number, shot.asked, shot.reason)
        self._dismiss(shot)

    def _report_let_go(self, number: int, asked: ShotSpec, why: Refusal) -> None:
        target = np.array(asked.target)
        self.verdicts.append(
            Verdict(number, ShotOutcome.LET_GO, str(why), target, detail=why.detail, asked=asked)
        )

    def _dismiss(self, shot: Shot) -> None:
        self.shot = None
        self._dismissed_flight = shot.flight
        self._enter(PlayEvent.BALL_DISMISSED)

    def _judge_return(self, now: float) -> None:
        verdict = self._return and self._return.conclude(now, self.player.rubber, learn=self._learn)
        if verdict:
            self.verdicts.append(verdict)
            self._return = None
