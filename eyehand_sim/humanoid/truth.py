"""The true state of a standing robot, in the frame of where it first stood."""

import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.humanoid import GRAVITY, SIDES, Body
from eyehand_core.robot import Robot
from eyehand_sim.humanoid.soles import Stand
from eyehand_sim.physics import Physics

# Below this share of the weight the robot is in the air, and has no ZMP.
AIRBORNE_SHARE = 0.01
NEXT_AXIS = np.array([1, 2, 0])


@dataclass(frozen=True)
class Truth:
    """One tick. Pairs are left and right; `zmp` is NaN while the robot is in the air."""

    wrenches: Array
    """The floor's force and torque on each sole, about its centre, in the frame's axes."""
    sole_positions: Array
    sole_rotations: Array
    zmp: Array
    centre_of_mass: Array
    pelvis_pitch: float
    chest_pitch: float


class Witness:
    """Reads one robot's truth from the simulation."""

    def __init__(self, robot: Robot, physics: Physics, stand: Stand, prefix: str) -> None:
        model = self.model = physics.model
        self.data, self.prefix, self._physics = physics.data, prefix, physics
        body = robot.section("body", Body)
        links = (robot.root_link, robot.link(body.chest), robot.link(body.head))
        self._root, self._chest, head = (model.body(prefix + link).id for link in links)
        self._pads = np.array([model.body(f"{prefix}{side}_pad").id for side in SIDES])
        self.weight = float(model.body_subtreemass[self._root]) * GRAVITY
        self.origin = np.array(stand.position)
        cos, sin = math.cos(stand.yaw), math.sin(stand.yaw)
        self.axes = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        """The frame's axes in the world, as columns."""
        above = self._below(self._chest) & ~self._below(head)
        above &= model.body_weldid != model.body_weldid[self._chest]
        self._arms = above[model.geom_bodyid]
        self._own = self._below(self._root)[model.geom_bodyid]
        self._own[[model.geom(f"{prefix}{side}_pad").id for side in SIDES]] = False
        self._ground = np.zeros(model.ngeom, dtype=bool)
        self._ground[[model.geom(name).id for name in ("floor", stand.ground)]] = True

    def _below(self, ancestor: int) -> Mask:
        """Return which bodies are `ancestor` or hang from it."""
        below = np.arange(self.model.nbody) == ancestor
        for body in range(ancestor + 1, self.model.nbody):
            below[body] = below[self.model.body_parentid[body]]
        return below

    def observe(self) -> Truth:
        """Return the state at the last physics step."""
        data, axes = self.data, self.axes
        self._physics.find_loads()
        centre = (data.subtree_com[self._root] - self.origin) @ axes
        positions = (data.xpos[self._pads] - self.origin) @ axes
        torques, forces = (data.cfrc_ext[self._pads].reshape(2, 2, 3) @ axes).transpose(1, 0, 2)
        wrenches = np.hstack([forces, torques + cross(centre - positions, forces)])
        force = forces[0] + forces[1]
        moment = torques[0] + torques[1] + cross(centre, force)
        load = force[2] if force[2] > AIRBORNE_SHARE * self.weight else math.nan
        return Truth(
            wrenches=wrenches,
            sole_positions=positions,
            sole_rotations=axes.T @ data.xmat[self._pads].reshape(2, 3, 3),
            zmp=np.array([-moment[1], moment[0]]) / load,
            centre_of_mass=centre,
            pelvis_pitch=self._pitch(self._root),
            chest_pitch=self._pitch(self._chest),
        )

    def _pitch(self, body: int) -> float:
        return -math.asin(min(max(self.data.xmat[body, 6], -1.0), 1.0))

    def is_down(self) -> bool:
        """Return whether anything but a sole touches the floor."""
        pairs = self.data.contact.geom
        return bool((self._own[pairs] & self._ground[pairs[:, ::-1]]).any())

    def arm_contact(self) -> str | None:
        """Name the bodies, if an arm or what it holds touches anything but the floor."""
        pairs = self.data.contact.geom
        for pair in pairs[(self._arms[pairs] & ~self._ground[pairs[:, ::-1]]).any(axis=1)]:
            one, other = (self.model.body(self.model.geom_bodyid[geom]).name for geom in pair)
            return f"{one} touches {other}"
        return None


def cross(one: Array, other: Array) -> Array:
    """Do as `np.cross`, in a tenth of its time on short arrays."""
    return (one * other.take(NEXT_AXIS, -1) - one.take(NEXT_AXIS, -1) * other).take(NEXT_AXIS, -1)
