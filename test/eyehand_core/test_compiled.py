"""Cached machine code follows a change in any module that was compiled into it."""

import subprocess
import sys

CALLEE = """
from eyehand_core.compiled import njit

@njit(cache=True)
def drag():
    return {drag}
"""
CALLER = """
from callee import drag
from constants import GRAVITY
from eyehand_core.compiled import njit

@njit(cache=True)
def total():
    return GRAVITY + drag()
"""
PROGRAM = """
from eyehand_core import compiled
compiled.PACKAGES = ("caller", "callee", "constants")
from caller import total
print(total(), len(total.stats.cache_hits))
"""


def test_a_change_of_a_called_function_or_a_constant_is_compiled_and_nothing_else(tmp_path):
    def value_and_cache_hits(drag, gravity):
        (tmp_path / "callee.py").write_text(CALLEE.format(drag=drag))
        (tmp_path / "constants.py").write_text(f"GRAVITY = {gravity}")
        printed = subprocess.check_output([sys.executable, "-B", "-c", PROGRAM], cwd=tmp_path)
        return tuple(map(int, printed.split()))

    (tmp_path / "caller.py").write_text(CALLER)
    assert value_and_cache_hits(drag=1, gravity=10) == (11, 0)
    assert value_and_cache_hits(drag=1, gravity=10) == (11, 1)
    assert value_and_cache_hits(drag=2, gravity=10) == (12, 0)
    assert value_and_cache_hits(drag=2, gravity=20) == (22, 0)
