"""The place and the time of a step in play, planned anew on every tick.

The planner is the one that catches a shove. It is given the measured capture point, and leaves a
step as it was offered for as long as the soles can make up for the difference.
"""

import math

from balance_control.biped import Biped
from balance_control.footwork.pendulum import (
    ARRIVAL_LEAD_S,
    Pendulum,
    Stride,
    Sway,
    centre_of,
    feet_of,
)
from balance_control.planar import Pose, shortened
from balance_control.walking.catching.gains import CatchGains
from balance_control.walking.catching.landing import LandingPlanner, SwingState
from balance_control.walking.catching.reach import LegReach
from balance_control.walking.catching.swing import TIME_FIXED_S
from balance_control.walking.catching.tipping import Tipping

# A crouching leg reaches further, and the balance law leaves the soles' edges alone. The foot's
# speed is bounded by `MOST_JERK` instead of `effort`.
GAINS = CatchGains(reach=0.48, effort=2.0, support=0.65)
# A change of place asks no more of the foot than this many leg lengths a second cubed.
MOST_JERK_PER_S3 = 300.0
# A path of least jerk begins with this multiple of its length over its time cubed.
FIRST_JERK = 60.0
# A foot lands no more than this share of its swing early or late.
MOST_RETIMING_SHARE = 0.2


class StepReplanner:
    """Call `replanned` on each tick of a swing."""

    def __init__(self, biped: Biped, pendulum: Pendulum) -> None:
        self._pendulum = pendulum
        leg = LegReach(biped)
        self._most_jerk = MOST_JERK_PER_S3 * leg.length
        half_sole = complex(*biped.feet.size) / 2
        spacing = 2 * biped.half_stance
        self._planner = LandingPlanner(leg, half_sole, spacing, spacing, pendulum.coupling)
        self._planner.gains = GAINS

    def replanned(
        self, stride: Stride, sway: Sway, offered: Stride, support: Pose, departure: Tipping
    ) -> tuple[complex, float]:
        """Return the step's place and its swing time.

        `offered` is the step as it began, and `departure` the measured state less the pattern's.
        """
        pendulum = self._pendulum
        period = pendulum.period
        time_left = stride.swing_time - sway.elapsed
        if time_left < TIME_FIXED_S:
            return stride.place, stride.swing_time
        frame = support.to(Pose())
        centre = centre_of(pendulum, stride, sway) + departure.centre
        momentum = pendulum.lag * sway.speed + departure.momentum
        tipping = Tipping(centre, momentum, departure.push).placed(frame)
        foot = SwingState(
            stride.foot,
            frame.then(Pose(feet_of(stride, sway)[stride.foot])).point,
            frame.forward * sway.travel.speed,
            frame.then(Pose(offered.place)).point,
            offered.swing_time - sway.elapsed,
        )
        leeway = MOST_RETIMING_SHARE * offered.swing_time
        times = (time_left, time_left - period, time_left + period)
        allowed = [time for time in times if abs(time - foot.time_left) <= leeway] or [time_left]
        landing = self._planner.best(foot, tipping, 1 / math.sqrt(pendulum.lag), allowed)
        change = support.then(Pose(landing.place)).point - stride.place
        most = self._most_jerk * (landing.time - ARRIVAL_LEAD_S) ** 3 / FIRST_JERK
        return stride.place + shortened(change, most), sway.elapsed + landing.time
