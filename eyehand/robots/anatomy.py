"""Telling a humanoid's legs, arms, waist and neck apart, with its joints at zero."""

import itertools
import re
from dataclasses import dataclass

import numpy as np

from eyehand.robots.survey import UP, RobotSurvey, unit
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError

LEG_JOINTS = 6
MOST_ARM_JOINTS = 7
MOST_NECK_JOINTS = 2
LEFT_NAME = re.compile(r"(?i:left)|(^|_)[lL](_|$)|^L[A-Z]")
HAND_PART = re.compile(r"finger|thumb|index|gripper|jaw|knuckle|hand$", re.IGNORECASE)

Joints = tuple[str, ...]


@dataclass(frozen=True)
class Anatomy:
    """Each chain of joints runs outward. Pairs are left, then right; a missing limb is empty."""

    legs: tuple[Joints, Joints]
    arms: tuple[Joints, Joints]
    waist: Joints
    neck: Joints
    left: Array
    """The direction in the root link's frame."""

    @property
    def forward(self) -> Array:
        """The direction in the root link's frame."""
        return np.asarray(np.cross(self.left, UP))

    @property
    def joints(self) -> Joints:
        """All the joints of the limbs."""
        return sum((*self.legs, *self.arms, self.waist, self.neck), ())


def has_legs(survey: RobotSurvey) -> bool:
    """Tell whether two limbs of a robot reach below its root link."""
    chains = [survey.tree.joints_to(tip) for tip in survey.tips()]
    low = [chain for chain in chains if survey.origin(survey.zero, chain[-1]) @ UP < 0]
    return any(
        len(_shared(one, other)) < min(len(one), len(other)) / 2
        for one, other in itertools.combinations(low, 2)
    )


def find_anatomy(survey: RobotSurvey) -> Anatomy:
    """Take the two lowest limbs for legs, the two widest for arms, and the highest for the neck."""
    chains = [survey.tree.joints_to(tip) for tip in survey.tips()]
    legs = _legs(survey, chains)
    across = survey.origin(survey.zero, legs[0][-1]) - survey.origin(survey.zero, legs[1][-1])
    left = unit(across - UP * (across @ UP))
    upper = [chain for chain in chains if not {legs[0][0], legs[1][0]} & set(chain)]

    def farthest(among: list[Joints], direction: Array) -> Joints:
        def reach(chain: Joints) -> float:
            return max(float(survey.origin(survey.zero, joint) @ direction) for joint in chain)

        return max(among, key=reach, default=())

    one = farthest(upper, left)
    other = farthest(upper, -left)
    waist = _shared(one, other)
    arms = (
        limb_of(survey, one[len(waist) :][:MOST_ARM_JOINTS], upper),
        limb_of(survey, other[len(waist) :][:MOST_ARM_JOINTS], upper),
    )
    shoulders = {arm[0] for arm in arms if arm}
    heads = [
        chain for chain in upper if not shoulders & set(chain) and _shared(chain, waist) == waist
    ]
    neck = limb_of(survey, farthest(heads, UP)[len(waist) :], upper)[:MOST_NECK_JOINTS]
    return Anatomy(legs, arms, waist, neck, left)


def _legs(survey: RobotSurvey, chains: list[Joints]) -> tuple[Joints, Joints]:
    """Return the six joints of each leg, from where the two part."""
    path = survey.robot.profile.urdf
    lowest, *others = sorted(chains, key=lambda chain: survey.origin(survey.zero, chain[-1]) @ UP)
    # A second tip of the same leg, such as a toe or a push rod, shares its hip.
    apart = [chain for chain in others if len(_shared(chain, lowest)) < len(lowest) / 2]
    if not apart:
        raise InputError(f"{path}: found no pair of legs under {survey.robot.root_link!r}")
    trunk = len(_shared(lowest, apart[0]))
    one = lowest[trunk:][:LEG_JOINTS]
    other = apart[0][trunk:][:LEG_JOINTS]
    for leg in (one, other):
        driven = [joint for joint in leg if joint in survey.robot.joints]
        if len(driven) < LEG_JOINTS:
            raise InputError(
                f"{path}: the leg that ends in {leg[-1]!r} has {len(driven)} driven joints, "
                f"and balance needs {LEG_JOINTS}"
            )
    named_left = [bool(LEFT_NAME.search(leg[0])) for leg in (one, other)]
    if named_left[0] != named_left[1]:
        return (one, other) if named_left[0] else (other, one)
    one_y, other_y = (survey.origin(survey.zero, leg[-1])[1] for leg in (one, other))
    return (one, other) if one_y > other_y else (other, one)


def limb_of(survey: RobotSurvey, joints: Joints, chains: list[Joints]) -> Joints:
    """Return a chain's joints down to where it ends in a hand's parts, or branches."""
    limb: list[str] = []
    for joint in joints:
        if joint not in survey.robot.joints or HAND_PART.search(joint):
            break
        limb.append(joint)
        onward = {chain[chain.index(joint) + 1 :][:1] for chain in chains if joint in chain}
        if len(onward) > 1:
            break
    return tuple(limb)


def _shared(one: Joints, other: Joints) -> Joints:
    return tuple(joint for joint in one if joint in other)
