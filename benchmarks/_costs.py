"""Running an `eyehand` command for its result and what it cost."""

import json
import os
import subprocess
import sys
from typing import Any


def eyehand(*words: object) -> dict[str, Any]:
    """Return what a command prints, and its peak memory and processor time."""
    command = [sys.executable, "-m", "eyehand", *map(str, words), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    costs = {"peak_mb": usage.ru_maxrss // 1024, "cpu_s": round(usage.ru_utime + usage.ru_stime)}
    return json.loads(output) | costs
