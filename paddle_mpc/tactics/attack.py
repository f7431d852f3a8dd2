"""Tactics that look for what the opponent misses, and weigh that against their own risk.

Each shot of a fixed menu has two chances: `risk`, that it is a fault, and `miss`, that the opponent
does not return it. Both are means of what became of like shots, weighted by likeness, and of a
prior. The shot chosen has the best chance of winning the point:

    (1 - risk) * (miss + (1 - miss) * chance if the rally goes on)
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.scoring import EXPEDITE_STROKES
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.tactics.protocol import SAFE_TARGET, Fate, PlayedShot, Turn

# The menu's places, as shares of the far court's length and of half its width.
RETURN_DEPTHS = (0.3, 0.58, 0.82)
SERVE_DEPTHS = (0.36, 0.58, 0.8)
SIDES = (-0.8, -0.6, 0.0, 0.6, 0.8)
# Its paces (m/s; zero is the planner's own) and topspins (rad/s).
RETURN_KINDS = ((0.0, 0.0), (5.0, 100.0), (0.0, -80.0))
SERVE_KINDS = ((0.0, 0.0),)

# Two shots this far apart in x, y (m) or topspin (rad/s) tell 0.6 as much about each other.
LIKENESS_SCALES = np.array([0.25, 0.25, 80.0])
# A prior counts as this many shots.
PRIOR_SHOTS = 1.5
# Before anything is seen, the opponent misses this share of the safe shot, and this much more for
# each metre from it. That is hopeful, so that each part of the table is tried.
PRIOR_MISS = 0.1
PRIOR_MISS_PER_M = 0.7
# The risk of a fault that has nothing to do with the edges, and what 100 rad/s of spin add to it.
PRIOR_RISK = 0.02
PRIOR_RISK_OF_SPIN = 0.03
# One standard deviation of the landing, in x and in y, and how many shots that guess counts as.
PRIOR_SCATTER_M = 0.06
PRIOR_SCATTER_SHOTS = 4.0
# A larger error is a mishit, which says nothing about the scatter of the others.
LARGEST_SCATTER_M = 0.2
# The chance of winning a rally that goes on.
EVEN_CHANCE = 0.5
# Chances that differ by less than about this are taken in turn, so that the play varies.
VARIETY = 0.02


class ShotMenu:
    """Some shots, and what has become of those like each."""

    def __init__(self, shots: Sequence[ShotSpec]) -> None:
        self.shots = shots
        self._features = np.array([_features(shot) for shot in shots])
        self.targets = self._features[:, :2]
        self._seen = {fate: np.zeros(len(shots)) for fate in Fate}

    def add(self, shot: ShotSpec, fate: Fate) -> None:
        """Count a shot for each of the menu's, by its likeness to that."""
        apart = (self._features - _features(shot)) / LIKENESS_SCALES
        self._seen[fate] += np.exp(-0.5 * (apart**2).sum(axis=1))

    def miss(self) -> Array:
        """Return the chance of each that the opponent does not return it, if it lands."""
        prior = PRIOR_MISS + PRIOR_MISS_PER_M * np.linalg.norm(self.targets - SAFE_TARGET, axis=1)
        unanswered = self._seen[Fate.UNANSWERED]
        landed = unanswered + self._seen[Fate.ANSWERED]
        return (PRIOR_SHOTS * prior + unanswered) / (PRIOR_SHOTS + landed)

    def risk(self, off_court: Array) -> Array:
        """Return the chance of a fault, given that of being scattered off the court."""
        spin = np.abs(self._features[:, 2])
        prior = np.minimum(off_court + PRIOR_RISK + PRIOR_RISK_OF_SPIN * spin / 100.0, 1.0)
        played = sum(self._seen.values())
        return (PRIOR_SHOTS * prior + self._seen[Fate.FAULT]) / (PRIOR_SHOTS + played)


class AttackTactics:
    """Chooses serves and returns from a menu each."""

    def __init__(self, table: BallModel, random: np.random.Generator) -> None:
        self._random = random
        self._corner = np.array([table.table_length, table.table_width]) / 2
        self._serves = self._menu(SERVE_DEPTHS, SERVE_KINDS, serve=True)
        self._returns = self._menu(RETURN_DEPTHS, RETURN_KINDS, serve=False)
        self._landings = PRIOR_SCATTER_SHOTS
        self._squared_errors = np.full(2, PRIOR_SCATTER_SHOTS * PRIOR_SCATTER_M**2)

    def choose(self, turn: Turn) -> ShotSpec:
        """Return the shot with the best chance of winning the point."""
        menu = self._serves if turn.is_serve else self._returns
        miss = menu.miss()
        # The last stroke of a point wins it by landing, so the one before must not be returned.
        if_answered = {EXPEDITE_STROKES - 1: 0.0, EXPEDITE_STROKES: 1.0}
        if_landed = miss + (1 - miss) * if_answered.get(turn.stroke, EVEN_CHANCE)
        chances = (1 - menu.risk(self._off_court(menu.targets))) * if_landed
        chances += self._random.uniform(0.0, VARIETY, len(chances))
        return menu.shots[int(chances.argmax())]

    def learn(self, played: PlayedShot) -> None:
        """Count a shot's fate, and how far from its target it came down."""
        (self._serves if played.shot.serve else self._returns).add(played.shot, played.fate)
        if played.landing and math.dist(played.landing, played.shot.target) < LARGEST_SCATTER_M:
            self._landings += 1
            self._squared_errors += np.subtract(played.landing, played.shot.target) ** 2

    def _off_court(self, targets: Array) -> Array:
        """Return the chance that a ball aimed at each target lands beyond the end or a side."""
        scatter = np.sqrt(self._squared_errors / self._landings)
        return 1 - ndtr((self._corner - np.abs(targets)) / scatter).prod(axis=1)

    def _menu(
        self, depths: Sequence[float], kinds: Sequence[tuple[float, float]], *, serve: bool
    ) -> ShotMenu:
        length, half_width = self._corner.tolist()
        shots = [
            ShotSpec((depth * length, side * half_width), pace, topspin, serve=serve)
            for depth, side, (pace, topspin) in itertools.product(depths, SIDES, kinds)
        ]
        return ShotMenu(shots)


def _features(shot: ShotSpec) -> Array:
    return np.array([*shot.target, shot.topspin])
