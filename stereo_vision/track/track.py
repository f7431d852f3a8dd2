"""One ball that is being followed."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.ball.physics import VZ, Z
from stereo_vision.track.belief import POSITION, SPIN, VELOCITY, Belief, Dynamics
from stereo_vision.track.heavy_spin import SpinHypotheses
from stereo_vision.track.motion import HEIGHT_INDEX, SLOWEST_BOUNCE_M_S
from stereo_vision.track.sensing import SensorFrame

FASTEST_CARRY_M_S = 1.5  # a faster ball is never taken to have been caught
SURPRISING_DISTANCE = 6.0  # the squared Mahalanobis distance that starts a rival belief
DECISIVE_EVIDENCE = 12.0  # twice the log of the likelihood ratio at which the rival takes over
GRASP_VELOCITY_M_S = 0.1  # what taking hold of a ball, or letting go, may add
TOSS_SPIN_RAD_S = 5.0  # one standard deviation, for a ball that has left a hand
TOUCHING_GAP_M = 0.005  # a ball this near the table lies on it

# The model and the mountings are learned only from flights this long and with this few surprises.
SHORTEST_LEARNING_FLIGHT_S = 0.3
MOST_SURPRISES_SHARE = 0.25

# Two tracks of one ball meet within this time and gap, which unequal forces on them widen.
CONTACT_SLACK_S = 0.02
CONTACT_GAP_M = 0.02
CONTACT_ACCELERATION_M_S2 = 5.0
CONTACT_DEVIATIONS = 3.0  # of each belief, added to the gap


@dataclass(eq=False, slots=True)
class Track:
    """A belief about one ball, with the history that decides whether and what it is.

    The ball is either flying or carried. A surprising detection starts a rival belief in the other
    of the two, which takes over if it goes on explaining the detections better (a CUSUM test).
    """

    belief: Belief
    other_dynamics: Dynamics
    """Those of a carried ball while it flies, and the other way round."""
    started: float
    """When the present flight was first seen."""
    id: int = 0
    """Zero until the track is confirmed."""
    hits: int = 0
    bounces: int = 0
    """On the table, since the last hit."""
    sightings: int = 0
    misses: int = 0
    """Frames in a row without the ball, from sensors that have seen it."""
    surprises: int = 0
    last_seen: float = -math.inf
    last_seen_by: dict[int, float] = field(default_factory=dict)
    """The time of each sensor's last sighting."""
    marker: Array = field(default_factory=lambda: np.full(3, math.nan))
    """The last marker that it was given, in the tracker's frame."""
    rival: Belief | None = None
    evidence: float = 0.0
    """For the rival: twice the log of the likelihood ratio since it started."""
    spin_hypotheses: SpinHypotheses | None = None
    """While it is open whether and how heavily this flight spins."""
    last_held: float = -math.inf
    """When the ball was last seen in a hand."""

    @property
    def seen_for(self) -> float:
        """Seconds of sightings in the present flight."""
        return self.last_seen - self.started

    @property
    def unseen_for(self) -> float:
        """Seconds since the last sighting."""
        return self.belief.time - self.last_seen

    @property
    def is_held(self) -> bool:
        """Whether the belief in force is the one without gravity."""
        return bool(self.belief.dynamics.coefficients[physics.GRAVITY] == 0.0)

    @property
    def is_carried(self) -> bool:
        """Whether something holds the ball up, the table included."""
        if self.is_held:
            return True
        mean = self.belief.mean
        has_table = self.belief.dynamics.coefficients[physics.TABLE_HALF_LENGTH] > 0.0
        is_level = abs(mean[VZ]) < SLOWEST_BOUNCE_M_S
        return bool(has_table and is_level and self.is_on_table(mean, TOUCHING_GAP_M))

    @property
    def is_instructive(self) -> bool:
        """Whether the flight was long and regular enough to learn the model and mountings from."""
        return (
            self.seen_for > SHORTEST_LEARNING_FLIGHT_S
            and self.surprises < MOST_SURPRISES_SHARE * self.sightings
            and not self.is_carried
        )

    def is_on_table(self, position: Array, margin: float) -> bool:
        """Whether a ball at `position` would be within `margin` of touching the table."""
        coefficients = self.belief.dynamics.coefficients
        height = position[Z] - self.belief.mean[HEIGHT_INDEX] - coefficients[physics.RADIUS]
        x, y = np.maximum(np.abs(position[:2]) - margin, 0.0)
        return bool(abs(height) < margin and physics.is_over_table(x, y, coefficients))

    def advance(self, time: float) -> None:
        """Coast to `time`."""
        self.bounces += self.belief.advance(time)

    def absorb(self, frame: SensorFrame, index: int, distance: float = 0.0) -> None:
        """Take in a detection that lay at this squared Mahalanobis distance."""
        if distance > SURPRISING_DISTANCE:
            self.surprises += 1
            if self.rival is None:
                self._start_rival()
        cost = self.belief.correct(frame, index)
        if self.rival is not None:
            self.rival.advance(self.belief.time)
            self._weigh_rival(self.rival, cost - self.rival.correct(frame, index))
        if self.is_held:
            self.last_held = frame.time
            self.spin_hypotheses = None
        elif self.spin_hypotheses:
            self.spin_hypotheses.refine(self.belief, self.bounces, frame, index)
            if self.spin_hypotheses.is_over:
                self.spin_hypotheses = None
        self.sightings += 1
        self.misses = 0
        self.last_seen = max(self.last_seen, frame.time)
        self.last_seen_by[frame.sensor] = frame.time
        if frame.holds_markers:
            self.marker = frame.marker_position(index)

    def hold(self) -> None:
        """Take the ball to be held from now on."""
        if not self.is_held:
            self.belief.dynamics, self.other_dynamics = self.other_dynamics, self.belief.dynamics
        self.rival = None
        self.assume_no_spin()

    def assume_no_spin(self) -> None:
        """Take the ball to be in or from a hand, whose throw must not be mistaken for lift."""
        self.belief.reset(SPIN, 0.0, TOSS_SPIN_RAD_S**2 * np.eye(3))

    def _start_rival(self) -> None:
        if self.is_held or math.hypot(*self.belief.mean[VELOCITY]) < FASTEST_CARRY_M_S:
            self.evidence = 0.0
            self.rival = self.belief.copy()
            self.rival.dynamics = self.other_dynamics
            self.rival.covariance[VELOCITY, VELOCITY] += GRASP_VELOCITY_M_S**2 * np.eye(3)

    def _weigh_rival(self, rival: Belief, advantage: float) -> None:
        self.evidence += advantage
        if self.evidence > DECISIVE_EVIDENCE:
            self.other_dynamics = self.belief.dynamics
            self.belief = rival
            self.started = rival.time
            self.bounces = 0
            self.assume_no_spin()
        if not -SURPRISING_DISTANCE < self.evidence <= DECISIVE_EVIDENCE:
            self.rival = None

    def was_seen_with(self, other: Track) -> bool:
        """Whether one frame showed both, which proves that they are two balls."""
        return not self.last_seen_by.items().isdisjoint(other.last_seen_by.items())

    def meeting(self, earlier: Track) -> tuple[Array, float]:
        """Return where this track came closest to an earlier one since that was lost, and the gap.

        The gap is in units of what the two beliefs allow: under 1, they may be one ball.
        """
        later = self.belief
        offset = later.mean[POSITION] - earlier.belief.mean[POSITION]
        relative_velocity = later.mean[VELOCITY] - earlier.belief.mean[VELOCITY]
        closest_ago = offset @ relative_velocity / (relative_velocity @ relative_velocity + 1e-9)
        # They can only have met between the loss of the one and the start of the other.
        least_ago = later.time - self.started - CONTACT_SLACK_S
        most_ago = later.time - (min(earlier.last_seen, self.started) - CONTACT_SLACK_S)
        ago = min(max(float(closest_ago), least_ago), most_ago)

        allowed_gap = CONTACT_GAP_M + CONTACT_ACCELERATION_M_S2 * ago**2
        for belief in (later, earlier.belief):
            deviation = belief.deviation(POSITION) + ago * belief.deviation(VELOCITY)
            allowed_gap += CONTACT_DEVIATIONS * deviation
        place = later.mean[POSITION] - ago * later.mean[VELOCITY]
        return place, math.hypot(*(offset - ago * relative_velocity)) / allowed_gap
