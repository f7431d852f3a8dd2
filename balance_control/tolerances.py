"""The limits of the sensor checks."""

from dataclasses import dataclass
from typing import Annotated

from eyehand_core.settings import within


@dataclass(frozen=True)
class Tolerances:
    """What still counts as a sound sensor."""

    silence: Annotated[float, within(0.001, 0.5, "s")] = 0.05
    """The age of the oldest usable reading."""
    gyro_range: Annotated[float, within(0.1, 80, "rad/s")] = 8.7
    """The rate at which the gyro saturates."""
    weight: Annotated[float, within(0.001, 1)] = 0.15
    """How far the feet's summed load may be from the model's weight, as a share of it."""
    torque: Annotated[float, within(1e-4, 0.5, "m")] = 0.025
    """How far one foot's torque may be from the other's, divided by the weight."""
    attitude_drift: Annotated[float, within(1e-4, 0.5, "rad")] = 0.012
    """How far the IMU's attitude may stray from its own gyro's over half a second."""
    level: Annotated[float, within(1e-4, 0.5, "rad")] = 0.042
    """The steepest slope at which the IMU may see soles that lie flat."""
    recovery: Annotated[float, within(0, 30, "s")] = 0.5
    """How long all must be well before a fault is over."""
