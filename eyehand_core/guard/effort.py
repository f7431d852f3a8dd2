"""The guard's force channel, for a robot that presents itself as three slides: x, y and z.

A force is passed on only if, after it has acted, the robot could still brake in a straight line and
stop inside the workspace. The workspace is convex, so the whole way to that stop is inside too.
"""

import math
from collections import deque
from dataclasses import dataclass
from typing import Annotated

import msgspec
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.settings import Positive

BRAKING_SHARE = 0.8
"""Of the force limit, on which a stop is planned. The rest covers an error in the mass."""
MARGIN = 0.008
"""Kept from the workspace's edge, in metres."""
SERVO_FREQUENCY = 22.0
"""Of the critically damped position servo, in rad/s; stable with two ticks of 10 ms delay."""
ROUNDING = 1e-6


@dataclass(frozen=True)
class Workspace:
    """The profile's `workspace` section: an upright cylinder centred on the joints' zero."""

    radius: Annotated[float, msgspec.Meta(ge=0.05)]
    height: Annotated[float, msgspec.Meta(ge=0.1)]
    force: Positive
    """The largest norm of the force, in newtons."""
    mass: Positive
    """What the force moves, in kg. The driver compensates its weight."""
    delay_ticks: Annotated[int, msgspec.Meta(ge=0, le=2)] = 1
    """From a joint state until the force computed from it acts."""

    def contains(self, position: Array, margin: float = 0.0) -> bool:
        """Whether a position is at least `margin` inside."""
        x, y, z = position.tolist()
        return math.hypot(x, y) <= self.radius - margin and abs(z) <= 0.5 * self.height - margin

    def nearest(self, position: Array, margin: float) -> Array:
        """Return the closest position that is `margin` inside."""
        x, y, z = position.tolist()
        radius, top = self.radius - margin, 0.5 * self.height - margin
        scale = radius / max(math.hypot(x, y), radius)
        return np.array([scale * x, scale * y, min(max(z, -top), top)])

    def cap(self, force: Array) -> Array:
        """Shorten a force to the limit, keeping its direction."""
        size, limit = math.hypot(*force.tolist()), self.force * (1.0 - ROUNDING)
        return force if size <= limit else force * (limit / size)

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
    """Turns each tick's requested force into a safe one.

    Attributes:
        intervention: Why the last force was not the one requested; empty if it was.
    """

    def __init__(self, workspace: Workspace, period: float) -> None:
        self._workspace, self._period = workspace, period
        self._on_the_way = deque([np.zeros(3)] * workspace.delay_ticks, workspace.delay_ticks)
        self._rest_place: Array | None = None
        self.intervention = ""

    def step(self, position: Array, velocity: Array, requested: Array | None) -> Array:
        """Return the force to send. With no usable request, it brings the robot to rest."""
        workspace = self._workspace
        for force in self._on_the_way:
            position, velocity = self._after_tick(position, velocity, force)
        if requested is None or not math.isfinite(sum(requested.tolist())):
            self.intervention = "" if requested is None else "the force is not finite"
            force = self._hold(position, velocity)
        else:
            self._rest_place = None
            force = workspace.cap(requested)
            self.intervention = "" if force is requested else "the force is above its limit"
        if not self._can_stop(position, velocity, force):
            self.intervention = "braking at the edge of the workspace"
            force = self._brake(position, velocity)
        self._on_the_way.append(force)
        return force

    def _after_tick(self, position: Array, velocity: Array, force: Array) -> tuple[Array, Array]:
        gained = force * (self._period / self._workspace.mass)
        return position + self._period * (velocity + 0.5 * gained), velocity + gained

    def _can_stop(self, position: Array, velocity: Array, force: Array) -> bool:
        stop = self._workspace.stop(*self._after_tick(position, velocity, force))
        return self._workspace.contains(stop, MARGIN)

    def _hold(self, position: Array, velocity: Array) -> Array:
        if self._rest_place is None:
            self._rest_place = self._workspace.rest_place(position, velocity)
        return self._workspace.servo(self._rest_place - position, -velocity)

    def _brake(self, position: Array, velocity: Array) -> Array:
        """Oppose the velocity with all the force while it is large; then move in from the edge."""
        inward = self._workspace.nearest(position, 2.0 * MARGIN) - position
        return self._workspace.servo(inward, -velocity)
