"""How near the shots came to what was asked of each."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple


class AskedShot(NamedTuple):
    """What the next ball is for. A `number` of zero is no shot of a drill."""

    target: tuple[float, float]
    serve: bool = False
    number: int = 0


class GoodShot(NamedTuple):
    """A ball that landed: m from its target, m/s over the table, and rad/s off the paddle."""

    error: float
    pace: float
    topspin: float
    sidespin: float


@dataclass
class ShotTally:
    """Some shots, and those of them that landed."""

    shots: int = 0
    good: list[GoodShot] = field(default_factory=list)

    def figures(self) -> dict[str, Any]:
        """Return the means over the good ones, under their public names."""
        names = ("landing_error_mean_m", "pace_mean_m_s", "spin_mean_rad_s", "sidespin_mean_rad_s")
        if not self.good:
            return dict.fromkeys(names)
        return dict(zip(names, map(fmean, zip(*self.good, strict=True)), strict=True))


class ShotScores:
    """A tally of all shots, and one for each shot of a drill."""

    def __init__(self) -> None:
        self._all = ShotTally()
        self._by_number: defaultdict[int, ShotTally] = defaultdict(ShotTally)

    def add(self, asked: AskedShot, good: GoodShot | None) -> None:
        """Count a shot, which landed if it is `good`."""
        for tally in (self._all, self._by_number[asked.number]) if asked.number else (self._all,):
            tally.shots += 1
            if good:
                tally.good.append(good)

    def result(self) -> dict[str, Any]:
        """Return the figures under their public names."""
        drill = {
            str(number): {"shots": tally.shots, "returns": len(tally.good), **tally.figures()}
            for number, tally in sorted(self._by_number.items())
        }
        return self._all.figures() | ({"drill": drill} if drill else {})
