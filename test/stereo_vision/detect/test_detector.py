import csv
from dataclasses import astuple

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from eyehand.commands.cli import application
from eyehand_core.errors import InputError
from eyehand_core.images import read_image, to_grey
from stereo_vision.detect.background import BANDS, LARGEST_STEP, RunningBackground
from stereo_vision.detect.detector import Detector, SearchWindow
from stereo_vision.detect.pixels import bridge_gaps
from stereo_vision.detect.regions import changed_regions

BGR = {"white": (225, 235, 240), "orange": (30, 140, 245)}


def hall():
    """A table with white lines before a wall, on which a lamp looks just like a ball."""
    scene = np.full((240, 320, 3), (70, 95, 140), np.uint8)
    scene[120:] = (90, 130, 40)
    scene[118:121] = scene[120:, 159:161] = 240
    cv2.circle(scene, (290, 20), 5, BGR["white"], cv2.FILLED, cv2.LINE_AA)
    return scene


def with_player(scene, u):
    scene = scene.copy()
    cv2.rectangle(scene, (u - 25, 50), (u + 25, 150), (110, 40, 40), cv2.FILLED)
    cv2.line(scene, (u + 20, 60), (u + 60, 95), (130, 160, 215), 11, cv2.LINE_AA)
    cv2.line(scene, (u - 20, 52), (u - 20, 148), (240, 240, 240), 3)
    cv2.circle(scene, (u, 32), 19, (130, 160, 215), cv2.FILLED, cv2.LINE_AA)
    return scene


def with_ball(scene, centre, color="white", smear=(0, 0), radius=5.0):
    pixels = np.indices(scene.shape[1::-1]).T
    path = np.add(centre, np.outer(np.linspace(-0.5, 0.5, 9 if any(smear) else 1), smear))
    covers = [np.clip(radius + 0.5 - np.linalg.norm(pixels - at, axis=2), 0, 1) for at in path]
    cover = np.mean(covers, axis=0)[..., None]
    noise = np.random.default_rng(0).normal(0, 2, scene.shape)
    return np.clip(scene + cover * (np.array(BGR[color]) - scene) + noise, 0, 255).astype(np.uint8)


def miss(candidate, centre):
    return np.hypot(candidate.u - centre[0], candidate.v - centre[1])


@pytest.mark.parametrize("color", ["white", "orange"])
@pytest.mark.parametrize("smear", [(0, 0), (14, 8)])
@pytest.mark.parametrize(
    ("centre", "tolerance"),
    [((200.3, 180.7), 0.15), ((230.6, 121.2), 1.5), ((160.9, 200.4), 0.5), ((65.2, 90.5), 0.5)],
    ids=["free", "on the table's edge", "on a line", "before the player"],
)
def test_the_best_candidate_is_the_ball(color, smear, centre, tolerance):
    frame = with_ball(with_player(hall(), 60), centre, color, smear)
    assert miss(Detector(color).detect(frame, hall())[0], centre) < tolerance


def test_no_ball_no_likely_candidate():
    assert not Detector(least_score=0.3).detect(with_player(hall(), 60), hall())


@pytest.mark.parametrize(("color", "other"), [("white", "orange"), ("orange", "white")])
def test_the_other_colour_is_passed_over(color, other):
    frame = with_ball(with_ball(hall(), (50, 200), other), (250, 200), color)
    (found,) = Detector(color, least_score=0.3).detect(frame, hall())
    assert miss(found, (250, 200)) < 0.2


def test_a_dim_monochrome_camera_finds_the_ball():
    frame, background = (to_grey(f) // 2 for f in (with_ball(hall(), (50.5, 200)), hall()))
    assert miss(Detector(least_score=0.5).detect(frame, background)[0], (50.5, 200)) < 0.2


@pytest.mark.parametrize("background", [hall(), None], ids=["fixed camera", "moving camera"])
def test_a_window_sees_only_its_part(background):
    frame = with_ball(with_ball(hall(), (100, 200)), (12.4, 228.2))
    detector = Detector(least_score=0.3)
    (found,) = detector.detect(frame, background, SearchWindow(5, 235, 15, 5))
    assert miss(found, (12.4, 228.2)) < 0.3
    assert not detector.detect(frame, background, SearchWindow(-100, 235, 15, 5))


def test_the_background_forgets_a_player_and_never_learns_a_passing_ball():
    background = RunningBackground(with_player(hall(), 60), 0.0)
    for number in range(1200):
        frame = cv2.circle(hall(), (number * 7 % 320, 200), 5, BGR["white"], cv2.FILLED)
        background.update(frame, number / 200)
    assert cv2.absdiff(background.image, hall()).max() <= 10


def test_the_background_creeps_by_a_step_at_most_and_never_wraps_around():
    first, seen = np.random.default_rng(1).integers(0, 256, (2, BANDS, 50, 3), np.uint8)
    background = RunningBackground(first, 0.0)
    for _ in range(BANDS):
        background.update(seen, 10.0)
    expected = first + np.clip(seen.astype(int) - first, -LARGEST_STEP, LARGEST_STEP)
    np.testing.assert_array_equal(background.image, expected)


@pytest.mark.parametrize("seed", range(10))
def test_gaps_are_bridged_by_a_morphological_closing(seed):
    random = np.random.default_rng(seed)
    change, likeness = random.integers(0, 256, (2, *random.integers(4, 90, 2)), np.uint8)
    square = np.ones((2 * seed + 1, 2 * seed + 1), np.uint8)
    closed = cv2.morphologyEx(change, cv2.MORPH_CLOSE, square)
    expected = np.maximum(change, np.minimum(closed, likeness))
    bridge_gaps(change, likeness, seed)
    np.testing.assert_array_equal(change, expected)


def test_real_balls_are_found(shared_data):
    folder, found = shared_data / "ball_patches", 0
    for label in csv.DictReader((folder / "labels.csv").read_text().splitlines()):
        background = read_image(folder / label["image"].replace(".jpg", "_background.jpg"))
        best = Detector().detect(read_image(folder / label["image"]), background)[0]
        u, v, width, height = (float(label[key]) for key in ("u", "v", "width", "height"))
        found += abs(best.u - u) <= width / 2 and abs(best.v - v) <= height / 2
    assert found >= 44


def detect(source, out, *options):
    words = ["detect", str(source), "--out", str(out), *options]
    result = CliRunner().invoke(application(), words, catch_exceptions=False)
    rows = {}
    for row in csv.DictReader(out.read_text().splitlines()):
        rows.setdefault(row["image"], []).append((float(row["u"]), float(row["v"])))
    return rows, result.output


def test_stills_of_two_scenes_with_changing_exposure_and_a_broken_file(tmp_path):
    balls = {f"{number}.png": (30 + 28 * number, 170 + 5 * number) for number in range(10)}
    for number, (name, centre) in enumerate(balls.items()):
        scene = hall() if number < 6 else hall()[::-1, :, ::-1]
        frame = with_ball(with_player(scene, 40 + 70 * (number % 4)), centre)
        cv2.imwrite(str(tmp_path / name), cv2.convertScaleAbs(frame, alpha=1 - 0.08 * (number % 3)))
    (tmp_path / "cut.jpg").write_bytes(cv2.imencode(".jpg", hall())[1].tobytes()[:1500])
    rows, output = detect(tmp_path, tmp_path / "out.csv")
    assert "cut.jpg: broken image" in output
    assert rows.keys() == balls.keys()
    for name, centre in balls.items():
        assert len(rows[name]) >= 3
        assert rows[name][0] == pytest.approx(centre, abs=0.5)


def test_a_video_gives_frame_numbers(tmp_path):
    fourcc = cv2.VideoWriter_fourcc(*"MJPG")
    video = cv2.VideoWriter(str(tmp_path / "rally.avi"), fourcc, 60, (320, 240))
    for number in range(12):
        video.write(with_ball(hall(), (20 + 24 * number, 190), "orange"))
    video.release()
    rows, _ = detect(tmp_path / "rally.avi", tmp_path / "out.csv", "--ball-color", "orange")
    for number in range(12):
        assert rows[str(number)][0] == pytest.approx((20 + 24 * number, 190), abs=0.7)


@pytest.mark.parametrize(
    ("source", "cause"), [("gone", "no such"), ("", "no images"), ("out.txt", "not a video")]
)
def test_bad_input_leaves_the_old_result(tmp_path, source, cause):
    for name in ("out.csv", "out.txt"):
        (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=cause):
        detect(tmp_path / source, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "old"


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_searching_only_what_changed_finds_what_the_whole_frame_gives(seed, grey):
    random = np.random.default_rng(seed)
    background = hall()[:237, :315]  # Its sides are odd, and no whole number of tiles.
    centre = random.uniform((8, 8), (305, 228))
    frame = with_ball(background, centre, smear=random.uniform(-8, 8, 2))
    if grey:
        frame = to_grey(frame)
        background = to_grey(background)
    searched = sum(frame[region].size for region in changed_regions(frame, background))
    assert 0 < searched < frame.size / 3
    found = Detector().detect(frame, background)[0]
    in_whole_frame = Detector(fewest=1).detect(frame, background)[0]
    assert astuple(found) == pytest.approx(astuple(in_whole_frame), abs=1e-6)
