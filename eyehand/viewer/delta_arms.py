"""Three arms for a delta robot whose URDF, like its driver, knows only three slides.

They show what kind of robot it is. Their lengths are chosen to span its workspace, not measured.
"""

import math

import numpy as np

from eyehand.viewer.shapes import Colour, Picture, RigidBody, Solid, at, between
from eyehand_core.arrays import Array

# In metres, for a robot whose slides move `_TRAVEL` to either side, and in proportion for others.
_TRAVEL = 0.16
_SHOULDER = np.array([0.15, 0.0, -0.22])  # in the base's frame
_WRIST = np.array([0.025, 0.0, -0.06])  # from the paddle's face
_UPPER_ARM = 0.17
_FOREARM = 0.24
_UPPER_ARM_WIDTH = 0.02
_FOREARM_WIDTH = 0.011
_MOTOR_WIDTH = 0.06
_DARK = (0.2, 0.21, 0.24, 1.0)
_LIGHT = (0.72, 0.74, 0.78, 1.0)


class DeltaArms:
    """Each upper arm swings in a vertical plane through the base's axis, with its elbow out."""

    def __init__(self, travel: float) -> None:
        """`travel` is how far the paddle can move from the centre horizontally, in metres."""
        self._scale = travel / _TRAVEL
        self._upper_arm = self._rod(_UPPER_ARM, _UPPER_ARM_WIDTH, _DARK)
        self._forearm = self._rod(_FOREARM, _FOREARM_WIDTH, _LIGHT)
        self._motor = (Solid("sphere", (self._scale * _MOTOR_WIDTH,) * 3, _DARK),)

    def picture(self, paddle: Array) -> Picture:
        """Return the arms for the position of the paddle's face in the base's frame."""
        picture: Picture = {}
        for number in range(3):
            arm_to_base = at((0, 0, 0), yaw=number * math.tau / 3)[:3, :3]
            wrist = arm_to_base.T @ paddle / self._scale + _WRIST
            shoulder, elbow, wrist = (
                self._scale * arm_to_base @ joint for joint in (_SHOULDER, _elbow(wrist), wrist)
            )
            picture[f"robot/motor{number}"] = RigidBody(at(shoulder), self._motor)
            picture[f"robot/arm{number}"] = RigidBody(between(shoulder, elbow), self._upper_arm)
            picture[f"robot/forearm{number}"] = RigidBody(between(elbow, wrist), self._forearm)
        return picture

    def _rod(self, length: float, width: float, colour: Colour) -> tuple[Solid]:
        size = self._scale * np.array([width, width, length])
        return (Solid("cylinder", tuple(size.tolist()), colour),)


def _elbow(wrist: Array) -> Array:
    """Return the elbow for a wrist, in the arm's frame, by the law of cosines in its plane."""
    outward, sideways, upward = wrist - _SHOULDER
    reach = max(math.hypot(outward, upward), 1e-6)
    forearm_in_plane_squared = _FOREARM**2 - sideways**2
    cosine = (_UPPER_ARM**2 + reach**2 - forearm_in_plane_squared) / (2 * _UPPER_ARM * reach)
    angle = math.pi / 2 - math.atan2(outward, upward) - math.acos(np.clip(cosine, -1.0, 1.0))
    return _SHOULDER + _UPPER_ARM * np.array([math.cos(angle), 0.0, math.sin(angle)])
