"""What the controller believes about the rig, and how it is asked to play."""

from dataclasses import dataclass
from typing import Annotated, Literal

from eyehand_core.settings import within

_Weight = Annotated[float, within(0.0, 1e9)]
_PositiveWeight = Annotated[float, within(1e-12, 1e9)]


@dataclass(frozen=True)
class JugglingProfile:
    """The profile's `juggling` section. The first guesses are refined in play."""

    paddle_radius: Annotated[float, within(0.005, 0.5, "m")]
    """Of the paddle's face."""
    ball_radius: Annotated[float, within(0.002, 0.15, "m")] = 0.02
    """Of a ball, with its tape."""
    restitution: Annotated[float, within(0.05, 1.0)] = 0.8
    """A first guess of the coefficient of restitution between ball and paddle."""
    friction: Annotated[float, within(0.001, 5.0)] = 0.6
    """The coefficient of friction between ball and paddle."""
    spin_kept: Annotated[float, within(0.001, 1.0)] = 0.9
    """A first guess of the share of its spin that a ball keeps through an impact."""
    scatter: Annotated[float, within(1e-6, 0.2, "rad")] = 0.005
    """The standard deviation of an impact's normal about each axis."""
    marker_noise: Annotated[float, within(1e-7, 0.02, "m")] = 0.0003
    """The standard deviation of a marker's position along each axis."""
    encoder_noise: Annotated[float, within(1e-8, 0.01, "m")] = 0.0001
    """The standard deviation of the paddle's measured position along each axis."""
    rim_tilt: Annotated[float, within(-0.1, 0.1, "rad")] = 0.005
    """A first guess of how far the paddle leans outward at the workspace's rim. Spin is steered by
    that lean, so its sign must be right from the first hits."""


@dataclass(frozen=True)
class Weights:
    """Each multiplies half a squared error in SI units."""

    centre: _Weight = 0.05
    """The weight, at every step, on the paddle's distance from the workspace's centre."""
    follow: _Weight = 0.05
    """The weight, at every step, on the paddle's horizontal distance from the ball."""
    force: _PositiveWeight = 1e-4
    """The weight, at every step, on the force."""
    velocity: _PositiveWeight = 100.0
    """The weight, at the hit, on the error in the paddle's velocity."""
    offset: _Weight = 10.0
    """The weight, at the hit, on the ball's distance from the paddle's centre. Raise it if the
    paddle's edge bounces badly: well above `place`, it overrules the plan."""
    height: _Weight = 1000.0
    """The weight, at the hit, on the paddle's height."""
    wall: _PositiveWeight = 5000.0
    """The weight on coming within 35 mm of the workspace's edge, and on a hit past 70% of the
    paddle's radius."""
    place: _Weight = 100.0
    """The weight, at the hit, on the paddle's distance from the place that the plan of several
    hits chose for it. It counts only when `aim` is `optimised`."""


@dataclass(frozen=True)
class Play:
    """How to juggle."""

    apex: Annotated[float, within(0.1, 2.0, "m")] = 0.5
    """How far a ball should rise from the paddle. Higher scatters more and needs a harder stroke;
    lower leaves less time."""
    aim: Literal["optimised", "fixed", "single_hit"] = "optimised"
    """Where a ball is sent. `optimised` plans several hits ahead, and steers stored spin away.
    With several balls, `fixed` aims `separation` from the next landing, on its line through the
    centre, and `single_hit` at the place of least risk for this hit alone."""
    separation: Annotated[float, within(0.001, 1.0, "m")] = 0.10
    """The distance between landings when `aim` is `fixed`."""
    iterations: Annotated[int, within(1, 100)] = 4
    """The solver's budget for a tick."""
    reasonable_cost: _PositiveWeight = 40.0
    """A dearer plan is not followed: the paddle holds still. 40 is about a stroke that is 0.9 m/s
    wrong."""
    marker_timeout: Annotated[float, within(0.001, 10.0, "s")] = 0.15
    """The time without a marker after which a ball is gone."""
    patience: Annotated[float, within(0.01, 3600.0, "s")] = 10.0
    """How long to wait for a ball that can be hit."""
    weights: Weights = Weights()
    """The weights of the optimal-control problem."""
