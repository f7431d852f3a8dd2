"""`eyehand robot place`: where to bolt an arm for table tennis."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyehand_core.errors import InputError

if TYPE_CHECKING:
    from eyehand_core.arrays import Array

Span = tuple[float, float]
_Metres = Annotated[
    Span,
    typer.Option(
        metavar="MIN MAX", help="The range for this coordinate of the base in `world`, in m."
    ),
]
_Degrees = Annotated[
    Span | None,
    typer.Option(
        metavar="MIN MAX",
        help="The range for this angle of the base, in degrees.  [default: the profile's]",
    ),
]

FARTHEST_M = 5.0
LARGEST_ANGLE_DEG = 360.0
FEWEST_SHOTS = 10


def command(
    robot: Annotated[str, typer.Argument(help="An arm with a paddle: its name or its profile.")],
    shots_file: Annotated[Path, typer.Option(help="A CSV of x,y,z,vx,vy,vz,wx,wy,wz.")],
    out: Annotated[Path, typer.Option(help="The profile to write.")],
    *,
    plot: Annotated[
        Path | None, typer.Option(help="The picture to write.  [default: OUT as .png]")
    ] = None,
    x: _Metres = (-2.8, -1.5),
    y: _Metres = (-1.2, 1.2),
    z: _Metres = (0.2, 1.3),
    roll: _Degrees = None,
    pitch: _Degrees = None,
    yaw: _Degrees = None,
    shots: Annotated[
        int, typer.Option(min=FEWEST_SHOTS, max=5000, help="How many of the file's shots to use.")
    ] = 300,
    target: Annotated[
        Span, typer.Option(metavar="X Y", help="Where returns should land, in metres.")
    ] = (0.8, 0.0),
    reaction: Annotated[
        float, typer.Option(min=0.0, max=0.5, help="Seconds from the far hit until the arm moves.")
    ] = 0.12,
    seed: Annotated[int, typer.Option(min=0, help="The search's random seed.")] = 0,
) -> None:
    """Find where to bolt an arm for table tennis.

    It also chooses the arm's ready pose, and draws which shots it then covers.
    """
    import numpy as np

    from eyehand.flights.inputs import check_output
    from eyehand.graphs.table_tennis import check_target
    from eyehand.robots.placing import planner_settings, playable_flights, write_placed_profile
    from eyehand.studies.plot import check_format
    from eyehand_core.ball import load_ball_model
    from eyehand_core.robot import load_robot
    from eyehand_core.robot.player import PlayerProfile
    from paddle_mpc.placement.picture import draw_coverage
    from paddle_mpc.placement.search import PlacementSearch

    plot = plot or out.with_suffix(".png")
    check_format(plot)
    check_target(target)
    if plot == out:
        raise InputError(f"--plot must not be {out}")
    if not math.isfinite(reaction):
        raise InputError("--reaction is nan")
    for path in (out, plot):
        check_output(path, shots_file)
    loaded = load_robot(robot)
    attitude = loaded.section("table_tennis", PlayerProfile).attitude
    bounds = _bounds({"x": x, "y": y, "z": z}, {"roll": roll, "pitch": pitch, "yaw": yaw}, attitude)
    settings = planner_settings(loaded)
    table = load_ball_model(settings.model)
    flights = playable_flights(shots_file, FEWEST_SHOTS, shots, table)

    search = PlacementSearch(loaded, settings, table, bounds, np.array(target), reaction)
    coverages = []
    for placement in search.finalists(flights, seed, lambda text: typer.echo(text, err=True)):
        coverages.append(search.coverage(placement, flights))
        share = coverages[-1].covered.mean()
        typer.echo(f"at {placement.profile.stance} the planner covers {share:.0%}", err=True)
    best = max(coverages, key=lambda coverage: coverage.covered.sum())
    write_placed_profile(loaded, search.player.arm.chain.joints, best.placement, out)
    draw_coverage(loaded.name, best, flights, table, plot)
    degrees = ", ".join(f"{math.degrees(angle):.0f}" for angle in best.placement.profile.attitude)
    typer.echo(
        f"base at {best.placement.profile.stance} m, with roll, pitch and yaw of {degrees} deg\n"
        f"covers {best.covered.sum()} of {len(flights)} shots, given exact predictions\n"
        f"wrote {out} and {plot}"
    )


def _bounds(
    places: dict[str, Span], angles: dict[str, Span | None], attitude: tuple[float, ...]
) -> "Array":
    """Return the least and the most of each coordinate as two rows, in m and rad."""
    import numpy as np

    for spans, largest in ((places, FARTHEST_M), (angles, LARGEST_ANGLE_DEG)):
        for name, span in spans.items():
            if span and not -largest <= span[0] <= span[1] <= largest:
                raise InputError(
                    f"--{name} is {span[0]:g} {span[1]:g}: give the least and then the most, "
                    f"from {-largest:g} to {largest:g}"
                )
    turns = [
        np.radians(span) if span else (own, own)
        for span, own in zip(angles.values(), attitude, strict=True)
    ]
    return np.transpose([*places.values(), *turns])
