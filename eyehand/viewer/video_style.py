"""How a run's video looks, as options of `run`."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

import typer

from eyehand_core.errors import InputError

WIDTH = 960  # pixels
HEIGHT = 540
USUAL_SIZE = f"{WIDTH}x{HEIGHT}"
SHORTEST_SIDE = 120
LONGEST_SIDE = 3840
SLOWEST_MOTION = 10.0

Viewpoint = Literal["task", "side", "behind", "front", "above"]

SizeOption = Annotated[str, typer.Option(metavar="WIDTHxHEIGHT", help="The video's size.")]
ViewpointOption = Annotated[
    Viewpoint, typer.Option(help="Where the video's camera stands; each task has its own place.")
]
SlowMotionOption = Annotated[
    float, typer.Option(metavar="FACTOR", help="How many times slower the video plays, up to 10.")
]


@dataclass(frozen=True)
class VideoStyle:
    """A video's size in pixels, its camera's place, and how many times slower than life it is."""

    size: tuple[int, int] = (WIDTH, HEIGHT)
    viewpoint: Viewpoint = "task"
    slow_motion: float = 1.0


USUAL_STYLE = VideoStyle()


def video_style(size: str, viewpoint: Viewpoint, slow_motion: float, *, video: bool) -> VideoStyle:
    """Return what the options ask for, or raise `InputError`."""
    match = re.fullmatch(r"(\d{1,5}) *[x,*\N{MULTIPLICATION SIGN}] *(\d{1,5})", size.lower())
    sides = [int(side) for side in match.groups()] if match else []
    if not sides or min(sides) < SHORTEST_SIDE or max(sides) > LONGEST_SIDE:
        raise InputError(
            f"--video-size is {size!r:.40}: expected a width and a height from {SHORTEST_SIDE} to "
            f"{LONGEST_SIDE} pixels, such as 1920x1080"
        )
    if not 1.0 <= slow_motion <= SLOWEST_MOTION:
        raise InputError(f"--slow-motion is {slow_motion:g}: expected 1 to {SLOWEST_MOTION:g}")
    width, height = sides
    style = VideoStyle((width, height), viewpoint, slow_motion)
    if not video and style != USUAL_STYLE:
        raise InputError("--video-size, --video-view and --slow-motion belong to --video")
    return style
