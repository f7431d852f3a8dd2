"""Tactics of your own: `eyehand run game --use near/tactician=examples/own_tactics.py`."""

import numpy as np

from eyehand_core.ball import BallModel
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.tactics.protocol import Fate, PlayedShot, Turn


class SideToSide:
    """Plays to one side for as long as the opponent misses, and then to the other."""

    def __init__(self, table: BallModel, random: np.random.Generator) -> None:
        self._y = random.choice([-0.35, 0.35]) * table.table_width

    def choose(self, turn: Turn) -> ShotSpec:
        """Return a flat ball to the present side."""
        return ShotSpec(target=(0.8, self._y), serve=turn.is_serve)

    def learn(self, played: PlayedShot) -> None:
        """Change sides after a ball that came back."""
        if played.fate is Fate.ANSWERED:
            self._y = -self._y
