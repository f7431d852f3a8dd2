"""Readings that each look sound, checked against each other and against the robot's model.

A real robot is a little wrong everywhere, and may tip or fall. None of that is a sensor's fault.
"""

import math

import numpy as np

from balance_control.axes import FORWARD, XY, Y, Z
from balance_control.biped import Biped
from balance_control.estimator import StanceEstimate
from balance_control.tolerances import Tolerances
from balance_control.zmp import measured_zmp
from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE_Z, LEFT, PRESSURE, RIGHT, SIDES, TORQUE_X, TORQUE_Y

IMU = "IMU"
FOOT_SENSORS = tuple(f"{side} foot sensor" for side in SIDES)
LEG_TORQUES = tuple(f"{side} leg's effort in joint_states" for side in SIDES)
TIPPED_OVER = "the robot has tipped over"

# A foot's load, as a share of the weight. Below the first, its sensor must be reversed. Above the
# second it lies on the floor, and above the third its torque can be judged.
REVERSED_LOAD_SHARE = -0.15
FLAT_LOAD_SHARE = 0.1
FIRM_LOAD_SHARE = 0.3
# The soles lie flat while the ZMP is within this share of the way to the toes or heels.
FLAT_SHARE = 0.75
# Soles that have rocked or slipped ring for this long, and are not judged meanwhile.
RINGING_TIME_S = 0.3
# Loaded soles that all tilt by the first rock on an edge; by the second, the robot is falling.
ROCKING_TILT_RAD = 0.06
FALLING_TILT_RAD = 0.15
# The soles' true stiffness may differ from the profile's by this share.
FLEX_ERROR_SHARE = 0.5
# The robot is at rest while the ZMP is this near the centre of mass, in `Tolerances.torque`.
AT_REST_SHARE = 0.8

# The time constants of the low-pass filters on the loads, the offsets and the legs' strain.
LOAD_TIME_S = 0.04
OFFSET_TIME_S = 0.06
STRAIN_TIME_S = 1.0
# A sole that rocks on an edge hits the floor between two samples, and reads light for a while.
WALKING_OFFSET_TIME_S = 0.35
# A tick counts for no larger an offset than this share of the weight. More is an impact's.
LARGEST_OFFSET_SHARE = 0.6

# The vertical force and the moment about x, of a wrench or a momentum.
_LOAD_AND_ROLL = slice(FORCE_Z, TORQUE_X + 1)


class Plausibility:
    """On every tick call `watch_for_fall`, and `fault` if each sensor's reading is usable."""

    def __init__(self, biped: Biped, period: float) -> None:
        self._biped = biped
        self._period = period
        self._foot_stiffness = float(biped.sway_stiffness()[FORWARD]) / 2
        inward = max((abs(y) for _, y in biped.feet.cells), default=0.0)
        self._innermost = biped.half_stance - inward
        self.fallen = False
        self.rest_tilt = (0.0, 0.0)
        """The soles' roll and pitch that a calibration found. A tilt near it is no fault."""
        self.undecided = False
        """Whether a robot that was just set down must sway on before its torques can be judged."""
        self._momentum: Array | None = None
        self._momentum_time = -math.inf
        self._overhang = np.zeros(2)
        self._flat_for = math.inf
        self._firm_for = math.inf
        self._level_for = math.inf
        self._loads = np.full(2, FIRM_LOAD_SHARE)
        self._unexplained = np.zeros(2)  # load, and its moment about x
        self._smoothed = np.zeros(2)  # the same, filtered once more
        # For each foot, about x and y: the torque by which the legs strain against each other,
        # the torque that neither this nor the flex explains, and the sole's tilt.
        self._strain = np.zeros((2, 2))
        self._strain_samples = [0, 0]
        self._judged_for = 0.0
        self._torque_offsets = np.zeros((2, 2))
        self._tilts = np.zeros((2, 2))

    def watch_for_fall(self, estimate: StanceEstimate) -> None:
        """Update `fallen`, which lasts until the IMU sees the robot on a level sole again."""
        if estimate.imu_heading is None:
            return
        tilt = min(_tilts(estimate))
        if tilt < ROCKING_TILT_RAD:
            self.fallen = False
        elif tilt > FALLING_TILT_RAD and estimate.loaded.any() and not self._lies_flat(estimate):
            self.fallen = True

    def fault(self, estimate: StanceEstimate, tolerances: Tolerances, *, walked: bool) -> str:
        """Return what is wrong, or nothing. Once it has `walked`, the floor may be uneven."""
        self.undecided = False
        stance = estimate.stance
        loads = stance.wrenches[:, FORCE_Z] / self._biped.weight
        self._loads += self._period / LOAD_TIME_S * (loads - self._loads)
        left, right = self._loads.tolist()
        if min(left, right) < REVERSED_LOAD_SHARE:
            name = FOOT_SENSORS[RIGHT if right < left else LEFT]
            return f"{name} pulls on the floor: reverse its entry of feet.sign, or zero it"
        if max(abs(left), abs(right)) < FLAT_LOAD_SHARE:
            return "lifted off the floor: neither foot bears weight"
        if self._biped.feet.joint_torques:  # They are too coarse for the checks below.
            return ""
        # A sole that tips or lands breaks the model on which the other checks rest.
        if walked:
            level = _tilts(estimate)[int(np.argmax(loads))] < ROCKING_TILT_RAD
            self._level_for = self._level_for + self._period if level else 0.0
            flat = self._level_for > RINGING_TIME_S
            wrong_weight = self._wrong_weight(estimate, tolerances, WALKING_OFFSET_TIME_S, flat)
            return wrong_weight or (self._off_the_sole(stance.wrenches, tolerances) if flat else "")
        flat = self._lies_flat(estimate)
        firm = flat and min(loads.tolist()) > FIRM_LOAD_SHARE
        self._flat_for = self._flat_for + self._period if flat else 0.0
        self._firm_for = self._firm_for + self._period if firm else 0.0
        wrong_weight = self._wrong_weight(
            estimate, tolerances, OFFSET_TIME_S, self._flat_for > RINGING_TIME_S
        )
        wrong_torque = self._wrong_torque(estimate, tolerances, self._firm_for > RINGING_TIME_S)
        return wrong_weight or wrong_torque

    def _lies_flat(self, estimate: StanceEstimate) -> bool:
        """Return whether both feet bear load, with the ZMP well away from the toes and heels."""
        stance = estimate.stance
        sole_length, _ = self._biped.feet.size
        edge = stance.ground[FORCE_Z] * sole_length * FLAT_SHARE / 2
        lighter = min(stance.wrenches[:, FORCE_Z].tolist()) / self._biped.weight
        return bool(abs(stance.ground[TORQUE_Y]) < edge and lighter > FLAT_LOAD_SHARE)

    def _wrong_weight(
        self, estimate: StanceEstimate, tolerances: Tolerances, filter_time: float, flat: bool
    ) -> str:
        """Find a load that neither gravity nor the motion explains. Its moment tells the foot."""
        stance = estimate.stance
        before = self._momentum
        consecutive = abs(stance.time - self._momentum_time) < 1.5 * self._period
        self._momentum = estimate.momentum[_LOAD_AND_ROLL]
        self._momentum_time = stance.time
        unexplained = np.zeros(2)
        if flat and consecutive and before is not None:
            inertial = (self._momentum - before) / self._period
            carried = (stance.ground[_LOAD_AND_ROLL] - inertial) / self._biped.weight
            unexplained = carried - np.array([1.0, stance.centre_of_mass[Y]])
        unexplained /= max(abs(unexplained[0]) / LARGEST_OFFSET_SHARE, 1.0)
        self._unexplained += self._period / filter_time * (unexplained - self._unexplained)
        self._smoothed += self._period / OFFSET_TIME_S * (self._unexplained - self._smoothed)
        excess, _ = self._unexplained.tolist()
        if abs(excess) <= tolerances.weight:
            return ""
        # The moment holds the derivative of the gyro's noise, which one filter does not remove.
        load, moment = self._smoothed.tolist()
        acts_at_y = moment / load if load else 0.0
        if abs(acts_at_y) < self._innermost / 2:
            return "the foot sensors do not read the weight: an offset in both, or partly lifted"
        return f"{FOOT_SENSORS[RIGHT if acts_at_y < 0 else LEFT]} has a force offset"

    def _off_the_sole(self, wrenches: Array, tolerances: Tolerances) -> str:
        """Find a torque that no pressure under the sole can make, as on a foot in the air."""
        length, width = self._biped.feet.size
        for foot, (load, roll, pitch) in enumerate(wrenches[:, PRESSURE].tolist()):
            beyond = max(abs(roll) - load * width / 2, abs(pitch) - load * length / 2, 0.0)
            self._overhang[foot] += self._period / OFFSET_TIME_S * (beyond - self._overhang[foot])
            if self._overhang[foot] > tolerances.torque * self._biped.weight:
                return f"{FOOT_SENSORS[foot]} has a torque offset"
        return ""

    def _wrong_torque(self, estimate: StanceEstimate, tolerances: Tolerances, flat: bool) -> str:
        """Find soles that lie flat, yet seem tilted or bear torques that their flex does not."""
        torques = np.zeros((2, 2))
        tilts = np.zeros((2, 2))
        flex = np.zeros(2)  # the pitch torque that each sole's tilt implies
        if flat:
            for foot, sole in enumerate(estimate.soles):
                up_x, up_y, _ = sole.rotation[Z].tolist()
                _, roll, pitch = estimate.stance.wrenches[foot, PRESSURE].tolist()
                flex[foot] = self._foot_stiffness * up_x
                torques[foot] = roll, pitch - flex[foot]
                tilts[foot] = up_y, -up_x
            if self._rolls_on_an_edge(estimate, flex):
                torques -= self._strain_left_in(torques)
            else:
                self._learn_strain(estimate, torques, tolerances)
                torques -= self._strain
            self._judged_for += self._period
        self._torque_offsets += self._period / OFFSET_TIME_S * (torques - self._torque_offsets)
        self._tilts += self._period / OFFSET_TIME_S * (tilts - self._tilts)
        mean_tilt = ((self._tilts[LEFT] + self._tilts[RIGHT]) / 2).tolist()
        tilt = min(math.hypot(*mean_tilt), math.dist(mean_tilt, self.rest_tilt))
        least_stiffness = 2 * self._foot_stiffness * (1 - FLEX_ERROR_SHARE)
        bent = abs(estimate.stance.ground[TORQUE_Y]) / least_stiffness
        if tilt > tolerances.level + bent:
            return f"{IMU} has an offset: it sees the soles tilted while they lie flat"
        if not self._biped.feet.sensors:
            return ""
        allowed = tolerances.torque * self._biped.weight
        allowed += FLEX_ERROR_SHARE * abs(flex[LEFT] - flex[RIGHT])
        for axis, (left, right) in enumerate(self._torque_offsets.T.tolist()):
            if abs(left - right) <= allowed:
                continue
            if not self._strain_samples[axis] and self._judged_for < RINGING_TIME_S:
                self.undecided = True
            else:
                name = FOOT_SENSORS[RIGHT if abs(right) > abs(left) else LEFT]
                return f"{name} has a torque offset"
        return ""

    def _rolls_on_an_edge(self, estimate: StanceEstimate, flex: Array) -> bool:
        """Return whether flex and strain press one sole's toe or heel, which lets the strain go.

        It reads no torque, so that a broken sensor cannot hide behind it.
        """
        if not self._strain_samples[Y]:
            return False
        sole_length, _ = self._biped.feet.size
        held = FLAT_SHARE * sole_length / 2 * estimate.stance.wrenches[:, FORCE_Z]
        return bool((np.abs(flex + self._strain[:, Y]) > held).any())

    def _strain_left_in(self, torques: Array) -> Array:
        """Return the strain, between none and all of it, that explains the feet's torques best."""
        common = self._strain.mean(axis=0)
        whole = self._strain[LEFT] - common
        seen = (torques[LEFT] - torques[RIGHT]) / 2
        left = np.clip(seen, np.minimum(whole, 0.0), np.maximum(whole, 0.0))
        return np.array([common + left, common - left])

    def _learn_strain(
        self, estimate: StanceEstimate, torques: Array, tolerances: Tolerances
    ) -> None:
        """Follow the feet's torques for as long as their sum is what the model expects.

        Joint zeros that are a little off twist one leg against the other, with equal and opposite
        torques. A sensor's offset moves the measured ZMP from under the centre of mass.
        """
        stance = estimate.stance
        forward, left = (measured_zmp(stance.ground) - stance.centre_of_mass[XY]).tolist()
        for axis, imbalance in enumerate((left, forward)):  # which torques about x and y make
            if abs(imbalance) >= AT_REST_SHARE * tolerances.torque:
                continue
            if not self._strain_samples[axis]:
                self._torque_offsets[:, axis] = 0.0
            self._strain_samples[axis] += 1
            gain = max(1 / self._strain_samples[axis], self._period / STRAIN_TIME_S)
            self._strain[:, axis] += gain * (torques[:, axis] - self._strain[:, axis])


def _tilts(estimate: StanceEstimate) -> list[float]:
    """Return each sole's angle against the level, rad."""
    return [math.acos(min(max(sole.rotation.item(Z, Z), -1.0), 1.0)) for sole in estimate.soles]
