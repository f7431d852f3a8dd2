"""Staying alive, after a signal, until the robot stands on both feet."""

import time
from collections.abc import Callable
from typing import Any

from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import Node

LONGEST = 3.0  # s of the wall clock, since a simulated one may have stopped


def linger(node: Node[Any], stepping: Callable[[], bool]) -> None:
    """Serve the node's callbacks while the robot steps. In lock-step the runner sees to that."""
    deadline = time.monotonic() + LONGEST
    while not node.scheduler and stepping() and time.monotonic() < deadline:
        node.executor.spin_once(TICK)
