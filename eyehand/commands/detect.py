"""`eyehand detect`: ball candidates in a video or a folder of stills."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from eyehand.flights.inputs import check_output, warn
from eyehand.videos import options
from eyehand_core.errors import InputError
from eyehand_core.tables import write_table

# A still has no neighbours in time to make up for a miss, so it gets weak candidates too.
FEWEST_FOR_A_STILL = 3
LEAST_SCORE_IN_A_STILL = 0.001
LIKELY_SCORE = 0.5


def command(
    source: Annotated[
        Path,
        typer.Argument(metavar="VIDEO|FOLDER", help="A video, or stills, from a fixed camera."),
    ],
    out: Annotated[Path, typer.Option(help="The CSV file to write: image,u,v,score.")],
    ball_color: options.ColorOption = options.Color.WHITE,
    background: Annotated[
        Path | None,
        typer.Option(help="A picture of the empty scene. Without it, the background is learned."),
    ] = None,
    radius: options.RadiusOption = None,
    candidates: Annotated[
        int, typer.Option(min=1, max=100, help="The most candidates to write for one image.")
    ] = 5,
    moving: Annotated[
        bool,
        typer.Option(
            "--moving", help="Search a video only where something small moves, as `track` does."
        ),
    ] = False,
) -> None:
    """Find the ball in a video or a folder of stills.

    It writes each image's candidates, best first.
    """
    options.silence_decoders()
    from eyehand_core.images import read_image
    from stereo_vision.detect.detector import Detector
    from stereo_vision.detect.recordings import detect_in_folder, detect_in_video, detect_moving
    from stereo_vision.detect.video_file import VideoFile

    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    check_output(out, source, background)
    options.check_radius(radius)
    if moving and (source.is_dir() or background):
        raise InputError("--moving is for a video, and learns the background by itself")
    detector = Detector(ball_color.value, candidates, radii=radius)
    empty_scene = read_image(background) if background else None
    if source.is_dir():
        fewest = min(FEWEST_FOR_A_STILL, candidates)
        detector = replace(detector, fewest=fewest, least_score=LEAST_SCORE_IN_A_STILL)
        found_by_image = detect_in_folder(source, detector, empty_scene, warn)
    elif moving:
        by_frame = detect_moving(VideoFile(source), detector, warn)
        found_by_image = ((str(frame.number), found) for frame, found in by_frame)
    else:
        found_by_image = detect_in_video(source, detector, empty_scene, warn)

    images = 0
    likely = 0

    def rows() -> Iterator[list[str]]:
        nonlocal images, likely
        for name, found in found_by_image:
            images += 1
            likely += bool(found and found[0].score >= LIKELY_SCORE)
            for candidate in found:
                yield [name, f"{candidate.u:.2f}", f"{candidate.v:.2f}", f"{candidate.score:.4f}"]

    write_table(out, ("image", "u", "v", "score"), rows())
    summary = f"{images} images, {likely} with a candidate that scores {LIKELY_SCORE} or more"
    print(f"{summary}; wrote {out}")
