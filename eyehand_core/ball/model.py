"""The numbers that describe a ball, a table and the shots that a rig sees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eyehand_core.ball.physics import Array


@dataclass(frozen=True)
class Surface:
    """How a ball rebounds from a surface; the arguments of `physics.impact`."""

    restitution: float
    """Normal restitution at zero approach speed."""
    restitution_slope: float
    """Its loss for each m/s of approach speed."""
    friction: float
    """Coulomb's coefficient."""
    grip: float = 0.0
    """Tangential restitution."""


TABLE_SURFACE = Surface(restitution=0.98, restitution_slope=0.02, friction=0.25)
RUBBER_SURFACE = Surface(restitution=0.878, restitution_slope=0.02, friction=1.0, grip=0.4)


@dataclass(frozen=True)
class BallModel:
    """A ball and its table, in SI units. The defaults are the literature's for table tennis."""

    gravity: float = 9.81
    radius: float = 0.02
    drag: float = 0.280 * 0.49
    """Deceleration over squared speed at 7.5 m/s (1/m); `physics.drag_factor` gives the rest."""
    magnus: float = 0.0149 * 0.37
    """Acceleration over `spin x velocity`, at little spin."""
    magnus_fade: float = 0.0008 / 0.37
    """The share of `magnus` that each rad/s of spin takes away."""
    spin_decay: float = 0.03
    """The share of its spin that the ball loses in a second."""
    table: Surface = TABLE_SURFACE
    paddle: Surface = RUBBER_SURFACE
    table_height: float = 0.76
    """Of the surface; the ball's centre bounces one radius higher."""
    table_length: float = 2.74
    """Along x, centred on the origin. Zero means that there is no table."""
    table_width: float = 1.525
    net_height: float = 0.1525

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
