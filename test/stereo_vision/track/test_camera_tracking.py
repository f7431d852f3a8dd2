"""The tracker against the simulator's own ball physics, through faulty cameras."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

from eyehand_core.ball import BallModel, advance
from eyehand_core.camera import look_at
from eyehand_sim.flights import Venue
from stereo_vision.predict.path import predict_path
from stereo_vision.track.belief import Mounting
from stereo_vision.track.sensing import SensorFrame
from stereo_vision.track.tracker import MultiBallTracker, TrackerSettings

MODEL = BallModel()
PIXEL_NOISE = 0.3 / 554
MOUNTING = Mounting(shift=0.001, turn=0.0009)
POSES = [look_at((-2.8, y, 2.3), (-0.3, 0.0, 0.95)) for y in (0.55, -0.55)]
TIMES = 0.005 * np.arange(150)


def draw_shot(random):
    """A legal shot, whose spin comes from the tracker's prior."""
    state = np.array([1.2, 0.0, 1.1, -5.2, 0.0, 1.4, 0.0, 0.0, 0.0])
    state[:6] += random.normal(0.0, [0.1, 0.1, 0.04, 0.2, 0.2, 0.1])
    state[6:] = random.multivariate_normal(*MODEL.spin.along(state[3:6]))
    return state


class Rig:
    """Two cameras, mounted as badly as the tracker is told, and the tracker."""

    def __init__(self, seed, delay=0.0, clutter=0):
        self.random = np.random.default_rng(seed)
        self.venue = Venue.drawn(self.random)
        self.tracker = MultiBallTracker(MODEL, [MOUNTING] * 2, TrackerSettings())
        self.delay, self.clutter, self.clock = delay, clutter, 0.0
        self.turns = Rotation.from_rotvec(self.random.normal(0, MOUNTING.turn, (2, 3))).as_matrix()
        self.shifts = self.random.normal(0.0, MOUNTING.shift, (2, 3))

    def flight(self, start=None, times=TIMES):
        start = draw_shot(self.random) if start is None else start
        return self.venue.flight(start, times, self.random)

    def frame(self, camera, time, position):
        rays = self.random.uniform(-0.45, 0.45, (self.clutter, 2))
        if position is not None:
            pose = POSES[camera]
            x, y, z = (
                (position - pose[:3, 3] - self.shifts[camera]) @ self.turns[camera] @ pose[:3, :3]
            )
            ray = self.random.normal((x / z, y / z), PIXEL_NOISE)
            rays = np.insert(rays, self.random.integers(len(rays) + 1), ray, axis=0)
        return SensorFrame(time, camera, POSES[camera], rays, np.full(2, PIXEL_NOISE))

    def watch(self, states, cameras=(0, 1)):
        """Show states 5 ms apart, and return the best supported track."""
        for state in states:
            self.clock += 0.005
            for camera, early in enumerate((0.0, self.delay)):
                position = state[:3] - early * state[3:6] if camera in cameras else None
                self.tracker.update(self.frame(camera, self.clock - early, position))
        return max(self.tracker.tracks, key=lambda track: track.sightings, default=None)

    def pause(self):
        self.clock += 1.0


def error(track, state):
    return np.linalg.norm(track.belief.mean[:3] - state[:3])


@pytest.mark.parametrize("spin", [(-280, 90), (-110, -250), (-130, 100)])
def test_a_heavy_spin_is_known_soon_after_the_bounce(spin):
    rig = Rig(5)
    rig.venue = Venue()
    states = rig.flight(np.array([1.2, 0.0, 1.1, -5.0, 0.0, 1.8, 0.0, *spin]))
    seen = states[: np.argmin(states[:, 2]) + 50]
    track = rig.watch(seen)
    assert (track.bounces, track.hits) == (1, 0)
    np.testing.assert_allclose(track.belief.mean[6:9], seen[-1, 6:], atol=25)


def test_a_throw_is_not_taken_for_spin():
    state, states = np.array([-1.5, 0.4, 0.9, 0, 0, 0, 0, 0, 0.0]), []
    for step in range(170):
        if step >= 100:
            state = advance(state, 0.005, MODEL.coefficients)[0]
        elif step >= 60:
            state = state + 0.005 * np.r_[state[3:6], 0.1 * (80 - step), -5, 14, 0, 0, 0]
        states.append(state)
    assert np.abs(Rig(1).watch(states).belief.mean[6:9]).max() < 25


def test_the_covariance_is_honest_before_and_after_the_bounce():
    """Over independent rigs, squared errors in units of the covariance average their dimension."""
    trials, stops = 80, (20, 60, 135)
    estimates, predictions, landings = [], [], []
    for seed in range(trials):
        rig = Rig(seed)
        states = rig.flight()
        for start, stop in zip((0, *stops), stops, strict=False):
            belief = rig.watch(states[start:stop]).belief
            miss = belief.mean[:9] - states[stop - 1]
            estimates.append(miss @ np.linalg.solve(belief.covariance[:9, :9], miss))
            if stop == 60:
                path = predict_path(belief, 0.4, 0.01)
                predictions.append((path.states[-1, :3] - states[139, :3]) / path.deviations[-1])
                before = states[np.argmax(np.diff(states[:, 5]))]
                landing = before[:2] + before[3:5] * (0.78 - before[2]) / before[5]
                landings += [(landing - row[1:3]) / row[3:] for row in path.bounces[:1]]

    # The filter allows for forces that this flight lacks, so it may err on the safe side.
    by_stop = np.reshape(estimates, (trials, -1)).mean(axis=0)
    assert np.all((by_stop > 0.6 * 9) & (by_stop < chi2.ppf(0.999, 9 * trials) / trials))
    assert np.mean(np.array(estimates) < chi2.ppf(0.95, 9)) > 0.92
    for scaled in (predictions, landings):
        assert np.sqrt(np.mean(np.square(scaled), axis=0)) == pytest.approx(0.95, abs=0.3)


@pytest.mark.parametrize("delay", [0.0, 0.0021, 0.012])
@pytest.mark.parametrize("clutter", [0, 3])
def test_a_ball_is_found_at_once_whatever_the_stamps_and_the_clutter(delay, clutter):
    for seed in range(3):
        rig = Rig(seed, delay, clutter)
        states = rig.flight()
        first = rig.watch(states[:10])
        assert error(first, states[9]) < 0.06  # The mounting errors alone give 2 cm of depth.
        last = rig.watch(states[10:])
        assert (last.id, last.bounces, last.hits) == (first.id, 1, 0)
        assert error(last, states[-1]) < 0.01
        assert np.linalg.norm(last.belief.mean[6:9] - states[-1, 6:]) < 25.0
        assert len(rig.tracker.tracks) == 1


def test_clutter_alone_gives_no_ball():
    rig = Rig(0, clutter=4)
    assert all(rig.watch(np.zeros((1, 9)), cameras=()) is None for _ in range(400))


@pytest.mark.parametrize(("cameras", "within"), [((), 0.08), ((0,), 0.02)])
def test_it_coasts_through_a_bounce_that_one_camera_sees_or_none(cameras, within):
    rig = Rig(4)
    states = rig.flight()
    first = rig.watch(states[:70])
    assert error(rig.watch(states[70:125], cameras), states[124]) < within
    last = rig.watch(states[125:])
    assert (last.id, last.bounces, last.hits) == (first.id, 1, 0)
    assert error(last, states[-1]) < 0.01


@pytest.mark.parametrize("hidden", [0, 12])
def test_a_hit_keeps_the_id_and_is_counted(hidden):
    for seed in range(5):
        rig = Rig(seed)
        states = rig.flight()
        incoming = rig.watch(states)
        back = rig.flight([*states[-1, :3], 5.0, 0.3, 2.0, 0.0, 80.0, 0.0], TIMES + 0.005)
        rig.watch(back[:hidden], cameras=())
        track = rig.watch(back[hidden : hidden + 8])
        assert (track.id, track.hits, track.bounces) == (incoming.id, 1, 0)
        assert np.linalg.norm(track.belief.mean[3:6] - back[hidden + 7, 3:6]) < 0.3
        assert len(rig.tracker.tracks) == 1


def test_it_learns_the_drag_and_the_bounce_from_shot_to_shot():
    rig = Rig(3)
    for _ in range(8):
        rig.pause()
        drag, _, restitution, *_ = rig.watch(rig.flight()).belief.mean[9:14]
    assert abs(rig.venue.air.drag - 1.0) > 0.05
    assert drag == pytest.approx(rig.venue.air.drag * MODEL.drag, rel=0.015)
    assert restitution == pytest.approx(rig.venue.table.restitution, abs=0.008)
