"""Which of a robot's links may touch each other.

The pairs that an SRDF or the profile allows are written into the robot's URDF, in the SRDF's
form, so that a recorded URDF keeps them. URDF parsers pass over that element.
"""

import fnmatch
import itertools
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.robot.tree import LinkTree
from eyehand_core.robot.urdf import link_names

ALLOWED_TAG = "disable_collisions"
# Shapes that are this near at home, with at most so many joints between them, nest by design,
# as the housings of a hip or a wrist do.
NESTED_GAP_M = 0.003
NESTED_JOINTS = 3


def allow_contacts(root: Element, patterns: Iterable[tuple[str, str]]) -> None:
    """Note in a URDF each pair of links that a pair of patterns names."""
    links = link_names(root)
    for pair in patterns:
        matches = [fnmatch.filter(links, pattern) for pattern in pair]
        for pattern, found in zip(pair, matches, strict=True):
            if not found:
                raise InputError(f"allowed_contacts: {unknown_name('link', pattern, links)}")
        for one, other in itertools.product(*matches):
            SubElement(root, ALLOWED_TAG, link1=one, link2=other)


def adopt_srdf(root: Element, srdf: Element) -> None:
    """Note in a URDF the pairs that an SRDF allows. One SRDF often serves several URDFs."""
    links = set(link_names(root))
    stated = [(pair.get("link1", ""), pair.get("link2", "")) for pair in srdf.findall(ALLOWED_TAG)]
    known = [pair for pair in stated if links.issuperset(pair)]
    if stated and not known:
        raise InputError(f"srdf: it is another robot's, with links such as {stated[0][0]!r}")
    for one, other in known:
        SubElement(root, ALLOWED_TAG, link1=one, link2=other)


class ContactRules:
    """Tells a collision between two links of one robot from an overlap that its maker meant."""

    def __init__(self, urdf: str) -> None:
        root = ElementTree.fromstring(urdf)
        self._tree = LinkTree(root)
        self.allowed = {
            frozenset((pair.attrib["link1"], pair.attrib["link2"]))
            for pair in root.findall(ALLOWED_TAG)
        }
        """The pairs that the SRDF or the profile names."""

    def may_touch(self, one: str, other: str) -> bool:
        """Tell whether two links are of one body, are joined directly, or are allowed to."""
        return {one, other} in self.allowed or self._tree.joints_between(one, other) <= 1

    def are_nested(self, one: str, other: str, gap_at_home: float) -> bool:
        """Tell whether two links' shapes overlap by design. An overlap is a negative gap."""
        is_compound_joint = self._tree.joints_between(one, other) <= NESTED_JOINTS
        return is_compound_joint and gap_at_home < NESTED_GAP_M
