"""What the balance tests do to a robot from outside."""

from dataclasses import dataclass

import mujoco
import numpy as np

from eyehand_core.settings import NonNegative, Positive
from eyehand_sim.ball import cross

HOIST_HEIGHT, HOIST_TIME = 0.03, 1.0
HOIST_FREQUENCY = 15.0  # rad/s


@dataclass(frozen=True)
class Push:
    """A level force on the trunk, which rises, holds and falls again."""

    force: float = 3.0
    """N."""
    ramp: NonNegative = 0.0
    """Seconds over which it rises and falls; 0 is a step."""
    hold: Positive = 5.0
    height: Positive = 0.686
    """Above the floor at the start, m."""
    direction_deg: float = 0.0
    """0 is forward, 90 to the left."""

    @property
    def duration(self) -> float:
        """From the start of the rise to the end of the fall."""
        return self.hold + 2 * self.ramp

    def at(self, elapsed: float) -> float:
        """Return the force some time after the start."""
        inside = min(elapsed, self.duration - elapsed)
        return self.force * (0.0 if inside < 0 else min(inside / self.ramp, 1) if self.ramp else 1)


class Pusher:
    """Applies a push at a point that is fixed on the trunk, above the trunk's origin."""

    def __init__(self, push: Push, data: mujoco.MjData, trunk: str) -> None:
        self._push, self._trunk = push, data.body(trunk)
        above = np.array([0, 0, push.height - self._trunk.xpos[2]])
        self._point = above @ self._trunk.xmat.reshape(3, 3)
        angle = np.radians(push.direction_deg)
        self._direction = np.array([np.cos(angle), np.sin(angle), 0.0])

    def apply(self, elapsed: float) -> None:
        """Set the force for the coming physics steps."""
        trunk, force = self._trunk, self._push.at(elapsed) * self._direction
        lever = trunk.xpos + trunk.xmat.reshape(3, 3) @ self._point - trunk.xipos
        trunk.xfrc_applied = np.concatenate([force, cross(lever, force)])


@dataclass(frozen=True)
class Lift:
    """When a hoist takes the robot off the floor, and for how long; 0 is never."""

    start: NonNegative = 4.0
    duration: NonNegative = 0.0


class Hoist:
    """Springs and dampers on the root link, which raise the robot and set it down again."""

    def __init__(self, lift: Lift, model: mujoco.MjModel, data: mujoco.MjData, root: str) -> None:
        self._lift, self._model, self._data = lift, model, data
        self._free = model.body_dofadr[model.body(root).id] + np.arange(6)
        self._home = data.qpos.copy()

    def apply(self, time: float) -> None:
        """Set the hoist's force for the next physics step."""
        model, data, free = self._model, self._data, self._free
        inside = min(time - self._lift.start, self._lift.start + self._lift.duration - time)
        if inside < 0:
            data.qfrc_applied[free] = 0.0
            self._home[:] = data.qpos
            return
        grip, rise = np.clip([2 * inside / HOIST_TIME, 2 * inside / HOIST_TIME - 1], 0, 1)
        error, wanted, force = np.zeros((3, model.nv))
        mujoco.mj_differentiatePos(model, error, 1.0, data.qpos, self._home)
        error[free[2]] += HOIST_HEIGHT * rise
        wanted[free] = HOIST_FREQUENCY * (HOIST_FREQUENCY * error[free] - 2 * data.qvel[free])
        mujoco.mj_mulM(model, data, force, wanted)
        data.qfrc_applied[free] = grip * (force + data.qfrc_bias)[free]
