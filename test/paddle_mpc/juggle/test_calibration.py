import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyehand_core.errors import InputError
from eyehand_core.guard.effort import Workspace
from paddle_mpc.juggle import calibration
from paddle_mpc.juggle.calibration import Calibration

WORKSPACE = Workspace(0.16, 0.2, 12.0, 1.0)
PLACES = calibration.default_places(WORKSPACE)
TURN, SHIFT = Rotation.from_rotvec([0.4, -2.0, 1.0]), np.array([0.7, 0.1, -1.5])
MARKERS = TURN.inv().apply(PLACES - SHIFT)


def frames(markers, random):
    """Shuffled and noisy, with losses and ghosts."""
    for _ in range(48):
        seen = [marker for marker in markers if random.random() > 0.1]
        seen += [random.normal(size=3)] * (random.random() < 0.2)
        seen = random.permutation(np.reshape(seen, (-1, 3)))
        yield seen + random.normal(0.0, 3e-4, seen.shape)


@pytest.mark.parametrize("count", [4, 6])
def test_the_frame_is_found_among_ghosts_and_fixed_markers(count, tmp_path):
    random, fixed = np.random.default_rng(0), [np.array([1.0, 2.0, 0.0]), np.ones(3)]
    steady = [
        calibration.steady_markers(list(frames([m, *fixed], random))) for m in MARKERS[:count]
    ]
    found = calibration.fit(calibration.riding_markers(steady), PLACES[:count], "mocap", 0.002)

    moved = Rotation.from_quat(found.xyzw).apply(MARKERS) + found.translation
    np.testing.assert_allclose(moved, PLACES, atol=3e-4)
    assert 0.0 < found.residual < 2e-4
    found.save(tmp_path / "new" / "markers.yaml")
    assert Calibration.load(tmp_path / "new" / "markers.yaml") == found


@pytest.mark.parametrize(
    ("places", "cause"),
    [
        (PLACES[:3], "3 places given"),
        (PLACES * [1, 1, 0] + PLACES[:, :1] * [0, 0, 0.5], "from one plane"),
        (2.0 * PLACES, "inside the workspace"),
        (PLACES * np.nan, "inside the workspace"),
    ],
)
def test_unusable_places_are_refused(places, cause):
    calibration.check_places(PLACES, WORKSPACE)
    with pytest.raises(InputError, match=cause):
        calibration.check_places(places, WORKSPACE)


@pytest.mark.parametrize(
    ("markers", "cause"),
    [
        (MARKERS + np.outer(np.arange(6) == 2, [0.006, 0, 0]), "place 3 is"),
        (MARKERS * [1, 1, -1], "mirrored"),
        (MARKERS * 1.05, "scaled"),
        (MARKERS * 1000, "metres"),
    ],
)
def test_inconsistent_points_are_refused(markers, cause):
    with pytest.raises(InputError, match=cause):
        calibration.fit(markers, PLACES, "mocap", 0.002)


@pytest.mark.parametrize("count", [0, 2])
def test_exactly_one_ball_must_ride(count):
    steady = [marker + 0.04 * np.eye(3)[:count] for marker in MARKERS]
    with pytest.raises(InputError, match=f"{count} markers moved with the paddle to place 1"):
        calibration.riding_markers(steady)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [("xyzw: [0, 0, 0, 2]", "unit quaternion"), ("xyzw: [0, 0, 0, 1]\nformat: 2", "format is 2")],
)
def test_a_damaged_file_names_its_fault(tmp_path, rest, cause):
    path = tmp_path / "markers.yaml"
    path.write_text(f"frame: mocap\ntranslation: [0, 0, 0]\nresidual: 0\n{rest}\n")
    with pytest.raises(InputError, match=cause):
        Calibration.load(path)
