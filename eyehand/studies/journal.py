"""The runs that a study has finished, kept beside its table so that it can resume."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from eyehand_core.errors import InputError


class Journal:
    """A line of JSON a run, by the trial's identity. A line that a kill cut off is passed over."""

    def __init__(self, table: Path) -> None:
        self.path = table.with_name(f"{table.name}.resume")

    def read(self) -> dict[str, dict[str, Any]]:
        """Return the figures of each finished run."""
        finished = {}
        lines = self.path.read_bytes().splitlines() if self.path.exists() else []
        for line in lines:
            with suppress(msgspec.DecodeError):
                identity, figures = msgspec.json.decode(line, type=tuple[str, dict[str, Any]])
                finished[identity] = figures
        return finished

    def add(self, identity: str, figures: dict[str, Any]) -> None:
        """Note a finished run."""
        try:
            with self.path.open("ab") as file:
                # The newline comes first, to end whatever was cut off.
                file.write(b"\n" + msgspec.json.encode([identity, figures]))
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None

    def remove(self) -> None:
        """Forget the runs, so that the same command, perhaps with new code, makes them anew."""
        self.path.unlink(missing_ok=True)
