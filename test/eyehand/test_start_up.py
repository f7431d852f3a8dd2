"""A node that compiled in mid-stroke would miss its deadline, and the guard would brake it."""

import subprocess
import sys

import pytest
from numba.core.dispatcher import Dispatcher

from eyehand.graphs import table_tennis, walk
from eyehand.runtime.simulation import Simulation

CONTROLLERS = ("balance_control", "eyehand_core", "paddle_mpc", "stereo_vision")
# The second shot comes after the first one's verdict. With footwork, the tracker learns its rig.
RUNS = {
    "shots": (lambda: table_tennis.graph(shots=2), "returns"),
    "footwork": (lambda: table_tennis.graph(shots=2, footwork=True), "returns"),
    "walk": (lambda: walk.graph(to=(0.3, 0.0, 0.0)), "steps"),
}


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith(CONTROLLERS)]
    functions = [f for m in modules for f in vars(m).values() if isinstance(f, Dispatcher)]
    return {(f.__name__, signature) for f in functions for signature in f.signatures}


def play(name):
    build, outcome = RUNS[name]
    with Simulation(build()) as simulation:
        ready = compiled()
        simulation.run_for(12.0, lambda: simulation.finished)
        assert simulation.result()[outcome] >= 2
    assert ready
    assert compiled() == ready, compiled() - ready
    assert "cv2" not in sys.modules  # These graphs have no images.


@pytest.mark.nodes
@pytest.mark.long
@pytest.mark.parametrize("name", RUNS)
def test_nothing_is_compiled_or_loaded_once_the_nodes_are_built(name):
    # In a process of its own, where no other test has loaded the compiled code.
    subprocess.run([sys.executable, "-P", __file__, name], check=True)


if __name__ == "__main__":
    play(sys.argv[1])
