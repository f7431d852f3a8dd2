"""What the table-tennis simulators share: the ball, from the cup to the court and the paddles."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import mujoco
import numpy as np
from nav_msgs.msg import Odometry

from eyehand_core.arrays import Array
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import Wiring
from eyehand_sim.ball import POSITION, RADIUS, STATE_SIZE, VELOCITY, X
from eyehand_sim.cameras.rig import CameraSettings
from eyehand_sim.gazebo.court import add_faces, court_for
from eyehand_sim.mujoco_robot import COLLISION_GROUP
from eyehand_sim.nodes._table_end import TableEnd
from eyehand_sim.nodes._truth import true_ball
from eyehand_sim.nodes.simulator import Simulator, SimulatorSettings, VideoView
from eyehand_sim.table_tennis import court, scene
from eyehand_sim.table_tennis.cup import LEAVING_TIME_S
from eyehand_sim.table_tennis.footwork import NO_FEET
from eyehand_sim.table_tennis.match_state import BallReferee, MatchPhase
from eyehand_sim.table_tennis.rules import FAR, NEAR
from eyehand_sim.world import empty_room

# A ball that is further than this from a paddle's centre, along x, cannot meet it within a step.
PADDLE_REACH_M = 0.25
# No part of a robot comes nearer to the net than this.
ROBOTS_FROM_X_M = 0.6
# With footwork a run goes on for this long after play.
RETURN_TO_STANCE_S = 2.0
# MuJoCo need not measure the distance between the ball and a link beyond this.
_DISTANCE_CUTOFF_M = 0.01


@dataclass(frozen=True)
class MatchSettings(SimulatorSettings):
    """The parameters of each table-tennis simulator."""

    cameras: CameraSettings = CameraSettings()
    """Each robot's simulated cameras."""
    ball_color: Literal["white", "orange"] = "orange"
    """The ball's colour in rendered frames."""
    footwork: bool = field(default=False, kw_only=True)
    """Whether the robots may step. What their legs touch then counts, and they get 2 s at the end
    to go back to their stances."""


S = TypeVar("S", bound=MatchSettings)


class MatchSimulator(Simulator[S]):
    """A subclass calls `set_up`, and supplies `ball_referee` and `serve_is_due`."""

    view = VideoView(target=(-0.55, 0.0, 0.8), distance=3.3, azimuth_deg=125.0, elevation_deg=-17.0)

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._truth = self.advertise(Odometry, "truth/ball")
        self._true_ball = Odometry()
        self._play_ended_at = math.inf
        self._tossed_at = -math.inf

    def set_up(self, topics: dict[int, str], far_robot: str = "") -> None:
        """Build the world with a robot at each of the ends, whose topics have these prefixes."""
        names = {NEAR: self.settings.robot, FAR: far_robot or self.settings.robot}
        room = empty_room()
        self.ends = [
            TableEnd(load_robot(names[side]), side, prefix, self.draws)
            for side, prefix in topics.items()
        ]
        for end in self.ends:
            end.place(room, self.generator())
        scene.add_court(room, self.settings.ball_color)
        blades = {end.prefix + end.profile.paddle: end.blade for end in self.ends}
        if self.settings.sim == "gazebo":
            add_faces(room, blades)
        self.build(room)
        for end in self.ends:
            end.connect(self)
        self.cups = {end.side: end.cup for end in self.ends if end.cup}
        """Of the ends that can serve."""
        self.court = court_for(self.physics, self.generator(), list(blades.values()), self.draws)
        self.court.foresee(np.zeros(STATE_SIZE), 1)  # Compiles it now, and not at the first ball.
        for end in self.ends:
            end.set_up_practice(self.court)
        rows = self.court.obstacles[court.FIXED_OBSTACLES :]
        self._paddle_rows = list(zip(self.ends, rows, strict=True))
        self._ball_position = self.data.mocap_pos[self.model.body("ball").mocapid[0]]
        self._ball_geom = self.model.geom("ball").id
        of_paddle = np.isin(self.model.geom_bodyid, [end.paddle.id for end in self.ends])
        self._limbs = np.flatnonzero((self.model.geom_group == COLLISION_GROUP) & ~of_paddle)
        self._limb_reaches = self.model.geom_rbound[self._limbs] + RADIUS

    @property
    def ball_referee(self) -> BallReferee | None:
        """Who judges the ball in play, if anybody does yet."""
        raise NotImplementedError

    @property
    def serve_is_due(self) -> bool:
        """Whether the server is to be given a ball."""
        raise NotImplementedError

    @property
    def ball(self) -> Array | None:
        """The true state of the ball in play."""
        referee = self.ball_referee
        return referee.ball if referee else None

    def judge(self, event: int) -> None:
        """Pass one of the court's events to the referee."""
        if self.ball_referee:
            self.ball_referee.judge(event)

    @property
    def practising(self) -> bool:
        """Whether a robot is being calibrated, or a ball for that is still in flight."""
        return self.calibrating or any(
            end.wants_practice or end.practice.ball is not None for end in self.ends
        )

    @property
    def falls(self) -> int:
        """How many robots are down."""
        return sum(int(end.standing.referee.falls) for end in self.ends if end.standing)

    def finish_after_play(self, *, over: bool) -> None:
        """Set `finished` on each tick: at a fall, or once the robots have had time to step back."""
        if over:
            self._play_ended_at = min(self._play_ended_at, self.time)
        wait = RETURN_TO_STANCE_S if self.settings.footwork else 0.0
        self.finished = self.time >= self._play_ended_at + wait or bool(self.falls)

    def footwork_result(self) -> dict[str, Any]:
        """Return the near robot's steps, and how far it stands from its stance."""
        referee = self.ends[0].footwork
        return dict(referee.result() if referee else NO_FEET)

    def move_ball(self, ball: Array) -> None:
        """Carry or fly the ball in play for a step, and tell the referee what it meets."""
        referee = self.ball_referee
        if referee is None:
            return
        if referee.state.phase is MatchPhase.IN_HAND:
            if self.cups[referee.server].carry(ball):
                return
            referee.note_toss(ball)
            self._tossed_at = self.time
        referee.follow(ball)
        event = self._fly(ball)
        if event != court.NOTHING:
            self.judge(event)

    def _fly(self, ball: Array) -> int:
        """Fly a ball for a step, against the paddles as they truly are, and return the event."""
        for end, row in self._paddle_rows:
            paddle_x = end.paddle_position.item(X)
            row[court.CENTRE + X] = paddle_x
            if abs(ball.item(X) - paddle_x) < PADDLE_REACH_M:
                row[court.CENTRE : court.ROTATION] = end.paddle_position
                row[court.ROTATION : court.TURNING] = end.paddle.xmat
                twist = row[court.TURNING : court.HALF_SIZE]
                kind = mujoco.mjtObj.mjOBJ_XBODY
                mujoco.mj_objectVelocity(self.model, self.data, kind, end.paddle.id, twist, 0)
        return self.court.follow(ball)

    def after_step(self, time: float) -> None:
        if (ball := self.ball) is not None:
            self.move_ball(ball)
        for end in reversed(self.ends):
            if end.practice.ball is not None:
                end.practice.judge(self._fly(end.practice.ball))
        drawn = self._ball_at(self.ends[0])
        self._ball_position[:] = scene.OUT_OF_PLAY if drawn is None else drawn[POSITION]
        for end in self.ends:
            if end.cameras.are_due(time):
                ball = self._ball_at(end)
                seen = None if ball is None else (ball[POSITION], ball[VELOCITY])
                end.cameras.after_step(time, seen)
        if self.serve_is_due:
            self._lay_ball()

    def _lay_ball(self) -> None:
        """Lay the ball in the server's cup, once that is held out."""
        referee = self.ball_referee
        if referee and referee.server in self.cups:
            ball = self.cups[referee.server].offer()
            if ball is not None:
                referee.lay(ball)

    def _ball_at(self, end: TableEnd) -> Array | None:
        """Return the ball that an end's cameras see. Each robot practises as if it were alone."""
        own = end.stuck_ball() if end.practice.ball is None else end.practice.ball
        return self.ball if own is None else own

    def after_tick(self) -> None:
        for end in self.ends:
            if end.standing:
                end.standing.after_tick()
            if end.standing and end.footwork:
                down = bool(end.standing.referee.falls)
                end.footwork.judge(self.time, end.standing.truth, down=down)
            end.practice.tick(self.time, wanted=end.wants_practice and self.ball is None)
        ball = self.ball
        if ball is not None:
            if self._truth.is_heard:
                self._truth.publish(true_ball(self.time, ball, self._true_ball))
            if abs(ball[X]) > ROBOTS_FROM_X_M and self.touches_robot(ball):
                self.judge(court.BODY)

    def touches_robot(self, ball: Array) -> bool:
        """Return whether the ball is on any part of a robot but a paddle, which ends its flight."""
        referee = self.ball_referee
        in_hand = referee and referee.state.phase is MatchPhase.IN_HAND
        if in_hand or self.time < self._tossed_at + LEAVING_TIME_S:
            return False
        apart = self.data.geom_xpos.take(self._limbs, axis=0) - ball[POSITION]
        near = self._limbs[(apart * apart).sum(axis=1) < self._limb_reaches**2]
        return any(self._distance_to_ball(limb) < 0 for limb in near)

    def _distance_to_ball(self, geom: int) -> float:
        ball = self._ball_geom
        return float(
            mujoco.mj_geomDistance(self.model, self.data, ball, geom, _DISTANCE_CUTOFF_M, None)
        )

    def violation(self) -> str | None:
        contacts = [end.arm_contact() for end in self.ends]
        if self.settings.footwork:
            contacts += [end.footwork.violation() for end in self.ends if end.footwork]
        return next(filter(None, contacts), None)

    def stop(self) -> None:
        for end in self.ends:
            end.cameras.close()
