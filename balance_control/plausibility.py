"""Readings that each look sound, checked against each other and against the robot's model.

A real robot is a little wrong everywhere, and may tip or fall. None of that is a sensor's fault.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from balance_control.axes import FORWARD, PITCH, ROLL, SOLES, X, Y
from balance_control.biped import Biped
from balance_control.estimator import StanceEstimate
from balance_control.law import Stance
from balance_control.tolerances import Tolerances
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


@dataclass(slots=True)
class _Foot:
    """One tick of a foot, in plain numbers, which at this size are faster than arrays."""

    load: float
    roll_torque: float
    pitch_torque: float
    up_x: float
    """The x and y of the vertical, in the sole's frame."""
    up_y: float
    tilt: float
    """The sole's angle against the level."""


class _LowPass:
    """A first-order filter of two values."""

    def __init__(self, values: list[float], period: float) -> None:
        self.values = values
        self._period = period

    def update(self, inputs: Sequence[float], time_constant: float) -> list[float]:
        """Take a tick's inputs, and return the values."""
        gain = self._period / time_constant
        first, second = self.values
        self.values = [first + gain * (inputs[0] - first), second + gain * (inputs[1] - second)]
        return self.values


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
        self._momentum: list[float] | None = None
        self._momentum_time = -math.inf
        self._overhang = [0.0, 0.0]
        self._flat_for = math.inf
        self._firm_for = math.inf
        self._level_for = math.inf
        self._loads = _LowPass([FIRM_LOAD_SHARE, FIRM_LOAD_SHARE], period)
        self._unexplained = _LowPass([0.0, 0.0], period)  # load, and its moment about x
        self._smoothed = _LowPass([0.0, 0.0], period)  # the same, filtered once more
        # About x and then y, for each foot: the torque by which the legs strain against each
        # other, and the torque that neither this nor the flex explains.
        self._strain = [[0.0, 0.0], [0.0, 0.0]]
        self._torque_offsets = [_LowPass([0.0, 0.0], period), _LowPass([0.0, 0.0], period)]
        self._strain_samples = [0, 0]
        self._judged_for = 0.0
        self._mean_tilt = _LowPass([0.0, 0.0], period)  # of the soles, about x and y

    def watch_for_fall(self, estimate: StanceEstimate) -> None:
        """Update `fallen`, which lasts until the IMU sees the robot on a level sole again."""
        if estimate.imu_heading is None:
            return
        tilt = min(map(_tilt, estimate.stance.poses.tolist()[SOLES]))
        if tilt < ROCKING_TILT_RAD:
            self.fallen = False
        elif tilt > FALLING_TILT_RAD and estimate.loaded.any():
            self.fallen |= not self._lies_flat(estimate.stance, _feet(estimate.stance))

    def fault(self, estimate: StanceEstimate, tolerances: Tolerances, *, walked: bool) -> str:
        """Return what is wrong, or nothing. Once it has `walked`, the floor may be uneven."""
        self.undecided = False
        stance = estimate.stance
        feet = _feet(stance)
        weight = self._biped.weight
        loads = [feet[LEFT].load / weight, feet[RIGHT].load / weight]
        left, right = self._loads.update(loads, LOAD_TIME_S)
        if min(left, right) < REVERSED_LOAD_SHARE:
            name = FOOT_SENSORS[RIGHT if right < left else LEFT]
            return f"{name} pulls on the floor: reverse its entry of feet.sign, or zero it"
        if max(abs(left), abs(right)) < FLAT_LOAD_SHARE:
            return "lifted off the floor: neither foot bears weight"
        if self._biped.feet.joint_torques:  # They are too coarse for the checks below.
            return ""
        # A sole that tips or lands breaks the model on which the other checks rest.
        if walked:
            level = feet[RIGHT if loads[RIGHT] > loads[LEFT] else LEFT].tilt < ROCKING_TILT_RAD
            self._level_for = self._level_for + self._period if level else 0.0
            flat = self._level_for > RINGING_TIME_S
            wrong_weight = self._wrong_weight(estimate, tolerances, WALKING_OFFSET_TIME_S, flat)
            return wrong_weight or (self._off_the_sole(feet, tolerances) if flat else "")
        flat = self._lies_flat(stance, feet)
        firm = flat and min(loads) > FIRM_LOAD_SHARE
        self._flat_for = self._flat_for + self._period if flat else 0.0
        self._firm_for = self._firm_for + self._period if firm else 0.0
        wrong_weight = self._wrong_weight(
            estimate, tolerances, OFFSET_TIME_S, self._flat_for > RINGING_TIME_S
        )
        wrong_torque = self._wrong_torque(stance, feet, tolerances, self._firm_for > RINGING_TIME_S)
        return wrong_weight or wrong_torque

    def _lies_flat(self, stance: Stance, feet: list[_Foot]) -> bool:
        """Return whether both feet bear load, with the ZMP well away from the toes and heels."""
        sole_length, _ = self._biped.feet.size
        load, _, pitch_torque = stance.ground.tolist()[PRESSURE]
        edge = load * sole_length * FLAT_SHARE / 2
        lighter = min(feet[LEFT].load, feet[RIGHT].load) / self._biped.weight
        return bool(abs(pitch_torque) < edge and lighter > FLAT_LOAD_SHARE)

    def _wrong_weight(
        self, estimate: StanceEstimate, tolerances: Tolerances, filter_time: float, flat: bool
    ) -> str:
        """Find a load that neither gravity nor the motion explains. Its moment tells the foot."""
        stance = estimate.stance
        before = self._momentum
        consecutive = abs(stance.time - self._momentum_time) < 1.5 * self._period
        self._momentum = estimate.momentum.tolist()
        self._momentum_time = stance.time
        load = 0.0
        moment = 0.0
        if flat and consecutive and before is not None:
            ground = stance.ground.tolist()
            lifting = (self._momentum[FORCE_Z] - before[FORCE_Z]) / self._period
            rolling = (self._momentum[TORQUE_X] - before[TORQUE_X]) / self._period
            weight = self._biped.weight
            load = (ground[FORCE_Z] - lifting) / weight - 1.0
            moment = (ground[TORQUE_X] - rolling) / weight - stance.centre_of_mass.item(Y)
        impact = max(abs(load) / LARGEST_OFFSET_SHARE, 1.0)
        unexplained = self._unexplained.update([load / impact, moment / impact], filter_time)
        # The moment holds the derivative of the gyro's noise, which one filter does not remove.
        load, moment = self._smoothed.update(unexplained, OFFSET_TIME_S)
        excess, _ = unexplained
        if abs(excess) <= tolerances.weight:
            return ""
        acts_at_y = moment / load if load else 0.0
        if abs(acts_at_y) < self._innermost / 2:
            return "the foot sensors do not read the weight: an offset in both, or partly lifted"
        return f"{FOOT_SENSORS[RIGHT if acts_at_y < 0 else LEFT]} has a force offset"

    def _off_the_sole(self, feet: list[_Foot], tolerances: Tolerances) -> str:
        """Find a torque that no pressure under the sole can make, as on a foot in the air."""
        length, width = self._biped.feet.size
        for side, foot in enumerate(feet):
            beyond_edge = abs(foot.roll_torque) - foot.load * width / 2
            beyond_end = abs(foot.pitch_torque) - foot.load * length / 2
            beyond = max(beyond_edge, beyond_end, 0.0)
            self._overhang[side] += self._period / OFFSET_TIME_S * (beyond - self._overhang[side])
            if self._overhang[side] > tolerances.torque * self._biped.weight:
                return f"{FOOT_SENSORS[side]} has a torque offset"
        return ""

    def _wrong_torque(
        self, stance: Stance, feet: list[_Foot], tolerances: Tolerances, flat: bool
    ) -> str:
        """Find soles that lie flat, yet seem tilted or bear torques that their flex does not."""
        left, right = feet
        torques = [[0.0, 0.0], [0.0, 0.0]]
        tilts = [0.0, 0.0]
        flex = [0.0, 0.0]  # the pitch torque that each sole's tilt implies
        if flat:
            flex = [self._foot_stiffness * left.up_x, self._foot_stiffness * right.up_x]
            tilts = [(left.up_y + right.up_y) / 2, -(left.up_x + right.up_x) / 2]
            torques = self._without_strain(stance, feet, flex, tolerances)
            self._judged_for += self._period
        for axis in (X, Y):
            self._torque_offsets[axis].update(torques[axis], OFFSET_TIME_S)
        mean_tilt = self._mean_tilt.update(tilts, OFFSET_TIME_S)
        tilt = min(math.hypot(*mean_tilt), math.dist(mean_tilt, self.rest_tilt))
        least_stiffness = 2 * self._foot_stiffness * (1 - FLEX_ERROR_SHARE)
        bent = abs(stance.ground.item(TORQUE_Y)) / least_stiffness
        if tilt > tolerances.level + bent:
            return f"{IMU} has an offset: it sees the soles tilted while they lie flat"
        if not self._biped.feet.sensors:
            return ""
        allowed = tolerances.torque * self._biped.weight
        return self._unequal_offsets(allowed + FLEX_ERROR_SHARE * abs(flex[LEFT] - flex[RIGHT]))

    def _unequal_offsets(self, allowed: float) -> str:
        """Name the foot whose torque has an offset, if the two differ by more than is allowed."""
        for axis in (X, Y):
            left, right = self._torque_offsets[axis].values
            if abs(left - right) <= allowed:
                continue
            if not self._strain_samples[axis] and self._judged_for < RINGING_TIME_S:
                self.undecided = True
            else:
                name = FOOT_SENSORS[RIGHT if abs(right) > abs(left) else LEFT]
                return f"{name} has a torque offset"
        return ""

    def _without_strain(
        self, stance: Stance, feet: list[_Foot], flex: list[float], tolerances: Tolerances
    ) -> list[list[float]]:
        """Return the torques about x and y that neither the flex nor the strain explains."""
        left, right = feet
        torques = [
            [left.roll_torque, right.roll_torque],
            [left.pitch_torque - flex[LEFT], right.pitch_torque - flex[RIGHT]],
        ]
        if self._rolls_on_an_edge(feet, flex):
            strains = list(map(_strain_left_in, torques, self._strain))
        else:
            self._learn_strain(stance, torques, tolerances)
            strains = self._strain
        for axis in (X, Y):
            for side in (LEFT, RIGHT):
                torques[axis][side] -= strains[axis][side]
        return torques

    def _rolls_on_an_edge(self, feet: list[_Foot], flex: list[float]) -> bool:
        """Return whether flex and strain press one sole's toe or heel, which lets the strain go.

        It reads no torque, so that a broken sensor cannot hide behind it.
        """
        if not self._strain_samples[Y]:
            return False
        sole_length, _ = self._biped.feet.size
        lever = FLAT_SHARE * sole_length / 2
        strain = self._strain[Y]
        return (
            abs(flex[LEFT] + strain[LEFT]) > lever * feet[LEFT].load
            or abs(flex[RIGHT] + strain[RIGHT]) > lever * feet[RIGHT].load
        )

    def _learn_strain(
        self, stance: Stance, torques: list[list[float]], tolerances: Tolerances
    ) -> None:
        """Follow the feet's torques for as long as their sum is what the model expects.

        Joint zeros that are a little off twist one leg against the other, with equal and opposite
        torques. A sensor's offset moves the measured ZMP from under the centre of mass.
        """
        load, roll_torque, pitch_torque = stance.ground.tolist()[PRESSURE]
        x, y, _ = stance.centre_of_mass.tolist()
        for axis, imbalance in enumerate((roll_torque / load - y, -pitch_torque / load - x)):
            if abs(imbalance) >= AT_REST_SHARE * tolerances.torque:
                continue
            if not self._strain_samples[axis]:
                self._torque_offsets[axis].values = [0.0, 0.0]
            self._strain_samples[axis] += 1
            gain = max(1 / self._strain_samples[axis], self._period / STRAIN_TIME_S)
            strain = self._strain[axis]
            for side in (LEFT, RIGHT):
                strain[side] += gain * (torques[axis][side] - strain[side])


def _feet(stance: Stance) -> list[_Foot]:
    feet = []
    wrenches = stance.wrenches.tolist()
    poses = stance.poses.tolist()
    for side in (LEFT, RIGHT):
        pose = poses[side]
        load, roll_torque, pitch_torque = wrenches[side][PRESSURE]
        up_x = -math.sin(pose[PITCH])
        up_y = math.cos(pose[PITCH]) * math.sin(pose[ROLL])
        feet.append(_Foot(load, roll_torque, pitch_torque, up_x, up_y, _tilt(pose)))
    return feet


def _tilt(pose: list[float]) -> float:
    return math.acos(math.cos(pose[PITCH]) * math.cos(pose[ROLL]))


def _strain_left_in(torques: list[float], strain: list[float]) -> list[float]:
    """Return the strain, between none and all of it, that explains both feet's torques best."""
    common = (strain[LEFT] + strain[RIGHT]) / 2
    whole = strain[LEFT] - common
    seen = (torques[LEFT] - torques[RIGHT]) / 2
    left = min(max(seen, min(whole, 0.0)), max(whole, 0.0))
    return [common + left, common - left]
