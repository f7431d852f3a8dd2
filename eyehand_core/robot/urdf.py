"""Reading a URDF or xacro file, and finding its faults before a physics library trips on them."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement
from xml.parsers.expat import ExpatError

import xacro

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.files import MEGABYTE, open_text
from eyehand_core.paths import find_package, resolve
from eyehand_core.robot.profile import ExtraFrame
from eyehand_core.robot.xacro_private import finding_packages_by

LARGEST_FILE = 20 * MEGABYTE
LONGEST_LINK_M = 20.0
JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed")
# How xacro words a `$(arg ...)` that has no value, and an error of ours that it passes on.
MISSING_ARGUMENT = re.compile(r"Undefined substitution argument (\S+)")
MISSING_PACKAGE = re.compile(r"the package '[^']+' is not installed.*? that holds it")
DECLARED_ARGUMENT = re.compile(r"""<xacro:arg\s+name=["']([^"']+)""")
READS_ENVIRONMENT = re.compile(rb"\$\(\s*(opt)?env\b")
INERTIA = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
# For each element, how many numbers each attribute holds, and whether it must be there.
NUMBERS = {
    "origin": ({"xyz": 3, "rpy": 3}, False),
    "axis": ({"xyz": 3}, False),
    "limit": ({"lower": 1, "upper": 1, "effort": 1, "velocity": 1}, False),
    "mimic": ({"multiplier": 1, "offset": 1}, False),
    "mass": ({"value": 1}, True),
    "inertia": (dict.fromkeys(INERTIA, 1), True),
    "box": ({"size": 3}, True),
    "sphere": ({"radius": 1}, True),
    "cylinder": ({"radius": 1, "length": 1}, True),
}
# Every node of a process loads the robot. For each set of inputs: the files read, and the result.
_expansions: dict[str, tuple[dict[Path, bytes], str]] = {}


@dataclass(frozen=True)
class Mimic:
    """A joint that stands at `multiplier * leader + offset`."""

    leader: str
    multiplier: float
    offset: float

    def position(self, leader_position: float) -> float:
        """Return where the joint stands when its leader is at `leader_position`."""
        return self.multiplier * leader_position + self.offset


def read_urdf(path: Path, xacro_arguments: Mapping[str, object] | None = None) -> Element:
    """Return the checked `robot` element, with macros expanded and meshes as `file://` paths."""
    root = read_xml(path, xacro_arguments or {})
    if xacro_arguments and not _is_xacro(path):
        raise InputError(f"xacro_arguments: {path} is a plain URDF, which takes none")
    try:
        _check_robot(root)
        for mesh in root.findall("link/*/geometry/mesh"):
            mesh.set("filename", f"file://{resolve(mesh.get('filename', ''), path.parent)}")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return root


def read_xml(path: Path, xacro_arguments: Mapping[str, object]) -> Element:
    """Return the top element of a URDF or an SRDF, with any macros expanded."""
    try:
        root = ElementTree.fromstring(_text(path))
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: not XML: {error}") from None
    if not _is_xacro(path):
        return root
    # xacro reads the top element's name before it has met the defaults, as in UR's description.
    defaults = {
        argument.attrib["name"]: argument.attrib["default"]
        for argument in root.findall("{*}arg[@name][@default]")
        if f"$(arg {argument.attrib['name']})" in root.get("name", "")
    }
    return _expand_xacro(path, defaults | dict(xacro_arguments))


def _text(path: Path) -> str:
    with open_text(path, LARGEST_FILE) as file:
        return file.read()


def _is_xacro(path: Path) -> bool:
    return "xmlns:xacro" in _text(path)


def _expand_xacro(path: Path, arguments: Mapping[str, object]) -> Element:
    # xacro reads `true` and `false` only in lower case.
    words = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in arguments.items()
    }
    try:
        return ElementTree.fromstring(_expansion(path, words))
    except (xacro.XacroException, ExpatError, RecursionError) as error:
        problem = " ".join(str(error).split())
    if package := MISSING_PACKAGE.search(problem):
        problem = package[0]
    elif argument := MISSING_ARGUMENT.search(problem):
        problem = f"it needs the argument {argument[1]!r}; give that in xacro_arguments"
    elif declared := DECLARED_ARGUMENT.findall(_text(path)):
        problem += f". Check xacro_arguments; this file takes {', '.join(declared)}"
    raise InputError(f"{path}: {problem}")


def _expansion(path: Path, arguments: dict[str, str]) -> str:
    """Expand a xacro file, which is slow, unless all that went into the last one is the same."""
    inputs = repr((path.absolute(), arguments, os.environ.get("AMENT_PREFIX_PATH")))
    files, text = _expansions.get(inputs, ({}, ""))
    is_current = all(file.is_file() and file.read_bytes() == was for file, was in files.items())
    if not (text and is_current):
        xacro.all_includes.clear()
        with finding_packages_by(lambda package: str(find_package(package, path.parent))):
            text = xacro.process_file(str(path), mappings=dict(arguments)).toxml()
        read = [path, *map(Path, xacro.all_includes)]
        files = {file: file.read_bytes() for file in read}
        if not any(map(READS_ENVIRONMENT.search, files.values())):
            _expansions[inputs] = files, text
    return text


def add_frames(root: Element, frames: Mapping[str, ExtraFrame]) -> None:
    """Append a fixed, massless link for each frame."""
    for name, frame in frames.items():
        links = link_names(root)
        if frame.parent not in links:
            raise InputError(f"frames.{name}: {unknown_name('link', frame.parent, links)}")
        if name in links:
            raise InputError(f"frames.{name}: the URDF has a link of that name already")
        SubElement(root, "link", name=name)
        joint = SubElement(root, "joint", name=f"{name}_mount", type="fixed")
        SubElement(joint, "parent", link=frame.parent)
        SubElement(joint, "child", link=name)
        xyz = " ".join(map(str, frame.xyz))
        rpy = " ".join(map(str, frame.rpy))
        SubElement(joint, "origin", xyz=xyz, rpy=rpy)


def link_names(root: Element) -> list[str]:
    """Return the links, in the file's order."""
    return [link.get("name", "") for link in root.findall("link")]


def root_links(root: Element) -> list[str]:
    """Return the links that are no joint's child; a valid robot has one."""
    children = {attribute(joint, "child", "link") for joint in root.findall("joint")}
    return [link for link in link_names(root) if link not in children]


def attribute(element: Element, child: str, name: str, default: str = "") -> str:
    """Return an attribute of a child element, or the default if either is absent."""
    found = element.find(child)
    return default if found is None else found.get(name, default)


def numbers(text: str) -> tuple[float, ...]:
    """Return the numbers of an attribute, or none if it holds anything else."""
    try:
        return tuple(map(float, text.split()))
    except ValueError:
        return ()


def _check_robot(root: Element) -> None:
    if root.tag != "robot":
        raise InputError(f"the top element is <{root.tag}>, not <robot>")
    seen = set()
    for part in root.findall("link") + root.findall("joint"):
        place = f"{part.tag} {part.get('name', '')!r}"
        if place in seen or not part.get("name") or not part.attrib["name"].isprintable():
            raise InputError(f"{place}: each {part.tag} needs a name of its own")
        seen.add(place)
        for element in part.iter():
            _check_numbers(place, element)
        if float(attribute(part, "inertial/mass", "value", "0")) < 0:
            raise InputError(f"{place}: the mass is negative")
    _check_tree(root)


def _check_tree(root: Element) -> None:
    parents: dict[str, str] = {}
    links = dict.fromkeys(link_names(root))
    for joint in root.findall("joint"):
        _check_joint(joint, links)
        child = attribute(joint, "child", "link")
        if child in parents:
            raise InputError(f"link {child!r} is the child of two joints")
        parents[child] = attribute(joint, "parent", "link")
    roots = root_links(root)
    if len(roots) != 1:
        raise InputError(f"expected one root link, found {len(roots)}: {', '.join(roots[:5])}")
    _check_no_loop(parents, roots[0])


def _check_no_loop(parents: Mapping[str, str], root_link: str) -> None:
    """Follow each link's parents up to a link that is known to hang from the root."""
    rooted = {root_link}
    for link in parents:
        chain = set()
        ancestor = link
        while ancestor not in rooted:
            if ancestor in chain:
                raise InputError(f"link {ancestor!r} is its own ancestor")
            chain.add(ancestor)
            ancestor = parents[ancestor]
        rooted.update(chain)


def _check_joint(joint: Element, links: Mapping[str, None]) -> None:
    place = f"joint {joint.get('name')!r}"
    if joint.get("type") not in (*JOINT_TYPES, "floating"):
        raise InputError(f"{place}: {unknown_name('type', joint.get('type'), JOINT_TYPES)}")
    for end in ("parent", "child"):
        link = attribute(joint, end, "link")
        if link not in links:
            raise InputError(f"{place}: {unknown_name(f'{end} link', link, links)}")
    limited = attribute(joint, "limit", "effort") and attribute(joint, "limit", "velocity")
    if joint.get("type") in {"revolute", "prismatic"} and not limited:
        raise InputError(f"{place}: needs a <limit> with effort and velocity")
    offset = math.hypot(*numbers(attribute(joint, "origin", "xyz")))
    if offset > LONGEST_LINK_M:
        raise InputError(
            f"{place}: its origin is {offset:.0f} m away; a URDF's lengths are in metres"
        )
    axis = numbers(attribute(joint, "axis", "xyz", "1 0 0"))
    if joint.get("type") not in {"fixed", "floating"} and not any(axis):
        raise InputError(f"{place}: its axis has no direction")


def _check_numbers(place: str, element: Element) -> None:
    counts, required = NUMBERS.get(element.tag, ({}, False))
    for name, count in counts.items():
        text = element.get(name)
        if text is None and not required:
            continue
        values = numbers(text or "")
        if len(values) != count or not all(map(math.isfinite, values)):
            wanted = "a number" if count == 1 else f"{count} numbers"
            raise InputError(f"{place}: <{element.tag}> {name} is {text!r}, not {wanted}")
