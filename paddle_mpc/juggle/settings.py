"""What the controller believes about the rig, and how it is asked to play."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

from eyehand_core.settings import Fraction, NonNegative, Positive


@dataclass(frozen=True)
class JugglingProfile:
    """The profile's `juggling` section. Restitution and spin loss are refined in play."""

    paddle_radius: Positive
    ball_radius: Positive = 0.02
    restitution: Fraction = 0.8
    friction: Positive = 0.6
    """Between ball and paddle."""
    spin_kept: Fraction = 0.9
    """The share of its spin that a ball keeps through an impact."""
    scatter: Positive = 0.005
    """Standard deviation of an impact's normal about each axis, in radians."""
    marker_noise: Positive = 0.0003
    encoder_noise: Positive = 0.0001


@dataclass(frozen=True)
class Weights:
    """Each multiplies half a squared error in SI units; the first three do so at every step."""

    centre: NonNegative = 0.05
    """The paddle's distance from the workspace's centre."""
    follow: NonNegative = 0.05
    """Its horizontal distance from the ball."""
    force: Positive = 1e-4
    velocity: Positive = 100.0
    """At the hit: the error in the paddle's velocity."""
    offset: NonNegative = 10.0
    """At the hit: the ball's distance from the paddle's centre."""
    height: NonNegative = 1000.0
    """At the hit: the paddle's height."""
    wall: Positive = 5000.0
    """Any distance past the safe part of the workspace, or of the paddle."""


@dataclass(frozen=True)
class Play:
    """How to juggle."""

    apex: Annotated[float, msgspec.Meta(ge=0.1, le=2.0)] = 0.5
    """How far a ball should rise from the paddle, in metres."""
    aim: Literal["optimised", "fixed"] = "optimised"
    """With several balls: to the place of least risk, or `separation` from the next to land."""
    separation: Positive = 0.10
    iterations: Annotated[int, msgspec.Meta(ge=1, le=100)] = 4
    """The solver's budget for a tick."""
    reasonable_cost: Positive = 40.0
    """A dearer plan is not followed: the paddle holds still."""
    marker_timeout: Positive = 0.15
    """Seconds without a marker after which a ball is gone."""
    patience: Positive = 10.0
    """Seconds to wait for a ball that can be hit."""
    weights: Weights = Weights()
