import json
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from time import monotonic

import msgspec
import numpy as np
import pytest
import rclpy
import yaml
from rcl_interfaces.msg import ParameterEvent
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.signals import SignalHandlerOptions
from rosbags.rosbag2 import StoragePlugin, Writer
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory
from typer.testing import CliRunner

from eyehand.bags.decoding import known_types
from eyehand.bags.reader import Bag
from eyehand.bags.run import RUN_TOPIC
from eyehand.bags.setting import setting_of
from eyehand.bags.writer import BagWriter
from eyehand.commands.cli import application
from eyehand.graphs import balance, hanoi, juggle, table_tennis
from eyehand.replay.rebuild import graph_of, lend_calibration
from eyehand.replay.session import Replay, ReplayOptions
from eyehand.replay.summary import summarise
from eyehand.replay.survey import BagSurvey, survey
from eyehand_core.errors import InputError
from eyehand_core.ros.base import SENSOR
from eyehand_core.ros.transforms import transform_message
from paddle_mpc.juggle.calibration import Calibration

pytestmark = pytest.mark.nodes

COMMANDS = "/joint_trajectory_controller/joint_trajectory"
THEIR_COMMANDS = "/lab/legs/joint_trajectory"
DRIVER = {
    "topics": {"joint_states": "/lab/joint_states", COMMANDS[1:]: THEIR_COMMANDS},
    "joints": {"left_knee": "LK"},
}
WALL_CLOCK = 1_700_000_000 * 10**9


def replay(path, robot=None, driver=None, **choices):
    with Bag(path) as bag:
        setting = setting_of(bag, robot, driver)
        with Replay(bag, setting, graph_of(bag, setting), ReplayOptions(**choices)) as run:
            for _ in run.steps():
                pass
            return run.result()


def write_yaml(path, content):
    path.write_text(yaml.safe_dump(content))
    return path


@pytest.fixture(scope="module")
def standing(record, tmp_path_factory):
    """The guard arms at 1.1 s."""
    path = tmp_path_factory.mktemp("standing") / "bag"
    return record(balance.graph(controller="zmp"), path, 1.5, wind_down=False)


@pytest.fixture(scope="module")
def foreign(standing):
    """As `ros2 bag record` gives it: SQLite, the wall's times, and a driver's names."""
    kinds = {"/joint_states": JointState, COMMANDS: JointTrajectory}
    names = {"/joint_states": "/lab/joint_states", COMMANDS: THEIR_COMMANDS}
    kept = [*kinds, "/imu", "/feet/left/wrench", "/feet/right/wrench", "/safety_guard/armed"]
    path, connections = standing.with_name("foreign"), {}
    with Bag(standing) as bag, Writer(path, version=8, storage_plugin=StoragePlugin.SQLITE3) as out:
        for topic, time, data in bag.messages(kept):
            if topic.name not in connections:
                name = names.get(topic.name, topic.name)
                connections[topic.name] = out.add_connection(
                    name, topic.type, typestore=known_types()
                )
            renamed = None
            if topic.name in kinds:
                message = deserialize_message(data, kinds[topic.name])
                joints = getattr(message, "name", None) or message.joint_names
                joints[joints.index("left_knee")] = "LK"
                renamed = serialize_message(message)
            early = 2_000_000 * topic.name.endswith(("imu", "wrench"))
            out.write(connections[topic.name], WALL_CLOCK + time - early, renamed or data)
    return path, str(write_yaml(path.with_name("lab.yaml"), DRIVER))


@pytest.mark.parametrize(
    ("graph", "seconds", "topic"),
    [
        (table_tennis.graph(), 2.8, "/strike"),
        (hanoi.graph(start="A"), 1.6, "/move_arm/goals"),
    ],
    ids=["table-tennis", "hanoi"],
)
@pytest.mark.long
def test_a_run_that_was_cancelled_midway_repeats_exactly(graph, seconds, topic, record, tmp_path):
    result = replay(record(graph, tmp_path / "bag", seconds))
    assert result["identical"], summarise(result)
    assert result["commands_identical"]
    assert result["topics"][topic].replayed > 1
    assert all(tally.replayed > 50 for tally in result["topics"].values() if tally.command)
    assert not result["warnings"]


def test_an_operator_s_goals_and_changes_are_repeated(record, tmp_path):
    """The run repeats exactly; as a launch would have recorded it, an operator node runs it."""
    path = record(juggle.graph(), tmp_path / "bag", 1.6)
    assert replay(path)["commands_identical"]

    change = Parameter("speed_scale", value=0.5).to_parameter_msg()
    event = ParameterEvent(node="/safety_guard", changed_parameters=[change])
    with Bag(path) as bag:
        run = msgspec.structs.replace(bag.run, lock_step=False)
        with closing(BagWriter(tmp_path / "launched", run)) as out:
            for topic, time, data in bag.messages(bag.topics.keys() - {RUN_TOPIC}):
                module, _, name = topic.type.replace("/", ".").rpartition(".")
                out.add_topic(topic.name, getattr(import_module(module), name), SENSOR)
                out.write(topic.name, time, data)
            out.add_topic("/parameter_events", ParameterEvent, SENSOR)
            out.write_message("/parameter_events", time, event)
    with Bag(tmp_path / "launched") as bag:
        setting = setting_of(bag)
        with Replay(bag, setting, graph_of(bag, setting), ReplayOptions()) as again:
            list(again.steps())
            assert again.sandbox.members["safety_guard"].settings.speed_scale == 0.5
            topics = again.result()["topics"]
    goals, commands = topics["/calibrate_markers/goals"], topics["/fd_controller/commands"]
    assert (goals.recorded, goals.replayed) == (2, 2), "a goal, and its cancelling"
    assert commands.replayed == pytest.approx(commands.recorded, abs=1)


def test_other_parameters_show_where_the_outputs_part(standing, tmp_path):
    config = write_yaml(tmp_path / "off.yaml", {"balance_controller": {"controller": "off"}})
    arguments = ["replay", str(standing), "--config", str(config), "--json"]
    arguments += ["--record", str(tmp_path / "again")]
    run = CliRunner().invoke(application(), arguments, catch_exceptions=False)
    result = json.loads(run.stdout)

    assert (result["identical"], result["commands_identical"]) == (False, False)
    assert 1.1 < result["first_difference_s"] < 1.5
    differing = {name for name, tally in result["topics"].items() if tally["spans_s"]}
    assert differing == {"/reference/balance_controller", COMMANDS}
    assert "ankle" in result["topics"][COMMANDS]["fields"]["points.positions"]["joint"]
    with Bag(tmp_path / "again") as again:
        assert again.run.parameters["balance_controller"]["controller"] == "off"
        assert len(list(again.messages([COMMANDS]))) == result["topics"][COMMANDS]["replayed"]


def spin_until(executor, condition):
    deadline = monotonic() + 120
    while not condition():
        assert monotonic() < deadline
        executor.spin_once(0.1)


def test_a_foreign_bag_replays_and_no_driver_hears_it(foreign, tmp_path):
    """The worst case: the driver is in the replay's own domain, and named from the root."""
    path, driver = foreign
    config = write_yaml(tmp_path / "zmp.yaml", {"balance_controller": {"controller": "zmp"}})
    with Bag(path) as bag:
        setting = setting_of(bag, "humanoid", driver)
        with Replay(bag, setting, graph_of(bag, setting), ReplayOptions(config)) as run:
            context, heard = Context(), []
            rclpy.init(
                context=context,
                domain_id=run.sandbox.domain.id,
                signal_handler_options=SignalHandlerOptions.NO,
            )
            ear = rclpy.create_node("driver", context=context)
            executor = SingleThreadedExecutor(context=context)
            executor.add_node(ear)
            inside = run.sandbox.namespace + COMMANDS
            publishers = [p for node in run.sandbox.nodes.values() for p in node.publishers]
            [mouth] = [publisher for publisher in publishers if publisher.topic_name == inside]
            listeners = mouth.get_subscription_count()
            for topic in (COMMANDS, THEIR_COMMANDS, inside):
                last = ear.create_subscription(
                    JointTrajectory, topic, lambda _, topic=topic: heard.append(topic), SENSOR
                )
            # The replay is shorter than discovery may be.
            spin_until(executor, lambda: mouth.get_subscription_count() > listeners)
            spin_until(executor, last.get_publisher_count)
            for _ in run.steps():
                executor.spin_once(0.0)
            spin_until(executor, lambda: heard)
            published = {p.topic_name for n in run.sandbox.nodes.values() for p in n.publishers}
            executor.shutdown()
            context.shutdown()
            result = run.result()

    assert set(heard) == {inside}
    assert {t for t in published if not t.startswith(run.sandbox.namespace)} == {
        "/parameter_events"
    }
    assert (result["task"], result["lock_step"]) == ("balance", False)
    commands = result["topics"][THEIR_COMMANDS]
    assert commands.replayed == commands.recorded > 20
    assert result["commands_identical"], summarise(result)


def test_a_controller_named_from_the_root_stays_inside(standing, humanoid, tmp_path):
    profile = yaml.safe_load(humanoid.path.read_text())
    profile["urdf"] = str(humanoid.path.with_name(profile["urdf"]))
    profile["controllers"] = {"/lab/legs": profile["controllers"]["joint_trajectory_controller"]}
    with Bag(standing) as bag:
        setting = setting_of(bag, str(write_yaml(tmp_path / "robot.yaml", profile)))
        graph = graph_of(bag, setting)
        with Replay(bag, setting, replace(graph, nodes=graph.nodes[-1:]), ReplayOptions()) as run:
            assert run.sandbox.commands == {THEIR_COMMANDS}
            private = run.sandbox.outputs[THEIR_COMMANDS].private
    assert private == run.sandbox.namespace + THEIR_COMMANDS


def test_a_foreign_bag_asks_for_what_it_lacks(foreign):
    with pytest.raises(InputError, match="give --robot"):
        replay(foreign[0])
    with pytest.raises(InputError, match="no /joint_states; --driver"):
        replay(foreign[0], "humanoid")


def test_a_lab_s_calibration_is_only_ever_copied(standing, tmp_path):
    (lab := tmp_path / "camera.yaml").write_text("the lab's")
    parameters = {"calibration_file": str(lab)}
    with Bag(standing) as bag:
        assert lend_calibration("hanoi_perception", parameters, survey(bag, ""), tmp_path / "lent")
    assert parameters == {"calibration_file": str(tmp_path / "lent")}
    assert (tmp_path / "lent").read_text() == "the lab's"


def test_a_calibration_from_before_the_bag_comes_from_its_fixed_frames(tmp_path):
    pose = np.eye(4)
    pose[:3, 3] = 1.0, 2.0, 3.0
    found = BagSurvey(fixed_frames={"vicon": transform_message("world", "vicon", pose)})
    found.marker_frame = "vicon"
    assert lend_calibration("juggle_controller", {"calibration.file": ""}, found, tmp_path / "lent")
    lent = Calibration.load(tmp_path / "lent")
    assert (lent.frame, lent.translation) == ("vicon", (1.0, 2.0, 3.0))


def test_code_that_a_bag_names_is_not_loaded(standing):
    with Bag(standing) as bag:
        parameters = {"trajectory_predictor": {"implementation": "mylab.predictor"}}
        bag.run = msgspec.structs.replace(bag.run, parameters=parameters)
        [predictor] = graph_of(bag, setting_of(bag)).nodes
        assert "implementation" not in predictor.parameters
        assert "ran 'mylab.predictor'" in bag.losses[0]
