"""Decides which detections belong to which ball, and when balls appear, are hit and vanish.

Detections that no track claims start tentative tracks, which must go on flying like a ball to be
confirmed. A hit throws the ball out of its track's gate, so it is found again the same way; the new
track then takes over from the one whose path it meets.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior
from eyehand_core.settings import Positive
from stereo_vision.track.belief import POSITION, SPIN, VELOCITY, Dynamics, Mounting
from stereo_vision.track.sensing import GATE, SensorFrame
from stereo_vision.track.track import Track
from stereo_vision.track.triangulation import triangulate

MOST_TRACKS = 16
MOST_TENTATIVE = 16
MOST_STARTS_A_FRAME = 4  # from a camera, whose detections come best first
LATEST_FRAME = 0.05  # s behind the newest
LONGEST_PAIRING = 0.02  # s between two cameras' frames that start a track
LOWEST_BELOW_TABLE = 0.45  # m; a lower ball is out of play
CONFIRMING_INSTANTS = 3
CONFIRMING_VELOCITY = 1.5  # m/s, one standard deviation
SMALLEST_HIT = 0.8  # m/s of change
FASTEST_LOWERING = 0.25  # m/s; a held ball that is found again sinking faster was let go
VAGUE_POSITION = 0.02  # m, one standard deviation


@dataclass(frozen=True)
class TrackerSettings:
    """What a tracker expects of the balls."""

    fastest: Positive = 20.0
    """The highest speed at which a ball is picked up, in m/s."""
    coast_time: Positive = 0.5
    """The longest that a ball is followed unseen, in s."""
    hit_spin_deviation: Positive = 80.0
    """Of the spin just after a hit, about each axis, in rad/s."""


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
        self.model, self.mountings, self.settings = model, mountings, settings
        self._flying = Dynamics.of(model, mountings)
        self._carried = self._flying.carried()
        self._lowest = model.table_height - LOWEST_BELOW_TABLE if model.table_length else -math.inf
        self._ids = itertools.count(1)
        self._unclaimed: dict[int, tuple[SensorFrame, list[int]]] = {}
        self._tentative: list[Track] = []
        self.time = -math.inf
        """Of the newest frame, and so of every track."""
        self.tracks: list[Track] = []
        """The confirmed balls."""
        self.rig = self._flying.prior(self.time)
        """What past flights taught of the model and the mountings; new tracks start from it."""

    def update(self, frame: SensorFrame) -> None:
        """Take in one frame. Frames may come somewhat out of order; older ones are ignored."""
        if frame.time < self.time - LATEST_FRAME:
            return
        if frame.time > self.time:
            self._advance(frame.time)
        free = self._assign(self.tracks, frame, list(range(len(frame.detections))))
        if self._tentative:
            free = self._assign(self._tentative, frame, free)
            self._judge_tentative()
        if len(frame.noise) == 3:
            self._start_from_markers(frame, free)
        else:
            self._start_from_rays(frame, free[:MOST_STARTS_A_FRAME])

    def _advance(self, time: float) -> None:
        self.time = time
        for track in [*self.tracks]:
            patience = min(self.settings.coast_time, 2.0 * track.seen_for + LATEST_FRAME)
            if time - track.last_seen > patience or track.belief.mean[2] < self._lowest:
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
        pairs = []
        for number, track in enumerate(tracks):
            track.misses += frame.sensor in track.last_seen_by
            if free:
                fits = track.belief.compare(frame)
                pairs += [(fits[i][1], number, i, fits[i][0]) for i in free if fits[i][0] < GATE]
        served = set()
        for _, number, index, distance in sorted(pairs):
            if number not in served and index in free:
                served.add(number)
                free.remove(index)
                tracks[number].absorb(frame, index, distance)
        return free

    def _start_from_markers(self, frame: SensorFrame, free: list[int]) -> None:
        pose = frame.sensor_to_world
        for index in free:
            self._start(pose[:3, :3] @ frame.detections[index] + pose[:3, 3], [(frame, index)])

    def _start_from_rays(self, frame: SensorFrame, free: list[int]) -> None:
        """Pair the unclaimed rays with other cameras' latest, the farthest camera first."""
        self._unclaimed.pop(frame.sensor, None)
        if not free:
            return
        place = frame.sensor_to_world[:3, 3]
        partners = sorted(
            self._unclaimed.values(),
            key=lambda entry: -math.dist(entry[0].sensor_to_world[:3, 3], place),
        )
        for other, others_free in partners:
            apart = abs(frame.time - other.time)
            if apart > LONGEST_PAIRING:
                continue
            angle = 4.0 * math.hypot(self._ray_deviation(frame), self._ray_deviation(other))
            for index, other_index in itertools.product([*free], [*others_free]):
                if index not in free or other_index not in others_free:
                    continue
                meeting = triangulate(frame, index, other, other_index)
                if meeting and meeting[1] < angle * meeting[2] + self.settings.fastest * apart:
                    self._start(meeting[0], [(other, other_index), (frame, index)])
                    if apart == 0.0:
                        free.remove(index)
                        others_free.remove(other_index)
        self._unclaimed[frame.sensor] = frame, free

    def _ray_deviation(self, frame: SensorFrame) -> float:
        mounting = self.mountings[frame.sensor]
        return math.hypot(frame.noise[0], mounting.turn, mounting.shift)

    def _start(self, position: Array, sightings: list[tuple[SensorFrame, int]]) -> None:
        if position[2] < self._lowest or len(self._tentative) >= MOST_TENTATIVE:
            return
        belief = next((old.belief for old in self.tracks if old.is_instructive), self.rig).copy()
        belief.skip_to(self.time)
        belief.reset(POSITION, position, np.eye(3))
        belief.reset(VELOCITY, 0.0, np.eye(3) * self.settings.fastest**2 / GATE)
        belief.reset(SPIN, 0.0, np.zeros((3, 3)))
        track = Track(belief, self._carried, started=min(frame.time for frame, _ in sightings))
        for frame, index in sightings:
            track.absorb(frame, index)
        self._tentative.append(track)

    def _judge_tentative(self) -> None:
        for track in [*self._tentative]:
            sensors = len(track.last_seen_by)
            if track.misses > sensors:
                self._tentative.remove(track)
            elif (
                track.sightings >= CONFIRMING_INSTANTS * sensors
                and track.belief.deviation(VELOCITY) < CONFIRMING_VELOCITY
            ):
                self._tentative.remove(track)
                self._confirm(track)

    def _confirm(self, track: Track) -> None:
        meetings = [
            (*track.meeting(old), old) for old in self.tracks if not track.was_seen_with(old)
        ]
        place, gap, old = min(meetings, key=lambda entry: entry[1], default=(None, math.inf, None))
        track.belief.assume_spin(self.model.spin)
        if old is not None and place is not None and gap < 1.0:
            self._take_over(track, old, place)
        elif len(self.tracks) < MOST_TRACKS:
            track.id = next(self._ids)
            self.tracks.append(track)

    def _take_over(self, track: Track, old: Track, place: Array) -> None:
        """Continue `old` as `track`, and work out what happened to the ball at `place`."""
        new, lost = track.belief, old.belief
        change = math.dist(new.mean[VELOCITY], lost.mean[VELOCITY])
        doubt = 2.0 * math.hypot(new.deviation(VELOCITY), lost.deviation(VELOCITY))
        track.id, track.hits, track.bounces = old.id, old.hits, old.bounces
        if change < max(SMALLEST_HIT, doubt):
            if old.last_seen > track.started and new.deviation(POSITION) > VAGUE_POSITION:
                return  # A poorer second view of a ball that is still being followed.
            new.reset(SPIN, lost.mean[SPIN], 2.0 * lost.covariance[SPIN, SPIN])
            did_not_fall = new.mean[5] - lost.mean[5] > max(doubt, abs(new.mean[5]))
            if did_not_fall or (old.is_held and new.mean[5] > -FASTEST_LOWERING):
                track.hold()
        elif old.is_on_table(place, VAGUE_POSITION) and new.mean[3:5] @ lost.mean[3:5] > 0.0:
            track.bounces += bool(new.mean[5] > 0.0 > lost.mean[5])
        else:
            track.hits, track.bounces = old.hits + 1, 0
            deviation = self.settings.hit_spin_deviation
            new.assume_spin(SpinPrior(self.model.spin.mean, (deviation, deviation, deviation)))
        self.tracks[self.tracks.index(old)] = track


def warm_up() -> None:
    """Compile the filter, or load it from the cache, so that the first ball does not wait."""
    tracker = MultiBallTracker(BallModel(), [Mounting()], TrackerSettings())
    for time in (0.0, 0.01, 0.02, 0.03):
        tracker.update(
            SensorFrame(time, 0, np.eye(4), np.array([[0.0, 0.0, 0.782]]), np.full(3, 1e-3))
        )
    for track in tracker.tracks:
        track.is_on_table(track.belief.mean, VAGUE_POSITION)
