"""`eyehand detect`: ball candidates in a video or a folder of stills."""

import os
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eyehand.flights.inputs import check_output, warn
from eyehand_core.errors import InputError
from eyehand_core.files import write_table

# A still has no neighbours in time to make up for a miss, so it gets weak candidates too.
FEWEST_FOR_A_STILL = 3
LEAST_SCORE_IN_A_STILL = 0.001
LIKELY_SCORE = 0.5


class Color(StrEnum):
    """The colours in which balls are made."""

    WHITE = "white"
    ORANGE = "orange"


def command(
    source: Annotated[Path, typer.Argument(metavar="VIDEO|FOLDER", help="From a fixed camera.")],
    out: Annotated[Path, typer.Option(help="The CSV file to write: image,u,v,score.")],
    ball_color: Annotated[Color, typer.Option(case_sensitive=False)] = Color.WHITE,
    background: Annotated[
        Path | None, typer.Option(help="A picture of the empty scene; else it is learnt.")
    ] = None,
    radius: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LEAST LARGEST", help="The ball's radius in pixels."),
    ] = None,
    candidates: Annotated[int, typer.Option(min=1, max=100, help="The most for one image.")] = 5,
) -> None:
    """Find the ball in a video or a folder of stills, and write the candidates, best first."""
    # The decoders' own complaints would repeat ours, many times over.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    from eyehand_core.images import read_image
    from stereo_vision.detect.detector import Detector
    from stereo_vision.detect.recordings import detect_in_folder, detect_in_video

    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    check_output(out, source, background)
    if radius and not 1.0 <= radius[0] <= radius[1] <= 500.0:
        raise InputError(f"--radius {radius[0]:g} {radius[1]:g}: give 1 to 500 px, least first")
    detector = Detector(ball_color.value, candidates, radii=radius)
    if source.is_dir():
        detector = replace(
            detector, fewest=min(FEWEST_FOR_A_STILL, candidates), least_score=LEAST_SCORE_IN_A_STILL
        )
    detect = detect_in_folder if source.is_dir() else detect_in_video
    empty_scene = read_image(background) if background else None

    images = 0
    likely = 0

    def rows() -> Iterator[list[str]]:
        nonlocal images, likely
        for name, found in detect(source, detector, empty_scene, warn):
            images += 1
            likely += bool(found and found[0].score >= LIKELY_SCORE)
            for candidate in found:
                yield [name, f"{candidate.u:.2f}", f"{candidate.v:.2f}", f"{candidate.score:.4f}"]

    write_table(out, ("image", "u", "v", "score"), rows())
    summary = f"{images} images, {likely} with a candidate that scores {LIKELY_SCORE} or more"
    print(f"{summary}; wrote {out}")
