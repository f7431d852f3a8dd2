"""Finding a foot sensor or an IMU that cannot be trusted, and naming it."""

import math
import operator
from dataclasses import dataclass

import numpy as np

from balance_control.biped import Biped
from balance_control.estimator import Attitude, StanceEstimate
from balance_control.plausibility import FOOT_SENSORS, IMU, LEG_TORQUES, TIPPED_OVER, Plausibility
from balance_control.tolerances import Tolerances
from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.humanoid import IMU_RATE, IMU_XYZW
from eyehand_core.kinematics import rotated, triple
from eyehand_core.robot.state import OTHER_CLOCK
from eyehand_core.rotations import from_quaternion, log3, plus, product

UNCHECKED = "the foot sensors and the IMU are not checked yet"
# At the start, the sensors count as sound after this long without a fault.
FIRST_CHECK_TIME_S = 0.08
SATURATED_SHARE = 0.999  # of a sensor's range
# A foot that lands hard may saturate its sensor for so many ticks.
IMPACT_TICKS = 2
QUATERNION_NORM_TOLERANCE = 0.01
# The time over which the IMU's attitude is compared with its gyro.
DRIFT_TIME_S = 0.5
# A body that rolls or pitches this fast, by both its attitude and its gyro, is falling or bouncing.
# For a time after that, a reading that is out of range or implausible is no fault of its sensor's.
TUMBLING_RAD_S = 0.8
TUMBLING_TIME_S = 0.5
TUMBLING = "the robot is falling or bouncing"


@dataclass(frozen=True)
class SensorReading:
    """A sensor's values: a wrench, cell forces, or an IMU's xyzw quaternion and rates."""

    time: float
    values: Array


class SensorMonitor:
    """Call a `check_` method for each sensor, then `verdict`, on every tick."""

    def __init__(self, biped: Biped, tolerances: Tolerances, period: float) -> None:
        self.tolerances = tolerances
        self._period = period
        feet = biped.feet
        wrench_range = [feet.force_range] * 3 + [feet.torque_range] * 3
        ranges = [feet.force_range] * len(feet.cells) or wrench_range
        self._range = [SATURATED_SHARE * value for value in ranges]
        self._foot_names = LEG_TORQUES if feet.joint_torques else FOOT_SENSORS
        self.no_load = np.zeros(len(self._range))
        self._plausibility = Plausibility(biped, period)
        self.walked = False
        """Once the robot has walked, nothing is known of the floor under its soles."""
        self._found: list[str] = []
        """This tick's faults of single sensors."""
        self._suspected: list[str] = []
        """Those that a fall would explain as well."""
        self._saturated_ticks = [0, 0]
        self._steady_for = math.inf
        self._fault = UNCHECKED
        self._sound_ticks = 0
        self._has_failed = False
        self._previous: Attitude | None = None
        self._previous_time = 0.0
        self._drift = np.zeros(2)
        """The roll and pitch, in the world's axes, that the gyro does not explain."""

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

    def expect_tilt(self, roll_and_pitch: tuple[float, float]) -> None:
        """Take soles that seem tilted by this much, as calibrated, for level."""
        self._plausibility.rest_tilt = roll_and_pitch

    def check_foot(self, foot: int, reading: SensorReading | None, time: float) -> Array:
        """Return a foot's values, or zeros if they are unusable."""
        name = self._foot_names[foot]
        values = self._usable(name, reading, time)
        if values is None:
            return self.no_load
        if len(values) != len(self._range):
            self._found.append(f"{name} gives {len(values)} values, not {len(self._range)}")
            return self.no_load
        saturated = any(map(operator.ge, map(abs, values.tolist()), self._range))
        self._saturated_ticks[foot] = self._saturated_ticks[foot] + 1 if saturated else 0
        if self._saturated_ticks[foot] > (IMPACT_TICKS if self.walked else 0):
            self._suspected.append(f"{name} is saturated")
            return self.no_load
        return values

    def check_imu(self, reading: SensorReading | None, time: float) -> Attitude | None:
        """Return the IMU's attitude, unless it is unusable."""
        previous = self._previous
        self._previous = None
        values = self._usable(IMU, reading, time)
        if reading is None or values is None:
            return None
        numbers = values.tolist()
        xyzw = numbers[IMU_XYZW]
        rates = numbers[IMU_RATE]
        if abs(math.hypot(*xyzw) - 1) > QUATERNION_NORM_TOLERANCE:
            self._found.append(f"{IMU} reports no orientation")
            return None
        if max(map(abs, rates)) >= SATURATED_SHARE * self.tolerances.gyro_range:
            self._suspected.append(f"{IMU} is saturated")
            return None
        now = Attitude(from_quaternion(*xyzw), np.array(rates, float))
        # Ticks can be skipped, and a reading can serve two of them.
        elapsed = reading.time - self._previous_time
        self._previous = now
        self._previous_time = reading.time
        if previous is not None:
            tipping_rate = _compare_with_gyro(
                previous.rotation,
                now.rotation,
                previous.rate,
                now.rate,
                elapsed,
                self._period,
                self._drift,
            )
            if tipping_rate > TUMBLING_RAD_S:
                self._steady_for = 0.0
        if math.hypot(*self._drift.tolist()) > self.tolerances.attitude_drift:
            self._suspected.append(f"{IMU} has an offset: its attitude and its gyro disagree")
            return None
        return now

    def verdict(self, estimate: StanceEstimate) -> str:
        """Return the current fault, or nothing. A fault outlasts its cause by `recovery`."""
        checks = self._plausibility
        checks.watch_for_fall(estimate)
        if checks.fallen:
            found = TIPPED_OVER  # Its impact saturates sensors that are sound.
        elif self._found or self._suspected:
            found = "; ".join(self._found + self._suspected)
        else:
            found = checks.fault(estimate, self.tolerances, walked=self.walked)
        if found and not (checks.fallen or self._found) and self._steady_for < TUMBLING_TIME_S:
            found = TUMBLING
        self._steady_for += self._period
        self._found.clear()
        self._suspected.clear()
        if found:
            self._fault = found
            self._sound_ticks = 0
            self._has_failed = True
        elif not checks.undecided:
            self._sound_ticks += 1
        wait = self.tolerances.recovery if self._has_failed else FIRST_CHECK_TIME_S
        if self._sound_ticks * self._period > wait:
            self._fault = ""
        return self._fault


@njit("(f8[:, ::1], f8[:, ::1], f8[::1], f8[::1], f8, f8, f8[::1])", cache=True)
def _compare_with_gyro(
    before: Array,
    now: Array,
    rate_before: Array,
    rate_now: Array,
    elapsed: float,
    period: float,
    drift: Array,
) -> float:
    """Update `drift`, and return how fast the body tips by both its attitude and its gyro."""
    turned = log3(product(before.T, now))
    rate = triple(rate_now, 0)
    unexplained = rotated(now, plus(turned, plus(triple(rate_before, 0), rate), -elapsed / 2))
    for axis in range(len(drift)):
        drift[axis] = (1 - period / DRIFT_TIME_S) * drift[axis] + unexplained[axis]
    by_attitude = math.hypot(*rotated(now, turned)[:2]) / max(elapsed, period)
    return min(by_attitude, math.hypot(*rotated(now, rate)[:2]))
