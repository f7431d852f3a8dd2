"""Measuring a maker's parallel gripper from its collision shapes."""

from dataclasses import dataclass

import numpy as np

from eyehand.robots.anatomy import Joints
from eyehand.robots.survey import RobotSurvey, pose_from_axes, unit
from eyehand_core.arrays import Array
from eyehand_core.hanoi.profile import Gripper
from eyehand_core.robot.simple_gripper import MARKER_STANDOFF_M

X, Y, Z = range(3)
# How far the fingertips are to reach past the tool point.
FINGER_REACH_M = 0.009
# The length of a finger's end that grips a disk.
FINGERTIP_M = 0.015
# The shares of the joint's range between which the gap is taken to be linear in it.
GAUGED_SHARES = (0.2, 0.7)
LEAST_STROKE_M = 0.02


@dataclass(frozen=True)
class MeasuredHand:
    """A gripper's section of the profile, and its two frames with the arm's joints at zero."""

    gripper: Gripper
    palm: str
    tool: Array
    marker: Array


def measure_hand(survey: RobotSurvey, arm: Joints, out: Array) -> MeasuredHand | None:
    """Return the hand at the arm's end, if one joint drives its two fingers along `out`."""
    tree = survey.tree
    robot = survey.robot
    hand = tree.subtree(tree.child_of(arm[-1]))
    leaders = {mimic.leader for name, mimic in robot.mimics.items() if tree.child_of(name) in hand}
    if len(leaders) != 1:
        return None
    [joint] = leaders
    palm = tree.parent(tree.child_of(joint))
    fixed = tree.links_of_body(palm)
    fingers = [link for link in hand if link not in fixed]
    [index] = robot.indices([joint])
    lowest = robot.limits.lower[index]
    travel = robot.limits.upper[index] - lowest
    if not (np.isfinite(travel) and len(survey.points(survey.zero, fingers))):
        return None

    def posture(share: float) -> Array:
        positions = survey.zero.copy()
        positions[index] = lowest + share * travel
        return positions

    # The fingers close along that axis of the palm on which their shapes move most.
    before, after = (survey.points(posture(share), fingers) for share in GAUGED_SHARES)
    palm_pose = survey.pose(survey.zero, palm)
    palm_axes = palm_pose[:3, :3].T
    closing = palm_axes[np.abs((after - before) @ palm_axes.T).sum(axis=0).argmax()]
    axes = pose_from_axes(np.zeros(3), unit(np.cross(closing, out)), out)[:3, :3]
    tips = [_tips(points @ axes) for points in (before, after)]
    middle = (tips[0].min(axis=0) + tips[0].max(axis=0)) / 2
    gaps = [_gap(points[:, Y] - middle[Y]) for points in tips]
    gap_per_share = np.diff(gaps).item() / np.diff(GAUGED_SHARES).item()
    if abs(gap_per_share) < LEAST_STROKE_M:
        return None
    closed_share = GAUGED_SHARES[0] - gaps[0] / gap_per_share
    open_share = float(gap_per_share > 0)
    gripper = Gripper(
        joint,
        closed=lowest + closed_share * travel,
        open=lowest + open_share * travel,
        stroke=(open_share - closed_share) * gap_per_share,
        finger_width=float(np.ptp(tips[0][:, X])),
        finger_reach=FINGER_REACH_M,
    )
    reach = max(points[:, Z].max() for points in tips) - FINGER_REACH_M
    tool = pose_from_axes(axes @ [middle[X], middle[Y], reach], axes[:, X], out)
    return MeasuredHand(gripper, palm, tool, _marker(survey, palm, tool))


def _tips(points: Array) -> Array:
    return np.asarray(points[points[:, Z] > points[:, Z].max() - FINGERTIP_M])


def _gap(sideways: Array) -> float:
    """Return the gap between the points on either side of zero."""
    return float(
        sideways[sideways > 0].min(initial=np.inf) - sideways[sideways < 0].max(initial=-np.inf)
    )


def _marker(survey: RobotSurvey, palm: str, tool: Array) -> Array:
    """Return a pose on the side of the palm toward which the tool's x axis points."""
    points = survey.points(survey.zero, [palm])
    if not len(points):
        points = survey.points(survey.zero, survey.tree.subtree(survey.tree.body(palm)))
    local = (points - tool[:3, 3]) @ tool[:3, :3]
    height = (local[:, Z].min() + local[:, Z].max()) / 2
    centre = tool @ [local[:, X].max() + MARKER_STANDOFF_M, 0.0, height, 1.0]
    return pose_from_axes(centre[:3], -tool[:3, Z], tool[:3, X])
