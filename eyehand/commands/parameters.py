"""`eyehand parameters`."""

from typing import Annotated

import typer


def command(
    node: Annotated[
        str | None,
        typer.Argument(
            metavar="[NODE[.GROUP]]",
            help="Such as stroke_planner or stroke_planner.aim. Without it, the nodes are listed.",
        ),
    ] = None,
) -> None:
    """Describe a node's parameters, with tuning advice.

    The defaults are the node's own. A task's graph or a robot's profile may change them.
    """
    from eyehand.runtime.graph import executable_nodes
    from eyehand.runtime.reference import describe

    if node:
        print(describe(node))
    else:
        print("\n".join(sorted(executable_nodes(simulators=True))))
