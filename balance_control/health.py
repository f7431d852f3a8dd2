"""Finding a foot sensor or an IMU that cannot be trusted, and naming it."""

import math
import operator
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from balance_control.biped import Biped
from balance_control.estimator import Attitude, Estimate
from eyehand_core.arrays import Array
from eyehand_core.humanoid import SIDES
from eyehand_core.robot.state import OTHER_CLOCK
from eyehand_core.settings import Fraction, NonNegative, Positive

IMU = "IMU"
UNCHECKED = "the foot sensors and the IMU are not checked yet"
FIRST_CHECK_TIME = 0.08
FOOT_SENSORS = tuple(f"{side} foot sensor" for side in SIDES)
SATURATED_SHARE = 0.999
# Shares of the weight.
REVERSED_LOAD, FLAT_LOAD, FIRM_LOAD = -0.15, 0.1, 0.3
FLAT_SHARE = 0.75  # of the way from the centre to the toes
# Time constants, s.
LOAD_TIME, OFFSET_TIME, DRIFT_TIME = 0.04, 0.06, 0.5
# Soles that have rocked or slipped ring for this long, s, and are not judged meanwhile.
RINGING_TIME = 0.3
# A sole that rocks on an edge hits the floor between two samples, and reads light for a while.
WALKING_OFFSET_TIME = 0.35


@dataclass(frozen=True)
class Tolerances:
    """What still counts as a sound sensor."""

    silence: Positive = 0.05
    """The oldest reading, s."""
    gyro_range: Positive = 8.7
    """rad/s."""
    weight: Fraction = 0.15
    """The feet's summed load against the model's weight, as a share of it."""
    torque: Positive = 0.025
    """One foot's torque against the other's, divided by the weight, m."""
    attitude_drift: Positive = 0.012
    """The IMU's attitude against its own gyro over half a second, rad."""
    level: Positive = 0.035
    """The slope at which the IMU sees soles that lie flat, rad."""
    recovery: NonNegative = 0.5
    """How long all must be well before a fault is over, s."""


@dataclass(frozen=True)
class SensorReading:
    """A sensor's values: a wrench, cell forces, or an IMU's xyzw quaternion and rates."""

    time: float
    values: Array


class SensorMonitor:
    """Call a `check_` method for each sensor, then `verdict`, on every tick."""

    def __init__(self, biped: Biped, tolerances: Tolerances, period: float) -> None:
        self._biped, self.tolerances, self._period = biped, tolerances, period
        feet = biped.feet
        wrench_range = [feet.force_range] * 3 + [feet.torque_range] * 3
        ranges = [feet.force_range] * len(feet.cells) or wrench_range
        self._range = [SATURATED_SHARE * value for value in ranges]
        self.no_load = np.zeros(len(self._range))
        self._foot_stiffness = float(biped.sway_stiffness()[0]) / 2
        inward = max((abs(y) for _, y in feet.cells), default=0.0)
        self._innermost = float(biped.home_soles[0].translation[1]) - inward
        self._momentum: Array | None = None
        self.walked = False
        """Once the robot has walked, nothing is known of the floor under its soles."""
        self._overhang = np.zeros(2)
        self._flat_for = self._firm_for = math.inf
        self._found: list[str] = []
        self._fault, self._sound_ticks = UNCHECKED, 0
        self._previous: Attitude | None = None
        self._drift = np.zeros(3)
        self._loads = np.full(2, FIRM_LOAD)
        self._unexplained = np.zeros(2)  # load, and its moment about x
        self._offsets = np.zeros((2, 4))  # foot; roll torque, pitch torque, roll, pitch

    def _usable(self, name: str, reading: SensorReading | None, time: float) -> Array | None:
        if (
            reading is not None
            and not -self.tolerances.silence <= time - reading.time < OTHER_CLOCK
        ):
            cause = "is on another clock than the joint states: check use_sim_time"
            self._found.append(f"{name} {cause}")
        elif reading is None or time - reading.time > self.tolerances.silence:
            self._found.append(f"{name} is silent")
        elif not math.isfinite(sum(reading.values.tolist())):
            self._found.append(f"{name} reports NaN or infinity")
        else:
            return reading.values
        return None

    def check_foot(self, foot: int, reading: SensorReading | None, time: float) -> Array:
        """Return a foot's values, or zeros if they are unusable."""
        name = FOOT_SENSORS[foot]
        if (values := self._usable(name, reading, time)) is None:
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
        previous, self._previous = self._previous, None
        if (values := self._usable(IMU, reading, time)) is None:
            return None
        if abs(math.hypot(*values[:4].tolist()) - 1) > 0.01:
            self._found.append(f"{IMU} reports no orientation")
            return None
        if max(map(abs, values[4:].tolist())) >= SATURATED_SHARE * self.tolerances.gyro_range:
            self._found.append(f"{IMU} is saturated")
            return None
        self._previous = now = Attitude(
            pin.Quaternion(values[:4]).normalized().matrix(), values[4:]
        )
        if previous is not None:
            turned = pin.log3(previous.rotation.T @ now.rotation)
            self._drift *= 1 - self._period / DRIFT_TIME
            self._drift += now.rotation @ (turned - self._period / 2 * (previous.rate + now.rate))
        if math.hypot(*self._drift[:2].tolist()) > self.tolerances.attitude_drift:
            self._found.append(f"{IMU} has an offset: its attitude and its gyro disagree")
            return None
        return now

    def verdict(self, estimate: Estimate) -> str:
        """Return the current fault, or nothing. A fault outlasts its cause by `recovery`."""
        found = "; ".join(self._found) or self._implausible(estimate)
        if self._found:
            self._momentum = None
        self._found.clear()
        if found:
            self._fault, self._sound_ticks = found, 0
        self._sound_ticks += not found
        wait = FIRST_CHECK_TIME if self._fault == UNCHECKED else self.tolerances.recovery
        if self._sound_ticks * self._period > wait:
            self._fault = ""
        return self._fault

    def _implausible(self, estimate: Estimate) -> str:
        """Hold readings that each look sound against each other and against the model."""
        stance, weight = estimate.stance, self._biped.weight
        loads = stance.wrenches[:, 2] / weight
        lighter = min(loads.tolist())
        self._loads += self._period / LOAD_TIME * (loads - self._loads)
        left, right = self._loads.tolist()
        if min(left, right) < REVERSED_LOAD:
            name = FOOT_SENSORS[int(right < left)]
            return f"{name} pulls on the floor: reverse its entry of feet.sign, or zero it"
        if max(abs(left), abs(right)) < FLAT_LOAD:
            return "lifted off the floor: neither foot sensor bears weight"
        if self.walked:
            return self._wrong_weight(estimate, flat=True) or self._off_the_sole(stance.wrenches)
        # A sole that tips or lands breaks the model on which the other checks rest.
        edge = stance.ground[2] * self._biped.feet.size[0] * FLAT_SHARE / 2
        flat = abs(stance.ground[4]) < edge and lighter > FLAT_LOAD
        self._flat_for = self._flat_for + self._period if flat else 0.0
        self._firm_for = self._firm_for + self._period if flat and lighter > FIRM_LOAD else 0.0
        wrong_weight = self._wrong_weight(estimate, flat=self._flat_for > RINGING_TIME)
        wrong_torque = self._wrong_torque(estimate, flat=self._firm_for > RINGING_TIME)
        return wrong_weight or wrong_torque

    def _wrong_weight(self, estimate: Estimate, *, flat: bool) -> str:
        """Find a load that neither gravity nor the motion explains. Its moment tells the foot."""
        stance, weight = estimate.stance, self._biped.weight
        before, self._momentum = self._momentum, estimate.momentum[2:4]
        unexplained = np.zeros(2)
        if flat and before is not None:
            carried = (stance.ground[2:4] - (self._momentum - before) / self._period) / weight
            unexplained = carried - np.array([1.0, stance.centre_of_mass[1]])
        time = WALKING_OFFSET_TIME if self.walked else OFFSET_TIME
        self._unexplained += self._period / time * (unexplained - self._unexplained)
        excess, moment = self._unexplained.tolist()
        if abs(excess) <= self.tolerances.weight:
            return ""
        if abs(moment / excess) < self._innermost / 2:
            return "the foot sensors do not read the weight: an offset in both, or partly lifted"
        return f"{FOOT_SENSORS[int(moment / excess < 0)]} has a force offset"

    def _off_the_sole(self, wrenches: Array) -> str:
        """Find a torque that no pressure under the sole can make, as on a foot in the air."""
        length, width = self._biped.feet.size
        for foot, (load, roll, pitch) in enumerate(wrenches[:, 2:5].tolist()):
            beyond = max(abs(roll) - load * width / 2, abs(pitch) - load * length / 2, 0.0)
            self._overhang[foot] += self._period / OFFSET_TIME * (beyond - self._overhang[foot])
            if self._overhang[foot] > self.tolerances.torque * self._biped.weight:
                return f"{FOOT_SENSORS[foot]} has a torque offset"
        return ""

    def _wrong_torque(self, estimate: Estimate, *, flat: bool) -> str:
        """Find soles that lie flat, yet seem tilted or bear torques that their flex does not."""
        now = np.zeros((2, 4))
        for foot, sole in enumerate(estimate.soles if flat else ()):
            down_x, down_y, _ = sole.rotation[2].tolist()
            roll, pitch = estimate.stance.wrenches[foot, 3:5].tolist()
            now[foot] = roll, pitch - self._foot_stiffness * down_x, down_y, -down_x
        self._offsets += self._period / OFFSET_TIME * (now - self._offsets)
        left, right = self._offsets.tolist()
        if math.hypot(left[2] + right[2], left[3] + right[3]) / 2 > self.tolerances.level:
            return f"{IMU} has an offset: it sees the soles tilted while they lie flat"
        for axis in (0, 1) if self._biped.feet.sensors else ():
            if abs(left[axis] - right[axis]) > self.tolerances.torque * self._biped.weight:
                name = FOOT_SENSORS[int(abs(right[axis]) > abs(left[axis]))]
                return f"{name} has a torque offset"
        return ""
