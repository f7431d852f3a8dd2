"""The parts of a draft that every task needs: the files, the limits and the home pose."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from eyehand.robots.draft import ProfileDraft, by_joint, frame_entry, patterns
from eyehand.robots.survey import RobotSurvey
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.humanoid import GRAVITY
from eyehand_core.paths import PACKAGE_SCHEME, resolve
from eyehand_core.robot import urdf
from eyehand_core.robot.contacts import NESTED_GAP_M
from eyehand_core.robot.tree import LinkTree

# A profile names a file by a relative path if that climbs no more folders than this.
MOST_FOLDERS_UP = 2
# A joint with no stated effort is given so many times what holds its load out level.
EFFORT_RESERVE = 5.0
SHORTEST_LEVER_M = 0.2
LEAST_EFFORT = 5.0  # Nm or N
MOST_EFFORT = 20_000.0
# For each Nm of that load, and at least, in kg m^2.
ARMATURE_PER_NM = 0.03
LEAST_ARMATURE = 0.02


def begin_draft(path: Path, source: str, arguments: Mapping[str, str], srdf: str) -> ProfileDraft:
    """Return a draft that loads, with limits and a controller that are yet to be replaced."""
    draft = ProfileDraft(path)
    file = resolve(source, Path.cwd())
    try:
        root = urdf.read_urdf(file, arguments)
    except InputError as error:
        raise InputError(str(error).replace("xacro_arguments", "NAME:=VALUE arguments")) from None
    if not any(map(LinkTree(root).moves, urdf.link_names(root))):
        raise InputError(f"{file}: it has no joint that moves; name the file of the whole robot")
    draft.state("urdf", _address(source, path))
    if arguments:
        draft.state("xacro_arguments", arguments)
    if srdf:
        draft.state("srdf", _address(srdf, path))
    elif beside := _srdf_beside(file, urdf.link_names(root)):
        found = _address(str(beside), path)
        if source.startswith(PACKAGE_SCHEME):
            inside = os.path.relpath(beside, file.parent)
            found = PACKAGE_SCHEME + os.path.normpath(
                Path(source.removeprefix(PACKAGE_SCHEME)).parent / inside
            )
        draft.guess("srdf", found, "found beside the URDF. The links that it pairs may touch.")
    anything = {"*": 1.0}
    draft.state("limits", {"acceleration": anything, "velocity": anything, "effort": anything})
    draft.state("controllers", {"all": {"type": "trajectory", "joints": ["*"]}})
    draft.state("owners", {})
    return draft


def _address(source: str, profile: Path) -> str:
    """Return how a profile names a file that was named from the working folder."""
    if source.startswith(PACKAGE_SCHEME):
        return source
    file = resolve(source, Path.cwd())
    file = file.parent.resolve() / file.name
    relative = os.path.relpath(file, profile.parent.resolve())
    return relative if Path(relative).parts.count("..") <= MOST_FOLDERS_UP else str(file)


def _srdf_beside(file: Path, links: list[str]) -> Path | None:
    """Return the SRDF with the longest name that begins the URDF's, if it pairs these links."""
    candidates = [*file.parent.glob("*.srdf"), *file.parent.parent.glob("srdf/*.srdf")]
    named_alike = [each for each in candidates if file.name.startswith(each.stem)]
    for srdf in sorted(named_alike, key=lambda each: -len(each.name)):
        pairs = urdf.read_xml(srdf, {}).findall("disable_collisions")
        if any(pair.get("link1") in links and pair.get("link2") in links for pair in pairs):
            return srdf
    return None


def add_frame(
    draft: ProfileDraft,
    survey: RobotSurvey,
    name: str,
    parent: str,
    pose: Array,
    comment: str,
    positions: Array | None = None,
) -> str:
    """Add a frame whose pose is given for `positions`, or else for zeros. Return its name."""
    while name in survey.robot.links:
        name += "_frame"
    entry = frame_entry(
        parent, survey.pose(survey.zero if positions is None else positions, parent), pose
    )
    draft.guess(f"frames.{name}", entry, comment)
    return name


def draft_limits(
    draft: ProfileDraft,
    survey: RobotSurvey,
    acceleration: float,
    top_speed: float,
    most_speeds: Mapping[str, float] | None = None,
    most_efforts: Mapping[str, float] | None = None,
) -> None:
    """Give each joint an acceleration, and a speed and an effort where the URDF's will not do.

    The last two arguments are for the joints that need less than `top_speed` and the URDF's effort.
    """
    speeds = {}
    efforts = {}
    for name in survey.robot.joints:
        joint = survey.tree.joint_above[survey.tree.child_of(name)]
        most_speed = (most_speeds or {}).get(name, top_speed)
        if not 0 < float(urdf.attribute(joint, "limit", "velocity", "0")) <= most_speed:
            speeds[name] = most_speed
        most_effort = (most_efforts or {}).get(name, MOST_EFFORT)
        if not 0 < float(urdf.attribute(joint, "limit", "effort", "0")) <= most_effort:
            needed = max(round(EFFORT_RESERVE * holding_effort(survey, name)), LEAST_EFFORT)
            efforts[name] = (most_efforts or {}).get(name, min(needed, MOST_EFFORT))
    draft.state("limits", {})
    draft.guess("limits.acceleration", {"*": acceleration}, "a URDF cannot state these. rad/s^2.")
    if speeds:
        comment = "the URDF states none for these, or more than the task needs. rad/s."
        every = speeds == dict.fromkeys(survey.robot.joints, top_speed)
        draft.guess("limits.velocity", {"*": top_speed} if every else by_joint(speeds), comment)
    if efforts:
        comment = "the URDF states none for these, or more than the task needs. Nm or N."
        draft.guess("limits.effort", by_joint(efforts), comment)


def holding_effort(survey: RobotSurvey, joint: str) -> float:
    """Return about what a joint needs to hold all that it carries out level, in Nm."""
    offset = survey.centre_of_mass(survey.zero, joint) - survey.origin(survey.zero, joint)
    lever = max(float(np.linalg.norm(offset)), SHORTEST_LEVER_M)
    return survey.carried_mass(joint) * GRAVITY * lever


def draft_drives(draft: ProfileDraft, survey: RobotSurvey, known: Mapping[str, float]) -> None:
    """Give the simulated motors the inertias of geared drives that can carry their loads."""
    armature = {
        joint: max(round(ARMATURE_PER_NM * holding_effort(survey, joint), 2), LEAST_ARMATURE)
        for joint in survey.robot.joints
    }
    comment = "each motor's inertia at its joint, in kg m^2. More makes a simulated servo stiffer."
    draft.guess("simulation.armature", by_joint(armature | dict(known)), comment)


def draft_home(draft: ProfileDraft, survey: RobotSurvey, home: Array, comment: str) -> None:
    """Set `home`, and allow the contacts that it could not avoid."""
    angles = zip(survey.robot.joints, home.round(4).tolist(), strict=True)
    draft.guess("home", by_joint({joint: angle for joint, angle in angles if angle}), comment)
    touching = [pair for pair, gap in survey.far_gaps(home).items() if gap < NESTED_GAP_M]
    if touching:
        comment = "these shapes overlap at home. If the real links do not, change home instead."
        draft.guess("allowed_contacts", [patterns(pair) for pair in touching], comment)
