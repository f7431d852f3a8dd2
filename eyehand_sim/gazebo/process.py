"""Finding Gazebo, and one server of it as a child process that cannot outlive us."""

import os
import pickle
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NoReturn
from xml.etree.ElementTree import Element

from eyehand_core.errors import RunError
from eyehand_core.signals import DIE_WITH_PARENT
from eyehand_sim.gazebo import sdf

SERVER = Path(__file__).with_name("server.py")
# A model that the server moves at the start, to see whether the physics runs.
PROBE = "physics_probe"
BINDINGS = "lib/python3.11/site-packages/gz"
# The first frame needs shaders compiled, in software and perhaps on a busy machine.
LONGEST_SILENCE_S = 120.0
# One that Gazebo's Python reads, however new ours is.
PICKLE_PROTOCOL = 4
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")


def find_gazebo() -> Path:
    """Return the conda environment that holds Gazebo, or raise `RunError`."""
    prefix = Path(os.environ.get("EYEHAND_GAZEBO") or Path(sys.prefix, "gazebo")).absolute()
    if not any((prefix / BINDINGS).glob("sim9.*")):
        raise RunError(
            f"Gazebo 9 with its Python bindings is not in {prefix}; run `make gazebo`, or set "
            "EYEHAND_GAZEBO to its conda environment (docs/gazebo.md)"
        )
    return prefix


class GazeboProcess:
    """Write the world's files into `folder`, then `start`, and `step`."""

    def __init__(self) -> None:
        self._prefix = find_gazebo()
        self.folder = Path(tempfile.mkdtemp(prefix="eyehand-gazebo-"))
        self._owned = ExitStack()
        self._owned.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self.close = weakref.finalize(self, self._owned.close)
        """Ends the process and deletes the folder. Python's exit does so too."""

    @property
    def pid(self) -> int:
        """The id of the started process."""
        return self._child.pid

    def start(
        self,
        world: Element,
        *,
        models: Sequence[str],
        joints: Sequence[tuple[str, str]] = (),
        sensors: Sequence[tuple[str, str]] = (),
    ) -> None:
        """Load a world, and name what `step` refers to by index.

        A joint is its model's name and its own. A sensor is `wrench` or `image`, and a topic.
        """
        path = self.folder / "world.sdf"
        sdf.add_static(world, PROBE)
        path.write_text(sdf.to_text(world), encoding="utf-8")
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(LONGEST_SILENCE_S)
        python = self._prefix / "bin" / "python"
        with theirs, (self.folder / "log").open("wb") as log:
            # In a session of its own, a terminal's Ctrl-C leaves it to run the robot to rest.
            self._child = subprocess.Popen(
                [*DIE_WITH_PARENT, python, "-I", SERVER, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env=self._environment(),
                start_new_session=True,
            )
        self._replies = self.socket.makefile("rb")
        # They run in reverse order.
        for release in (self.socket.close, self._replies.close, self._child.wait, self._child.kill):
            self._owned.callback(release)
        layout = {"models": models, "joints": joints, "sensors": sensors, "probe": PROBE}
        self._ask(layout | {"world": str(path)})

    def step(
        self,
        *,
        efforts: Sequence[float] = (),
        wrenches: dict[int, list[float]] | None = None,
        resets: dict[int, tuple[float, float]] | None = None,
        placements: dict[int, list[float]] | None = None,
        watched: Sequence[int] = (),
        sensing: bool = False,
    ) -> tuple[list[float], list[Any]]:
        """Take one step, or raise `RunError`.

        Args:
            efforts: One for each joint.
            wrenches: A force and a torque in the world's axes, on a model's first link.
            resets: A joint's new position and velocity.
            placements: A model's new position and w, x, y, z; then, if it moves, velocity and spin.
            watched: The models whose state is wanted, in that same order of 13 numbers.
            sensing: Whether the sensors' messages of this step are wanted.

        Returns:
            The joints' positions and velocities and the watched states in one list; the messages.
        """
        request = (efforts, wrenches or {}, resets or {}, placements or {}, watched, sensing)
        return self._ask(request)

    def _ask(self, request: Any) -> Any:
        try:
            self.socket.sendall(pickle.dumps(request, PICKLE_PROTOCOL))
            reply = pickle.load(self._replies)
        except TimeoutError:
            self.fail(f"it has not answered for {self.socket.gettimeout():.0f} s")
        except (EOFError, OSError, pickle.UnpicklingError):
            status = self._child.wait()
            self.fail(f"it died of signal {-status}" if status < 0 else "it has stopped")
        if isinstance(reply, str):
            self.fail(reply)
        return reply

    def fail(self, cause: str) -> NoReturn:
        """Close, and raise `RunError` with what Gazebo itself has said of the cause."""
        log = _COLOURS.sub("", (self.folder / "log").read_text(errors="replace"))
        said = [line.strip() for line in log.splitlines() if "error" in line.lower()]
        self.close()
        raise RunError(f"Gazebo failed: {cause}" + (f". It said: {said[0]}" if said else ""))

    def _environment(self) -> dict[str, str]:
        """Return variables that keep it on loopback, and clear of ROS's libraries and of ~/.gz."""
        return {
            "HOME": str(self.folder),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "PATH": os.environ.get("PATH", os.defpath),
            "GZ_IP": "127.0.0.1",
            "GZ_PARTITION": self.folder.name,
            "OGRE2_RESOURCE_PATH": str(self._prefix / "lib" / "OGRE-Next"),
        }
