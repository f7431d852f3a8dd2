"""The built-in stroke planner: when, where and with which face to meet a ball.

A *strike* is a time and a face of the paddle. Each along the ball's path is priced from the
repertoire, and the cheapest is solved for a stroke.
"""

import math
from collections import Counter

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.robot.state import TICK
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Situation, Stroke, contact_for
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.repertoire import FACES, Repertoire
from paddle_mpc.stroke.settings import AimSettings, SwingSettings
from paddle_mpc.stroke.swing import PEAK_OVER_MEAN, Swings

# While the hit is further off than this, a good stroke is replanned only on every third tick.
DISTANT_HIT_S = 0.2
DISTANT_REPLAN_PERIOD_S = 2.5 * TICK
# A change of 3 mm within 60 ms jerks a servo enough to put the paddle's speed off by 0.1 m/s, and
# the landing by 10 cm. So this shortly before the hit, a stroke stays as it is while the ball will
# come within this share of the paddle's radius, at nearly the velocity that it was planned for.
SETTLED_HIT_S = 0.12
SETTLED_RADIUS_SHARE = 0.3
SETTLED_VELOCITY_M_S = 0.12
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
# No new strike is sooner than this,
SHORTEST_APPROACH_S = 0.1
# and none at all is solved sooner than this.
SHORTEST_REPLAN_S = 2 * TICK
# The share of the allowed speeds to use at the hit, since the swing peaks a little before it.
HIT_SPEED_SHARE = 0.9
# Beyond the paddle's radius and the margin, a strike keeps this far from the table.
TABLE_ROOM_M = 0.01

# Strike times this close together share their failures, each of which adds `FAILURE_COST`.
TIME_BUCKET_S = 0.03
FAILURE_COST = 1.0
# A posture's cost doubles when it must be reached within the square root of this, in s^2.
HURRY_COST = 0.15
# The cost of a move at the speed limits. It grows with the cube of the speed.
SPEED_COST = 2
# A strike that seems to need more than this share of a speed limit is not tried.
MOST_SPEED_SHARE = 1.15
# The share of the time until the hit for which a joint is taken to keep its present speed.
COASTING_SHARE = 0.25
# The cost of a hit right at the bounce. It fades until the bounce has revealed the spin.
AWKWARD_COST = 1.0
BOUNCE_MEASURED_AFTER_S = 0.2
# A serve hit this high above the table clears the net, and can still be fast.
SERVE_HEIGHT_M = 0.31
# A serve that is off that height by one part in this many costs `AWKWARD_COST`.
SERVE_HEIGHT_PARTS = 3
# The cost of each metre by which a hit lies behind `NEUTRAL_X_M`.
DISTANCE_COST = 0.3
NEUTRAL_X_M = -1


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
        self._repertoire = Repertoire(player.arm)
        self._serve_swings = Swings(player.arm, swing.for_serves())
        self._failures: Counter[tuple[int, int]] = Counter()
        """By the face's index and the time's bucket."""
        self._present_is_feasible = False
        self._shot = 0

    def plan(self, situation: Situation, current: Stroke | None) -> Stroke | Refusal:
        """Return what `improve` does, or `current` if that is recent and its hit is far off."""
        if situation.shot != self._shot:
            self._shot = situation.shot
            self.forget()
        if current and not self.rival_due:
            distant = current.time - situation.start > DISTANT_HIT_S
            recent = situation.start - current.motion.times[0] < DISTANT_REPLAN_PERIOD_S
            if distant and recent:
                return current
        if current and self._is_settled(situation, current):
            return current
        return self.improve(situation, current)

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
            if self._present_is_feasible and not isinstance(rival, Stroke):
                return current
            if rival:
                return rival
        posture_at_hit = current.motion.knots[1, 0]
        found = self._solve(situation, current.time, current.face, posture_at_hit, SLACK_TO_KEEP)
        self._present_is_feasible = isinstance(found, Stroke)
        time_to_switch = current.time - situation.start >= SWITCH_BEFORE_HIT_S
        self.rival_due = time_to_switch or not self._present_is_feasible
        return found

    def _is_settled(self, situation: Situation, stroke: Stroke) -> bool:
        """Return whether a late change of a stroke would do more harm than good."""
        earliest, latest = situation.window
        if stroke.time - situation.start > SETTLED_HIT_S or not earliest < stroke.time < latest:
            return False
        ball = situation.flight.at(stroke.time)
        sweet_spot = SETTLED_RADIUS_SHARE * self._player.profile.paddle_radius
        return (
            math.dist(ball[:3], stroke.ball[:3]) < sweet_spot
            and math.dist(ball[3:6], stroke.ball[3:6]) < SETTLED_VELOCITY_M_S
        )

    def _rival(self, situation: Situation, held: Stroke | None) -> Stroke | Refusal | None:
        """Try the cheapest strike, if there is one that is much cheaper than `held`."""
        times, postures, costs = self._price_strikes(situation)
        if not np.isfinite(costs).any():
            return None
        face, index = np.unravel_index(np.argmin(costs), costs.shape)
        if held:
            held_cost = costs[FACES.index(held.face), np.argmin(np.abs(times - held.time))]
            if costs[face, index] > SWITCH_SHARE * held_cost:
                return None
        time = float(times[index])
        slack = SLACK_TO_SWITCH if held else SLACK_TO_START
        found = self._solve(situation, time, FACES[face], postures[face, index], slack)
        if isinstance(found, Refusal):
            self._failures[int(face), round(time / TIME_BUCKET_S)] += 1
        return found

    def _price_strikes(self, situation: Situation) -> tuple[Array, Array, Array]:
        """Return the times, and for each face and time the repertoire's posture and its cost."""
        flight = situation.flight
        opens, closes = situation.window
        earliest = max(opens, situation.start + SHORTEST_APPROACH_S)
        chosen = slice(*np.searchsorted(flight.times, [earliest, closes]))
        times = flight.times[chosen]
        points = flight.states[chosen, :3]
        ahead = times - situation.start
        postures = self._repertoire.postures(situation.body.points_to_root(points))

        away = postures - self._arm.chain.home
        costs = ((away @ self._arm.metric) * away).sum(axis=2) * (1 + HURRY_COST / ahead**2) / 2
        speed_share = self._speed_share(situation, postures, ahead)
        costs += (
            SPEED_COST * speed_share**3
            + AWKWARD_COST * self._awkwardness(situation, times, points) ** 2
            - DISTANCE_COST * (points[:, 0] - NEUTRAL_X_M)
        )
        buckets = np.rint(times / TIME_BUCKET_S)
        for (face, bucket), count in self._failures.items():
            costs[face, buckets == bucket] += FAILURE_COST * count
        possible = self._clear_of_table(points) & (speed_share < MOST_SPEED_SHARE)
        return times, postures, np.where(possible, costs, np.inf)

    def _speed_share(self, situation: Situation, postures: Array, ahead: Array) -> Array:
        """Return about the largest share of a speed limit that reaching each posture takes."""
        position, velocity, _ = situation.state
        travel = np.abs(postures - position - COASTING_SHARE * ahead[:, None] * velocity)
        least_time = (travel / self._arm.limits.velocity).max(axis=2, initial=0.0)
        return PEAK_OVER_MEAN * least_time / ahead

    def _awkwardness(self, situation: Situation, times: Array, points: Array) -> Array:
        """Return 0 for a hit long enough after the bounce, or for a serve at the best height."""
        if situation.serving:
            off = np.abs(points[:, 2] - self._player.table.table_height - SERVE_HEIGHT_M)
            return off / SERVE_HEIGHT_M * SERVE_HEIGHT_PARTS
        bounce_time, _ = situation.window
        return np.maximum(1 - (times - bounce_time) / BOUNCE_MEASURED_AFTER_S, 0.0)

    def _clear_of_table(self, points: Array) -> Mask:
        table = self._player.table
        room = self._player.profile.paddle_radius + self.swings.settings.margin + TABLE_ROOM_M
        above = points[:, 2] > table.table_height + room
        behind = points[:, 0] < -table.table_length / 2 - room
        return above | behind

    def _solve(
        self, situation: Situation, time: float, face: float, seed: Array, slack: float
    ) -> Stroke | Refusal:
        """Return the checked stroke for one strike. `seed` is a posture near the answer."""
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
        share = HIT_SPEED_SHARE * self.swings.settings.speed_share
        speeds = self._arm.speeds(posture, velocity, share)
        if speeds is None:
            speed = np.linalg.norm(velocity)
            detail = f"{link} needs {speed:.1f} m/s, more than {share:.0%} of the limits give"
            return Refusal(RefusalReason.SPEED_LIMIT, detail)

        swings = self._serve_swings if situation.serving else self.swings
        hit = np.array([posture, speeds])
        motion = swings.through(situation.start, situation.state, time, hit, body.root_to_world)
        if isinstance(motion, Refusal):
            return motion
        return Stroke(time, face, ball, paddle, contact, motion, blade)


def _place(position: Array) -> str:
    x, y, z = position[:3]
    return f"({x:.2f}, {y:.2f}, {z:.2f}) m"
