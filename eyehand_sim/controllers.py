"""ros2_control's stock controllers: what they do with a command, and what they reject."""

from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.trajectory import Spline

# The epsilon of a 32-bit float, which is what joint_trajectory_controller compares with.
LARGEST_END_SPEED = 1.1920929e-7


class TrajectoryController:
    """joint_trajectory_controller. Like the real one, it checks neither NaN nor limits."""

    def __init__(self, joints: Sequence[str], position: Array, *, from_desired: bool) -> None:
        self.joints = list(joints)
        self._from_desired = from_desired
        self._motion = Spline.at_rest(0.0, position)

    def receive(self, now: float, joints: Sequence[str], motion: Spline, measured: Array) -> None:
        """Replace the motion from `now` on, or raise `ValueError` and carry on with the old.

        `measured` holds the joints' positions and velocities, from which the new motion starts
        unless the controller interpolates from its desired state.
        """
        knots = motion.knots
        if joints != self.joints:
            if sorted(joints) != sorted(self.joints):
                raise ValueError("its joints are not the controller's")
            knots = knots[:, :, [joints.index(joint) for joint in self.joints]]
        given = knots.shape[1]
        if given > 1 and np.abs(knots[-1, 1]).max() > LARGEST_END_SPEED:
            raise ValueError("its last point has a velocity")
        if motion.end < now:
            raise ValueError("it ends in the past")
        times, before = motion.times, self._motion
        if times[0] > now + 1e-9:
            state = before.at(now) if self._from_desired else np.vstack([measured, 0 * measured[0]])
            knots = np.concatenate([state[None, :given], knots])
            times = np.concatenate([[now], times])
        self._motion = Spline(times, knots)

    def halt(self, time: float) -> None:
        """Stay where the motion is at `time`."""
        self._motion = Spline.at_rest(time, self._motion.at(time)[0])

    def desired(self, times: Array) -> Array:
        """Return position, velocity and acceleration, shaped (time, 3, joint)."""
        return self._motion.sample(times)


class SmoothedController(TrajectoryController):
    """A trajectory controller behind a driver that passes on its position through a lag."""

    def __init__(
        self, joints: Sequence[str], position: Array, *, from_desired: bool, lag: float
    ) -> None:
        super().__init__(joints, position, from_desired=from_desired)
        self._lag, self._position = lag, position.copy()

    def desired(self, times: Array) -> Array:
        """Return the lag's output at a tick's evenly spaced steps. Each call moves it on."""
        states, step = super().desired(times), float(times[1] - times[0])
        for state in states:
            speed = (state[0] - self._position) / self._lag
            acceleration = (state[1] - speed) / self._lag
            state[:] = self._position, speed, acceleration
            self._position = self._position + step * speed + step**2 / 2 * acceleration
        return states


class ForwardController:
    """forward_command_controller. It has no timeout, and a wrong length deactivates it."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.active = True

    def receive(self, values: Array) -> None:
        """Hold new values, or raise `ValueError`."""
        if not self.active:
            raise ValueError("the controller is inactive")
        if len(values) != len(self.values):
            self.active = False
            raise ValueError(f"it has {len(values)} values, not {len(self.values)}; deactivated")
        self.values = values
