"""The model's motors, springs and dampers as joint efforts for DART, which has no rotor inertia.

A rotor of inertia A takes `A a` from its joint's torque, where `a` is the coming step's
acceleration. Off the legs that is solved for, from the last step's acceleration and the mass
matrix; a gripper's rotor becomes mass.

A leg's next acceleration depends on the ground, which only DART knows. So there the rotors are left
out, and the long links get the least extra inertia that keeps the servos stable.
"""

import copy

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_sim.gazebo.sdf import find_soles
from eyehand_sim.world import STEP

# An explicit damper is stable while its coefficient times the step is less than twice the inertia.
STIFFEST = 1.5
MIMIC_LAG = 0.004  # s
SHORTEST_LINK = 0.02  # m
INERTIAS_TRIED = np.geomspace(1e-4, 10.0, 121)  # kg m^2


class Drives:
    """`plant` is the model as DART is to have it. Call `refresh` as the posture changes."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data = model, data
        self.joints = np.flatnonzero(model.jnt_type != mujoco.mjtJoint.mjJNT_FREE)
        self.dofs, self.slots = model.jnt_dofadr[self.joints], model.jnt_qposadr[self.joints]
        self.plant = plant = copy.copy(model)
        plant.dof_armature[:] = 0.0
        plant.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        self._scratch = mujoco.MjData(plant)
        self._driven = model.jnt_dofadr[model.actuator_trnid[:, 0]]
        self._rotors = model.dof_armature.copy()
        self._cushions: list[int] = []
        self._couplings = np.flatnonzero(model.eq_type == mujoco.mjtEq.mjEQ_JOINT).tolist()
        self._weigh_fingers()
        self._steady_legs(find_soles(model))
        self._rotors = self._rotors[self.dofs]
        self._effort = np.zeros(len(self.dofs))
        self.refresh()

    def refresh(self) -> None:
        """Take the mass matrix at the present posture."""
        self._mobility = self._inverse_inertia()
        self._share = np.linalg.inv(np.eye(len(self.dofs)) + self._rotors[:, None] * self._mobility)

    def efforts(self, applied: Array) -> Array:
        """Return each joint's effort for the next step, given other forces on every dof."""
        model, data = self._model, self._data
        force = applied + data.qfrc_spring + data.qfrc_damper
        motor = model.actuator_gainprm[:, 0] * data.ctrl
        motor += model.actuator_biasprm[:, 2] * data.qvel[self._driven]
        lowest, highest = model.actuator_forcerange.T
        force[self._driven] += np.minimum(np.maximum(motor, lowest), highest)
        for dof in self._cushions:
            force[dof] = min(force[dof], 0.0)
        for coupling in self._couplings:
            self._couple(coupling, force)
        unforced = data.qacc[self.dofs] - self._mobility @ self._effort
        self._effort = self._share @ (force[self.dofs] - self._rotors * unforced)
        return self._effort

    def _couple(self, coupling: int, force: Array) -> None:
        """Tie a mimic joint to its leader by a critically damped spring: DART has no gears."""
        model, data = self._model, self._data
        joints = [model.eq_obj1id[coupling], model.eq_obj2id[coupling]]
        offset, multiplier = model.eq_data[coupling, :2]
        dofs, gear = model.jnt_dofadr[joints], np.array([1.0, -multiplier])
        error = gear @ data.qpos[model.jnt_qposadr[joints]] - offset
        wanted = -(error / MIMIC_LAG + 2 * gear @ data.qvel[dofs]) / MIMIC_LAG
        force[dofs] += gear * wanted / (gear**2 @ model.dof_invweight0[dofs])

    def _inverse_inertia(self) -> Array:
        plant, scratch = self.plant, self._scratch
        scratch.qpos = self._data.qpos
        mujoco.mj_fwdPosition(plant, scratch)
        responses = np.zeros((len(self.dofs), plant.nv))
        if len(self.dofs):
            mujoco.mj_solveM(plant, scratch, responses, np.eye(plant.nv)[self.dofs])
        return responses[:, self.dofs]

    def _weigh_fingers(self) -> None:
        """Make a slide's rotor real mass without weight: a light finger that slips would leap."""
        model, soles = self._model, find_soles(self._model)
        for joint in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_SLIDE):
            body, dof = model.jnt_bodyid[joint], model.jnt_dofadr[joint]
            if self._rotors[dof] and body not in soles:
                self.plant.body_mass[body] += self._rotors[dof]
                self.plant.body_gravcomp[body], self._rotors[dof] = 1.0, 0.0
        mujoco.mj_setConst(self.plant, self._scratch)

    def _steady_legs(self, soles: list[int]) -> None:
        model, plant = self._model, self.plant
        damping, shares = np.zeros(model.nv), np.zeros((model.nbody, 1))
        damping[self._driven] = model.actuator_gainprm[:, 0]
        on_leg = np.zeros(model.nv, dtype=bool)
        for sole in soles:
            self._prepare_sole(sole)
            below, body = sole, model.body_weldid[model.body_parentid[sole]]
            while body:
                reach = np.linalg.norm(self._data.xpos[below] - self._data.xpos[body])
                if reach > SHORTEST_LINK or below == sole or not model.body_parentid[body]:
                    shares[body] += 1
                on_leg |= (model.dof_bodyid == body) | (model.dof_bodyid == sole)
                below, body = body, model.body_weldid[model.body_parentid[body]]
        self._rotors[on_leg] = 0.0
        damping = (damping + model.dof_damping) * on_leg
        damping[self._cushions] = 0.0
        root = np.sqrt(STEP * damping[self.dofs])
        own = plant.body_inertia.copy()
        for inertia in INERTIAS_TRIED if soles else ():
            plant.body_inertia = own + inertia * shares
            if np.linalg.eigvalsh(root[:, None] * self._inverse_inertia() * root)[-1] < STIFFEST:
                return
        if soles:
            raise InputError("the leg servos are too stiff for Gazebo; lower simulation.armature")

    def _prepare_sole(self, sole: int) -> None:
        """Make a flexing sole's armature real inertia, and its slide a cushion that only pushes."""
        model, plant = self._model, self.plant
        for joint in np.flatnonzero(model.jnt_bodyid == sole):
            dof = model.jnt_dofadr[joint]
            if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE:
                self._cushions.append(dof)
                plant.jnt_limited[joint] = True
                plant.jnt_range[joint] = model.qpos_spring[model.jnt_qposadr[joint]], 1.0
            else:
                plant.body_inertia[sole] = max(
                    plant.body_inertia[sole].max(), model.dof_armature[dof]
                )
