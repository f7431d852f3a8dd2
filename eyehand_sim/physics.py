"""The physics engine's interface, implemented with MuJoCo. `gazebo/physics.py` overrides it."""

from typing import Literal

import mujoco

EngineName = Literal["mujoco", "gazebo"]


class PhysicsEngine:
    """Steps a MuJoCo model.

    After a step, `data` holds the new joint positions and velocities, but body poses are still
    those from the start of the step.
    """

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self.model = model
        self.data = data

    def start(self) -> None:
        """Start the engine, once the simulator has tuned the model and set the initial state."""

    def step(self) -> None:
        """Simulate a millisecond, under the controls and applied forces in `data`."""
        mujoco.mj_step(self.model, self.data)

    def find_loads(self) -> None:
        """Compute the soles' contact wrenches (`cfrc_ext`) and the joints' loads (`cfrc_int`)."""
        mujoco.mj_rnePostConstraint(self.model, self.data)

    def close(self) -> None:
        """Release the engine's resources."""
