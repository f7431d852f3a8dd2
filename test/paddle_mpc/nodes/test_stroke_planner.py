"""The stroke planner's parameters, on the running node."""

import pytest
from rclpy.parameter import Parameter

from eyehand.graphs import table_tennis
from eyehand.runtime.simulation import Simulation

pytestmark = pytest.mark.nodes


def test_the_aim_alone_changes_while_it_runs():
    with Simulation(table_tennis.graph(shots=1)) as simulation:
        node = simulation.nodes["stroke_planner"]
        changes = [("aim.ground_speed", 3.0), ("aim.net_margin", 60.0), ("swing.margin", 0.05)]
        results = node.set_parameters([Parameter(name, value=value) for name, value in changes])
        assert [result.successful for result in results] == [True, False, False]
        assert "0 to 1 m" in results[1].reason
        assert (node.planner.search.aim.ground_speed, node.settings.swing.margin) == (3.0, 0.02)
