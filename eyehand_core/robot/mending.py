"""Mending, in memory, what makers' URDFs get wrong. Each function returns what it has done."""

import math
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.geometry import WORLD
from eyehand_core.robot.tree import LinkTree
from eyehand_core.robot.urdf import INERTIA, attribute, link_names, numbers, root_links

MOUNT = "arm_mount"
# A moving body with less mass than this has none stated.
LEAST_MASS_KG = 1e-6
# What a body without shapes weighs, such as the cross of a universal joint.
TOKEN_MASS_KG = 0.001
# A body with shapes and no mass is taken for a rod of water, this many radii long.
ROD_DENSITY_KG_M3 = 1000.0
ROD_SLENDERNESS = 6.0
SHORTEST_ROD_M = 0.06
# A link with mass and no inertia is taken for a solid ball of this density.
BALL_DENSITY_KG_M3 = 2000.0
# No link's mass lies farther from its centre than this, in the root mean square.
LARGEST_GYRATION_M = 3.0
# Physics libraries want inertias a little inside the set of the possible ones.
LEAST_SPREAD_SHARE = 1e-3


def mend(root: Element, *, floating: bool) -> list[str]:
    """Make a checked URDF fit for dynamics, and return a sentence for each change."""
    mends = _cut_from_world(root) if floating else []
    mends += _drop_empty_shapes(root)
    mends += _give_masses(root)
    for link in root.findall("link"):
        mends += _mend_inertia(link)
    return mends


def _cut_from_world(root: Element) -> list[str]:
    """Remove an empty root that stands for the world, from which a free robot cannot hang."""
    [name] = root_links(root)
    joints = [each for each in root.findall("joint") if attribute(each, "parent", "link") == name]
    if len(joints) != 1 or not (name == WORLD or joints[0].get("type") == "floating"):
        return []
    root.remove(joints[0])
    root.remove(root.findall("link")[link_names(root).index(name)])
    return [f"link {name!r} stands for the world, and is left out"]


def rename_world(root: Element) -> list[str]:
    """Rename a link `world`, for an arm that is to stand elsewhere in the real `world`."""
    if WORLD not in link_names(root):
        return []
    for link in root.findall(f"link[@name='{WORLD}']"):
        link.set("name", MOUNT)
    for end in root.findall(f"joint/*[@link='{WORLD}']"):
        end.set("link", MOUNT)
    return [f"link {WORLD!r} is named {MOUNT!r}, since {WORLD} is the table's frame"]


def _drop_empty_shapes(root: Element) -> list[str]:
    mends = []
    for link in root.findall("link"):
        for part in link.findall("collision") + link.findall("visual"):
            sizes = [
                size
                for shape in part.findall("geometry/*")
                for name in ("size", "radius", "length")
                for size in numbers(shape.get(name, ""))
            ]
            if part.find("geometry/*") is None or min(sizes, default=1.0) <= 0:
                link.remove(part)
                mends.append(
                    f"link {link.get('name')!r}: a {part.tag} shape of no size is left out"
                )
    return mends


def _give_masses(root: Element) -> list[str]:
    """Give a mass to each body that moves and has none."""
    tree = LinkTree(root)
    links = {link.attrib["name"]: link for link in root.findall("link")}
    mends = []
    for name in filter(tree.moves, links):
        body = [links[member] for member in tree.links_of_body(name)]
        if sum(map(_mass, body)) >= LEAST_MASS_KG:
            continue
        has_shapes = any(link.find("*/geometry") is not None for link in body)
        joints = [tree.joint_above[child] for child in tree.children(name)]
        ends = [np.array(numbers(attribute(joint, "origin", "xyz", "0 0 0"))) for joint in joints]
        end = max(ends, key=lambda point: math.hypot(*point), default=np.zeros(3))
        length = max(math.hypot(*end), SHORTEST_ROD_M)
        rod_mass = ROD_DENSITY_KG_M3 * math.pi * length**3 / ROD_SLENDERNESS**2
        mass = rod_mass if has_shapes else TOKEN_MASS_KG
        set_inertial(links[name], mass, end / 2, np.eye(3) * mass * length**2 / 12)
        mends.append(f"link {name!r} moves and has no mass; it is given {mass:.2g} kg")
    return mends


def _mend_inertia(link: Element) -> list[str]:
    """Replace an inertia that no body has by the nearest that one does."""
    mass = _mass(link)
    stated = link.find("inertial")
    if stated is None:
        return []
    if mass == 0:
        link.remove(stated)
        return []
    place = f"link {link.get('name')!r}"
    xx, xy, xz, yy, yz, zz = (float(attribute(stated, "inertia", key, "0")) for key in INERTIA)
    moments, axes = np.linalg.eigh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    if moments.max() > mass * LARGEST_GYRATION_M**2 and mass >= TOKEN_MASS_KG:
        raise InputError(
            f"{place}: an inertia of {moments.max():g} is too much for {mass:g} kg; "
            "a URDF's inertias are in kg m^2"
        )
    # The second moments of the mass along the principal axes. None can be negative.
    spreads = moments.sum() / 2 - moments
    if spreads.min() >= 0 and moments.min() > 1e-12:
        return []
    if moments.max() <= 1e-12:
        radius = (3 * mass / (4 * math.pi * BALL_DENSITY_KG_M3)) ** (1 / 3)
        _set_inertia(stated, np.eye(3) * max(0.4 * mass * radius**2, 1e-11))
        return [f"{place} has no inertia; it is given that of a small ball"]
    spreads = np.maximum(spreads, max(LEAST_SPREAD_SHARE * spreads.max(), 1e-11))
    mended = spreads.sum() - spreads
    _set_inertia(stated, axes * mended @ axes.T)
    change = np.abs(mended - moments).max() / moments.max()
    return [f"{place} has an inertia that no body can have; it is changed by {change:.1%}"]


def set_inertial(link: Element, mass: float, centre: Array, inertia: Array) -> None:
    """State a link's mass, its centre, and its 3 x 3 inertia about that."""
    for stated in link.findall("inertial"):
        link.remove(stated)
    inertial = SubElement(link, "inertial")
    SubElement(inertial, "origin", xyz=" ".join(map(str, centre.tolist())))
    SubElement(inertial, "mass", value=str(mass))
    _set_inertia(inertial, inertia)


def _set_inertia(inertial: Element, inertia: Array) -> None:
    for stated in inertial.findall("inertia"):
        inertial.remove(stated)
    values = inertia[np.triu_indices(3)].tolist()
    SubElement(inertial, "inertia", dict(zip(INERTIA, map(str, values), strict=True)))


def _mass(link: Element) -> float:
    return float(attribute(link, "inertial/mass", "value", "0"))
