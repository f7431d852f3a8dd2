"""What a humanoid finds out about its sensors and its sway, as it is reported and stored."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, TypeVar

import msgspec
import yaml

from eyehand_core.files import atomic_write
from eyehand_core.humanoid import DampingRatio, SwayFrequency
from eyehand_core.settings import parse, read_yaml, within

_Force = Annotated[float, within(-1000, 1000, "N")]
_Rate = Annotated[float, within(-0.5, 0.5, "rad/s")]
_Tilt = Annotated[float, within(-0.5, 0.5, "rad")]


class CalibrationError(Exception):
    """The data do not support an estimate."""


class NamedEstimate(NamedTuple):
    """One measured quantity, with one standard deviation and what a person should mend."""

    name: str
    value: float
    unit: str
    deviation: float = math.nan
    advice: str = ""


@dataclass(frozen=True)
class SensorCalibration:
    """The corrections of the feet and the IMU. The defaults correct nothing."""

    format: Literal[1] = 1
    """Of the file."""
    load_scale: Annotated[float, within(0.5, 2)] = 1.0
    """The factor that makes the feet read the model's weight."""
    shear_offset: tuple[_Force, _Force] = (0.0, 0.0)
    """What both feet together read forward and to the left, at rest."""
    gyro_bias: tuple[_Rate, _Rate, _Rate] = (0.0, 0.0, 0.0)
    """What the gyro reads at rest."""
    gyro_noise: Annotated[float, within(0, 1, "rad/s")] = 0.0
    """One standard deviation."""
    attitude_noise: Annotated[float, within(0, 0.2, "rad")] = 0.0
    """One standard deviation."""
    sole_tilt: tuple[_Tilt, _Tilt] | None = None
    """The soles' mean roll and pitch at rest, by the IMU. Its drift is measured from there."""


@dataclass(frozen=True)
class SwayCalibration:
    """How the body rings. It takes the place of the profile's `body.ringing` and `body.damping`."""

    ringing: tuple[SwayFrequency, SwayFrequency]
    """Forward and sideways."""
    damping: tuple[DampingRatio, DampingRatio]
    """Forward and sideways."""
    format: Literal[1] = 1
    """Of the file."""


Stored = TypeVar("Stored", SensorCalibration, SwayCalibration)


def load_calibration(kind: type[Stored], file: str) -> Stored | None:
    """Read a calibration, if a file is named and exists."""
    path = Path(file).expanduser()
    return parse(kind, read_yaml(path), path) if file and path.exists() else None


def save_calibration(calibration: SensorCalibration | SwayCalibration, file: str) -> None:
    """Write a calibration, if a file is named."""
    if file:
        with atomic_write(Path(file).expanduser()) as draft:
            draft.write_text(yaml.safe_dump(msgspec.to_builtins(calibration), sort_keys=False))
