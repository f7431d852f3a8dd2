"""Judging a walk from the true state."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

from eyehand_core.humanoid import FORCE_Z, LEFT, RIGHT, Feet
from eyehand_sim.ball import X, Y
from eyehand_sim.humanoid.truth import AIRBORNE_SHARE, Truth

# A foot has made a step if it rose by this many sole lengths while it bore no load.
LEAST_LIFT = 0.04


@dataclass
class _FootContact:
    """When and at what height a foot last bore load, and whether it has been lifted since."""

    time: float = 0.0
    height: float = math.inf
    lifted: bool = False


class _Sole(NamedTuple):
    """A sole's centre and axes from above, as x + iy."""

    centre: complex
    forward: complex
    left: complex

    @classmethod
    def of(cls, position: list[float], rotation: list[list[float]]) -> "_Sole":
        forward, left, _ = map(complex, rotation[X], rotation[Y])
        return cls(complex(position[X], position[Y]), forward, left)


class WalkReferee:
    """Counts steps and falls. `goal` is x, y (m) and yaw (rad) from the start pose, or None."""

    def __init__(self, goal: tuple[float, float, float] | None, feet: Feet, weight: float) -> None:
        self._goal = goal
        self._least_load = AIRBORNE_SHARE * weight
        self._size = feet.size
        self._soles: list[_Sole] = []
        self._start: tuple[complex, complex] | None = None
        self._least_lift = LEAST_LIFT * feet.size[0]
        self._contacts = [_FootContact(), _FootContact()]
        self.first_lift = math.inf
        """When the foot of the first step left the floor; known once it has landed."""
        self._last_landing = -math.inf
        self.falls = 0
        self.steps = 0
        self.point = 0j
        """x + iy midway between the soles, in the frame of the start pose."""
        self.yaw = 0.0
        self._largest_turn = 0.0

    @property
    def feet_overlap(self) -> bool:
        """Whether the soles overlapped from above, when last judged."""
        return bool(self._soles) and _overlap(self._soles, self._size)

    def judge(self, time: float, truth: Truth, *, down: bool) -> None:
        """Take in one tick. Nothing counts after a fall."""
        self.falls |= down
        if self.falls:
            return
        positions = truth.sole_positions.tolist()
        soles = [
            _Sole.of(*pose) for pose in zip(positions, truth.sole_rotations.tolist(), strict=True)
        ]
        point = (soles[LEFT].centre + soles[RIGHT].centre) / 2
        forward = soles[LEFT].forward + soles[RIGHT].forward
        if self._start is None:
            self._start = point, forward / abs(forward)
        origin, ahead = self._start
        self.point = (point - origin) / ahead
        self.yaw = cmath.phase(forward / ahead)
        turn = cmath.phase(cmath.rect(1.0, truth.pelvis_yaw) / ahead)
        self._largest_turn = max(self._largest_turn, abs(turn))
        self._soles = soles
        loads = truth.wrenches[:, FORCE_Z].tolist()
        for contact, load, (_, _, height) in zip(self._contacts, loads, positions, strict=True):
            if load > self._least_load:
                self._bear_load(contact, time, height)
            elif height - contact.height > self._least_lift:
                contact.lifted = True

    def _bear_load(self, contact: _FootContact, time: float, height: float) -> None:
        if contact.lifted:
            self.steps += 1
            self.first_lift = min(self.first_lift, contact.time)
            self._last_landing = time
        contact.time = time
        contact.height = height
        contact.lifted = False

    def violation(self) -> str | None:
        """Say so if the soles of a robot that has not fallen overlap."""
        return "the feet collide" if self.feet_overlap and not self.falls else None

    def result(self) -> dict[str, float | None]:
        """Return the figures under their public names. Without a goal, speed is from the start."""
        gained = abs(self.point)
        error = None
        turn = None
        if self._goal:
            x, y, yaw = self._goal
            error = abs(self.point - complex(x, y))
            turn = abs(math.degrees(math.remainder(self.yaw - yaw, math.tau)))
            gained = math.hypot(x, y) - error
        return {
            "falls": int(self.falls),
            "steps": self.steps,
            "goal_error_m": error,
            "goal_error_deg": turn,
            "speed_m_s": gained / (self._last_landing - self.first_lift) if self.steps else None,
            "turn_peak_deg": math.degrees(self._largest_turn),
        }


def _overlap(soles: list[_Sole], size: tuple[float, float]) -> bool:
    """Return whether the soles overlap from above, by the separating axis test."""
    length, width = size
    apart = soles[LEFT].centre - soles[RIGHT].centre
    for axis in (soles[LEFT].left, soles[RIGHT].left, soles[LEFT].forward, soles[RIGHT].forward):
        extent = sum(
            length * _reach(sole.forward, axis) + width * _reach(sole.left, axis) for sole in soles
        )
        if not _reach(apart, axis) < extent / 2:
            return False
    return True


def _reach(vector: complex, axis: complex) -> float:
    """Return the size of the dot product."""
    return abs((vector * axis.conjugate()).real)
