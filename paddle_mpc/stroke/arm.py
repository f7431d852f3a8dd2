"""An arm's posture and joint speeds for a given position, facing and velocity of its tool.

A tool that is round leaves the turn about its normal free: five conditions, on seven joints or
more. What freedom remains goes to the posture that costs least to reach from home.
"""

import math
from dataclasses import dataclass

import daqp
import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import envelope
from eyehand_core.humanoid import GRAVITY
from paddle_mpc.stroke import programs
from paddle_mpc.stroke.chain import Chain
from paddle_mpc.stroke.clearance import Clearance

# A posture keeps this far (rad) from the joint limits, for the backswing and the follow-through.
JOINT_ROOM = 0.15
# Nearer to a limit than this (rad), a posture costs the more the nearer it is.
CROWDED = 0.55
RANDOM_STARTS, STEPS_FROM_AFAR = 25, 25
SPEED_TOLERANCE, STEADINESS = 0.03, 0.25
# The cost of a joint's travel: a radian at 8 rad/s weighs as much as this tilting momentum.
TRAVEL_WEIGHT, MOMENTUM_WEIGHT = 8.0**2 * 0.15, 800.0


@dataclass(frozen=True)
class Effects:
    """Linear maps from joint accelerations, near one posture."""

    inertia: Array
    gravity: Array
    """Joint torques are `inertia @ acceleration + gravity`."""
    tilting: Array
    """The moment about the floor under the root, over the robot's weight: a shift of the ZMP."""


class PlayingArm:
    """Everything is in the root link's frame, whose origin is `height` above the floor."""

    def __init__(self, chain: Chain, clearance: Clearance, height: float, mass: float) -> None:
        self.chain, self.clearance = chain, clearance
        self.limits = envelope(chain.limits)
        self._floor, self._weight = np.array([0.0, 0.0, -height]), mass * GRAVITY
        lower, upper, home = self.limits.lower, self.limits.upper, chain.home
        self._bounds = np.minimum(lower + JOINT_ROOM, home), np.maximum(upper - JOINT_ROOM, home)
        room = np.minimum(CROWDED, (upper - lower) / 3)
        self._ranges = np.array([home, *self._bounds, lower + room, upper - room])
        self._probes = np.vstack([np.zeros(len(home)), programs.PROBE * np.eye(len(home))])
        tilting = self.effects(chain.home).tilting
        travel = np.diag(TRAVEL_WEIGHT / chain.limits.velocity**2)
        self.metric: Array = travel + MOMENTUM_WEIGHT * tilting.T @ tilting
        """`dq @ metric @ dq` is the cost of a move: the time it takes and the balance it upsets."""

    def effects(self, posture: Array) -> Effects:
        """Return what accelerating the joints from this posture takes and does."""
        model, data = self.chain.model, self.chain.data
        momentum = pin.computeCentroidalMap(model, data, posture)
        moment = momentum[3:] + pin.skew(data.com[0] - self._floor) @ momentum[:3]
        gravity = pin.computeGeneralizedGravity(model, data, posture).copy()
        return Effects(pin.crba(model, data, posture).copy(), gravity, moment / self._weight)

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
            error, off = programs.tool_error(pose, point, normal)
            if step and off < (1.0 if step < steps else slack):
                return posture
            if step == steps:
                break
            gaps = self.clearance.gaps(posture + self._probes, root_to_world)
            change = _solve(
                programs.for_posture(
                    posture, pose, jacobian, error, gaps, self.metric, self._ranges
                )
            )
            if change is None:
                break
            posture = posture + change
        return None

    def cheapest_posture(
        self, point: Array, normal: Array, root_to_world: Array | None
    ) -> Array | None:
        """Do as `posture` from many starts, and return the best; too slow for a control tick."""
        shape = RANDOM_STARTS, len(self.chain.home)
        home = self.chain.home  # A continuous joint's range has no ends.
        lower, upper = np.clip(self._bounds, home - 2 * np.pi, home + 2 * np.pi)
        starts = (np.random.default_rng(0).uniform(lower, upper, shape) + home) / 2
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
        (pose, jacobian), limits = self.chain.locate(posture), self.limits
        room = share * limits.velocity, limits.upper - posture, posture - limits.lower
        speeds = _solve(
            programs.for_speeds(pose, jacobian, velocity, steadiness, self.metric, *room)
        )
        if speeds is None or not math.dist(jacobian[:3] @ speeds, velocity) < SPEED_TOLERANCE:
            return None
        return speeds


def _solve(program: tuple[Array, ...]) -> Array | None:
    solution, _, status, _ = daqp.solve(*program)
    return solution if status > 0 else None
