"""How fast a heavily spinning ball turns, by filtering its flight under several hypotheses.

Lift hardly grows with spin beyond 150 rad/s, and then falls again. So the flight soon shows the
spin's axis, but a single Kalman filter settles on a wrong rate, and is sure of it. The rate shows
only in the bounce, and in how the axis turns there. Once a ball is seen to spin heavily, its flight
is filtered again from the start for each of a few rates about that axis (a Gaussian sum).
"""

import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball.model import shot_axes
from stereo_vision.track.belief import BALL, SPIN, VELOCITY, Belief
from stereo_vision.track.sensing import SensorFrame

# An estimate beyond this, before the first bounce, starts the hypotheses.
HEAVY_RAD_S = 90.0
# No later than this after the ball was found.
LONGEST_WAIT_S = 1.0
# Their rates,
RATES_RAD_S = (160.0, 220.0, 280.0)
# and one standard deviation of each: of its rate, of its axis, and about the line of flight.
RATE_DEVIATION_RAD_S = 27.0
AXIS_DEVIATION_RAD = 0.3
CORKSCREW_DEVIATION_RAD_S = 30.0
# Costs are -2 log likelihood. A hypothesis that costs this much more than the best is dropped.
HOPELESS_COST = 25.0
# A hypothesis takes in at most this many old sightings for each new one, to bound a frame's work.
CATCHING_UP = 6


@dataclass(slots=True)
class _Sighting:
    time: float
    """Of the track, which may be later than the frame's."""
    frame: SensorFrame
    detection: int


@dataclass(slots=True)
class _Hypothesis:
    belief: Belief
    cost: float = 0.0
    bounces: int = 0

    def absorb(self, sighting: _Sighting) -> None:
        self.bounces += self.belief.advance(sighting.time)
        self.cost += self.belief.correct(sighting.frame, sighting.detection)


class SpinHypotheses:
    """Follows one flight beside its track, from the belief `start` with the usual spin prior."""

    def __init__(self, start: Belief, bounces: int) -> None:
        self.is_over = False
        """Whether there is nothing more to decide."""
        self._usual = _Hypothesis(start.copy(), bounces=bounces)
        self._pending: list[_Sighting] = []
        self._hypotheses: list[_Hypothesis] = []

    def refine(self, belief: Belief, bounces: int, frame: SensorFrame, detection: int) -> None:
        """Take a sighting that `belief` has taken in, and put the hypotheses' mean in `belief`."""
        self._pending.append(_Sighting(belief.time, frame, detection))
        if not self._hypotheses:
            self._wait(belief, bounces)
            return
        for sighting in self._pending[:CATCHING_UP]:
            for hypothesis in self._hypotheses:
                hypothesis.absorb(sighting)
        del self._pending[:CATCHING_UP]
        # States from either side of a bounce have no mean.
        if not self._pending and all(each.bounces == bounces for each in self._hypotheses):
            self._blend(belief)

    def _wait(self, belief: Belief, bounces: int) -> None:
        usual = self._usual
        spin = belief.mean[SPIN]
        if bounces > usual.bounces or belief.time > usual.belief.time + LONGEST_WAIT_S:
            self.is_over = True
        elif math.hypot(*spin.tolist()) > HEAVY_RAD_S:
            heavy = [_spinning(usual.belief, spin, rate) for rate in RATES_RAD_S]
            self._hypotheses = [usual, *(_Hypothesis(each, 0.0, usual.bounces) for each in heavy)]

    def _blend(self, belief: Belief) -> None:
        """Give `belief` the hypotheses' mean, and the best one's covariance with their spread."""
        best = min(self._hypotheses, key=lambda each: each.cost)
        kept = [each for each in self._hypotheses if each.cost < best.cost + HOPELESS_COST]
        self._hypotheses = kept
        self.is_over = len(kept) < 2
        if not kept:  # A detection was behind a camera for all of them.
            return
        weights = np.exp([(best.cost - each.cost) / 2 for each in kept])
        weights /= weights.sum()
        means = np.array([each.belief.mean for each in kept])
        belief.mean[:] = weights @ means
        apart = means[:, BALL] - belief.mean[BALL]
        belief.covariance[:] = best.belief.covariance
        belief.covariance[BALL, BALL] += (weights * apart.T) @ apart


def _spinning(start: Belief, spin: Array, rate: float) -> Belief:
    """Return `start` with a spin of this rate, of topspin and sidespin as in `spin`."""
    forward, left, up = shot_axes(start.mean[VELOCITY]).T
    angle = math.atan2(spin @ up, spin @ left)
    axis = math.cos(angle) * left + math.sin(angle) * up
    axes = np.array([axis, np.cross(forward, axis), forward])
    deviations = np.array(
        [RATE_DEVIATION_RAD_S, AXIS_DEVIATION_RAD * rate, CORKSCREW_DEVIATION_RAD_S]
    )
    belief = start.copy()
    belief.reset(SPIN, rate * axis, (deviations**2 * axes.T) @ axes)
    return belief
