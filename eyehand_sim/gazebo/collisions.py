"""MuJoCo's rules of what collides with what, as Gazebo's 16-bit masks."""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import mujoco
import numpy as np

from eyehand_core.arrays import Mask
from eyehand_core.errors import InputError

# For the balls and what they bounce from.
BALL_BIT = 1
# For the soles and their ground.
SOLE_BIT = 2
FIRST_OTHER_BIT = 4
LAST_BIT = 1 << 15


class _Group(NamedTuple):
    """Geoms that collide with the same others."""

    contype: int
    conaffinity: int
    members: Mask

    def meets(self, other: "_Group") -> bool:
        return bool(self.contype & other.conaffinity or self.conaffinity & other.contype)


def collision_masks(model: mujoco.MjModel, bouncing: Iterable[int]) -> list[int]:
    """Return a mask for each geom, such that two share a bit if and only if they collide."""
    masks = np.zeros(model.ngeom, dtype=int)
    masks[list(bouncing)] |= BALL_BIT
    masks[np.append(model.pair_geom1, model.pair_geom2)] |= SOLE_BIT
    bit = FIRST_OTHER_BIT
    for one, other in itertools.combinations_with_replacement(_groups(model), 2):
        if one.meets(other):
            if bit > LAST_BIT:
                raise InputError("the scene has too many disks for Gazebo's 16 collision bits")
            masks[one.members | other.members] |= bit
            bit <<= 1
    return masks.tolist()


def _groups(model: mujoco.MjModel) -> list[_Group]:
    """Return groups whose members may share a bit without colliding any more than they should."""
    kinds = np.column_stack([model.geom_contype, model.geom_conaffinity])
    # Shapes of one model never meet in Gazebo, nor do two that are fixed.
    owners = np.where(model.body_weldid, model.body_rootid, 0)[model.geom_bodyid]
    groups = []
    for contype, conaffinity in np.unique(kinds, axis=0).tolist():
        members = (kinds == (contype, conaffinity)).all(axis=1)
        if contype & conaffinity:
            groups.append(_Group(contype, conaffinity, members))
        else:
            by_owner = [members & (owners == owner) for owner in np.unique(owners[members])]
            groups += [_Group(contype, conaffinity, owned) for owned in by_owner]
    return groups
