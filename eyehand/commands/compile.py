"""`eyehand compile`."""

import importlib.util
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from eyehand.runtime.graph import Graph


def command() -> None:
    """Compile every node's code now, so that no run has to wait."""
    from eyehand.graphs import balance, ball_tracking, hanoi, juggle, table_tennis, walk

    can_simulate = importlib.util.find_spec("mujoco") is not None
    for module in (table_tennis, balance, walk, juggle, hanoi):
        _construct(module.graph(), simulated=can_simulate)
    _construct(ball_tracking.graph(), simulated=False)


def _construct(graph: "Graph", *, simulated: bool) -> None:
    """A node compiles all that it needs as it is constructed, here in a private domain."""
    from eyehand.runtime.graph import configure
    from eyehand.runtime.lockstep import LockStep

    members = graph.members(simulated=simulated, autostart=False)
    parameters = configure(graph, members, None)
    with LockStep() as runner:
        for member in members:
            runner.add(member, parameters[member.path])
    typer.echo(f"{graph.task}: ready")
