"""Check an installation for analysis alone, on the sample bag that the argument names."""

import json
import signal
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

EYEHAND = str(Path(sys.executable).with_name("eyehand"))
BAG = sys.argv[1]


def eyehand(*words: str) -> str:
    """Return what a command prints."""
    return subprocess.run([EYEHAND, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def fit_and_predict() -> None:
    """The sample's table is 0.76 m high, and a ball flies on for 20 steps."""
    eyehand("fit", BAG, "--out", "model.yaml")
    assert "table_height: 0.7" in Path("model.yaml").read_text()
    eyehand("predict", BAG, "--model", "model.yaml", "--horizon", "0.1", "--out", "paths.csv")
    assert len(Path("paths.csv").read_text().splitlines()) > 20
    eyehand("shots", BAG, "--out", "shots.csv", "--report", "shots.html")
    assert "Placement" in Path("shots.html").read_text("utf-8")


def analyze() -> None:
    """The sample holds a return and two misses."""
    figures = json.loads(eyehand("analyze", BAG, "--json", "--out", "report.html"))
    assert (figures["returns"], figures["causes"]) == (1, {"mispredicted": 1, "wide": 1}), figures
    assert "Landing map" in Path("report.html").read_text("utf-8")


def view() -> None:
    """The viewer serves its page, and ends on Ctrl-C."""
    with subprocess.Popen([EYEHAND, "view", BAG], stdout=subprocess.PIPE, text=True) as viewer:
        try:
            url = next(line for line in viewer.stdout if line.startswith("View at ")).split()[2]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<html" in direct.open(url.rstrip(";"), timeout=60).read().lower()
        finally:
            viewer.send_signal(signal.SIGINT)
    assert viewer.returncode == 0


def track() -> None:
    """The command has all that it imports, and so gets as far as its input."""
    words = ["track", "a.mp4", "b.mp4", "--calibration", ".", "--out", "flights.csv"]
    refusal = subprocess.run([EYEHAND, *words], capture_output=True, text=True, check=False)
    assert "a.mp4: no such file" in refusal.stderr, refusal.stderr


def detect() -> None:
    """A white disc is found where it was drawn."""
    Path("frames").mkdir()
    for frame in range(8):
        image = cv2.circle(
            np.full((120, 320, 3), 60, np.uint8), (30 + 35 * frame, 60), 6, [255] * 3, -1
        )
        cv2.imwrite(f"frames/{frame}.png", image)
    eyehand("detect", "frames", "--out", "found.csv")
    _, u, v, _ = Path("found.csv").read_text().splitlines()[1].split(",")
    assert np.hypot(float(u) - 30, float(v) - 60) < 1.5


assert not any(map(find_spec, ("rclpy", "eyehand_msgs", "mujoco", "pinocchio")))
with ThreadPoolExecutor(2) as pool:
    list(pool.map(lambda check: check(), (fit_and_predict, analyze, view, detect, track)))
