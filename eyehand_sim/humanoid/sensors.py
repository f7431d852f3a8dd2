"""The foot sensors and the IMU, with their errors and with faults that can be injected."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import mujoco
import numpy as np
from scipy.optimize import nnls

from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import njit
from eyehand_core.humanoid import (
    FORCE_Z,
    GRAVITY,
    IMU_RATE,
    IMU_XYZW,
    PRESSURE,
    SIDES,
    TORQUE_Y,
    BodyProfile,
    Feet,
)
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK
from eyehand_core.settings import within
from eyehand_sim.ball import cross
from eyehand_sim.conditions import STANDARD
from eyehand_sim.draws import AXES, Draws
from eyehand_sim.humanoid.truth import Truth, TruthReader

# Noise is one standard deviation. The IMU's messages state these, whatever its true noise is.
GYRO_NOISE = max(STANDARD.gyro_noise)  # rad/s
ATTITUDE_NOISE_RAD = math.radians(max(STANDARD.imu_noise_deg))
ATTITUDE_DRIFT_TIME_S = 20.0
# The feet's noise is that of a robot of the reference mass, and scales with the mass.
FORCE_NOISE_N = 1.0
TORQUE_NOISE_NM = 0.05
REFERENCE_MASS_KG = 58.0
# A foot's torque offset is its force offset at this share of a sole's length.
OFFSET_LEVER_SHARE = 0.1
WRENCH_CHANNELS = ("fx", "fy", "fz", "tx", "ty", "tz")
GYRO_RANGE_RAD_S = 8.73
# What the offset faults add. The first two are multiplied by the robot's weight.
FORCE_OFFSET_SHARE = 0.25
TORQUE_OFFSET_M = 0.04
PITCH_OFFSET_RAD = math.radians(3.0)
# Where several spreads of a load over the cells give the same wrench, this prefers the even one.
_EVEN_SPREAD_WEIGHT = 1e-4
# It keeps the axis of no turn at all finite.
_SHORTEST_TURN = 1e-15

SensorName = Literal["left_foot", "right_foot", "imu"]
FaultKind = Literal["none", "silent", "nan", "saturated", "offset", "torque_offset", "reversed"]


@dataclass(frozen=True)
class SensorFault:
    """A fault that is injected into one sensor."""

    kind: FaultKind = "none"
    """What goes wrong."""
    sensor: SensorName = "left_foot"
    """The sensor that fails."""
    start: Annotated[float, within(0, 3600, "s")] = 4.0
    """The simulated time at which it fails."""
    duration: Annotated[float, within(0, 3600, "s")] = 2.0
    """The time until it works again."""


class Sensors:
    """A foot reads a wrench, or its cells' forces. The IMU reads an xyzw attitude and its rates."""

    def __init__(
        self,
        robot: Robot,
        witness: TruthReader,
        random: np.random.Generator,
        draws: Draws | None = None,
    ) -> None:
        draws = draws or Draws()
        feet = robot.section("feet", Feet)
        self.feet = feet
        self.fault = SensorFault()
        self._truth_reader = witness
        self._random = random

        def body_id(link: str) -> int:
            return int(witness.model.body(witness.prefix + robot.link(link)).id)

        imu = body_id(robot.section("body", BodyProfile).imu)
        # Views of MuJoCo's arrays, each of which would cost a call to fetch.
        data = witness.data
        self._bodies = data.xpos, data.xmat
        self._imu_state = data.xquat[imu], data.xmat[imu], data.cvel[imu]
        self._foot_sensors = np.array([body_id(link) for link in feet.sensors or ()], dtype=np.intp)
        scale = witness.weight / GRAVITY / REFERENCE_MASS_KG
        if feet.cells:
            cells = len(feet.cells)
            self._noise = scale * np.full(cells, FORCE_NOISE_N)
            self._range = np.full(cells, feet.force_range)
            self._spread = np.vstack([feet.cell_map[PRESSURE], _EVEN_SPREAD_WEIGHT * np.eye(cells)])
        else:
            self._noise = scale * np.repeat([FORCE_NOISE_N, TORQUE_NOISE_NM], 3)
            self._range = np.repeat([feet.force_range, feet.torque_range], 3)
        per_foot = [draws.of(f"{side}_foot") for side in SIDES]
        channels = [f"cell_{cell}" for cell in range(len(feet.cells or ()))] or WRENCH_CHANNELS
        self._noise = np.array([foot.value("foot_noise") * self._noise for foot in per_foot])
        self._gains = np.array([1 + foot.values("foot_gain", channels) for foot in per_foot])
        self._offsets = np.array([self._draw_offsets(foot) for foot in per_foot])

        self._attitude_noise = math.radians(draws.value("imu_noise_deg"))
        self._gyro_noise = draws.value("gyro_noise")
        self._bias = np.radians(draws.values("imu_bias_deg", AXES))
        self._drift = np.zeros(3)
        self._drift_deviation = math.radians(max(map(abs, draws.conditions.imu_bias_deg)))

    def read(self, truth: Truth, time: float) -> dict[SensorName, Array | None]:
        """Return each sensor's values, or None for one that is silent."""
        left, right = (None, None) if self.feet.joint_torques else self._read_feet(truth)
        readings: dict[SensorName, Array | None] = {
            "left_foot": left,
            "right_foot": right,
            "imu": self._attitude(),
        }
        fault = self.fault
        is_due = fault.kind != "none" and 0 <= time - fault.start < fault.duration
        if is_due and readings[fault.sensor] is not None:
            readings[fault.sensor] = self._with_fault(np.array(readings[fault.sensor]))
        return readings

    def _read_feet(self, truth: Truth) -> Array:
        feet = self._cell_forces(truth) if self.feet.cells else self._wrenches(truth)
        noise = self._random.standard_normal(feet.shape)
        return _with_errors(feet, noise, self._gains, self._offsets, self._noise, self._range)

    def _draw_offsets(self, foot: Draws) -> Array:
        """Return a foot's offsets. Those of a sole's cells add up to the drawn wrench."""
        sole_length, _ = self.feet.size
        levers = np.repeat([1.0, OFFSET_LEVER_SHARE * sole_length], 3)
        wrench = self._truth_reader.weight * levers * foot.values("foot_offset", WRENCH_CHANNELS)
        if self.feet.cells:
            return np.linalg.pinv(self.feet.cell_map[PRESSURE]) @ wrench[PRESSURE]
        return wrench

    def _wrenches(self, truth: Truth) -> Array:
        reader = self._truth_reader
        return _at_sensors(
            *self._bodies,
            self._foot_sensors,
            reader.origin,
            reader.axes,
            truth.sole_positions,
            truth.wrenches,
        )

    def _cell_forces(self, truth: Truth) -> Array:
        """Return the non-negative forces on each sole's cells that add up to its wrench."""
        in_soles = np.reshape(truth.wrenches.reshape(2, 2, 3) @ truth.sole_rotations, (2, 6))
        wanted = np.hstack([in_soles[:, PRESSURE], np.zeros((2, len(self.feet.cells)))])
        return np.array([nnls(self._spread, row)[0] for row in wanted])

    def _attitude(self) -> Array:
        noise = self._random.standard_normal((2, 3))
        if self._drift_deviation:
            self._advance_drift()
        errors = self._attitude_noise, self._gyro_noise, self._bias + self._drift
        return _imu_reading(*self._imu_state, noise, *errors)

    def _advance_drift(self) -> None:
        """Take one tick of a first-order Gauss-Markov process."""
        kept = math.exp(-TICK / ATTITUDE_DRIFT_TIME_S)
        step = self._drift_deviation * math.sqrt(1 - kept**2)
        self._drift = kept * self._drift + step * self._random.standard_normal(3)

    def _with_fault(self, values: Array) -> Array | None:
        if self.fault.kind == "silent":
            return None
        if self.fault.kind == "nan":
            values[-1] = math.nan
        elif self.fault.sensor == "imu":
            self._corrupt_imu(values)
        else:
            self._corrupt_foot(values)
        return values

    def _corrupt_foot(self, values: Array) -> None:
        """Corrupt a wrench. On a sole with cells, `FORCE_Z` picks the third cell."""
        kind = self.fault.kind
        weight = self._truth_reader.weight
        if kind == "saturated":
            values[FORCE_Z] = self._range[FORCE_Z]
        elif kind == "reversed":
            values *= -1
        elif kind == "torque_offset" and not self.feet.cells:
            values[TORQUE_Y] += TORQUE_OFFSET_M * weight
        else:
            values[FORCE_Z] += FORCE_OFFSET_SHARE * weight

    def _corrupt_imu(self, values: Array) -> None:
        if self.fault.kind == "saturated":
            pitch_rate = IMU_RATE.start + 1
            values[pitch_rate] = GYRO_RANGE_RAD_S
        elif self.fault.kind == "reversed":
            values[IMU_RATE] *= -1
        else:
            wxyz = np.roll(values[IMU_XYZW], 1)
            mujoco.mju_quatIntegrate(wxyz, np.array([0.0, 1.0, 0.0]), PITCH_OFFSET_RAD)
            values[IMU_XYZW] = np.roll(wxyz, -1)


@njit("(f8[:, :], f8[:, :], f8[:, :], f8[:, :], f8[:, :], f8[:])", cache=True)
def _with_errors(
    feet: Array, noise: Array, gains: Array, offsets: Array, deviations: Array, ranges: Array
) -> Array:
    """Return the feet's readings, given their true values and standard normal noise."""
    readings = np.empty(feet.shape)
    for at in np.ndindex(feet.shape):
        value = gains[at] * feet[at] + offsets[at] + deviations[at] * noise[at]
        _, channel = at
        readings[at] = min(max(value, -ranges[channel]), ranges[channel])
    return readings


@njit(cache=True)
def _turned(wxyz: Array, turn: Array, scale: float) -> Array:
    """Return a quaternion after a turn about its own axes, by `scale` times a rotation vector."""
    length = max(math.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2), _SHORTEST_TURN)
    cos = math.cos(scale * length / 2)
    share = math.sin(scale * length / 2) / length
    result = np.empty(4)
    result[0] = cos * wxyz[0]
    for axis, swept in enumerate(cross(wxyz[1:], turn)):
        result[0] -= share * wxyz[1 + axis] * turn[axis]
        result[1 + axis] = cos * wxyz[1 + axis] + share * (wxyz[0] * turn[axis] + swept)
    return result


@njit("(f8[:], f8[:], f8[:], f8[:, :], f8, f8, f8[:])", cache=True)
def _imu_reading(
    wxyz: Array,
    xmat: Array,
    twist: Array,
    noise: Array,
    attitude_deviation: float,
    gyro_deviation: float,
    bias: Array,
) -> Array:
    """Return an xyzw attitude and its rates. MuJoCo's `twist` has the angular velocity first."""
    read = _turned(_turned(wxyz, noise[0], attitude_deviation), bias, 1.0)
    reading = np.empty(7)
    reading[3] = read[0]
    for axis in range(3):
        reading[axis] = read[1 + axis]
        reading[4 + axis] = gyro_deviation * noise[1, axis]
        for k in range(3):
            reading[4 + axis] += xmat[3 * k + axis] * twist[k]
    return reading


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
    readings = np.zeros((2, 6))
    lever = np.empty(3)
    for foot, sensor in enumerate(sensors):
        for i in range(3):
            lever[i] = soles[foot, i]
            for k in range(3):
                lever[i] -= (xpos[sensor, k] - origin[k]) * axes[k, i]
        moment = cross(lever, wrenches[foot])
        for i in range(3):
            for j in range(3):
                rotation = 0.0
                for k in range(3):
                    rotation += axes[k, i] * xmat[sensor, 3 * k + j]
                readings[foot, j] += wrenches[foot, i] * rotation
                readings[foot, 3 + j] += (wrenches[foot, 3 + i] + moment[i]) * rotation
    return readings
