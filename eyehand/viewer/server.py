"""Viser's server, kept to the address that it is given."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rich
import viser

from eyehand_core.errors import InputError

USUAL_PORT = 8080


class _Server(viser.ViserServer):
    def request_share_url(self, *_: Any, **__: Any) -> None:
        """Refuse: Viser would let any browser open a tunnel to a public host."""


@contextmanager
def serving(host: str, port: int | None) -> Iterator[tuple[viser.ViserServer, str]]:
    """Yield a server and its page's address. Without a port, take the usual one or any free one."""
    # Viser tries a thousand ports and then waits for ever, so the address is tried first.
    try:
        chosen = _free_port(host, USUAL_PORT if port is None else port, or_any=port is None)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        place = host[:80] if port is None else f"{host[:80]}, port {port}"
        raise InputError(f"cannot listen on {place}: {cause}") from None
    # It prints a banner to standard output, where a run's JSON goes.
    rich.reconfigure(quiet=True)
    server = _Server(host, chosen, verbose=False)
    try:
        yield server, f"http://{f'[{host}]' if ':' in host else host}:{server.get_port()}"
    finally:
        server.stop()


def _free_port(host: str, port: int, *, or_any: bool) -> int:
    if not host.strip():
        raise InputError("the host is empty; 0.0.0.0 means every interface")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        if not or_any:
            raise
    return _free_port(host, 0, or_any=False)
