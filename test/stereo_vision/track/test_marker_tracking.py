"""Unlabelled markers: shuffled, lost, joined by ghosts, and bouncing on a paddle."""

import numpy as np
import pytest

from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior
from eyehand_sim.ball import TrueSurface
from eyehand_sim.flights import Venue
from stereo_vision.track.belief import Mounting
from stereo_vision.track.sensing import SensorFrame
from stereo_vision.track.tracker import MOST_TRACKS, MultiBallTracker, TrackerSettings

RATE, NOISE = 120.0, 0.0003
MODEL = BallModel(table_length=0.0, spin=SpinPrior((0.0, 0.0, 0.0), (15.0, 15.0, 15.0)))
SETTINGS = TrackerSettings(fastest=8.0, coast_time=0.15, hit_spin_deviation=15.0)
# A bouncy floor does what a paddle does, and the tracker knows of neither.
PADDLE = Venue(table=TrueSurface(1.08, 0.0, 0.0, 0.0), height=0.0)


def juggled(x, y, speed, seconds, random):
    times = np.arange(round(seconds * RATE)) / RATE
    return PADDLE.flight([x, y, 0.5, speed, 0, 0, 0, 0, 0], times, random)[:, :3]


def follow(paths, random, lost=0.03, ghosts=0.05):
    """Yield the tracks after each frame. A ball is absent where its path is NaN."""
    tracker = MultiBallTracker(MODEL, [Mounting()], SETTINGS)
    for index, balls in enumerate(np.stack(paths, axis=1)):
        seen = balls[np.isfinite(balls[:, 0]) & (random.random(len(balls)) > lost)]
        ghost = random.uniform(
            (-0.2, -0.2, 0.0), (0.2, 0.2, 0.6), (int(random.random() < ghosts), 3)
        )
        points = random.permutation(np.vstack([random.normal(seen, NOISE), ghost]))
        tracker.update(SensorFrame(index / RATE, 0, np.eye(4), points, np.full(3, NOISE)))
        yield tracker.tracks


@pytest.mark.parametrize("seed", range(4))
def test_balls_keep_their_ids_as_they_bounce_cross_come_and_go(seed):
    random = np.random.default_rng(seed)
    first, second = juggled(-0.1, 0.0, 0.06, 6.0, random), juggled(0.1, 0.04, -0.06, 5.7, random)
    third = juggled(0.0, -0.08, 0.0, 2.0, random)
    paths = [
        first,
        np.pad(second, ((36, 0), (0, 0)), constant_values=np.nan),
        np.pad(third, ((200, 280), (0, 0)), constant_values=np.nan),
    ]
    ids, counts = [set(), set(), set()], []
    for index, tracks in enumerate(follow(paths, random)):
        counts.append(len(tracks))
        for track in tracks:
            if track.unseen_for == 0.0:
                distances = [np.linalg.norm(path[index] - track.marker) for path in paths]
                assert np.nanmin(distances) < 6 * NOISE
                ids[np.nanargmin(distances)].add(track.id)
    assert ids == [{1}, {2}, {3}]
    assert (counts[208], max(counts), counts[440 + 20]) == (3, 3, 2)
    bounces = np.sum(np.diff(np.sign(np.diff(first[:-5, 2]))) > 0)
    assert tracks[0].hits == bounces


@pytest.mark.parametrize("seed", range(4))
def test_a_ball_in_the_hand_is_carried_until_it_is_let_go(seed):
    random = np.random.default_rng(seed)
    sway = 0.02 * np.sin(np.arange(-240, 0) / RATE * 2 * np.pi)[:, None] ** 2
    held = np.array([0.0, 0.0, 0.5]) + sway
    path = np.vstack([held, juggled(0.0, 0.0, 0.0, 0.3, random)])
    history = [[(t.id, t.hits, t.is_carried) for t in tracks] for tracks in follow([path], random)]
    assert all(entry == [(1, 0, True)] for entry in history[20:240])
    assert all(entry == [(1, 0, False)] for entry in history[255:])


def test_a_crowd_of_markers_gives_a_bounded_number_of_tracks():
    random = np.random.default_rng(0)
    crowd = [np.tile(point, (20, 1)) for point in random.uniform(-2.0, 2.0, (150, 3))]
    assert max(len(tracks) for tracks in follow(crowd, random)) == MOST_TRACKS
