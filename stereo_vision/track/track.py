"""One ball that is being followed."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from stereo_vision.track.belief import POSITION, VELOCITY, Belief, Dynamics
from stereo_vision.track.motion import HEIGHT_INDEX, SLOWEST_BOUNCE
from stereo_vision.track.sensing import SensorFrame

FASTEST_CARRY = 1.5  # m/s; a faster ball is never taken to have been caught
SURPRISE = 6.0  # the squared Mahalanobis distance that starts a rival belief
DECISIVE_EVIDENCE = 12.0  # twice the log of the likelihood ratio at which the rival takes over
GRASP_VELOCITY = 0.1  # m/s; what taking hold of a ball, or letting go, may add
TOUCHING = 0.005  # m
SHORTEST_LESSON = 0.3  # s of flight that may teach the model and the mountings
MOST_SURPRISING_LESSON = 0.25  # the share of its sightings that may have been surprises

# Two tracks of one ball meet within this time (s) and gap (m), which unequal forces (m/s^2) widen.
CONTACT_SLACK, CONTACT_GAP, CONTACT_ACCELERATION = 0.02, 0.02, 5.0


@dataclass(eq=False, slots=True)
class Track:
    """A belief about one ball, with the history that decides whether and what it is.

    The ball is either flying or carried. A surprising detection starts a rival belief in the other
    of the two, which takes over if it goes on explaining the detections better (a CUSUM test).
    """

    belief: Belief
    other_dynamics: Dynamics
    started: float
    """When the present flight was first seen."""
    id: int = 0
    """Zero until the track is confirmed."""
    hits: int = 0
    bounces: int = 0
    sightings: int = 0
    misses: int = 0
    """Frames in a row without the ball, from sensors that have seen it."""
    surprises: int = 0
    last_seen: float = -math.inf
    last_seen_by: dict[int, float] = field(default_factory=dict)
    marker: Array = field(default_factory=lambda: np.full(3, math.nan))
    """The last marker that it was given, in the tracker's frame."""
    rival: Belief | None = None
    evidence: float = 0.0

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
        mean, table = self.belief.mean, self.belief.dynamics.coefficients[physics.TABLE_HALF_LENGTH]
        is_level = bool(table > 0.0 and abs(mean[5]) < SLOWEST_BOUNCE)
        return self.is_held or (is_level and self.is_on_table(mean, TOUCHING))

    @property
    def is_instructive(self) -> bool:
        """Whether the flight went so well that it may teach the model and the mountings."""
        return (
            self.seen_for > SHORTEST_LESSON
            and self.surprises < MOST_SURPRISING_LESSON * self.sightings
            and not self.is_carried
        )

    def is_on_table(self, position: Array, margin: float) -> bool:
        """Whether a ball at `position` would be within `margin` of touching the table."""
        coefficients = self.belief.dynamics.coefficients
        height = position[2] - self.belief.mean[HEIGHT_INDEX] - coefficients[physics.RADIUS]
        x, y = np.maximum(np.abs(position[:2]) - margin, 0.0)
        return bool(abs(height) < margin and physics.is_over_table(x, y, coefficients))

    def advance(self, time: float) -> None:
        """Coast to `time`."""
        self.bounces += self.belief.advance(time)

    def absorb(self, frame: SensorFrame, index: int, distance: float = 0.0) -> None:
        """Take in a detection that lay at this squared Mahalanobis distance."""
        if distance > SURPRISE:
            self.surprises += 1
            if self.rival is None:
                self._start_rival()
        cost = self.belief.correct(frame, index)
        if self.rival is not None:
            self.rival.advance(self.belief.time)
            self._weigh_rival(self.rival, cost - self.rival.correct(frame, index))
        self.sightings += 1
        self.misses = 0
        self.last_seen = max(self.last_seen, frame.time)
        self.last_seen_by[frame.sensor] = frame.time
        if len(frame.noise) == 3:
            pose = frame.sensor_to_world
            self.marker = pose[:3, :3] @ frame.detections[index] + pose[:3, 3]

    def hold(self) -> None:
        """Take the ball to be held from now on."""
        if not self.is_held:
            self.belief.dynamics, self.other_dynamics = self.other_dynamics, self.belief.dynamics
        self.rival = None

    def _start_rival(self) -> None:
        if self.is_held or math.hypot(*self.belief.mean[VELOCITY]) < FASTEST_CARRY:
            self.rival, self.evidence = self.belief.copy(), 0.0
            self.rival.dynamics = self.other_dynamics
            self.rival.covariance[VELOCITY, VELOCITY] += GRASP_VELOCITY**2 * np.eye(3)

    def _weigh_rival(self, rival: Belief, advantage: float) -> None:
        self.evidence += advantage
        if self.evidence > DECISIVE_EVIDENCE:
            self.other_dynamics, self.belief = self.belief.dynamics, rival
            self.started, self.bounces = rival.time, 0
        if not -SURPRISE < self.evidence <= DECISIVE_EVIDENCE:
            self.rival = None

    def was_seen_with(self, other: Track) -> bool:
        """Whether one frame showed both, which proves that they are two balls."""
        return not self.last_seen_by.items().isdisjoint(other.last_seen_by.items())

    def meeting(self, earlier: Track) -> tuple[Array, float]:
        """Return where this track came closest to an earlier one since that was lost, and the gap.

        The gap is in units of what the two beliefs allow: under 1, they may be one ball.
        """
        mine, theirs = self.belief, earlier.belief
        offset = mine.mean[POSITION] - theirs.mean[POSITION]
        parting = mine.mean[VELOCITY] - theirs.mean[VELOCITY]
        lost = min(earlier.last_seen, self.started) - CONTACT_SLACK
        ago = float(offset @ parting / (parting @ parting + 1e-9))
        ago = min(max(ago, mine.time - self.started - CONTACT_SLACK), mine.time - lost)
        allowed = CONTACT_GAP + CONTACT_ACCELERATION * ago**2
        for belief in (mine, theirs):
            allowed += 3.0 * (belief.deviation(POSITION) + ago * belief.deviation(VELOCITY))
        place = mine.mean[POSITION] - ago * mine.mean[VELOCITY]
        return place, math.hypot(*(offset - ago * parting)) / allowed
