"""Make the README's loops: film each task as `--video` does, and cut a GIF from the film.

Usage: python benchmarks/loops.py FOLDER [LOOP ...]

Each film is made in FOLDER, unless it is there already, and each GIF is written to docs/images.
"""

import argparse
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

import eyehand
from eyehand.viewer.video_style import VideoStyle
from eyehand_core.arrays import Frame

IMAGES = Path(__file__).parents[1] / "docs/images"
WIDE = (512, 288)
SQUARE = (288, 288)
FRAME_MS = 40  # as `--video` films
# A pixel that changes by less keeps its colour. H.264's noise would otherwise fill the GIF.
LEAST_CHANGE = 6  # of 255
# Of a GIF's 256 colours, half go to the large surfaces and half to rare ones, such as the ball's.
# One is left to mark the pixels that have not changed.
COLOURS = {Image.Quantize.MEDIANCUT: 128, Image.Quantize.MAXCOVERAGE: 127}
FRAMES_FOR_PALETTE = 8


@dataclass(frozen=True)
class Loop:
    """A run, the size of its film in pixels, and the part to keep, in simulated seconds."""

    task: str
    options: Mapping[str, Any]
    size: tuple[int, int]
    start: float
    end: float
    speed: int = 1


LOOPS = {
    "table_tennis": Loop("table-tennis", {"shots": 4, "seed": 3}, WIDE, start=2.4, end=8.8),
    "game": Loop("game", {"opponent": "steady", "seed": 1}, WIDE, start=3.6, end=9.4),
    "balance": Loop("balance", {"strokes": 3}, SQUARE, start=6.8, end=11.6),
    "walk": Loop("walk", {"to": (0.8, 0.0, 0.0), "floor": "uneven"}, SQUARE, start=1.4, end=6.8),
    "juggle": Loop("juggle", {"balls": 2, "bounces": 14}, SQUARE, start=12.4, end=16.0),
    "hanoi": Loop("hanoi", {}, SQUARE, start=9.8, end=33.2, speed=3),
}


def film(loop: Loop, video: Path) -> None:
    """Film the run as `--video` does, but only until the loop's end."""
    with eyehand.simulate(loop.task, **loop.options) as simulation:
        # Only now, when the simulator has chosen MuJoCo's OpenGL.
        from eyehand.viewer.video import filming

        with filming(simulation, video, VideoStyle(loop.size)):
            simulation.complete(lambda: simulation.time > loop.end)
            result = simulation.result()
            if result.get("falls") or result["limit_violations"]:
                raise SystemExit(f"{loop.task}: {result['reason']}")


def cut(loop: Loop, video: Path) -> list[Frame]:
    """Return the loop's frames in RGB, with the film's noise held still."""
    with av.open(str(video)) as file:
        frames = [
            frame.to_ndarray(format="rgb24")
            for frame in file.decode(video=0)
            if loop.start <= frame.time < loop.end
        ]
    steady = frames[:1]
    for frame in frames[loop.speed :: loop.speed]:
        change = np.abs(frame.astype(int) - steady[-1]).max(axis=2, keepdims=True)
        steady.append(np.where(change < LEAST_CHANGE, steady[-1], frame))
    return steady


def write_gif(frames: list[Frame], path: Path) -> None:
    """Write an endless GIF with one palette for all frames."""
    sample = Image.fromarray(np.vstack(frames[:: len(frames) // FRAMES_FOR_PALETTE]))
    colours = []
    for method, count in COLOURS.items():
        colours += sample.quantize(count, method).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours)
    first, *others = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    first.save(path, save_all=True, append_images=others, duration=FRAME_MS, loop=0)


def main() -> None:
    """Make the loops that the command line names, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("loops", nargs="*", help=", ".join(LOOPS))
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    for name in arguments.loops or LOOPS:
        if name not in LOOPS:
            parser.error(f"there is no loop {name}")
        video = arguments.folder / f"{name}.mp4"
        if not video.exists():
            film(LOOPS[name], video)
        gif = IMAGES / f"{name}.gif"
        write_gif(cut(LOOPS[name], video), gif)
        print(f"{gif.name}: {gif.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
