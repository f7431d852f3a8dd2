"""The stroke planner's parameters."""

from dataclasses import dataclass, replace
from typing import Annotated

from eyehand_core.settings import within

# A serve gets no speed from the ball, and the body is at rest when it begins, so the bound on
# the ZMP's shift is this many times as wide,
SERVE_ALLOWANCE = 1.35
# and that on the twist this many. With more, the legs turn the pelvis away at the hit to spare the
# soles, and the serve falls short.
SERVE_TWIST_ALLOWANCE = 1.1

_Share = Annotated[float, within(0.001, 1.0)]
_Reach = Annotated[float, within(0.001, 10.0, "m")]
_Coordinate = Annotated[float, within(-2.0, 2.0, "m")]


@dataclass(frozen=True)
class AimSettings:
    """What a return should be like."""

    ground_speed: Annotated[float, within(0.5, 20.0, "m/s")] = 3.9
    """A return's mean speed over the table, unless the net needs a slower and higher one. Faster
    returns are flatter, and need harder strokes."""
    net_margin: Annotated[float, within(0.0, 1.0, "m")] = 0.06
    """The least gap between the ball and the top of the net. Raise it if returns end in the net.
    A serve keeps half of it."""


@dataclass(frozen=True)
class SwingSettings:
    """How hard a stroke may be."""

    speed_share: _Share = 0.92
    """The share of the guard's speed limits to use. Start at 0.4 on hardware: balls that need
    more are let go."""
    effort_share: _Share = 0.8
    """The share of each joint's acceleration and torque limits to use. Start at 0.4 on hardware."""
    zmp_shift: Annotated[float, within(0.001, 10.0, "m")] = 0.22
    """The most that a stroke would move the ZMP if the legs did nothing about it. Lower it if the
    soles lift. A serve may take 35% more."""
    twist: Annotated[float, within(0.001, 10.0, "m")] = 0.08
    """The most torque about the vertical that a stroke asks of the floor, over the robot's weight.
    Lower it if the soles slip, as they do at 0.13 in simulation. A serve may take 10% more."""
    follow_through: Annotated[float, within(0.02, 3.0, "s")] = 0.22
    """The least time from the hit to rest. Longer is gentler, and leaves less for the next ball."""
    recovery: Annotated[float, within(0.05, 10.0, "s")] = 0.6
    """The least time from the end of the follow-through to the ready pose."""
    margin: Annotated[float, within(0.0001, 0.5, "m")] = 0.02
    """The distance to keep from the body and the table. It must exceed the arm's tracking error
    and the body's sway."""
    driver_lag: Annotated[float, within(0.0, 0.3, "s")] = 0.0
    """The time constant with which the driver smooths its commands. Strokes lead by as much."""
    tilt_cost: Annotated[float, within(0.001, 10.0, "m")] = 0.05
    """The shift of the ZMP that costs a stroke as much as a joint at its acceleration limit. Lower
    it for strokes that rock the body less."""
    twist_cost: Annotated[float, within(0.001, 10.0, "m")] = 0.05
    """The same for the twist. Lower it for strokes that turn the soles less."""
    asked_share: _Share = 1.0
    """The share of `speed_share`, `effort_share`, `zmp_shift` and `twist` that a return may use
    for a pace or a spin that is asked for. Such a stroke runs at its bounds from start to end.
    Lower it if the joints then lag or overshoot."""
    lean: tuple[_Reach, _Reach] = (0.085, 0.12)
    """The half axes, forward and sideways, of the ellipse within which a stroke keeps the robot's
    centre of mass if the legs do nothing about it: about 0.7 of the way to the soles' edge. Lower
    them if the robot rocks onto its toes after a bow."""
    wide_stance: Annotated[float, within(1.0, 3.0)] = 1.0
    """With footwork the feet stand further apart, and `zmp_shift`, `twist` and `lean` are this
    many times as wide."""

    def for_wide_stance(self) -> "SwingSettings":
        """Return these settings, with what footwork's stance allows of the balance."""
        forward, sideways = self.lean
        wider = self.wide_stance
        return replace(
            self,
            zmp_shift=wider * self.zmp_shift,
            twist=wider * self.twist,
            lean=(wider * forward, wider * sideways),
        )

    def for_asked_returns(self) -> "SwingSettings":
        """Return these settings, with the reserve that `asked_share` keeps."""
        share = self.asked_share
        return replace(
            self,
            speed_share=share * self.speed_share,
            effort_share=share * self.effort_share,
            zmp_shift=share * self.zmp_shift,
            twist=share * self.twist,
        )

    def for_serves(self) -> "SwingSettings":
        """Return these settings, with more allowed of the balance."""
        return replace(
            self,
            zmp_shift=SERVE_ALLOWANCE * self.zmp_shift,
            twist=SERVE_TWIST_ALLOWANCE * self.twist,
        )


@dataclass(frozen=True)
class TossSettings:
    """The free arm's part of a serve."""

    release: tuple[_Coordinate, _Coordinate, _Coordinate] = (0.40, 0.16, 0.40)
    """Where the ball leaves the cup: ahead and left of the root link, and above the table. For a
    left-handed robot, left and right change places."""
    strike: tuple[_Coordinate, _Coordinate, _Coordinate] = (0.36, -0.34, 0.48)
    """Where it is to come down for the paddle, measured as `release` is."""
    flight_time: Annotated[float, within(0.1, 2.0, "s")] = 0.55
    """The ball's time from the one to the other. Longer is higher."""
    throw_time: Annotated[float, within(0.02, 2.0, "s")] = 0.2
    """The time in which the cup accelerates."""
    wait: Annotated[float, within(0.001, 120.0, "s")] = 1.5
    """How long the cup is held out. Lengthen it for a person to lay the ball in."""
    attempts: Annotated[int, within(1, 1000)] = 3
    """How often to toss for one serve, if the ball is left or none was in the cup."""


@dataclass(frozen=True)
class PlannerSettings:
    """The stroke planner's parameters."""

    robot: str = "humanoid"
    """The name or the path of the robot's profile."""
    model: str = ""
    """A ball model from `eyehand fit`; the built-in one if empty. Give the tracker and the
    predictor the same."""
    aim: AimSettings = AimSettings()
    """What a return should be like."""
    swing: SwingSettings = SwingSettings()
    """How hard a stroke may be."""
    toss: TossSettings = TossSettings()
    """The free arm's part of a serve."""
    learn: bool = True
    """Whether to learn the paddle and the rig's bias from the returns."""
    seed: Annotated[int, within(0, 2**63 - 1)] = 0
    """The seed of the aims that are drawn from a goal's `spread`."""
    implementation: str = ""
    """A module or a file with a stroke planner of your own; the built-in one if empty."""
    calibration_file: str = ""
    """Read at the start if it is there, and written by `calibrate_paddle`. `calibrate_base` keeps
    a file beside it, with `_base` after the name."""
    calibration_shots: Annotated[int, within(4, 1000)] = 12
    """How many shots `calibrate_paddle` plays."""
    calibration_patience: Annotated[float, within(1.0, 600.0, "s")] = 10.0
    """How long it waits for each. Lengthen it if a person plays them."""
    footwork: bool = False
    """Whether to choose among the trunk's paths, which a balance controller that `plays` offers."""
