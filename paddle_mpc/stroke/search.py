"""The built-in stroke planner: when, where and with which face to meet a ball.

The cheapest strike along the ball's path is solved for a stroke: a gentle one, which is one quintic
to a flat hit, or where that is beyond the arm, one that is optimised at its limits.
"""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.flight import BaseState, exact_flight
from paddle_mpc.stroke.optimiser import OptimisedStroke, StrokeGuess, StrokeOptimiser
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.pricing import StrikePricer, Strikes
from paddle_mpc.stroke.protocol import Situation, Stroke, contact_for
from paddle_mpc.stroke.pursuit import Pursuit, plain
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.repertoire import FACES
from paddle_mpc.stroke.settings import AimSettings, SwingSettings
from paddle_mpc.stroke.swing import Swings

# While the hit is further off than this, a good stroke is replanned only on every third tick.
DISTANT_HIT_S = 0.2
DISTANT_REPLAN_PERIOD_S = 2.5 * TICK
# A change of 3 mm within 60 ms jerks a servo enough to put the paddle's speed off by 0.1 m/s, and
# the landing by 10 cm. So this shortly before the hit, a stroke stays as it is while the ball will
# come within this share of the paddle's radius, at nearly the planned velocity and spin.
SETTLED_HIT_S = 0.12
SETTLED_RADIUS_SHARE = 0.3
SETTLED_VELOCITY_M_S = 0.12
SETTLED_SPIN_RAD_S = 12.0
# Steps of inverse kinematics from the repertoire's posture, or from the last replan's.
STEPS = 4
# By how many of a posture's tolerances a strike may be off. One that replaces another must have
# reach to spare, or the next prediction would void it; less so when there is nothing better.
SLACK_TO_SWITCH = 1.0
SLACK_TO_START = 3.0
SLACK_TO_KEEP = 8.0
# Another strike replaces a feasible one only if it costs less than this share of that one,
SWITCH_SHARE = 0.75
# and only while that one is this far ahead.
SWITCH_BEFORE_HIT_S = 0.28
# No strike is solved sooner than this.
SHORTEST_REPLAN_S = 2 * TICK
# The share of the allowed speeds to use at the hit, since the swing peaks a little before it.
HIT_SPEED_SHARE = 0.9

# Strike times this close together share their failures, each of which adds `FAILURE_COST`.
TIME_BUCKET_S = 0.03
FAILURE_COST = 1.0
# Failures are forgotten after this long without a replan, as between two goals.
LONGEST_MEMORY_S = 0.5
# Once so many strikes have failed for a ball, no more gentle ones are tried,
GENTLE_FAILURES = 7
# and once so many have, the search goes on only on every third tick.
HASTY_FAILURES = 10
# A new strike that is refused as a gentle one for these reasons is optimised at once.
BEYOND_THE_JOINTS = (RefusalReason.SPEED_LIMIT, RefusalReason.EFFORT_LIMIT)
# A stroke that misses by less than this counts as feasible.
GOOD_MISS = 0.6
# Any ordinary shot.
WARM_UP_BALL = (1.3, 0.0, 1.15, -5.2, 0.0, 1.5, 0.0, 0.0, 0.0)


class StrokeSearch:
    """Solves one strike a call, so that a replan's time is bounded: the present one or a rival."""

    def __init__(self, player: Player, aim: AimSettings, swing: SwingSettings) -> None:
        self.aim = aim
        self.swings = Swings(player.arm, swing)
        self.rubber = player.rubber
        self.rival_due = False
        """Whether the next call is to look for a better strike than the present one."""
        self._player = player
        self._arm = player.arm
        self._pricer = StrikePricer(player, self.swings)
        self._optimiser = StrokeOptimiser(player, self.swings)
        asked_swings = Swings(player.arm, swing.for_asked_returns())
        self._asked_optimiser = StrokeOptimiser(player, asked_swings)
        self._serve_optimiser = StrokeOptimiser(player, Swings(player.arm, swing.for_serves()))
        self._failures: Counter[tuple[int, int]] = Counter()
        """By the face's index and the time's bucket."""
        self._pursuit = Pursuit(player.rubber)
        self._present_miss = math.inf
        self._shot = 0
        self._refusal: Refusal | None = None
        self._asked_at = -math.inf
        self._warm_up()

    @property
    def _present_is_feasible(self) -> bool:
        return self._present_miss < GOOD_MISS

    def plan(self, situation: Situation, current: Stroke | None) -> Stroke | Refusal:
        """Return what `improve` does, or `current` if that is recent and its hit is far off."""
        asked_ago = situation.start - self._asked_at
        if situation.shot != self._shot or not 0 <= asked_ago < LONGEST_MEMORY_S:
            self._shot = situation.shot
            self.forget()
        if current and not self.rival_due and not self._is_pursuing(situation):
            distant = current.time - situation.start > DISTANT_HIT_S
            recent = situation.start - current.motion.times[0] < DISTANT_REPLAN_PERIOD_S
            if distant and recent:
                return current
        if current and self._is_settled(situation, current):
            return current
        tired = self._failures.total() >= HASTY_FAILURES
        if self._refusal and tired and asked_ago < DISTANT_REPLAN_PERIOD_S and not current:
            return self._refusal
        found = self.improve(situation, current)
        self._asked_at = situation.start
        self._refusal = found if isinstance(found, Refusal) else None
        return found

    def prepare(self, situation: Situation, current: Stroke) -> None:
        """Do ahead what the next `plan` needs whatever its prediction. That changes no answer."""
        is_unsettled = current.time - situation.start > SETTLED_HIT_S
        if isinstance(current, OptimisedStroke) and is_unsettled and not self.rival_due:
            self._optimiser_for(situation).prepare(situation, current)

    def forget(self) -> None:
        """Prepare for another ball."""
        self._failures.clear()
        self.rival_due = False

    def improve(self, situation: Situation, current: Stroke | None) -> Stroke | Refusal:
        """Return a stroke for the newest prediction, `current` if it stands, or why none does."""
        earliest, latest = situation.window
        if current is None or not earliest < current.time < latest:
            self.rival_due = False
            paddle = self._player.profile.paddle
            return self._rival(situation, None) or Refusal(
                RefusalReason.OUT_OF_REACH, f"{paddle} gets to no point of the ball's path in time"
            )
        if self.rival_due:
            self.rival_due = False
            rival = self._rival(situation, current if self._present_is_feasible else None)
            if self._present_is_feasible:
                return rival if isinstance(rival, Stroke) else current
            if rival and miss_of(rival) > self._present_miss:
                return current
            if rival:
                self._present_miss = miss_of(rival)
                return rival
        found = self._renewed(situation, current)
        if self._is_pursuing(situation):
            self._present_miss = miss_of(current if isinstance(found, Refusal) else found)
            return found
        self._present_miss = miss_of(found)
        time_to_switch = current.time - situation.start >= SWITCH_BEFORE_HIT_S
        # Another strike would have to begin its brush anew.
        may_switch = time_to_switch and not (situation.spin or situation.serving)
        self.rival_due = may_switch or not self._present_is_feasible
        return found

    def _is_pursuing(self, situation: Situation) -> bool:
        """Return whether the present strike is still on its way to the asked shot."""
        return situation.is_special and (self._pursuit.is_gaining or self._pursuit.is_retrying)

    def _renewed(self, situation: Situation, stroke: Stroke) -> Stroke | Refusal:
        """Solve a stroke's strike again."""
        if situation.is_special:
            return self._pursued(situation, stroke)
        if isinstance(stroke, OptimisedStroke):
            joints = stroke.joints
            guess = StrokeGuess(stroke.time, stroke.face, joints, stroke.motion, stroke.flying_time)
            return self._optimiser.optimise(situation, self.aim, guess)
        joints = stroke.motion.at(stroke.time)[:2]
        found = self._solve(situation, stroke.time, stroke.face, joints[0], SLACK_TO_KEEP)
        if isinstance(found, Stroke) or self._present_is_feasible:
            return found
        guess = StrokeGuess(stroke.time, stroke.face, joints, stroke.motion)
        return self._optimiser.optimise(situation, self.aim, guess)

    def _pursued(self, situation: Situation, stroke: Stroke) -> Stroke | Refusal:
        """Solve a strike again for the asked shot: gently, or else a step nearer to it."""
        nearer, flying_time = self._pursuit.next_step(situation, stroke)
        found: Stroke | Refusal | None = None
        if isinstance(stroke, OptimisedStroke):
            joints = stroke.joints
        else:
            joints = stroke.motion.at(stroke.time)[:2]
            found = self._solve(situation, stroke.time, stroke.face, joints[0], SLACK_TO_KEEP)
        if not isinstance(found, Stroke):
            guess = StrokeGuess(stroke.time, stroke.face, joints, stroke.motion, flying_time)
            found = self._optimiser_for(situation).optimise(nearer, self.aim, guess)
        self._pursuit.note(succeeded=isinstance(found, Stroke))
        return found

    def _optimiser_for(self, situation: Situation) -> StrokeOptimiser:
        """Return the optimiser that has the bounds for this kind of shot."""
        if situation.serving:
            return self._serve_optimiser
        return self._asked_optimiser if situation.is_special else self._optimiser

    def _is_settled(self, situation: Situation, stroke: Stroke) -> bool:
        """Return whether a late change of a stroke would do more harm than good."""
        earliest, latest = situation.window
        if stroke.time - situation.start > SETTLED_HIT_S or not earliest < stroke.time < latest:
            return False
        if miss_of(stroke) > 1:
            return False
        ball = situation.flight.at(stroke.time)
        sweet_spot = SETTLED_RADIUS_SHARE * self._player.profile.paddle_radius
        return (
            math.dist(ball[:3], stroke.ball[:3]) < sweet_spot
            and math.dist(ball[3:6], stroke.ball[3:6]) < SETTLED_VELOCITY_M_S
            and math.dist(ball[6:], stroke.ball[6:]) < SETTLED_SPIN_RAD_S
        )

    def _rival(self, situation: Situation, held: Stroke | None) -> Stroke | Refusal | None:
        """Try the cheapest strike, if there is one that is much cheaper than `held`."""
        strikes = self._pricer.by_posture(situation)
        buckets = np.rint(strikes.times / TIME_BUCKET_S)
        for (face, bucket), count in self._failures.items():
            strikes.costs[face, buckets == bucket] += FAILURE_COST * count
        held_gently = None if isinstance(held, OptimisedStroke) else held
        if not _beats(strikes, held_gently):
            return None
        if not situation.serving:
            strikes = self._pricer.with_strain(situation, strikes, self.aim.ground_speed)
        if not _beats(strikes, held):
            return None

        face, index = divmod(int(np.argmin(strikes.costs)), len(strikes.times))
        time = float(strikes.times[index])
        seed = strikes.postures[face, index]
        hopeful = strikes.gentle[face, index] and (held or self._failures.total() < GENTLE_FAILURES)
        found = None
        situation = plain(situation)
        if situation.serving or (hopeful and not self.swings.settings.driver_lag):
            slack = SLACK_TO_SWITCH if held else SLACK_TO_START
            found = self._solve(situation, time, FACES[face], seed, slack)
        too_hard = isinstance(found, Refusal) and found.reason in BEYOND_THE_JOINTS
        if found is None or (too_hard and not held and not situation.serving):
            guess = self._guess(situation, time, FACES[face], seed)
            found = self._optimiser.optimise(situation, self.aim, guess)
        if isinstance(found, Stroke) and not (held and miss_of(found) >= GOOD_MISS):
            self._pursuit = Pursuit(self.rubber)
        if miss_of(found) < GOOD_MISS:
            return found
        self._failures[face, round(time / TIME_BUCKET_S)] += 1
        return None if held else found

    def _guess(self, situation: Situation, time: float, face: float, posture: Array) -> StrokeGuess:
        """Return a cubic to a posture, with the least joint speeds for the paddle's speed."""
        ball = situation.flight.at(time)
        [normal], [speed] = self._pricer.contacts(situation, ball[None], self.aim.ground_speed)
        _, jacobian = self._arm.chain.locate(posture)
        levers = normal @ jacobian[:3]
        top_speed = self.swings.top_speed
        speeds = top_speed**2 * levers
        speeds *= speed / (levers @ speeds)
        joints = np.array([posture, np.clip(speeds, -top_speed, top_speed)])
        cubic = Spline(np.array([situation.start, time]), np.array([situation.state[:2], joints]))
        return StrokeGuess(time, face, joints, cubic)

    def _solve(
        self, situation: Situation, time: float, face: float, seed: Array, slack: float
    ) -> Stroke | Refusal:
        """Return the gentle stroke for one strike. `seed` is a posture near the answer."""
        link = self._player.profile.paddle
        if time < situation.start + SHORTEST_REPLAN_S:
            left_ms = 1e3 * (time - situation.start)
            return Refusal(RefusalReason.TOO_LATE, f"the hit is {left_ms:.0f} ms away")
        ball = situation.flight.at(time)
        body = situation.body.at(time)
        paddle_to_root, _ = self._arm.chain.locate(seed)
        blade = body.root_to_world[:3, :3] @ paddle_to_root[:3, :3]
        contact = contact_for(self._player, self.aim, situation, ball, blade)
        if contact is None:
            detail = f"from {_place(ball)}, with a margin of {self.aim.net_margin:g} m"
            return Refusal(RefusalReason.NO_RETURN, detail)

        paddle = self._player.paddle_centre(ball, contact)
        point = body.points_to_root(paddle)
        facing = face * body.vector_to_root(contact.normal)
        posture = self._arm.posture(seed, point, facing, body.root_to_world, STEPS, slack)
        if posture is None:
            detail = f"no posture clear of limits and obstacles puts {link} at {_place(paddle)}"
            return Refusal(RefusalReason.OUT_OF_REACH, detail)

        velocity = body.velocity_to_root(contact.velocity, point)
        swings = self._optimiser_for(situation).swings
        share = HIT_SPEED_SHARE * swings.settings.speed_share
        speeds = self._arm.speeds(posture, velocity, share)
        if speeds is None:
            speed = np.linalg.norm(velocity)
            detail = f"{link} needs {speed:.1f} m/s, more than {share:.0%} of the limits give"
            return Refusal(RefusalReason.SPEED_LIMIT, detail)

        hit = np.array([posture, speeds])
        placement = situation.body if situation.body.path else body.root_to_world
        motion = swings.through(situation.start, situation.state, time, hit, placement)
        if isinstance(motion, Refusal):
            return motion
        return Stroke(time, face, ball, paddle, contact, motion, blade)

    def _warm_up(self) -> None:
        """Compile the optimiser's steps, or load them, so that no ball waits for that."""
        flight = exact_flight(np.array(WARM_UP_BALL), self._player.table)
        home = self._arm.chain.home
        body = BaseState(0.0, self._player.root_to_world, np.zeros(6))
        state = Spline.at_rest(0.0, home).at(0.0)
        situation = Situation(
            flight, (0.0, flight.end), np.array([0.8, 0.0]), False, body, 0.0, state
        )
        brushed = replace(situation, spin=(1.0, 0.0))
        self._pricer.with_strain(brushed, self._pricer.by_posture(situation), 1.0)
        self._optimiser.optimise(situation, self.aim, self._guess(situation, 0.5, FACES[0], home))


def _beats(strikes: Strikes, held: Stroke | None) -> bool:
    """Return whether any strike is possible, and much cheaper than that of `held`."""
    least = strikes.costs.min(initial=np.inf)
    if held is None or not math.isfinite(least):
        return math.isfinite(least)
    index = np.argmin(np.abs(strikes.times - held.time))
    return bool(least <= SWITCH_SHARE * strikes.costs[FACES.index(held.face), index])


def miss_of(found: Stroke | Refusal) -> float:
    """Return by how much an answer misses the ball: 0 for a gentle stroke, which meets it."""
    if isinstance(found, OptimisedStroke):
        return found.miss
    return math.inf if isinstance(found, Refusal) else 0.0


def _place(position: Array) -> str:
    x, y, z = position[:3]
    return f"({x:.2f}, {y:.2f}, {z:.2f}) m"
