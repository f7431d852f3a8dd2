"""Which incoming shots can be played, and why a shots file may have none."""

from collections import Counter
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_sim.ball import POSITION, VELOCITY, VX, X, Z
from eyehand_sim.table_tennis.court import HEIGHT, LENGTH, Court
from eyehand_sim.table_tennis.rules import FAR, foresee

# A common mistake is named if mending it makes most of the file's first rows playable.
TRIED_ROWS = 50
FOOT_M = 0.3048
KM_PER_H_M_S = 1 / 3.6
CONVENTION = (
    "rows are in m, m/s and rad/s, with the origin on the floor under the table's centre, z up, "
    "and shots flying toward -x"
)


class BadStart(StrEnum):
    """Why a shot is skipped, where its first state says more than its `HitterFault` would."""

    ON_OUR_SIDE = "starts on the robot's side of the net"
    FLIES_AWAY = "flies away from the robot"
    BELOW_THE_TABLE = "starts below the table's top"


def skip_reason(table: Court, ball: Array, *, serve: bool) -> str:
    """Return why a shot would be a fault with no robot there; an empty text if it is playable."""
    if ball[X] <= 0:
        return BadStart.ON_OUR_SIDE.value
    fault = foresee(table, ball, FAR, serve=serve, clean=False).fault
    if fault and ball[VX] >= 0:
        return BadStart.FLIES_AWAY.value
    if fault and ball[Z] < HEIGHT:
        return BadStart.BELOW_THE_TABLE.value
    return str(fault)


def require_playable(table: Court, shots: Array, path: Path, *, serves: bool) -> None:
    """Raise `InputError`, with the reasons and the likely mistake, if no shot can be played."""
    reasons: Counter[str] = Counter()
    for shot in shots:
        reason = skip_reason(table, shot, serve=serves)
        if not reason:
            return
        reasons[reason] += 1
    counts = ", ".join(f"{reason}: {count}" for reason, count in reasons.most_common())
    mistake = _likely_mistake(table, shots[:TRIED_ROWS], serves=serves)
    advice = f"{mistake}; {CONVENTION}" if mistake else CONVENTION
    raise InputError(f"{path}: no row is a playable shot ({counts}); {advice}")


def _likely_mistake(table: Court, shots: Array, *, serves: bool) -> str:
    def playable(mended: Array, *, serve: bool = serves) -> int:
        return sum(not skip_reason(table, shot, serve=serve) for shot in mended)

    counts = {mistake: playable(mend(shots)) for mistake, mend in _MISTAKES.items()}
    other_kind = "they seem not to be serves" if serves else "they seem to be serves: add --serves"
    counts[other_kind] = playable(shots, serve=not serves)
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > len(shots) / 2 else ""


def _shifted(axis: int, distance: float) -> Callable[[Array], Array]:
    return lambda shots: shots + distance * np.eye(shots.shape[1])[axis]


def _scaled(factor: float, *parts: slice) -> Callable[[Array], Array]:
    def mend(shots: Array) -> Array:
        mended = shots.copy()
        for part in parts:
            mended[:, part] *= factor
        return mended

    return mend


def _rotated(*rows: tuple[int, int, int]) -> Callable[[Array], Array]:
    """Return what multiplies the position, the velocity and the spin by a matrix."""
    return lambda shots: (shots.reshape(-1, 3, 3) @ np.transpose(rows)).reshape(shots.shape)


# Each mistake, and what mends it.
_MISTAKES = {
    "z seems to count from the table's top": _shifted(Z, HEIGHT),
    "x seems to count from the robot's end of the table": _shifted(X, -LENGTH / 2),
    "they seem to be in feet": _scaled(FOOT_M, POSITION, VELOCITY),
    "the velocities seem to be in km/h": _scaled(KM_PER_H_M_S, VELOCITY),
    "they seem to fly toward +x": _rotated((-1, 0, 0), (0, -1, 0), (0, 0, 1)),
    "y seems to point up": _rotated((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "z seems to point down": _rotated((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "they seem to fly toward -y": _rotated((0, 1, 0), (-1, 0, 0), (0, 0, 1)),
    "they seem to fly toward +y": _rotated((0, -1, 0), (1, 0, 0), (0, 0, 1)),
}
