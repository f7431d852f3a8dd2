"""From the balls' states to a force: choose the ball and its target, then solve for the hit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball.physics import GRAVITY
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot.state import TICK
from paddle_mpc.ilqg import Solution, Solver
from paddle_mpc.juggle import costs, strategy
from paddle_mpc.juggle.bounce import (
    BALL_SIZE,
    RESTITUTION,
    SPIN_X,
    VX,
    VY,
    BounceConstants,
    X,
    Y,
    Z,
    clearance,
    land,
)
from paddle_mpc.juggle.paddle import GAIN, PaddleObserver
from paddle_mpc.juggle.pattern import PatternPlanner
from paddle_mpc.juggle.settings import JugglingProfile, Play

# The solver's horizon, in usual flights.
HORIZON_FLIGHTS = 1.6
# A ball that lands less than this before the horizon, or after it, is waited for.
HORIZON_MARGIN_FLIGHTS = 0.1
# The solver stops when an iteration promises less than this share of the cost.
TOLERANCE = 1e-3
# The share of the force limit to plan with, so that the guard has nothing to cap.
FORCE_SHARE = 0.995
# A first guess takes the hit to be at least this far off, or its forces would be huge.
SHORTEST_GUESS_S = 5.0 * TICK
# More balls leave the paddle less sideways force than the plan of several hits counts on.
MOST_PATTERN_BALLS = 2
# In place of the id of a ball that is not flying yet.
HELD_BALL = -1


@dataclass(frozen=True)
class BallArrival:
    """A ball as it will meet a paddle at height zero, `wait` seconds after the plan's start."""

    ball: int
    wait: float
    state: Array


class HitPlanner:
    """Plans up to the next hit, starting each time from the plan of the tick before.

    Attributes:
        target: Where the served ball is being sent.
    """

    def __init__(
        self, play: Play, rig: JugglingProfile, workspace: Workspace, physics: BounceConstants
    ) -> None:
        self._play = play
        self._workspace = workspace
        self._physics = physics
        self._usual = strategy.usual_flight(play.apex, physics.coefficients[GRAVITY])
        steps = math.ceil(HORIZON_FLIGHTS * self._usual / TICK)
        self._solver = Solver(costs.HIT, steps, FORCE_SHARE * workspace.force, TOLERANCE)
        self._parameters = costs.fixed_parameters(rig, workspace, play.weights)
        self._acceleration = workspace.force / workspace.mass
        self._pattern = PatternPlanner(self._usual, self._acceleration, physics)
        self._start = np.zeros(costs.HIT.state_size)
        self._served: BallArrival | None = None
        self._place = np.zeros(2)
        """The x and y at which the paddle is expected to meet the served ball."""
        self.target = np.zeros(2)

    def plan(
        self, balls: Mapping[int, Array], held: list[Array], paddle: PaddleObserver, learnt: Array
    ) -> Solution | None:
        """Solve for the ball that lands first. Returns None if none can be hit.

        `balls` holds the states of the flying balls at the paddle's `start_time`, by id, and
        `held` the positions of the rest. The served ball is kept clear of those too.
        """
        landings = self._landings(balls, paddle.start_position[Z], learnt)
        if (
            not landings
            or landings[0].wait > (HORIZON_FLIGHTS - HORIZON_MARGIN_FLIGHTS) * self._usual
        ):
            self._served = None
            return None
        first = landings[0]
        last = self._served
        warm = last is not None and last.ball == first.ball and first.wait < last.wait + TICK
        parameters = self._parameters
        arrivals = [*landings, *self._expected(landings, held)]
        others = _others(arrivals)
        flight = strategy.flight_time(self._usual, others)
        if not warm:
            self._place = first.state[:Z]
        if self._play.aim == "optimised" and len(arrivals) <= MOST_PATTERN_BALLS:
            states = np.array([arrival.state for arrival in arrivals])
            self._pattern.update(states, paddle.start, learnt, new_hit=not warm)
            self.target = self._pattern.target
            parameters[costs.PLACE :] = self._pattern.place
            parameters[costs.PLACE_WEIGHT] = self._play.weights.place
        else:
            parameters[costs.PLACE_WEIGHT] = 0.0
            self.target = self._target_by_rule(first.state, others, flight, learnt)
        stroke = strategy.stroke(
            first.state, self._place, self.target, flight, learnt, self._physics
        )
        parameters[costs.LANDING : costs.STROKE] = first.state[:SPIN_X]
        parameters[costs.STROKE : costs.GAIN] = stroke
        parameters[costs.GAIN : costs.STROKE_RATE] = paddle.axes[:, GAIN:].T.flat
        # Hit later, the ball is faster and needs less of a stroke.
        gravity = self._physics.coefficients[GRAVITY]
        restitution = learnt[RESTITUTION]
        parameters[costs.STROKE_RATE] = -gravity * restitution / (1.0 + restitution)
        self._start[: costs.CLOCK] = paddle.start
        self._start[costs.CLOCK] = -first.wait

        if warm:
            self._solver.shift()
        else:
            self._guess(paddle, stroke, first.wait)
        solution = self._solver.solve(self._start, parameters, self._play.iterations)
        self._served = first if math.isfinite(solution.cost) else None
        self._place = solution.states[-1, :Z].copy()
        return solution

    def _guess(self, paddle: PaddleObserver, stroke: Array, wait: float) -> None:
        """Start cold from the cubic that reaches the hit, which ignores walls and limits."""
        wait = max(wait, SHORTEST_GUESS_S)
        velocity = paddle.start_velocity
        mean_velocity = (np.append(self._place, 0.0) - paddle.start_position) / wait
        # The cubic's acceleration changes linearly from the first of these to the last.
        first = (6.0 * mean_velocity - 4.0 * velocity - 2.0 * stroke) / wait
        last = (2.0 * velocity + 4.0 * stroke - 6.0 * mean_velocity) / wait
        shares = np.minimum((np.arange(len(self._solver.guess)) + 0.5) * (TICK / wait), 1.0)
        self._solver.guess[:] = self._workspace.mass * (first + np.outer(shares, last - first))

    def _landings(
        self, balls: Mapping[int, Array], height: float, learnt: Array
    ) -> list[BallArrival]:
        """Return the balls that are above the paddle and will come down in reach, soonest first."""
        physics = self._physics
        landings = []
        reach = physics.workspace_radius + physics.paddle_radius
        for ball, state in balls.items():
            if clearance(state, height, learnt, physics) > 0.0:
                wait, landed = land(state, learnt, physics)
                if not math.isnan(wait) and math.hypot(landed[X], landed[Y]) < reach:
                    landings.append(BallArrival(ball, wait, landed))
        return sorted(landings, key=lambda landing: landing.wait)

    def _expected(self, landings: list[BallArrival], held: list[Array]) -> list[BallArrival]:
        """Return the balls that are held over the paddle, each as if it came on a free beat."""
        over = [(x, y) for x, y, z in held if z > 0.0 and math.hypot(x, y) < self._workspace.radius]
        beat = self._usual / (len(landings) + len(over))
        expected = []
        for turn, position in enumerate(over, start=len(landings)):
            state = np.zeros(BALL_SIZE)
            state[:Z] = position
            expected.append(BallArrival(HELD_BALL, landings[0].wait + turn * beat, state))
        return expected

    def _target_by_rule(self, ball: Array, others: Array, flight: float, learnt: Array) -> Array:
        """Return the target by a rule that looks no further than this hit."""
        if not len(others):
            return np.zeros(2)
        if self._play.aim == "fixed":
            return strategy.fixed_target(others, self._play.separation)
        physics = self._physics
        in_place = strategy.stroke(ball, self._place, ball[:Z], flight, learnt, physics)
        unsteered = strategy.unsteered_landing(ball[:Z], in_place, flight)
        risks = strategy.assess(
            physics, learnt[RESTITUTION], self._usual, 1 + len(others), self._acceleration
        )
        return strategy.safest_target(ball, unsteered, others, flight, risks)


def _others(arrivals: list[BallArrival]) -> Array:
    """Return `strategy`'s `others`: a row for each arrival after the first."""
    first, *later = arrivals
    rows = [[each.wait - first.wait, *each.state[[X, Y, VX, VY]]] for each in later]
    return np.array(rows).reshape(-1, strategy.OTHER_COLUMNS)
