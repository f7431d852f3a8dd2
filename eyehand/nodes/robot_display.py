"""The robot's description and the poses of its links, from which RViz draws it."""

from dataclasses import dataclass
from typing import Annotated

import pinocchio as pin
from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage

from eyehand_core.geometry import WORLD
from eyehand_core.robot import load_robot
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.state import JointSample
from eyehand_core.ros.base import LATCHED, Node, Wiring
from eyehand_core.ros.convert import set_seconds
from eyehand_core.ros.joints import JointFeed
from eyehand_core.ros.process import spin
from eyehand_core.settings import within

# Frames of their own, so that no frame gets a second parent, whatever a driver publishes.
PREFIX = "model/"


@dataclass(frozen=True)
class DisplaySettings:
    """The node's parameters."""

    robot: str = "humanoid"
    """A shipped robot, or a profile's path."""
    rate: Annotated[float, within(0.1, 100.0, "Hz")] = 25.0
    """How often the links' poses are published."""


class RobotDisplay(Node[DisplaySettings]):
    """Hangs `model/<link>` from the root link of a robot that stands free, or else from `world`."""

    Parameters = DisplaySettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self._model = RobotModel(robot)
        self._frames = [self._model.frame(link) for link in robot.links]
        placed = robot.profile.floating_base or "stroke_planner" in robot.owners
        self._header = Header(frame_id=robot.root_link if placed else WORLD)
        self._message = TFMessage(
            transforms=[
                TransformStamped(header=self._header, child_frame_id=PREFIX + link)
                for link in robot.links
            ]
        )
        self._shown_period = -1
        self._tf = self.advertise(TFMessage, "tf")
        description = self.advertise(String, f"{PREFIX}robot_description", LATCHED)
        description.publish(String(data=robot.urdf))
        JointFeed(self, robot.joints, self._on_tick)

    def _on_tick(self, sample: JointSample) -> None:
        period = int(sample.time * self.settings.rate)
        if period == self._shown_period:
            return
        self._shown_period = period
        model = self._model
        pin.framesForwardKinematics(model.model, model.data, model.configuration(sample.position))
        for frame, entry in zip(self._frames, self._message.transforms, strict=True):
            values = pin.SE3ToXYZQUAT(model.data.oMf[frame]).tolist()
            position = entry.transform.translation
            rotation = entry.transform.rotation
            position.x, position.y, position.z = values[:3]
            rotation.x, rotation.y, rotation.z, rotation.w = values[3:]
        set_seconds(self._header.stamp, sample.time)
        self._tf.publish(self._message)


def main() -> None:
    """Run the node."""
    spin(RobotDisplay)
