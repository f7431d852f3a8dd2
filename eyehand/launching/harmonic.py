"""`sim:=harmonic`: the nodes against a lab's Gazebo Harmonic, its bridge and ros2_control."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement

from eyehand.drivers.calibration import PUBLISHER, with_parameters
from eyehand.runtime.graph import Graph, NodeSpec
from eyehand.runtime.overrides import with_ball_model
from eyehand_core.dds import image_environment
from eyehand_core.errors import InputError
from eyehand_core.paths import config_folder, package_share
from eyehand_core.robot import Robot, load_robot
from eyehand_core.robot.state import TICK

TASKS = ("table-tennis", "balance", "juggle", "hanoi")
FILES = ("world.sdf", "bridge.yaml", "controllers.yaml")
PACKAGES = (
    "ros_gz_bridge",
    "gz_ros2_control",
    "controller_manager",
    "robot_state_publisher",
    "joint_state_broadcaster",
    "joint_trajectory_controller",
    "forward_command_controller",
    "topic_tools",
)
SPAWNER = "spawner"
PLUGINS = "GZ_SIM_SYSTEM_PLUGIN_PATH"
# By itself the spawner waits 5 s for a switch, 10 s for an answer and for ever for the manager.
# But Gazebo stands still while its cameras compile shaders, and has no manager if its plugin fails.
SPAWNER_TIMEOUT_S = 120
SPAWNER_TIMEOUTS = ("--controller-manager-timeout", "--service-call-timeout", "--switch-timeout")
# Gazebo's clock, at every step of 1 ms. Only the controllers follow it: at that rate it would load
# every Python node, so `/clock` repeats it once a control tick.
STEP_CLOCK = "/gazebo/clock"
GUARD_PARAMETERS = {
    # The guard's usual 4 ms, after a clock that may be a tick and a step behind.
    "command_latency": 0.015,
    # gz_ros2_control closes a tenth of a joint's error at each step.
    "driver_lag": 0.01,
}


@dataclass(frozen=True)
class Program:
    """A node of another package."""

    package: str
    executable: str
    arguments: tuple[str, ...] = ()
    parameters: Mapping[str, str] = field(default_factory=dict)
    remappings: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Harmonic:
    """A world's folder, as `eyehand world` writes it, and the robot in it."""

    folder: Path
    robot: Robot

    @classmethod
    def of(cls, graph: Graph, folder: Path | None) -> "Harmonic":
        """Return the graph's world, the shipped one unless another is given, having checked it."""
        if graph.task not in TASKS or not graph.robot:
            raise InputError(f"sim:=harmonic has no world for {graph.task}; use sim:=gazebo")
        folder = folder or config_folder() / "gazebo" / graph.task.replace("-", "_")
        robot = load_robot(graph.robot)
        for name in FILES:
            if not (folder / name).is_file():
                raise InputError(f"world:={folder}: it has no {name}; `eyehand world` writes one")
        if f'<model name="{robot.name}"' not in (folder / "world.sdf").read_text(errors="replace"):
            raise InputError(
                f"{folder} does not hold the robot {robot.name}; run `eyehand world {graph.task} "
                f"--robot {graph.robot} --out FOLDER`, and add world:=FOLDER"
            )
        return cls(folder, robot)

    def adapted(self, graph: Graph) -> Graph:
        """Return the graph for this world's sensors, and for a ball that no air slows."""
        nodes = with_parameters(graph.nodes, {"safety_guard": GUARD_PARAMETERS})
        goals = graph.goals
        if graph.task == "table-tennis":
            if not any(node.name == "ball_detector" for node in nodes):
                raise InputError("sim:=harmonic has only real cameras: add camera:=images")
            poses = [str(path) for path in sorted(self.folder.glob("cameras/*.yaml"))]
            nodes.append(NodeSpec(PUBLISHER, {"files": poses}))
        elif graph.task == "juggle":
            markers = {"markers": "pose", "marker_frame": "mocap"}
            saved = {"file": str(self.folder / "markers.yaml")}
            calibration = {"calibration": markers | saved}
            nodes = with_parameters(
                nodes, {"ball_tracker": markers, "juggle_controller": calibration}
            )
            goals = tuple(goal for goal in goals if goal.action != "calibrate_markers")
        return with_ball_model(replace(graph, nodes=tuple(nodes), goals=goals), "ball_in_vacuum")

    @property
    def command(self) -> list[str]:
        """Gazebo's command line, to be run in `folder`, where the plugin looks for its YAML."""
        running_server = ["gz", "sim", "-s", "-r", "--headless-rendering"]
        return [*running_server, "--force-version", "8", "world.sdf"]

    @staticmethod
    def check_installed() -> None:
        """Raise `InputError` for what is missing."""
        missing = [name for name in PACKAGES if not _installed(name)]
        if missing or not shutil.which("gz"):
            raise InputError(
                f"sim:=harmonic needs {', '.join(missing) or 'gz'}; install ros-jazzy-ros-gz, "
                "ros-jazzy-gz-ros2-control, ros-jazzy-ros2-controllers and ros-jazzy-topic-tools, "
                "or use sim:=gazebo"
            )

    @staticmethod
    def environment() -> dict[str, str]:
        """Return the variable by which Gazebo finds gz_ros2_control."""
        folders = [
            str(package_share("gz_ros2_control").parents[1] / "lib"),
            os.environ.get(PLUGINS),
        ]
        return {PLUGINS: os.pathsep.join(filter(None, folders))}

    def programs(self) -> list[Program]:
        """Return the nodes that join Gazebo to ours."""
        controllers = ("joint_state_broadcaster", *self.robot.controllers)
        timeouts = [f"{option}={SPAWNER_TIMEOUT_S}" for option in SPAWNER_TIMEOUTS]
        throttling = ("messages", STEP_CLOCK, f"{1 / TICK:g}", "/clock")
        return [
            # Only for the controller manager's sake: our nodes hang the robot's links themselves.
            Program(
                "robot_state_publisher",
                "robot_state_publisher",
                parameters={"robot_description": self.description()},
                remappings={"/tf": "/gazebo/tf", "/tf_static": "/gazebo/tf_static"},
            ),
            Program(
                "ros_gz_bridge",
                "parameter_bridge",
                parameters={"config_file": str(self.folder / "bridge.yaml")},
                remappings={"/clock": STEP_CLOCK},
                environment=image_environment(),
            ),
            # On simulated time it would wait for the clock that it is to publish.
            Program(
                "topic_tools",
                "throttle",
                arguments=(*throttling, "--ros-args", "-p", "use_wall_clock:=true"),
            ),
            Program("controller_manager", SPAWNER, arguments=(*controllers, *timeouts)),
        ]

    def description(self) -> str:
        """Return the URDF with a `ros2_control` element, which also starts the joints at home."""
        robot = self.robot
        root = ElementTree.fromstring(robot.urdf)
        for stated in root.findall("ros2_control"):
            root.remove(stated)
        system = SubElement(root, "ros2_control", name=robot.name, type="system")
        plugin = SubElement(SubElement(system, "hardware"), "plugin")
        plugin.text = "gz_ros2_control/GazeboSimSystem"
        home = dict(zip(robot.joints, robot.home.tolist(), strict=True))
        for name, mimic in robot.mimics.items():
            home[name] = mimic.position(home[mimic.leader])
        commanded = {
            joint: "effort" if controller.type == "effort" else "position"
            for controller in robot.controllers.values()
            for joint in controller.joints
        }
        for name, position in home.items():
            joint = SubElement(system, "joint", name=name)
            if name in commanded:
                SubElement(joint, "command_interface", name=commanded[name])
            state = SubElement(joint, "state_interface", name="position")
            SubElement(state, "param", name="initial_value").text = str(position)
            SubElement(joint, "state_interface", name="velocity")
        return ElementTree.tostring(root, encoding="unicode")


def _installed(package: str) -> bool:
    try:
        package_share(package)
    except InputError:
        return False
    return True
