"""Choosing when, where and with which face to meet a ball, and keeping that stroke up to date."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import advance, impact, step
from eyehand_core.robot.state import TICK
from eyehand_core.settings import NonNegative, Positive
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.aim import Aim, Contact
from paddle_mpc.stroke.flight import BaseState, PredictedFlight
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.repertoire import FACES, Repertoire
from paddle_mpc.stroke.rubber import Rubber
from paddle_mpc.stroke.swing import PEAK_OVER_MEAN, Swings, SwingSettings

STEPS = 4
# By how many of a posture's tolerances a strike may be off. A new one must have reach to spare, or
# the next prediction would void it; less so when there is nothing better.
SLACK_TO_SWITCH, SLACK_TO_START, SLACK_TO_KEEP = 1.0, 3.0, 8.0
# Strike times this close together share their failures, each of which makes them dearer.
TIME_BUCKET, FAILURE_COST = 0.03, 1.0
# Another strike replaces a feasible one only if it is this much cheaper, and this far ahead.
SWITCH_SHARE, SWITCH_TIME = 0.75, 0.28
SHORTEST_APPROACH = 0.1
# A serve hit this high above the table clears the net, and can still be fast.
SERVE_HEIGHT = 0.31
# The costs beside the posture's: of hurry, of a ball met before its bounce has been measured,
# and of each metre further from the net.
HURRY_COST, AWKWARD_COST, BOUNCE_MEASURED_AFTER, DISTANCE_COST = 0.15, 1.0, 0.2, 0.3


@dataclass(frozen=True)
class AimSettings:
    """What a return should be like."""

    ground_speed: Positive = 3.9
    """Its mean speed over the table in m/s, unless the net needs a slower and higher one."""
    net_margin: NonNegative = 0.06
    """Metres between the ball and the top of the net."""


@dataclass(frozen=True)
class Stroke:
    """A checked motion that meets the ball at `time`. Vectors are in `world`."""

    time: float
    face: float
    ball: Array
    paddle: Array
    contact: Contact
    motion: Spline


@dataclass(frozen=True)
class Situation:
    """One tick's question: hit `flight` within `window`, with the arm in `state` at `start`."""

    flight: PredictedFlight
    window: tuple[float, float]
    target: Array
    serving: bool
    body: BaseState
    start: float
    state: Array


class StrokeSearch:
    """Solves one strike a call, so that a replan's time is bounded: the present one or a rival."""

    def __init__(self, player: Player, aim: AimSettings, swing: SwingSettings) -> None:
        self._player, self._arm, self._aim = player, player.arm, aim
        self._repertoire = Repertoire(player.arm)
        self.swings = Swings(player.arm, swing)
        self._serves = Swings(player.arm, swing.for_serves())
        self.rubber = Rubber(player.table)
        self._failures: Counter[tuple[int, int]] = Counter()
        self._holds = False
        self.rival_due = False
        """Whether the next call is to look for a better strike than the present one."""
        self._offset = player.table.radius + player.profile.paddle_thickness / 2
        self._warm_up()

    def forget(self) -> None:
        """Prepare for another ball."""
        self._failures.clear()
        self.rival_due = False

    def improve(self, situation: Situation, current: Stroke | None) -> Stroke | str:
        """Return a stroke for the newest prediction, `current` if it stands, or why none does."""
        if current is None or not situation.window[0] < current.time < situation.window[1]:
            self.rival_due = False
            return self._rival(situation, None) or "out of reach"
        if self.rival_due:
            self.rival_due = False
            rival = self._rival(situation, current if self._holds else None)
            if self._holds and not isinstance(rival, Stroke):
                return current
            if rival:
                return rival
        seed = current.motion.knots[1, 0]
        found = self._solve(situation, current.time, current.face, seed, SLACK_TO_KEEP)
        self._holds = isinstance(found, Stroke)
        self.rival_due = not self._holds or current.time - situation.start >= SWITCH_TIME
        return found

    def _rival(self, situation: Situation, held: Stroke | None) -> Stroke | str | None:
        """Try the cheapest strike, if there is one that is much cheaper than `held`."""
        times, postures, costs = self._options(situation)
        if not np.isfinite(costs).any():
            return None
        face, index = np.unravel_index(np.argmin(costs), costs.shape)
        if held:
            kept = costs[FACES.index(held.face), np.argmin(np.abs(times - held.time))]
            if costs[face, index] > SWITCH_SHARE * kept:
                return None
        seed, time = postures[face, index], float(times[index])
        slack = SLACK_TO_SWITCH if held else SLACK_TO_START
        found = self._solve(situation, time, FACES[face], seed, slack)
        if isinstance(found, str):
            self._failures[int(face), round(time / TIME_BUCKET)] += 1
        return found

    def _warm_up(self) -> None:
        """Compile each step, or load it from the cache, so that the first ball does not wait."""
        table, arm = self._player.table, self._arm
        ball = np.array([-1.3, 0.0, table.table_height + 0.3, -4.0, 0.0, 0.0, 0.0, 0.0, 0.0])
        advance(step(ball, TICK, table.coefficients), TICK, table.coefficients)
        impact(ball, np.array([1.0, 0.0, 0.0]), np.zeros(3), *self.rubber.surface, table.radius)
        self._aim_for(table.coefficients).returning(ball, np.array([0.8, 0.0]))
        arm.speeds(arm.chain.home, np.zeros(3), 1.0)
        resting, afar = Spline.at_rest(0.0, arm.chain.home).at(0.0), np.eye(4)
        afar[0, 3] = -table.table_length - 1.0
        self.swings.homeward(0.0, resting, afar)

    def _aim_for(self, coefficients: Array) -> Aim:
        table, surface, wishes = self._player.table, self.rubber.surface, self._aim
        return Aim(table, coefficients, surface, wishes.ground_speed, wishes.net_margin)

    def _options(self, situation: Situation) -> tuple[Array, Array, Array]:
        """Return the times, and for each face and time the repertoire's posture and its cost."""
        flight, arm, table = situation.flight, self._arm, self._player.table
        earliest = max(situation.window[0], situation.start + SHORTEST_APPROACH)
        chosen = slice(*np.searchsorted(flight.times, [earliest, situation.window[1]]))
        times, points = flight.times[chosen], flight.states[chosen, :3]
        room = self._player.profile.paddle_radius + self.swings.settings.margin + 0.01
        clear = points[:, 2] > table.table_height + room
        clear |= points[:, 0] < -table.table_length / 2 - room
        postures = self._repertoire.postures(situation.body.points_to_root(points))
        away, ahead = postures - arm.chain.home, times - situation.start
        travel = np.abs(postures - situation.state[0] - 0.25 * ahead[:, None] * situation.state[1])
        hurry = PEAK_OVER_MEAN * (travel / arm.limits.velocity).max(axis=2, initial=0.0) / ahead
        awkward = np.maximum(1 - (times - situation.window[0]) / BOUNCE_MEASURED_AFTER, 0.0)
        if situation.serving:
            awkward = np.abs(points[:, 2] - table.table_height - SERVE_HEIGHT) / SERVE_HEIGHT * 3
        costs = ((away @ arm.metric) * away).sum(axis=2) * (1 + HURRY_COST / ahead**2) / 2
        costs += 2 * hurry**3 + AWKWARD_COST * awkward**2 - DISTANCE_COST * (points[:, 0] + 1)
        buckets = np.rint(times / TIME_BUCKET)
        for (face, bucket), count in self._failures.items():
            costs[face, buckets == bucket] += FAILURE_COST * count
        return times, postures, np.where(clear & (hurry < 1.15), costs, np.inf)

    def _solve(
        self, situation: Situation, time: float, face: float, seed: Array, slack: float
    ) -> Stroke | str:
        flight, arm, settings = situation.flight, self._arm, self.swings.settings
        if time < situation.start + 2 * TICK:
            return "too late"
        ball, body = flight.at(time), situation.body.at(time)
        aim = self._aim_for(flight.coefficients)
        wanted = (aim.serving if situation.serving else aim.returning)(ball, situation.target)
        if wanted is None:
            return "no return from there clears the net"
        contact = Contact(self.rubber.facing_for(wanted.normal), wanted.velocity)
        paddle = ball[:3] - self._offset * contact.normal
        point, facing = body.points_to_root(paddle), face * body.vector_to_root(contact.normal)
        posture = arm.posture(seed, point, facing, body.root_to_world, STEPS, slack)
        if posture is None:
            return "out of reach"
        velocity = body.velocity_to_root(contact.velocity, point)
        speeds = arm.speeds(posture, velocity, 0.9 * settings.speed_share)
        if speeds is None:
            return "too fast for the joints"
        hit = np.array([posture, speeds])
        swings = self._serves if situation.serving else self.swings
        motion = swings.through(situation.start, situation.state, time, hit, body.root_to_world)
        return (
            motion if isinstance(motion, str) else Stroke(time, face, ball, paddle, contact, motion)
        )
