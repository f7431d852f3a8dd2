import json
from collections import Counter

import pytest
import yaml

from eyehand.bags.recording import recording
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import RunError

pytestmark = pytest.mark.nodes


def test_a_run_is_recorded_whole_with_its_robot_and_parameters(
    standing_graph, humanoid, read_bag, tmp_path
):
    with Simulation(seeded(standing_graph, 7)) as simulation:
        published = Counter(topic for topic, _ in simulation.early)
        simulation.taps.append(lambda topic, _: published.update([topic]))
        with recording(simulation, tmp_path / "bag"):
            simulation.run_for(2.0)
        simulation.taps.clear()

    topics = read_bag(tmp_path / "bag")
    [(_, description)] = topics.pop("/eyehand/run")
    assert {topic: len(messages) for topic, messages in topics.items()} == published
    assert [message.data for _, message in topics["/safety_guard/armed"]] == [False, True]
    time, joints = topics["/joint_states"][-1]
    assert time == joints.header.stamp.sec == 2
    assert set(joints.name) == set(humanoid.joints)

    run = json.loads(description.data)
    assert run["format"] == 1
    assert run["parameters"] == simulation.parameters
    assert run["parameters"]["balance_simulator"]["seed"] == 7
    assert run["robot"]["urdf"] == humanoid.urdf
    assert run["robot"]["profile"] == humanoid.path.read_text()
    metadata = yaml.safe_load((tmp_path / "bag/metadata.yaml").read_text())
    result = metadata["rosbag2_bagfile_information"]["custom_data"]["eyehand_result"]
    assert json.loads(result)["simulated_s"] == 2.0


def test_a_run_that_fails_keeps_its_bag(standing_graph, read_bag, tmp_path):
    def fail(simulation):
        with recording(simulation, tmp_path / "bag"):
            simulation.run_for(0.1)
            raise RunError("the simulator failed")

    with Simulation(standing_graph) as simulation, pytest.raises(RunError, match="simulator"):
        fail(simulation)

    assert len(read_bag(tmp_path / "bag")["/joint_states"]) == 10
