"""What the tasks of a bolted arm share: its chain, its flange, and a home pose that suits it."""

from collections.abc import Callable

import numpy as np

from eyehand.robots.anatomy import Joints, limb_of
from eyehand.robots.draft import ProfileDraft, patterns
from eyehand.robots.survey import UP, RobotSurvey, pose_from_axes
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError

FEWEST_JOINTS = 6
# Frames that lie this near to each other are at the same place.
SAME_PLACE_M = 0.002
RANDOM_STARTS = 24
# The pull toward the middle of the joints' ranges, against an error in m or rad.
MIDDLE_WEIGHT = 0.01
REACHED = 1e-4  # m and rad
SAME_POSTURE_RAD = 0.3
# More room than this to a joint's limit makes a posture no better.
AMPLE_MARGIN_RAD = 0.7
# What a posture is worth for each metre of its joints' mean height, and loses for each radian
# from zero, against a radian of that room.
HEIGHT_WORTH = 5.0
TURN_COST = 0.05
LEAST_GAP_M = 0.01


def find_arm(survey: RobotSurvey) -> Joints:
    """Return the joints of the longest limb, down to its hand."""
    chains = [survey.tree.joints_to(tip) for tip in survey.tips()]
    arm = max((limb_of(survey, chain, chains) for chain in chains), key=len)
    if len(arm) < FEWEST_JOINTS:
        raise InputError(
            f"{survey.robot.profile.urdf}: the arm has {len(arm)} joints ({', '.join(arm)}), "
            f"and the task needs {FEWEST_JOINTS}. Lock any others in a profile of your own"
        )
    return arm


def lock_all_but(draft: ProfileDraft, survey: RobotSurvey, used: Joints) -> None:
    """Lock the joints that the task does not use."""
    idle = [joint for joint in survey.robot.joints if joint not in used]
    if idle:
        draft.guess("locked_joints", patterns(idle), "the task needs none of these.")


def find_flange(survey: RobotSurvey, arm: Joints) -> tuple[str, Array]:
    """Return a link at the arm's end, and the pose at zero of the face to which a tool is bolted.

    Its z axis is that of the last joint, and points away from the arm.
    """
    zero = survey.zero
    last = survey.tree.child_of(arm[-1])
    links = survey.tree.subtree(last)
    poses = {link: survey.pose(zero, link) for link in links}
    wrist = poses[last][:3, 3]
    points = np.vstack([survey.points(zero, links), *(pose[:3, 3] for pose in poses.values())])
    out = survey.axis(zero, arm[-1])
    if (points.mean(axis=0) - survey.origin(zero, arm[-2])) @ out < 0:
        out = -out
    face = wrist + out * ((points - wrist) @ out).max()

    def likeness(link: str) -> tuple[bool, float, bool]:
        is_on_face = bool(np.linalg.norm(poses[link][:3, 3] - face) < SAME_PLACE_M)
        return is_on_face, round(float(poses[link][:3, 2] @ out), 3), "tool" in link

    flange = max(survey.tree.links_of_body(last), key=likeness)
    is_on_face, _, _ = likeness(flange)
    axes = poses[flange][:3, :2].T
    across = axes[np.abs(axes @ out).round(3).argmin()]
    return flange, pose_from_axes(poses[flange][:3, 3] if is_on_face else face, across, out)


def postures_for(survey: RobotSurvey, arm: Joints, errors: Callable[[Array], Array]) -> list[Array]:
    """Return the distinct postures that have no errors and are clear of themselves, best first.

    A good one keeps its joints far from their limits, and its elbow up.
    """
    indices = survey.robot.indices(arm)
    limits = survey.robot.limits[indices]
    lower, upper = survey.roomy_range(arm)
    links = survey.tree.subtree(survey.tree.child_of(arm[0]))

    def centred(positions: Array) -> Array:
        off_middle = positions[indices] - (lower + upper) / 2
        return np.append(errors(positions), MIDDLE_WEIGHT * off_middle)

    def worth(positions: Array) -> float:
        angles = positions[indices]
        margin = np.minimum(angles - limits.lower, limits.upper - angles).min()
        height = np.mean([survey.origin(positions, joint) @ UP for joint in arm])
        turned = np.abs(angles).sum()
        return float(min(margin, AMPLE_MARGIN_RAD) + HEIGHT_WORTH * height - TURN_COST * turned)

    found: list[Array] = []
    random = np.random.default_rng(0)
    for _ in range(RANDOM_STARTS):
        start = survey.robot.home.copy()
        start[indices] = random.uniform(lower, upper)
        positions = survey.solve(survey.solve(start, arm, centred), arm, errors)
        is_new = all(np.abs(positions - other).max() > SAME_POSTURE_RAD for other in found)
        if is_new and np.abs(errors(positions)).max() < REACHED:
            found.append(positions)
    clear = [posture for posture in found if survey.clearance(posture, links) > LEAST_GAP_M]
    return sorted(clear, key=worth, reverse=True)
