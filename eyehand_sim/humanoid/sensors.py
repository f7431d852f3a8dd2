"""The foot sensors and the IMU, with their noise, and faults to try a controller on."""

import math
from dataclasses import dataclass
from typing import Literal

import mujoco
import numpy as np
from numba import njit
from scipy.optimize import nnls

from eyehand_core.arrays import Array, Indices
from eyehand_core.humanoid import GRAVITY, BodyProfile, Feet
from eyehand_core.robot import Robot
from eyehand_core.settings import NonNegative
from eyehand_sim.ball import cross
from eyehand_sim.humanoid.truth import Truth, Witness

# One standard deviation. The feet's are for a robot of `REFERENCE_MASS`, and scale with the mass.
GYRO_NOISE, ATTITUDE_NOISE = 0.003, math.radians(0.02)
FORCE_NOISE, TORQUE_NOISE, REFERENCE_MASS = 1.0, 0.05, 58.0
GYRO_RANGE = 8.73
# What the offset faults add: shares of the weight (N and Nm), and a pitch.
FORCE_OFFSET, TORQUE_OFFSET, ATTITUDE_OFFSET = 0.25, 0.04, math.radians(3.0)

SensorName = Literal["left_foot", "right_foot", "imu"]


@dataclass(frozen=True)
class Fault:
    """One sensor's fault, from `start` for `duration` simulated seconds."""

    kind: Literal["none", "silent", "nan", "saturated", "offset", "torque_offset", "reversed"] = (
        "none"
    )
    sensor: SensorName = "left_foot"
    start: NonNegative = 4.0
    duration: NonNegative = 2.0


class Sensors:
    """A foot reads a wrench, or its cells' forces. The IMU reads an xyzw attitude and its rates."""

    def __init__(self, robot: Robot, witness: Witness, random: np.random.Generator) -> None:
        self.feet = feet = robot.section("feet", Feet)
        self.fault = Fault()
        self._witness, self._random = witness, random
        model, prefix = witness.model, witness.prefix
        self._imu = model.body(prefix + robot.link(robot.section("body", BodyProfile).imu)).id
        self._frames = np.array([model.body(prefix + robot.link(s)).id for s in feet.sensors or ()])
        scale = witness.weight / GRAVITY / REFERENCE_MASS
        cells = len(feet.cells)
        self._noise = scale * np.array(
            [FORCE_NOISE] * cells or [FORCE_NOISE] * 3 + [TORQUE_NOISE] * 3
        )
        self._range = np.array(
            [feet.force_range] * cells or [feet.force_range] * 3 + [feet.torque_range] * 3
        )
        # The last rows ask for an even spread, where several would give the same wrench.
        self._spread = np.vstack([feet.cell_map[2:5], 1e-4 * np.eye(cells)]) if cells else None

    def read(self, truth: Truth, time: float) -> dict[SensorName, Array | None]:
        """Return each sensor's values, or nothing for one that is silent."""
        feet = self._cells(truth) if self.feet.cells else self._wrenches(truth)
        feet += self._noise * self._random.standard_normal(feet.shape)
        feet = np.minimum(np.maximum(feet, -self._range), self._range)
        readings: dict[SensorName, Array | None]
        readings = {"left_foot": feet[0], "right_foot": feet[1], "imu": self._attitude()}
        fault = self.fault
        if fault.kind != "none" and 0 <= time - fault.start < fault.duration:
            readings[fault.sensor] = self._spoil(np.array(readings[fault.sensor]))
        return readings

    def _wrenches(self, truth: Truth) -> Array:
        data, frame = self._witness.data, (self._witness.origin, self._witness.axes)
        loads = truth.sole_positions, truth.wrenches
        return _at_sensors(data.xpos, data.xmat, self._frames, *frame, *loads)

    def _cells(self, truth: Truth) -> Array:
        local = np.reshape(truth.wrenches.reshape(2, 2, 3) @ truth.sole_rotations, (2, 6))
        wanted = np.hstack([local[:, 2:5], np.zeros((2, len(self.feet.cells)))])
        return np.array([nnls(self._spread, row)[0] for row in wanted])

    def _attitude(self) -> Array:
        model, data = self._witness.model, self._witness.data
        wxyz, velocity = data.xquat[self._imu].copy(), np.zeros(6)
        noise = self._random.standard_normal((2, 3))
        mujoco.mju_quatIntegrate(wxyz, noise[0], ATTITUDE_NOISE)
        mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, self._imu, velocity, 1)
        return np.concatenate([wxyz[1:], wxyz[:1], velocity[:3] + GYRO_NOISE * noise[1]])

    def _spoil(self, values: Array) -> Array | None:
        kind, weight = self.fault.kind, self._witness.weight
        if kind == "silent":
            return None
        if kind == "nan":
            values[-1] = math.nan
        elif self.fault.sensor == "imu":
            self._spoil_imu(values)
        elif kind == "saturated":
            values[2] = self._range[2]
        elif kind == "reversed":
            values *= -1
        elif kind == "torque_offset" and not self.feet.cells:
            values[4] += TORQUE_OFFSET * weight
        else:
            values[2] += FORCE_OFFSET * weight
        return values

    def _spoil_imu(self, values: Array) -> None:
        if self.fault.kind == "saturated":
            values[5] = GYRO_RANGE
        elif self.fault.kind == "reversed":
            values[4:] *= -1
        else:
            wxyz = np.roll(values[:4], 1)
            mujoco.mju_quatIntegrate(wxyz, np.array([0.0, 1.0, 0.0]), ATTITUDE_OFFSET)
            values[:4] = np.roll(wxyz, -1)


@njit("(f8[:, :], f8[:, :], i8[:], f8[:], f8[:, :], f8[:, :], f8[:, :])", cache=True)
def _at_sensors(
    xpos: Array,
    xmat: Array,
    sensors: Indices,
    origin: Array,
    axes: Array,
    soles: Array,
    wrenches: Array,
) -> Array:
    """Return the soles' wrenches about each sensor's origin, and in its axes."""
    readings, lever = np.zeros((2, 6)), np.empty(3)
    for foot, sensor in enumerate(sensors):
        for i in range(3):
            lever[i] = soles[foot, i]
            for k in range(3):
                lever[i] -= (xpos[sensor, k] - origin[k]) * axes[k, i]
        moment = cross(lever, wrenches[foot])
        for i in range(3):
            for j in range(3):
                turn = 0.0
                for k in range(3):
                    turn += axes[k, i] * xmat[sensor, 3 * k + j]
                readings[foot, j] += wrenches[foot, i] * turn
                readings[foot, 3 + j] += (wrenches[foot, 3 + i] + moment[i]) * turn
    return readings
