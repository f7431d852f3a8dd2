"""Whether a joint sample can be believed."""

import operator

import numpy as np

from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample

IMPOSSIBLE_SPEED = 3.0
"""No joint moves this many times faster than its limit, not even when it is struck."""
CLEARLY_MOVING = 0.02
"""Above this share of its speed limit, a joint's encoder changes on every tick."""


class StateCheck:
    """Finds samples that are late, that repeat the last one, or that no motion explains."""

    def __init__(self, robot: Robot) -> None:
        self._joints = robot.joints
        limits = robot.limits
        # A continuous joint may wrap around, and a gripper may report in slow steps.
        fastest = np.where(np.isfinite(limits.upper), IMPOSSIBLE_SPEED * limits.velocity, np.inf)
        self._moving = CLEARLY_MOVING * limits.velocity
        for controller in robot.controllers.values():
            if controller.type == "position":
                stepwise = robot.indices(controller.joints)
                fastest[stepwise] = np.inf
                self._moving[stepwise] = np.inf
        self._fastest: list[float] = fastest.tolist()
        self._previous: JointSample | None = None
        self.jumped = False
        """Whether the last sample jumped, which puts those after it in doubt too."""

    def complaint(self, sample: JointSample, now: float, behind: float, ahead: float) -> str:
        """Return what is wrong, or nothing. A stamp may be `behind` or `ahead` of `now`."""
        previous = self._previous
        self._previous = sample
        self.jumped = False
        age = now - sample.time
        if age > behind:
            return f"come {1e3 * age:.0f} ms late, or the driver's clock is behind"
        if -age > ahead:
            return f"are stamped {-1e3 * age:.0f} ms from now: the driver's clock is ahead"
        if previous is None:
            return ""
        if sample.time < previous.time:
            return "have stamps that go back"
        moved = list(
            map(abs, map(operator.sub, sample.position.tolist(), previous.position.tolist()))
        )
        elapsed = max(sample.time - previous.time, TICK)
        if max(map(operator.truediv, moved, self._fastest)) > elapsed:
            self.jumped = True
            joint = int(np.argmax(moved - elapsed * np.array(self._fastest)))
            return f"jump: {self._joints[joint]} by {moved[joint]:.3g} from one to the next"
        if not any(moved) and (np.abs(sample.velocity) > self._moving).any():
            return "are stuck: they repeat the same positions at speed"
        return ""
