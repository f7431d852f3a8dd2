"""The robot's description and the poses of its links, from which RViz draws it."""

from dataclasses import dataclass

import pinocchio as pin
from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from eyehand_core.robot import load_robot
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.state import JointSample
from eyehand_core.ros.base import LATCHED, Node, Wiring
from eyehand_core.ros.convert import set_seconds
from eyehand_core.ros.joints import JointFeed
from eyehand_core.ros.process import spin
from eyehand_core.settings import Positive

# Frames of their own, so that no frame gets a second parent, whatever a driver publishes.
PREFIX = "model/"


@dataclass(frozen=True)
class DisplaySettings:
    """The node's parameters."""

    robot: str = "humanoid"
    rate: Positive = 25.0


class RobotDisplay(Node[DisplaySettings]):
    """Hangs `model/<link>` from the root link of a robot that stands free, or else from `world`."""

    Parameters = DisplaySettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self._model = RobotModel(robot)
        self._frames = [self._model.frame(link) for link in robot.links]
        self._header = Header(frame_id=robot.root_link if robot.profile.floating_base else "world")
        self._message = TFMessage(
            transforms=[
                TransformStamped(header=self._header, child_frame_id=PREFIX + link)
                for link in robot.links
            ]
        )
        self._shown = -1
        self._tf = self.advertise(TFMessage, "tf")
        description = self.advertise(String, f"{PREFIX}robot_description", LATCHED)
        description.publish(String(data=robot.urdf))
        JointFeed(self, robot.joints, self._on_tick)

    def _on_tick(self, sample: JointSample) -> None:
        shown, self._shown = self._shown, int(sample.time * self.settings.rate)
        if shown == self._shown:
            return
        model = self._model
        pin.framesForwardKinematics(model.model, model.data, model.configuration(sample.position))
        for frame, entry in zip(self._frames, self._message.transforms, strict=True):
            place, turn = entry.transform.translation, entry.transform.rotation
            values = pin.SE3ToXYZQUAT(model.data.oMf[frame]).tolist()
            place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = values
        set_seconds(self._header.stamp, sample.time)
        self._tf.publish(self._message)


def main() -> None:
    """Run the node."""
    spin(RobotDisplay)
