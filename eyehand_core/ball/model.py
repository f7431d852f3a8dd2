"""The numbers that describe a ball, a table and the shots that a rig sees."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import yaml

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write
from eyehand_core.settings import (
    Fraction,
    NonNegative,
    Positive,
    Vector3,
    flatten,
    parse_flat,
    read_yaml,
)

FORMAT = 1

# Beyond these a number is in the wrong unit.
PLAUSIBLE = {
    "gravity": (0.1, 30.0),
    "radius": (0.002, 0.5),
    "drag": (0.0, 2.0),
    "magnus": (0.0, 0.1),
    "table_height": (-100.0, 100.0),
}

# The coefficients that a tracker learns in play, in the order of `BallState.coefficients`.
LEARNED = (
    physics.DRAG,
    physics.MAGNUS,
    physics.TABLE_RESTITUTION,
    physics.TABLE_FRICTION,
    physics.TABLE_HEIGHT,
)


@dataclass(frozen=True)
class Surface:
    """How a ball rebounds from a surface; the arguments of `physics.impact`."""

    restitution: Positive
    """Normal restitution at zero approach speed."""
    restitution_slope: float
    """Its loss for each m/s of approach speed."""
    friction: NonNegative
    """Coulomb's coefficient."""
    grip: NonNegative = 0.0
    """Tangential restitution."""


TABLE_SURFACE = Surface(restitution=0.98, restitution_slope=0.02, friction=0.25)
RUBBER_SURFACE = Surface(restitution=0.878, restitution_slope=0.02, friction=1.0, grip=0.4)


@dataclass(frozen=True)
class SpinPrior:
    """The spin of a shot before it is measured, in rad/s.

    The axes follow the shot: forward along the ground, to its left (topspin), and up.
    """

    mean: Vector3 = (0.0, 25.0, 0.0)
    deviation: tuple[Positive, Positive, Positive] = (35.0, 55.0, 35.0)

    def along(self, velocity: Array) -> tuple[Array, Array]:
        """Return the mean and covariance, in the frame of `velocity`."""
        axes = shot_axes(velocity)
        return axes @ self.mean, axes * np.square(self.deviation) @ axes.T


def shot_axes(velocity: Array) -> Array:
    """Return the columns forward, left and up, for a shot with this velocity."""
    heading = np.arctan2(velocity[1], velocity[0])
    cosine, sine = np.cos(heading), np.sin(heading)
    return np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])


@dataclass(frozen=True)
class Deviations:
    """One standard deviation of what the model leaves open."""

    drag: NonNegative = 0.012
    magnus: NonNegative = 0.0004
    restitution: NonNegative = 0.015
    friction: NonNegative = 0.02
    table_height: NonNegative = 0.001
    memory: Positive = 600.0
    """The seconds over which the five above change: what the tracker learns lasts this long."""
    velocity_walk: NonNegative = 0.015
    """What unmodelled forces add to the velocity in a second of flight, in m/s."""
    spin_walk: NonNegative = 2.0
    """The same for the spin, in rad/s."""
    table_normal: NonNegative = 0.0035
    """The scatter of the table's normal from bounce to bounce, in rad."""
    bounce: NonNegative = 0.005
    """What else a bounce adds along the table, as a share of the speed of rebound."""
    position: tuple[Positive, Positive, Positive] = (0.002, 0.002, 0.002)
    """The noise of a measured position along x, y and z, in m."""
    samples_per_error: Positive = 1.0
    """How many positions in a row count as one, since calibration errors are not white noise."""


@dataclass(frozen=True)
class ShotKind:
    """Shots that fly and bounce alike: a launcher's setting, or a player's loop or push.

    `share` is of all shots, and `speed` is the mean and the deviation of their first speed over
    the ground. The rest replaces the `BallModel`'s fields of the same names.
    """

    share: Fraction
    speed: tuple[NonNegative, Positive]
    drag: NonNegative
    magnus: NonNegative
    table: Surface
    bounce_bias: tuple[float, float]
    spin: SpinPrior
    deviations: Deviations


@dataclass(frozen=True)
class BallModel:
    """A ball and its table, in SI units. The defaults are the literature's for table tennis."""

    gravity: NonNegative = 9.81
    radius: Positive = 0.02
    drag: NonNegative = 0.280 * 0.49
    """Deceleration over squared speed at 7.5 m/s (1/m); `physics.drag_factor` gives the rest."""
    magnus: NonNegative = 0.0149 * 0.37
    """Acceleration over `spin x velocity`, at little spin."""
    magnus_fade: NonNegative = 0.0008 / 0.37
    """The share of `magnus` that each rad/s of spin takes away."""
    spin_decay: NonNegative = 0.03
    """The share of its spin that the ball loses in a second."""
    table: Surface = TABLE_SURFACE
    paddle: Surface = RUBBER_SURFACE
    table_height: float = 0.76
    """Of the surface; the ball's centre bounces one radius higher."""
    table_length: NonNegative = 2.74
    """Along x, centred on the origin. Zero means that there is no table."""
    table_width: NonNegative = 1.525
    net_height: NonNegative = 0.1525
    bounce_bias: tuple[float, float] = (0.0, 0.0)
    """What a bounce adds to the velocity, forward and left, as shares of the speed of rebound.

    It stands for what the impact law misses on one rig. Predictions use it; `physics` does not.
    """
    spin: SpinPrior = SpinPrior()
    deviations: Deviations = Deviations()
    kinds: tuple[ShotKind, ...] = ()
    """Empty unless the rig's shots fall into distinct groups."""

    def __post_init__(self) -> None:
        for name, (least, most) in PLAUSIBLE.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise InputError(
                    f"{name} is {value:g}: expected {least:g} to {most:g}, in SI units"
                )

    def with_learned(self, learned: Array) -> Array:
        """Return `coefficients` with a tracker's `LEARNED` values in, unless these are all zero."""
        coefficients = self.coefficients.copy()
        if any(learned.tolist()):
            coefficients.put(LEARNED, learned)
        return coefficients

    def of_kind(self, kind: ShotKind) -> "BallModel":
        """Return the model for one kind of shot."""
        own = {name: value for name, value in vars(kind).items() if name not in ("share", "speed")}
        return replace(self, kinds=(), **own)

    @cached_property
    def coefficients(self) -> Array:
        """The model as the compiled functions of `physics` take it."""
        has_table = self.table_length > 0.0
        return np.array(
            [
                self.gravity,
                self.radius,
                self.drag,
                self.magnus,
                self.magnus_fade,
                self.spin_decay,
                self.table.restitution,
                self.table.restitution_slope,
                self.table.friction,
                self.table.grip,
                self.table_height,
                self.table_length / 2 if has_table else -1.0,
                self.table_width / 2,
            ]
        )


def load_ball_model(path: Path | str | None) -> BallModel:
    """Read a model that `eyehand fit` wrote. What it leaves out, or no path, gives the defaults."""
    if not path:
        return BallModel()
    values = read_yaml(Path(path))
    if (version := values.pop("format", None)) != FORMAT:
        found = "no `format` line" if version is None else f"format {version!r}"
        raise InputError(f"{path}: has {found}; a ball model starts with `format: {FORMAT}`")
    return parse_flat(BallModel, flatten(values), path)


def save_ball_model(model: BallModel, path: Path) -> None:
    """Write the model as YAML."""
    with atomic_write(path) as draft:
        document = {"format": FORMAT, **asdict(model)}
        draft.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None))
