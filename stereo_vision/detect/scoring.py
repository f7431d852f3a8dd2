"""How much a fitted spot looks like a ball in flight: a product of soft tests, each from 0 to 1.

No test is a hard gate, so a ball that fails one (it crosses a player, or is tinted by the lamps)
still ranks above clutter that fails several.
"""

import colorsys
from dataclasses import dataclass
from typing import Literal

BallColor = Literal["white", "orange"]

ORANGE_HUE_DEG = 32.0


@dataclass(frozen=True)
class Spot:
    """What was measured of one spot. Lengths are in pixels, and levels run from 0 to 255."""

    major: float
    minor: float
    contrast: float
    """Of its core over its surroundings."""
    misfit: float
    """The share of its area that is no ellipse."""
    clutter: float
    """How far the brightest surroundings rise toward the core, from 0 to 1."""
    bgr: tuple[float, float, float]
    roughness: float
    """The spread of brightness in its core."""
    outline: float
    """How much it differs from its rim, in nearly every direction."""
    sharpness: float
    """The share of that step which is taken right at its long sides."""
    brightening: float
    """Of its core over the background, in the channel that rose most."""
    change: float
    """Of its core from the background."""
    change_around: float
    """Of its surroundings from the background."""


def ramp(value: float, bad: float, good: float, least: float = 0.0) -> float:
    """Return `least` at `bad` and beyond, 1 at `good` and beyond, and a line between."""
    share = (value - bad) / (good - bad)
    if share >= 1.0:
        return 1.0
    return least + (1.0 - least) * share if share > 0.0 else least


def score(spot: Spot, color: BallColor | None, radii: tuple[float, float], white: float) -> float:
    """Return the spot's score, given the ball's least and largest likely radius in pixels.

    `color` is None for a monochrome camera, in which any ball is just bright. `white` is the
    level of the brightest things in the frame.
    """
    shape = (
        ramp(spot.misfit, 0.45, 0.0, 0.02)
        * ramp(spot.clutter, 1.0, 0.15, 0.15)
        * ramp(spot.major / spot.minor, 8.0, 2.5, 0.1)
        * ramp(spot.roughness, 90.0, 25.0, 0.4)
        * ramp(spot.outline / spot.contrast, 0.05, 0.4, 0.15)
        # Highlights fade outward. On a small ball the lens's own blur hides the difference.
        * ramp(spot.sharpness, 0.3, 0.7, ramp(spot.minor, 6.0, 2.0, 0.3))
    )
    least, largest = radii
    size = ramp(spot.minor / least, 0.4, 1.0, 0.02) * ramp(spot.minor / largest, 1.6, 0.85)
    strength = ramp(spot.contrast, 6.0, 40.0) * ramp(spot.contrast, 0.0, 120.0, 0.7)
    novelty = ramp(spot.change, 6.0, 25.0) * ramp(spot.brightening, -10.0, 15.0, 0.5)
    alone = ramp(spot.change_around / max(spot.change, 1.0), 0.6, 0.15, 0.6)
    return shape * size * strength * novelty * alone * _color_match(spot.bgr, color, white)


def _color_match(bgr: tuple[float, float, float], color: BallColor | None, white: float) -> float:
    blue, green, red = bgr
    turns, saturation, brightness = colorsys.rgb_to_hsv(red, green, blue)
    from_orange = abs((360.0 * turns - ORANGE_HUE_DEG + 180.0) % 360.0 - 180.0)  # degrees of hue
    bright = ramp(brightness / white, 0.25, 0.78, 0.05)
    if color == "orange":
        return bright * ramp(from_orange, 40.0, 15.0, 0.02) * ramp(saturation, 0.15, 0.55, 0.02)
    # Indoor lamps make a white ball cream, so it may be more saturated toward orange.
    tint = 0.2 + 0.15 * ramp(from_orange, 40.0, 15.0)
    return bright * ramp(saturation, tint + 0.35, tint, 0.05)
