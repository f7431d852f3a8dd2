"""A tracker learns a wrong rig from the simulator's own flights."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyehand_core.ball import BallModel
from eyehand_core.camera import look_at
from eyehand_sim.ball import Air
from eyehand_sim.flights import Venue
from stereo_vision.track import rig_sensing
from stereo_vision.track.belief import Mounting
from stereo_vision.track.rig import RigPrior, RigTracker
from stereo_vision.track.rig_findings import restore_rig, rig_findings
from stereo_vision.track.sensing import NOT_CARRIED, SensorFrame
from stereo_vision.track.tracker import TrackerSettings

MODEL = BallModel()
CAMERAS = ["hung/left", "hung/right", "head/left", "head/right"]
STANCE = np.array([-1.8, 0.1, 0.0])
HUNG = [look_at((-2.3, y, 2.3), (-0.55, 0.0, 0.95)) for y in (0.55, -0.55)]
PIXEL = 1 / 554
TIMES = 0.001 * np.arange(700)
# The truth. Stamp errors and latencies are in ms.
SHIFT = np.array([0.025, -0.03, 0.0])
HEADING = 0.03
STAMP_ERRORS = [4, 4, -3, -3]
LATENCIES = [20, 38, 30, 24]
NOISE = 0.8
DRAG_FACTOR = 0.75


def new_tracker():
    mountings = [Mounting(0.001, 0.001)] * 4
    return RigTracker(MODEL, mountings, TrackerSettings(), RigPrior(stance=tuple(STANCE)))


def stated_pose(camera, time):
    """Return the pose and the carrier. The head shakes from side to side."""
    if camera < 2:
        return HUNG[camera], NOT_CARRIED
    turn = Rotation.from_rotvec([0, 0, 0.25 * np.sin(5 * time)]).as_matrix()
    y = 0.15 if camera == 2 else 0.05
    pose = look_at((-1.7, y, 1.55), (0.0, y, 0.9))
    pose[:3, :3] = turn @ pose[:3, :3]
    return pose, np.array([*STANCE, 0, 0, 1.25 * np.cos(5 * time)])


def true_correction():
    correction = np.eye(4)
    correction[:3, :3] = Rotation.from_rotvec([0, 0, HEADING]).as_matrix()
    correction[:3, 3] = STANCE + SHIFT - correction[:3, :3] @ STANCE
    return correction


def show_flight(tracker, start, random):
    """Return the error of the ball's position at the end."""
    venue = Venue(air=Air(DRAG_FACTOR, 1.2))
    shot = random.normal([1.2, 0, 1.1, -5, 0, 1.3, 0, -30, 0], [0.1] * 3 + [0.25] * 3 + [30] * 3)
    states = venue.flight(shot, TIMES, random)
    frames = []
    for step in range(0, 560, 8):
        for camera in range(4):
            pose, _ = stated_pose(camera, start + TIMES[step])
            pose = pose if camera < 2 else true_correction() @ pose
            x, y, z = (states[step, :3] - pose[:3, 3]) @ pose[:3, :3]
            ray = random.normal((x / z, y / z), NOISE * PIXEL, (1, 2))
            stamp = start + 0.001 * (step + STAMP_ERRORS[camera])
            pose, carrier = stated_pose(camera, stamp)
            frame = SensorFrame(stamp, camera, pose, ray, np.full(2, PIXEL), carrier)
            frames.append((step + LATENCIES[camera], camera, frame))
    for _, _, frame in sorted(frames):
        tracker.update(frame)
    [track] = tracker.tracks
    return np.linalg.norm(track.belief.mean[:3] - states[round(1000 * (tracker.time - start)), :3])


@pytest.fixture(scope="module")
def findings():
    random = np.random.default_rng(1)
    tracker = new_tracker()
    for flight in range(6):
        show_flight(tracker, 10.0 + 1.6 * flight, random)
    return rig_findings(tracker, CAMERAS)


@pytest.mark.parametrize(
    ("name", "truth", "largest_deviation"),
    [
        ("stance x", SHIFT[0], 0.01),
        ("stance y", SHIFT[1], 0.01),
        ("stance heading", HEADING, 0.006),
        ("hung/left stamp error", 0.004, 0.001),
        ("head/right stamp error", -0.003, 0.001),
        ("hung/right noise", NOISE, 0.05),
        ("drag", DRAG_FACTOR * MODEL.drag, 0.005),
    ],
)
def test_it_finds_each_error_within_its_stated_deviation(findings, name, truth, largest_deviation):
    found = findings[name]
    assert found.deviation < largest_deviation
    assert found.value == pytest.approx(truth, abs=3 * found.deviation)


def test_a_restored_tracker_is_right_from_the_first_flight(findings):
    tracker = new_tracker()
    restore_rig(tracker, CAMERAS, findings)
    head = np.array([-1.7, 0.1, 1.55, 1.0])
    np.testing.assert_allclose(
        tracker.stance_correction() @ head, true_correction() @ head, 0, 0.01
    )
    assert show_flight(tracker, 5000.0, np.random.default_rng(2)) < 0.01


@pytest.mark.parametrize("camera", [1, 2])
def test_the_jacobian_is_the_derivative(camera):
    mean = new_tracker().rig.mean
    mean[:9] = [-0.5, 0.2, 1.1, -4.0, 0.5, 1.0, 0.0, -30.0, 0.0]
    pose, carrier = stated_pose(camera, 0.1)

    def expect(mean):
        return rig_sensing.expect(mean, camera, pose, carrier, 0.0, MODEL.coefficients)

    steps = 1e-6 * np.eye(len(mean))
    slopes = [(expect(mean + step)[0] - expect(mean - step)[0]) / 2e-6 for step in steps]
    np.testing.assert_allclose(expect(mean)[1][:2], np.transpose(slopes)[:2], atol=1e-6)
