"""An arm's posture and joint speeds for a given position, facing and velocity of its tool.

A tool that is round leaves the turn about its normal free: five conditions, on six joints or
more. What freedom remains goes to the posture that costs least to reach from home.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import daqp
import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import envelope
from eyehand_core.guard.trajectory import ACCELERATION_SHARE
from eyehand_core.humanoid import GRAVITY
from eyehand_core.momentum import moments
from paddle_mpc.stroke import programs
from paddle_mpc.stroke.chain import Chain
from paddle_mpc.stroke.clearance import Clearance

# A posture keeps this far from the joint limits, for the backswing and the follow-through.
JOINT_ROOM_RAD = 0.15
# Nearer to a limit than this, or than a third of the range, a posture costs the more.
CROWDED_RAD = 0.55
# The search for the cheapest posture: how many starts, and how many steps from each.
RANDOM_STARTS = 25
STEPS_FROM_AFAR = 25
# The error allowed in the tool's velocity.
SPEED_TOLERANCE_M_S = 0.03
# The weight on the turning of the tool's normal, in s/rad.
STEADINESS = 0.25
# The weight on each joint's squared travel time: a radian at 8 rad/s costs 0.15.
TRAVEL_WEIGHT = 8.0**2 * 0.15
# The weight on the squared tilting moment that a move causes.
MOMENTUM_WEIGHT = 800.0


@dataclass(frozen=True)
class Effects:
    """Linear maps from joint accelerations, near one posture."""

    inertia: Array
    gravity: Array
    """Joint torques are `inertia @ acceleration + gravity`."""
    tilting: Array
    """The moment about the floor under the root, over the robot's weight: a shift of the ZMP."""


@dataclass(frozen=True)
class ExtraLimits:
    """What an arm keeps to beside the guard's limits. Infinite is no limit."""

    jerk: Array
    tool_speed: float = math.inf
    braking_share: float = 1.0
    """The share of the acceleration limits at which the guard stops the joints."""
    payload: float = 0.0
    """The kg at the tool that the URDF leaves out. The joints' torque limits must bear them."""


class PlayingArm:
    """Everything is in the root link's frame, whose origin is `height` above the floor.

    `mass` is that of the robot that the arm could tip over: infinite if the base is bolted.
    """

    def __init__(
        self,
        chain: Chain,
        clearance: Clearance,
        height: float,
        mass: float,
        extra: ExtraLimits | None = None,
    ) -> None:
        self.chain = chain
        self.clearance = clearance
        self.limits = envelope(chain.limits)
        self.extra = extra or ExtraLimits(np.full(len(chain.home), math.inf))
        self._floor = np.array([0.0, 0.0, -height])
        self._weight = mass * GRAVITY
        self._moving_share = pin.computeTotalMass(chain.model) / mass
        self._centre_at_home = pin.centerOfMass(chain.model, chain.data, chain.home).copy()
        self._links = chain.links(self._floor)
        [[x, y, *_]] = self._moments(chain.home[None], chain.home[None])
        self._weighted_home = complex(x, y)
        lower = self.limits.lower
        upper = self.limits.upper
        crowded = np.minimum(CROWDED_RAD * chain.per_radian, (upper - lower) / 3)
        room = JOINT_ROOM_RAD * chain.per_radian
        self._ranges = np.empty((5, len(chain.home)))
        self._ranges[programs.HOME] = chain.home
        self._ranges[programs.LOWEST] = np.minimum(lower + room, chain.home)
        self._ranges[programs.HIGHEST] = np.maximum(upper - room, chain.home)
        self._ranges[programs.ROOMY_FROM] = lower + crowded
        self._ranges[programs.ROOMY_TO] = upper - crowded
        joints = len(chain.home)
        self._probes = np.vstack([np.zeros(joints), programs.PROBE_RAD * np.eye(joints)])
        tilting = self.effects(chain.home).tilting
        travel = np.diag(TRAVEL_WEIGHT / chain.limits.velocity**2)
        self.metric: Array = travel + MOMENTUM_WEIGHT * tilting.T @ tilting
        """`dq @ metric @ dq` is the cost of a move: the time it takes and the balance it upsets."""

    def effects(self, posture: Array) -> Effects:
        """Return what accelerating the joints from this posture takes and does."""
        model = self.chain.model
        data = self.chain.data
        momentum = pin.computeCentroidalMap(model, data, posture)
        moment = momentum[3:] + pin.skew(data.com[0] - self._floor) @ momentum[:3]
        gravity = pin.computeGeneralizedGravity(model, data, posture).copy()
        inertia = pin.crba(model, data, posture).copy()
        if self.extra.payload:
            levers = self.chain.locate(posture)[1][:3]
            inertia += self.extra.payload * levers.T @ levers
            gravity -= self.extra.payload * model.gravity.linear @ levers
        return Effects(inertia, gravity, moment / self._weight)

    def lean(self, posture: Array) -> tuple[Array, Array]:
        """Return how far a posture has the robot's centre of mass from home, and its slopes.

        Both are forward and left, in m. On a bolted base they are zero.
        """
        if math.isinf(self._weight):
            return np.zeros(2), np.zeros((2, len(posture)))
        data = self.chain.data
        slopes = pin.jacobianCenterOfMass(self.chain.model, data, posture)[:2]
        shift = (data.com[0] - self._centre_at_home)[:2]
        return self._moving_share * shift, self._moving_share * slopes

    def leans(self, postures: Array) -> list[complex]:
        """Return the first of what `lean` does for each posture, as forward + i left."""
        scale = GRAVITY / self._weight
        sums = self._moments(postures, np.zeros(postures.shape))
        return [scale * (complex(x, y) - self._weighted_home) for x, y, *_ in sums]

    def tipping(self, states: Array, period: float) -> float:
        """Return the most that a motion, sampled at a period, moves the ZMP by its momentum."""
        if math.isinf(self._weight):
            return 0.0
        momenta = self._moments(states[:, 0], states[:, 1])
        tipping = [complex(roll, pitch) for *_, roll, pitch, _ in momenta]
        return (
            max(abs(after - before) for before, after in pairwise(tipping)) / period / self._weight
        )

    def _moments(self, postures: Array, speeds: Array) -> list[list[float]]:
        """Return each state's summed `mass * centre`, and its angular momentum about the floor."""
        sums: list[list[float]] = moments(*self._links, postures.copy(), speeds.copy()).tolist()
        return sums

    def tool_speeds(self, states: Array) -> tuple[Array, Array]:
        """Return the tool's speed in each state, and its slopes by the joints' speeds."""
        jacobians = np.array([self.chain.locate(posture)[1][:3] for posture in states[:, 0]])
        velocities = np.einsum("sij,sj->si", jacobians, states[:, 1])
        speeds = np.linalg.norm(velocities, axis=1)
        directions = velocities / np.maximum(speeds, 1e-9)[:, None]
        return speeds, np.einsum("si,sij->sj", directions, jacobians)

    def stopping_times(self, speeds: Array) -> Array:
        """Return how long each joint takes to stop from (state, joint) speeds, in two ways.

        A live guard brakes each joint by itself. A dead one's last command stops them together.
        """
        alone = np.abs(speeds) / (ACCELERATION_SHARE * self.limits.acceleration)
        times = np.empty((2, *alone.shape))
        times[0] = alone / self.extra.braking_share
        times[1] = alone.max(axis=1, keepdims=True)
        return times

    def posture(
        self,
        start: Array,
        point: Array,
        normal: Array,
        root_to_world: Array | None,
        steps: int,
        slack: float = 1.0,
    ) -> Array | None:
        """Return a posture with the tool at `point` and its z along `normal`, clear of obstacles.

        Each step is a quadratic program. None means that `steps` did not get there from `start`.
        If the joints or the obstacles allow no better, it may be off by `slack` tolerances.
        """
        posture = start
        for step in range(steps + 1):
            pose, jacobian = self.chain.locate(posture)
            error, tolerances_off = programs.tool_error(pose, point, normal)
            allowed = slack if step == steps else 1.0
            if step > 0 and tolerances_off < allowed:
                return posture
            if step == steps:
                break
            gaps = self.clearance.gaps(posture + self._probes, root_to_world)
            program = programs.for_posture(
                posture, pose, jacobian, error, gaps, self.metric, self._ranges
            )
            change = _solve(program)
            if change is None:
                break
            posture = posture + change
        return None

    def cheapest_posture(
        self, point: Array, normal: Array, root_to_world: Array | None
    ) -> Array | None:
        """Do as `posture` from many starts, and return the best; too slow for a control tick."""
        home = self.chain.home
        # A continuous joint's range has no ends.
        lower = np.maximum(self._ranges[programs.LOWEST], home - 2 * np.pi)
        upper = np.minimum(self._ranges[programs.HIGHEST], home + 2 * np.pi)
        anywhere = np.random.default_rng(0).uniform(lower, upper, (RANDOM_STARTS, len(home)))
        starts = (anywhere + home) / 2
        found = [self.posture(q, point, normal, root_to_world, STEPS_FROM_AFAR) for q in starts]
        return min(
            (posture for posture in found if posture is not None), key=self.cost, default=None
        )

    def cost(self, posture: Array) -> float:
        """Return the cost of reaching a posture from home."""
        away = posture - self.chain.home
        return float(away @ self.metric @ away)

    def speeds(
        self, posture: Array, velocity: Array, share: float, steadiness: float = STEADINESS
    ) -> Array | None:
        """Return the cheapest joint speeds, within `share` of the limits, that give `velocity`.

        `steadiness` is the weight on the turning of the tool's normal.
        """
        pose, jacobian = self.chain.locate(posture)
        program = programs.for_speeds(
            pose,
            jacobian,
            velocity,
            steadiness,
            self.metric,
            share * self.limits.velocity,
            self.limits.upper - posture,
            posture - self.limits.lower,
        )
        speeds = _solve(program)
        if speeds is None or not math.dist(jacobian[:3] @ speeds, velocity) < SPEED_TOLERANCE_M_S:
            return None
        return speeds


def _solve(program: tuple[Array, ...]) -> Array | None:
    solution, _, status, _ = daqp.solve(*program)
    return solution if status > 0 else None
