import numpy as np
import pytest

from eyehand.graphs.balance import graph
from eyehand.runtime.simulation import Simulation


@pytest.mark.nodes
def test_the_published_push_is_the_force_on_the_trunk():
    with Simulation(graph(test="push", controller="off", force=10.0, ramp=0.2)) as simulation:
        simulator = simulation.simulator
        simulator.start = 0.05
        published = []
        applied = []

        def note(topic, message):
            if topic == "/truth/push":
                published.append(message.wrench.force.x)
                applied.append(simulator.data.xfrc_applied[:, 0].sum())

        simulation.taps.append(note)
        simulation.run_for(0.3)
    np.testing.assert_allclose(published, applied)
    assert published[0] == 0
    assert published[-1] == 10
