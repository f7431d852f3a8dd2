"""What a class must offer to choose a robot's shots, and the simplest one that does."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

import numpy as np

from eyehand_core.ball import BallModel
from paddle_mpc.stroke.drill import ShotSpec

SAFE_TARGET = (0.8, 0.0)  # x and y in `world`, m


@dataclass(frozen=True)
class Turn:
    """The place in the game of the shot that is to be chosen."""

    stroke: int
    """Its number in the point, the serve being 1. So we are the server if it is odd."""
    our_points: int = 0
    their_points: int = 0

    @property
    def is_serve(self) -> bool:
        """Whether the shot is a serve."""
        return self.stroke == 1


class Fate(Enum):
    """What the umpire saw become of one of our shots."""

    FAULT = auto()
    """It did not land on the far court."""
    ANSWERED = auto()
    """It did, and so did the opponent's return."""
    UNANSWERED = auto()
    """It did, and the opponent made no good return."""


@dataclass(frozen=True)
class PlayedShot:
    """A shot that was chosen and struck."""

    shot: ShotSpec
    fate: Fate
    landing: tuple[float, float] | None = None
    """Where the robot saw it come down, on the table or off it, if it did."""


class TacticsProtocol(Protocol):
    """Chooses shots. The planner plays the nearest that it can to each."""

    def __init__(self, table: BallModel, random: np.random.Generator) -> None:
        """Take the table's dimensions, and the only source of chance that keeps runs repeatable."""

    def choose(self, turn: Turn) -> ShotSpec:
        """Return the next shot. It is asked for before the opponent has played."""

    def learn(self, played: PlayedShot) -> None:
        """Take what became of a shot."""


class SteadyTactics:
    """Plays every ball flat to the middle of the far court."""

    def __init__(self, table: BallModel, random: np.random.Generator) -> None:
        del table, random

    def choose(self, turn: Turn) -> ShotSpec:
        """Return the safe shot."""
        return ShotSpec(SAFE_TARGET, serve=turn.is_serve)

    def learn(self, played: PlayedShot) -> None:
        """Learn nothing."""
