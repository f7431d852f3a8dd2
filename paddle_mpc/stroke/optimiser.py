"""A stroke at the arm's limits: the motion, the hit and the return, optimised together.

Where one quintic to a flat hit is beyond the arm, much can still give way: the joints can run at
their limits, the paddle can brush the ball or meet it off its centre, the hit can come a little
sooner or later, and the return can be slower or land beside the target. Sequential quadratic
programming weighs these against each other.
"""

import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke import outcome
from paddle_mpc.stroke.aim import LATEST_BOUNCE_X_M, Contact
from paddle_mpc.stroke.approach import CONSTANT
from paddle_mpc.stroke.checks import POSITION
from paddle_mpc.stroke.groundwork import ADDED_DELAY, ADDED_FLYING_TIME, NET_SHORTFALL, Preparer
from paddle_mpc.stroke.outcome import DELAY, FLYING_TIME
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Situation, Stroke
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.settings import AimSettings
from paddle_mpc.stroke.swing import Swings

# Each of these costs as much as any other, here or in `groundwork.py`.
OFF_CENTRE_M = 0.008
GAP_M = 0.002
LANDING_M = 0.02
FLYING_TIME_S = 0.05
ASKED_FLYING_TIME_S = 0.02  # where a pace is asked for
BRUSH_M_S = 0.5  # of a flat hit
SPIN_RAD_S = 5.0
TURNING_RAD_S = 1.0
NET_SHORTFALL_M = 0.004
# The most that one program changes the time of the hit, as a share of the time until then.
LONGEST_DELAY_SHARE = 0.04
# The hit stays this far from both bounces.
BOUNCE_ROOM_S = 0.03
# The most programs for one replan. They stop once the outcome is as foreseen, within this miss.
ITERATIONS = 2
CONVERGED_MISS = 0.15

# A miss of 1 is the most that still makes a return: this share of the blade's radius,
MOST_OFF_CENTRE_SHARE = 0.6
# this gap between the face and the ball, this distance from the target,
MOST_GAP_M = 0.02
MOST_LANDING_M = 0.35
# or all of the margin over the net and this much more.
MOST_NET_SHORTFALL_M = 0.005
# A distant prediction is rough, so the arm sets off on a stroke that misses it by this much more
# for each second by which the hit is further off than `SURE_HIT_S`.
ROUGH_MISS_PER_S = 8.0
SURE_HIT_S = 0.15


@dataclass(frozen=True, kw_only=True)
class OptimisedStroke(Stroke):
    """A stroke, with what its next replan starts from."""

    joints: Array
    """Their positions and speeds at the hit, behind any lag of the driver."""
    flying_time: float
    """Of the return."""
    miss: float
    """Up to 1 it returns the predicted ball. Beyond, it only heads that way."""


@dataclass(frozen=True)
class StrokeGuess:
    """Where the optimisation starts."""

    time: float
    face: float
    joints: Array
    """Their positions and speeds at the hit."""
    motion: Spline
    """Up to the hit. It need not keep any limit."""
    flying_time: float | None = None


class StrokeOptimiser:
    """Improves a guess by a few quadratic programs."""

    def __init__(self, player: Player, swings: Swings) -> None:
        self._player = player
        self._arm = player.arm
        self.swings = swings
        self._preparer = Preparer(player.arm, swings)
        table = player.table
        self._over_net = table.table_height + table.net_height + table.radius

    def prepare(self, situation: Situation, stroke: OptimisedStroke) -> None:
        """Do ahead that part of optimising a stroke again which no newer prediction will change."""
        self._preparer.prepare(situation, stroke.time, stroke.motion, stroke.joints[POSITION])

    def optimise(
        self, situation: Situation, aim: AimSettings, guess: StrokeGuess
    ) -> OptimisedStroke | Refusal:
        """Return a checked stroke near the guess, or why there is none."""
        time = guess.time
        motion = guess.motion
        ball = situation.flight.at(time)
        table = self._player.table
        target = np.array([*situation.target, table.table_height + table.radius])
        wanted_time = math.dist(ball[:2], situation.target) / (situation.pace or aim.ground_speed)
        hit = np.append(guess.joints, [0.0, guess.flying_time or wanted_time])
        if situation.serving and not situation.pace:
            wanted_time = hit[FLYING_TIME]
        joints = guess.joints.shape[1]
        body = situation.body.at(time)
        placement = situation.body if situation.body.path else body.root_to_world
        blade, setting = self._setting(body.root_to_world, body.twist, guess)
        face_at_zero = self._arm.chain.link_at_zero * [1.0, 1.0, guess.face, 1.0]
        surface = self._player.rubber.surface

        def foresee(hit: Array, time: float, probes: int) -> Array:
            return outcome.outcome_and_slopes(
                hit,
                self._arm.chain.screws,
                face_at_zero,
                body.root_to_world,
                situation.flight.at(time),
                setting,
                surface,
                situation.flight.coefficients,
                self._player.standoff,
                probes,
                situation.serving,
            )

        for _ in range(ITERATIONS):
            linearised = foresee(hit, time, len(hit))
            step = self._step(situation, aim, time, motion, hit, linearised, target, wanted_time)
            if step is None:
                detail = "no motion from the present state keeps the limits"
                return Refusal(RefusalReason.EFFORT_LIMIT, detail)
            motion, change = step
            hit = hit + change
            [result] = foresee(hit, time, 0)
            miss, cause = self._miss(result, target, aim)
            foreseen, _ = self._miss(linearised[0] + change @ linearised[1:], target, aim)
            time += hit[DELAY]
            hit[:joints] += hit[DELAY] * hit[joints:DELAY]
            hit[DELAY] = 0.0
            rough = 1 + ROUGH_MISS_PER_S * max(time - situation.start - SURE_HIT_S, 0.0)
            if miss > rough and foreseen > rough:
                return cause
            if miss < foreseen + CONVERGED_MISS * rough:
                checked = self.swings.completed(motion, placement)
                if not isinstance(checked, Refusal):
                    break
        else:
            checked = self.swings.completed(motion, placement)
        if not miss <= rough:
            return cause
        if isinstance(checked, Refusal):
            return checked
        normal = _part(result, outcome.NORMAL)
        return OptimisedStroke(
            time,
            guess.face,
            situation.flight.at(time),
            _part(result, outcome.CENTRE),
            Contact(normal / np.linalg.norm(normal), _part(result, outcome.VELOCITY)),
            checked,
            blade,
            joints=hit[:DELAY].reshape(2, -1),
            flying_time=float(hit[FLYING_TIME]),
            miss=miss,
        )

    def _setting(
        self, root_to_world: Array, twist: Array, guess: StrokeGuess
    ) -> tuple[Array, Array]:
        """Return about the blade's orientation, and the `setting` of an outcome."""
        paddle_to_root, _ = self._arm.chain.locate(guess.joints[POSITION])
        rotation = root_to_world[:3, :3]
        blade = rotation @ paddle_to_root[:3, :3]
        normal = guess.face * blade[:, 2]
        carried = rotation @ (twist[:3] + pin.skew(twist[3:]) @ paddle_to_root[:3, 3])
        return blade, np.array([carried, normal - self._player.rubber.facing_for(normal, blade)])

    def _step(
        self,
        situation: Situation,
        aim: AimSettings,
        time: float,
        motion: Spline,
        hit: Array,
        linearised: Array,
        target: Array,
        wanted_time: float,
    ) -> tuple[Spline, Array] | None:
        """Solve one program about `motion` and `hit`; return the approach and the hit's change."""
        joints = len(self.swings.top_speed)
        groundwork = self._preparer.take(situation, time, motion, hit[:joints])
        approach = groundwork.approach
        program = groundwork.program
        others = groundwork.others
        change = np.concatenate([*groundwork.at_hit, others[[ADDED_DELAY, ADDED_FLYING_TIME]]])
        change[:DELAY, CONSTANT] -= hit[:DELAY]
        result = linearised[1:].T @ change
        result[:, CONSTANT] += linearised[0]
        _part(result, outcome.ARRIVAL)[:, CONSTANT] -= target
        slowness = others[ADDED_FLYING_TIME].copy()
        slowness[CONSTANT] = hit[FLYING_TIME] - wanted_time

        program.penalise(_part(result, outcome.OFF_CENTRE) / OFF_CENTRE_M)
        program.penalise(result[outcome.GAP] / GAP_M)
        program.penalise(_part(result, outcome.ARRIVAL) / LANDING_M)
        program.penalise(_spin_cost(situation, result))
        program.penalise(_part(result, outcome.TURNING) / TURNING_RAD_S)
        program.penalise(slowness / (ASKED_FLYING_TIME_S if situation.pace else FLYING_TIME_S))
        program.penalise(others[NET_SHORTFALL] / NET_SHORTFALL_M)

        at_net = result[[outcome.NET_HEIGHT]] + others[NET_SHORTFALL]
        program.bound(at_net, self._over_net + aim.net_margin, math.inf)
        if situation.serving:
            own_bounce = result[[outcome.OWN_BOUNCE]] - others[NET_SHORTFALL]
            program.bound(own_bounce, -math.inf, LATEST_BOUNCE_X_M)
        program.bound_unknown(approach.size + ADDED_DELAY, *_delays(situation, time))
        solution = program.solve()
        if solution is None:
            return None
        return Spline(approach.times, approach.knots @ solution), change @ solution

    def _miss(self, result: Array, target: Array, aim: AimSettings) -> tuple[float, Refusal]:
        """Return an outcome's miss, and the refusal that names its largest part."""
        off_centre = math.hypot(*_part(result, outcome.OFF_CENTRE))
        gap = abs(result[outcome.GAP])
        radius = self._player.profile.paddle_radius
        reaching = max(off_centre / (MOST_OFF_CENTRE_SHARE * radius), gap / MOST_GAP_M)
        landing = math.dist(_part(result, outcome.ARRIVAL), target)
        shortfall = self._over_net + aim.net_margin - result[outcome.NET_HEIGHT]
        sending = max(landing / MOST_LANDING_M, shortfall / (aim.net_margin + MOST_NET_SHORTFALL_M))
        paddle = self._player.profile.paddle
        if reaching > sending:
            detail = f"{paddle} would be {math.hypot(off_centre, gap):.3f} m from the ball"
            return reaching, Refusal(RefusalReason.OUT_OF_REACH, detail)
        detail = f"the best return that {paddle} can make ends {landing:.2f} m from the target"
        return float(sending), Refusal(RefusalReason.SPEED_LIMIT, detail)


def _delays(situation: Situation, time: float) -> list[float]:
    """Return the least and the most by which one program may delay a hit."""
    opens, closes = situation.window
    longest = LONGEST_DELAY_SHARE * (time - situation.start)
    allowed = [opens + BOUNCE_ROOM_S - time, closes - BOUNCE_ROOM_S - time]
    return sorted(min(max(delay, -longest), longest) for delay in allowed)


def _spin_cost(situation: Situation, result: Array) -> Array:
    """Return the affine error of the spin that is asked for, or else the brush of a flat hit."""
    if situation.spin is None:
        return _part(result, outcome.BRUSH) / BRUSH_M_S
    error = result[[outcome.TOPSPIN, outcome.SIDESPIN]]
    error[:, CONSTANT] -= situation.spin
    return error / SPIN_RAD_S


def _part(values: Array, first: int) -> Array:
    return values[first : first + 3]
