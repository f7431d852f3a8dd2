"""Playing: from predictions and the body's pose to one motion of the waist, arm and neck."""

import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.ball import BallModel
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.settings import Count
from eyehand_core.trajectory import Spline, side_by_side
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.gaze import LOOK_AHEAD_S, Gaze
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.search import AimSettings, Situation, Stroke, StrokeSearch
from paddle_mpc.stroke.shot import Return, Shot, ShotOutcome, Verdict, is_incoming
from paddle_mpc.stroke.swing import SwingSettings
from paddle_mpc.stroke.targets import Targets
from paddle_mpc.stroke.toss import TossSettings

# A stroke is left as it is this shortly before the hit: no change could take effect any more.
FROZEN = 3 * TICK
# While the hit is further off than this, a good stroke is replanned only on every third tick.
DISTANT, DISTANT_PERIOD = 0.2, 2.5 * TICK
# A stroke that no replan has confirmed for this long is given up, if there is still time to,
# unless the ball will still come within this share of the paddle's radius.
UNCONFIRMED, POINT_OF_NO_RETURN, SWEET_SPOT = 0.15, 0.1, 0.7
# From an awkward pose, the way home may take this many times as long.
LEISURE = 3.0
# The neck is replanned on every third tick, and never toward a point nearer than this, in metres.
TICKS_PER_GLANCE, NEAREST_GAZE = 3, 0.55


@dataclass(frozen=True)
class PlannerSettings:
    """The stroke planner's parameters."""

    robot: str = "humanoid"
    model: str = ""
    """A ball model from `eyehand fit`; the built-in one if empty."""
    aim: AimSettings = AimSettings()
    swing: SwingSettings = SwingSettings()
    toss: TossSettings = TossSettings()
    learn: bool = True
    """Whether to learn the paddle and the rig's bias from the returns."""
    seed: Count = 0
    """For the aims that are drawn from a goal's `spread`."""


class Planner:
    """Call `observe` with each prediction and `step` on each tick; collect `verdicts`."""

    def __init__(self, robot: Robot, table: BallModel, settings: PlannerSettings) -> None:
        self.player = Player(robot, table, settings.swing.margin)
        self.search = StrokeSearch(self.player, settings.aim, settings.swing)
        self.joints = (*self.player.arm.chain.joints, *self.player.neck)
        self.verdicts: list[Verdict] = []
        self.shot: Shot | None = None
        self.serve_expected = False
        """Whether the next ball that rises freely is our own toss."""
        self.blocked = ""
        """Why the arm cannot take up the ready pose, if it cannot."""
        self._table, self._learn = table, settings.learn
        self._gaze = Gaze(self.player.head, len(self.player.neck)) if self.player.head else None
        self._random = np.random.default_rng(settings.seed)
        self._targets: Targets | None = None
        self._shots = 0
        self._return: Return | None = None
        self._latest: PredictedFlight | None = None
        self._dismissed = -1, -1
        self._motions: list[Spline] = []
        self._go_home = False

    @property
    def resting_from(self) -> float:
        """When the arm's present motion ends."""
        return np.inf if self._go_home or not self._motions else self._motions[0].end

    def start(self, targets: Targets) -> None:
        """Take up the ready pose and play."""
        self._targets, self._shots, self._go_home = targets, 0, True
        self.blocked, self._dismissed = "", (-1, -1)

    def stop(self) -> None:
        """Take on no more balls, and give up a stroke that is under way."""
        self._go_home = bool(self.shot and self.shot.stroke)
        self._targets, self.shot, self._return, self.serve_expected = None, None, None, False

    def release(self) -> None:
        """Forget the planned motion, so that the next step starts from the measured pose."""
        self.stop()
        self._motions, self._go_home, self._latest = [], False, None

    def resume_from_measured(self) -> None:
        """Go home from wherever the guard has stopped the arm, and play on."""
        self._motions, self._go_home = [], self._targets is not None
        if self.shot:
            self.shot.stroke = None

    def observe(self, flight: PredictedFlight) -> None:
        """Take the newest prediction."""
        self._latest = flight
        if self._return:
            self._return.follow(flight)
        if self._targets is None or (self.shot and self.shot.follow(flight)):
            return
        if (flight.identity, flight.hits) == self._dismissed or (self.shot and self.shot.stroke):
            return
        tossed = self.serve_expected and not flight.carried and flight.now[5] > 0.5
        if tossed or is_incoming(flight):
            self._let_go()
            self._shots += 1
            target = np.array(self._targets.centre) if tossed else self._targets.draw(self._random)
            self.shot = Shot(self._shots, flight, target, self._table, serving=tossed)
            self.serve_expected = False
            self.search.forget()

    def step(self, sample: JointSample, body: BaseState | None) -> Spline:
        """Return the motion of `joints` from now on. Without a body pose it only plays out."""
        if not self._motions:
            parts = np.split(sample.position, [len(self.player.arm.chain.joints)])
            self._motions = [Spline.at_rest(sample.time, part) for part in parts if len(part)]
        self._judge_return(sample.time)
        if body:
            start = sample.time + TICK
            if self.shot:
                self._pursue(self.shot, sample.time, body)
            if self._go_home:
                self._head_home(start, body)
            if self._gaze and self._targets and round(start / TICK) % TICKS_PER_GLANCE == 0:
                self._look(self._gaze, start, body)
        return side_by_side(self._motions, sample.time)

    def _pursue(self, shot: Shot, now: float, body: BaseState) -> None:
        stroke, start = shot.stroke, now + TICK
        if stroke and stroke.time - start < FROZEN:
            self._judge_return(np.inf)
            self._return = Return(shot, stroke, self._table)
            self._dismiss(shot)
            return
        distant = stroke and stroke.time - start > DISTANT
        if distant and now - shot.planned_at < DISTANT_PERIOD and not self.search.rival_due:
            return
        window = shot.window(now)
        found: Stroke | str
        if isinstance(window, str):
            found = window
        else:
            state = self._motions[0].at(start)
            situation = Situation(
                shot.flight, window, shot.target, shot.serving, body, start, state
            )
            found = self.search.improve(situation, stroke)
        if isinstance(found, Stroke):
            if found is not stroke:
                shot.stroke, shot.planned_at = found, now
                self._adopt(found.motion)
            return
        behind = shot.flight.at(min(now, shot.flight.times[-1]))[0] < body.root_to_world[0, 3]
        over = found == "lost from sight" or (not isinstance(window, str) and now > window[1])
        if not (behind or over):
            shot.reason = found
        stale = now - shot.planned_at > UNCONFIRMED
        if stroke and stale and stroke.time - now > POINT_OF_NO_RETURN:
            legal = not isinstance(window, str) and window[0] < stroke.time < window[1]
            if not (legal and self._would_hit(stroke, shot.flight)):
                shot.stroke, self._go_home = None, True
        if not shot.stroke and (behind or over):
            self._let_go()

    def _would_hit(self, stroke: Stroke, flight: PredictedFlight) -> bool:
        apart = math.dist(flight.at(stroke.time)[:3], stroke.ball[:3])
        return apart < SWEET_SPOT * self.player.profile.paddle_radius

    def _adopt(self, motion: Spline) -> None:
        self._motions[0] = self._motions[0].since(motion.times[0] - TICK).then(motion)
        self._go_home, self.blocked = False, ""

    def _head_home(self, start: float, body: BaseState) -> None:
        present, swings = self._motions[0], self.search.swings
        way = start, present.at(start), body.root_to_world
        motion, self._go_home = swings.homeward(*way), False
        if isinstance(motion, str):
            if np.allclose(present.knots[-1, 0], self.player.arm.chain.home):
                return  # The stroke under way was checked, and leads there too.
            motion = swings.homeward(*way, LEISURE)
        if isinstance(motion, Spline):
            self._adopt(motion)
        else:
            self.blocked = f"the way to the ready pose is {motion}"

    def _let_go(self) -> None:
        if shot := self.shot:
            self.verdicts.append(Verdict(shot.number, ShotOutcome.LET_GO, shot.reason, shot.target))
            self._dismiss(shot)

    def _dismiss(self, shot: Shot) -> None:
        self.shot, self._dismissed = None, (shot.flight.identity, shot.flight.hits)

    def _judge_return(self, now: float) -> None:
        if self._return and (verdict := self._return.verdict(now)):
            stroke, rebound = self._return.stroke, self._return.rebound
            if self._learn and rebound:
                self.search.rubber.learn(stroke.ball, stroke.contact, *rebound)
            self.verdicts.append(verdict)
            self._return = None

    def _look(self, gaze: Gaze, start: float, body: BaseState) -> None:
        """Follow a ball that comes or has just been hit, and otherwise watch the far court."""
        point = np.array([0.4, 0.0, self._table.table_height + 0.2])
        flight = self.shot.flight if self.shot else self._latest
        if (
            flight
            and start - flight.time < LOOK_AHEAD_S
            and (self.shot or flight.now[0] < point[0])
        ):
            point = flight.at(min(start + LOOK_AHEAD_S, flight.times[-1]))[:3]
        point = body.points_to_root(point)
        point[0] = max(point[0], NEAREST_GAZE)
        trunk = self._motions[0].at(start + LOOK_AHEAD_S)[0, : gaze.trunk_joints]
        neck = self._motions[1].sample(np.array([start - TICK, start]))
        turning = gaze.toward(start, neck[1], trunk, point)
        self._motions[1] = Spline(np.array([start - TICK]), neck[:1]).then(turning)
