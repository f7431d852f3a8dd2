"""The message `Stance`, as the estimator makes it and the controller uses it."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from eyehand_msgs.msg import Stance as StanceMessage

from balance_control.law import Stance
from balance_control.planar import Pose
from eyehand_core.arrays import Array
from eyehand_core.ros.adapted import Adapted
from eyehand_core.ros.convert import doubles, seconds, set_seconds
from eyehand_core.ros.rosidl_private import new_message

FRAME = "stance"


@dataclass(slots=True, eq=False)
class StanceReport(Adapted):
    """One tick's stance, which must not be used if there is a `fault`."""

    kind: ClassVar[type] = StanceMessage

    stance: Stance
    joint_positions: Array
    fault: str

    @classmethod
    def from_message(cls, message: StanceMessage) -> Self:
        x, y, yaw = message.place.tolist()
        stance = Stance(
            seconds(message.header.stamp),
            message.wrenches.reshape(2, 6),
            message.ground,
            message.centre_of_mass,
            message.angular_momentum,
            message.poses.reshape(3, 6),
            Pose(complex(x, y), yaw),
        )
        return cls(stance, np.array(message.joint_positions), message.fault)

    def to_message(self) -> StanceMessage:
        stance = self.stance
        message = new_message(StanceMessage)
        message.fault = self.fault
        message.joint_positions = doubles(self.joint_positions)
        message.header.frame_id = FRAME
        set_seconds(message.header.stamp, stance.time)
        message.wrenches[:] = stance.wrenches.ravel()
        message.ground[:] = stance.ground
        message.centre_of_mass[:] = stance.centre_of_mass
        message.angular_momentum[:] = stance.angular_momentum
        message.poses[:] = stance.poses.ravel()
        message.place[:] = stance.place.point.real, stance.place.point.imag, stance.place.yaw
        return message
