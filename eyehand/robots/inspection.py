"""What may be wrong with a profile that loads, whatever the task."""

from collections.abc import Iterator

import numpy as np
import pinocchio as pin

from eyehand.doctor.findings import Finding, error, list_names, note, warning
from eyehand.robots.survey import RobotSurvey
from eyehand_core.robot.contacts import NESTED_GAP_M
from eyehand_core.robot.urdf import attribute

# No frame lies further from the robot's own links than this.
FARTHEST_FRAME_M = 0.9
# An angle in `rpy` need never be larger than this, and one in degrees often is.
LARGEST_ANGLE_RAD = 3.15
# A URDF's range of more than two turns either way, but not of thousands, is in degrees.
DEGREES_RANGE = (13.0, 720.0)
# By how much a limit may pass the maker's through rounding.
ROUNDING = 1.01


def inspect_robot(survey: RobotSurvey) -> Iterator[Finding]:
    """Yield what is wrong, and what was mended or let pass."""
    for mend in survey.robot.mends:
        yield note("urdf", mend, "")
    yield from _frames(survey)
    yield from _limits(survey)
    yield from _shapes(survey)
    yield from _holding(survey)


def overlaps(survey: RobotSurvey) -> dict[tuple[str, str], float]:
    """Return the pairs of links that overlap at home, though not by design, with their depths."""
    return {pair: -gap for pair, gap in survey.far_gaps(survey.robot.home).items() if gap < 0}


def _frames(survey: RobotSurvey) -> Iterator[Finding]:
    profile = survey.robot.profile
    frames = {f"frames.{name}": frame for name, frame in profile.frames.items()}
    if profile.simple_gripper:
        frames["simple_gripper"] = profile.simple_gripper
    for key, frame in frames.items():
        distance = np.linalg.norm(frame.xyz)
        if distance > FARTHEST_FRAME_M:
            message = f"it lies {distance:.3g} m from {frame.parent}"
            yield error(f"{key}.xyz", message, "give it in metres, not millimetres")
        largest = max(frame.rpy, key=abs)
        if abs(largest) > LARGEST_ANGLE_RAD:
            fix = f"give radians; {largest:g} degrees are {np.radians(largest):.4f}"
            yield warning(f"{key}.rpy", f"{largest:g} rad is more than half a turn", fix)


def _limits(survey: RobotSurvey) -> Iterator[Finding]:
    robot = survey.robot
    limits = robot.limits
    for index, name in enumerate(robot.joints):
        joint = survey.tree.joint_above[survey.tree.child_of(name)]
        reach = max(abs(limits.lower[index]), abs(limits.upper[index]))
        if not survey.slides(name) and DEGREES_RANGE[0] < reach < DEGREES_RANGE[1]:
            message = f"the URDF lets {name} turn {reach:g} rad, which must be degrees"
            yield error("limits.position", message, "give its range here, in radians")
        for kind, given in (("velocity", limits.velocity), ("effort", limits.effort)):
            makers = float(attribute(joint, "limit", kind, "0"))
            if given[index] > ROUNDING * makers > 0:
                message = f"{name} is allowed {given[index]:g}, and its maker allows {makers:g}"
                yield warning(f"limits.{kind}", message, "lower it; units are SI, with no degrees")


def _shapes(survey: RobotSurvey) -> Iterator[Finding]:
    robot = survey.robot
    for (one, other), depth in overlaps(survey).items():
        fix = f"change it or, if they overlap by design, add [{one}, {other}] to allowed_contacts"
        yield error("home", f"{one} is {1e3 * depth:.0f} mm inside {other}", fix)
    nested = [
        " and ".join(pair)
        for pair, gap in survey.shapes.link_gaps(robot.home).items()
        if gap < NESTED_GAP_M and survey.shapes.rules.are_nested(*pair, gap)
    ]
    if nested:
        yield note("urdf", f"these shapes nest at a joint, and may touch: {list_names(nested)}", "")
    if not len(survey.shapes.geometry.geometryObjects):
        message = "it has no collision shapes, so nothing is kept clear of its links"
        yield warning("urdf", message, "use a description that has them")


def _holding(survey: RobotSurvey) -> Iterator[Finding]:
    """Check that a bolted arm can hold itself up at home."""
    robot = survey.robot
    kinematics = survey.kinematics
    by_effort = any(controller.type == "effort" for controller in robot.controllers.values())
    if robot.profile.floating_base or by_effort:
        return
    q = kinematics.configuration(robot.home)
    needed = np.abs(pin.computeGeneralizedGravity(kinematics.model, kinematics.data, q))
    for name, load, most in zip(
        robot.joints, needed[kinematics.columns], robot.limits.effort, strict=True
    ):
        if load > most:
            message = f"{name} needs {load:.3g} to hold the arm at home, and has {most:.3g}"
            yield error("limits.effort", message, "check it, and the masses in the URDF")
