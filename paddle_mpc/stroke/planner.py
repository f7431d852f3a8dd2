"""Playing: from predictions and the body's pose to one motion of the arm and any neck."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, advance, impact, step
from eyehand_core.plugins import load_implementation
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline, side_by_side
from paddle_mpc.stroke.aim import Aim
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.gaze import LOOK_AHEAD_S, Gaze
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Situation, Stroke, StrokePlannerProtocol, check_answer
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.search import StrokeSearch
from paddle_mpc.stroke.settings import AimSettings, PlannerSettings
from paddle_mpc.stroke.shot import Return, Shot, ShotOutcome, Verdict, is_incoming
from paddle_mpc.stroke.states import Homing, PlayEvent, PlayPhase, PlayState
from paddle_mpc.stroke.swing import Swings
from paddle_mpc.stroke.targets import Targets

# A stroke is left as it is this shortly before the hit: no change could take effect any more.
FREEZE_BEFORE_HIT_S = 3 * TICK
# A stroke that no replan has confirmed for this long is given up.
GIVE_UP_UNCONFIRMED_AFTER_S = 0.15
# It is not given up if the arm would brake this shortly before the hit: that is no gentler.
COMMITTED_BEFORE_HIT_S = 0.09
# Nor is it while the ball will still come within this share of the paddle's radius.
SWEET_SPOT_SHARE = 0.7
# From an awkward pose, the way home may take this many times as long.
SLOW_HOMING_FACTOR = 3.0
# It always does from rest further away than this, as when a goal finds the arm parked.
PARKED_RAD = 1.0
# A ball that rises faster than this after our toss is that toss.
LEAST_TOSS_SPEED_M_S = 0.5
# The neck is replanned once in this many ticks.
TICKS_PER_GLANCE = 3
# The head never looks at a point less far ahead than this, so it does not whip round at the hit.
NEAREST_GAZE_M = 0.55
# It follows no prediction that is older than this.
OLDEST_GAZE_TARGET_S = 0.09
# With no ball to follow it looks at a point this far beyond the net, and this far over the table.
IDLE_GAZE_X_M = 0.4
IDLE_GAZE_HEIGHT_M = 0.2


class Planner:
    """Call `observe` with each prediction and `step` on each tick; collect `verdicts`.

    `search` finds the strokes: the built-in `StrokeSearch`, or the settings' `implementation`.
    """

    def __init__(self, robot: Robot, table: BallModel, settings: PlannerSettings) -> None:
        kind: type[StrokePlannerProtocol] = StrokeSearch
        if settings.implementation:
            kind = load_implementation(settings.implementation, StrokePlannerProtocol)
        self.player = Player(robot, table, settings.swing.margin)
        self.search = kind(self.player, settings.aim, settings.swing)
        self.swings = Swings(self.player.arm, settings.swing)
        self.joints = (*self.player.arm.chain.joints, *self.player.neck)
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
        self._gaze = Gaze(self.player.head, len(self.player.neck)) if self.player.head else None
        self._random = np.random.default_rng(settings.seed)
        self._targets = Targets((0.0, 0.0))
        self._shots_taken = 0
        self._return: Return | None = None
        self._latest_flight: PredictedFlight | None = None
        self._dismissed_flight: PredictedFlight | None = None
        self._arm_motion = Spline.at_rest(0.0, self.player.arm.chain.home)
        self._neck_motion = Spline.at_rest(0.0, np.zeros(len(self.player.neck)))
        self._driver_lag = settings.swing.driver_lag
        self._trailing = np.zeros(len(self.player.arm.chain.home))
        self._motions_are_void = True
        self._warm_up()

    @property
    def resting_from(self) -> float:
        """When the arm's present motion ends; infinite while that is not known."""
        if self._motions_are_void or self.state.homing is Homing.DUE:
            return math.inf
        return self._arm_motion.end

    @property
    def is_at_rest(self) -> bool:
        """Whether the arm's motion has ended."""
        return self._now > self.resting_from

    @property
    def blocked(self) -> str:
        """Why the arm cannot take up the ready pose; empty if it can."""
        if self.state.homing is Homing.BLOCKED and self.homing_refusal:
            return f"the way to the ready pose is {self.homing_refusal.text}"
        return ""

    @property
    def serve_expected(self) -> bool:
        """Whether the next ball that rises freely is our own toss."""
        return self.state.serve_expected

    @serve_expected.setter
    def serve_expected(self, expected: bool) -> None:
        self._enter(PlayEvent.TOSS_RELEASED if expected else PlayEvent.TOSS_ABANDONED)

    def set_aim(self, aim: AimSettings) -> None:
        """Aim in another way, from the next replan on."""
        self.search.aim = aim

    def start(self, targets: Targets) -> None:
        """Take up the ready pose and play."""
        self._enter(PlayEvent.STARTED)
        self._targets = targets
        self._shots_taken = 0
        self._dismissed_flight = None

    def stop(self) -> None:
        """Take on no more balls, and give up a stroke that is under way."""
        self._enter(PlayEvent.STOPPED)
        self.shot = None
        self._return = None

    def move_to(self, posture: Array, root_to_world: Array) -> bool:
        """Move a resting arm slowly to a posture; return whether the straight way there is free."""
        start = self._now + self.command_delay + TICK
        present, _, _ = self._arm_motion.at(start)
        motion = self.swings.straight(start, present, posture, SLOW_HOMING_FACTOR)
        if self.swings.refusal(motion, root_to_world):
            return False
        self._follow(motion)
        return True

    def rests_in(self, posture: Array) -> bool:
        """Return whether the arm's motion ends in a posture."""
        return np.allclose(self._arm_motion.knots[-1, 0], posture)

    def release(self) -> None:
        """Stop, and forget the planned motion: the next step starts from the measured pose."""
        self._enter(PlayEvent.RELEASED)
        self.shot = None
        self._return = None
        self._latest_flight = None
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
        tossed = self.state.serve_expected and rising
        if tossed or is_incoming(flight):
            self._take(flight, serving=tossed)

    def step(self, sample: JointSample, body: BaseState | None) -> Spline:
        """Return the motion of `joints` from now on.

        Without a body pose, finish the current motion and plan no new one.
        """
        if self._motions_are_void:
            arm, neck = np.split(sample.position, [len(self.player.arm.chain.joints)])
            self._arm_motion = Spline.at_rest(sample.time, arm)
            self._neck_motion = Spline.at_rest(sample.time, neck)
            self._motions_are_void = False
        self._now = sample.time
        self._judge_return(sample.time)
        if self._driver_lag:
            _, speeds, _ = self._arm_motion.at(sample.time + self.command_delay - TICK / 2)
            settled = self._driver_lag * speeds
            fading = math.exp(-TICK / self._driver_lag)
            self._trailing = settled + fading * (self._trailing - settled)
        if body:
            start = sample.time + self.command_delay
            if self.shot:
                self._replan(self.shot, sample.time, body)
            if self.state.homing is Homing.DUE:
                self._plan_homing(start, body)
            looking = self.watching or self.state.phase is not PlayPhase.STOPPED
            if self._gaze and looking and round(start / TICK) % TICKS_PER_GLANCE == 0:
                self._plan_gaze(self._gaze, start, body)
        return side_by_side([self._arm_motion, self._neck_motion], sample.time)

    def _enter(self, event: PlayEvent) -> None:
        self.state = self.state.after(event)

    def _take(self, flight: PredictedFlight, *, serving: bool) -> None:
        """Play this ball, in place of any for which there is no stroke."""
        if self.shot:
            self._let_go(self.shot)
        self._shots_taken += 1
        target = np.array(self._targets.centre) if serving else self._targets.draw(self._random)
        self.shot = Shot(self._shots_taken, flight, target, self._table, serving=serving)
        self._enter(PlayEvent.BALL_TAKEN)

    def _replan(self, shot: Shot, now: float, body: BaseState) -> None:
        start = now + self.command_delay
        if shot.stroke and shot.stroke.time - start < FREEZE_BEFORE_HIT_S:
            self._judge_return(math.inf)
            self._return = Return(shot, shot.stroke, self._table)
            self._dismiss(shot)
            return
        window = shot.window(now)
        if isinstance(window, Refusal):
            lost = window.reason is RefusalReason.LOST_FROM_SIGHT
            self._on_refusal(shot, window, now, body, legal=False, over=lost)
            return
        state = self._arm_motion.at(start)
        situation = Situation(
            shot.flight,
            window,
            shot.target,
            shot.serving,
            body,
            start,
            state,
            shot.number,
            self._trailing,
        )
        found = self._ask(situation, shot.stroke)
        if isinstance(found, Refusal):
            earliest, latest = window
            legal = shot.stroke is not None and earliest < shot.stroke.time < latest
            self._on_refusal(shot, found, now, body, legal=legal, over=now > latest)
        elif found is not shot.stroke:
            shot.stroke = found
            shot.planned_at = now
            self._follow(found.motion)
            self._enter(PlayEvent.STROKE_FOUND)

    def _ask(self, situation: Situation, current: Stroke | None) -> Stroke | Refusal:
        """Ask for a stroke. Another planner's must pass the checks that the built-in one makes."""
        found = self.search.plan(situation, current)
        if type(self.search) is StrokeSearch or (current and found is current):
            return found
        check_answer(found, situation)
        if isinstance(found, Refusal):
            return found
        swings = self._serve_swings if situation.serving else self.swings
        return swings.refusal(found.motion, situation.body.root_to_world) or found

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

    def _follow(self, motion: Spline) -> None:
        self._arm_motion = self._arm_motion.since(self._now).then(motion)

    def _plan_homing(self, start: float, body: BaseState) -> None:
        state = self._arm_motion.at(start)
        position, velocity, _ = state
        chain = self.player.arm.chain
        far = (np.abs(position - chain.home) > PARKED_RAD * chain.per_radian).any()
        leisure = SLOW_HOMING_FACTOR if far and not velocity.any() else 1.0
        motion = self.swings.homeward(start, state, body.root_to_world, leisure)
        if isinstance(motion, Refusal):
            if self.rests_in(chain.home):
                # The stroke under way was checked, and leads there too.
                self._enter(PlayEvent.HOMING_PLANNED)
                return
            motion = self.swings.homeward(start, state, body.root_to_world, SLOW_HOMING_FACTOR)
        if isinstance(motion, Refusal):
            self.homing_refusal = motion
            self._enter(PlayEvent.HOMING_REFUSED)
        else:
            self._follow(motion)
            self._enter(PlayEvent.HOMING_PLANNED)

    def _let_go(self, shot: Shot) -> None:
        reason = str(shot.reason)
        self.verdicts.append(
            Verdict(shot.number, ShotOutcome.LET_GO, reason, shot.target, detail=shot.reason.detail)
        )
        self._dismiss(shot)

    def _dismiss(self, shot: Shot) -> None:
        self.shot = None
        self._dismissed_flight = shot.flight
        self._enter(PlayEvent.BALL_DISMISSED)

    def _judge_return(self, now: float) -> None:
        verdict = self._return.verdict(now) if self._return else None
        if self._return and verdict:
            if self._learn and self._return.rebound:
                stroke = self._return.stroke
                rebound, covariance = self._return.rebound
                rubber = self.player.rubber
                rubber.learn(stroke.ball, stroke.contact, rebound, covariance, stroke.blade)
            self.verdicts.append(verdict)
            self._return = None

    def _plan_gaze(self, gaze: Gaze, start: float, body: BaseState) -> None:
        """Follow a ball that comes or has just been hit, and otherwise watch the far court."""
        point = np.array([IDLE_GAZE_X_M, 0.0, self._table.table_height + IDLE_GAZE_HEIGHT_M])
        flight = self.shot.flight if self.shot else self._latest_flight
        fresh = flight is not None and self._now - flight.time < OLDEST_GAZE_TARGET_S
        if flight and fresh and (self.shot or self.watching or flight.position[0] < IDLE_GAZE_X_M):
            point = flight.position_at(start + LOOK_AHEAD_S)
        point = body.points_to_root(point)
        point[0] = max(point[0], NEAREST_GAZE_M)
        posture, _, _ = self._arm_motion.at(start + LOOK_AHEAD_S)
        neck_at_start = self._neck_motion.at(start)
        turning = gaze.toward(start, neck_at_start, posture[: gaze.trunk_joints], point)
        self._neck_motion = self._neck_motion.since(self._now).then(turning)

    def _warm_up(self) -> None:
        """Compile each step, or load it from the cache, so that the first ball does not wait."""
        table = self._table
        arm = self.player.arm
        surface = self.player.rubber.surface
        ball = np.array([-1.3, 0.0, table.table_height + 0.3, -4.0, 0.0, 0.0, 0.0, 0.0, 0.0])
        forward = np.array([1.0, 0.0, 0.0])
        advance(step(ball, TICK, table.coefficients), TICK, table.coefficients)
        impact(ball, forward, np.zeros(3), *surface, table.radius)
        aim = Aim(table, table.coefficients, surface, AimSettings.ground_speed, 0.0)
        aim.returning(ball, np.array([0.8, 0.0]))
        arm.posture(arm.chain.home, np.zeros(3), forward, None, steps=1)
        arm.speeds(arm.chain.home, np.zeros(3), 1.0)
        self.swings.homeward(0.0, self._arm_motion.at(0.0), self.player.root_to_world)
