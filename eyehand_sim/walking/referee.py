"""Judging a walk from the true state."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

from eyehand_core.humanoid import FORCE_Z, LEFT, RIGHT, Feet
from eyehand_sim.ball import X, Y, Z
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
        self._truth: Truth | None = None
        """The last that was judged."""
        self._least_lift = LEAST_LIFT * feet.size[0]
        self._contacts = [_FootContact(), _FootContact()]
        self.first_lift = math.inf
        """When the foot of the first step left the floor; known once it has landed."""
        self._last_landing = -math.inf
        self.falls = 0
        self.steps = 0
        self._start = 0j, 1 + 0j
        """The soles' first midpoint, and the unit vector of their heading."""
        self._largest_turn = 0.0

    @property
    def feet_overlap(self) -> bool:
        """Whether the soles overlapped from above, when last judged."""
        return self._truth is not None and _overlap(_soles_of(self._truth), self._size)

    @property
    def point(self) -> complex:
        """The point x + iy midway between the soles, in the frame of the start pose."""
        origin, ahead = self._start
        return (_midpoint(self._truth) - origin) / ahead if self._truth else 0j

    @property
    def yaw(self) -> float:
        """The soles' heading in that frame."""
        _, ahead = self._start
        return cmath.phase(_forward(self._truth) / ahead) if self._truth else 0.0

    def judge(self, time: float, truth: Truth, *, down: bool) -> None:
        """Take in one tick. Nothing counts after a fall."""
        self.falls |= down
        if self.falls:
            return
        if self._truth is None:
            self._start = _midpoint(truth), _forward(truth) / abs(_forward(truth))
        self._truth = truth
        _, ahead = self._start
        turn = cmath.phase(cmath.rect(1.0, truth.pelvis_yaw) / ahead)
        self._largest_turn = max(self._largest_turn, abs(turn))
        for foot, contact in enumerate(self._contacts):
            load = truth.wrenches.item(foot, FORCE_Z)
            height = truth.sole_positions.item(foot, Z)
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


def _soles_of(truth: Truth) -> list[_Sole]:
    return list(map(_Sole.of, truth.sole_positions.tolist(), truth.sole_rotations.tolist()))


def _midpoint(truth: Truth) -> complex:
    left, right = _soles_of(truth)
    return (left.centre + right.centre) / 2


def _forward(truth: Truth) -> complex:
    """Return the sum of the soles' forward axes."""
    left, right = _soles_of(truth)
    return left.forward + right.forward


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
