"""Choosing among the paths that the legs offer the trunk, by the best strike along each."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.checks import POSITION
from paddle_mpc.stroke.flight import BaseState
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.pricing import StrikePricer
from paddle_mpc.stroke.protocol import Situation, Stroke
from paddle_mpc.stroke.refusal import Refusal
from paddle_mpc.stroke.shot import Shot
from paddle_mpc.stroke.swing import Swings

# The move that every offer begins a ball with, as in `TrunkChoice.msg`.
STAY = 0
# The number under which the legs offer their step back to the stance.
WAY_BACK = -1
# The strikes' costs, for each unit of a move's.
MOVE_COST = 1.0
# Another path replaces the present one only if it costs this much less, without a stroke and with,
SWITCH_GAIN = 0.3
SWITCH_GAIN_WITH_STROKE = 1.0
# and only while the stroke's hit is this far ahead.
SWITCH_BEFORE_HIT_S = 0.3
# The legs keep to a move for this long after the hit.
FOLLOW_THROUGH_S = 0.04
# The arm's motion is checked against the way back at this period.
WAY_BACK_CHECK_PERIOD_S = 0.03
# An offer that is older than this is void.
OFFER_TIMEOUT_S = 0.1
# While no stroke is found, the paths without a new step grow dearer at this rate, for this long.
FRUITLESS_COST_PER_S = 20.0
LONGEST_FRUITLESS_S = 0.15
# No step is begun for a strike that costs more than this.
MOST_STEPPING_COST = 8.0
# The paths are compared at this period.
CHOICE_PERIOD_S = 0.035
# A trunk that comes to rest so many of its heights ahead of the stance has stepped in.
STAGGERED_AHEAD = 0.1
# The trunk keeps this many of the arm's margins from the table, since it also shifts for balance.
TRUNK_MARGINS = 1.0


@dataclass(frozen=True)
class TrunkOffer:
    """What `TrunkPaths.msg` holds, the legs' present move first.

    Times are absolute, and `displacements` is (path, time, 6).
    """

    moves: list[int]
    costs: Array
    landings: Array
    times: Array
    displacements: Array

    def path(self, move: int) -> Spline:
        """Return an offered move's displacement over time."""
        return Spline(self.times, self._knots[self.moves.index(move)])

    def without(self, move: int) -> "TrunkOffer | None":
        """Return the offer of the other moves, if there are any."""
        kept = np.not_equal(self.moves, move)
        if not kept.any():
            return None
        moves = list(compress(self.moves, kept))
        return TrunkOffer(
            moves, self.costs[kept], self.landings[kept], self.times, self.displacements[kept]
        )

    @cached_property
    def _knots(self) -> Array:
        rates = np.gradient(self.displacements, self.times, axis=1)
        rates[:, -1] = 0.0
        return np.stack([self.displacements, rates], axis=2)


class PathChooser:
    """`move` is the one that the legs are to make; None while they are free to recover."""

    def __init__(self, player: Player, swings: Swings) -> None:
        self.offer: TrunkOffer | None = None
        self.move: int | None = None
        self._way_back: Spline | None = None
        self._clearance = player.arm.clearance
        self._swings = swings
        self._pricer = StrikePricer(player, swings)
        room = player.trunk_radius + TRUNK_MARGINS * swings.settings.margin
        self._foremost = -player.table.table_length / 2 - room
        self._staggered_from_x = player.root_to_world[0, 3] + STAGGERED_AHEAD * player.height
        self._compared_at = -math.inf
        self._fruitless_since = math.inf
        """When the ball last had a stroke, or first could have had one."""
        self._now = -math.inf
        self._shot: Shot | None = None
        self._held_until = -math.inf

    def take(self, offer: TrunkOffer | None) -> None:
        """Take the legs' newest offer."""
        self.offer = offer
        self._way_back = None
        if offer and WAY_BACK in offer.moves:
            self.offer = offer.without(WAY_BACK)
            self._way_back = offer.path(WAY_BACK)

    def follow(self, now: float, shot: Shot | None, motion: Spline, body: BaseState | None) -> None:
        """Call on each tick. A new ball stops the legs' recovery, and a ball's end allows it.

        The legs must wait while their recovery would carry the arm's `motion` into the table.
        """
        if shot and shot is not self._shot:
            self.move = STAY
            self._fruitless_since = math.inf
            self._held_until = -math.inf
        elif not shot and now >= self._held_until:
            if body is None or self._recovery_is_clear(now, motion, body):
                self.move = None
            elif self.move is None:
                self.move = STAY
        if shot and shot.stroke:
            self._held_until = shot.stroke.time + FOLLOW_THROUGH_S
        self._shot = shot
        if now < self._now:  # The clock has jumped back.
            self._held_until = -math.inf
        self._now = now
        if self.offer and abs(now - self.offer.times[0]) > OFFER_TIMEOUT_S:
            self.offer = None

    def choose(self, situation: Situation, stroke: Stroke | None, ground_speed: float) -> bool:
        """Take the path with the cheapest strike, and return whether that is a change.

        The arm must have a way home along a new path, in case no stroke is found on it.
        """
        offer = self.offer
        if offer is None:
            return False
        if self.move not in offer.moves:
            self.move = offer.moves[0]
            return True
        if stroke or self._fruitless_since > situation.start:
            self._fruitless_since = situation.start
        due = not 0 <= situation.start - self._compared_at < CHOICE_PERIOD_S
        committed = stroke is not None and stroke.time - situation.start < SWITCH_BEFORE_HIT_S
        if committed or situation.serving or not due:
            return False
        self._compared_at = situation.start
        gain = SWITCH_GAIN_WITH_STROKE if stroke else SWITCH_GAIN
        best = self._cheapest(offer, situation, ground_speed, gain)
        if best is None or best == self.move:
            return False
        body = replace(situation.body, path=offer.path(best))
        if isinstance(self._swings.homeward(situation.start, situation.state, body), Refusal):
            return False
        self.move = best
        return True

    def situation_on_path(self, situation: Situation) -> Situation:
        """Return the situation of a body on the chosen path, which hits only on both feet."""
        offer = self.offer
        if offer is None or self.move not in offer.moves:
            return situation
        opens, closes = situation.window
        window = max(opens, offer.landings[offer.moves.index(self.move)]), closes
        return replace(situation, window=window, body=self.on_path(situation.body))

    def on_path(self, body: BaseState) -> BaseState:
        """Return the body with the path of the chosen move, if that is on offer."""
        if self.offer is None or self.move not in self.offer.moves:
            return body
        path = self.offer.path(self.move)
        end_x = body.root_to_world[0, 3] + path.knots[-1, POSITION, 0]
        return replace(body, path=path, staggered=end_x > self._staggered_from_x)

    def _recovery_is_clear(self, now: float, motion: Spline, body: BaseState) -> bool:
        """Return whether the arm keeps its margin, or all of it that the present path leaves."""
        paths = [self._way_back] if self._way_back else []
        if self.move not in (None, STAY) and self.offer and STAY in self.offer.moves:
            paths.append(self.offer.path(STAY))
        if not paths or now >= motion.end:
            return True
        times = np.arange(now, motion.end, WAY_BACK_CHECK_PERIOD_S)
        postures = motion.sample(times)[:, POSITION]

        def least_gap(moving: BaseState) -> float:
            return float(self._clearance.gaps(postures, moving.poses(times), to_itself=False).min())

        needed = min(least_gap(self.on_path(body)), 0.0)
        return all(least_gap(replace(body, path=path)) >= needed for path in paths)

    def _cheapest(
        self, offer: TrunkOffer, situation: Situation, ground_speed: float, gain: float
    ) -> int | None:
        """Return the best move, unless none brings the ball within reach."""
        costs = self._pricer.along_paths(
            situation, offer.landings, offer.times, offer.displacements, ground_speed
        )
        costs += MOVE_COST * offer.costs
        fruitless = min(situation.start - self._fruitless_since, LONGEST_FRUITLESS_S)
        costs[offer.landings <= offer.landings[0]] += FRUITLESS_COST_PER_S * max(fruitless, 0.0)
        room = max(self._foremost - situation.body.root_to_world[0, 3], 0.0)
        costs[offer.displacements[..., 0].max(axis=1) > room] = np.inf
        # A step that lands too late to matter would only delay the robot for the next ball.
        costs[(offer.landings > offer.landings[0]) & (costs > MOST_STEPPING_COST)] = np.inf
        if self.move in offer.moves:
            costs[offer.moves.index(self.move)] -= gain
        return offer.moves[int(np.argmin(costs))] if np.isfinite(costs).any() else None
