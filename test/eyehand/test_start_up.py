"""A node that compiled in mid-stroke would miss its deadline, and the guard would brake it."""

import subprocess
import sys

import pytest
from numba.core.dispatcher import Dispatcher

from eyehand.graphs.table_tennis import graph
from eyehand.runtime.simulation import Simulation

CONTROLLERS = ("balance_control", "eyehand_core", "paddle_mpc", "stereo_vision")


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith(CONTROLLERS)]
    functions = [f for m in modules for f in vars(m).values() if isinstance(f, Dispatcher)]
    return {(f.__name__, signature) for f in functions for signature in f.signatures}


def play():
    with Simulation(graph(shots=1)) as simulation:
        ready = compiled()
        simulation.run_for(10.0, lambda: simulation.finished)
        assert simulation.result()["returns"] == 1
    assert ready
    assert compiled() == ready, compiled() - ready


@pytest.mark.nodes
@pytest.mark.long
def test_the_first_ball_waits_for_no_compiler():
    # In a process of its own, where no other test has loaded the compiled code.
    subprocess.run([sys.executable, "-P", __file__], check=True)


if __name__ == "__main__":
    play()
