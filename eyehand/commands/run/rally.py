"""`eyehand run rally`."""

from typing import Annotated, Literal

import typer

from eyehand import running
from eyehand.commands.run.table_tennis import CameraOption, ControllerOption, PairsOption
from eyehand.running import Engine, RunOptions, run_task
from eyehand.viewer import options as viewer


def command(
    *,
    hits: Annotated[
        int | None, typer.Option(min=1, help="Stop there.  [default: at the first fault]")
    ] = None,
    opponent: Annotated[
        Literal["robot", "human"], typer.Option(help="A second robot, or a simulated player.")
    ] = "robot",
    camera: CameraOption = "points",
    pairs: PairsOption = "both",
    controller: ControllerOption = None,
    robot: running.RobotOption = "humanoid",
    sim: running.SimOption = Engine.MUJOCO,
    config: running.ConfigOption = None,
    seed: running.SeedOption = 0,
    record: running.RecordOption = None,
    video: running.VideoOption = None,
    view: viewer.ViewOption = False,
    host: viewer.HostOption = viewer.LOOPBACK,
    port: viewer.PortOption = None,
    as_json: running.JsonOption = False,
) -> None:
    """A humanoid serves, and rallies with a second one or a simulated player."""
    from eyehand.graphs.rally import graph

    played = graph(
        robot,
        hits=hits,
        opponent=opponent,
        camera=camera,
        pairs=pairs,
        controller=controller,
        aim_seed=seed,
    )
    shown = viewer.address(host, port, view=view)
    run_task(played, RunOptions(sim, config, seed, record, video, as_json, shown))
