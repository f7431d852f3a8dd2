"""A robot's joints, limits, controllers and owners, from its URDF and its profile."""

import copy
import dataclasses
import fnmatch
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.paths import find_config, resolve
from eyehand_core.robot import contacts, urdf
from eyehand_core.robot.mending import mend, rename_world
from eyehand_core.robot.profile import SECTIONS, Controller, Profile
from eyehand_core.robot.simple_gripper import add_simple_gripper, with_gripper_sections
from eyehand_core.robot.urdf import Mimic
from eyehand_core.settings import parse, read_yaml

T = TypeVar("T")


@dataclass(frozen=True)
class Limits:
    """One value a joint, in SI units. A continuous joint's position limits are infinite."""

    lower: Array
    upper: Array
    velocity: Array
    acceleration: Array
    effort: Array

    def __getitem__(self, joints: Indices) -> "Limits":
        """Return the limits of some joints."""
        return Limits(*(values[joints] for values in vars(self).values()))


@dataclass(frozen=True)
class Robot:
    """Every array is in the order of `joints`: the URDF's driven joints, in the file's order."""

    path: Path
    profile: Profile
    sections: dict[str, Any]
    urdf: str
    root_link: str
    links: tuple[str, ...]
    joints: tuple[str, ...]
    mimics: dict[str, Mimic]
    limits: Limits
    home: Array
    controllers: dict[str, Controller]
    owners: dict[str, tuple[str, ...]]
    mends: tuple[str, ...] = ()
    """What was wrong with the maker's URDF, and what `urdf` holds in its place."""

    @property
    def name(self) -> str:
        """The profile's file name, without its suffix."""
        return self.path.stem

    def indices(self, joints: Iterable[str]) -> Indices:
        """Return where the named joints stand in `joints`."""
        return np.array([self.joints.index(self.joint(name)) for name in joints], dtype=np.intp)

    def joint(self, name: str) -> str:
        """Return `name`, having checked that there is such a joint."""
        return self._known("joint", name, self.joints)

    def link(self, name: str) -> str:
        """Return `name`, having checked that there is such a link."""
        return self._known("link", name, self.links)

    def owned_by(self, owner: str) -> tuple[str, ...]:
        """Return the joints that a node may command."""
        if owner not in self.owners:
            raise InputError(f"{self.path}: owners: this task needs joints for {owner!r}")
        return self.owners[owner]

    def per_joint(self, patterns: Mapping[str, float], default: float, place: str) -> Array:
        """Spread values given by pattern over the joints."""
        defaults = np.full(len(self.joints), default)
        return _spread(self.joints, patterns, defaults, f"{self.path}: {place}")

    def section(self, name: str, kind: type[T]) -> T:
        """Parse a task's section of the profile. It may be absent if every field has a default."""
        return parse(kind, self.sections.get(name) or {}, f"{self.path}: {name}")

    def _known(self, kind: str, name: str, valid: Sequence[str]) -> str:
        if name not in valid:
            raise InputError(f"{self.path}: {unknown_name(kind, name, valid)}")
        return name


_loaded: ContextVar[dict[Path, Robot] | None] = ContextVar("loaded robots", default=None)


def load_robot(name_or_path: str) -> Robot:
    """Load a shipped robot by name, or a profile by path."""
    path = find_config("robot", name_or_path)
    loaded = _loaded.get()
    if loaded is None:
        return robot_from(read_yaml(path), path)
    if path not in loaded:
        loaded[path] = robot_from(read_yaml(path), path)
    return copy.deepcopy(loaded[path])


@contextmanager
def reading_each_robot_once() -> Iterator[None]:
    """Within the block, `load_robot` copies a robot that it has read: each node asks for one."""
    token = _loaded.set({})
    try:
        yield
    finally:
        _loaded.reset(token)


def robot_from(content: Mapping[str, Any], path: Path) -> Robot:
    """Return the robot of a profile's content, as if that were read from `path`."""
    valid = [field.name for field in dataclasses.fields(Profile)] + list(SECTIONS)
    strays = [name for name in content if name not in valid]
    if strays:
        raise InputError(f"{path}: {unknown_name('setting', strays[0], valid)}")
    sections = {name: content[name] for name in SECTIONS if name in content}
    general = {name: value for name, value in content.items() if name not in SECTIONS}
    profile = parse(Profile, general, path)
    try:
        root = urdf.read_urdf(resolve(profile.urdf, path.parent), profile.xacro_arguments)
        return _assemble(path, profile, sections, root)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _assemble(path: Path, profile: Profile, sections: dict[str, Any], root: Element) -> Robot:
    if profile.simple_gripper:
        add_simple_gripper(root, profile.simple_gripper)
        sections = with_gripper_sections(sections, profile.simple_gripper)
    urdf.add_frames(root, profile.frames)
    _lock(root, profile.locked_joints)
    mends = mend(root, floating=profile.floating_base)
    if "table_tennis" in sections:
        mends += rename_world(root)
    if profile.srdf:
        srdf = urdf.read_xml(resolve(profile.srdf, path.parent), profile.xacro_arguments)
        contacts.adopt_srdf(root, srdf)
    contacts.allow_contacts(root, profile.allowed_contacts)
    driven, mimics = moving_joints(root)
    joints = tuple(driven)
    limits = _limits(driven, profile)
    return Robot(
        path=path,
        profile=profile,
        sections=sections,
        urdf=ElementTree.tostring(root, encoding="unicode"),
        root_link=urdf.root_links(root)[0],
        links=tuple(urdf.link_names(root)),
        joints=joints,
        mimics=mimics,
        limits=limits,
        home=_home(joints, limits, profile.home),
        controllers=_controllers(joints, profile.controllers),
        owners=_partition(joints, profile.owners, "owners"),
        mends=tuple(mends),
    )


def _lock(root: Element, patterns: Iterable[str]) -> None:
    """Fix the joints that the patterns name, and those that mimic a fixed joint."""
    joints = {joint.attrib["name"]: joint for joint in root.findall("joint")}
    moving = [name for name, joint in joints.items() if joint.get("type") != "fixed"]
    for name in _matching(moving, patterns, "locked_joints"):
        joints[name].set("type", "fixed")
    for name in moving:
        if joints[_mimic_of(name, joints).leader].get("type") == "fixed":
            joints[name].set("type", "fixed")
    for joint in root.findall("joint[@type='fixed']"):
        for mimic in joint.findall("mimic"):
            joint.remove(mimic)


def moving_joints(root: Element) -> tuple[dict[str, Element], dict[str, Mimic]]:
    """Return the joints that are driven, and how the others follow those."""
    joints = {joint.attrib["name"]: joint for joint in root.findall("joint")}
    driven = {}
    mimics = {}
    for name, joint in joints.items():
        if joint.get("type") == "floating":
            raise InputError(
                f"joint {name!r} floats: only the root's may, and floating_base must then be true"
            )
        if joint.get("type") == "fixed":
            continue
        if joint.find("mimic") is None:
            driven[name] = joint
        else:
            mimics[name] = _mimic_of(name, joints)
    return driven, mimics


def _mimic_of(name: str, joints: Mapping[str, Element]) -> Mimic:
    """Follow a chain of mimics to its end. A joint that mimics none leads itself."""
    found = Mimic(name, 1.0, 0.0)
    for _ in joints:
        joint = joints[found.leader]
        stated = joint.find("mimic")
        if stated is None or joint.get("type") == "fixed":
            return found
        leader = stated.get("joint", "")
        if leader not in joints:
            raise InputError(f"mimic {found.leader!r}: {unknown_name('joint', leader, joints)}")
        found = Mimic(
            leader,
            multiplier=found.multiplier * float(stated.get("multiplier", 1)),
            offset=found.offset + found.multiplier * float(stated.get("offset", 0)),
        )
    raise InputError(f"mimic {name!r}: the joints that it follows mimic each other in a circle")


def _home(joints: Sequence[str], limits: Limits, given: Mapping[str, float]) -> Array:
    home = _spread(joints, given, np.clip(0.0, limits.lower, limits.upper), "home")
    for name, value, lower, upper in zip(joints, home, limits.lower, limits.upper, strict=True):
        if not lower <= value <= upper:
            raise InputError(
                f"home: {name} is {value:g}, outside {lower:g} to {upper:g} (rad or m)"
            )
    return home


def _controllers(joints: Sequence[str], given: Mapping[str, Controller]) -> dict[str, Controller]:
    """Return the controllers with their patterns expanded, having checked that none is left out."""
    patterns = {name: controller.joints for name, controller in given.items()}
    groups = _partition(joints, patterns, "controllers")
    for joint in joints:
        if not any(joint in group for group in groups.values()):
            raise InputError(
                f"controllers: none drives {joint!r}; add it to one or to locked_joints"
            )
    return {name: Controller(given[name].type, group) for name, group in groups.items()}


def _limits(driven: Mapping[str, Element], profile: Profile) -> Limits:
    def stated(name: str) -> Array:
        texts = [urdf.attribute(joint, "limit", name, "0") for joint in driven.values()]
        return np.array([float(text) for text in texts])

    joints = tuple(driven)
    given = profile.limits
    continuous = [joint.get("type") == "continuous" for joint in driven.values()]
    ranges = np.column_stack([stated("lower"), stated("upper")])
    ranges[continuous] = (-math.inf, math.inf)
    lower, upper = _spread(joints, given.position, ranges, "limits.position").T.copy()
    limits = Limits(
        lower,
        upper,
        _spread(joints, given.velocity, stated("velocity"), "limits.velocity"),
        _spread(joints, given.acceleration, np.zeros(len(joints)), "limits.acceleration"),
        _spread(joints, given.effort, stated("effort"), "limits.effort"),
    )
    spans = {
        "position": upper - lower,
        "velocity": limits.velocity,
        "acceleration": limits.acceleration,
        "effort": limits.effort,
    }
    for kind, span in spans.items():
        if np.any(span <= 0):
            joint = joints[int(np.argmin(span))]
            raise InputError(f"limits.{kind}: joint {joint!r} has no usable {kind} limit")
    return limits


def _matching(joints: Sequence[str], patterns: Iterable[str], place: str) -> tuple[str, ...]:
    """Return the joints that the patterns name, in the patterns' order."""
    matched: list[str] = []
    for pattern in patterns:
        found = fnmatch.filter(joints, pattern)
        if not found:
            raise InputError(f"{place}: {unknown_name('joint', pattern, joints)}")
        matched += found
    return tuple(dict.fromkeys(matched))


def _spread(joints: Sequence[str], patterns: Mapping[str, Any], values: Array, place: str) -> Array:
    """Write each pattern's value into `values`, at the joints that it names."""
    for pattern, value in patterns.items():
        values[[joints.index(name) for name in _matching(joints, [pattern], place)]] = value
    return values


def _partition(
    joints: Sequence[str], groups: Mapping[str, tuple[str, ...]], place: str
) -> dict[str, tuple[str, ...]]:
    """Expand each group's patterns, and refuse a joint that is in two groups."""
    expanded = {name: _matching(joints, group, f"{place}.{name}") for name, group in groups.items()}
    holders: dict[str, str] = {}
    for name, group in expanded.items():
        for joint in group:
            if holders.setdefault(joint, name) != name:
                raise InputError(f"{place}: {joint!r} is in both {holders[joint]} and {name}")
    return expanded
