"""A robot's joints in a compiled world: servos, encoders, and the referee's check of the limits."""

import itertools
import math

import mujoco
import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import in_place, njit
from eyehand_core.humanoid import Feet
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK
from eyehand_sim.controllers import ForwardController, TrajectoryController
from eyehand_sim.draws import Draws
from eyehand_sim.mujoco_robot import SimulationProfile
from eyehand_sim.world import STEP

STEPS_PER_TICK = round(TICK / STEP)
_STEP_TIMES = STEP * np.arange(STEPS_PER_TICK)
ENCODER_NOISE = 1e-4
"""One standard deviation, in rad or m."""
OVERSPEED = 1.1
"""A servo can run this far past its rated speed, so that the referee can catch it doing so."""
STEPPED_SPEED = 0.95
"""The share of its rated speed to which a drive that is sent steps, as a gripper is, keeps."""
ROUNDING = 1e-6
VIOLATIONS = (
    "commanded position",
    "commanded speed or force",
    "commanded acceleration",
    "position",
    "speed",
)


class Servos:
    """Drives the joints from the stock controllers, given position and velocity and nothing more.

    Each servo is `torque = kd (v_wanted - v)` with `v_wanted = v* + kp / kd (q* - q)`, bounded in
    speed and torque. Its gains give the stated bandwidth on the least inertia that the joint can
    feel at home, which is with every other joint free. Effort joints get their command as it is.
    """

    def __init__(
        self,
        robot: Robot,
        model: mujoco.MjModel,
        data: mujoco.MjData,
        prefix: str = "",
        *,
        from_desired: bool = True,
        draws: Draws | None = None,
    ) -> None:
        self.robot = robot
        self._qpos = data.qpos
        self._qvel = data.qvel
        self._ctrl = data.ctrl
        joints = [model.joint(prefix + name) for name in robot.joints]
        self.position_slots = np.array([int(joint.qposadr[0]) for joint in joints])
        self.velocity_slots = np.array([int(joint.dofadr[0]) for joint in joints])
        self.actuators = np.array([model.actuator(prefix + name).id for name in robot.joints])
        data.qpos[self.position_slots] = robot.home
        for name, mimic in robot.mimics.items():
            leader = robot.home[robot.joints.index(mimic.leader)]
            data.joint(prefix + name).qpos = mimic.position(leader)

        limits = robot.limits
        self.members = {name: robot.indices(c.joints) for name, c in robot.controllers.items()}
        """Where each controller's joints stand in the robot's."""
        self.controllers: dict[str, TrajectoryController | ForwardController] = {}
        self._by_effort = np.zeros(len(joints), dtype=bool)
        self._top_speed = OVERSPEED * limits.velocity
        for name, controller in robot.controllers.items():
            members = self.members[name]
            home = robot.home[members]
            if controller.type == "trajectory":
                stock = TrajectoryController(controller.joints, home, from_desired=from_desired)
                self.controllers[name] = stock
            elif controller.type == "position":
                self.controllers[name] = ForwardController(home)
                self._top_speed[members] *= STEPPED_SPEED / OVERSPEED
            else:
                self.controllers[name] = ForwardController(np.zeros_like(home))
                self._by_effort[members] = True
                self._top_speed[members] = np.inf
        self.bandwidth_hz = self._bandwidths(model, prefix, draws or Draws())
        """Each servo's natural frequency."""
        self._position_gain = np.where(self._by_effort, 0.0, self._set_gains(model, data))

        self._desired = np.zeros((STEPS_PER_TICK, 3, len(joints)))
        """For each step: position, velocity (or an effort joint's force) and acceleration."""
        self._positions = np.zeros((STEPS_PER_TICK, len(joints)))
        self._excesses = np.zeros((len(VIOLATIONS), len(joints)))
        top_command = np.where(self._by_effort, limits.effort, limits.velocity)
        self._bounds = np.column_stack(
            [
                self._by_effort,
                top_command,
                limits.acceleration,
                limits.lower,
                limits.upper,
                limits.velocity,
            ]
        )

    @property
    def position(self) -> Array:
        """The true joint positions."""
        return np.asarray(self._qpos[self.position_slots])

    @property
    def velocity(self) -> Array:
        """The true joint velocities."""
        return np.asarray(self._qvel[self.velocity_slots])

    def encoders(self, random: np.random.Generator) -> Array:
        """Return measured positions, and speeds with the noise of a difference over a tick."""
        noise = random.standard_normal((2, len(self.actuators)))
        return _encoded(self._qpos, self.position_slots, self._qvel, self.velocity_slots, noise)

    def begin_tick(self, time: float) -> None:
        """Run the controllers through the tick that starts at `time`."""
        for name, controller in self.controllers.items():
            members = self.members[name]
            if isinstance(controller, TrajectoryController):
                _spread(controller.drive(time + _STEP_TIMES), members, self._desired)
            elif self._by_effort[members[0]]:
                self._desired[:, 1, members] = controller.values
            else:
                self._desired[:, 0, members] = controller.values

    def actuate(self, step: int) -> None:
        """Set the actuators for one physics step of the tick."""
        _actuate(
            step,
            self._qpos,
            self.position_slots,
            self._ctrl,
            self.actuators,
            self._desired,
            self._position_gain,
            self._top_speed,
            self._positions,
        )

    def violation(self) -> str | None:
        """Name a limit that the last tick's commands or true motion passed, if any."""
        excesses = self._excesses
        motion = self._desired, self._positions, self._qvel, self.velocity_slots
        if _keeps_bounds(*motion, self._bounds, excesses):
            return None
        kept = excesses.max(axis=1) <= ROUNDING  # False for NaN too.
        first_broken = int(np.argmin(kept))
        joint = self.robot.joints[int(np.argmax(excesses[first_broken]))]
        return f"{VIOLATIONS[first_broken]} of {joint}"

    def _bandwidths(self, model: mujoco.MjModel, prefix: str, draws: Draws) -> Array:
        """Return the conditions' bandwidths, or the profile's, which the legs always have."""
        robot = self.robot
        stated = robot.section("simulation", SimulationProfile).bandwidth_hz
        bandwidths = np.full(len(robot.joints), stated)
        if not draws.conditions.servo_bandwidth_hz:
            return bandwidths
        in_legs = np.zeros(model.nbody, dtype=bool)
        for sole in robot.section("feet", Feet).soles if robot.profile.floating_base else ():
            body = model.body(prefix + sole).id
            while body:
                in_legs[body] = True
                body = model.body_parentid[body]
        drawn = ~in_legs[model.dof_bodyid[self.velocity_slots]] & ~self._by_effort
        names = list(itertools.compress(robot.joints, drawn))
        bandwidths[drawn] = draws.values("servo_bandwidth_hz", names)
        return bandwidths

    def _set_gains(self, model: mujoco.MjModel, data: mujoco.MjData) -> Array:
        """Set each actuator's kd, and return kp / kd."""
        drives = self.robot.section("simulation", SimulationProfile)
        mujoco.mj_forward(model, data)
        pushes = np.eye(model.nv)[self.velocity_slots]
        responses = np.zeros_like(pushes)
        mujoco.mj_solveM(model, data, responses, pushes)
        inertia = 1 / np.sum(pushes * responses, axis=1)
        frequency = 2 * math.pi * self.bandwidth_hz
        damping = 2 * drives.damping_ratio * frequency * inertia
        model.actuator_gainprm[self.actuators, 0] = np.where(self._by_effort, 1.0, damping)
        model.actuator_biasprm[self.actuators, 2] = np.where(self._by_effort, 0.0, -damping)
        return frequency / (2 * drives.damping_ratio)


# With a signature it is compiled on import, and not in the first tick.
@njit("(f8[:], i8[:], f8[:], i8[:], f8[:, :])", cache=True)
def _encoded(
    qpos: Array, position_slots: Indices, qvel: Array, velocity_slots: Indices, noise: Array
) -> Array:
    """Return the encoders' positions and speeds, given standard normal noise for each."""
    measured = ENCODER_NOISE * noise
    for j in range(len(position_slots)):
        measured[0, j] += qpos[position_slots[j]]
        measured[1, j] = qvel[velocity_slots[j]] + measured[1, j] * math.sqrt(2) / TICK
    return measured


@in_place("(f8[:, :, :], i8[:], f8[:, :, :])")
def _spread(states: Array, members: Indices, desired: Array) -> None:
    """Put a controller's states among all joints'."""
    for step, derivative, j in np.ndindex(states.shape):
        desired[step, derivative, members[j]] = states[step, derivative, j]


@in_place("(i8, f8[:], i8[:], f8[:], i8[:], f8[:, :, :], f8[:], f8[:], f8[:, :])")
def _actuate(
    step: int,
    qpos: Array,
    slots: Indices,
    ctrl: Array,
    actuators: Indices,
    desired: Array,
    gain: Array,
    top_speed: Array,
    positions: Array,
) -> None:
    """Note each joint's position at this step, and give its actuator the speed that is wanted."""
    for j, slot in enumerate(slots):
        positions[step, j] = qpos[slot]
        wanted = desired[step, 1, j] + gain[j] * desired[step, 0, j] - gain[j] * qpos[slot]
        ctrl[actuators[j]] = np.minimum(np.maximum(wanted, -top_speed[j]), top_speed[j])


@in_place("(f8[:, :, ::1], f8[:, ::1], f8[::1], i8[::1], f8[:, ::1], f8[:, ::1])")
def _keeps_bounds(
    desired: Array, positions: Array, qvel: Array, slots: Indices, bounds: Array, worst: Array
) -> bool:
    """Fill `worst` with how far each joint passed each of `VIOLATIONS`. NaN stays NaN."""
    worst[:] = 0.0
    keeps_all = True
    for j in range(len(bounds)):
        by_effort, top_command, top_acceleration, lower, upper, top_speed = bounds[j]
        for step in range(len(desired)):
            goal, command, acceleration = desired[step, :, j]
            position = positions[step, j]
            excesses = (
                0.0 if by_effort else np.maximum(lower - goal, goal - upper),
                abs(command) - top_command,
                abs(acceleration) - top_acceleration,
                np.maximum(lower - position, position - upper),
                abs(qvel[slots[j]]) - top_speed,
            )
            for kind, excess in enumerate(excesses):
                worst[kind, j] = np.maximum(worst[kind, j], excess)
                keeps_all &= excess <= ROUNDING
    return keeps_all
