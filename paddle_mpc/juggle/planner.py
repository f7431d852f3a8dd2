"""From the balls' states to a force: choose the ball and its target, then solve for the hit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball.physics import GRAVITY, RADIUS
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot.state import TICK
from paddle_mpc.ilqg import Solution, Solver
from paddle_mpc.juggle import costs, strategy
from paddle_mpc.juggle.bounce import RESTITUTION, Physics, land
from paddle_mpc.juggle.paddle import GAIN, PaddleObserver
from paddle_mpc.juggle.settings import Play, Rig

HORIZON = 1.6
"""In usual flights. A ball that lands later than this is waited for."""
TOLERANCE = 1e-3
FORCE_SHARE = 0.995


@dataclass(frozen=True)
class Landing:
    """A ball as it will meet a paddle at height zero, `wait` seconds after the plan's start."""

    ball: int
    wait: float
    state: Array


class Planner:
    """Plans up to the next hit, starting each time from the plan of the tick before.

    Attributes:
        target: Where the served ball is being sent.
    """

    def __init__(self, play: Play, rig: Rig, workspace: Workspace, physics: Physics) -> None:
        self._play, self._workspace, self._physics = play, workspace, physics
        self._usual = strategy.usual_flight(play.apex, physics.coefficients[GRAVITY])
        steps = math.ceil(HORIZON * self._usual / TICK)
        self._solver = Solver(costs.HIT, steps, FORCE_SHARE * workspace.force, TOLERANCE)
        self._parameters = costs.fixed_parameters(rig, workspace, play.weights)
        self._start = np.zeros(costs.HIT.state_size)
        self._served: int | None = None
        self._place = np.zeros(2)
        self.target = np.zeros(2)

    def plan(
        self, balls: Mapping[int, Array], paddle: PaddleObserver, learnt: Array
    ) -> Solution | None:
        """Solve for the ball that lands first. Returns None if none can be hit.

        `balls` holds the states of the flying balls at the paddle's `start_time`, by id.
        """
        landings = self._landings(balls, paddle.start[2], learnt)
        if not landings or landings[0].wait > (HORIZON - 0.1) * self._usual:
            self._served = None
            return None
        first = landings[0]
        if first.ball == self._served:
            self._solver.shift()
        else:
            self._solver.guess[:] = 0.0
            self._place = first.state[:2]
        parameters, restitution = self._parameters, learnt[RESTITUTION]
        parameters[costs.LANDING : costs.STROKE] = first.state[:6]
        parameters[costs.STROKE : costs.GAIN] = self._stroke(first, landings[1:], learnt)
        parameters[costs.GAIN : costs.STROKE_RATE] = paddle.axes[:, GAIN:].T.flat
        # Hit later, the ball is faster and needs less of a stroke.
        gravity = self._physics.coefficients[GRAVITY]
        parameters[costs.STROKE_RATE] = -gravity * restitution / (1.0 + restitution)
        self._start[: costs.CLOCK], self._start[costs.CLOCK] = paddle.start, -first.wait

        solution = self._solver.solve(self._start, parameters, self._play.iterations)
        self._served = first.ball if solution.cost <= self._play.reasonable_cost else None
        self._place = solution.states[-1, :2].copy()
        return solution

    def _landings(self, balls: Mapping[int, Array], height: float, learnt: Array) -> list[Landing]:
        """Return those that are above the paddle and will come down in reach, the first first."""
        physics, landings = self._physics, []
        reach = physics.workspace_radius + physics.paddle_radius
        for ball, state in balls.items():
            if state[2] - physics.coefficients[RADIUS] > height:
                wait, landed = land(state, learnt, physics)
                if not math.isnan(wait) and math.hypot(landed[0], landed[1]) < reach:
                    landings.append(Landing(ball, wait, landed))
        return sorted(landings, key=lambda landing: landing.wait)

    def _stroke(self, first: Landing, later: list[Landing], learnt: Array) -> Array:
        physics, ball = self._physics, first.state
        others = np.empty((len(later), 5))
        for row, other in zip(others, later, strict=True):
            row[0], row[1:3], row[3:] = other.wait - first.wait, other.state[:2], other.state[3:5]
        flight = strategy.flight_time(self._usual, others)
        if not later:
            self.target = np.zeros(2)
        elif self._play.aim == "fixed":
            self.target = strategy.fixed_target(others, self._play.separation)
        else:
            in_place = strategy.stroke(ball, self._place, ball[:2], flight, learnt, physics)
            unsteered = strategy.unsteered_landing(ball[:2], in_place, flight)
            acceleration = self._workspace.force / self._workspace.mass
            risks = strategy.assess(
                physics, learnt[RESTITUTION], self._usual, 1 + len(later), acceleration
            )
            self.target = strategy.safest_target(ball, unsteered, others, flight, risks)
        return strategy.stroke(ball, self._place, self.target, flight, learnt, physics)
