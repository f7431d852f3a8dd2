"""Joint motion through a hit and back home.

A *state* is the joints' position, velocity and acceleration, shaped (3, joint).
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import in_place
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import VECTOR_TYPE, Spline
from paddle_mpc.stroke.arm import PlayingArm
from paddle_mpc.stroke.checks import ACCELERATION, POSITION, VELOCITY, MotionChecks
from paddle_mpc.stroke.flight import Placement
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.settings import SwingSettings

# A quintic from rest to rest peaks at this multiple of its mean speed.
PEAK_OVER_MEAN = 1.875
# The way home takes at least this many times what the speed limits would allow.
HOMING_TIME_FACTOR = 1.5
# Its acceleration and its jerk peak at these multiples of the distance over powers of the time.
QUINTIC_ACCELERATION = 5.78
QUINTIC_JERK = 60.0
# The same for a quartic between a steady speed and rest, over the speed.
RAMP_ACCELERATION = 1.5
RAMP_JERK = 6.0
# If a quintic home would take more than this many times `recovery`, the arm cruises instead.
LONGEST_GENTLE_RECOVERY = 1.25
# The way home moves the ZMP by no more than this share of `zmp_shift`. It starts where the body
# leans most, and a trunk or an arm that swings back from there pushes the ZMP further the same way.
HOMING_ZMP_SHARE = 0.4
# That is judged over so many equal spans of it.
HOMING_SPANS = 7
_HOMING_INSTANTS = np.linspace(0.0, 1.0, HOMING_SPANS + 1)
# A way home that takes longer than this at the allowed speeds is refused.
LONGEST_WAY_HOME_S = 20.0
# Motions are built to this share of what the checks allow.
BUILT_SHARE = 0.995


class Swings(MotionChecks):
    """Builds checked motions that start from a given state, so that a replan never jumps."""

    def __init__(self, arm: PlayingArm, settings: SwingSettings) -> None:
        super().__init__(arm, settings)
        self.top_speed = BUILT_SHARE * settings.speed_share * arm.limits.velocity
        self.top_acceleration = BUILT_SHARE * settings.effort_share * arm.limits.acceleration
        self.top_jerk = BUILT_SHARE * arm.extra.jerk

    def through(
        self, start: float, state: Array, time: float, hit: Array, root_to_world: Placement
    ) -> Spline | Refusal:
        """Return a checked motion from `state` at `start`, or say why there is none.

        At `time` it has the position and velocity in `hit`, and no acceleration, so that a ball
        a little early or late meets the same paddle. Then it comes to rest, and goes home.
        """
        posture, speeds = hit
        knots = np.array([state, [posture, speeds, np.zeros(len(posture))]])
        return self.completed(Spline(np.array([start, time]), knots), root_to_world)

    def completed(self, approach: Spline, root_to_world: Placement) -> Spline | Refusal:
        """Return a checked motion that goes on from the end of `approach` to rest, and home."""
        limits = self._arm.limits
        posture, speeds, _ = approach.knots[-1]
        time_to_limit = _time_to_limit(posture, speeds, limits.lower, limits.upper)
        follow_through = min(self.time_to_rest(approach.knots[-1]), max(time_to_limit, TICK))
        rest = posture + 0.5 * follow_through * speeds
        home = self._arm.chain.home
        motion = approach.then(self.straight(approach.end + follow_through, rest, home))
        return self.refusal(motion, root_to_world, posture) or motion

    def time_to_rest(self, state: Array) -> float:
        """Return how long the follow-through from a state takes."""
        longest = _time_to_rest(state, self.top_acceleration, self.top_jerk)
        return max(self.settings.follow_through, float(longest))

    def homeward(
        self, start: float, state: Array, root_to_world: Placement, leisure: float = 1.0
    ) -> Spline | Refusal:
        """Return a checked motion to rest and then home, or say why there is none.

        The way home takes `leisure` times as long as after a stroke.
        """
        position, velocity, acceleration = state
        braking = self.time_to_rest(state)
        # Where the quartic that takes this velocity and acceleration to zero ends.
        rest = position + braking * velocity / 2 + braking**2 * acceleration / 12
        times = np.abs(self._arm.chain.home - rest) / self.top_speed
        if times.max() > LONGEST_WAY_HOME_S:
            return Refusal(
                RefusalReason.SPEED_LIMIT,
                f"{self._arm.chain.joints[times.argmax()]} would take {times.max():.0f} s at the "
                f"{self.settings.speed_share:.1%} of its speed limit that swing.speed_share allows",
            )
        present = Spline(np.array([start]), state[None])
        motion = present.then(self.straight(start + braking, rest, self._arm.chain.home, leisure))
        return self.refusal(motion, root_to_world) or motion

    def straight(self, start: float, rest: Array, goal: Array, leisure: float = 1.0) -> Spline:
        """Return an unchecked motion from rest to rest: a quintic, or a cruise if that is slow."""
        bounds = self.top_speed, self.top_acceleration, self.top_jerk, self._arm.limits.velocity
        ratios = np.abs(goal - rest) / np.array(bounds)
        at_top_speed, over_acceleration, over_jerk, at_limit = ratios.max(axis=1).tolist()
        recovery = max(self.settings.recovery, self._balanced_time(rest, goal))
        gentle = max(
            recovery,
            PEAK_OVER_MEAN * max(HOMING_TIME_FACTOR * at_limit, at_top_speed),
            math.sqrt(QUINTIC_ACCELERATION * over_acceleration),
            math.cbrt(QUINTIC_JERK * over_jerk),
        )
        longest = LONGEST_GENTLE_RECOVERY * recovery
        if gentle <= longest:
            times = np.array([0.0, gentle])
            return Spline(start + leisure * times, np.array([_at_rest(rest), _at_rest(goal)]))

        # The cruising speed would cover the distance in `crossing`, and is reached in `ramp`.
        squared = RAMP_ACCELERATION * over_acceleration
        cubed = RAMP_JERK * over_jerk
        crossing = max(at_top_speed, math.sqrt(squared) + TICK, math.cbrt(cubed) + TICK)
        crossing = max(crossing, longest / 2 + TICK)
        ramp = max(squared / crossing, math.sqrt(cubed / crossing), longest - crossing)
        ramp = min(ramp, crossing - TICK)
        velocity = (goal - rest) / crossing
        ramped = velocity * ramp / 2
        knots = np.array([_at_rest(each) for each in (rest, rest + ramped, goal - ramped, goal)])
        knots[1:3, VELOCITY] = velocity / leisure
        return Spline(start + leisure * np.array([0.0, ramp, crossing, crossing + ramp]), knots)

    def _balanced_time(self, rest: Array, goal: Array) -> float:
        """Return how long a quintic between two postures must take to spare the balance."""
        in_a_second = Spline(np.array([0.0, 1.0]), np.array([_at_rest(rest), _at_rest(goal)]))
        states = in_a_second.sample(_HOMING_INSTANTS)
        tipping = self._arm.tipping(states, period=1 / HOMING_SPANS)
        return math.sqrt(tipping / (HOMING_ZMP_SHARE * self.settings.zmp_shift))


@in_place((VECTOR_TYPE.copy(ndim=2), VECTOR_TYPE, VECTOR_TYPE))
def _time_to_rest(state: Array, top_acceleration: Array, top_jerk: Array) -> float:
    longest = 0.0
    for joint, top in enumerate(top_acceleration):
        speed = abs(state[VELOCITY, joint])
        # A third of the present acceleration comes back as the quartic turns it round.
        spare = max(top - abs(state[ACCELERATION, joint]) / 3, top / 2)
        by_jerk = math.sqrt(RAMP_JERK * (speed / top_jerk[joint]))
        longest = max(longest, RAMP_ACCELERATION * (speed / spare), by_jerk)
    return longest


@in_place(4 * (VECTOR_TYPE,))
def _time_to_limit(posture: Array, speeds: Array, lower: Array, upper: Array) -> float:
    """Return how soon a joint would reach the end of its range at its present speed."""
    soonest = math.inf
    for joint, speed in enumerate(speeds):
        room = upper[joint] - posture[joint] if speed > 0 else posture[joint] - lower[joint]
        soonest = min(soonest, room / max(abs(speed), 1e-6))
    return soonest


def _at_rest(posture: Array) -> Array:
    state = np.zeros((3, len(posture)))
    state[POSITION] = posture
    return state
