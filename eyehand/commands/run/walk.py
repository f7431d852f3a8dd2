"""`eyehand run walk`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyehand import running
from eyehand.graphs.walk import graph
from eyehand.viewer import options as viewer

if TYPE_CHECKING:
    from eyehand.simulation import Simulation


class Floor(StrEnum):
    """The simulated floors."""

    FLAT = "flat"
    UNEVEN = "uneven"


class Controller(StrEnum):
    """Walking without feedback, or with it."""

    OFF = "off"
    FULL = "full"


def command(
    *,
    to: Annotated[
        tuple[float, float, float],
        typer.Option(metavar="X Y YAW_DEG", help="The goal, from the start pose: m, m and deg."),
    ] = (1.0, 0.0, 0.0),
    floor: Annotated[Floor | None, typer.Option(help="[default: flat]")] = None,
    controller: Annotated[Controller | None, typer.Option(help="[default: full]")] = None,
    robot: running.RobotOption = "humanoid",
    sim: running.SimOption = running.Engine.MUJOCO,
    config: running.ConfigOption = None,
    seed: running.SeedOption = 0,
    record: running.RecordOption = None,
    video: running.VideoOption = None,
    view: viewer.ViewOption = False,
    host: viewer.HostOption = viewer.LOOPBACK,
    port: viewer.PortOption = None,
    as_json: running.JsonOption = False,
) -> None:
    """Walk a humanoid to a goal."""
    choices: dict[str, Any] = {
        "floor": floor.value if floor else None,
        "controller": controller.value if controller else None,
    }
    shown = viewer.address(host, port, view=view)
    options = running.RunOptions(sim, config, seed, record, video, as_json, shown)
    running.run_task(graph(robot, to=to, **choices), options, summarise)


def summarise(simulation: "Simulation") -> dict[str, Any]:
    """Return what the controller says of the walk."""
    outcome = simulation.starters[0].outcomes.get("walk")
    return {"reason": outcome.result.reason if outcome else None}
