"""What each strike along a ball's path costs. A *strike* is a time and a face of the paddle."""

import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.ball.physics import WX
from paddle_mpc.stroke import reach
from paddle_mpc.stroke.aim import rough_brushes
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.protocol import Situation
from paddle_mpc.stroke.repertoire import Repertoire
from paddle_mpc.stroke.swing import PEAK_OVER_MEAN, Swings

# No new strike is sooner than this.
SHORTEST_APPROACH_S = 0.1
# Beyond the paddle's radius and the margin, a strike keeps this far from the table.
TABLE_ROOM_M = 0.01
# A posture's cost doubles when it must be reached within the square root of this, in s^2.
HURRY_COST = 0.15
# The cost of a move at the speed limits. It grows with the cube of the speed.
SPEED_COST = 2
# A strike is gentle if a quintic to it seems to need less than this share of the speed limits,
MOST_SPEED_SHARE = 1.15
# and its strain is less than this.
GENTLE_STRAIN = 0.55
# The cost of each squared unit of strain beyond that.
STRAIN_COST = 40.0
# A strike with more strain than this is not tried.
MOST_TRIED_STRAIN = 1.8
# The share of the time until the hit for which a joint is taken to keep its present speed.
COASTING_SHARE = 0.25
# The cost of a hit right at the bounce. It fades until the bounce has revealed the spin.
AWKWARD_COST = 1.0
BOUNCE_MEASURED_AFTER_S = 0.2
# A spin beyond this, whose rate is in doubt by this much, takes longer to measure and matters more.
HEAVY_SPIN_RAD_S = 110.0
DOUBTFUL_SPIN_RAD_S = 15.0
HEAVY_SPIN_MEASURED_AFTER_S = 0.3
HEAVY_SPIN_AWKWARDNESS = 3.0
# A serve hit this high above the table clears the net, and can still be fast.
SERVE_HEIGHT_M = 0.27
# A serve that is off that height by one part in this many costs `AWKWARD_COST`.
SERVE_HEIGHT_PARTS = 3
# One from higher than this would be a lob.
HIGHEST_SERVE_M = 0.42
# The cost of each metre by which a hit lies behind `NEUTRAL_X_M`.
DISTANCE_COST = 0.3
NEUTRAL_X_M = -1
# A strike is chosen for no more spin than this.
MOST_ROUGH_SPIN_RAD_S = 150.0
# The cost of each squared unit of the strain that the brush takes.
BRUSH_STRAIN_COST = 4.0
# The backswing reaches as far as the paddle moves in this time, at its velocity at the hit.
BACKSWING_S = 0.07
# The cost of a brush for whose backswing or follow-through the table leaves no room.
CRAMPED_COST = 4.0
# Paths of the trunk are compared on one in so many of the ball's states.
COARSE_STEP = 3
# A strike this far within the arm's reach is safe from a wrong prediction. Along a path, one at the
# edge costs so much more, and one beyond it this much and more.
ROOMY_DEPTH_M = 0.2
EDGE_COST = 3.0
OUT_OF_REACH_COST = 6.0
# No path is taken for a ball that stays this far out of reach.
HOPELESS_M = 0.25


@dataclass(frozen=True)
class Strikes:
    """The strikes along a path. All but the times and the balls are by face, and then by time."""

    times: Array
    balls: Array
    postures: Array
    """From the repertoire."""
    gentle: Mask
    """Whether one quintic seems to get there."""
    costs: Array
    """Infinite for what is out of reach."""


class StrikePricer:
    """Prices in two steps, since the second is often not needed: it only ever adds."""

    def __init__(self, player: Player, swings: Swings) -> None:
        self._player = player
        self._arm = player.arm
        self._settings = swings.settings
        self._limits = np.array([swings.top_speed, swings.top_acceleration])
        self._repertoire = Repertoire(player.arm, player.root_to_world)

    def by_posture(self, situation: Situation) -> Strikes:
        """Price the joints' travel, the hurry, and the place of the hit."""
        times, balls = _candidates(situation)
        in_root = situation.body.points_to_root_at(balls[:, :3], times)
        return self._by_posture(situation, times, balls, in_root)

    def along_paths(
        self,
        situation: Situation,
        openings: Array,
        path_times: Array,
        displacements: Array,
        ground_speed: float,
    ) -> Array:
        """Return the cost of the cheapest strike along each of the trunk's paths.

        `displacements` is shaped (path, time, 6), as `BaseState.path` is at `path_times`.
        `openings` holds each path's earliest time for a strike.
        """
        times, balls = (each[::COARSE_STEP] for each in _candidates(situation))
        paths = len(displacements)
        if not len(times):
            return np.full(paths, np.inf)
        samples = np.minimum(np.searchsorted(path_times, times), len(path_times) - 1)
        in_root = situation.body.points_to_displaced_root(balls[:, :3], displacements[:, samples])
        tiled = np.tile(times, paths), np.tile(balls, (paths, 1)), in_root.reshape(-1, 3)
        strikes = self.with_strain(situation, self._by_posture(situation, *tiled), ground_speed)
        depths = self._repertoire.depths(in_root.reshape(-1, 3))
        costs = np.minimum(strikes.costs.min(axis=0), OUT_OF_REACH_COST)
        costs += EDGE_COST * np.maximum(1 - depths / ROOMY_DEPTH_M, 0.0)
        hopeful = self._clear_of_table(strikes.balls[:, :3]) & (depths > -HOPELESS_M)
        hopeful &= (times > openings[:, None]).ravel()
        return np.asarray(np.where(hopeful, costs, np.inf).reshape(paths, -1).min(axis=1))

    def _by_posture(
        self, situation: Situation, times: Array, balls: Array, in_root: Array
    ) -> Strikes:
        points = balls[:, :3]
        ahead = times - situation.start
        postures = self._repertoire.postures(in_root)

        away = postures - self._arm.chain.home
        costs = ((away @ self._arm.metric) * away).sum(axis=2) * (1 + HURRY_COST / ahead**2) / 2
        speed_share = self._speed_share(situation, postures, ahead)
        costs += (
            SPEED_COST * np.minimum(speed_share, MOST_SPEED_SHARE) ** 3
            + AWKWARD_COST * self._awkwardness(situation, times, points) ** 2
            - DISTANCE_COST * (points[:, 0] - NEUTRAL_X_M)
        )
        gentle = speed_share < MOST_SPEED_SHARE
        low = points[:, 2] < self._player.table.table_height + HIGHEST_SERVE_M
        possible = self._clear_of_table(points) & (
            gentle & low if situation.serving else ~np.isnan(costs)
        )
        costs = np.where(possible, costs, np.inf)
        return Strikes(times, balls, postures, gentle, costs)

    def with_strain(self, situation: Situation, strikes: Strikes, ground_speed: float) -> Strikes:
        """Add the cost of how near to its limits the arm must go.

        A plain return decides what is possible. A spin only makes a strike dearer.
        """
        plain = self.contacts(situation, strikes.balls, ground_speed)
        strains = self._strains(situation, strikes, *plain)
        costs = strikes.costs + STRAIN_COST * np.maximum(strains - GENTLE_STRAIN, 0.0) ** 2
        costs[strains > MOST_TRIED_STRAIN] = np.inf
        if situation.spin:
            costs += self._brush_costs(situation, strikes, situation.spin, ground_speed)
        gentle = strikes.gentle & (strains < GENTLE_STRAIN)
        return Strikes(strikes.times, strikes.balls, strikes.postures, gentle, costs)

    def contacts(
        self, situation: Situation, balls: Array, ground_speed: float
    ) -> tuple[Array, Array]:
        """Return about the paddle's normals in the root frame, and its speeds along them."""
        coefficients = situation.flight.coefficients
        normals, speeds = reach.rough_contacts(balls, situation.target, ground_speed, coefficients)
        return situation.body.vector_to_root(normals), speeds

    def _brush_costs(
        self, situation: Situation, strikes: Strikes, spin: tuple[float, float], ground_speed: float
    ) -> Array:
        """Return the costs of the paddle's speed for a spin, and of lacking the room for it."""
        within_reason = np.multiply(spin, min(MOST_ROUGH_SPIN_RAD_S / math.hypot(*spin), 1.0))
        surface = self._player.rubber.surface
        shot = (situation.target, ground_speed, within_reason)
        _, velocities = rough_brushes(strikes.balls, *shot, surface, situation.flight.coefficients)
        speeds = np.linalg.norm(velocities, axis=1)
        along = situation.body.vector_to_root(velocities / speeds[:, None])
        strains = np.minimum(self._strains(situation, strikes, along, speeds), reach.MOST_STRAIN)
        cramped = self._is_cramped(strikes.balls[:, :3], velocities)
        return BRUSH_STRAIN_COST * strains**2 + CRAMPED_COST * cramped

    def _strains(
        self, situation: Situation, strikes: Strikes, along: Array, speeds: Array
    ) -> Array:
        """Return the strain of giving the paddle these speeds, along axes of the root frame."""
        chain = self._arm.chain
        ahead = strikes.times - situation.start - self._settings.driver_lag
        arm = (chain.screws, chain.link_at_zero, situation.state, self._limits)
        faces = np.ascontiguousarray(strikes.postures)
        return np.array([reach.strains(*arm, each, along, speeds, ahead) for each in faces])

    def _is_cramped(self, points: Array, velocities: Array) -> Mask:
        before = points - BACKSWING_S * velocities
        after = points + self._settings.follow_through / 2 * velocities
        return ~(self._clear_of_table(before) & self._clear_of_table(after))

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
        since_bounce = times - bounce_time
        flight = situation.flight
        heavy = math.hypot(*flight.now[WX:]) > HEAVY_SPIN_RAD_S
        if heavy and flight.spin_doubt > DOUBTFUL_SPIN_RAD_S:
            unmeasured = np.maximum(1 - since_bounce / HEAVY_SPIN_MEASURED_AFTER_S, 0.0)
            return HEAVY_SPIN_AWKWARDNESS * unmeasured
        return np.maximum(1 - since_bounce / BOUNCE_MEASURED_AFTER_S, 0.0)

    def _clear_of_table(self, points: Array) -> Mask:
        table = self._player.table
        room = self._player.profile.paddle_radius + self._settings.margin + TABLE_ROOM_M
        above = points[:, 2] > table.table_height + room
        behind = points[:, 0] < -table.table_length / 2 - room
        return above | behind


def _candidates(situation: Situation) -> tuple[Array, Array]:
    """Return the times and the ball's states at which a new strike could be."""
    flight = situation.flight
    opens, closes = situation.window
    earliest = max(opens, situation.start + SHORTEST_APPROACH_S)
    chosen = slice(*np.searchsorted(flight.times, [earliest, closes]))
    return flight.times[chosen], flight.states[chosen]
