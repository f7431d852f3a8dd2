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
from eyehand_core.nodes.safety_guard import command_topic
from eyehand_core.robot import Robot, load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.markers import MARKER_TYPES

# Frames a second, below which a table-tennis ball is seen too seldom to be predicted in time.
BALL_RATE = 60.0


@dataclass(frozen=True)
class Need:
    """A sensor's topic, by our name."""

    topic: str
    kind: type
    least_rate: float = 0.0
    urgency: Literal["control", "vision", "none"] = "none"
    """How soon after its stamp a message must arrive."""


@dataclass(frozen=True)
class ExpectedRig:
    """`parameters` holds each node's, by its name, in ROS's dotted form."""

    parameters: Mapping[str, Mapping[str, Any]]
    namespace: str = ""
    use_sim_time: bool = False

    @cached_property
    def driver(self) -> DriverProfile:
        """The drivers' names, which the task's nodes are given."""
        return driver_of(ChainMap(*map(dict, self.parameters.values())))

    @cached_property
    def robot(self) -> Robot | None:
        """The robot, unless the nodes only watch."""
        name = next((own["robot"] for own in self.parameters.values() if "robot" in own), None)
        return load_robot(name) if name else None

    @property
    def feet(self) -> Feet | None:
        """The feet, if a node reads them."""
        is_read = self.robot and "zmp_estimator" in self.parameters
        return self.robot.section("feet", Feet) if self.robot and is_read else None

    @property
    def cameras(self) -> list[str]:
        """The cameras' namespaces, such as `hung/left`."""
        named = [*self.setting("ball_tracker", "cameras", ()), *self.images]
        return [name for name in dict.fromkeys(named) if name]

    @property
    def images(self) -> dict[str, Need]:
        """The topic of each camera whose frames a node reads."""

        def need(camera: str, *, compressed: bool, rate: float) -> Need:
            kind, suffix = (CompressedImage, "/compressed") if compressed else (Image, "")
            return Need(f"{camera}/image_raw{suffix}", kind, rate, "vision" if rate else "none")

        compressed = self.setting("ball_detector", "transport") == "compressed"
        images = {
            camera: need(camera, compressed=compressed, rate=BALL_RATE)
            for camera in self.setting("ball_detector", "cameras", ())
        }
        if (compressed := self.setting("hanoi_perception", "compressed")) is not None:
            images["camera"] = need("camera", compressed=compressed, rate=0.0)
        return images

    @property
    def pose_files(self) -> list[Path]:
        """The saved poses that `calibration:=` puts on `tf_static`."""
        return [Path(file) for file in self.setting("calibration_publisher", "files", ()) if file]

    def setting(self, node: str, name: str, default: Any = None) -> Any:
        """Return a node's parameter, or the default if the graph has no such node."""
        return self.parameters.get(node, {}).get(name, default)

    def topic(self, ours: str) -> str:
        """Return the full name that a topic has on the graph."""
        return self.driver.topic(ours, self.namespace)

    def sensors(self) -> Iterator[Need]:
        """Yield each topic that a driver must publish."""
        if self.robot:
            yield Need("joint_states", JointState, 1 / TICK, "control")
        if self.setting("gripper_adapter", "own_states"):
            yield Need(OWN_STATES, JointState, 10.0)
        if feet := self.feet:
            kind, name = (Float64MultiArray, "forces") if feet.cells else (WrenchStamped, "wrench")
            yield from (Need(f"feet/{side}/{name}", kind, 1 / TICK, "control") for side in SIDES)
            yield Need("imu", Imu, 1 / TICK, "control")
        for camera in self.cameras:
            candidates = Need(f"{camera}/candidates", BallCandidates, BALL_RATE, "vision")
            yield self.images.get(camera, candidates)
            yield Need(f"{camera}/camera_info", CameraInfo)
        if (markers := self.setting("ball_tracker", "markers", "none")) != "none":
            yield Need("markers", MARKER_TYPES[markers], BALL_RATE, "vision")

    def commands(self) -> dict[str, tuple[type, str]]:
        """Return the type and our topic of each controller that a driver must listen to."""
        if not self.robot or "safety_guard" not in self.parameters:
            return {}
        adapted = "gripper_adapter" in self.parameters and gripper_controller(self.robot)
        controllers = self.robot.controllers.items()
        return {name: command_topic(name, c.type) for name, c in controllers if name != adapted}
