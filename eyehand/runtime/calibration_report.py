"""The record of a rig's completed calibrations, which is kept beside their files."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from eyehand_core.files import atomic_write
from eyehand_core.settings import parse, read_yaml

REPORT_FILE = "report.yaml"
# The guard's service, under whose name the report holds the command delay.
MEASURE_DELAY = "measure_delay"


@dataclass(frozen=True)
class FoundValue:
    """One quantity that a calibration found."""

    name: str
    value: float | None
    deviation: float | None = None
    """One standard deviation, if it is known."""
    unit: str = ""
    advice: str = ""
    """What a person should mend, if anything."""


@dataclass(frozen=True)
class CalibrationReport:
    """What each completed calibration found, by the name of its action."""

    format: Literal[1] = 1
    found: dict[str, tuple[FoundValue, ...]] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> "CalibrationReport":
        """Read a report. Where there is none, nothing has been calibrated."""
        return parse(cls, read_yaml(path), path) if path.exists() else cls()

    def save(self, path: Path) -> None:
        """Write the report."""
        text = yaml.safe_dump(msgspec.to_builtins(self), sort_keys=False, allow_unicode=True)
        with atomic_write(path) as draft:
            draft.write_text(text, encoding="utf-8")

    def adding(self, found: Mapping[str, tuple[FoundValue, ...]]) -> "CalibrationReport":
        """Return the report with these findings in place of earlier ones of the same actions."""
        return CalibrationReport(found={**self.found, **found})


def found_in(result: Any) -> tuple[FoundValue, ...]:
    """Return what the result of `Calibrate`, `CalibrateHandEye` or `CalibrateMarkers` holds."""
    if hasattr(result, "estimates"):
        return tuple(
            FoundValue(
                each.name, _finite(each.value), _finite(each.deviation), each.unit, each.advice
            )
            for each in result.estimates
        )
    if hasattr(result, "camera"):
        return _placement("camera", result.camera.position, result.residual, "px")
    return _placement("markers' origin", result.transform.translation, result.residual, "m")


def _placement(name: str, point: Any, residual: float, unit: str) -> tuple[FoundValue, ...]:
    position = (FoundValue(f"{name} {axis}", getattr(point, axis), unit="m") for axis in "xyz")
    return (*position, FoundValue("residual", residual, unit=unit))


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
