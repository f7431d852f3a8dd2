"""RViz itself is not run: this checks that each layout asks for what its graph has."""

import importlib
import pkgutil

import pytest
import yaml

import eyehand.graphs
from eyehand.drivers.attach import attach
from eyehand.drivers.rviz import rviz_remappings
from eyehand.launching.plan import displays
from eyehand.runtime.graph import configure
from eyehand_core.paths import config_folder

pytestmark = pytest.mark.nodes

TASKS = [module.name for module in pkgutil.iter_modules(eyehand.graphs.__path__)]
TYPES = {
    "Image": "Image",
    "MarkerArray": "MarkerArray",
    "Path": "Path",
    "PointStamped": "PointStamped",
    "Polygon": "PolygonStamped",
    "PoseArray": "PoseArray",
    "RobotModel": "String",
}
SLOW_TO_START = ("ball_detector", "stroke_planner", "juggle_controller", "trajectory_predictor")


@pytest.mark.parametrize("path", sorted(config_folder().glob("rviz/*")), ids=lambda path: path.stem)
def test_a_layout_s_view_can_be_turned(path):
    # RViz drops its default tools on loading a layout, and starts with the first that it lists.
    tools = yaml.safe_load(path.read_text())["Visualization Manager"]["Tools"]
    assert tools[0] == {"Class": "rviz_default_plugins/MoveCamera"}


def test_rviz_reads_a_driver_s_topics_and_transforms(tmp_path):
    (tmp_path / "camera.yaml").write_text("topics: {camera/image_raw: /colour/image_raw}")
    graph = importlib.import_module("eyehand.graphs.hanoi").graph()
    node = attach(graph, f"ros2_control,{tmp_path / 'camera.yaml'}").nodes[0]

    rules = dict(rviz_remappings(node.remappings))

    assert rules["camera/image_raw"] == "/colour/image_raw"
    assert (rules["/tf"], rules["/tf_static"]) == ("eyehand/tf", "tf_static")


@pytest.mark.parametrize("task", TASKS)
def test_a_task_s_layout_shows_topics_that_its_graph_has(task, lockstep):
    graph = importlib.import_module(f"eyehand.graphs.{task}").graph()
    name = "rally" if task == "game" else task
    layout = yaml.safe_load((config_folder() / "rviz" / f"{name}.rviz").read_text())
    wanted = {
        (topic["Value"], TYPES[display["Class"].removeprefix("rviz_default_plugins/")])
        for display in layout["Visualization Manager"]["Displays"]
        if (topic := display.get("Topic") or display.get("Description Topic"))
    }
    assert wanted
    assert (("model/robot_description", "String") in wanted) == bool(graph.robot)

    home = graph.nodes[0].namespace
    members = [*displays(graph), *(node for node in graph.nodes if node.namespace == home)]
    for spec in sorted(members, key=lambda spec: spec.name in SLOW_TO_START):
        if not wanted:
            break
        node = lockstep.add(spec, configure(graph, [spec], None)[spec.path])
        # What a node listens to and none publishes is a driver's.
        for end in (*node.publishers, *node.subscriptions):
            topic = end.topic_name.removeprefix(f"/{home}").lstrip("/")
            wanted.discard((topic, end.msg_type.__name__))
    assert not wanted
