"""A plant's steps, taken by DART in Gazebo. MuJoCo only works out poses and what touches what."""

from typing import NamedTuple

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import Air, TrueSurface, Z
from eyehand_sim.gazebo import sdf, state
from eyehand_sim.gazebo.ball import GazeboBall
from eyehand_sim.gazebo.drives import Drives
from eyehand_sim.gazebo.process import GazeboProcess
from eyehand_sim.physics import PhysicsEngine
from eyehand_sim.servos import STEPS_PER_TICK
from eyehand_sim.world import STEP

# DART knows a contact only once the shapes overlap, so free bodies start this much lower.
SINK_M = 5e-6
# A unit quaternion times this is its inverse.
CONJUGATE = (1, -1, -1, -1)


class _FreeBody(NamedTuple):
    """Where a free joint stands in MuJoCo's vectors. Its spin there is in the body's own axes."""

    pose: slice
    wxyz: slice
    velocity: slice
    spin: slice

    @classmethod
    def of(cls, model: mujoco.MjModel, joint: int) -> "_FreeBody":
        slot = model.jnt_qposadr[joint]
        dof = model.jnt_dofadr[joint]
        return cls(
            pose=slice(slot, slot + 7),
            wxyz=slice(slot + 3, slot + 7),
            velocity=slice(dof, dof + 3),
            spin=slice(dof + 3, dof + 6),
        )


class GazeboPhysics(PhysicsEngine):
    """Whatever a plant writes into `qpos` or a mocap body's pose is set in Gazebo too.

    The server knows the models by index: the free bodies, then the balls, then the other mocap
    bodies, which are called props here.
    """

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        super().__init__(model, data)
        self.process = GazeboProcess()
        self.bounces = sdf.Bounces()
        self._balls: list[GazeboBall] = []
        self._soles: list[int] = []
        # The force and the torque of the ground on each sole, in the sole's axes.
        self._ground = np.zeros((0, 2, 3))
        self._started = False
        self._steps = 0

    def add_ball(self, body: int, air: Air, surface: TrueSurface) -> GazeboBall:
        """Make a mocap body of one sphere a ball, before `start`."""
        self.bounces.balls.append(body)
        self.bounces.surfaces[int(self.model.body_geomadr[body])] = surface
        self._balls.append(GazeboBall(body, air))
        return self._balls[-1]

    def start(self) -> None:
        if self._started:
            return
        model = self.model
        data = self.data
        free = np.flatnonzero(model.jnt_type == sdf.FREE)
        self._free = [_FreeBody.of(model, joint) for joint in free.tolist()]
        data.qpos[model.jnt_qposadr[free] + Z] -= SINK_M
        data.qacc[:] = 0.0
        mujoco.mj_kinematics(model, data)
        self._drives = Drives(model, data)
        scene = sdf.SdfWriter(self._drives.plant, self.process.folder, self.bounces)
        self._soles = scene.soles
        self._ground = np.zeros((len(scene.soles), 2, 3))
        world = sdf.new_world("forcetorque") if scene.soles else sdf.new_world()
        for root in np.unique(model.body_rootid).tolist():
            scene.add_physical(world, root)
        mocaps = np.flatnonzero(model.body_mocapid >= 0)
        props = [body for body in mocaps.tolist() if body not in self.bounces.balls]
        self._props = model.body_mocapid[props]
        moved = [*model.jnt_bodyid[free], *self.bounces.balls, *props]
        roots = model.body_rootid[model.jnt_bodyid]
        joints = [
            (scene.name(roots[joint]), sdf.joint_name(model, joint))
            for joint in self._drives.joints.tolist()
        ]
        self.process.start(
            world,
            models=[scene.name(body) for body in moved],
            joints=joints,
            sensors=[("wrench", f"/{scene.name(sole)}") for sole in scene.soles],
        )
        # What Gazebo has. NaN differs from everything, so the first step sets it all.
        self._qpos = np.full(model.nq, np.nan)
        self._prop_poses = np.full((len(props), 7), np.nan)
        self._started = True

    def step(self) -> None:
        self.start()
        model = self.model
        data = self.data
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_fwdVelocity(model, data)
        if self._steps % STEPS_PER_TICK == 0:
            self._drives.refresh()
        self._steps += 1
        applied = self._applied_forces()
        wrenches = self._root_wrenches(applied)
        resets, placements = self._changes()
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
        data = self.data
        applied = data.xfrc_applied.copy()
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
        model = self.model
        data = self.data
        forces = data.qfrc_applied.copy()
        if data.xfrc_applied.any():
            for body in np.flatnonzero(data.xfrc_applied.any(axis=1)):
                force, torque = data.xfrc_applied[body].reshape(2, 3)
                mujoco.mj_applyFT(model, data, force, torque, data.xipos[body], body, forces)
        return forces

    def _root_wrenches(self, applied: Array) -> dict[int, list[float]]:
        wrenches = {}
        for index, body in enumerate(self._free):
            force = applied[body.velocity].tolist()
            own_torque = applied[body.spin]
            if any(force) or any(own_torque.tolist()):
                wrenches[index] = force + _rotated(own_torque, self.data.qpos[body.wxyz]).tolist()
        return wrenches

    def _changes(self) -> tuple[dict[int, tuple[float, float]], dict[int, list[float]]]:
        """Return the joints' and the models' states that the plant has set since the last step."""
        data = self.data
        drives = self._drives
        resets = {}
        placements = {}
        changed = data.qpos != self._qpos
        if changed.any():
            for index in np.flatnonzero(changed[drives.slots]).tolist():
                position = float(data.qpos[drives.slots[index]])
                velocity = float(data.qvel[drives.dofs[index]])
                resets[index] = (position, velocity)
            for index, body in enumerate(self._free):
                if changed[body.pose].any():
                    spin = _rotated(data.qvel[body.spin], data.qpos[body.wxyz])
                    parts = (data.qpos[body.pose], data.qvel[body.velocity], spin)
                    placements[index] = np.concatenate(parts).tolist()
        for index, prop in enumerate(self._props):
            pose = np.concatenate([data.mocap_pos[prop], data.mocap_quat[prop]])
            if (pose != self._prop_poses[index]).any():
                self._prop_poses[index] = pose
                placements[len(self._free) + len(self._balls) + index] = pose.tolist()
        return resets, placements

    def _take_state(self, values: Array) -> None:
        data = self.data
        drives = self._drives
        before = data.qvel.copy()
        count = len(drives.dofs)
        data.qpos[drives.slots] = values[:count]
        data.qvel[drives.dofs] = values[count : 2 * count]
        bodies = iter(values[2 * count :].reshape(-1, state.SIZE))
        for body in self._free:
            measured = next(bodies)
            # Gazebo keeps the last velocity of a link that has stopped.
            if (data.qpos[body.pose] == measured[state.POSE]).all():
                measured[state.TWIST] = 0.0
            data.qpos[body.pose] = measured[state.POSE]
            data.qvel[body.velocity] = measured[state.VELOCITY]
            data.qvel[body.spin] = _rotated(measured[state.SPIN], measured[state.WXYZ] * CONJUGATE)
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
