"""The ready stance, and the moves that the legs can make from it."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from eyehand_core.humanoid import LEFT, RIGHT
from eyehand_core.settings import within

_Length = Annotated[float, within(0, 1, "pelvis heights")]

# The right foot's shares of the weight at which the trunk may come to rest: on the spot, and after
# a step of the right foot.
STANDING_SHARES = (0.5, 0.35, 0.65, 0.2, 0.8)
STEPPED_SHARES = (0.5, 0.7)
# What a move costs: a step, and the whole weight on one foot.
STEP_COST = 1.0
SHIFT_COST = 0.3


@dataclass(frozen=True)
class ReadyStance:
    """How the robot stands and steps while it plays. Lengths are in heights of its pelvis."""

    width: _Length = 0.54
    """Between the soles' centres, and no less than at home. Wider shifts faster, but not as far."""
    crouch: _Length = 0.095
    """How far the pelvis sinks. It lets the legs span a shift or a step."""
    step: _Length = 0.43
    """The step in toward a short ball. With 0 the robot steps only to keep its stance."""
    lean: Annotated[float, within(0, 3, "rad for each pelvis height")] = 1.8
    """How far the trunk leans to the side to which it shifts."""
    lift: Annotated[float, within(0.005, 0.2, "pelvis heights")] = 0.025
    """How high a stepping foot rises."""
    swing_time: Annotated[float, within(0.1, 1, "s")] = 0.34
    """The time on one foot."""
    tolerance: Annotated[float, within(0.005, 1, "pelvis heights, and rad")] = 0.03
    """How far a sole may stray or turn from its place before it steps back there."""


class Move(NamedTuple):
    """Where the centre of mass goes, between the feet as they stand after any step."""

    share: float
    """The way from the left foot to the right."""
    foot: int | None = None
    """The one that steps in."""

    @property
    def suits_stagger(self) -> bool:
        """Whether the legs reach it with one foot ahead. They then make it without a step."""
        return self.foot is not None or self == MOVES[STAY]

    def cost(self, *, staggered: bool) -> float:
        """Return the effort, where staying is 0."""
        shift = abs(2 * self.share - 1)
        return SHIFT_COST * shift + (0.0 if staggered or self.foot is None else STEP_COST)


def _moves() -> list[Move]:
    moves = [Move(share) for share in STANDING_SHARES]
    for share in STEPPED_SHARES:
        moves += [Move(1 - share, LEFT), Move(share, RIGHT)]
    return moves


MOVES = _moves()
"""A move's number is its index here."""
STAY = 0
