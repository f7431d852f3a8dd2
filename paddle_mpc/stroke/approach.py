"""The joints' way to a hit as the unknowns of a quadratic program, with all of the arm's limits.

The acceleration is linear between knots, and zero at the hit. Its values at the knots between are
the unknowns, as shares of the limits. Everything else is *affine* in them: an array whose last axis
holds the slope by each unknown, and then a constant.
"""

import math

import daqp
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.arm import Effects, PlayingArm
from paddle_mpc.stroke.checks import ACCELERATION, BRAKING_MARGIN_SHARE, POSITION, VELOCITY
from paddle_mpc.stroke.programs import PROBE_RAD, UNBOUNDED
from paddle_mpc.stroke.swing import BUILT_SHARE, RAMP_ACCELERATION, Swings

# The knots lie this long before the hit. They stay put, so a replan can repeat the last plan.
KNOTS_BEFORE_HIT_S = np.array([0.85, 0.66, 0.49, 0.35, 0.23, 0.13, 0.05])
# One more lies this long after the start, and none of the others is sooner than twice that.
FIRST_KNOT_S = 0.025
# A joint's range is a constraint once it is this near, and is kept with this much to spare.
NEAR_LIMIT_RAD = 0.7
LIMIT_ROOM_RAD = 0.02
# At the hit, the guard's braking time counts as this much longer: the follow-through starts softly.
SOFT_START_S = 0.06
# An obstacle is a constraint once it is this near, and is kept with this much to spare.
NEAR_OBSTACLE_M = 0.07
OBSTACLE_ROOM_M = 0.012
# The way home is kept clear at these shares of its length.
HOMEWARD_SHARES = np.array([0.0, 0.15, 0.35, 0.6])[:, None, None]
# The linearised tool speed is kept to this share of its limit.
TOOL_SPEED_SHARE = 0.93
# The linearised twist of a stroke that leans on its bound is kept to this share of it.
TWIST_SHARE = 0.92
# The lean is a constraint once it passes the first share of its bound, and is kept to the second.
NEAR_LEAN_SHARE = 0.5
LEAN_SHARE = 0.97
# Points in the integral over a driver's lag.
LAG_SAMPLES = 48
CONSTANT = -1


class AffineProgram:
    """Least squares on affine arrays, within bounds on others."""

    def __init__(self, lower: Array, upper: Array) -> None:
        """Take the bounds of the unknowns themselves."""
        self._width = len(lower) + 1
        self._costs: list[Array] = []
        self._rows: list[Array] = []
        self._lower = [lower]
        self._upper = [upper]

    def penalise(self, values: Array) -> None:
        """Add the squares of affine values to the cost."""
        self._costs.append(values.reshape(-1, self._width))

    def bound(self, values: Array, lower: Array | float, upper: Array | float) -> None:
        """Keep affine values within bounds, which broadcast against them."""
        constants = values[..., CONSTANT]
        self._rows.append(values.reshape(-1, self._width))
        self._lower.append((lower - constants).ravel())
        self._upper.append((upper - constants).ravel())

    def bound_unknown(self, index: int, lower: float, upper: float) -> None:
        """Give one of the unknowns other bounds."""
        self._lower[0][index] = lower
        self._upper[0][index] = upper

    def solve(self) -> Array | None:
        """Return the unknowns and a 1, by which affine arrays are multiplied; None if none fit."""
        costs = np.concatenate(self._costs)
        products = costs.T @ costs
        solution, _, status, _ = daqp.solve(
            np.ascontiguousarray(products[:CONSTANT, :CONSTANT]),
            products[:CONSTANT, CONSTANT].copy(),
            np.ascontiguousarray(np.concatenate(self._rows)[:, :CONSTANT]),
            np.minimum(np.concatenate(self._upper), UNBOUNDED),
            np.maximum(np.concatenate(self._lower), -UNBOUNDED),
        )
        return np.append(solution, 1.0) if status > 0 else None


class Approach:
    """From `state` at `start` to a hit at `time`. `others` more unknowns follow its own.

    Ranges are kept at so many `instants` of each span, and the clearance at two or more.
    """

    def __init__(
        self,
        arm: PlayingArm,
        swings: Swings,
        start: float,
        state: Array,
        time: float,
        others: int,
        instants: int = 1,
    ) -> None:
        self._arm = arm
        self._swings = swings
        self._instants = instants
        fixed = time - KNOTS_BEFORE_HIT_S
        later = fixed[fixed > start + 2 * FIRST_KNOT_S]
        first = start + min(FIRST_KNOT_S, (time - start) / 2)
        self.times = np.concatenate([[start, first], later, [time]])
        self.spans = self.times[1:] - self.times[:-1]
        joints = state.shape[1]
        free = len(self.times) - 2
        self.size = free * joints
        """How many unknowns are the approach's own."""
        self._basis = _basis(self.spans)
        self._inputs = np.zeros((len(state) + free, joints, self.size + others + 1))
        self._inputs[: len(state), :, CONSTANT] = state
        unknowns = np.arange(self.size).reshape(free, joints)
        self._inputs[len(state) + unknowns // joints, unknowns % joints, unknowns] = (
            swings.top_acceleration
        )
        self.knots = self._affine(self._basis)
        """Affine, and shaped (knot, derivative, joint, unknown)."""

    def at_hit(self, lag: float, trailing: Array | None) -> Array:
        """Return the affine position and velocity at the hit, behind a first-order lag."""
        hit: Array = self.knots[-1, :ACCELERATION].copy()
        if not lag or trailing is None:
            return hit
        # The distance trailed is the integral of the speed, weighted by how little it has faded.
        faded = math.exp(-self.spans.sum() / lag)
        weights = faded + (1 - faded) * (np.arange(LAG_SAMPLES) + 0.5) / LAG_SAMPLES
        speeds = Spline(self.times, self._basis).sample(self.times[-1] + lag * np.log(weights))
        behind = self._affine(lag * (1 - faded) * speeds[:, VELOCITY].mean(axis=0))
        behind[:, CONSTANT] += faded * trailing
        return np.array([hit[POSITION] - behind, behind / lag])

    def keep_limits(self, program: AffineProgram, guess: Spline, effects: Effects) -> None:
        """Add the limits of the joints, the tool and the balance. `guess` is about the motion."""
        swings = self._swings
        knots = self.knots[1:]
        # A B-spline stays within its control points, and these are the velocity's.
        half_spans = np.append(self.spans[1:], 0.0)[:, None, None] / 2
        control_points = knots[:, VELOCITY] + half_spans * knots[:, ACCELERATION]
        program.bound(control_points[:-1], -swings.top_speed, swings.top_speed)
        self._keep_ranges(program, guess)
        self._keep_efforts(program, effects)
        limited = np.isfinite(swings.top_jerk)
        if limited.any():
            jerks = np.diff(self.knots[:, ACCELERATION], axis=0) / self.spans[:, None, None]
            program.bound(jerks[:, limited], -swings.top_jerk[limited], swings.top_jerk[limited])
        if math.isfinite(self._arm.extra.tool_speed):
            _, slopes = self._arm.tool_speeds(guess.sample(np.minimum(self.times[1:], guess.end)))
            speeds = np.einsum("kj,kju->ku", slopes, knots[:, VELOCITY])
            program.bound(speeds, -math.inf, TOOL_SPEED_SHARE * self._arm.extra.tool_speed)

    def keep_twist(self, program: AffineProgram, guess: Spline, effects: Effects) -> None:
        """Keep the twist within its bound after the hit too, for a stroke that leans on it.

        The follow-through takes the arm's angular momentum out again. It is cut short if a joint
        would reach its limit, so each must have room for as long as that takes.
        """
        swings = self._swings
        limits = self._arm.limits
        most = TWIST_SHARE * swings.settings.twist
        _, _, twisting = effects.tilting
        program.bound(twisting @ self.knots[1:-1, ACCELERATION], -most, most)
        positions, speeds, _ = self.knots[-1]
        most_momentum = most * swings.settings.follow_through / RAMP_ACCELERATION
        program.bound((twisting @ speeds)[None], -most_momentum, most_momentum)
        _, expected_speeds, _ = guess.at(min(self.times[-1], guess.end))
        braking = RAMP_ACCELERATION * min(abs(twisting @ expected_speeds), most_momentum) / most
        program.bound(positions + braking * speeds, limits.lower, limits.upper)

    def keep_lean(self, program: AffineProgram, guess: Spline, bounds: Array) -> None:
        """Bound the lean at the hit, and at the end of the follow-through."""
        expected = guess.at(min(self.times[-1], guess.end))
        expected[ACCELERATION] = 0.0
        positions, speeds, _ = self.knots[-1]
        for coasting in (0.0, self._swings.time_to_rest(expected) / 2):
            about = expected[POSITION] + coasting * expected[VELOCITY]
            lean, slopes = self._arm.lean(about)
            share = math.hypot(*lean / bounds)
            if share > NEAR_LEAN_SHARE:
                gradient = (lean / bounds**2 / share) @ slopes
                most = LEAN_SHARE - share + gradient @ about
                program.bound((gradient @ (positions + coasting * speeds))[None], -math.inf, most)

    def keep_clear(
        self, program: AffineProgram, guess: Spline, root_to_world: Array, intrusion: Array
    ) -> None:
        """Keep clear on the way to the hit, wherever braking would end, and on the way home.

        Each may intrude by the affine `intrusion`, in m.
        """
        arm = self._arm
        times = self._spread(max(self._instants, 2))
        states = self._affine(Spline(self.times, self._basis).sample(times)[:, :ACCELERATION])
        # What the states are now thought to be rides along as one more column.
        expected = guess.sample(np.minimum(times, guess.end))
        expected[-1, ACCELERATION] = 0.0
        states = np.concatenate([states, expected[:, :ACCELERATION, :, None]], axis=-1)
        positions = states[:, POSITION]
        speeds = states[:, VELOCITY]

        braking = arm.stopping_times(expected[:, VELOCITY])[..., None]
        stops = np.concatenate(positions + speeds * braking / 2)
        follow_through = self._swings.time_to_rest(expected[-1]) * speeds[-1] / 2
        rest = positions[-1] + follow_through
        home = np.zeros_like(rest)
        home[:, CONSTANT - 1 :] = arm.chain.home[:, None]
        onward = [rest - follow_through / 2, *(rest + HOMEWARD_SHARES * (home - rest))]
        planned = np.concatenate([positions, onward])

        allowed = BRAKING_MARGIN_SHARE * arm.clearance.margin
        for postures, to_itself, room in ((planned, True, 0.0), (stops, False, allowed)):
            gaps = self._gaps(postures, root_to_world, to_itself=to_itself)
            program.bound(gaps + intrusion, OBSTACLE_ROOM_M - room, math.inf)

    def _gaps(self, postures: Array, root_to_world: Array, *, to_itself: bool) -> Array:
        """Return the narrow gaps of affine postures, linearised about their extra, last column."""
        clearance = self._arm.clearance
        gaps = clearance.gaps(postures[..., -1], root_to_world, to_itself=to_itself)
        near = (gaps.min(axis=1) < NEAR_OBSTACLE_M).nonzero()[0]
        if not len(near):
            return np.zeros((0, postures.shape[-1] - 1))
        about = postures[near, :, -1]
        joints = about.shape[1]
        probes = (about[:, None] + PROBE_RAD * np.eye(joints)).reshape(-1, joints)
        # The two nearest spheres of each posture, since a link can lie along an obstacle.
        rows = np.arange(len(near))[:, None]
        spheres = gaps[near].argpartition(1, axis=1)[:, :2]
        nearest = gaps[near][rows, spheres]
        only = np.zeros((len(near), gaps.shape[1]), dtype=bool)
        only[rows, spheres] = True
        only = only.repeat(joints, axis=0)
        probed = clearance.gaps(probes, root_to_world, to_itself=to_itself, only=only)
        probed = probed.reshape(len(near), joints, gaps.shape[1])[rows, :, spheres]
        slopes = (probed - nearest[..., None]) / PROBE_RAD
        moved = postures[near, :, :-1]
        moved[..., CONSTANT] -= about
        linearised = slopes @ moved
        linearised[..., CONSTANT] += nearest
        # What cannot move away, as a shoulder over its post, is left out.
        return linearised[slopes.any(axis=2) & (nearest < NEAR_OBSTACLE_M)]

    def _spread(self, instants: int) -> Array:
        """Return so many times in each span after the first, of which the last is its end."""
        before = np.arange(instants)[::-1] / instants
        return (self.times[2:, None] - self.spans[1:, None] * before).ravel()

    def _keep_ranges(self, program: AffineProgram, guess: Spline) -> None:
        """Keep each joint where the guard could still stop it within its range."""
        limits = self._arm.limits
        per_radian = self._arm.chain.per_radian
        times = np.append(self.times[1], self._spread(self._instants))
        states = guess.sample(np.minimum(times, guess.end))
        horizons = np.full((len(times), 1), self._swings.braking_time)
        horizons[-1] += SOFT_START_S
        expected = states[:, POSITION] + horizons * states[:, VELOCITY]
        room = np.minimum(expected - limits.lower, limits.upper - expected)
        instant, joint = np.nonzero(room < NEAR_LIMIT_RAD * per_radian)
        basis = Spline(self.times, self._basis).sample(times)
        coasted = self._affine(basis[:, POSITION] + horizons * basis[:, VELOCITY])[instant, joint]
        spare = LIMIT_ROOM_RAD * per_radian[joint]
        program.bound(coasted, limits.lower[joint] + spare, limits.upper[joint] - spare)

    def _keep_efforts(self, program: AffineProgram, effects: Effects) -> None:
        """Bound those torques and moments that the acceleration limits alone do not."""
        settings = self._swings.settings
        maps = np.concatenate([effects.inertia, effects.tilting])
        at_rest = np.concatenate([effects.gravity, np.zeros(3)])
        moments = [settings.zmp_shift, settings.zmp_shift, settings.twist]
        most = BUILT_SHARE**4 * np.append(settings.effort_share * self._arm.limits.effort, moments)
        binding = np.abs(maps) @ self._swings.top_acceleration + np.abs(at_rest) > most
        if binding.any():
            values = maps[binding] @ self.knots[1:-1, ACCELERATION]
            program.bound(values, (-most - at_rest)[binding], (most - at_rest)[binding])

    def _affine(self, basis: Array) -> Array:
        values = basis @ self._inputs.reshape(len(self._inputs), -1)
        return values.reshape(*basis.shape[:-1], *self._inputs.shape[1:])


@njit("(f8[::1],)", cache=True)
def _basis(spans: Array) -> Array:
    """Return how the knots' states depend on the first state and on the accelerations between."""
    basis = np.zeros((len(spans) + 1, 3, len(spans) + 2))
    for derivative in range(3):
        basis[0, derivative, derivative] = 1.0
    for knot in range(1, len(spans)):
        basis[knot, ACCELERATION, ACCELERATION + knot] = 1.0
    for knot, span in enumerate(spans):
        for column in range(basis.shape[2]):
            position, velocity, before = basis[knot, :, column]
            after = basis[knot + 1, ACCELERATION, column]
            travel = span * velocity + span**2 * (2 * before + after) / 6
            basis[knot + 1, POSITION, column] = position + travel
            basis[knot + 1, VELOCITY, column] = velocity + span * (before + after) / 2
    return basis
