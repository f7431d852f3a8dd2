"""`calibration:=`: puts the poses that `eyehand calibrate` saved on `tf_static`."""

from dataclasses import dataclass
from pathlib import Path

from tf2_msgs.msg import TFMessage

from eyehand_core.poses import SavedPose
from eyehand_core.ros.base import OK, Node, Wiring
from eyehand_core.ros.process import spin
from eyehand_core.ros.transforms import STATIC_QOS, transform_message


@dataclass(frozen=True)
class PublisherSettings:
    """The node's parameters."""

    files: tuple[str, ...] = ()
    """The saved poses, each a YAML file that names its parent and child frames."""


class CalibrationPublisher(Node[PublisherSettings]):
    """Publishes once, latched."""

    Parameters = PublisherSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        poses = [SavedPose.load(Path(file).expanduser()) for file in self.settings.files]
        entries = [
            transform_message(pose.parent, pose.child, pose.child_to_parent) for pose in poses
        ]
        self.advertise(TFMessage, "tf_static", STATIC_QOS).publish(TFMessage(transforms=entries))
        self.report("poses", OK, ", ".join(f"{pose.child} in {pose.parent}" for pose in poses))


def main() -> None:
    """Run the node."""
    spin(CalibrationPublisher)
