"""What one robot's nodes need of their drivers, worked out from those nodes' parameters."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from eyehand_msgs.msg import BallCandidates
from geometry_msgs.msg import WrenchStamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, Imu, JointState
from std_msgs.msg import Float64MultiArray

from eyehand.drivers.profile import DriverProfile, driver_of
from eyehand_core.humanoid import SIDES, Feet
from eyehand_core.nodes.gripper_adapter import OWN_STATES, gripper_controller
from eyehand_core.robot import Robot, load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.controllers import command_topic
from eyehand_core.ros.markers import MARKER_TYPES

# Below this frame rate, a table-tennis ball is seen too seldom to be predicted in time.
BALL_RATE_HZ = 60.0
CONTROL_RATE_HZ = 1 / TICK
GRIPPER_RATE_HZ = 10.0
HANOI_CAMERA = "camera"


@dataclass(frozen=True)
class SensorTopic:
    """A topic that a driver must publish, by our name for it."""

    topic: str
    kind: type
    least_rate: float = 0.0
    """In Hz; zero if any rate will do."""
    urgency: Literal["control", "vision", "none"] = "none"
    """How soon after its stamp a message must arrive."""


@dataclass(frozen=True)
class ExpectedRig:
    """The robot, sensors and controllers that a graph's nodes expect to find."""

    parameters: Mapping[str, Mapping[str, Any]]
    """Each node's parameters, by the node's name, in ROS's dotted form."""
    namespace: str = ""
    use_sim_time: bool = False

    @cached_property
    def driver(self) -> DriverProfile:
        """The drivers' names for our topics and joints."""
        return driver_of(ChainMap(*map(dict, self.parameters.values())))

    @cached_property
    def robot(self) -> Robot | None:
        """The robot, unless the nodes only watch."""
        for parameters in self.parameters.values():
            if parameters.get("robot"):
                return load_robot(parameters["robot"])
        return None

    @property
    def driver_joints(self) -> set[str]:
        """The drivers' names for the robot's joints."""
        return {self.driver.joint(name) for name in self.robot.joints} if self.robot else set()

    @property
    def feet(self) -> Feet | None:
        """The feet, if a node reads them."""
        if self.robot and "zmp_estimator" in self.parameters:
            return self.robot.section("feet", Feet)
        return None

    @property
    def cameras(self) -> list[str]:
        """The cameras' namespaces, such as `hung/left`."""
        named = [*self.setting("ball_tracker", "cameras", ()), *self.images]
        return [name for name in dict.fromkeys(named) if name]

    @property
    def images(self) -> dict[str, SensorTopic]:
        """The topic of each camera whose frames a node reads."""
        images = {}
        compressed = self.setting("ball_detector", "transport") == "compressed"
        for camera in self.setting("ball_detector", "cameras", ()):
            topic, kind = _image_topic(camera, compressed=compressed)
            images[camera] = SensorTopic(topic, kind, BALL_RATE_HZ, "vision")
        if "hanoi_perception" in self.parameters:
            compressed = self.setting("hanoi_perception", "compressed")
            images[HANOI_CAMERA] = SensorTopic(*_image_topic(HANOI_CAMERA, compressed=compressed))
        return images

    @property
    def pose_files(self) -> list[Path]:
        """The saved poses that `calibration:=` puts on `tf_static`."""
        return [Path(file) for file in self.setting("calibration_publisher", "files", ()) if file]

    @property
    def command_topics(self) -> list[str]:
        """The full name of each topic on which a driver must take commands."""
        return [self.topic(our_topic) for _, our_topic in self.commands().values()]

    def setting(self, node: str, name: str, default: Any = None) -> Any:
        """Return a node's parameter, or the default if the graph has no such node."""
        return self.parameters.get(node, {}).get(name, default)

    def topic(self, ours: str) -> str:
        """Return the full name that a topic has on the graph."""
        return self.driver.topic(ours, self.namespace)

    def sensors(self) -> Iterator[SensorTopic]:
        """Yield each topic that a driver must publish."""
        if self.robot:
            yield SensorTopic("joint_states", JointState, CONTROL_RATE_HZ, "control")
        if self.setting("gripper_adapter", "own_states"):
            yield SensorTopic(OWN_STATES, JointState, GRIPPER_RATE_HZ)
        if self.feet:
            kind = Float64MultiArray if self.feet.cells else WrenchStamped
            ending = "forces" if self.feet.cells else "wrench"
            for side in () if self.feet.joint_torques else SIDES:
                yield SensorTopic(f"feet/{side}/{ending}", kind, CONTROL_RATE_HZ, "control")
            yield SensorTopic("imu", Imu, CONTROL_RATE_HZ, "control")
        for camera in self.cameras:
            if camera in self.images:
                yield self.images[camera]
            else:
                yield SensorTopic(f"{camera}/candidates", BallCandidates, BALL_RATE_HZ, "vision")
            yield SensorTopic(f"{camera}/camera_info", CameraInfo)
        marker_type = self.setting("ball_tracker", "markers", "none")
        if marker_type != "none":
            yield SensorTopic("markers", MARKER_TYPES[marker_type], BALL_RATE_HZ, "vision")

    def commands(self) -> dict[str, tuple[type, str]]:
        """Return the type and our topic of each controller that a driver must listen to."""
        if not self.robot or "safety_guard" not in self.parameters:
            return {}
        commands = {
            name: command_topic(name, controller.type)
            for name, controller in self.robot.controllers.items()
        }
        if "gripper_adapter" in self.parameters:  # Then that node listens, and not a driver.
            del commands[gripper_controller(self.robot)]
        return commands


def _image_topic(camera: str, *, compressed: bool) -> tuple[str, type]:
    if compressed:
        return f"{camera}/image_raw/compressed", CompressedImage
    return f"{camera}/image_raw", Image
