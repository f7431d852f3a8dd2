"""From two unsynchronised cameras to shots, on flights that the simulator's own physics made."""

import csv
import itertools
from dataclasses import replace
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from eyehand.commands.cli import application
from eyehand.videos.rig_folder import RigFolder
from eyehand_core.ball import BallModel
from eyehand_core.camera import CameraModel, as_stereo_pair, camera_yaml, look_at
from eyehand_core.errors import InputError
from eyehand_core.poses import SavedPose
from eyehand_core.registration import invert, transform_points
from eyehand_core.tables import write_table
from eyehand_sim.flights import Venue
from eyehand_sim.table_tennis.launchers import read_shots
from stereo_vision.detect.detector import Detector
from stereo_vision.detect.recordings import detect_moving
from stereo_vision.detect.video_file import VideoFile
from stereo_vision.predict.flights import read_flights
from stereo_vision.videos.table_calibration import CORNERS, NET_ENDS, place_by_marks

LENS = CameraModel.from_field_of_view(640, 360, 65.0, (0.04, 0.0, 0.0, 0.0, 0.0))
POSES = {"a": look_at((-1.5, -3.4, 1.9), (0, 0, 0.9)), "b": look_at((1.2, 3.5, 2.1), (0, 0, 0.9))}
MARKS = np.array(
    [(x, y, 0.76) for x, y in [(-1.37, 0.7625), (-1.37, -0.7625), (1.37, -0.7625), (1.37, 0.7625)]]
    + [(0.0, 0.915, 0.9125), (0.0, -0.915, 0.9125)]
)
# Each shot's velocity and spin. It starts where the last one ended.
STROKES = [
    (-5.5, 0.4, 1.2, 0, -60, 0),
    (5.2, -0.6, 1.6, 0, 90, 30),
    (-4.8, 0.9, 1.7, 0, 40, -30),
    (6.0, -0.3, 1.4, 0, 120, 0),
]
SHOT_S = 0.64
B_STARTS_S = -0.4137


@pytest.fixture(scope="module")
def rally():
    """Rows of time and state."""
    position, times, shots = (1.4, 0.0, 1.1), np.linspace(0.0, SHOT_S, 641), []
    for number, stroke in enumerate(STROKES):
        states = Venue().flight([*position, *stroke], times, np.random.default_rng(0))
        shots.append(np.column_stack([0.2 + number * SHOT_S + times, states]))
        position = states[-1, :3]
    return shots


def positions_at(rally, times):
    rows = np.vstack(rally)
    return np.column_stack(
        [np.interp(times, rows[:, 0], rows[:, axis], np.nan, np.nan) for axis in (1, 2, 3)]
    )


def pixels_of(name, points):
    return LENS.project(transform_points(invert(POSES[name]), points))


def eyehand(*words):
    result = CliRunner().invoke(application(), list(map(str, words)), catch_exceptions=False)
    return result.output


def save_rig(folder):
    for name, pose in POSES.items():
        (folder / f"{name}.yaml").write_text(camera_yaml(LENS))
        (folder / f"{name}_in_world.yaml").write_text(SavedPose.of(pose, "world", name, 0).text())


@pytest.fixture(scope="module")
def detections(rally, tmp_path_factory):
    """A folder with `detect`'s files at 60 and 120 Hz, with clutter and no stamps."""
    folder, random = tmp_path_factory.mktemp("rally"), np.random.default_rng(1)
    for name, rate, start in (("a", 60, 0.0), ("b", 120, B_STARTS_S)):
        balls = random.normal(
            pixels_of(name, positions_at(rally, start + np.arange(4 * rate) / rate)), 0.15
        )
        rows = [
            [frame, *ball, 0.8]
            for frame, ball in enumerate(balls)
            if ball[0] > 0 and random.random() > 0.05
        ]
        rows += [[frame, *random.uniform(0, 360, 2), 0.9] for frame in range(0, 4 * rate, 2)]
        write_table(folder / f"{name}.csv", ("image", "u", "v", "score"), rows)
    return folder


def misses(rally, flights):
    return np.concatenate(
        [
            np.linalg.norm(each.positions - positions_at(rally, each.times), axis=1)
            for each in flights
        ]
    )


def test_marks_and_candidates_give_the_shots(rally, detections):
    # The second camera's marks start at another corner, and go the other way round.
    marks = [
        [name, mark, *pixel.round()]
        for name, order in (("a", [0, 1, 2, 3, 4, 5]), ("b", [2, 1, 0, 3, 5, 4]))
        for mark, pixel in zip(CORNERS + NET_ENDS, pixels_of(name, MARKS[order]), strict=True)
    ]
    write_table(detections / "marks.csv", ("video", "mark", "u", "v"), marks)
    files, rig = [detections / "a.csv", detections / "b.csv"], detections / "rig"
    eyehand(
        "calibrate",
        "corners",
        *("--rate", 60, "--rate", 120),
        *files,
        "--marks",
        detections / "marks.csv",
        "--size",
        640,
        360,
        "--out",
        rig,
    )
    printed = eyehand("track", *files, "--calibration", rig, "--out", detections / "flights.csv")

    assert float(printed.split("starts at")[2].split()[0]) == pytest.approx(B_STARTS_S, abs=0.001)
    flights = read_flights(detections / "flights.csv", pytest.fail)
    assert [each.duration for each in flights] == pytest.approx(4 * [SHOT_S], abs=0.04)
    assert np.nanmedian(misses(rally, flights)) < 0.008

    table, page = detections / "shots.csv", detections / "shots.html"
    eyehand("shots", detections / "flights.csv", "--out", table, "--report", page, "--toward-robot")
    assert (read_shots(table)[:, 3] < -4.0).all()
    assert "Placement" in page.read_text("utf-8")
    for row, shot in zip(csv.DictReader(table.read_text().splitlines()), rally, strict=True):
        turn = -np.sign(shot[0, 4])
        bounce = shot[np.argmax(np.diff(shot[:, 6]) > 1.0), 1:3]
        over_net = shot[np.argmin(np.abs(shot[:, 1])), 3] - 0.9325
        assert float(row["speed"]) == pytest.approx(np.linalg.norm(shot[0, 4:7]), rel=0.03)
        assert [float(row["bounce_x"]), float(row["bounce_y"])] == pytest.approx(
            turn * bounce, abs=0.015
        )
        assert float(row["net_clearance"]) == pytest.approx(over_net, abs=0.008)
        assert float(row["topspin"]) == pytest.approx(-turn * shot[0, 8], abs=25.0)


def test_the_flights_correct_a_camera_that_was_knocked(rally, detections, tmp_path):
    save_rig(tmp_path)
    knocked = look_at((1.2, 3.5, 2.1), (0.0, 0.0, 0.94))
    (tmp_path / "b_in_world.yaml").write_text(SavedPose.of(knocked, "world", "b", 0).text())
    files = [detections / "a.csv", detections / "b.csv", "--rate", 60, "--rate", 120]
    out = tmp_path / "f.csv"
    printed = eyehand("track", *files, "--calibration", tmp_path, "--out", out, "--refine")
    # The knock is 5 px, or 40 mm. No flight shows the part of it that moves the whole rig.
    assert float(printed.split("reprojection")[1].split()[4]) < 0.3
    assert np.nanmedian(misses(rally, read_flights(out, pytest.fail))) < 0.02


def film(path, name, rally, times, stamps):
    """Write a ball that is seen at `times` as a video with these stamps, and a swaying player."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 60, {"preset": "ultrafast", "crf": "18"})
        stream.width, stream.height = LENS.width, LENS.height
        stream.codec_context.time_base = Fraction(1, 6000)
        for time, stamp, ball in zip(
            times, stamps, pixels_of(name, positions_at(rally, times)), strict=True
        ):
            image = np.full((LENS.height, LENS.width, 3), 70, np.uint8)
            cv2.circle(image, (round(60 + 30 * np.sin(5 * time)), 250), 40, (220, 220, 220), -1)
            if ball[0] > 0:
                cv2.circle(
                    image,
                    (16 * ball).round().astype(int).tolist(),
                    48,
                    3 * [240],
                    -1,
                    cv2.LINE_AA,
                    4,
                )
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = round(6000 * stamp)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())


def test_a_video_at_an_uneven_rate_and_one_in_slow_motion_are_tracked(rally, tmp_path):
    uneven = np.delete(np.arange(100), np.r_[20:60:3]) / 60
    film(tmp_path / "a.mp4", "a", rally, uneven, uneven)
    film(tmp_path / "b.mp4", "b", rally, 0.1037 + np.arange(170) / 120, np.arange(170) / 30)
    save_rig(tmp_path)
    videos, drawn = [tmp_path / "a.mp4", tmp_path / "b.mp4"], tmp_path / "drawn.mp4"

    printed = eyehand(
        "track", *videos, "--calibration", tmp_path, "--out", tmp_path / "f.csv", "--draw", drawn
    )

    assert "slowed 4 times" in printed
    flights = read_flights(tmp_path / "f.csv", pytest.fail)
    assert [each.duration for each in flights[:2]] == pytest.approx(2 * [SHOT_S], abs=0.05)
    assert np.nanmedian(misses(rally, flights)) < 0.005
    *_, last = itertools.islice(VideoFile(drawn).frames(pytest.fail), 30)
    image = last.picture.whole()
    u, v = pixels_of("a", positions_at(rally, [0.4]))[0].round().astype(int)
    assert image[v - 1 : v + 2, u, 1].max() > 140  # The trail is green, on a grey of 70.


def test_a_moving_ball_is_found_beside_a_player(rally, tmp_path):
    times = 0.2 + np.arange(30) / 60
    film(tmp_path / "a.mp4", "a", rally, times, times - 0.2)
    found = [
        each[0]
        for _, each in detect_moving(VideoFile(tmp_path / "a.mp4"), Detector(), pytest.fail)
        if each
    ]
    true = pixels_of("a", positions_at(rally, times))
    assert np.abs([(each.u, each.v) for each in found[-27:]] - true[-27:]).max() < 0.7


@pytest.mark.parametrize("order", [[1, 2, 3, 0, 4, 5], [3, 2, 1, 0, 4, 5], [1, 0, 3, 2, 5, 4]])
def test_five_marks_in_any_turn_place_a_camera(order):
    pixels = dict(zip(CORNERS + NET_ENDS, map(tuple, pixels_of("a", MARKS[order])), strict=True))
    del pixels["corner3"]
    camera = place_by_marks("a", pixels, (640, 360), BallModel()).camera
    assert np.abs(camera.position) == pytest.approx([1.5, 3.4, 1.9], abs=0.08)


def test_corners_that_cross_are_refused():
    pixels = pixels_of("a", MARKS[[0, 2, 1, 3, 4, 5]])
    with pytest.raises(InputError, match="in turn around it"):
        place_by_marks(
            "a", dict(zip(CORNERS + NET_ENDS, map(tuple, pixels), strict=True)), LENS, BallModel()
        )


def test_a_stereo_pair_needs_one_pose_and_a_second_overrules_its_baseline(tmp_path):
    right = look_at((-0.5, -3.6, 1.9), (0, 0, 0.9))
    lenses = as_stereo_pair(LENS, replace(LENS), invert(POSES["a"]) @ right)
    for name, lens in zip(("left", "right"), lenses, strict=True):
        (tmp_path / f"{name}.yaml").write_text(camera_yaml(lens))
    (tmp_path / "left_in_world.yaml").write_text(SavedPose.of(POSES["a"], "world", "l", 0).text())
    assert RigFolder(tmp_path).pose("right") == pytest.approx(right, abs=1e-5)
    (tmp_path / "right_in_world.yaml").write_text(SavedPose.of(POSES["b"], "world", "r", 0).text())
    assert RigFolder(tmp_path).pose("right") == pytest.approx(POSES["b"], abs=1e-5)


@pytest.mark.parametrize(
    ("second", "options", "cause"),
    [
        ("a.csv", [], "two videos are named 'a'"),
        ("c.csv", [], "has no c.yaml"),
        ("b.mp4", [], "not a video"),
        ("b.csv", [], "no ball in common"),
        ("b.csv", ["--rate", "0.03"], "10 to 2000 frames a second"),
        ("b.csv", ["--draw", "x.mp4"], "needs the video"),
    ],
)
def test_bad_input_is_named(detections, tmp_path, second, options, cause):
    save_rig(tmp_path)
    elsewhere = "".join(f"{frame},{9 * frame},20,0.9\n" for frame in range(60))
    (tmp_path / second).write_text("image,u,v,score\n" + elsewhere)
    files = [detections / "a.csv", tmp_path / second]
    with pytest.raises(InputError, match=cause):
        eyehand("track", *files, "--calibration", tmp_path, "--out", tmp_path / "f.csv", *options)
    assert not (tmp_path / "f.csv").exists()
