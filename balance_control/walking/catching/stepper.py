"""Stands and steps by the capture point alone, with no pattern.

On both feet the ZMP is put beyond the capture point, to bring it back. A foot lifts as soon as the
soles cannot do that, with no shift of weight before. Its place and time are then planned on every
tick. Points are complex, and lie in the stance frame of the tick at which it began.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from balance_control.axes import BODY, POSITION, SOLES, VELOCITY, XYZ, Z
from balance_control.biped import Biped
from balance_control.law import PlannedMotion, Stance
from balance_control.planar import Pose, clipped, midway
from balance_control.walking.catching.contact import Contact
from balance_control.walking.catching.gains import CatchGains
from balance_control.walking.catching.landing import Landing, LandingPlanner, SwingState
from balance_control.walking.catching.legs import Legs
from balance_control.walking.catching.pendulum import Pendulum
from balance_control.walking.catching.reach import LegReach
from balance_control.walking.catching.support import beyond, encloses, share_load
from balance_control.walking.catching.swing import CLEARING_TIME_S, TIME_FIXED_S, Swing
from balance_control.walking.catching.tipping import Tipping
from balance_control.walking.deflection import LegDemand
from balance_control.walking.footholds import points
from balance_control.walking.gait import OUTWARD, Footprints, Footstep, Gait
from balance_control.walking.pattern import footprint_of
from eyehand_core.arrays import Array
from eyehand_core.humanoid import GRAVITY, LEFT, RIGHT

# After a landing no foot lifts for this long, and the sensors ring for as long.
LANDING_TIME_S = 0.1
# A first step begins once the capture point is this far toward the soles' edge, since the estimate
# of a new push is still growing.
FIRST_STEP_SHARE = 0.8
# Feet in a stride are stiff, and would rattle. From this long after the landing, the command
# follows the measured body by no more than this share.
STRIDE_SETTLES_S = 0.3
STRIDE_FOLLOWING = 0.3
# In this last share of its swing, a walking foot is too low to go elsewhere, and lands at once.
LOW_SWING_SHARE = 0.42
# The swing foot rises at this share of the leg's acceleration.
LIFTING_SHARE = 0.17
# The pelvis keeps the legs within this share of their straight length, but sinks no more than
# so many leg lengths. It looks so far ahead, and takes these times to sink and to rise.
USUAL_STRETCH = 0.95
DEEPEST_CROUCH = 0.115
LOOK_AHEAD_S = 0.2
SINKING_TIME_S = 0.14
RISING_TIME_S = 0.5
# The ZMP bears half of a lasting push, up to this share of the soles, and the body leans into the
# rest. Its end is then easier to catch.
BEARING_SHARE = 0.4
# A wanted step begins once its ZMP would keep to this share of the other sole. Until then, but for
# no more than this time, the capture point is steered to so far from that sole toward the step.
READY_SHARE = 0.8
READY_AIM = 0.1
LONGEST_WAIT_S = 1.5
# The robot rests if its capture point is this near to its aim, and is let go if the push is this
# small; both in sole lengths.
RESTING_ERROR = 0.125
RESTING_PUSH = 0.2


class Stepper:
    """Call `begin`, and then `step` on every tick. `wanted` holds steps to take when it can."""

    def __init__(
        self, biped: Biped, gait: Gait, leg_moment: float, period: float, lead: int
    ) -> None:
        self._biped = biped
        self._gait = gait
        self._period = period
        self._lead = lead
        self.half_sole = complex(*biped.feet.size) / 2
        self._reach = LegReach(biped)
        self._legs = Legs(biped, self._reach, period)
        self._posture = np.zeros((2, 3, 6))
        self.contact = Contact(biped, self._posture, gait.lift, period)
        self.pendulum = Pendulum(biped, self._posture[:, BODY], leg_moment, period, lead)
        spacing = 2 * biped.half_stance
        nearest = min(2 * self.half_sole.imag + gait.gap, spacing)
        coupling = leg_moment * self.pendulum.omega**2
        self._planner = LandingPlanner(self._reach, self.half_sole, spacing, nearest, coupling)
        self.wanted: deque[Footstep] = deque()
        self.swing: Swing | None = None
        self.steps = 0
        """Touch-downs so far."""

    def tune(self, gains: CatchGains, stiffness: tuple[float, float, float]) -> None:
        """Change the gains, and a sole's stiffness."""
        self._planner.gains = gains
        self._legs.tune(gains, stiffness)

    def begin(self, stance: Stance, tipping: Tipping, command: Array) -> None:
        """Take over a robot on both feet, whose joints were last sent `command`."""
        posture = self._posture
        posture[:] = 0.0
        posture[POSITION] = stance.poses
        posture[POSITION, SOLES] = self._legs.floor_under(stance)
        posture[POSITION, BODY, Z] -= self._biped.height
        self._legs.begin(stance, command)
        self.contact.restart()
        self.zmp = self.contact.zmp(stance) or tipping.centre
        """The wanted one."""
        self.pendulum.floor = float(posture[POSITION, SOLES, Z].min())
        self.pendulum.begin(tipping, self.zmp)
        self.tipping = tipping
        """The state at the last command's time."""
        self.wanted.clear()
        self.swing = None
        self._share = 0.5
        self._waited = 0.0
        """How long the next wanted step has waited."""
        self._since_landing = math.inf
        self._last_rates = posture[VELOCITY].copy()

    def adopt_swing(self, foot: int, velocity: Array, landing: float) -> None:
        """After `begin`, take over a foot that is in the air, and due down in some time."""
        sole = self._posture[:, foot]
        sole[VELOCITY, XYZ] = velocity
        sole[POSITION, XYZ] += (self._lead - 1) * self._period * velocity
        self._last_rates[foot] = sole[VELOCITY]
        self.swing = Swing(self.beside(foot), sole, self._period, CLEARING_TIME_S)
        if landing < LOW_SWING_SHARE * self._gait.swing_time:
            self.swing.time_left = min(landing, TIME_FIXED_S)

    @property
    def feet(self) -> Footprints:
        """Where the soles are."""
        left, right = self._posture[POSITION, SOLES].tolist()
        return footprint_of(left), footprint_of(right)

    @property
    def rise(self) -> float:
        """The pelvis's speed upward, m/s."""
        return self._posture.item(VELOCITY, BODY, Z)

    @property
    def captured(self) -> bool:
        """Whether the soles, where they are, can bring the robot to rest."""
        share = FIRST_STEP_SHARE if self._since_landing == math.inf else 1.0
        return encloses(self.feet, self._capture_point, share * self.half_sole)

    @property
    def resting(self) -> bool:
        """Whether it stands on both feet, and has nearly come to rest."""
        error = abs(self._capture_point - self._rest())
        return not self.swing and error < RESTING_ERROR * 2 * self.half_sole.real

    @property
    def pushed(self) -> bool:
        """Whether a push lasts."""
        return abs(self.pendulum.lasting_push) > RESTING_PUSH * 2 * self.half_sole.real

    @property
    def _capture_point(self) -> complex:
        return self.tipping.capture_point(self.pendulum.omega)

    def beside(self, foot: int) -> Footstep:
        """Return the step that sets a foot beside the other."""
        apart = Pose(2j * OUTWARD[foot] * self._biped.half_stance)
        return Footstep(foot, self.feet[1 - foot].then(apart))

    def jolted(self, stance: Stance) -> bool:
        """Return whether a stance has the jolt of a landing in it."""
        if self.swing:
            return self.swing.elapsed > CLEARING_TIME_S and self.contact.touches(
                stance, self.swing.foot
            )
        return self._since_landing < LANDING_TIME_S

    def step(
        self,
        time: float,
        measured: tuple[Stance, Tipping] | None,
        strokes: Sequence[PlannedMotion],
        *,
        may_lift: bool = True,
    ) -> Array:
        """Return all joints' positions and velocities for the lead's end.

        Without a measurement it goes on as if the robot did as it is told.
        """
        stance, tipping = measured or (None, None)
        self._notice_landing(stance)
        self._measure(stance, tipping)
        may_lift &= self._since_landing >= LANDING_TIME_S
        if may_lift and not self.swing:
            self.swing = self._next_swing()
        pressure = self._step_on_one_foot(self.swing) if self.swing else self._stand()
        self.pendulum.turn(midway(*self.feet).yaw, on_one_foot=bool(self.swing))
        self.pendulum.advance(self.zmp, _feet_velocity(self._posture))
        self._legs.move_upper_body(strokes, time + self._lead * self._period)
        return self._move_legs(pressure)

    def _measure(self, stance: Stance | None, tipping: Tipping | None) -> None:
        """Let the feet that are down follow the floor, and bring `tipping` up to date."""
        contact = self.contact
        down = [1 - self.swing.foot] if self.swing else [LEFT, RIGHT]
        zmp = None
        if stance and tipping:
            contact.follow(stance, self._legs.floor_under(stance), down, self._share)
            tipping = tipping.placed(contact.frame)
            zmp = None if self.jolted(stance) else contact.zmp(stance)
        else:
            contact.hold(down)
        self.pendulum.floor = float(self._posture[POSITION, down, Z].mean())
        self.tipping = self.pendulum.measure(tipping, zmp, self._trust())

    def _trust(self) -> float:
        """Return how closely to follow the measured body."""
        if self.swing:
            return 1.0
        following = self._planner.gains.following
        left, right = self.feet
        striding = abs(left.to(right).point.real) > self.half_sole.real
        settled = self._since_landing > STRIDE_SETTLES_S
        return min(following, STRIDE_FOLLOWING) if striding and settled else following

    def _notice_landing(self, stance: Stance | None) -> None:
        swing = self.swing
        self._since_landing += self._period
        if swing and swing.may_land:
            landed = self.contact.touches(stance, swing.foot) if stance else swing.time_left <= 0
            if landed:
                self.swing = None
                self.steps += 1
                self._since_landing = 0.0

    def _next_swing(self) -> Swing | None:
        """Return the step that catches the robot; else a wanted one, once it is ready for that."""
        gains = self._planner.gains
        if not self.captured:
            swings = [self._swing_for(self.beside(foot)) for foot in (LEFT, RIGHT)]
            return min(swings, key=lambda swing: self._plan(swing, swing.times(gains)).cost)
        if not self.wanted:
            return None
        swing = self._swing_for(self.wanted[0])
        zmp = self._plan(swing, [gains.time]).zmp
        self._waited += self._period
        if zmp != clipped(zmp, READY_SHARE * self.half_sole) and self._waited < LONGEST_WAIT_S:
            return None
        self._waited = 0.0
        self.wanted.popleft()
        return swing

    def _swing_for(self, step: Footstep) -> Swing:
        return Swing(step, self._posture[:, step.foot], self._period)

    def _plan(self, swing: Swing, times: list[float]) -> Landing:
        """Return the best landing, in the frame of the supporting sole."""
        frame = self.feet[1 - swing.foot].to(Pose())
        state = SwingState(
            swing.foot,
            frame.then(Pose(swing.point)).point,
            frame.forward * swing.velocity,
            frame.then(swing.wanted).point,
            self._planner.gains.time - swing.elapsed,
        )
        return self._planner.best(state, self.tipping.placed(frame), self.pendulum.omega, times)

    def _step_on_one_foot(self, swing: Swing) -> complex:
        """Plan the landing anew, and move toward it. Return the other sole's centre of pressure."""
        plan = self._plan(swing, swing.times(self._planner.gains))
        support = self.feet[1 - swing.foot]
        swing.time_left = plan.time
        swing.place = support.then(Pose(plan.place)).point
        self.zmp = support.then(Pose(plan.zmp)).point
        self._share = float(swing.foot == LEFT)

        gains = self._planner.gains
        landed = Pose(swing.place, swing.wanted.yaw)
        height, roll, pitch = self.contact.floor_for(1 - swing.foot, swing.point, landed)
        lifting = LIFTING_SHARE * self._reach.acceleration
        swing.travel(self._planner.acceleration)
        swing.rise_and_land(height, gains.lift * self._gait.lift, gains.depth, lifting)
        swing.turn(roll, pitch)

        time = max(plan.time, 0.0)
        travel = self.tipping.centre_after(time, self.zmp, self.pendulum.omega)
        travel -= self.tipping.centre
        feet = (landed, support) if swing.foot == LEFT else (support, landed)
        self.pendulum.heave(self._height_for(feet, travel), max(time, SINKING_TIME_S))
        swing.time_left -= self._period
        swing.elapsed += self._period
        return self.zmp - support.point

    def _stand(self) -> complex:
        """Steer the capture point on both feet, and return their centre of pressure."""
        gains = self._planner.gains
        feet = self.feet
        aim = self._rest()
        if self.wanted:
            foot, pose = self.wanted[0]
            aim = feet[1 - foot].point + READY_AIM * (pose.point - feet[1 - foot].point)
        zmp = aim + gains.gain * (self._capture_point - aim)
        self._share, pressure = share_load(feet, zmp, gains.support * self.half_sole)
        left, right = feet
        self.zmp = left.point + self._share * (right.point - left.point) + pressure

        travels = 0j, LOOK_AHEAD_S * self.pendulum.velocity
        height = min(self._height_for(feet, travel) for travel in travels)
        now = self._posture.item(POSITION, BODY, Z) - self.pendulum.floor
        rising = height > now and self.rise > -self._gait.lift
        self.pendulum.heave(height, RISING_TIME_S if rising else SINKING_TIME_S)
        return pressure

    def _rest(self) -> complex:
        """Return where the capture point is to come to rest."""
        feet = self.feet
        aim = midway(*feet).point + self.pendulum.lasting_push / 2
        return aim - beyond(feet, aim, BEARING_SHARE * self.half_sole)

    def _height_for(self, feet: Footprints, travel: complex) -> float:
        """Return the pelvis's height over home that reaches both feet, after some travel."""
        pelvis = Pose(self._legs.pelvis + travel, midway(*feet).yaw)
        reached = (
            self._reach.highest(f, sole, pelvis, USUAL_STRETCH) for f, sole in enumerate(feet)
        )
        return max(min(0.0, *reached), -DEEPEST_CROUCH * self._reach.length)

    def _move_legs(self, pressure: complex) -> Array:
        posture = self._posture
        swing = self.swing
        accelerations = np.zeros((3, 6))
        accelerations[BODY, Z] = (self.pendulum.load - 1) * GRAVITY
        if swing:
            accelerations[swing.foot] = (posture[VELOCITY] - self._last_rates)[
                swing.foot
            ] / self._period
        self._last_rates = posture[VELOCITY].copy()
        demand = LegDemand(self._share, [self.pendulum.load * pressure] * 2, accelerations)
        way = swing.way if swing else 0j
        motion = self._legs.follow(posture, demand, swing.foot if swing else None, way)
        followed = self._legs.followed
        self.pendulum.note_spin(self._legs.trajectory.spin(followed), _feet_velocity(followed))
        return motion


def _feet_velocity(posture: Array) -> complex:
    return complex(points(posture[VELOCITY, SOLES]).sum())
