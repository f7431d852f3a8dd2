"""An arm's posture and joint speeds for a given position, facing and velocity of its tool.

A tool that is round leaves the turn about its normal free: five conditions, on seven joints or
more. What freedom remains goes to the posture that costs least to reach from home.
"""

from dataclasses import dataclass

import daqp
import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import envelope
from eyehand_core.humanoid import GRAVITY
from paddle_mpc.stroke.chain import Chain
from paddle_mpc.stroke.clearance import Clearance

# A posture keeps this far (rad) from the joint limits, and (m) beyond the clearance's margin, to
# leave room for the backswing and the follow-through.
JOINT_ROOM, BODY_ROOM = 0.15, 0.025
# A joint's speed at the hit must not carry it to a limit, or have come from one, in these times.
COASTING_TIME, BACKSWING_TIME = 0.16, 0.18
# Nearer to a limit than this (rad), a posture costs the more the nearer it is.
CROWDED, CROWDING_WEIGHT = 0.55, 1.0
LARGEST_STEP = 0.45
RANDOM_STARTS, STEPS_FROM_AFAR = 25, 25
NEAR, PROBE = 0.08, 1e-4
POSITION_TOLERANCE, FACING_TOLERANCE, SPEED_TOLERANCE = 1.5e-3, 4e-3, 0.03
# The weights of errors in the tool's position (m), facing (rad), speed (m/s) and turning (rad/s).
POSE_WEIGHTS = np.array([1e3, 1e3, 1e3, 3e2, 3e2])
SPEED_WEIGHT, STEADINESS = 1e2, 0.25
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


class Arm:
    """Everything is in the root link's frame, whose origin is `height` above the floor."""

    def __init__(self, chain: Chain, clearance: Clearance, height: float, mass: float) -> None:
        self.chain, self.clearance = chain, clearance
        self.limits = envelope(chain.limits)
        self._floor, self._weight = np.array([0.0, 0.0, -height]), mass * GRAVITY
        self._lower = np.minimum(self.limits.lower + JOINT_ROOM, chain.home)
        self._upper = np.maximum(self.limits.upper - JOINT_ROOM, chain.home)
        room = np.minimum(CROWDED, (self.limits.upper - self.limits.lower) / 3)
        self._roomy = self.limits.lower + room, self.limits.upper - room
        self._probes = np.vstack([np.zeros(len(chain.home)), PROBE * np.eye(len(chain.home))])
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
        self, start: Array, point: Array, normal: Array, root_to_world: Array | None, steps: int
    ) -> Array | None:
        """Return a posture with the tool at `point` and its z along `normal`, clear of obstacles.

        Each step is a quadratic program. None means that `steps` did not get there from `start`.
        """
        posture = start
        for step in range(steps + 1):
            pose, jacobian = self.chain.locate(posture)
            rows, error = _task(pose, jacobian), np.empty(5)
            error[:3], facing = point - pose[:3, 3], normal @ pose[:3, :3]
            error[3:] = -facing[1], facing[0]
            there = error[:3] @ error[:3] < POSITION_TOLERANCE**2 and facing[2] > 0
            if step and there and error[3:] @ error[3:] < FACING_TOLERANCE**2:
                return posture
            if step == steps:
                break
            change = self._posture_step(posture, rows, error, root_to_world)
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
        lower, upper = np.clip([self._lower, self._upper], home - 2 * np.pi, home + 2 * np.pi)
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
        rows = _task(*self.chain.locate(posture))
        weighted = np.concatenate([SPEED_WEIGHT * rows[:3], steadiness * rows[3:]])
        top = share * self.limits.velocity
        above, below = self.limits.upper - posture, posture - self.limits.lower
        upper = np.minimum(top, np.minimum(above / COASTING_TIME, below / BACKSWING_TIME))
        lower = -np.minimum(top, np.minimum(below / COASTING_TIME, above / BACKSWING_TIME))
        hessian = self.metric + weighted.T @ weighted
        gradient = -SPEED_WEIGHT * velocity @ weighted[:3]
        speeds, _, status, _ = daqp.solve(hessian, gradient, rows[:0], upper, lower)
        error = rows[:3] @ speeds - velocity
        return speeds if status > 0 and error @ error < SPEED_TOLERANCE**2 else None

    def _posture_step(
        self, posture: Array, rows: Array, error: Array, root_to_world: Array | None
    ) -> Array | None:
        weighted = POSE_WEIGHTS[:, None] * rows
        hessian = 2 * self.metric + weighted.T @ weighted
        gradient = self.metric @ (posture - self.chain.home) - (POSE_WEIGHTS * error) @ weighted
        crowding = posture - np.minimum(np.maximum(posture, self._roomy[0]), self._roomy[1])
        hessian += np.diag(CROWDING_WEIGHT * (crowding != 0))
        gradient += CROWDING_WEIGHT * crowding
        gaps = self.clearance.gaps(posture + self._probes, root_to_world)
        near = gaps[:, gaps[0] < NEAR]
        slopes = np.ascontiguousarray((near[1:] - near[0]).T / PROBE)
        # A sphere that the joints can hardly move away is asked for no more than they can give.
        opening = np.minimum(BODY_ROOM - near[0], 0.1 * np.abs(slopes).sum(axis=1))
        upper = np.append(
            np.minimum(self._upper - posture, LARGEST_STEP), np.full(len(slopes), 1e9)
        )
        lower = np.append(np.maximum(self._lower - posture, -LARGEST_STEP), opening)
        change, _, status, _ = daqp.solve(hessian, gradient, slopes, upper, lower)
        return change if status > 0 else None


def _task(pose: Array, jacobian: Array) -> Array:
    """Return the Jacobian of the tool's position, and of its turn about its own x and y."""
    return np.concatenate([jacobian[:3], pose[:3, :2].T @ jacobian[3:]])
