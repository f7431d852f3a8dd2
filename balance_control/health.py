"""Finding a foot sensor or an IMU that cannot be trusted, and naming it."""

import math
import operator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pinocchio as pin

from balance_control.axes import FORWARD, XY, Y, Z
from balance_control.biped import Biped
from balance_control.estimator import Attitude, StanceEstimate
from eyehand_core.arrays import Array
from eyehand_core.humanoid import (
    FORCE_Z,
    IMU_RATE,
    IMU_XYZW,
    LEFT,
    PRESSURE,
    RIGHT,
    SIDES,
    TORQUE_X,
    TORQUE_Y,
)
from eyehand_core.robot.state import OTHER_CLOCK
from eyehand_core.settings import within

IMU = "IMU"
FOOT_SENSORS = tuple(f"{side} foot sensor" for side in SIDES)
UNCHECKED = "the foot sensors and the IMU are not checked yet"
# At the start, the sensors count as sound after this long without a fault.
FIRST_CHECK_TIME_S = 0.08
SATURATED_SHARE = 0.999  # of a sensor's range
QUATERNION_NORM_TOLERANCE = 0.01

# A foot's load, as a share of the weight. Below the first, its sensor must be reversed. Above the
# second it lies on the floor, and above the third its torque can be judged.
REVERSED_LOAD_SHARE = -0.15
FLAT_LOAD_SHARE = 0.1
FIRM_LOAD_SHARE = 0.3
# The soles lie flat while the ZMP is within this share of the way to the toes or heels.
FLAT_SHARE = 0.75
# Soles that have rocked or slipped ring for this long, and are not judged meanwhile.
RINGING_TIME_S = 0.3

# The time constants of the low-pass filters on the loads, the offsets and the IMU's drift.
LOAD_TIME_S = 0.04
OFFSET_TIME_S = 0.06
DRIFT_TIME_S = 0.5
# A sole that rocks on an edge hits the floor between two samples, and reads light for a while.
WALKING_OFFSET_TIME_S = 0.35

# The vertical force and the moment about x, of a wrench or a momentum.
_LOAD_AND_ROLL = slice(FORCE_Z, TORQUE_X + 1)


@dataclass(frozen=True)
class Tolerances:
    """What still counts as a sound sensor."""

    silence: Annotated[float, within(0.001, 0.5, "s")] = 0.05
    """The age of the oldest usable reading."""
    gyro_range: Annotated[float, within(0.1, 80, "rad/s")] = 8.7
    """The rate at which the gyro saturates."""
    weight: Annotated[float, within(0.001, 1)] = 0.15
    """How far the feet's summed load may be from the model's weight, as a share of it."""
    torque: Annotated[float, within(1e-4, 0.5, "m")] = 0.025
    """How far one foot's torque may be from the other's, divided by the weight."""
    attitude_drift: Annotated[float, within(1e-4, 0.5, "rad")] = 0.012
    """How far the IMU's attitude may stray from its own gyro's over half a second."""
    level: Annotated[float, within(1e-4, 0.5, "rad")] = 0.035
    """The steepest slope at which the IMU may see soles that lie flat."""
    recovery: Annotated[float, within(0, 30, "s")] = 0.5
    """How long all must be well before a fault is over."""


@dataclass(frozen=True)
class SensorReading:
    """A sensor's values: a wrench, cell forces, or an IMU's xyzw quaternion and rates."""

    time: float
    values: Array


class SensorMonitor:
    """Call a `check_` method for each sensor, then `verdict`, on every tick."""

    def __init__(self, biped: Biped, tolerances: Tolerances, period: float) -> None:
        self._biped = biped
        self.tolerances = tolerances
        self._period = period
        feet = biped.feet
        wrench_range = [feet.force_range] * 3 + [feet.torque_range] * 3
        ranges = [feet.force_range] * len(feet.cells) or wrench_range
        self._range = [SATURATED_SHARE * value for value in ranges]
        self.no_load = np.zeros(len(self._range))
        self._foot_stiffness = float(biped.sway_stiffness()[FORWARD]) / 2
        inward = max((abs(y) for _, y in feet.cells), default=0.0)
        self._innermost = biped.half_stance - inward
        self._momentum: Array | None = None
        self.walked = False
        """Once the robot has walked, nothing is known of the floor under its soles."""
        self._overhang = np.zeros(2)
        self._flat_for = math.inf
        self._firm_for = math.inf
        self._found: list[str] = []
        """This tick's faults of single sensors."""
        self._fault = UNCHECKED
        self._sound_ticks = 0
        self._has_failed = False
        self._previous: Attitude | None = None
        self._drift = np.zeros(3)
        self._loads = np.full(2, FIRM_LOAD_SHARE)
        self._unexplained = np.zeros(2)  # load, and its moment about x
        # For each foot, about x and y: the torque that its flex does not explain, and its tilt.
        self._torque_offsets = np.zeros((2, 2))
        self._tilts = np.zeros((2, 2))

    def _usable(self, name: str, reading: SensorReading | None, time: float) -> Array | None:
        """Return a reading's values if it is fresh and finite, or else note why not."""
        silence = self.tolerances.silence
        if reading is None or silence < time - reading.time < OTHER_CLOCK:
            cause = "is silent"
        elif not abs(time - reading.time) <= silence:
            cause = "is on another clock than the joint states: check use_sim_time"
        elif not math.isfinite(sum(reading.values.tolist())):
            cause = "reports NaN or infinity"
        else:
            return reading.values
        self._found.append(f"{name} {cause}")
        return None

    def check_foot(self, foot: int, reading: SensorReading | None, time: float) -> Array:
        """Return a foot's values, or zeros if they are unusable."""
        name = FOOT_SENSORS[foot]
        values = self._usable(name, reading, time)
        if values is None:
            return self.no_load
        if len(values) != len(self._range):
            self._found.append(f"{name} gives {len(values)} values, not {len(self._range)}")
        elif any(map(operator.ge, map(abs, values.tolist()), self._range)):
            self._found.append(f"{name} is saturated")
        else:
            return values
        return self.no_load

    def check_imu(self, reading: SensorReading | None, time: float) -> Attitude | None:
        """Return the IMU's attitude, unless it is unusable."""
        previous = self._previous
        self._previous = None
        values = self._usable(IMU, reading, time)
        if values is None:
            return None
        xyzw = values[IMU_XYZW]
        rate = values[IMU_RATE]
        if abs(math.hypot(*xyzw.tolist()) - 1) > QUATERNION_NORM_TOLERANCE:
            self._found.append(f"{IMU} reports no orientation")
            return None
        if max(map(abs, rate.tolist())) >= SATURATED_SHARE * self.tolerances.gyro_range:
            self._found.append(f"{IMU} is saturated")
            return None
        now = Attitude(pin.Quaternion(xyzw).normalized().matrix(), rate)
        self._previous = now
        if previous is not None:
            turned = pin.log3(previous.rotation.T @ now.rotation)
            self._drift *= 1 - self._period / DRIFT_TIME_S
            self._drift += now.rotation @ (turned - self._period / 2 * (previous.rate + now.rate))
        if math.hypot(*self._drift[XY].tolist()) > self.tolerances.attitude_drift:
            self._found.append(f"{IMU} has an offset: its attitude and its gyro disagree")
            return None
        return now

    def verdict(self, estimate: StanceEstimate) -> str:
        """Return the current fault, or nothing. A fault outlasts its cause by `recovery`."""
        found = "; ".join(self._found) or self._implausible(estimate)
        if self._found:
            self._momentum = None
        self._found.clear()
        if found:
            self._fault = found
            self._sound_ticks = 0
            self._has_failed = True
        else:
            self._sound_ticks += 1
        wait = self.tolerances.recovery if self._has_failed else FIRST_CHECK_TIME_S
        if self._sound_ticks * self._period > wait:
            self._fault = ""
        return self._fault

    def _implausible(self, estimate: StanceEstimate) -> str:
        """Check readings that each look sound against each other and against the model."""
        stance = estimate.stance
        weight = self._biped.weight
        loads = stance.wrenches[:, FORCE_Z] / weight
        lighter = min(loads.tolist())
        self._loads += self._period / LOAD_TIME_S * (loads - self._loads)
        left, right = self._loads.tolist()
        if min(left, right) < REVERSED_LOAD_SHARE:
            name = FOOT_SENSORS[RIGHT if right < left else LEFT]
            return f"{name} pulls on the floor: reverse its entry of feet.sign, or zero it"
        if max(abs(left), abs(right)) < FLAT_LOAD_SHARE:
            return "lifted off the floor: neither foot sensor bears weight"
        if self.walked:
            return self._wrong_weight(estimate, flat=True) or self._off_the_sole(stance.wrenches)
        # A sole that tips or lands breaks the model on which the other checks rest.
        sole_length, _ = self._biped.feet.size
        edge = stance.ground[FORCE_Z] * sole_length * FLAT_SHARE / 2
        flat = abs(stance.ground[TORQUE_Y]) < edge and lighter > FLAT_LOAD_SHARE
        self._flat_for = self._flat_for + self._period if flat else 0.0
        self._firm_for = (
            self._firm_for + self._period if flat and lighter > FIRM_LOAD_SHARE else 0.0
        )
        wrong_weight = self._wrong_weight(estimate, flat=self._flat_for > RINGING_TIME_S)
        wrong_torque = self._wrong_torque(estimate, flat=self._firm_for > RINGING_TIME_S)
        return wrong_weight or wrong_torque

    def _wrong_weight(self, estimate: StanceEstimate, *, flat: bool) -> str:
        """Find a load that neither gravity nor the motion explains. Its moment tells the foot."""
        stance = estimate.stance
        weight = self._biped.weight
        before = self._momentum
        self._momentum = estimate.momentum[_LOAD_AND_ROLL]
        unexplained = np.zeros(2)
        if flat and before is not None:
            inertial = (self._momentum - before) / self._period
            carried = (stance.ground[_LOAD_AND_ROLL] - inertial) / weight
            unexplained = carried - np.array([1.0, stance.centre_of_mass[Y]])
        time = WALKING_OFFSET_TIME_S if self.walked else OFFSET_TIME_S
        self._unexplained += self._period / time * (unexplained - self._unexplained)
        excess, moment = self._unexplained.tolist()
        if abs(excess) <= self.tolerances.weight:
            return ""
        acts_at_y = moment / excess
        if abs(acts_at_y) < self._innermost / 2:
            return "the foot sensors do not read the weight: an offset in both, or partly lifted"
        return f"{FOOT_SENSORS[RIGHT if acts_at_y < 0 else LEFT]} has a force offset"

    def _off_the_sole(self, wrenches: Array) -> str:
        """Find a torque that no pressure under the sole can make, as on a foot in the air."""
        length, width = self._biped.feet.size
        for foot, (load, roll, pitch) in enumerate(wrenches[:, PRESSURE].tolist()):
            beyond = max(abs(roll) - load * width / 2, abs(pitch) - load * length / 2, 0.0)
            self._overhang[foot] += self._period / OFFSET_TIME_S * (beyond - self._overhang[foot])
            if self._overhang[foot] > self.tolerances.torque * self._biped.weight:
                return f"{FOOT_SENSORS[foot]} has a torque offset"
        return ""

    def _wrong_torque(self, estimate: StanceEstimate, *, flat: bool) -> str:
        """Find soles that lie flat, yet seem tilted or bear torques that their flex does not."""
        torques = np.zeros((2, 2))
        tilts = np.zeros((2, 2))
        if flat:
            for foot, sole in enumerate(estimate.soles):
                up_x, up_y, _ = sole.rotation[Z].tolist()
                _, roll, pitch = estimate.stance.wrenches[foot, PRESSURE].tolist()
                torques[foot] = roll, pitch - self._foot_stiffness * up_x
                tilts[foot] = up_y, -up_x
        self._torque_offsets += self._period / OFFSET_TIME_S * (torques - self._torque_offsets)
        self._tilts += self._period / OFFSET_TIME_S * (tilts - self._tilts)
        summed_tilt = self._tilts[LEFT] + self._tilts[RIGHT]
        if math.hypot(*summed_tilt.tolist()) / 2 > self.tolerances.level:
            return f"{IMU} has an offset: it sees the soles tilted while they lie flat"
        if not self._biped.feet.sensors:
            return ""
        for left, right in self._torque_offsets.T.tolist():
            if abs(left - right) > self.tolerances.torque * self._biped.weight:
                name = FOOT_SENSORS[RIGHT if abs(right) > abs(left) else LEFT]
                return f"{name} has a torque offset"
        return ""
