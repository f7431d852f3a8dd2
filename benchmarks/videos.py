"""Reproduce figures in docs/videos.md: `film SHOTS.csv FOLDER`, then `score FOLDER`."""

import csv
import time
from pathlib import Path

import _phone_videos as phones
import cv2
import numpy as np
import typer
from _costs import costed

from eyehand_core.arrays import Array
from eyehand_core.tables import write_table
from eyehand_sim.table_tennis.launchers import read_shots
from stereo_vision.predict.flights import Flight, read_flights

PHONES = (("a", (-1.6, -3.4, 1.8), 60.0), ("b", (2.0, -3.1, 2.0), 120.0))  # name, place, rate
CLICK_NOISE_PX = 1.0
SAME_SHOT_M = 0.05  # at the median, between a flight and the shot that it is
LEAST_COVER = 0.5  # of a shot's duration, for it to count as found

studies = typer.Typer(help=__doc__, add_completion=False)


@studies.command()
def film(shots_file: Path, folder: Path, seed: int = 101, count: int = 100) -> None:
    """Write two videos, the table's marks in them, and the true shots."""
    random = np.random.default_rng(seed)
    folder.mkdir(exist_ok=True)
    shots = phones.rallies(read_shots(shots_file), count, random)
    cameras = [
        phones.Phone.drawn(name, np.array(near), rate, random) for name, near, rate in PHONES
    ]
    marks = [
        [phone.name, name, *random.normal(phone.pixels(point), CLICK_NOISE_PX).tolist()]
        for phone in cameras
        for name, point in phones.MARKS.items()
    ]
    write_table(folder / "marks.csv", ("video", "mark", "u", "v"), marks, ".1f")
    for phone in cameras:
        phones.film(phone, shots, folder / f"{phone.name}.mp4", random)
    first, second = cameras
    for shot in shots:
        shot[:, 0] = (shot[:, 0] - first.start) / (1.0 + first.drift)
    np.savez(folder / "truth.npz", *shots)
    print(f"{second.name} starts {second.start - first.start:.4f} s after {first.name}")


@studies.command()
def score(folder: Path, suffix: str = "mp4") -> None:
    """Calibrate, track and measure, by the commands. `--suffix csv` takes `detect`'s files."""
    videos = [folder / f"{name}.{suffix}" for name, _, _ in PHONES]
    rig, flights, table = (folder / name for name in ("rig", "flights.csv", "shots.csv"))
    for call in (
        ["calibrate", "corners", *videos, "--marks", folder / "marks.csv", "--out", rig],
        ["track", *videos, "--calibration", rig, "--out", flights],
        ["shots", flights, "--out", table, "--report", folder / "shots.html"],
    ):
        output, costs = costed(*call)
        print(output.decode(), costs, "\n", flush=True)
    compare(folder)


@studies.command()
def compare(folder: Path) -> None:
    """Compare the commands' results with the truth."""
    shots = list(np.load(folder / "truth.npz").values())
    flights = read_flights(folder / "flights.csv", print)
    with (folder / "shots.csv").open() as file:
        rows = {row["flight"]: row for row in csv.DictReader(file)}
    found: dict[int, Flight] = {}
    for flight in flights:
        number = int(np.argmin([np.median(_misses(flight, shot)) for shot in shots]))
        is_whole = flight.duration > LEAST_COVER * np.ptp(shots[number][:, 0])
        if is_whole and np.median(_misses(flight, shots[number])) < SAME_SHOT_M:
            found.setdefault(number, flight)
    print(f"{len(found)} of {len(shots)} shots found; {len(flights) - len(found)} other flights")
    positions = np.concatenate([_misses(flight, shots[each]) for each, flight in found.items()])
    print("position, mm (median, p90):", (1e3 * np.percentile(positions, [50, 90])).round(1))
    errors = [_errors(rows.get(flight.name, {}), shots[each]) for each, flight in found.items()]
    names = ("bounce, mm", "speed off the paddle, %", "topspin, rad/s", "topspin, deviations")
    for name, column in zip(names, np.transpose(errors), strict=True):
        print(f"{name}:", np.percentile(np.nan_to_num(column, nan=1e9), [50, 90]).round(1))


def _misses(flight: Flight, shot: Array) -> Array:
    true = [np.interp(flight.times, shot[:, 0], shot[:, axis]) for axis in (1, 2, 3)]
    return np.linalg.norm(flight.positions - np.transpose(true), axis=1)


def _errors(row: dict[str, str], shot: Array) -> list[float]:
    def cell(name: str) -> float:
        return float(row.get(name) or "nan")

    bounce = shot[np.argmax(np.diff(shot[:, 6]) > 0.5), 1:3]
    velocity = shot[0, 4:7]
    spin = shot[0, 7:]
    left = np.cross((0.0, 0.0, 1.0), velocity) / np.hypot(*velocity[:2])
    spin_error = abs(cell("topspin") - spin @ left)
    return [
        1e3 * np.linalg.norm(bounce - (cell("bounce_x"), cell("bounce_y"))),
        100.0 * abs(cell("speed") / np.linalg.norm(velocity) - 1.0),
        spin_error,
        spin_error / cell("topspin_sd"),
    ]


@studies.command()
def decode(folder: Path) -> None:
    """The time that OpenCV takes only to read both videos."""
    wall = time.perf_counter()
    processor = time.process_time()
    for name, _, _ in PHONES:
        video = cv2.VideoCapture(str(folder / f"{name}.mp4"))
        while video.read()[0]:
            pass
    print(f"cpu {time.process_time() - processor:.1f} s, wall {time.perf_counter() - wall:.1f} s")


if __name__ == "__main__":
    studies()
