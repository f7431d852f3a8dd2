"""Where and when the swing foot lands, from the capture point.

On one foot the capture point `x` runs away from a constant ZMP `p`, to `p + (x - p) exp(omega t)`.
For each time of landing, the ZMP does what the sole allows, and the foot goes as much further as
the rest needs and the leg can manage. The time that costs least is taken.

Points are complex, in the frame of the supporting sole.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from balance_control.planar import Pose, clipped, shortened
from balance_control.walking.catching.gains import CatchGains
from balance_control.walking.catching.reach import LegReach
from balance_control.walking.catching.support import beyond
from balance_control.walking.catching.tipping import Tipping
from balance_control.walking.gait import OUTWARD

# The foot keeps to its wanted place if the capture point will be within the first share of the
# soles. Beyond the second, the step has missed it.
HARMLESS_SHARE = 0.4
SAFE_SHARE = 0.75
# The load takes this long to reach a foot that has landed.
LOADING_TIME_S = 0.035
# The foot takes this long to reach its top speed, and is over its place this long before it lands.
SPEED_UP_TIME_S = 0.13
ARRIVAL_LEAD_S = 0.01
# No step ends further than this from beside the other foot, in leg lengths.
LONGEST_STRIDE = 0.85
# The leg must reach its place even if only this share of the push goes on bringing the hip there.
TRUSTED_PUSH = 0.5
# A miss counts as a detour so many times as long, and a second early or late as so many legs.
MISS_COST = 5.0
TIME_COST_PER_S = 1.0
# A miss goes on growing after an early landing, so all are compared at one time. They grow at this
# share of their rate until then, since the sooner a foot is down, the sooner the next can lift.
MISS_GROWTH_SHARE = 0.8


class SwingState(NamedTuple):
    """A foot that is in the air or about to be, and where it is wanted."""

    foot: int
    point: complex
    velocity: complex
    wanted: complex
    time_left: float
    """Until it would land, undisturbed."""


class Landing(NamedTuple):
    """A plan for the rest of a step."""

    cost: float
    time: float
    """From now until touch-down."""
    place: complex
    zmp: complex
    """Until then."""


class LandingPlanner:
    """The soles' centres stand `spacing` apart at rest, and never less than `nearest` sideways.

    `coupling` is as in `pattern.py`.
    """

    def __init__(
        self, leg: LegReach, half_sole: complex, spacing: float, nearest: float, coupling: float
    ) -> None:
        self.gains = CatchGains()
        self._leg = leg
        self._half_sole = half_sole
        self._spacing = spacing
        self._nearest = nearest
        self._coupling = coupling

    @property
    def acceleration(self) -> float:
        """What the plans expect of a swinging foot, m/s²."""
        return self.gains.effort * self._leg.speed / SPEED_UP_TIME_S

    def best(
        self, swing: SwingState, tipping: Tipping, omega: float, times: Iterable[float]
    ) -> Landing:
        """Return the cheapest landing at one of some times from now."""
        plans = (self._landing(swing, tipping, omega, time) for time in times)
        return min(plans, key=lambda plan: plan.cost)

    def _landing(self, swing: SwingState, tipping: Tipping, omega: float, time: float) -> Landing:
        capture = tipping.capture_point(omega)
        growth = math.exp(omega * (max(time, 0.0) + LOADING_TIME_S))
        # A leg that swings ahead tips the robot after it, as a push would.
        drag = -self._coupling * (1 + growth) / 2
        unopposed = growth * capture + drag * (swing.wanted - swing.point)
        between_feet = swing.wanted / 2
        sole = self.gains.support * self._half_sole
        zmp = clipped((unopposed - between_feet) / (growth - 1), sole)
        arrival = unopposed - (growth - 1) * zmp

        detour = beyond((Pose(), Pose(swing.wanted)), arrival, HARMLESS_SHARE * self._half_sole)
        centre = tipping._replace(push=TRUSTED_PUSH * tipping.push).centre_after(time, zmp, omega)
        place = self._within_reach(swing.foot, swing.wanted + detour / (1 - drag), centre)
        place, overrun = self._in_time(swing, place, max(time - ARRIVAL_LEAD_S, 0.0))

        arrival += drag * (place - swing.wanted)
        miss = abs(beyond((Pose(), Pose(place)), arrival, SAFE_SHARE * self._half_sole))
        miss *= math.exp(MISS_GROWTH_SHARE * omega * (swing.time_left - time))
        lateness = TIME_COST_PER_S * self._leg.length * (time - swing.time_left)
        cost = MISS_COST**2 * (miss**2 + overrun**2) + abs(place - swing.wanted) ** 2 + lateness**2
        return Landing(cost, time, place, zmp)

    def _within_reach(self, foot: int, place: complex, centre: complex) -> complex:
        """Return the nearest place that a leg reaches from a centre of mass, without crossing."""
        outward = OUTWARD[foot]
        beside = 1j * outward * self._spacing
        hip = centre + beside / 2
        place = hip + shortened(place - hip, self.gains.reach * self._leg.length)
        place = beside + shortened(place - beside, LONGEST_STRIDE * self._leg.length)
        return complex(place.real, outward * max(outward * place.imag, self._nearest))

    def _in_time(self, swing: SwingState, place: complex, time: float) -> tuple[complex, float]:
        """Return the nearest place that the foot gets to, and how far it then still slides on."""
        rate = self.acceleration
        speed = abs(swing.velocity)
        braking = swing.velocity * speed / (2 * rate)
        spare = time - speed / rate
        way = place - swing.point
        if spare <= 0 or abs(way) <= abs(braking):
            return swing.point + shortened(way, abs(braking)), max(-spare, 0.0) * speed
        # In the spare time it speeds up and coasts, on its way beyond where it could stop.
        way -= braking
        along = max((swing.velocity * way.conjugate()).real / abs(way), 0.0)
        speeding = min(spare / 2, max(SPEED_UP_TIME_S - along / rate, 0.0))
        furthest = along * spare + rate * speeding * (spare - speeding)
        return swing.point + braking + shortened(way, furthest), 0.0
