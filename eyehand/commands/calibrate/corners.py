"""`eyehand calibrate corners`: lenses and poses from videos of play, with no board."""

import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from eyehand.flights.inputs import warn
from eyehand.videos import options
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write, make_folder

PAGE_NAME = "marks.html"
IMAGE_SIDES_PX = (100, 20_000)


def command(
    videos: options.VideosArgument,
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The folder for each camera's lens and pose.")
    ],
    *,
    marks: Annotated[
        Path | None,
        typer.Option(
            help="A CSV of video,mark,u,v. Without it, a page to click them on is written."
        ),
    ] = None,
    lenses: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="A folder with NAME.yaml for each video, if the lenses are known.",
        ),
    ] = None,
    size: Annotated[
        tuple[int, int] | None,
        typer.Option(
            metavar="WIDTH HEIGHT", help="The images' size, if there is no video to read it from."
        ),
    ] = None,
    rate: options.RateOption = None,
    ball_color: options.ColorOption = options.Color.WHITE,
    radius: options.RadiusOption = None,
) -> None:
    """Calibrate cameras from videos of play, with no board.

    The table's corners and net place the cameras, and the ball's flights refine them.
    """
    options.silence_decoders()
    from eyehand.bags.progress import job_progress
    from eyehand.videos.marks import marking_page, read_marks
    from eyehand.videos.rig_folder import RigFolder, as_calibrated, save_rig
    from eyehand.videos.sources import clock_lines, read_candidates, video_sources
    from eyehand_core.ball import BallModel
    from stereo_vision.detect.detector import Detector
    from stereo_vision.videos.table_calibration import place_by_marks, refine_on_flights

    sources = video_sources(videos, rate)
    options.check_radius(radius)
    if size and not IMAGE_SIDES_PX[0] <= min(size) <= max(size) <= IMAGE_SIDES_PX[1]:
        raise InputError(f"--size {size[0]} {size[1]}: give the images' width and height in pixels")
    known = {each.name: RigFolder(lenses).lens(each.name) for each in sources} if lenses else {}
    sources = [as_calibrated(each, known[each.name]) if known else each for each in sources]
    if marks is None:
        page = marking_page(sources)
        make_folder(out)
        with atomic_write(out / PAGE_NAME) as draft:
            draft.write_text(page, "utf-8")
        typer.echo(
            f"wrote {out / PAGE_NAME}: open it, click the marks, and run this again with --marks"
        )
        return

    sizes = {}
    for source in sources:
        if source.name in known:
            sizes[source.name] = known[source.name].width, known[source.name].height
        elif source.video:
            sizes[source.name] = source.video.size
        elif size:
            sizes[source.name] = size
        else:
            raise InputError(f"{source.path}: give --size, or put its video beside it")
    table = BallModel()
    placed = [
        place_by_marks(name, pixels, known.get(name, sizes[name]), table)
        for name, pixels in read_marks(marks, sizes).items()
    ]
    make_folder(out)
    seen = read_candidates(sources, Detector(ball_color.value, radii=radius), warn)
    placed = [
        replace(each, camera=replace(each.camera, seen=own))
        for each, own in zip(placed, seen, strict=True)
    ]
    with job_progress("refining on the flights") as show:
        result = refine_on_flights(placed, table, warn, show)
    save_rig(out, result.cameras)
    typer.echo(
        f"{clock_lines([each.camera for each in result.cameras])}\n"
        f"from the marks alone:\n{textwrap.indent(str(result.before), '  ')}\n"
        f"refined on the flights:\n{textwrap.indent(str(result), '  ')}\n"
        f"wrote {out}"
    )
