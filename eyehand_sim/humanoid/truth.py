"""The true state of a standing robot, in the frame of where it first stood."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eyehand_core.arrays import Array, Indices, Mask
from eyehand_core.compiled import in_place, njit
from eyehand_core.humanoid import (
    FORCE_Z,
    GRAVITY,
    LEFT,
    RIGHT,
    SIDES,
    TORQUE_X,
    TORQUE_Y,
    BodyProfile,
)
from eyehand_core.robot import Robot
from eyehand_sim.ball import Z, cross
from eyehand_sim.humanoid.soles import Stand
from eyehand_sim.physics import PhysicsEngine

# Below this share of the weight the robot is in the air, and has no ZMP.
AIRBORNE_SHARE = 0.01


@dataclass(frozen=True)
class Truth:
    """One tick. Pairs are left and right; `zmp` is NaN while the robot is in the air."""

    wrenches: Array
    """The floor's force and torque on each sole, about its centre, in the frame's axes."""
    sole_positions: Array
    sole_rotations: Array
    zmp: Array
    """(x, y) on the floor, m."""
    centre_of_mass: Array
    pelvis_pitch: float
    """Positive when leaning forward, rad; `chest_pitch` likewise."""
    chest_pitch: float
    pelvis_yaw: float = 0.0
    """Positive when turned to the left, rad."""


class TruthReader:
    """Reads one robot's truth from the simulation."""

    def __init__(self, robot: Robot, physics: PhysicsEngine, stand: Stand, prefix: str) -> None:
        model = physics.model
        self.model = model
        self.data = physics.data
        self.prefix = prefix
        self._physics = physics
        body = robot.section("body", BodyProfile)
        links = (robot.root_link, robot.link(body.chest), robot.link(body.head))
        self._root, self._chest, head = (model.body(prefix + link).id for link in links)
        self._pads = np.array([model.body(f"{prefix}{side}_pad").id for side in SIDES])
        self.weight = float(model.body_subtreemass[self._root]) * GRAVITY
        self.origin = np.array(stand.position)
        cos = math.cos(stand.yaw)
        sin = math.sin(stand.yaw)
        self.axes = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        """The frame's axes in the world, as columns."""
        self._heading = complex(cos, sin)
        # Views of MuJoCo's arrays, each of which would cost a call to fetch.
        data = self.data
        self._contacts = data.contact
        self._bodies = data.xpos, data.xmat, data.cfrc_ext
        self._centre_of_mass = data.subtree_com[self._root]
        self._pelvis_forward = data.xmat[self._root, ::3]
        self._chest_forward = data.xmat[self._chest, ::3]
        arm_bodies = self._subtree(self._chest) & ~self._subtree(head)
        arm_bodies &= model.body_weldid != model.body_weldid[self._chest]
        # Masks over the model's geoms.
        self._arms = arm_bodies[model.geom_bodyid]
        self._all_but_soles = self._subtree(self._root)[model.geom_bodyid]
        self._all_but_soles[[model.geom(f"{prefix}{side}_pad").id for side in SIDES]] = False
        self._lower_body = self._all_but_soles & ~self._subtree(self._chest)[model.geom_bodyid]
        self._ground = np.zeros(model.ngeom, dtype=bool)
        self._ground[[model.geom(name).id for name in ("floor", stand.ground)]] = True
        self._not_ground = ~self._ground

    def _subtree(self, ancestor: int) -> Mask:
        """Return which bodies are `ancestor` or hang from it."""
        below = np.arange(self.model.nbody) == ancestor
        for body in range(ancestor + 1, self.model.nbody):
            below[body] = below[self.model.body_parentid[body]]
        return below

    def observe(self) -> Truth:
        """Return the state at the last physics step."""
        self._physics.find_loads()
        positions = np.zeros((2, 3))
        rotations = np.zeros((2, 3, 3))
        wrenches = np.zeros((2, 6))
        centre = np.zeros(3)
        frame = self._pads, self._centre_of_mass, self.origin, self.axes
        _soles(*self._bodies, *frame, positions, rotations, wrenches, centre)
        x, y, z = self._pelvis_forward.tolist()
        return Truth(
            wrenches=wrenches,
            sole_positions=positions,
            sole_rotations=rotations,
            zmp=_zmp(positions, wrenches, AIRBORNE_SHARE * self.weight),
            centre_of_mass=centre,
            pelvis_pitch=_pitch(z),
            chest_pitch=_pitch(self._chest_forward.item(Z)),
            pelvis_yaw=cmath.phase(complex(x, y) / self._heading),
        )

    def is_down(self) -> bool:
        """Return whether anything but a sole touches the floor."""
        return _first_between(self._contacts.geom, self._all_but_soles, self._ground) >= 0

    def arm_contact(self) -> str | None:
        """Name the bodies, if an arm or what it holds touches anything but the floor."""
        return self._contact_of(self._arms)

    def leg_contact(self) -> str | None:
        """Name the bodies, if a leg or the pelvis touches anything but the floor."""
        return self._contact_of(self._lower_body)

    def _contact_of(self, geoms: Mask) -> str | None:
        pairs = self._contacts.geom
        first = _first_between(pairs, geoms, self._not_ground)
        if first < 0:
            return None
        one, other = (self.model.body(self.model.geom_bodyid[geom]).name for geom in pairs[first])
        return f"{one} touches {other}"


def _pitch(forward_axis_z: float) -> float:
    return -math.asin(min(max(forward_axis_z, -1.0), 1.0))


@in_place("(i4[:, :], b1[:], b1[:])")
def _first_between(pairs: NDArray[np.int32], these: Mask, those: Mask) -> int:
    """Return the first pair of geoms with one among `these` and the other among `those`, or -1."""
    for index, (one, other) in enumerate(pairs):
        if (these[one] and those[other]) or (these[other] and those[one]):
            return index
    return -1


@njit(cache=True)
def _soles(
    xpos: Array,
    xmat: Array,
    loads: Array,
    pads: Indices,
    com: Array,
    origin: Array,
    axes: Array,
    positions: Array,
    rotations: Array,
    wrenches: Array,
    centre: Array,
) -> None:
    """Add to the last four the soles' poses and wrenches, and `com`, in `origin`, `axes`.

    MuJoCo's `loads` are a torque about the centre of mass, `com`, and then a force.
    """
    for i, k in np.ndindex(3, 3):
        centre[i] += (com[k] - origin[k]) * axes[k, i]
    lever = np.empty(3)
    for foot, pad in enumerate(pads):
        for i in range(3):
            for k in range(3):
                positions[foot, i] += (xpos[pad, k] - origin[k]) * axes[k, i]
                wrenches[foot, i] += loads[pad, 3 + k] * axes[k, i]
                wrenches[foot, 3 + i] += loads[pad, k] * axes[k, i]
                for j in range(3):
                    rotations[foot, i, j] += axes[k, i] * xmat[pad, 3 * k + j]
            lever[i] = centre[i] - positions[foot, i]
        for i, moment in enumerate(cross(lever, wrenches[foot])):
            wrenches[foot, 3 + i] += moment


@njit(cache=True)
def _zmp(positions: Array, wrenches: Array, least_load: float) -> Array:
    """Return the ZMP (x, y) of the soles' wrenches; NaN unless they bear over `least_load`."""
    load = wrenches[LEFT, FORCE_Z] + wrenches[RIGHT, FORCE_Z]
    if not load > least_load:
        return np.full(2, math.nan)
    zmp = np.zeros(2)
    for foot in (LEFT, RIGHT):
        moment = cross(positions[foot], wrenches[foot])
        zmp[0] -= (moment[1] + wrenches[foot, TORQUE_Y]) / load
        zmp[1] += (moment[0] + wrenches[foot, TORQUE_X]) / load
    return zmp
