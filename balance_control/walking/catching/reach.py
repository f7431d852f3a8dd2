"""What a leg can do: how far it reaches, and how fast it carries its foot."""

import math

import numpy as np
import pinocchio as pin

from balance_control.axes import PITCH, XY, Z
from balance_control.biped import Biped
from balance_control.planar import Pose
from balance_control.walking.gait import OUTWARD
from eyehand_core.humanoid import ANKLE, KNEE, LEFT


class LegReach:
    """The left leg's measures at home, which stand for both."""

    def __init__(self, biped: Biped) -> None:
        robot = biped.robot
        model = biped.model
        joints = biped.legs[LEFT]
        pin.forwardKinematics(model, biped.data, biped.configuration(biped.home_root, robot.home))
        places = [biped.data.oMi[model.getJointId(robot.joints[j])].translation for j in joints]
        hip = places[int(np.abs(biped.screws[joints[:KNEE], PITCH]).argmax())]
        knee = places[KNEE]
        ankle = places[ANKLE]
        self.length = float(hip[Z] - ankle[Z])
        """The hip's height over the ankle at home, m."""
        self.speed = self.length * float(robot.limits.velocity[joints].min())
        """Of a foot that the slowest joint swings at that length, m/s."""
        self.acceleration = self.length * float(robot.limits.acceleration[joints].min())
        """Likewise, m/s²."""
        self._straight = math.dist(hip, knee) + math.dist(knee, ankle)
        self._at_home = math.dist(hip, ankle)
        self._hip = complex(*(hip - biped.home_root.translation)[XY])
        self._ankle = complex(*(ankle - biped.home_soles[LEFT].translation)[XY])

    def highest(self, foot: int, sole: Pose, pelvis: Pose, stretch: float) -> float:
        """Return how far above home the pelvis may be for a leg to reach its sole.

        The leg may `stretch` to a share of its length with a straight knee, and always as at home.
        """
        longest = max(stretch * self._straight, self._at_home)
        hip = pelvis.then(Pose(_mirrored(self._hip, foot))).point
        ankle = sole.then(Pose(_mirrored(self._ankle, foot))).point
        return math.sqrt(max(longest**2 - abs(hip - ankle) ** 2, 0.0)) - self.length


def _mirrored(left: complex, foot: int) -> complex:
    return complex(left.real, OUTWARD[foot] * left.imag)
