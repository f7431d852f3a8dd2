"""A plant's steps, taken by DART in Gazebo. MuJoCo only works out poses and what touches what."""

from typing import Any

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import Air, TrueSurface
from eyehand_sim.gazebo import sdf
from eyehand_sim.gazebo.ball import GazeboBall
from eyehand_sim.gazebo.drives import Drives
from eyehand_sim.gazebo.process import GazeboProcess
from eyehand_sim.physics import PhysicsEngine
from eyehand_sim.servos import STEPS_PER_TICK
from eyehand_sim.world import STEP

# DART knows a contact only once the shapes overlap, so free bodies start this much lower, in m.
SINK = 5e-6


class GazeboPhysics(PhysicsEngine):
    """Whatever a plant writes into `qpos` or a mocap body's pose is set in Gazebo too."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        super().__init__(model, data)
        self.process = GazeboProcess()
        self.bounces = sdf.Bounces()
        self._balls: list[GazeboBall] = []
        self._soles: list[int] = []
        self._ground = np.zeros((0, 2, 3))
        self._steps = -1

    def add_ball(self, body: int, air: Air, surface: TrueSurface) -> GazeboBall:
        """Make a mocap body of one sphere a ball, before `start`."""
        self.bounces.balls.append(body)
        self.bounces.surfaces[int(self.model.body_geomadr[body])] = surface
        self._balls.append(GazeboBall(body, air))
        return self._balls[-1]

    def start(self) -> None:
        if self._steps >= 0:
            return
        model, data = self.model, self.data
        free = np.flatnonzero(model.jnt_type == sdf.FREE)
        self._free = list(zip(model.jnt_qposadr[free], model.jnt_dofadr[free], strict=True))
        data.qpos[model.jnt_qposadr[free] + 2] -= SINK
        data.qacc[:] = 0.0
        mujoco.mj_kinematics(model, data)
        self._drives = Drives(model, data)
        scene = sdf.SdfWriter(self._drives.plant, self.process.folder, self.bounces)
        self._soles, self._ground = scene.soles, np.zeros((len(scene.soles), 2, 3))
        world = sdf.new_world(*["forcetorque"] * bool(scene.soles))
        for root in np.unique(model.body_rootid).tolist():
            scene.add_physical(world, root)
        mocaps = np.flatnonzero(model.body_mocapid >= 0)
        props = [body for body in mocaps.tolist() if body not in self.bounces.balls]
        self._props = model.body_mocapid[props]
        moved = [*model.jnt_bodyid[free], *self.bounces.balls, *props]
        roots = model.body_rootid[model.jnt_bodyid]
        joints = self._drives.joints.tolist()
        self.process.start(
            world,
            models=[scene.name(body) for body in moved],
            joints=[(scene.name(roots[j]), sdf.joint_name(model, j)) for j in joints],
            sensors=[("wrench", f"/{scene.name(sole)}") for sole in scene.soles],
        )
        self._qpos, self._prop_poses = np.full(model.nq, np.nan), np.full((len(props), 7), np.nan)
        self._steps = 0

    def step(self) -> None:
        self.start()
        model, data = self.model, self.data
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_fwdVelocity(model, data)
        if self._steps % STEPS_PER_TICK == 0:
            self._drives.refresh()
        self._steps += 1
        applied = self._applied_forces()
        wrenches, (resets, placements) = self._root_wrenches(applied), self._changes()
        watched = list(range(len(self._free)))
        for index, ball in enumerate(self._balls, len(self._free)):
            placement, wrenches[index] = ball.begin_step()
            if placement:
                placements[index] = placement
            if ball.flying:
                watched.append(index)
        values, ground = self.process.step(
            efforts=self._drives.efforts(applied).tolist(),
            wrenches=wrenches,
            resets=resets,
            placements=placements,
            watched=watched,
            sensing=self._steps % STEPS_PER_TICK == 0,
        )
        self._take_state(np.array(values))
        if ground:
            self._ground = np.reshape(ground, (-1, 2, 3))

    def find_loads(self) -> None:
        """Give MuJoCo's Newton-Euler pass the accelerations and ground forces that DART found."""
        data, applied = self.data, self.data.xfrc_applied.copy()
        for sole, local in zip(self._soles, self._ground, strict=True):
            force, torque = local @ data.xmat[sole].reshape(3, 3).T
            lever = data.xpos[sole] - data.xipos[sole]
            data.xfrc_applied[sole] = [*force, *(torque + np.cross(lever, force))]
        data.efc_force[:] = 0.0
        super().find_loads()
        data.xfrc_applied = applied

    def close(self) -> None:
        self.process.close()

    def _applied_forces(self) -> Array:
        model, data = self.model, self.data
        forces = data.qfrc_applied.copy()
        if data.xfrc_applied.any():
            for body in np.flatnonzero(data.xfrc_applied.any(axis=1)):
                force, torque = data.xfrc_applied[body].reshape(2, 3)
                mujoco.mj_applyFT(model, data, force, torque, data.xipos[body], body, forces)
        return forces

    def _root_wrenches(self, applied: Array) -> dict[int, list[float]]:
        wrenches = {}
        for index, (slot, dof) in enumerate(self._free):
            if any(wrench := applied[dof : dof + 6].tolist()):
                torque = _rotated(applied[dof + 3 : dof + 6], self.data.qpos[slot + 3 : slot + 7])
                wrenches[index] = wrench[:3] + torque.tolist()
        return wrenches

    def _changes(self) -> tuple[dict[int, Any], dict[int, list[float]]]:
        """Return the joints' and the models' states that the plant has set since the last step."""
        data, drives = self.data, self._drives
        resets, placements = {}, {}
        if (changed := data.qpos != self._qpos).any():
            for index in np.flatnonzero(changed[drives.slots]).tolist():
                position, velocity = data.qpos[drives.slots[index]], data.qvel[drives.dofs[index]]
                resets[index] = float(position), float(velocity)
            for index, (slot, dof) in enumerate(self._free):
                if changed[slot : slot + 7].any():
                    pose, twist = data.qpos[slot : slot + 7], data.qvel[dof : dof + 6]
                    spin = _rotated(twist[3:], pose[3:])
                    placements[index] = np.concatenate([pose, twist[:3], spin]).tolist()
        for index, prop in enumerate(self._props):
            pose = np.concatenate([data.mocap_pos[prop], data.mocap_quat[prop]])
            if (pose != self._prop_poses[index]).any():
                self._prop_poses[index] = pose
                placements[len(self._free) + len(self._balls) + index] = pose.tolist()
        return resets, placements

    def _take_state(self, values: Array) -> None:
        data, drives, before = self.data, self._drives, self.data.qvel.copy()
        count = len(drives.dofs)
        data.qpos[drives.slots], data.qvel[drives.dofs] = values[:count], values[count : 2 * count]
        bodies = iter(values[2 * count :].reshape(-1, 13))
        for (slot, dof), state in zip(self._free, bodies, strict=False):
            # Gazebo keeps the last velocity of a link that has stopped.
            if (data.qpos[slot : slot + 7] == state[:7]).all():
                state[7:] = 0.0
            data.qpos[slot : slot + 7], data.qvel[dof : dof + 3] = state[:7], state[7:10]
            data.qvel[dof + 3 : dof + 6] = _rotated(state[10:], state[3:7] * (1, -1, -1, -1))
        for ball in self._balls:
            if ball.flying:
                ball.end_step(next(bodies))
        data.qacc = (data.qvel - before) / STEP
        data.time += STEP
        self._qpos[:] = data.qpos


def _rotated(vector: Array, wxyz: Array) -> Array:
    result = np.empty(3)
    mujoco.mju_rotVecQuat(result, vector, wxyz)
    return result
