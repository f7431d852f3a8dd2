"""How a URDF's links hang together."""

from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from eyehand_core.robot.urdf import attribute


class LinkTree:
    """A *body* is a set of links that fixed joints hold together, named after its top link.

    Attributes:
        joint_above: For each link but the root, the joint whose child it is.
    """

    def __init__(self, robot: Element | str) -> None:
        root = ElementTree.fromstring(robot) if isinstance(robot, str) else robot
        self.joint_above: dict[str, Element] = {}
        self._parents: dict[str, str] = {}
        self._children: dict[str, list[str]] = defaultdict(list)
        self._joints_to: dict[str, tuple[str, ...]] = {}
        for joint in root.findall("joint"):
            parent = attribute(joint, "parent", "link")
            child = attribute(joint, "child", "link")
            self.joint_above[child] = joint
            self._parents[child] = parent
            self._children[parent].append(child)

    def parent(self, link: str) -> str:
        """Return the link from which another hangs."""
        return self._parents[link]

    def children(self, link: str) -> list[str]:
        """Return the links that hang directly from one."""
        return self._children[link]

    def lineage(self, link: str) -> list[str]:
        """Return the links from the root down to this one, both included."""
        links = [link]
        while links[-1] in self._parents:
            links.append(self._parents[links[-1]])
        return links[::-1]

    def subtree(self, link: str) -> list[str]:
        """Return a link and all that hang from it, each after its parent."""
        links = [link]
        for parent in links:
            links += self._children[parent]
        return links

    def moves(self, link: str) -> bool:
        """Tell whether a link can move on its parent."""
        return link in self.joint_above and self.joint_above[link].get("type") != "fixed"

    def body(self, link: str) -> str:
        """Return the top link of the body to which a link belongs."""
        while link in self._parents and not self.moves(link):
            link = self._parents[link]
        return link

    def links_of_body(self, link: str) -> list[str]:
        """Return the links that are fixed to this one, from the top link on."""
        links = [self.body(link)]
        for parent in links:
            links += [child for child in self._children[parent] if not self.moves(child)]
        return links

    def joints_to(self, link: str) -> tuple[str, ...]:
        """Return the moving joints from the root down to a link."""
        if link not in self._joints_to:
            moved = filter(self.moves, self.lineage(link))
            self._joints_to[link] = tuple(self.joint_above[each].attrib["name"] for each in moved)
        return self._joints_to[link]

    def joints_between(self, one: str, other: str) -> int:
        """Return how many moving joints lie on the way from one link to another."""
        return len(set(self.joints_to(one)) ^ set(self.joints_to(other)))

    def child_of(self, joint: str) -> str:
        """Return the link that a joint moves."""
        return next(link for link, above in self.joint_above.items() if above.get("name") == joint)
