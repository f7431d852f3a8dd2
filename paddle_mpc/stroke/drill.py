"""What is asked of a shot, lists of such shots, and their files."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np

from eyehand_core.errors import InputError
from eyehand_core.settings import parse, read_yaml_document, within
from paddle_mpc.stroke.targets import Targets

MOST_SHOTS = 1000
# A shot is as asked within this distance, this share of its pace, and this much of each spin.
PLACE_TOLERANCE_M = 0.05
PACE_TOLERANCE_SHARE = 0.05
SPIN_TOLERANCE_RAD_S = 10.0

_Spin = Annotated[float, within(-1000.0, 1000.0, "rad/s")]


@dataclass(frozen=True)
class ShotSpec:
    """A shot by its place, pace and spin, as in `ShotRequest`."""

    target: tuple[float, float] = (0.8, 0.0)
    """Where it lands on the far court: x and y in `world`."""
    pace: Annotated[float, within(0.0, 20.0, "m/s")] = 0.0
    """Its mean speed over the table. Zero leaves that to the planner."""
    topspin: _Spin = 0.0
    """As it leaves the paddle. Backspin is negative."""
    sidespin: _Spin = 0.0
    """Positive curves it to the hitter's left."""
    serve: bool = False
    id: Annotated[int, within(0, 2**32 - 1)] = 0
    """The number by which results name it."""

    @property
    def spin(self) -> tuple[float, float] | None:
        """The topspin and the sidespin; None for a flat hit, which keeps what spin that gives."""
        return (self.topspin, self.sidespin) if self.topspin or self.sidespin else None

    def shortfall(self, played: "ShotSpec") -> str:
        """Say how another shot differs from what this one asks, or nothing if it does not."""
        parts = []
        apart = math.dist(self.target, played.target)
        if apart > PLACE_TOLERANCE_M:
            parts.append(f"{apart:.2f} m from the target")
        if self.pace and abs(played.pace - self.pace) > PACE_TOLERANCE_SHARE * self.pace:
            parts.append(f"a pace of {played.pace:.1f} m/s for {self.pace:g}")
        for name in ("topspin", "sidespin") if self.spin else ():
            asked = getattr(self, name)
            given = getattr(played, name)
            if abs(given - asked) > SPIN_TOLERANCE_RAD_S:
                parts.append(f"a {name} of {given:.0f} rad/s for {asked:g}")
        return ", ".join(parts)


class ShotSequence:
    """Shots in turn, over and over. A return's target is drawn from a rectangle of `spread`."""

    def __init__(self, shots: Sequence[ShotSpec], spread: Sequence[float] = (0.0, 0.0)) -> None:
        self._shots = shots
        self._spread = spread
        self._turn = 0
        self._extra_serve: ShotSpec | None = None

    @property
    def upcoming(self) -> ShotSpec:
        """What the next ball is for."""
        return self._extra_serve or self._shots[self._turn % len(self._shots)]

    def choose(self, shot: ShotSpec) -> None:
        """Play a serve once, unless one is due already, or a return from now on."""
        if shot.serve:
            self._extra_serve = self._extra_serve or shot
        else:
            self._shots = [shot]
            self._spread = (0.0, 0.0)

    def advance(self) -> None:
        """Go on to the next shot."""
        if self._extra_serve:
            self._extra_serve = None
        else:
            self._turn += 1

    def take_return(self, random: np.random.Generator) -> ShotSpec:
        """Return the upcoming shot with its target drawn, and go on to the next."""
        shot = self.upcoming
        self.advance()
        x, y = Targets(shot.target, self._spread).draw(random).tolist()
        return replace(shot, target=(x, y))


def read_drill(path: Path) -> list[ShotSpec]:
    """Read a YAML list of shots, and number them from 1."""
    entries = read_yaml_document(path)
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path}: expected a list of shots, such as `- {{target: [0.8, 0.3]}}`")
    if len(entries) > MOST_SHOTS:
        raise InputError(f"{path}: {len(entries)} shots, and the limit is {MOST_SHOTS}")
    return [
        replace(parse(ShotSpec, entry, f"{path}, shot {number}"), id=number)
        for number, entry in enumerate(entries, start=1)
    ]
