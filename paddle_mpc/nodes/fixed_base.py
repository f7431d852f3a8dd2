"""The node that says where a bolted arm's base is, as `zmp_estimator` does for a humanoid."""

from dataclasses import dataclass

from nav_msgs.msg import Odometry
from tf2_msgs.msg import TFMessage

from eyehand_core.geometry import WORLD
from eyehand_core.robot import load_robot
from eyehand_core.robot.player import PlayerProfile
from eyehand_core.ros.base import LATCHED, Node, Wiring
from eyehand_core.ros.convert import set_rotation, set_seconds, set_vector
from eyehand_core.ros.process import spin
from eyehand_core.ros.transforms import transform_message

PERIOD_S = 0.03


@dataclass(frozen=True)
class FixedBaseSettings:
    """The node's parameters."""

    robot: str = "ur5e_paddle"
    """The name or the path of the robot's profile."""


class FixedBase(Node[FixedBaseSettings]):
    """Publishes the profile's pose of the root link."""

    Parameters = FixedBaseSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        root_to_world = robot.section("table_tennis", PlayerProfile).root_to_world
        self._message = Odometry(child_frame_id=robot.root_link)
        self._message.header.frame_id = WORLD
        set_vector(self._message.pose.pose.position, root_to_world[:3, 3])
        set_rotation(self._message.pose.pose.orientation, root_to_world[:3, :3])
        self._odometries = self.advertise(Odometry, "body/odometry")
        frame = transform_message(WORLD, robot.root_link, root_to_world)
        self.advertise(TFMessage, "tf_static", LATCHED).publish(TFMessage(transforms=[frame]))
        self.every(PERIOD_S, self._publish)

    def _publish(self) -> None:
        set_seconds(self._message.header.stamp, self.now())
        self._odometries.publish(self._message)


def main() -> None:
    """Run the node."""
    spin(FixedBase)
