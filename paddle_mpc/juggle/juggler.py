"""One game: a force for each tick, until there is a reason to end."""

import math
from enum import IntEnum

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot.state import TICK
from paddle_mpc.juggle.bounce import BounceConstants
from paddle_mpc.juggle.estimator import FLYING_AFTER_MARKERS, Estimator, MarkerSighting
from paddle_mpc.juggle.paddle import PaddleObserver
from paddle_mpc.juggle.pilot import Pilot
from paddle_mpc.juggle.planner import HitPlanner
from paddle_mpc.juggle.settings import JugglingProfile, Play

# In a row. Each is retried from a cold start, while the paddle holds still.
MOST_FAILED_SOLVES = 3


class Ending(IntEnum):
    """Why a game ended; the values are the `Juggle` action's reason codes."""

    DONE = 0
    CANCELLED = 1
    NO_BALL = 3
    MARKERS_LOST = 4
    BALL_LEFT = 5
    SOLVER_DIVERGED = 6
    GUARD_STOPPED = 7


REASONS = {
    Ending.DONE: "made the hits asked for",
    Ending.CANCELLED: "cancelled",
    Ending.NO_BALL: "no ball came that could be hit",
    Ending.MARKERS_LOST: "the markers of every ball were lost",
    Ending.BALL_LEFT: "a ball left the workspace",
    Ending.SOLVER_DIVERGED: "the solver diverged",
    Ending.GUARD_STOPPED: "the guard disarmed or stopped the robot",
}


def describe_physics(rig: JugglingProfile, workspace: Workspace) -> BounceConstants:
    """Gather what the compiled functions need."""
    return BounceConstants(
        coefficients=BallModel(radius=rig.ball_radius).coefficients,
        paddle_radius=rig.paddle_radius,
        workspace_radius=workspace.radius,
        friction=rig.friction,
        scatter=rig.scatter,
        marker_noise=rig.marker_noise,
    )


class Juggler:
    """Plays with whatever balls fly over the paddle.

    Attributes:
        ending: None while the game lasts.
        sightings: What the tracker has reported since the last tick; append to it.
    """

    def __init__(
        self, play: Play, rig: JugglingProfile, workspace: Workspace, hits: int = 0
    ) -> None:
        """Play until `hits` have been made or, if that is 0, for as long as possible."""
        physics = describe_physics(rig, workspace)
        self._play = play
        self._hits_wanted = hits or math.inf
        self._reach = workspace.radius + rig.paddle_radius
        self._floor = -0.5 * workspace.height
        self.estimator = Estimator(rig, physics)
        self.planner = HitPlanner(play, rig, workspace, physics)
        self.sightings: list[MarkerSighting] = []
        self.ending: Ending | None = None
        self._idle_ticks = 0
        self._failed_solves = 0

    def end(self, ending: Ending) -> Ending:
        """End the game, unless it has ended already, and return why it first did."""
        if self.ending is None:
            self.ending = ending
        return self.ending

    def force(self, paddle: PaddleObserver) -> Array | None:
        """Return this tick's force, or None if no ball can be hit or the game has ended."""
        sightings = self.sightings
        self.sightings = []
        if self.ending is None:
            self.estimator.update(sightings, paddle.track)
            self._check_for_end(paddle.time)
        force = self._planned_force(paddle) if self.ending is None else None
        self._idle_ticks = self._idle_ticks + 1 if force is None else 0
        return force

    def _check_for_end(self, time: float) -> None:
        estimator = self.estimator
        if estimator.hits >= self._hits_wanted:
            self.end(Ending.DONE)
        in_play = any(ball.flying for ball in estimator.balls.values())
        estimator.forget(time - self._play.marker_timeout)
        if in_play and not estimator.balls:
            self.end(Ending.MARKERS_LOST)
        for ball in estimator.balls.values():
            x, y, z = estimator.state(ball)[:3].tolist()
            wide = ball.hits > 0 and math.hypot(x, y) > self._reach
            if ball.flying and (wide or z < self._floor):
                self.end(Ending.BALL_LEFT)
        if self._idle_ticks * TICK > self._play.patience:
            self.end(Ending.NO_BALL)

    def _planned_force(self, paddle: PaddleObserver) -> Array | None:
        estimator = self.estimator
        balls = {
            name: estimator.state_at(ball, paddle.start_time, paddle.track)
            for name, ball in estimator.balls.items()
            if ball.flying
        }
        held = [estimator.state(ball)[:3] for ball in estimator.balls.values() if not ball.flying]
        solution = self.planner.plan(balls, held, paddle, estimator.learnt)
        if solution is None:
            return None
        self._failed_solves = 0 if math.isfinite(solution.cost) else self._failed_solves + 1
        if self._failed_solves >= MOST_FAILED_SOLVES:
            self.end(Ending.SOLVER_DIVERGED)
        if len(solution.controls) and solution.cost <= self._play.reasonable_cost:
            return solution.controls[0].copy()
        return None


def warm_up(play: Play, rig: JugglingProfile, workspace: Workspace) -> None:
    """Compile, or load from the cache, all that a game runs, by playing the start of one."""
    juggler = Juggler(play, rig, workspace)
    pilot = Pilot(rig, workspace, 0.0, np.zeros(3))
    gravity = np.array([0.0, 0.0, -BallModel.gravity])
    for tick in range(1, FLYING_AFTER_MARKERS + 2):
        time = TICK * tick
        for ball in range(2):
            marker = np.array([0.1 * ball, 0.0, play.apex]) + 0.5 * gravity * time**2
            juggler.sightings.append(MarkerSighting(ball, time, marker, gravity * time))
        pilot.step(time, np.zeros(3), juggler)
