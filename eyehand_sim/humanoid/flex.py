"""Soles that flex between the feet and the floor, where no encoder sees them."""

import math
from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.linalg import eigh, null_space, polar

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.humanoid import (
    GRAVITY,
    SIDES,
    DampingRatio,
    Feet,
    SwayFrequency,
    rolling_share,
)
from eyehand_core.motors.profile import has_motors
from eyehand_sim.ball import Z
from eyehand_sim.draws import Draws
from eyehand_sim.mujoco_robot import SimulationProfile
from eyehand_sim.servos import Servos

# The springs between a foot and its pad: two hinges and a vertical slide.
FLEX_AXES = {"pitch": (0, 1, 0), "roll": (1, 0, 0), "lift": (0, 0, 1)}
# In pad masses: enough inertia for the flex's dampers to be stepped explicitly.
FLEX_ARMATURE = {"pitch": 2.0, "roll": 1.0, "lift": 150.0}
# Each seed's ringing is drawn from this middle share of the profile's ranges.
DRAWN_RANGE_SHARE = 0.7
# Where the legs' servos are too soft for that frequency, these shares of it are tried in turn.
_FREQUENCY_SHARES = np.linspace(1.0, 0.5, 11)
_TUNING_ITERATIONS = 8
# Beyond this share of their stiffness, the coupling of the two sways upsets the tuning.
_NEGLIGIBLE_COUPLING = 0.005
_FORWARD, _SIDEWAYS = range(2)


@dataclass(frozen=True)
class Flex:
    """A profile's `flex` section: the ranges of the simulated body's free ringing.

    Without it the soles are rigid, and only the servos give way.
    """

    ringing: tuple[SwayFrequency, SwayFrequency] | None = None
    """The lowest and the highest frequency."""
    damping: tuple[DampingRatio, DampingRatio] = (0.08, 0.10)
    """The lowest and the highest damping ratio."""


def add_flex_joints(pad: mujoco.MjsBody, side: str, pad_mass: float) -> None:
    """Put the joints of `FLEX_AXES` between a pad and its foot. `tune_flex` gives them springs."""
    for name, axis in FLEX_AXES.items():
        kind = mujoco.mjtJoint.mjJNT_SLIDE if name == "lift" else mujoco.mjtJoint.mjJNT_HINGE
        armature = pad_mass * FLEX_ARMATURE[name]
        pad.add_joint(name=f"{side}_flex_{name}", type=kind, axis=axis, armature=armature)


def tune_flex(
    model: mujoco.MjModel,
    data: mujoco.MjData,
    servos: Servos,
    random: np.random.Generator,
    prefix: str = "",
    draws: Draws | None = None,
) -> None:
    """Set the soles' springs so that the body, servos and gravity included, rings as stated.

    On legs that are too soft for that, it rings as fast as they allow.
    """
    draws = draws or Draws()
    robot = servos.robot
    flex = robot.section("flex", Flex)
    feet = robot.section("feet", Feet)
    if flex.ringing is None:
        return
    if has_motors(robot):
        raise InputError(f"{robot.path}: flex: a robot with `motors` gives way in those; drop it")
    frequency_share, damping_share = 0.5 + DRAWN_RANGE_SHARE * random.uniform(-0.5, 0.5, 2)
    ringing_hz = draws.value("ringing_hz", float(np.interp(frequency_share, [0, 1], flex.ringing)))
    ratio = np.interp(damping_share, [0, 1], flex.damping)
    joints = np.array(
        [[model.joint(f"{prefix}{side}_flex_{axis}").id for axis in FLEX_AXES] for side in SIDES]
    )
    dofs = model.jnt_dofadr[joints]
    sway = _Sway(model, data, servos, prefix)
    rolling = rolling_share(feet, sway.half_stance)
    # How the total stiffness against each direction of tipping is shared among the flex joints.
    shapes = np.zeros((2, model.nv))
    shapes[_FORWARD, dofs] = 0.5, 0.0, 0.0
    shapes[_SIDEWAYS, dofs] = 0.0, rolling / 2, (1 - rolling) / (2 * sway.half_stance**2)

    # Scale the two totals until the modes have the wanted squared frequencies.
    for reached_hz in (ringing_hz * _FREQUENCY_SHARES).tolist():
        frequency = 2 * math.pi * reached_hz
        wanted = frequency**2 + sway.toppling
        totals = sway.inertia * wanted
        for _ in range(_TUNING_ITERATIONS):
            squares, modes = sway.modes(totals @ shapes)
            totals *= wanted / squares
        if np.allclose(squares, wanted, rtol=0.01):
            break
    else:
        raise InputError(
            f"{robot.path}: flex: the leg servos are too soft for the body to ring at "
            f"{ringing_hz:.2g} Hz, or at half of that; raise simulation.armature"
        )
    if reached_hz < ringing_hz:
        draws.cannot_apply("ringing_hz", f"the leg servos let the body ring at {reached_hz:.2f} Hz")
    missing = 2 * ratio * frequency - modes**2 @ sway.servo_damping
    dampers = np.maximum(missing, 0.0) / np.sum(modes**2 * shapes, axis=1)
    model.jnt_stiffness[joints] = (totals @ shapes)[dofs]
    model.dof_damping[dofs] = (dampers @ shapes)[dofs]
    # Preload the vertical springs, so that they are at zero under the robot's weight.
    lifts = joints[:, list(FLEX_AXES).index("lift")]
    model.qpos_spring[model.jnt_qposadr[lifts]] = -sway.weight / 2 / model.jnt_stiffness[lifts]


class _Sway:
    """Modal analysis of the standing robot with both pads fixed. Pairs are forward, sideways.

    Attributes:
        inertia: The rigid robot's inertia against tipping about the floor, kg m^2.
        toppling: By how much gravity lowers each mode's squared frequency, 1/s^2.
        servo_damping: The servos' damping on each degree of freedom.
    """

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, servos: Servos, prefix: str
    ) -> None:
        mujoco.mj_forward(model, data)
        root = model.body(prefix + servos.robot.root_link).id
        pads = [data.body(f"{prefix}{side}_pad") for side in SIDES]
        origin = (pads[0].xpos + pads[1].xpos) / 2
        self.half_stance = float(np.linalg.norm(pads[0].xpos - origin))
        self.weight = float(model.body_subtreemass[root]) * GRAVITY
        self._mass = np.zeros((model.nv, model.nv))
        for dof, unit in enumerate(np.eye(model.nv)):
            mujoco.mj_mulM(model, data, self._mass[dof], unit)
        fixed = np.zeros((2, 6, model.nv))
        for rows, pad in zip(fixed, pads, strict=True):
            mujoco.mj_jacBody(model, data, rows[:3], rows[3:], pad.id)
        others = np.eye(model.nv)[model.body_rootid[model.dof_bodyid] != root]
        self._free = null_space(np.vstack([*fixed, others]))

        self._tipping = np.zeros((2, model.nv))
        first = model.body_dofadr[root]
        forward, left, _ = pads[0].xmat.reshape(3, 3).T
        for row, axis in zip(self._tipping, (left, forward), strict=True):
            row[first : first + 3] = np.cross(axis, data.xpos[root] - origin)
            row[first + 3 : first + 6] = axis @ data.xmat[root].reshape(3, 3)
        self.inertia = np.sum(self._tipping @ self._mass * self._tipping, axis=1)
        self.toppling = self.weight * (data.subtree_com[root] - origin)[Z] / self.inertia
        self.servo_damping = np.zeros(model.nv)
        self.servo_damping[servos.velocity_slots] = model.actuator_gainprm[servos.actuators, 0]
        drives = servos.robot.section("simulation", SimulationProfile)
        bandwidth_hz = np.zeros(model.nv)
        bandwidth_hz[servos.velocity_slots] = servos.bandwidth_hz
        self._servo_stiffness = self.servo_damping * math.pi * bandwidth_hz / drives.damping_ratio

    def modes(self, springs: Array) -> tuple[Array, Array]:
        """Return the two tipping modes' squared frequencies without gravity, and their shapes.

        A lopsided body mixes the two. They are then separated into a forward and a sideways sway.
        """
        stiffness = self._free.T * (self._servo_stiffness + springs) @ self._free
        squares, shapes = eigh(stiffness, self._free.T @ self._mass @ self._free)
        shapes = self._free @ shapes
        overlaps = self._tipping @ self._mass @ shapes
        pair = np.argsort(np.sum(overlaps**2, axis=0))[-2:]
        unmixing, _ = polar(overlaps[:, pair])
        separated = unmixing * squares[pair] @ unmixing.T
        if abs(separated[_FORWARD, _SIDEWAYS]) > _NEGLIGIBLE_COUPLING * squares[pair].mean():
            return np.diag(separated), unmixing @ shapes[:, pair].T
        nearest = np.argmax(np.abs(overlaps), axis=1)
        return squares[nearest], shapes[:, nearest].T
