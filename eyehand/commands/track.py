"""`eyehand track`: flights in three dimensions, from two or more videos."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand.flights.inputs import ModelOption, check_output, warn
from eyehand.videos import options
from eyehand_core.errors import InputError


def command(
    videos: options.VideosArgument,
    calibration: Annotated[
        Path, typer.Option(metavar="FOLDER", help="The folder that `eyehand calibrate` wrote.")
    ],
    out: Annotated[Path, typer.Option(help="The CSV file to write: flight,t,x,y,z.")],
    *,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="MP4", help="Write the first video with the tracks drawn in."),
    ] = None,
    model: ModelOption = None,
    refine: Annotated[
        bool, typer.Option("--refine", help="Let the flights correct the poses and focal lengths.")
    ] = False,
    rate: options.RateOption = None,
    ball_color: options.ColorOption = options.Color.WHITE,
    radius: options.RadiusOption = None,
) -> None:
    """Track the ball in 3-D from two or more videos.

    The ball synchronises the videos. Its flights are written from hit to hit, in `world`.
    """
    options.silence_decoders()
    from eyehand.bags.progress import job_progress
    from eyehand.videos.drawing import write_drawn
    from eyehand.videos.rig_folder import RigFolder, as_calibrated
    from eyehand.videos.sources import clock_lines, read_candidates, video_sources
    from eyehand.viewer.mp4 import check_mp4_name
    from eyehand_core.ball import load_ball_model
    from stereo_vision.detect.detector import Detector
    from stereo_vision.predict.flights import write_flights
    from stereo_vision.videos.camera import VideoCamera
    from stereo_vision.videos.reconstruction import reconstruct

    sources = video_sources(videos, rate)
    options.check_radius(radius)
    inputs = [*videos, *(source.video.path for source in sources if source.video), model]
    check_output(out, *inputs)
    if draw:
        check_mp4_name(draw)
        check_output(draw, out, *inputs, option="--draw")
        if sources[0].video is None:
            raise InputError(f"--draw needs the video of {videos[0]} beside it, with the same name")
    for output in filter(None, (out, draw)):
        if not output.absolute().parent.is_dir():  # Say so now, and not after the videos.
            raise InputError(f"cannot write {output}: there is no folder {output.parent}")
    ball = load_ball_model(model)
    folder = RigFolder(calibration)
    names = folder.camera_names(sources, warn)
    lenses = [folder.lens(name) for name in names]
    poses = [folder.pose(name) for name in names]
    sources = list(map(as_calibrated, sources, lenses))

    seen = read_candidates(sources, Detector(ball_color.value, radii=radius), warn)
    cameras = list(map(VideoCamera, (source.name for source in sources), lenses, poses, seen))
    with job_progress("tracking") as show:
        result = reconstruct(cameras, ball, warn, show, refine=refine)
    count = write_flights(out, result.flights)
    typer.echo(f"{clock_lines(result.cameras)}\n{result.check}\n{count} flights; wrote {out}")
    if draw and sources[0].video:
        write_drawn(sources[0].video, result.cameras[0], result.flights, ball, draw)
        typer.echo(f"wrote {draw}")
