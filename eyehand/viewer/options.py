"""Where the viewer listens, as options of `view` and of `run`."""

from typing import Annotated, NamedTuple

import typer

from eyehand_core.errors import InputError

LOOPBACK = "127.0.0.1"

ViewOption = Annotated[bool, typer.Option("--view", help="Show the run live in the browser.")]
HostOption = Annotated[
    str,
    typer.Option("--host", help="The viewer's address; 0.0.0.0 lets anyone on the network watch."),
]
PortOption = Annotated[
    int | None,
    typer.Option(
        "--port", min=0, max=65535, help="The viewer's port.  [default: 8080, or any free one]"
    ),
]


class Address(NamedTuple):
    """Without a port, the viewer takes its usual one, or else any that is free."""

    host: str = LOOPBACK
    port: int | None = None


def address(host: str, port: int | None, *, view: bool) -> Address | None:
    """Return where a run is to be shown, if it is."""
    if not view and Address(host, port) != Address():
        raise InputError("--host and --port belong to --view")
    return Address(host, port) if view else None
