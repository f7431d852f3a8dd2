"""No controller hears the truth, on a topic or in a parameter."""

import pytest

from eyehand.graphs import balance, ball_tracking, game, hanoi, juggle, rally, table_tennis, walk
from eyehand.runtime.graph import configure
from eyehand.runtime.overrides import seeded, under
from eyehand.runtime.simulation import Simulation

pytestmark = pytest.mark.nodes
TASKS = [table_tennis, rally, game, ball_tracking, balance, walk, juggle, hanoi]


@pytest.fixture(params=TASKS, ids=lambda task: task.__name__.rpartition(".")[2])
def graph(request):
    return request.param.graph()


def test_no_node_subscribes_to_the_truth_or_can_ask_the_simulator(graph):
    with Simulation(under(graph, "lab")) as simulation:
        simulator = simulation.simulator
        truths = {outlet.topic for outlet in simulator.outlets if "/truth/" in outlet.topic}
        others = [node for node in simulation.nodes.values() if node is not simulator]
        heard = {each.topic_name for node in others for each in node.subscriptions}
        asked = {client.srv_name for node in others for client in node.clients}

        assert "/truth/conditions" in truths
        assert heard & {outlet.topic for outlet in simulator.outlets}
        assert not heard & {*truths, "/parameter_events"}
        assert not [name for name in asked if simulator.get_name() in name]


def test_no_controllers_parameter_depends_on_the_seed_or_the_conditions(graph):
    def parameters(seed, conditions):
        varied = under(seeded(graph, seed), conditions)
        return configure(varied, list(varied.nodes), None)

    assert parameters(1, "lab") == parameters(2, "lab") == parameters(3, "standard")
