import pytest

from eyehand.bags.recording import recording
from eyehand.runtime.simulation import Simulation


@pytest.fixture(scope="session")
def record():
    """Runs a graph for some seconds and ends it as Ctrl-C would, or else cuts it off."""

    def run(graph, path, seconds, *, config=None, wind_down=True):
        with Simulation(graph, config) as simulation, recording(simulation, path):
            simulation.run_for(seconds)
            if wind_down:
                simulation.wind_down()
        return path

    return run
