"""What a stroke planner is asked, and what it answers. docs/python.md says how to run your own."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.trajectory import ROUNDING, Spline
from paddle_mpc.stroke.aim import Aim, Contact
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.refusal import Refusal
from paddle_mpc.stroke.settings import AimSettings, SwingSettings

# A difference in position (rad) or velocity (rad/s) that still counts as none.
JOIN_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Situation:
    """One tick's question. Times are absolute, in s."""

    flight: PredictedFlight
    window: tuple[float, float]
    """The earliest and the latest time at which the rules allow a hit."""
    target: Array
    """Where the return is to land: x and y in `world`."""
    serving: bool
    body: BaseState
    start: float
    """When a new motion would take over."""
    state: Array
    """The arm's planned position, velocity and acceleration at `start`, shaped (3, joint)."""
    shot: int = 0
    """The ball's number within this goal."""
    trailing: Array | None = None
    """How far a driver that lags will be behind the planned position at `start`."""
    pace: float = 0.0
    """The mean speed over the table that is asked for; zero leaves it to `aim.ground_speed`."""
    spin: tuple[float, float] | None = None
    """The topspin and the sidespin that are asked for, in rad/s; None for a flat hit."""

    @property
    def is_special(self) -> bool:
        """Whether more is asked for than a flat return at the usual pace."""
        return bool(self.pace or self.spin or self.serving)


@dataclass(frozen=True)
class Stroke:
    """A motion that meets the ball at `time`. Vectors are in `world`."""

    time: float
    face: float
    """`FOREHAND` or `BACKHAND`: the sign of the paddle's z along the contact's normal."""
    ball: Array
    """The ball's position, velocity and spin just before the hit."""
    paddle: Array
    """The blade's centre at the hit."""
    contact: Contact
    motion: Spline
    """Of the waist and the arm: quintics from the situation's state, through the hit, to rest."""
    blade: Array | None = None
    """The orientation of the paddle, 3 x 3, that `contact_for` was given."""


class StrokePlannerProtocol(Protocol):
    """Finds strokes. `Planner` does the rest: choosing the ball, going home, gaze and reports."""

    aim: AimSettings
    """Replaced whenever the node's `aim.*` parameters change."""

    def __init__(self, player: Player, aim: AimSettings, swing: SwingSettings) -> None: ...

    def plan(self, situation: Situation, current: Stroke | None) -> Stroke | Refusal:
        """Return a new stroke, `current` to leave it as it is, or why there is none."""


def contact_for(
    player: Player, aim: AimSettings, situation: Situation, ball: Array, blade: Array | None = None
) -> Contact | None:
    """Return how the paddle must meet the state `ball` to land it on the target, if it can.

    It allows for what has been learned of the paddle and of the rig's bias. `blade` is about how
    the paddle will be turned in `world`, which tells which way its tilt on the hand acts.
    """
    rubber = player.rubber
    coefficients = situation.flight.coefficients
    pace = situation.pace or aim.ground_speed
    solver = Aim(player.table, coefficients, rubber.surface, pace, aim.net_margin, situation.spin)
    solve = solver.serving if situation.serving else solver.returning
    wanted = solve(ball, situation.target)
    if wanted is None:
        return None
    return Contact(rubber.facing_for(wanted.normal, blade), wanted.velocity)


def check_answer(answer: object, situation: Situation) -> None:
    """Raise `TypeError` or `ValueError` if what `plan` returned breaks the protocol."""
    if isinstance(answer, Refusal):
        return
    if not isinstance(answer, Stroke):
        raise TypeError(f"plan must return a Stroke or a Refusal, not {type(answer).__name__}")
    times = answer.motion.times
    knots = answer.motion.knots
    shape = (len(times), *situation.state.shape)
    if knots.shape != shape:
        raise ValueError(f"the stroke's knots are shaped {knots.shape}, and must be {shape}")
    if not (np.isfinite(knots).all() and np.isfinite(times).all() and np.all(np.diff(times) > 0)):
        raise ValueError("the stroke's knots must be finite, and their times must increase")
    if not times[0] < answer.time <= times[-1]:
        raise ValueError("the stroke's time must lie within its motion")
    position_and_velocity = slice(0, 2)
    jump = np.abs(knots[0] - situation.state)[position_and_velocity].max()
    if abs(times[0] - situation.start) > ROUNDING or jump > JOIN_TOLERANCE:
        raise ValueError("the stroke must begin at situation.start, in situation.state")
    _, final_velocity, _ = knots[-1]
    if np.abs(final_velocity).max() > JOIN_TOLERANCE:
        raise ValueError("the stroke must end at rest")
