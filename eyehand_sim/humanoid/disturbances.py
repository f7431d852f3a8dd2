"""External disturbances for the balance tests: a push, and a hoist that lifts the robot."""

from dataclasses import dataclass
from typing import Annotated

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.settings import within
from eyehand_sim.ball import Z, cross

HOIST_HEIGHT_M = 0.03
# The hoist takes up the weight in the first half of this time, and lifts in the second.
HOIST_TIME_S = 1.0
# The natural frequency of its critically damped springs.
HOIST_FREQUENCY_RAD_S = 15.0


@dataclass(frozen=True)
class Push:
    """A horizontal force on the trunk, which rises, holds and falls again."""

    force: Annotated[float, within(-5000, 5000, "N")] = 3.0
    """The force while it holds."""
    ramp: Annotated[float, within(0, 120, "s")] = 0.0
    """The time over which it rises, and falls; 0 is a step."""
    hold: Annotated[float, within(0.001, 3600, "s")] = 5.0
    """The time for which it holds."""
    height: Annotated[float, within(0.01, 2.5, "m")] = 0.686
    """Where it acts, above the floor at the start."""
    direction_deg: Annotated[float, within(-360, 360, "deg")] = 0.0
    """0 is forward, 90 to the left."""

    @property
    def duration(self) -> float:
        """Seconds from the start of the rise to the end of the fall."""
        return self.hold + 2 * self.ramp

    def at(self, elapsed: float) -> float:
        """Return the force, `elapsed` seconds after the start."""
        from_nearer_end = min(elapsed, self.duration - elapsed)
        if from_nearer_end < 0:
            return 0.0
        if from_nearer_end >= self.ramp:
            return self.force
        return self.force * (from_nearer_end / self.ramp)


class Pusher:
    """Applies a push at a point that is fixed on the trunk, above the trunk's origin."""

    def __init__(self, push: Push, data: mujoco.MjData, trunk: str) -> None:
        self._push = push
        self._trunk = data.body(trunk)
        above = np.array([0, 0, push.height - self._trunk.xpos[Z]])
        self._point = above @ self._trunk.xmat.reshape(3, 3)
        angle = np.radians(push.direction_deg)
        self._direction = np.array([np.cos(angle), np.sin(angle), 0.0])
        cross(self._point, self._direction)  # Compiles it now, and not at the push.

    def force(self, elapsed: float) -> Array:
        """Return the force in `world`, `elapsed` seconds after the push's start."""
        return self._push.at(elapsed) * self._direction

    def apply(self, elapsed: float) -> None:
        """Set the force for the coming physics steps."""
        trunk = self._trunk
        force = self.force(elapsed)
        lever = trunk.xpos + trunk.xmat.reshape(3, 3) @ self._point - trunk.xipos
        trunk.xfrc_applied = np.concatenate([force, cross(lever, force)])


@dataclass(frozen=True)
class Lift:
    """When a hoist takes the robot off the floor."""

    start: Annotated[float, within(0, 3600, "s")] = 4.0
    """The simulated time at which it begins."""
    duration: Annotated[float, within(0, 3600, "s")] = 0.0
    """The time until the robot is back on the floor; with 0 there is no lift."""


class Hoist:
    """Springs and dampers on the root link, which raise the robot and set it down again."""

    def __init__(self, lift: Lift, model: mujoco.MjModel, data: mujoco.MjData, root: str) -> None:
        self._lift = lift
        self._model = model
        self._data = data
        self._root_dofs = model.body_dofadr[model.body(root).id] + np.arange(6)
        self._home = data.qpos.copy()

    def apply(self, time: float) -> None:
        """Set the hoist's force for the next physics step."""
        model = self._model
        data = self._data
        dofs = self._root_dofs
        from_nearer_end = min(
            time - self._lift.start, self._lift.start + self._lift.duration - time
        )
        if from_nearer_end < 0:
            data.qfrc_applied[dofs] = 0.0
            self._home[:] = data.qpos
            return
        halves = 2 * from_nearer_end / HOIST_TIME_S
        engaged = np.clip(halves, 0, 1)
        raised = np.clip(halves - 1, 0, 1)
        error = np.zeros(model.nv)
        mujoco.mj_differentiatePos(model, error, 1.0, data.qpos, self._home)
        error[dofs[Z]] += HOIST_HEIGHT_M * raised
        acceleration = np.zeros(model.nv)
        acceleration[dofs] = HOIST_FREQUENCY_RAD_S * (
            HOIST_FREQUENCY_RAD_S * error[dofs] - 2 * data.qvel[dofs]
        )
        force = np.zeros(model.nv)
        mujoco.mj_mulM(model, data, force, acceleration)
        data.qfrc_applied[dofs] = engaged * (force + data.qfrc_bias)[dofs]
