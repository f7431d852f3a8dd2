"""Delays a node's shutdown, after a signal, until the robot stands on both feet."""

import time
from collections.abc import Callable
from typing import Any

from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import Node

# On the wall clock, since a simulated one may have stopped.
LONGEST_DELAY_S = 3.0


def spin_while_stepping(node: Node[Any], stepping: Callable[[], bool]) -> None:
    """Serve the node's callbacks while the robot steps. In lock-step the runner sees to that."""
    deadline = time.monotonic() + LONGEST_DELAY_S
    while not node.in_lock_step and stepping() and time.monotonic() < deadline:
        node.serve_callbacks(TICK)
