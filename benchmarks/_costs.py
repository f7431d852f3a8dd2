"""Running an `eyehand` command for its result and what it cost."""

import json
import os
import subprocess
import sys
import time
from typing import Any


def costed(*words: object) -> tuple[bytes, dict[str, float]]:
    """Return what a command prints, and its peak memory and times. Exit if it fails."""
    command = [sys.executable, "-m", "eyehand", *map(str, words)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"eyehand {words[0]} failed")
    return output, {
        "peak_mb": usage.ru_maxrss // 1024,
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 1),
        "wall_s": round(time.perf_counter() - started, 1),
    }


def eyehand(*words: object) -> dict[str, Any]:
    """Return a command's JSON, with its costs."""
    output, costs = costed(*words, "--json")
    return json.loads(output) | costs
