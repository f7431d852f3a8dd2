"""Joint motion through a hit and back home, and the checks that it must pass to be sent."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.guard.trajectory import braking_time
from eyehand_core.settings import Fraction, Positive
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.arm import PlayingArm

# A quintic from rest to rest peaks at this multiple of its mean speed.
PEAK_OVER_MEAN = 1.875
CHECKS_A_SEGMENT = 14
# A serve gets no speed from the ball, but the body is at rest when it begins.
SERVE_ALLOWANCE = 1.35


@dataclass(frozen=True)
class SwingSettings:
    """How hard a stroke may be."""

    speed_share: Fraction = 0.92
    """Of the speed that the guard allows."""
    effort_share: Fraction = 0.8
    """Of each joint's acceleration and torque limits."""
    zmp_shift: Positive = 0.22
    """The most, in metres, that a stroke would move the ZMP if the legs did nothing about it."""
    twist: Positive = 0.08
    """The same for the floor's torque about the vertical, divided by the weight."""
    follow_through: Positive = 0.22
    recovery: Positive = 0.6
    """Seconds from the hit to rest, and from there back home."""
    margin: Positive = 0.02
    """Metres to keep from the body and the table."""

    def for_serves(self) -> "SwingSettings":
        """Return these settings, with more allowed of the balance."""
        shift, twist = SERVE_ALLOWANCE * self.zmp_shift, SERVE_ALLOWANCE * self.twist
        return replace(self, zmp_shift=shift, twist=twist)


class Swings:
    """Builds motions that start from a given state, so that a replan never jumps."""

    def __init__(self, arm: PlayingArm, settings: SwingSettings) -> None:
        self._arm, self.settings = arm, settings
        self._braking_time = braking_time(arm.chain.limits)

    def through(
        self, start: float, state: Array, time: float, hit: Array, root_to_world: Array
    ) -> Spline | str:
        """Return a checked motion from `state` at `start`, or say why there is none.

        At `time` it has the position and velocity in `hit`, and no acceleration, so that a ball
        a little early or late meets the same paddle. Then it comes to rest, and goes home.
        """
        limits, (posture, speeds) = self._arm.limits, hit
        room = np.where(speeds > 0, limits.upper - posture, posture - limits.lower)
        coasting = float(np.min(room / np.maximum(np.abs(speeds), 1e-6)))
        follow = min(self.settings.follow_through, coasting)
        knots = np.zeros((4, 3, len(posture)))
        knots[0], knots[1, :2] = state, hit
        knots[2, 0], knots[3, 0] = posture + 0.5 * follow * speeds, self._arm.chain.home
        times = [start, time, time + follow, time + follow + self._time_home(knots[2, 0])]
        return self._checked(Spline(np.array(times), knots), root_to_world)

    def homeward(
        self, start: float, state: Array, root_to_world: Array, leisure: float = 1.0
    ) -> Spline | str:
        """Return a checked motion to rest and then home, or say why there is none.

        The way home takes `leisure` times as long as after a stroke.
        """
        follow = self.settings.follow_through
        knots = np.zeros((3, 3, state.shape[1]))
        knots[0], knots[2, 0] = state, self._arm.chain.home
        knots[1, 0] = state[0] + follow * state[1] / 2 + follow**2 * state[2] / 12
        times = start + np.array([0.0, follow, follow + leisure * self._time_home(knots[1, 0])])
        return self._checked(Spline(times, knots), root_to_world)

    def _checked(self, motion: Spline, root_to_world: Array) -> Spline | str:
        arm, limits, settings = self._arm, self._arm.limits, self.settings
        states = motion.sample(_instants(motion.times))
        speed, beyond = _speed_and_overrun(
            states, limits.velocity, limits.lower, limits.upper, self._braking_time
        )
        if speed > settings.speed_share:
            return "too fast for the joints"
        if beyond > 0:
            return "beyond a joint's range"
        if arm.clearance.gaps(states[:, 0], root_to_world).min() < 0:
            return "too near the body or the table"
        effects = arm.effects(motion.knots[1, 0])
        effort, moments = _effort_and_moments(
            states,
            effects.inertia,
            effects.gravity,
            effects.tilting,
            limits.effort,
            limits.acceleration,
        )
        if effort > settings.effort_share:
            return "too hard for the joints"
        if max(moments[0], moments[1]) > settings.zmp_shift or moments[2] > settings.twist:
            return "too violent for the balance"
        return motion

    def _time_home(self, posture: Array) -> float:
        slowest = np.max(np.abs(posture - self._arm.chain.home) / self._arm.limits.velocity)
        return max(self.settings.recovery, 1.5 * PEAK_OVER_MEAN * float(slowest))


@njit(cache=True)
def _instants(knot_times: Array) -> Array:
    times = np.empty((len(knot_times) - 1) * CHECKS_A_SEGMENT)
    for index in range(len(times)):
        knot, check = divmod(index, CHECKS_A_SEGMENT)
        span = knot_times[knot + 1] - knot_times[knot]
        times[index] = knot_times[knot] + span * (check + 1) / CHECKS_A_SEGMENT
    return times


@njit(cache=True)
def _speed_and_overrun(
    states: Array, top: Array, lower: Array, upper: Array, braking: float
) -> tuple[float, float]:
    """Return the largest share of a speed limit, and how far a joint would coast past its range."""
    speed = beyond = 0.0
    for i in range(len(states)):
        for joint in range(len(top)):
            coasted = states[i, 0, joint] + braking * states[i, 1, joint]
            speed = max(speed, abs(states[i, 1, joint]) / top[joint])
            beyond = max(beyond, lower[joint] - coasted, coasted - upper[joint])
    return speed, beyond


@njit(cache=True)
def _effort_and_moments(
    states: Array, inertia: Array, gravity: Array, tilting: Array, torques: Array, top: Array
) -> tuple[float, Array]:
    """Return the largest share of a torque or acceleration limit, and each largest moment."""
    effort, moments = 0.0, np.zeros(3)
    for i in range(len(states)):
        for joint in range(len(top)):
            torque = gravity[joint]
            for other in range(len(top)):
                torque += inertia[joint, other] * states[i, 2, other]
            effort = max(
                effort, abs(torque) / torques[joint], abs(states[i, 2, joint]) / top[joint]
            )
        for axis in range(3):
            moment = 0.0
            for joint in range(len(top)):
                moment += tilting[axis, joint] * states[i, 2, joint]
            moments[axis] = max(moments[axis], abs(moment))
    return effort, moments
