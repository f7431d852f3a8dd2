"""One graph a task, as data: both `eyehand run` and `ros2 launch` start from these."""

import importlib
from collections.abc import Callable

from eyehand.runtime.graph import Graph


def graph_builder(task: str) -> Callable[..., Graph]:
    """Return the function that builds a task's graph."""
    return importlib.import_module(f"{__name__}.{task.replace('-', '_')}").graph
