"""The body's motion over the feet: that of a pendulum, kept close to the measured robot.

The commanded momentum is what the wanted ZMP gives, so that stiff legs make that ZMP as soft ones
do. The centre of mass moves as fast as that momentum asks, beside the legs' own.
"""

import math
from collections import deque

import numpy as np
import pinocchio as pin

from balance_control.axes import PITCH, POSITION, ROLL, VELOCITY, XY, YAW, Z
from balance_control.biped import Biped
from balance_control.planar import shortened
from balance_control.walking.catching.approach import approach, move_at
from balance_control.walking.catching.tipping import Tipping
from eyehand_core.arrays import Array
from eyehand_core.humanoid import GRAVITY

# How fast the commanded centre of mass and momentum follow the measured ones.
CENTRE_RATE_PER_S = 13.0
MOMENTUM_RATE_PER_S = 36.0
# The centre of mass also yields to a ZMP that is off its command, at this rate times the error.
YIELDING_RATE_PER_S = 0.5
# No plan counts on a push of more heights of the centre of mass than this. One so strong could not
# be stood for long, and is taken for a shove that is about to end.
LARGEST_PUSH = 0.28
# A push lasts as far as it shows after smoothing over this time. A sudden change of it is believed
# only beyond so many heights of the centre of mass.
LASTING_TIME_S = 0.125
PUSH_NOISE = 0.022
# The pelvis sinks and rises at no more than this share of gravity.
MOST_HEAVE = 0.2
# It comes upright in this time, and no harder than this.
RIGHTING_TIME_S = 0.3
MOST_RIGHTING_RAD_S2 = 20.0
# On one foot it turns against the swinging leg, whose twist a sole's edge could not hold: by this
# share of that twist on each tick. Meanwhile it turns back to the feet's heading at this rate.
COUNTER_TURN_SHARE = 0.85
TURNING_BACK_PER_S = 2.0


class Pendulum:
    """`body` is the body's pose and its rates, shaped (2, 6), which it moves in place.

    `leg_moment` is `b` in `pattern.py`. A command is for `lead` ticks after its measurement.
    """

    def __init__(
        self, biped: Biped, body: Array, leg_moment: float, period: float, lead: int
    ) -> None:
        self._body = body
        self._leg_moment = leg_moment
        self._period = period
        self._lead = lead
        self._home_height = float(biped.home_centre_of_mass()[Z])
        home = biped.configuration(biped.home_root, biped.robot.home)
        pin.ccrba(biped.model, biped.data, home, np.zeros(biped.model.nv))
        self._yaw_inertia = float(biped.data.Ig.inertia[Z, Z]) / biped.weight
        self.floor = 0.0
        """The floor's height, from which the body's counts."""
        self.begin(Tipping(0j, 0j, 0j), 0j)

    def begin(self, measured: Tipping, zmp: complex) -> None:
        """Start from a measured state, and carry it on to the time of the last command."""
        centre, momentum, push = measured
        self.load = 1.0
        """The floor's force that the last tick asked for, in weights."""
        self._velocity = self.omega**2 * momentum
        self._sent = deque([measured], maxlen=self._lead)
        """The commanded states, a tick apart, from the time of the coming measurement on."""
        for _ in range(self._lead - 1):
            momentum += self._period * (centre + push - zmp)
            centre += self._period * self._velocity
            self._sent.append(Tipping(centre, momentum, push))
        self._error = Tipping(0j, 0j, 0j)
        self._zmps = deque([zmp] * self._lead, maxlen=self._lead)
        self._zmp_error = 0j
        self._push = push
        self.lasting_push = push
        self._spin = -2 * self._leg_moment * self._velocity
        self._twist = 0.0
        self._correcting = 0j
        self._place(centre, self._velocity)

    @property
    def omega(self) -> float:
        """The rate at which the capture point runs away from the ZMP, 1/s."""
        return (self._height / GRAVITY - 2 * self._leg_moment) ** -0.5

    @property
    def _height(self) -> float:
        return self._home_height + self._body.item(POSITION, Z) - self.floor

    @property
    def velocity(self) -> complex:
        """That of the centre of mass."""
        return self._velocity

    def measure(self, measured: Tipping | None, zmp: complex | None, trust: float) -> Tipping:
        """Compare a measurement with its command, and return the state at the last command's time.

        Only the share `trust` of the difference counts. Without a measurement, or without a
        measured `zmp`, the robot is taken to have done as it was told.
        """
        self._error = Tipping(0j, 0j, 0j)
        self._zmp_error = 0j if zmp is None else trust * (zmp - self._zmps[0])
        if measured:
            centre, momentum, _ = self._sent[0]
            self._error = Tipping(
                trust * (measured.centre - centre), trust * (measured.momentum - momentum), 0j
            )
            self._push = self._without_noise(measured.push, PUSH_NOISE * self._home_height / trust)
        centre, momentum, _ = self._sent[-1]
        growth = math.exp(self.omega * self._period * (self._lead - 1))
        push = shortened(self._push, LARGEST_PUSH * self._home_height)
        momentum += growth * self._error.momentum
        return Tipping(centre + growth * self._error.centre, momentum, push)

    def _without_noise(self, push: complex, noise: float) -> complex:
        """Follow the lasting push, and return it with any sudden change beyond the noise."""
        self.lasting_push += self._period / LASTING_TIME_S * (push - self.lasting_push)
        return push - shortened(push - self.lasting_push, noise)

    def heave(self, height: float, time: float) -> None:
        """Move the pelvis a tick toward a height over home, which it is to have in some time."""
        state = self._body[:, Z]
        before = state.item(VELOCITY)
        approach(state, self.floor + height, time, MOST_HEAVE * GRAVITY, self._period)
        self.load = 1 + (state.item(VELOCITY) - before) / (self._period * GRAVITY)

    def turn(self, heading: float, *, on_one_foot: bool) -> None:
        """Turn the pelvis a tick toward the upright, and toward the feet's heading."""
        period = self._period
        for axis in (ROLL, PITCH):
            approach(self._body[:, axis], 0.0, RIGHTING_TIME_S, MOST_RIGHTING_RAD_S2, period)
        state = self._body[:, YAW]
        if on_one_foot:
            yaw, rate = state.tolist()
            excess = self._twist / self._yaw_inertia + TURNING_BACK_PER_S * (yaw - heading)
            move_at(state, rate - COUNTER_TURN_SHARE * excess, period)
        else:
            approach(state, heading, RIGHTING_TIME_S, MOST_RIGHTING_RAD_S2, period)

    def advance(self, zmp: complex, feet_velocity: complex) -> None:
        """Fall for a tick over a ZMP. `feet_velocity` is the sum of both feet's."""
        period = self._period
        centre, momentum, _ = self._sent[-1]
        rising = self._body.item(VELOCITY, Z) / self._height
        momentum += period * (self.load * (centre - zmp) + self._push + rising * momentum)
        kick = period * MOMENTUM_RATE_PER_S * self._error.momentum
        spin = self._spin + self._leg_moment * feet_velocity
        velocity = (momentum + kick - spin) * GRAVITY / self._height
        self._sent.append(Tipping(centre + period * (self._velocity + velocity) / 2, momentum, 0j))
        self._velocity = velocity
        self._zmps.append(zmp)
        # The corrections go into the commands that are on their way too, or they would be repeated.
        self._correcting = CENTRE_RATE_PER_S * self._error.centre
        self._correcting += YIELDING_RATE_PER_S * self._zmp_error
        for index, (centre, momentum, _) in enumerate(list(self._sent)):
            self._sent[index] = Tipping(centre + period * self._correcting, momentum + kick, 0j)
        self._place(self._sent[-1].centre, velocity + self._correcting)

    def note_spin(self, spin: Array, feet_velocity: complex) -> None:
        """Take the last command's angular momentum about the centre of mass, over the weight.

        It is kept without the parts of the feet and of the correction, which change at once.
        """
        about_x, about_y, self._twist = spin.tolist()
        changing = self._leg_moment * (feet_velocity - 2 * self._correcting)
        self._spin = complex(about_y, -about_x) - changing

    def _place(self, centre: complex, velocity: complex) -> None:
        self._body[:, XY] = (centre.real, centre.imag), (velocity.real, velocity.imag)
