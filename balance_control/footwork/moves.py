"""The ready stance, and the moves that the legs can make from it."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from eyehand_core.humanoid import LEFT, RIGHT
from eyehand_core.settings import within

_Length = Annotated[float, within(0, 1, "pelvis heights")]

# The right foot's shares of the weight at which the trunk may come to rest without a step.
STANDING_SHARES = (0.5, 0.35, 0.65, 0.2, 0.8)
# The lunges: how far the foot goes, forward + i outward in lengths of `ReadyStance.step`, and the
# share of the weight that it then bears. A foot that steps in comes inward, which spares its leg.
LUNGES = ((1 - 0.2j, 0.72), (0.7 + 0.25j, 0.75), (0.3 + 0.35j, 0.75))
# What a move costs: a step, and the whole weight on one foot.
STEP_COST = 1.5
SHIFT_COST = 0.3


@dataclass(frozen=True)
class ReadyStance:
    """How the robot stands and steps while it plays. Lengths are in heights of its pelvis."""

    width: _Length = 0.54
    """Between the soles' centres, and no less than at home. Wider shifts faster, but not as far."""
    crouch: _Length = 0.12
    """How far the pelvis sinks. It lets the legs span a shift or a step."""
    step: _Length = 0.43
    """The step in toward a short ball, which scales the lunges aside too. With 0 there are none."""
    lean: Annotated[float, within(0, 3, "rad for each pelvis height")] = 1.6
    """How far the trunk leans to the side to which it shifts."""
    lift: Annotated[float, within(0.005, 0.2, "pelvis heights")] = 0.025
    """How high a stepping foot rises."""
    swing_time: Annotated[float, within(0.1, 1, "s")] = 0.37
    """The time on one foot, for the longest steps. A lunge aside takes less."""
    tolerance: Annotated[float, within(0.005, 1, "pelvis heights, and rad")] = 0.03
    """How far a sole may stray or turn from its place before it steps back there."""
    most_share: Annotated[float, within(0.5, 1)] = 0.8
    """The most of the weight that a move leaves on one foot. Lower it if the other one lifts."""


class Move(NamedTuple):
    """Where the centre of mass goes, between the feet as they stand after any step."""

    share: float
    """The way from the left foot to the right."""
    foot: int | None = None
    """The one that lunges."""
    lunge: complex = 0j
    """From that foot's place in the ready stance, as in `LUNGES`."""

    def cost(self, *, steps: bool) -> float:
        """Return the effort, where staying is 0."""
        return SHIFT_COST * abs(2 * self.share - 1) + STEP_COST * steps


def _moves() -> list[Move]:
    moves = [Move(share) for share in STANDING_SHARES]
    for lunge, share in LUNGES:
        moves += [Move(1 - share, LEFT, lunge), Move(share, RIGHT, lunge)]
    return moves


MOVES = _moves()
"""A move's number is its index here."""
STAY = 0
WAY_BACK = -1
"""The number under which the step back to the stance is offered. It is `TrunkChoice.NO_BALL`."""
