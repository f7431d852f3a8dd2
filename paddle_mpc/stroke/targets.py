"""Where returns are to land."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from eyehand_core.arrays import Array

if TYPE_CHECKING:
    from eyehand_core.ball import BallModel

# A target keeps this far from the net and the table's edges.
MARGIN_M = 0.05


@dataclass(frozen=True)
class Targets:
    """A rectangle of the far court, from which each aim is drawn: its centre and its sides."""

    centre: Sequence[float]
    spread: Sequence[float] = (0.0, 0.0)

    def draw(self, random: np.random.Generator) -> Array:
        """Return the next aim."""
        return np.array(self.centre) + self.spread * random.uniform(-0.5, 0.5, 2)

    def fault(self, table: "BallModel") -> str | None:
        """Say why the rectangle cannot be aimed at, or nothing if it can."""
        length = table.table_length / 2
        width = table.table_width
        court = np.array([length, width])
        from_middle = np.abs(np.subtract(self.centre, [length / 2, 0.0])) + np.abs(self.spread) / 2
        if np.all(from_middle <= court / 2 - MARGIN_M):
            return None
        spread = f" with a spread of {tuple(self.spread)}" if any(self.spread) else ""
        return (
            f"the target {tuple(self.centre)}{spread} is off the far court: x must be from "
            f"{MARGIN_M} to {length - MARGIN_M:.2f} m, and y within {width / 2 - MARGIN_M:.2f} m"
        )
