"""Judging a player's feet: its steps, what its legs touch, and how near to its stance it ends."""

import cmath
import math

from eyehand_core.arrays import Array
from eyehand_core.humanoid import Feet
from eyehand_sim.ball import X
from eyehand_sim.humanoid.truth import Truth, TruthReader
from eyehand_sim.walking.referee import WalkReferee

NO_FEET = {"steps": None, "stance_error_m": None, "stance_error_deg": None}


class FootworkReferee:
    """`stance_to_scene` is the pose at which the profile means the robot to stand."""

    def __init__(self, witness: TruthReader, feet: Feet, stance_to_scene: Array) -> None:
        self._witness = witness
        self._footfalls = WalkReferee(None, feet, witness.weight)
        self._stance_to_scene = stance_to_scene
        self._truth = witness.observe()

    def judge(self, time: float, truth: Truth, *, down: bool) -> None:
        """Take in one tick."""
        self._footfalls.judge(time, truth, down=down)
        self._truth = truth

    def violation(self) -> str | None:
        """Name what the legs touch, the floor apart."""
        return self._footfalls.violation() or self._witness.leg_contact()

    def result(self) -> dict[str, float]:
        """Return the figures under their public names."""
        witness = self._witness
        middle = witness.origin + witness.axes @ self._truth.sole_positions.mean(axis=0)
        forward = witness.axes @ self._truth.sole_rotations[:, :, X].sum(axis=0)
        x, y, _ = forward @ self._stance_to_scene[:3, :3]
        return {
            "steps": self._footfalls.steps,
            "stance_error_m": math.dist(middle[:2], self._stance_to_scene[:2, 3]),
            "stance_error_deg": abs(math.degrees(cmath.phase(complex(x, y)))),
        }
