"""Decides which detections belong to which ball, and when balls appear, are hit and vanish.

Detections that no track claims start tentative tracks, which must go on flying like a ball to be
confirmed. A hit throws the ball out of its track's gate, so it is found again the same way; the new
track then takes over from the one whose path it meets.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior
from eyehand_core.ball.physics import VZ, Z
from eyehand_core.settings import within
from stereo_vision.track.belief import GROUND_VELOCITY, POSITION, SPIN, VELOCITY, Dynamics, Mounting
from stereo_vision.track.heavy_spin import SpinHypotheses
from stereo_vision.track.sensing import GATE, SensorFrame
from stereo_vision.track.track import Track
from stereo_vision.track.triangulation import triangulate

MOST_TRACKS = 16
MOST_TENTATIVE = 16
MOST_STARTS_A_FRAME = 4  # from a camera, whose detections come best first
LATEST_FRAME_S = 0.05  # behind the newest; a later one is dropped
LONGEST_PAIRING_S = 0.02  # between two cameras' frames that start a track
PAIRING_DEVIATIONS = 4.0  # by which two rays to one ball may miss each other
LOWEST_BELOW_TABLE_M = 0.45  # a lower ball is out of play
CONFIRMING_INSTANTS = 3  # sightings by each sensor that confirm a track
CONFIRMING_VELOCITY_M_S = 1.5  # the largest standard deviation of a confirmed track's velocity
SMALLEST_HIT_M_S = 0.8  # of change in velocity
FASTEST_LOWERING_M_S = 0.25  # a held ball that is found again sinking faster was let go
LONGEST_THROW_S = 0.25  # what moves a ball this soon after it was held is the hand
VAGUE_POSITION_M = 0.02  # the standard deviation of a poorly seen ball

FastestSpeed = Annotated[float, within(0.1, 100.0, "m/s")]
CoastTime = Annotated[float, within(0.001, 10.0, "s")]


@dataclass(frozen=True)
class TrackerSettings:
    """What a tracker expects of the balls."""

    fastest: FastestSpeed = 20.0
    """The highest speed at which a ball is picked up."""
    coast_time: CoastTime = 0.5
    """The longest that a ball is followed unseen."""
    hit_spin_deviation: Annotated[float, within(0.001, 1000.0, "rad/s")] = 80.0
    """Of the spin just after a hit, about each axis."""


class _Unclaimed(NamedTuple):
    """A camera's latest frame, and those of its rays that belong to no track."""

    frame: SensorFrame
    free: list[int]


class MultiBallTracker:
    """Follows any number of balls, in a frame whose z axis points up.

    Args:
        model: The ball, the table and the spin prior.
        mountings: One for each sensor, in the order that `SensorFrame.sensor` counts them.
        settings: What to expect of the balls.
    """

    def __init__(
        self, model: BallModel, mountings: Sequence[Mounting], settings: TrackerSettings
    ) -> None:
        self.model = model
        self.mountings = mountings
        self.settings = settings
        self._flying = Dynamics.of(model, mountings)
        self._carried = self._flying.carried()
        self._lowest = (
            model.table_height - LOWEST_BELOW_TABLE_M if model.table_length else -math.inf
        )
        self._ids = itertools.count(1)
        self._unclaimed: dict[int, _Unclaimed] = {}
        self._tentative: list[Track] = []
        self.time = -math.inf
        """Of the newest frame, and so of every track."""
        self.tracks: list[Track] = []
        """The confirmed balls."""
        self.rig = self._flying.prior(self.time)
        """What past flights taught of the model and the mountings; new tracks start from it."""

    def update(self, frame: SensorFrame) -> None:
        """Take in one frame. Frames may come somewhat out of order; older ones are ignored."""
        if frame.time < self.time - LATEST_FRAME_S:
            return
        if frame.time > self.time:
            self._advance(frame.time)
        free = self._assign(self.tracks, frame, list(range(len(frame.detections))))
        if self._tentative:
            free = self._assign(self._tentative, frame, free)
            self._judge_tentative()
        if frame.holds_markers:
            self._start_from_markers(frame, free)
        else:
            self._start_from_rays(frame, free[:MOST_STARTS_A_FRAME])

    def _advance(self, time: float) -> None:
        self.time = time
        for track in [*self.tracks]:
            # A ball is followed unseen for about twice as long as it was seen.
            patience = min(self.settings.coast_time, 2.0 * track.seen_for + LATEST_FRAME_S)
            if time - track.last_seen > patience or track.belief.mean[Z] < self._lowest:
                if track.is_instructive:
                    self.rig = track.belief
                self.tracks.remove(track)
            else:
                track.advance(time)
        if self._tentative:
            oldest = time - self.settings.coast_time
            self._tentative = [track for track in self._tentative if track.started > oldest]
            for track in self._tentative:
                track.advance(time)

    def _assign(self, tracks: list[Track], frame: SensorFrame, free: list[int]) -> list[int]:
        """Give each track at most one of the free detections, likeliest first; return the rest."""
        matches = []
        for number, track in enumerate(tracks):
            if frame.sensor in track.last_seen_by:
                track.misses += 1  # Until it absorbs a detection.
            if not free:
                continue
            fits = track.belief.compare(frame)
            for index in free:
                distance, cost = fits[index]
                if distance < GATE:
                    matches.append((cost, number, index, distance))
        served = set()
        for _, number, index, distance in sorted(matches):
            if number not in served and index in free:
                served.add(number)
                free.remove(index)
                self._absorb(tracks[number], frame, index, distance)
        return free

    def _absorb(self, track: Track, frame: SensorFrame, index: int, distance: float) -> None:
        track.absorb(frame, index, distance)

    def _start_from_markers(self, frame: SensorFrame, free: list[int]) -> None:
        for index in free:
            self._start(frame.marker_position(index), [(frame, index)])

    def _start_from_rays(self, frame: SensorFrame, free: list[int]) -> None:
        """Pair the unclaimed rays with other cameras' latest, the farthest camera first."""
        self._unclaimed.pop(frame.sensor, None)
        if not free:
            return
        partners = sorted(
            self._unclaimed.values(),
            key=lambda other: -math.dist(other.frame.sensor_position, frame.sensor_position),
        )
        unclaimed = _Unclaimed(frame, free)
        for partner in partners:
            self._pair_rays(unclaimed, partner)
        self._unclaimed[frame.sensor] = unclaimed

    def _pair_rays(self, one: _Unclaimed, other: _Unclaimed) -> None:
        """Start a track wherever two cameras' free rays nearly meet."""
        time_apart = abs(one.frame.time - other.frame.time)
        if time_apart > LONGEST_PAIRING_S:
            return
        deviation = math.hypot(self._ray_deviation(one.frame), self._ray_deviation(other.frame))
        widest_angle = PAIRING_DEVIATIONS * deviation
        farthest_flown = self.settings.fastest * time_apart
        mounted = self._as_mounted(one.frame)
        other_mounted = self._as_mounted(other.frame)
        for index, other_index in itertools.product([*one.free], [*other.free]):
            if index not in one.free or other_index not in other.free:
                continue
            crossing = triangulate(mounted, index, other_mounted, other_index)
            if crossing and crossing.gap < widest_angle * crossing.distance + farthest_flown:
                self._start(crossing.point, [(other.frame, other_index), (one.frame, index)])
                if time_apart == 0.0:  # Otherwise the match is loose, and others may be right.
                    one.free.remove(index)
                    other.free.remove(other_index)

    def _as_mounted(self, frame: SensorFrame) -> SensorFrame:
        """Return a frame with the camera's pose that is best to triangulate from."""
        return frame

    def _ray_deviation(self, frame: SensorFrame) -> float:
        """Return one standard deviation of a ray's direction (rad), for a ball 1 m away."""
        mounting = self.mountings[frame.sensor]
        return math.hypot(frame.noise[0], mounting.turn, mounting.shift)

    def _start(self, position: Array, sightings: list[tuple[SensorFrame, int]]) -> None:
        """Start a tentative track, which knows all that earlier flights showed of the rig."""
        if position[Z] < self._lowest or len(self._tentative) >= MOST_TENTATIVE:
            return
        instructive = (track.belief for track in self.tracks if track.is_instructive)
        belief = next(instructive, self.rig).copy()
        belief.skip_to(self.time)
        belief.reset(POSITION, position, np.eye(3))
        belief.reset(VELOCITY, 0.0, np.eye(3) * self.settings.fastest**2 / GATE)
        belief.reset(SPIN, 0.0, np.zeros((3, 3)))
        track = Track(belief, self._carried, started=min(frame.time for frame, _ in sightings))
        for frame, index in sightings:
            track.absorb(frame, index)
        self._tentative.append(track)

    def _judge_tentative(self) -> None:
        """Drop the tentative tracks that were missed, and confirm those that are well known."""
        for track in [*self._tentative]:
            sensors = len(track.last_seen_by)
            if track.misses > sensors:
                self._tentative.remove(track)
            elif (
                track.sightings >= CONFIRMING_INSTANTS * sensors
                and track.belief.deviation(VELOCITY) < CONFIRMING_VELOCITY_M_S
            ):
                self._tentative.remove(track)
                self._confirm(track)

    def _confirm(self, track: Track) -> None:
        """Let a track continue the ball whose path it meets, or else make it a new ball."""
        earlier = self._ball_met_by(track)
        track.belief.assume_spin(self.model.spin)
        if earlier is not None:
            self._take_over(track, earlier)
        elif len(self.tracks) < MOST_TRACKS:
            track.id = next(self._ids)
            self.tracks.append(track)
        track.spin_hypotheses = SpinHypotheses(track.belief, track.bounces)

    def _ball_met_by(self, track: Track) -> Track | None:
        """Return the confirmed track that is likeliest to be of the same ball, if any can be."""
        nearest = None
        least_gap = 1.0
        for earlier in self.tracks:
            if not track.was_seen_with(earlier):
                _, gap = track.meeting(earlier)
                if gap < least_gap:
                    nearest = earlier
                    least_gap = gap
        return nearest

    def _take_over(self, track: Track, earlier: Track) -> None:
        """Continue `earlier` as `track`, and work out what happened to the ball in between."""
        place, _ = track.meeting(earlier)
        new = track.belief
        old = earlier.belief
        track.id = earlier.id
        track.hits = earlier.hits
        track.bounces = earlier.bounces
        track.last_held = earlier.last_held
        change = math.dist(new.mean[VELOCITY], old.mean[VELOCITY])
        doubt = 2.0 * math.hypot(new.deviation(VELOCITY), old.deviation(VELOCITY))
        goes_on = new.mean[GROUND_VELOCITY] @ old.mean[GROUND_VELOCITY] > 0.0

        if change < max(SMALLEST_HIT_M_S, doubt):  # Nothing hit it.
            if earlier.last_seen > track.started and new.deviation(POSITION) > VAGUE_POSITION_M:
                return  # A poorer second view of a ball that is still being followed.
            new.reset(SPIN, old.mean[SPIN], 2.0 * old.covariance[SPIN, SPIN])
            did_not_fall = new.mean[VZ] - old.mean[VZ] > max(doubt, abs(new.mean[VZ]))
            is_still_held = earlier.is_held and new.mean[VZ] > -FASTEST_LOWERING_M_S
            if did_not_fall or is_still_held:
                track.hold()
        elif goes_on and earlier.is_on_table(place, VAGUE_POSITION_M):  # The table deflected it.
            if new.mean[VZ] > 0.0 > old.mean[VZ]:
                track.bounces += 1
        else:  # It was hit.
            track.hits += 1
            track.bounces = 0
            deviation = self.settings.hit_spin_deviation
            new.assume_spin(SpinPrior(self.model.spin.mean, (deviation, deviation, deviation)))
            if track.started < track.last_held + LONGEST_THROW_S:
                track.assume_no_spin()
        self.tracks[self.tracks.index(earlier)] = track


def warm_up() -> None:
    """Compile the filter, or load it from the cache, so that the first ball does not wait."""
    tracker = MultiBallTracker(BallModel(), [Mounting()], TrackerSettings())
    just_above_table = np.array([[0.0, 0.0, 0.782]])
    for time in (0.0, 0.01, 0.02, 0.03):
        tracker.update(SensorFrame(time, 0, np.eye(4), just_above_table, np.full(3, 1e-3)))
    for track in tracker.tracks:
        track.is_on_table(track.belief.mean, VAGUE_POSITION_M)
