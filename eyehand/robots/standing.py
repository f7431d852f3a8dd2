"""Drafting a humanoid's profile for balance and walking."""

import itertools
from contextlib import suppress
from dataclasses import asdict

import numpy as np

from balance_control.biped import OWNER
from balance_control.practice import PracticeStroke, plan_stroke
from balance_control.scaling import suited_settings
from eyehand.robots.anatomy import Anatomy, Joints, find_anatomy
from eyehand.robots.basics import add_frame, draft_drives, draft_home, draft_limits
from eyehand.robots.draft import ProfileDraft, patterns
from eyehand.robots.survey import UP, RobotSurvey, pose_from_axes, turn_error, unit
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.humanoid import GRAVITY, KNEE, LEFT, RIGHT, SIDES

ACCELERATION_RAD_S2 = 100.0
TOP_SPEED_RAD_S = 12.0
# Where the elbow stands among an arm's joints.
ELBOW = 3
# What is tried, in this order, until the posture is within the limits and clear of itself.
KNEE_BENDS_RAD = (0.7, 0.6, 0.5, 0.4, 0.3)
WIDENINGS = (0.0, 0.02, 0.04, 0.06)  # of each foot's place, in leg lengths
ARM_SPREADS_RAD = (0.2, 0.3, 0.45, 0.6, 0.8, 1.1)
STROKE_LENGTHS = (0.6, 0.45, 0.3, 0.2)  # in arm lengths
# In leg lengths: between the two legs, and between an arm and the body.
LEG_GAP = 0.025
ARM_GAP = 0.06
# In leg lengths: the part of a foot that counts as its underside, and a foot that has no shapes.
TREAD = 0.012
USUAL_SOLE = (0.3, 0.16)
USUAL_ANKLE_HEIGHT = 0.1
POSTURE_TOLERANCE = 1e-4  # m and rad
FOREARM_PITCH_RAD = 0.7
# The weight of a joint's angle against a limb's direction.
REST_WEIGHT = 0.15
SWING_STEP_RAD = 0.1
MOST_SWING_STEPS = 6
SENSOR_RANGE_WEIGHTS = 4.0
# A stroke ends at this many times its length a second.
STROKE_RATE = 4.0


def draft_humanoid(draft: ProfileDraft) -> Anatomy:
    """Complete a draft for a robot that stands on two legs."""
    draft.state("floating_base", True)
    whole = RobotSurvey(draft.robot())
    anatomy = find_anatomy(whole)
    idle = [joint for joint in whole.robot.joints if joint not in anatomy.joints]
    if idle:
        draft.guess("locked_joints", patterns(idle), "no leg, arm, waist or neck needs these.")
    soles, size = _draft_soles(draft, whole, anatomy)
    _draft_body(draft, whole, anatomy)
    _draft_owners(draft, anatomy)
    draft_limits(draft, RobotSurvey(draft.robot()), ACCELERATION_RAD_S2, TOP_SPEED_RAD_S)
    survey = RobotSurvey(draft.robot())
    home = survey.robot.home
    for side in (LEFT, RIGHT):
        home = _hanging_arm(survey, anatomy, side, home)
    home = _bent_legs(survey, anatomy, soles, size, home)
    comment = "knees bent, soles flat, the centre of mass over their middle, arms clear. rad."
    draft_home(draft, survey, home, comment)
    swings = {joint: _swing(survey, anatomy, joint, home) for joint in anatomy.arms[LEFT][:2]}
    if swings:
        draft.guess("body.free_arm", swings, "joints that may swing for balance, and how far.")
    _draft_practice_stroke(draft, survey, anatomy.arms[RIGHT], home)
    _draft_walking(draft, survey)
    return anatomy


def _draft_walking(draft: ProfileDraft, survey: RobotSurvey) -> None:
    """Add what follows from the robot's size, mass and limits."""
    suited = suited_settings(draft.robot())
    draft_drives(draft, survey, suited["simulation"]["armature"])
    draft.guess("body.ringing", suited["body"]["ringing"], "the free sway, in Hz. Calibrate it.")
    draft.state("body.damping", suited["body"]["damping"])
    draft.guess("flex", suited["flex"], "how the simulated body rings on its soles, in Hz.")
    comment = "steps and gains for this size, mass and speed; see docs/walking.md."
    draft.guess("parameters.balance_controller", suited["parameters"][OWNER], comment)


def _leg_length(survey: RobotSurvey, anatomy: Anatomy) -> float:
    leg = anatomy.legs[LEFT]
    return float(np.ptp([survey.origin(survey.zero, joint) @ UP for joint in leg]))


def _draft_soles(
    draft: ProfileDraft, survey: RobotSurvey, anatomy: Anatomy
) -> tuple[list[str], Array]:
    """Put a frame under each foot's shapes. Return the frames, and a sole's length and width."""
    length = _leg_length(survey, anatomy)
    axes = np.array([anatomy.forward, anatomy.left, UP])
    feet = [survey.tree.child_of(leg[-1]) for leg in anatomy.legs]
    soles = []
    size = np.full(2, np.inf)
    for side, foot in zip(SIDES, feet, strict=True):
        links = survey.tree.subtree(foot)
        points = survey.points(survey.zero, links) @ axes.T
        source = "from the foot's collision shapes"
        if not len(points):
            source = "from the leg's length, as the foot has no collision shapes"
            ankle = axes @ survey.pose(survey.zero, foot)[:3, 3]
            half = length * np.append(USUAL_SOLE, 0.0) / 2
            points = ankle - length * USUAL_ANKLE_HEIGHT * UP + np.array([-half, half])
        underside = points[points[:, 2] < points[:, 2].min() + TREAD * length]
        centre = (underside.min(axis=0) + underside.max(axis=0)) / 2
        centre[2] = points[:, 2].min()
        size = np.minimum(size, np.ptp(underside, axis=0)[:2])
        pose = pose_from_axes(centre @ axes, anatomy.forward, UP)
        comment = f"the centre of the underside, x forward and z up; {source}."
        soles.append(add_frame(draft, survey, f"{side}_sole", foot, pose, comment))
    # A foot that is a row of capsules has next to no width.
    size = np.maximum(size, length * np.array(USUAL_SOLE) / 4)
    force = SENSOR_RANGE_WEIGHTS * survey.mass * GRAVITY
    draft.state("feet.soles", soles)
    draft.guess(
        "feet.size", size.round(3), "a sole's length and width, in m. Measure the real one."
    )
    draft.guess("feet.sensors", feet, "the links in whose frames force/torque sensors report.")
    draft.guess("feet.force_range", round(force), "where those saturate, in N and Nm.")
    draft.state("feet.torque_range", max(round(force * size[0] / 2), 1))
    return soles, size


def _draft_body(draft: ProfileDraft, survey: RobotSurvey, anatomy: Anatomy) -> None:
    tree = survey.tree
    root = survey.robot.root_link
    chest = tree.child_of(anatomy.waist[-1]) if anatomy.waist else root
    head = tree.child_of(anatomy.neck[-1]) if anatomy.neck else chest
    draft.guess("body.imu", root, "the link in whose frame the IMU reports.")
    draft.state("body.chest", chest)
    draft.state("body.head", head)
    draft.state("body.ringing", [1.5, 1.5])
    draft.state("body.damping", [0.09, 0.09])


def _draft_owners(draft: ProfileDraft, anatomy: Anatomy) -> None:
    controller = {"type": "trajectory", "joints": ["*"]}
    comment = "the name of the driver's ros2_control controller."
    draft.guess("controllers", {"joint_trajectory_controller": controller}, comment)
    playing = anatomy.waist + anatomy.arms[RIGHT] + anatomy.neck
    balancing = anatomy.legs[LEFT] + anatomy.legs[RIGHT] + anatomy.arms[LEFT]
    draft.state(
        "owners.stroke_planner", patterns(playing), "The waist, the right arm and the neck."
    )
    draft.state("owners.balance_controller", patterns(balancing), "The legs and the left arm.")


def arm_links(survey: RobotSurvey, arm: Joints) -> list[str]:
    """Return the links that an arm's first joint moves."""
    return survey.tree.subtree(survey.tree.child_of(arm[0]))


def _hanging_arm(survey: RobotSurvey, anatomy: Anatomy, side: int, start: Array) -> Array:
    """Return the positions with one arm hanging, its elbow bent, as near to the body as is safe."""
    arm = anatomy.arms[side]
    if not arm:
        return start
    outward = anatomy.left if side == LEFT else -anatomy.left
    elbow = arm[: ELBOW + 1][-1]
    moved = arm[: ELBOW + 1]
    indices = survey.robot.indices(moved)
    [lower], [upper] = survey.roomy_range([elbow])
    start = start.copy()
    start[indices[-1]] = np.copysign(FOREARM_PITCH_RAD, lower + upper)

    def hanging(spread: float) -> Array:
        down = np.sin(spread) * outward - np.cos(spread) * UP
        ahead = np.sin(FOREARM_PITCH_RAD) * anatomy.forward + np.cos(FOREARM_PITCH_RAD) * down

        def errors(positions: Array) -> Array:
            bend = survey.origin(positions, elbow)
            upper_arm = unit(bend - survey.origin(positions, arm[min(1, len(arm) - 1)]))
            forearm = unit(survey.centre_of_mass(positions, elbow) - bend)
            return np.hstack([upper_arm - down, forearm - ahead, REST_WEIGHT * positions[indices]])

        return survey.solve(start, moved, errors)

    wanted = ARM_GAP * _leg_length(survey, anatomy)
    links = arm_links(survey, arm)
    postures = map(hanging, ARM_SPREADS_RAD)
    return max(postures, key=lambda posture: min(survey.clearance(posture, links), wanted))


def _bent_legs(
    survey: RobotSurvey, anatomy: Anatomy, soles: list[str], size: Array, start: Array
) -> Array:
    """Return the positions with the knees bent, the pelvis upright and the robot in balance."""
    length = _leg_length(survey, anatomy)
    places = [float(survey.pose(survey.zero, sole)[:3, 3] @ anatomy.left) for sole in soles]
    narrowest = max(places[LEFT] - places[RIGHT], size[1] + LEG_GAP * length) / 2
    links = survey.tree.subtree(survey.tree.child_of(anatomy.legs[LEFT][0]))
    postures = []
    for bend, widening in itertools.product(KNEE_BENDS_RAD, WIDENINGS):
        half_stance = narrowest + widening * length
        positions, error = _stand(survey, anatomy, soles, start, bend, half_stance)
        if error < POSTURE_TOLERANCE:
            if survey.clearance(positions, links) > LEG_GAP * length:
                return positions
            postures.append(positions)
    if not postures:
        raise InputError(
            f"{survey.robot.profile.urdf}: the limb that ends in {anatomy.legs[LEFT][-1]!r} was "
            "taken for a leg, but no posture within its limits has the knee bent and the sole "
            "flat. Legs must hang straight down with their joints at zero"
        )
    return postures[0]


def _stand(
    survey: RobotSurvey,
    anatomy: Anatomy,
    soles: list[str],
    start: Array,
    bend: float,
    half_stance: float,
) -> tuple[Array, float]:
    """Return a posture with this bend of the knees, and how far it is from level and balanced."""
    level = pose_from_axes(np.zeros(3), anatomy.forward, UP)
    middle = sum(survey.pose(survey.zero, sole)[:3, 3] for sole in soles) @ anatomy.left / 2
    knees = [leg[KNEE] for leg in anatomy.legs]
    bends = [np.copysign(bend, survey.axis(survey.zero, knee) @ anatomy.left) for knee in knees]
    knee_indices = survey.robot.indices(knees)
    start = start.copy()
    start[knee_indices] = bends

    def errors(positions: Array) -> Array:
        left, right = (survey.pose(positions, sole) for sole in soles)
        centre = (left + right)[:3, 3] / 2
        return np.hstack(
            [
                turn_error(left, level),
                turn_error(right, level),
                (left - right)[:3, 3] - 2 * half_stance * anatomy.left,
                (survey.centre_of_mass(positions) - centre) @ anatomy.forward,
                centre @ anatomy.left - middle,
                np.abs(positions[knee_indices]).mean() - bend,
            ]
        )

    positions = survey.solve(start, anatomy.legs[LEFT] + anatomy.legs[RIGHT], errors)
    return positions, float(np.abs(errors(positions)).max())


def _swing(survey: RobotSurvey, anatomy: Anatomy, joint: str, home: Array) -> list[float]:
    """Return the angles between which a joint of the free arm keeps half its clearance."""
    [index] = survey.robot.indices([joint])
    [lower], [upper] = survey.roomy_range([joint])
    links = arm_links(survey, anatomy.arms[LEFT])
    wanted = min(survey.clearance(home, links), ARM_GAP * _leg_length(survey, anatomy))
    ends = []
    for step in (-SWING_STEP_RAD, SWING_STEP_RAD):
        positions = home.copy()
        for _ in range(MOST_SWING_STEPS):
            end = positions[index]
            positions[index] = np.clip(end + step, lower, upper)
            if survey.clearance(positions, links) < wanted - abs(wanted) / 2:
                break
        ends.append(float(end))
    return ends


def _draft_practice_stroke(
    draft: ProfileDraft, survey: RobotSurvey, arm: Joints, home: Array
) -> None:
    """Give the stroke test the longest stroke that the arm can make, if it can make one."""
    if len(arm) <= ELBOW + 1:
        return
    robot = draft.robot()
    hand = survey.tree.child_of(arm[-1])
    place = survey.pose(home, hand)[:3, 3]
    reach = float(np.linalg.norm(place - survey.origin(home, arm[0])))
    for share in STROKE_LENGTHS:
        length = round(share * reach, 2)
        x, y, z = place.round(2).tolist()
        start = round(x - length / 2, 2), y, round(z + length / 4, 2)
        stroke = PracticeStroke(hand, arm[: ELBOW + 1], start, length, STROKE_RATE * length)
        with suppress(InputError):
            plan_stroke(robot, stroke)
            comment = "the swing of `eyehand run balance --test strokes`."
            draft.guess("parameters.stroke_player.stroke", asdict(stroke), comment)
            return
