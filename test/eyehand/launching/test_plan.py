import dataclasses
import json
from dataclasses import dataclass

import pytest
import rclpy
from rclpy.context import Context

from eyehand.launching.arguments import Options
from eyehand.launching.plan import Process, make_plan
from eyehand_core.errors import InputError
from eyehand_core.ros.base import Node, Wiring
from eyehand_core.settings import flatten


def processes(graph, **options):
    return {process.name: process for process in make_plan(graph, Options(**options)).processes}


def test_a_simulation_starts_by_itself_on_simulated_time(standing_graph):
    planned = processes(standing_graph, seed=4)

    assert list(planned) == ["balance_simulator", "safety_guard", "monitor", "autostart"]
    assert all(process.parameters["use_sim_time"] for process in planned.values())
    assert planned["balance_simulator"].parameters["seed"] == 4


def test_a_real_robot_is_armed_only_on_request(standing_graph):
    planned = processes(standing_graph, sim="none")

    assert list(planned) == ["safety_guard", "monitor"]
    assert not planned["safety_guard"].parameters["use_sim_time"]
    assert "autostart" in processes(standing_graph, sim="none", autostart=True)


def test_arming_waits_for_the_recorder_which_knows_all_parameters(standing_graph, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("safety_guard: {state_timeout: 0.7}")

    planned = processes(standing_graph, record=tmp_path / "bag", config=config)

    assert "recorder" in planned["autostart"].parameters["nodes"]
    run = json.loads(planned["recorder"].parameters["run"])
    assert run["parameters"]["safety_guard"]["state_timeout"] == 0.7


def test_a_drivers_topics_and_joints_are_mapped(standing_graph, tmp_path):
    driver = tmp_path / "driver.yaml"
    driver.write_text("topics: {joint_states: /lbr/joint_states}\njoints: {left_knee: L4}")

    guard = processes(standing_graph, sim="none", driver=str(driver))["safety_guard"]

    assert guard.remappings == {"joint_states": "/lbr/joint_states"}
    assert guard.parameters["driver.joints.left_knee"] == "L4"


def test_a_graph_can_be_split_between_hosts(standing_graph):
    assert list(processes(standing_graph, sim="none", nodes=("monitor",))) == ["monitor"]
    assert list(processes(standing_graph, sim="none", without=("monitor",))) == ["safety_guard"]


def test_bad_input_is_refused_before_anything_starts(standing_graph, tmp_path):
    driver = tmp_path / "driver.yaml"
    driver.write_text("topics: {imu: my imu}")
    real_only = tmp_path / "real_only.yaml"
    real_only.write_text("topics: {imu: my_imu}")
    without_simulator = dataclasses.replace(standing_graph, simulator=None)

    for graph, options, message in [
        (standing_graph, {"record": tmp_path}, "never overwritten"),
        (standing_graph, {"config": tmp_path / "absent.yaml"}, "absent.yaml: No such file"),
        (standing_graph, {"driver": str(real_only)}, "needs sim:=none"),
        (standing_graph, {"driver": "ros2_control", "isolate": False}, "the real driver's topics"),
        (standing_graph, {"conditions": "lab", "sim": "none"}, "needs sim:=mujoco"),
        (standing_graph, {"conditions": "labb"}, "did you mean 'lab'"),
        (standing_graph, {"calibration": tmp_path / "rig", "sim": "none"}, "no such folder"),
        (standing_graph, {"nodes": ("safety_gard",)}, "did you mean 'safety_guard'"),
        (standing_graph, {"driver": str(driver), "sim": "none"}, "'my imu' is not a valid topic"),
        (without_simulator, {"sim": "mujoco"}, "has no simulator"),
    ]:
        with pytest.raises(InputError, match=message):
            processes(graph, **options)


@dataclass(frozen=True)
class Awkward:
    letter: str = ""
    digits: str = ""
    text: str = ""
    small: float = 0.0
    names: tuple[str, ...] = ("one",)


@pytest.mark.nodes
def test_ros_reads_a_parameter_file_as_it_was_meant(lockstep, tmp_path):
    class Reader(Node):
        Parameters = Awkward

    meant = Awkward(letter="n", digits="1e5", text='"é":\n# {', small=1e-7, names=())
    path = Process("reader", "left", flatten(meant), {}).write_parameters(tmp_path)
    context = Context()
    arguments = ["--ros-args", "--params-file", str(path)]
    rclpy.init(args=arguments, context=context, domain_id=lockstep.domain.id)
    node = Reader(Wiring("reader", "left", context=context))
    node.destroy_node()
    context.shutdown()

    assert node.settings == meant
