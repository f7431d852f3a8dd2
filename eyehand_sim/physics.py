"""What moves a plant's state on. This is MuJoCo's; `gazebo/physics.py` has the other."""

from typing import Literal

import mujoco

EngineName = Literal["mujoco", "gazebo"]


class PhysicsEngine:
    """After a step, `data` has the new positions and velocities, and the poses of its start."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model, self.data = model, data

    def start(self) -> None:
        """Get ready, once the plant has tuned the model and set the state."""

    def step(self) -> None:
        """Simulate a millisecond, under the controls and applied forces in `data`."""
        mujoco.mj_step(self.model, self.data)

    def find_loads(self) -> None:
        """Fill in `cfrc_ext` of the soles and `cfrc_int`, at the end of a tick."""
        mujoco.mj_rnePostConstraint(self.model, self.data)

    def close(self) -> None:
        """Free what `start` took."""
