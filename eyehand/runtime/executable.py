"""`eyehand-node MODULE [--ros-args ...]`, which every executable in `lib/eyehand` calls.

pip points only the scripts in `bin` at the right Python, so the node executables go through one.
"""

import importlib
import os
import signal
import sys


def main() -> None:
    """Run the node that the first argument names."""
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        print("usage: eyehand-node MODULE [--ros-args ...]; prefer `ros2 run`", file=sys.stderr)
        sys.exit(2)
    # Until the node runs and takes these over, there is nothing to stop and nothing to wait for.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    importlib.import_module(sys.argv.pop(1)).main()
