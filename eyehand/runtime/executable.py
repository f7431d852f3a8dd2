"""`eyehand-node MODULE [--use MODULE | --group FILE] [--ros-args ...]`, behind `lib/eyehand`.

pip points only the scripts in `bin` at the right Python, so the node executables go through one.
"""

import importlib
import os
import signal
import sys
from pathlib import Path

from eyehand.runtime.groups import OPERATORS
from eyehand_core.errors import InputError
from eyehand_core.signals import stop_signals
from eyehand_core.starting import begin_start_up


def main() -> None:
    """Run the node that the first argument names."""
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        print("usage: eyehand-node MODULE [--ros-args ...]; prefer `ros2 run`", file=sys.stderr)
        sys.exit(2)
    # Until the node runs and takes these over, there is nothing to stop and nothing to wait for.
    for number in stop_signals():
        signal.signal(number, lambda *_: os._exit(0))
    module = sys.argv.pop(1)
    begin_start_up(uses_numba=not module.endswith(OPERATORS))
    if module.startswith("eyehand_sim.") and "--use" not in sys.argv:
        from eyehand_sim import put_off_opengl

        put_off_opengl()
    match sys.argv[1:]:
        case ["--use", replacement, *_]:
            _run_in_place_of(module, replacement)
        case ["--group", path, *_]:
            from eyehand.runtime.group_process import run_group

            run_group(Path(path))
        case _:
            importlib.import_module(module).main()


def _run_in_place_of(module: str, replacement: str) -> None:
    from eyehand.runtime.graph import NodeSpec
    from eyehand_core.ros.process import spin

    spec = NodeSpec(module, replacement=replacement)
    try:
        kind = spec.load()
        if not kind:
            raise InputError(f"{replacement} holds no subclass of eyehand_core.ros.base.Node")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    spin(kind, name=spec.name, user_code=replacement)
