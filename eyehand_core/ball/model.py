"""The numbers that describe a ball, a table and the shots that a rig sees."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
import yaml

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write
from eyehand_core.settings import flatten, parse_flat, read_yaml, within

FORMAT = 1

# Beyond these a number is in the wrong unit. They hold for models built in code too.
PLAUSIBLE = {
    "gravity": (0.1, 30.0),
    "radius": (0.002, 0.5),
    "drag": (0.0, 2.0),
    "magnus": (0.0, 0.1),
    "table_height": (-100.0, 100.0),
}

# The ranges in a file are wider than physics allows: a fit to few or noisy flights leaves a
# restitution above 1, say, which makes up for an error elsewhere.
Drag = Annotated[float, within(*PLAUSIBLE["drag"], "1/m")]
Magnus = Annotated[float, within(*PLAUSIBLE["magnus"])]
Spin = Annotated[float, within(-5000.0, 5000.0, "rad/s")]
SpinDeviation = Annotated[float, within(0.001, 5000.0, "rad/s")]
PositionNoise = Annotated[float, within(1e-6, 0.5, "m")]
Correlation = Annotated[float, within(-0.99, 0.99)]
PredictionScale = Annotated[float, within(0.1, 100.0)]
BounceBias = Annotated[float, within(-5.0, 5.0)]
ShotSpeed = Annotated[float, within(0.0, 200.0, "m/s")]
ShotSpeedDeviation = Annotated[float, within(0.001, 200.0, "m/s")]
TableSlope = Annotated[float, within(-0.2, 0.2)]
Curves = tuple[tuple[Annotated[float, within(0.0, 10.0)], ...], ...]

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

    restitution: Annotated[float, within(0.0, 3.0)]
    """Normal restitution at zero approach speed."""
    restitution_slope: Annotated[float, within(-0.5, 0.5, "s/m")]
    """Its loss for each m/s of approach speed."""
    friction: Annotated[float, within(0.0, 5.0)]
    """Coulomb's coefficient."""
    grip: Annotated[float, within(0.0, 1.0)] = 0.0
    """Tangential restitution."""


TABLE_SURFACE = Surface(restitution=0.98, restitution_slope=0.02, friction=0.25)
RUBBER_SURFACE = Surface(restitution=0.878, restitution_slope=0.02, friction=1.0, grip=0.4)


@dataclass(frozen=True)
class SpinPrior:
    """The spin of a shot before it is measured, in rad/s.

    The axes follow the shot: forward along the ground, to its left (topspin), and up.
    """

    mean: tuple[Spin, Spin, Spin] = (0.0, 25.0, 0.0)
    """The usual spin about each axis."""
    deviation: tuple[SpinDeviation, SpinDeviation, SpinDeviation] = (35.0, 55.0, 35.0)
    """One standard deviation from shot to shot."""
    coupling: Correlation = 0.0
    """Of the spins about the forward and up axes. The air shows only the latter before a bounce."""

    def along(self, velocity: Array) -> tuple[Array, Array]:
        """Return the mean and covariance, in the frame of `velocity`."""
        axes = shot_axes(velocity)
        correlations = np.eye(3)
        correlations[0, 2] = correlations[2, 0] = self.coupling
        scaled_axes = axes * self.deviation
        return axes @ self.mean, scaled_axes @ correlations @ scaled_axes.T


def shot_axes(velocity: Array) -> Array:
    """Return the columns forward, left and up, for a shot with this velocity."""
    heading = np.arctan2(velocity[physics.Y], velocity[physics.X])
    cosine = np.cos(heading)
    sine = np.sin(heading)
    return np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])


@dataclass(frozen=True)
class Deviations:
    """One standard deviation of what the model leaves open."""

    drag: Drag = 0.012
    """Of `BallModel.drag`."""
    magnus: Magnus = 0.0004
    """Of `BallModel.magnus`."""
    restitution: Annotated[float, within(0.0, 1.0)] = 0.015
    """Of the table's restitution."""
    friction: Annotated[float, within(0.0, 1.0)] = 0.02
    """Of the table's friction."""
    table_height: Annotated[float, within(0.0, 0.5, "m")] = 0.001
    """Of the table's height."""
    memory: Annotated[float, within(0.001, 1e9, "s")] = 600.0
    """The seconds over which the five above change: what the tracker learns lasts this long."""
    velocity_walk: Annotated[float, within(0.0, 5.0, "m/s")] = 0.015
    """What unmodelled forces add to the velocity in a second of flight, in m/s."""
    spin_walk: Annotated[float, within(0.0, 1000.0, "rad/s")] = 2.0
    """The same for the spin, in rad/s."""
    table_normal: Annotated[float, within(0.0, 0.15, "rad")] = 0.0035
    """The scatter of the table's normal from bounce to bounce, in rad."""
    bounce: Annotated[float, within(0.0, 1.0)] = 0.005
    """What else a bounce adds along the table, as a share of the speed of rebound."""
    position: tuple[PositionNoise, PositionNoise, PositionNoise] = (0.002, 0.002, 0.002)
    """The noise of a measured position along x, y and z, in m."""
    samples_per_error: Annotated[float, within(0.01, 1e4)] = 1.0
    """How many positions in a row count as one, since calibration errors are not white noise."""
    prediction_scales: tuple[PredictionScale, PredictionScale] = (1.0, 1.0)
    """The real errors of the rig's predictions over the filter's, 0.15 s and 0.4 s ahead."""


@dataclass(frozen=True)
class ShotKind:
    """Shots that fly and bounce alike: a launcher's setting, or a player's loop or push.

    From `drag` to `deviations`, its fields replace the `BallModel`'s of the same names.
    """

    share: Annotated[float, within(1e-6, 1.0)]
    """Of all the rig's shots."""
    speed: tuple[ShotSpeed, ShotSpeedDeviation]
    """The mean and the standard deviation of their first speed over the ground."""
    drag: Drag
    """These shots' drag."""
    magnus: Magnus
    """These shots' Magnus coefficient."""
    table: Surface
    """How these shots rebound."""
    bounce_bias: tuple[BounceBias, BounceBias]
    """What the impact law misses of these shots' bounces."""
    spin: SpinPrior
    """These shots' usual spin."""
    deviations: Deviations
    """How these shots differ among themselves."""
    spin_follows_speed: bool = False
    """Whether the usual topspin is that at the mean speed, and grows in proportion to the speed."""


@dataclass(frozen=True)
class BallModel:
    """A ball and its table, in SI units. The defaults are the literature's for table tennis."""

    gravity: Annotated[float, within(*PLAUSIBLE["gravity"], "m/s^2")] = 9.81
    """Along -z."""
    radius: Annotated[float, within(*PLAUSIBLE["radius"], "m")] = 0.02
    """The ball's."""
    drag: Drag = 0.280 * 0.49
    """Deceleration over squared speed at 7.5 m/s (1/m); `physics.drag_factor` gives the rest."""
    magnus: Magnus = 0.0149 * 0.37
    """Acceleration over `spin x velocity`, at little spin."""
    magnus_fade: Annotated[float, within(0.0, 0.1, "s/rad")] = 0.0008 / 0.37
    """The share of `magnus` that each rad/s of spin takes away."""
    spin_decay: Annotated[float, within(0.0, 2.0, "1/s")] = 0.03
    """The share of its spin that the ball loses in a second."""
    table: Surface = TABLE_SURFACE
    """How the ball rebounds from the table."""
    paddle: Surface = RUBBER_SURFACE
    """How the ball rebounds from the paddle."""
    table_height: Annotated[float, within(*PLAUSIBLE["table_height"], "m")] = 0.76
    """Of the surface; the ball's centre bounces one radius higher."""
    table_length: Annotated[float, within(0.0, 100.0, "m")] = 2.74
    """Along x, centred on the origin. Zero means that there is no table."""
    table_width: Annotated[float, within(0.0, 100.0, "m")] = 1.525
    """Along y, centred on the origin."""
    net_height: Annotated[float, within(0.0, 3.0, "m")] = 0.1525
    """Above the table."""
    bounce_bias: tuple[BounceBias, BounceBias] = (0.0, 0.0)
    """What a bounce adds to the velocity, forward and left, as shares of the speed of rebound.

    It stands for what the impact law misses on one rig. Predictions use it; `physics` does not.
    """
    spin: SpinPrior = SpinPrior()
    """What is expected of a shot's spin before it is measured."""
    deviations: Deviations = Deviations()
    """What the model leaves open."""
    kinds: tuple[ShotKind, ...] = ()
    """Empty unless the rig's shots fall into distinct groups."""
    lift_saturation: Annotated[float, within(0.0, 20.0)] = 0.0
    """Lift levels off once the ball's surface turns faster than its speed divided by this."""
    spin_drag: Annotated[float, within(0.0, 2.0)] = 0.0
    """The share by which drag grows when the ball's surface turns as fast as the ball flies."""
    in_world: bool = False
    """Whether the flights that it was fitted to show the net where `world` has it."""
    sample_period: Annotated[float, within(0.0, 1.0, "s")] = 0.0
    """Between the rig's frames, by which late stamps are mended. Zero if it is not known."""
    lift_curves: Curves = ()
    """Factors on lift at 4, 7 and 10 m/s, each for spin ratios of 0, 0.1, ... 1.4; or none."""
    drag_curves: Curves = ()
    """The same for drag. A model has both or neither."""
    table_slope: tuple[TableSlope, TableSlope] = (0.0, 0.0)
    """The table's rise along x and y in a rig that is not level. The nodes assume none."""
    slope_origin: tuple[float, float] = (0.0, 0.0)
    """The x and y at which a sloping table has `table_height`."""

    def __post_init__(self) -> None:
        for name, (least, most) in PLAUSIBLE.items():
            value = getattr(self, name)
            if not least <= value <= most:
                raise InputError(
                    f"{name} is {value:g}: expected {least:g} to {most:g}, in SI units"
                )
        if self.lift_curves or self.drag_curves:
            for name in ("lift_curves", "drag_curves"):
                lengths = [len(curve) for curve in getattr(self, name)]
                if lengths != [physics.CURVE_RATIOS] * physics.CURVE_SPEEDS:
                    raise InputError(
                        f"{name} has rows of {lengths} numbers: expected "
                        f"{physics.CURVE_SPEEDS} rows of {physics.CURVE_RATIOS}"
                    )

    def with_learned(self, learned: Array) -> Array:
        """Return `coefficients` with a tracker's `LEARNED` values in, unless these are all zero."""
        coefficients = self.coefficients.copy()
        if any(learned.tolist()):
            coefficients.put(LEARNED, learned)
        return coefficients

    def of_kind(self, kind: ShotKind) -> "BallModel":
        """Return the model for one kind of shot."""
        own = {name: value for name, value in vars(kind).items() if hasattr(self, name)}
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
                self.table_length / 2 if has_table else physics.NO_TABLE,
                self.table_width / 2,
                self.lift_saturation,
                self.spin_drag,
                *np.ravel(self.lift_curves),
                *np.ravel(self.drag_curves),
            ]
        )


def load_ball_model(path: Path | str | None) -> BallModel:
    """Read a model that `eyehand fit` wrote. What it leaves out, or no path, gives the defaults."""
    if not path:
        return BallModel()
    values = read_yaml(Path(path))
    version = values.pop("format", None)
    if version != FORMAT:
        found = "no `format` line" if version is None else f"format {version!r}"
        raise InputError(f"{path}: has {found}; a ball model starts with `format: {FORMAT}`")
    return parse_flat(BallModel, flatten(values), path)


def save_ball_model(model: BallModel, path: Path) -> None:
    """Write the model as YAML."""
    with atomic_write(path) as draft:
        document = {"format": FORMAT, **asdict(model)}
        draft.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None))
