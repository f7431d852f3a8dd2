"""Plans the next several hits in the horizontal plane: where each ball lands, and the paddle is.

An impact conserves a ball's angular momentum about the contact point, so no stroke removes stored
spin. It only decides how much of it shows as speed, and to hold a spinning ball in place the paddle
must move sideways at every hit. What does change it is the paddle's lean, which grows with the
paddle's distance from the centre. So spin is steered by *where* the hits are made: the plan shifts
the pattern against the spin that the balls share, and turns it against the spin in which they
differ.

From hit to hit the motion is linear, and the same along x and y. Each quantity is therefore a *row*
of coefficients, whose product with the table of *values* is its x and y. That table holds what is
chosen, a target and a place for each hit, and then what is known. A spin is given as the velocity
at which it would roll the ball.
"""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball.physics import GRAVITY, RADIUS
from paddle_mpc.juggle import strategy
from paddle_mpc.juggle.bounce import (
    BALL_SIZE,
    RESTITUTION,
    RIM_TILT,
    SPIN_X,
    SPIN_Y,
    TILT_X,
    TILT_Y,
    VX,
    VZ,
    BounceConstants,
    X,
    Y,
    Z,
    fly,
    hit,
)

PLANNED_HITS = 6
# The table of values: the targets and the places, then the paddle's position and velocity a beat
# before the first hit, its tilt at the centre, and the balls' positions, velocities and spins.
TARGETS = 0
PLACES = PLANNED_HITS
CHOSEN = 2 * PLANNED_HITS
LAST_PLACE, LAST_STROKE, TILT, BALLS = range(CHOSEN, CHOSEN + 4)
VALUES_PER_BALL = 3

# Each term of the cost is the square of a quantity over its scale. The scales come from a search on
# a bounce-to-bounce model of two balls on the delta, with spin losses of 0 and 0.1.
# The paddle's sideways acceleration, as a share of its greatest.
EFFORT_SCALE = 0.45
# Beyond this share, too little is left for the vertical stroke and for surprises.
EFFORT_LIMIT = 0.4
EFFORT_EXCESS_SCALE = 0.08
# The ball's distance from the paddle's centre, as a share of the paddle's radius.
OFFSET_SCALE = 1.3
OFFSET_LIMIT = 0.55
OFFSET_EXCESS_SCALE = 0.05
# The paddle's distance from the centre, as a share of the workspace's radius.
REACH_SCALE = 0.9
REACH_LIMIT = 0.57
REACH_EXCESS_SCALE = 0.05
# The gap between two balls that pass, in standard deviations of a landing.
GAP_LIMIT = 6.0
GAP_EXCESS_SCALE = 0.9
# How far a ball moves in one flight.
TRAVEL_SCALE_M = 0.15
# The spin that is left after the plan, as the paddle's speed that it demands at each later hit.
SPIN_SCALE_M_S = 0.14
SHARED_SPIN_SCALE_M_S = 0.17
# That spin counts for as many hits as it takes to fade, up to this many.
LONGEST_SPIN_MEMORY = 15.0

# The cost is built anew, from what has been learnt, after so many hits.
HITS_PER_COST = 5
# The shares of a Newton step that are tried.
STEP_SHARES = 0.6 ** np.arange(8)
# The step of the finite differences.
PROBE = 1e-4
# A vector shorter than this has no direction.
TINY = 1e-9


class _Arrival(NamedTuple):
    """The rows of a ball as it meets the paddle, and of where its flight began."""

    origin: Array
    position: Array
    velocity: Array
    spin: Array


class _Limit(NamedTuple):
    """A bound on the length of a row's vector: from above, or below if `scale` is negative."""

    row: Array
    bound: float
    scale: float


def linearise_bounce(usual: float, learnt: Array, physics: BounceConstants) -> Array:
    """Return the Jacobian of a hit and the flight after it, along one horizontal axis.

    Its rows are the ball's travel, and its velocity and spin at the next hit. Its columns are the
    ball's velocity and spin, the paddle's tilt, and the paddle's velocity.
    """
    radius = physics.coefficients[RADIUS]
    falling = np.zeros(BALL_SIZE)
    falling[VZ] = -0.5 * physics.coefficients[GRAVITY] * usual
    level = learnt.copy()
    level[[TILT_X, TILT_Y]] = 0.0
    centre = np.zeros(2)
    upward = strategy.stroke(falling, centre, centre, usual, level, physics)[Z]
    columns = []
    for velocity, spin, tilt, stroke in PROBE * np.eye(4):
        falling[VX] = velocity
        falling[SPIN_Y] = spin / radius
        level[TILT_X] = tilt
        paddle = np.array([0.0, 0.0, 0.0, stroke, 0.0, upward])
        landed = fly(hit(falling, paddle, level, physics), usual, level, physics)
        columns.append([landed[X], landed[VX], radius * landed[SPIN_Y]])
    return np.array(columns).T / PROBE


class PatternCost:
    """The cost of a plan for some number of balls, at even beats.

    Args:
        balls: How many.
        usual: The seconds of a flight.
        acceleration: The paddle's greatest, in m/s^2.
        learnt: The coefficients of the impact and the flight.
        physics: The fixed ones.
    """

    def __init__(
        self, balls: int, usual: float, acceleration: float, learnt: Array, physics: BounceConstants
    ) -> None:
        self.balls = balls
        self._usual = usual
        self._physics = physics
        self._unit = np.eye(BALLS + VALUES_PER_BALL * balls)
        self._squares: list[Array] = []
        self._limits: list[_Limit] = []
        bounce = linearise_bounce(usual, learnt, physics)
        arrivals, strokes = self._follow_balls(bounce, learnt[RIM_TILT])
        self._weigh_swings(strokes, acceleration)
        self._weigh_hits(arrivals)
        self._weigh_passings(arrivals, strategy.landing_spread(usual, learnt[RESTITUTION], physics))
        self._weigh_spin(arrivals[-balls:], bounce)

        squares = np.array(self._squares)
        self._slopes = squares[:, :CHOSEN].T @ squares
        self._rows = np.array([limit.row / abs(limit.scale) for limit in self._limits])
        self._bounds = np.array([limit.bound / abs(limit.scale) for limit in self._limits])
        self._sides = np.sign([limit.scale for limit in self._limits])

    def improve(self, values: Array) -> None:
        """Move the chosen values by one Newton step, shortened to where the cost is least."""
        rows = self._rows[:, :CHOSEN]
        vectors = self._rows @ values
        lengths = np.hypot(vectors[:, X], vectors[:, Y]) + TINY
        excess = self._excess(lengths)
        directions = vectors / lengths[:, None]
        squares_gradient = self._slopes @ values
        gradient = squares_gradient + rows.T @ (excess[:, None] * directions)

        # A limit that is passed curves the cost along its vector, and an upper one also across.
        across = np.maximum(excess, 0.0) / lengths
        along = np.sqrt((excess != 0.0) - across)[:, None] * directions
        jacobian = (rows[:, :, None] * along[:, None, :]).reshape(len(rows), -1)
        hessian = jacobian.T @ jacobian
        each_axis = self._slopes[:, :CHOSEN] + (rows.T * across) @ rows
        hessian[X::2, X::2] += each_axis
        hessian[Y::2, Y::2] += each_axis
        step = np.linalg.solve(hessian, -gradient.ravel()).reshape(CHOSEN, 2)

        tried = vectors + STEP_SHARES[:, None, None] * (rows @ step)
        limits_costs = np.square(self._excess(np.hypot(tried[..., X], tried[..., Y]))).sum(axis=1)
        slope = 2.0 * np.vdot(step, squares_gradient)
        curvature = np.vdot(step, self._slopes[:, :CHOSEN] @ step)
        costs = limits_costs + STEP_SHARES * (slope + STEP_SHARES * curvature)
        values[:CHOSEN] += STEP_SHARES[costs.argmin()] * step

    def _excess(self, lengths: Array) -> Array:
        """Return how far each length is past its limit: negative below a lower one, 0 within."""
        excess = lengths - self._bounds
        return excess * (excess * self._sides > 0.0)

    def _follow_balls(self, bounce: Array, rim_tilt: float) -> tuple[list[_Arrival], list[Array]]:
        """Return every arrival in turn, and the paddle's velocity at each planned hit."""
        unit = self._unit
        arrivals = [
            _Arrival(position - self._usual * velocity, position, velocity, spin)
            for position, velocity, spin in zip(
                *np.split(unit[BALLS:], VALUES_PER_BALL), strict=True
            )
        ]
        strokes = []
        by_ball_and_tilt = bounce[:, :-1]
        by_stroke = bounce[:, -1]
        for turn in range(PLANNED_HITS):
            ball = arrivals[turn]
            target = unit[TARGETS + turn]
            tilt = unit[TILT] + rim_tilt / self._physics.workspace_radius * unit[PLACES + turn]
            unsteered = by_ball_and_tilt @ np.array([ball.velocity, ball.spin, tilt])
            stroke = (target - ball.position - unsteered[0]) / by_stroke[0]
            _, velocity, spin = unsteered + np.outer(by_stroke, stroke)
            arrivals.append(_Arrival(ball.position, target, velocity, spin))
            strokes.append(stroke)
        return arrivals, strokes

    def _weigh_swings(self, strokes: list[Array], acceleration: float) -> None:
        """The paddle goes from hit to hit with one acceleration for each half of the beat."""
        beat = self._usual / self.balls
        last_place = self._unit[LAST_PLACE]
        last_stroke = self._unit[LAST_STROKE]
        for place, stroke in zip(self._unit[PLACES:CHOSEN], strokes, strict=True):
            midway_velocity = 2.0 * (place - last_place) / beat - 0.5 * (last_stroke + stroke)
            for gained in (midway_velocity - last_stroke, stroke - midway_velocity):
                effort = gained / (0.5 * beat * acceleration)
                self._squares.append(effort / EFFORT_SCALE)
                self._limits.append(_Limit(effort, EFFORT_LIMIT, EFFORT_EXCESS_SCALE))
            last_place = place
            last_stroke = stroke

    def _weigh_hits(self, arrivals: list[_Arrival]) -> None:
        for turn in range(PLANNED_HITS):
            place = self._unit[PLACES + turn]
            position = arrivals[turn].position
            offset = (place - position) / self._physics.paddle_radius
            reach = place / self._physics.workspace_radius
            travel = self._unit[TARGETS + turn] - position
            self._squares += [offset / OFFSET_SCALE, reach / REACH_SCALE, travel / TRAVEL_SCALE_M]
            self._limits.append(_Limit(offset, OFFSET_LIMIT, OFFSET_EXCESS_SCALE))
            self._limits.append(_Limit(reach, REACH_LIMIT, REACH_EXCESS_SCALE))

    def _weigh_passings(self, arrivals: list[_Arrival], spread: float) -> None:
        """A rising ball passes the height of each one that lands before it."""
        least = 2.0 * self._physics.coefficients[RADIUS] + GAP_LIMIT * spread
        for turn in range(self.balls, len(arrivals)):
            rising = arrivals[turn]
            for beats_apart in range(1, self.balls):
                falling = arrivals[turn - beats_apart]
                # The share of its flight that the one has behind it, and the other before it.
                share = 0.5 * (1.0 - beats_apart / self.balls)
                ours = rising.origin + share * (rising.position - rising.origin)
                theirs = falling.position + share * (falling.origin - falling.position)
                self._limits.append(_Limit(ours - theirs, least, -GAP_EXCESS_SCALE * spread))

    def _weigh_spin(self, last_arrivals: list[_Arrival], bounce: Array) -> None:
        """Spin that the balls share costs most: the paddle must turn back twice in each beat."""
        (travel_by_velocity, travel_by_spin, _, travel_by_stroke), _, spin_by = bounce
        _, spin_by_spin, _, spin_by_stroke = spin_by
        kept = spin_by_spin - spin_by_stroke * travel_by_spin / travel_by_stroke
        weight = math.sqrt(1.0 / max(1.0 - kept * kept, 1.0 / LONGEST_SPIN_MEMORY))
        holding_strokes = [
            (travel_by_velocity * ball.velocity + travel_by_spin * ball.spin) / travel_by_stroke
            for ball in last_arrivals
        ]
        self._squares += [weight * stroke / SPIN_SCALE_M_S for stroke in holding_strokes]
        self._squares.append(weight * np.mean(holding_strokes, axis=0) / SHARED_SPIN_SCALE_M_S)


class PatternPlanner:
    """Keeps a plan for the coming hits, and refines it a little on every tick.

    Args:
        usual: The seconds of a flight.
        acceleration: The paddle's greatest, in m/s^2.
        physics: The rig's constants.
    """

    def __init__(self, usual: float, acceleration: float, physics: BounceConstants) -> None:
        self._usual = usual
        self._acceleration = acceleration
        self._physics = physics
        self._cost: PatternCost | None = None
        self._hits_on_cost = 0
        self._values = np.zeros((BALLS, 2))

    @property
    def target(self) -> Array:
        """Where the coming hit should send its ball."""
        return self._values[TARGETS].copy()

    @property
    def place(self) -> Array:
        """Where the paddle should be at the coming hit."""
        return self._values[PLACES].copy()

    def update(self, arrivals: Array, paddle: Array, learnt: Array, *, new_hit: bool) -> None:
        """Take in the newest estimates, and improve the plan.

        Args:
            arrivals: Each ball's state as it will land, soonest first.
            paddle: Its position and velocity now.
            learnt: The coefficients of the impact and the flight.
            new_hit: Whether the first ball is another, or on another flight, than last time.
        """
        balls = len(arrivals)
        same_balls = self._cost is not None and self._cost.balls == balls
        if not same_balls:
            self._start_afresh(arrivals)
        elif new_hit:
            self._shift(balls)
            self._hits_on_cost += 1
        if new_hit or not same_balls:
            self._values[LAST_PLACE] = paddle[:Z]
            self._values[LAST_STROKE] = paddle[VX:VZ]
        if self._cost is None or not same_balls or self._hits_on_cost >= HITS_PER_COST:
            self._cost = PatternCost(balls, self._usual, self._acceleration, learnt, self._physics)
            self._hits_on_cost = 0

        radius = self._physics.coefficients[RADIUS]
        self._values[TILT] = learnt[[TILT_X, TILT_Y]]
        positions, velocities, spins = np.split(self._values[BALLS:], VALUES_PER_BALL)
        positions[:] = arrivals[:, :Z]
        velocities[:] = arrivals[:, VX:VZ]
        spins[:, X] = radius * arrivals[:, SPIN_Y]
        spins[:, Y] = -radius * arrivals[:, SPIN_X]
        self._cost.improve(self._values)

    def _start_afresh(self, arrivals: Array) -> None:
        """The first guess keeps every ball where it is."""
        self._values = np.zeros((BALLS + VALUES_PER_BALL * len(arrivals), 2))
        in_turn = arrivals[np.arange(PLANNED_HITS) % len(arrivals), :Z]
        self._values[TARGETS:PLACES] = in_turn
        self._values[PLACES:CHOSEN] = in_turn

    def _shift(self, balls: int) -> None:
        """Drop the hit that was made, and repeat at the end that ball's hit before."""
        turns = np.arange(1, PLANNED_HITS + 1)
        turns[-1] -= balls
        for first in (TARGETS, PLACES):
            self._values[first : first + PLANNED_HITS] = self._values[first + turns]
