"""The model's motors, springs and dampers as joint efforts for DART, which has no rotor inertia.

A rotor of inertia A takes `A a` from its joint's torque, where `a` is the coming step's
acceleration. Off the legs that is solved for, from the last step's acceleration and the mass
matrix; a gripper's rotor becomes mass.

A leg's next acceleration depends on the ground, which only DART knows. So there the rotors are left
out, and the long links get the least extra inertia that keeps the servos stable.
"""

import copy
from collections.abc import Iterator

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_sim.gazebo.sdf import find_soles
from eyehand_sim.world import STEP, WORLD_BODY

# An explicit damper is stable while its coefficient times the step is less than twice the inertia.
STIFFEST = 1.5
# The time constant of the spring that ties a mimic joint to its leader.
MIMIC_LAG_S = 0.004
# A shorter link only joins the axes of a hip or an ankle, and gets no extra inertia.
SHORTEST_LINK_M = 0.02
INERTIAS_TRIED_KG_M2 = np.geomspace(1e-4, 10.0, 121)
# A sole's cushion has no upper limit that it could reach.
CUSHION_TRAVEL_M = 1.0
# The columns of MuJoCo's `actuator_gainprm` and `actuator_biasprm` that a servo uses.
CONTROL_GAIN = 0
VELOCITY_BIAS = 2


class Drives:
    """`plant` is the model as DART is to have it. Call `refresh` as the posture changes."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model = model
        self._data = data
        self.joints = np.flatnonzero(model.jnt_type != mujoco.mjtJoint.mjJNT_FREE)
        self.dofs = model.jnt_dofadr[self.joints]
        """Where each joint stands in `qvel`."""
        self.slots = model.jnt_qposadr[self.joints]
        """Where each joint stands in `qpos`."""
        self.plant = copy.copy(model)
        self.plant.dof_armature[:] = 0.0
        self.plant.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        self._scratch = mujoco.MjData(self.plant)
        self._driven = model.jnt_dofadr[model.actuator_trnid[:, 0]]
        self._rotors = model.dof_armature.copy()
        self._cushions: list[int] = []
        self._couplings = np.flatnonzero(model.eq_type == mujoco.mjtEq.mjEQ_JOINT).tolist()
        soles = find_soles(model)
        self._weigh_fingers(soles)
        if soles:
            self._steady_legs(soles)
        self._rotors = self._rotors[self.dofs]
        self._effort = np.zeros(len(self.dofs))
        self.refresh()

    def refresh(self) -> None:
        """Take the mass matrix at the present posture."""
        self._mobility = self._inverse_inertia()
        self._share = np.linalg.inv(np.eye(len(self.dofs)) + self._rotors[:, None] * self._mobility)

    def efforts(self, applied: Array) -> Array:
        """Return each joint's effort for the next step, given other forces on every dof."""
        model = self._model
        data = self._data
        force = applied + data.qfrc_spring + data.qfrc_damper
        motor = model.actuator_gainprm[:, CONTROL_GAIN] * data.ctrl
        motor += model.actuator_biasprm[:, VELOCITY_BIAS] * data.qvel[self._driven]
        lowest, highest = model.actuator_forcerange.T
        force[self._driven] += np.minimum(np.maximum(motor, lowest), highest)
        for dof in self._cushions:
            force[dof] = min(force[dof], 0.0)
        for coupling in self._couplings:
            self._couple(coupling, force)
        # The last step's acceleration, without the part that its efforts caused.
        unforced = data.qacc[self.dofs] - self._mobility @ self._effort
        self._effort = self._share @ (force[self.dofs] - self._rotors * unforced)
        return self._effort

    def _couple(self, coupling: int, force: Array) -> None:
        """Tie a mimic joint to its leader by a critically damped spring: DART has no gears."""
        model = self._model
        data = self._data
        joints = [model.eq_obj1id[coupling], model.eq_obj2id[coupling]]
        offset, multiplier = model.eq_data[coupling, :2]
        dofs = model.jnt_dofadr[joints]
        gear = np.array([1.0, -multiplier])
        error = gear @ data.qpos[model.jnt_qposadr[joints]] - offset
        wanted = -(error / MIMIC_LAG_S + 2 * gear @ data.qvel[dofs]) / MIMIC_LAG_S
        force[dofs] += gear * wanted / (gear**2 @ model.dof_invweight0[dofs])

    def _inverse_inertia(self) -> Array:
        plant = self.plant
        scratch = self._scratch
        scratch.qpos = self._data.qpos
        mujoco.mj_fwdPosition(plant, scratch)
        responses = np.zeros((len(self.dofs), plant.nv))
        if len(self.dofs):
            mujoco.mj_solveM(plant, scratch, responses, np.eye(plant.nv)[self.dofs])
        return responses[:, self.dofs]

    def _weigh_fingers(self, soles: list[int]) -> None:
        """Make a slide's rotor real mass without weight: a light finger that slips would leap."""
        model = self._model
        for joint in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE):
            body = model.jnt_bodyid[joint]
            dof = model.jnt_dofadr[joint]
            if self._rotors[dof] and body not in soles:
                self.plant.body_mass[body] += self._rotors[dof]
                self.plant.body_gravcomp[body] = 1.0
                self._rotors[dof] = 0.0
        mujoco.mj_setConst(self.plant, self._scratch)

    def _steady_legs(self, soles: list[int]) -> None:
        """Drop the legs' rotors, and add the least inertia at which their dampers are stable."""
        model = self._model
        shares = np.zeros((model.nbody, 1))
        on_leg = np.zeros(model.nv, dtype=bool)
        for sole in soles:
            self._prepare_sole(sole)
            on_leg |= model.dof_bodyid == sole
            for body, is_long in self._links_above(sole):
                shares[body] += is_long
                on_leg |= model.dof_bodyid == body
        self._rotors[on_leg] = 0.0
        damping = np.zeros(model.nv)
        damping[self._driven] = model.actuator_gainprm[:, CONTROL_GAIN]
        damping = (damping + model.dof_damping) * on_leg
        damping[self._cushions] = 0.0
        scale = np.sqrt(STEP * damping[self.dofs])
        own_inertia = self.plant.body_inertia.copy()
        for inertia in INERTIAS_TRIED_KG_M2:
            self.plant.body_inertia = own_inertia + inertia * shares
            if (
                np.linalg.eigvalsh(scale[:, None] * self._inverse_inertia() * scale).max()
                < STIFFEST
            ):
                return
        raise InputError("the leg servos are too stiff for Gazebo; lower simulation.armature")

    def _links_above(self, sole: int) -> Iterator[tuple[int, bool]]:
        """Yield each body from the foot up to the root, and whether it is to get extra inertia."""
        model = self._model
        below = sole
        body = model.body_weldid[model.body_parentid[sole]]
        while body != WORLD_BODY:
            length = np.linalg.norm(self._data.xpos[below] - self._data.xpos[body])
            is_foot = below == sole
            is_root = model.body_parentid[body] == WORLD_BODY
            yield body, bool(length > SHORTEST_LINK_M or is_foot or is_root)
            below = body
            body = model.body_weldid[model.body_parentid[body]]

    def _prepare_sole(self, sole: int) -> None:
        """Make a flexing sole's armature real inertia, and its slide a cushion that only pushes."""
        model = self._model
        plant = self.plant
        for joint in np.flatnonzero(model.jnt_bodyid == sole):
            dof = model.jnt_dofadr[joint]
            if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE:
                self._cushions.append(dof)
                plant.jnt_limited[joint] = True
                unloaded = model.qpos_spring[model.jnt_qposadr[joint]]
                plant.jnt_range[joint] = (unloaded, CUSHION_TRAVEL_M)
            else:
                plant.body_inertia[sole] = max(
                    plant.body_inertia[sole].max(), model.dof_armature[dof]
                )
