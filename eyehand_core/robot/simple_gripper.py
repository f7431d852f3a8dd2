"""A parallel gripper of three boxes, which a profile bolts to an arm that has none."""

from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.robot import urdf
from eyehand_core.robot.mending import set_inertial
from eyehand_core.robot.profile import ExtraFrame, SimpleGripper

PALM = "simple_gripper"
FINGER_JOINT = "simple_gripper_finger"
TOOL = "simple_gripper_tool"
MARKER = "simple_gripper_marker"

PALM_THICKNESS_M = 0.05
PALM_LENGTH_M = 0.075
# By how much the palm is wider than the stroke.
PALM_OVERHANG_M = 0.036
FINGER_WIDTH_M = 0.02
FINGER_THICKNESS_M = 0.008
FINGER_MASS_SHARE = 0.06
# How far the fingertips reach past the tool point.
FINGER_REACH_M = 0.004
MARKER_STANDOFF_M = 0.001
PALM_COLOUR = "0.25 0.26 0.28 1"
FINGER_COLOUR = "0.72 0.73 0.75 1"


def add_simple_gripper(root: Element, gripper: SimpleGripper) -> None:
    """Append the palm, the fingers, and the frames of the tool point and the marker."""
    links = urdf.link_names(root)
    if PALM in links:  # as in a bag's URDF
        return
    if gripper.parent not in links:
        raise InputError(f"simple_gripper.parent: {unknown_name('link', gripper.parent, links)}")
    tool_z = PALM_LENGTH_M + gripper.finger_length - FINGER_REACH_M
    marker_x = -PALM_THICKNESS_M / 2 - MARKER_STANDOFF_M
    frames = {
        PALM: ExtraFrame(gripper.parent, gripper.xyz, gripper.rpy),
        TOOL: ExtraFrame(PALM, (0.0, 0.0, tool_z)),
        MARKER: ExtraFrame(PALM, (marker_x, 0.0, PALM_LENGTH_M / 2), (0.0, -np.pi / 2, 0.0)),
    }
    urdf.add_frames(root, frames)
    palm = root.findall("link")[len(links)]
    size = PALM_THICKNESS_M, gripper.stroke + PALM_OVERHANG_M, PALM_LENGTH_M
    _fill_with_box(palm, size, 0.0, (1 - 2 * FINGER_MASS_SHARE) * gripper.mass, PALM_COLOUR)
    _add_finger(root, gripper, FINGER_JOINT, 1)
    follower = _add_finger(root, gripper, f"{FINGER_JOINT}_2", -1)
    SubElement(follower, "mimic", joint=FINGER_JOINT)


def with_gripper_sections(sections: dict[str, Any], gripper: SimpleGripper) -> dict[str, Any]:
    """Return a profile's sections, with what they leave unsaid about the simple gripper."""
    implied: dict[str, dict[str, Any]] = {
        "arm": {"tool": TOOL, "marker": MARKER},
        "gripper": {
            "joint": FINGER_JOINT,
            "closed": 0.0,
            "open": gripper.stroke / 2,
            "stroke": gripper.stroke,
            "finger_width": FINGER_WIDTH_M,
            "finger_reach": FINGER_REACH_M,
        },
    }
    completed = dict(sections)
    for name, values in implied.items():
        given = sections.get(name) or {}
        completed[name] = values | given if isinstance(given, dict) else given
    return completed


def _add_finger(root: Element, gripper: SimpleGripper, name: str, side: int) -> Element:
    """Add a finger that opens along the palm's y axis times `side`, and return its joint."""
    link = SubElement(root, "link", name=f"{name}_link")
    size = FINGER_WIDTH_M, FINGER_THICKNESS_M, gripper.finger_length
    mass = FINGER_MASS_SHARE * gripper.mass
    _fill_with_box(link, size, side * FINGER_THICKNESS_M / 2, mass, FINGER_COLOUR)
    joint = SubElement(root, "joint", name=name, type="prismatic")
    SubElement(joint, "parent", link=PALM)
    SubElement(joint, "child", link=f"{name}_link")
    SubElement(joint, "origin", xyz=f"0 0 {PALM_LENGTH_M}")
    SubElement(joint, "axis", xyz=f"0 {side} 0")
    limits = {"upper": gripper.stroke / 2, "velocity": gripper.speed / 2, "effort": gripper.force}
    SubElement(joint, "limit", {key: str(value) for key, value in limits.items()}, lower="0")
    return joint


def _fill_with_box(
    link: Element, size: tuple[float, float, float], y: float, mass: float, colour: str
) -> None:
    """Make a link a solid box that stands on its plane z = 0."""
    centre = np.array([0.0, y, size[2] / 2])
    squares = np.square(size)
    set_inertial(link, mass, centre, np.diag(mass * (squares.sum() - squares) / 12))
    for tag in ("collision", "visual"):
        part = SubElement(link, tag)
        SubElement(part, "origin", xyz=" ".join(map(str, centre.tolist())))
        SubElement(SubElement(part, "geometry"), "box", size=" ".join(map(str, size)))
    material = SubElement(part, "material", name=f"{link.get('name')}_paint")
    SubElement(material, "color", rgba=colour)
