"""The guard's force channel, for a robot that presents itself as three slides: x, y and z.

A force is passed on only if, after it has acted, the robot could still brake in a straight line and
stop inside the workspace. The workspace is convex, so the whole way to that stop is inside too.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.errors import InputError
from eyehand_core.guard.channel import SPEED_SHARE, Demand
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.settings import within

BRAKING_SHARE = 0.8
"""Of the force limit, on which a stop is planned. The rest covers an error in the mass."""
MARGIN = 0.008
"""Kept from the workspace's edge, in metres."""
SERVO_FREQUENCY = 22.0
"""Of the critically damped position servo, in rad/s; stable with two ticks of 10 ms delay."""
MEASURED_SHARE = 0.3
"""The weight of a measured speed, against the speed that the forces should have given."""
MOST_MISSED_TICKS = 5
ROUNDING = 1e-6


@dataclass(frozen=True)
class Workspace:
    """The profile's `workspace` section: an upright cylinder centred on the joints' zero."""

    radius: Annotated[float, within(0.05, 2.0, "m")]
    """Of the cylinder."""
    height: Annotated[float, within(0.1, 3.0, "m")]
    """Of the cylinder."""
    force: Annotated[float, within(0.5, 2000.0, "N")]
    """The largest norm of the force."""
    mass: Annotated[float, within(0.02, 50.0, "kg")]
    """What the force moves. The driver compensates its weight."""
    delay_ticks: Annotated[int, within(0, 2, "ticks")] = 1
    """From a joint state until the force computed from it acts."""

    @classmethod
    def of(cls, robot: Robot, joints: Sequence[str]) -> "Workspace":
        """Read a robot's section, and check it against the joints that it is about."""
        workspace = robot.section("workspace", cls)
        if len(joints) != 3:
            raise InputError(f"{robot.path}: forces need 3 slides, x, y and z, not {len(joints)}")
        limits = robot.limits[robot.indices(joints)]
        extent = np.array([workspace.radius, workspace.radius, 0.5 * workspace.height])
        if np.any(extent > np.minimum(limits.upper, -limits.lower)):
            raise InputError(f"{robot.path}: workspace: the cylinder passes the joints' limits")
        if workspace.force > limits.effort.min():
            raise InputError(
                f"{robot.path}: workspace.force is {workspace.force:g}, "
                f"above the joints' limit of {limits.effort.min():g}"
            )
        return workspace

    def ticks_until_force_acts(self, command_delay: float) -> int:
        """Return `delay_ticks`, unless the guard knows of a delay of several ticks."""
        ticks = round(command_delay / TICK)
        return max(ticks, self.delay_ticks) if ticks > 1 else self.delay_ticks

    def contains(self, position: Array, margin: float = 0.0) -> bool:
        """Whether a position is at least `margin` inside."""
        x, y, z = position.tolist()
        return math.hypot(x, y) <= self.radius - margin and abs(z) <= 0.5 * self.height - margin

    def nearest(self, position: Array, margin: float) -> Array:
        """Return the closest position that is `margin` inside."""
        x, y, z = position.tolist()
        radius = self.radius - margin
        top = 0.5 * self.height - margin
        scale = radius / max(math.hypot(x, y), radius)
        return np.array([scale * x, scale * y, min(max(z, -top), top)])

    def cap(self, force: Array) -> Array:
        """Shorten a force to the limit, keeping its direction."""
        size = math.hypot(*force.tolist())
        return force if size <= self.force else force * ((1.0 - ROUNDING) * self.force / size)

    def stop(self, position: Array, velocity: Array) -> Array:
        """Return where braking in a straight line ends."""
        speed = math.hypot(*velocity.tolist())
        return position + velocity * (0.5 * speed * self.mass / (BRAKING_SHARE * self.force))

    def rest_place(self, position: Array, velocity: Array) -> Array:
        """Return where to hold a moving robot: at its stop, but clear of the edge."""
        return self.nearest(self.stop(position, velocity), 2.0 * MARGIN)

    def servo(self, position_error: Array, velocity_error: Array) -> Array:
        """Return the force that removes these errors, each wanted minus actual."""
        pull = SERVO_FREQUENCY * position_error + 2.0 * velocity_error
        return self.cap(self.mass * SERVO_FREQUENCY * pull)


class EffortChannel:
    """Turns each tick's requested force into a safe one, and holds the robot still without one."""

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        self._workspace = Workspace.of(robot, joints)
        limits = robot.limits[robot.indices(joints)]
        self._top_speed = SPEED_SHARE * float(limits.velocity.min())
        self._on_the_way = deque[Array]()
        """The forces that have been sent and do not act yet, oldest first."""
        self._expected: JointSample | None = None
        self._force: Array = np.zeros(3)
        self._rest_place: Array | None = None
        self.clamped: Mask = np.zeros(3, dtype=bool)

    def step(self, sample: JointSample, demand: Demand) -> Array:
        """Return the force to send."""
        self._set_delay(self._workspace.ticks_until_force_acts(demand.command_delay))
        present = self._estimate(sample, measured=demand.measured)
        position, velocity = present
        for force in self._on_the_way:
            position, velocity = self._after_tick(position, velocity, force)
        if demand.live.all():
            self._rest_place = None
            wanted = demand.effort
        else:
            wanted = self._hold(position, velocity)
        force = self._workspace.cap(wanted)
        if not self._is_safe(*self._after_tick(position, velocity, force), demand.speed_scale):
            force = self._brake(position, velocity)
        self.clamped = force != wanted
        self._force = force
        self._expect(sample.time, *present)
        return force

    def release(self) -> Array:
        """Leave no force, since the driver keeps its last command for ever."""
        return np.zeros(3)

    def _set_delay(self, ticks: int) -> None:
        while len(self._on_the_way) < ticks:
            self._on_the_way.append(self._force)
        while len(self._on_the_way) > ticks:
            self._on_the_way.popleft()

    def _estimate(self, sample: JointSample, *, measured: bool) -> tuple[Array, Array]:
        """Return position and velocity, from what the forces should have done if not `measured`.

        A measured speed is blended with that too, or its noise would shake a held robot.
        """
        for _ in range(MOST_MISSED_TICKS):
            last = self._expected
            if last and last.time < sample.time - TICK / 2:
                self._expect(last.time, last.position, last.velocity)
        expected = self._expected
        if expected is None or expected.time < sample.time - TICK / 2:
            return sample.position, sample.velocity
        if not measured:
            return expected.position, expected.velocity
        surprise = sample.velocity - expected.velocity
        return sample.position, expected.velocity + MEASURED_SHARE * surprise

    def _expect(self, time: float, position: Array, velocity: Array) -> None:
        """Note the state a tick later. The driver keeps the last force, sent anew or not."""
        self._on_the_way.append(self._force)
        later = self._after_tick(position, velocity, self._on_the_way.popleft())
        self._expected = JointSample(time + TICK, *later)

    def _after_tick(self, position: Array, velocity: Array, force: Array) -> tuple[Array, Array]:
        gained = force * (TICK / self._workspace.mass)
        return position + TICK * (velocity + 0.5 * gained), velocity + gained

    def _is_safe(self, position: Array, velocity: Array, speed_scale: float) -> bool:
        slow_enough = math.hypot(*velocity.tolist()) <= speed_scale * self._top_speed
        stop = self._workspace.stop(position, velocity)
        return slow_enough and self._workspace.contains(stop, MARGIN)

    def _hold(self, position: Array, velocity: Array) -> Array:
        if self._rest_place is None:
            self._rest_place = self._workspace.rest_place(position, velocity)
        return self._workspace.servo(self._rest_place - position, -velocity)

    def _brake(self, position: Array, velocity: Array) -> Array:
        """Oppose the velocity with all the force while it is large; then move in from the edge."""
        inward = self._workspace.nearest(position, 2.0 * MARGIN) - position
        return self._workspace.servo(inward, -velocity)
