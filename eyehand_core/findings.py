"""What a calibration found: named values with their deviations, and the file that keeps them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import yaml

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.files import atomic_write
from eyehand_core.settings import parse, read_yaml, within

SIGNIFICANT_DIGITS = 6


@dataclass(frozen=True)
class MeasuredValue:
    """One measured quantity."""

    value: float
    deviation: Annotated[float, within(0.0, 1e3)]
    """One standard deviation."""
    unit: str = ""


@dataclass(frozen=True)
class Quantity:
    """Something that a calibration measures, and when a person should see to it."""

    name: str
    unit: str
    possible: tuple[float, float]
    """A value outside this range is a mistake."""
    usual: tuple[float, float]
    """A value outside this range gets the `advice`."""
    advice: str = ""

    def advice_on(self, finding: MeasuredValue) -> str:
        """Return what a person should do about a finding, if anything."""
        low, high = self.usual
        return "" if low <= finding.value <= high else self.advice

    def fault_in(self, finding: MeasuredValue) -> str:
        """Return why a finding cannot be right, or nothing if it can."""
        low, high = self.possible
        if low <= finding.value <= high and finding.unit == self.unit:
            return ""
        found = f"{finding.value:g} {finding.unit}".strip()
        return f"{self.name} is {found}: expected {low:g} to {high:g} {self.unit}".strip()


Findings = dict[str, MeasuredValue]


@dataclass(frozen=True)
class _FindingsFile:
    format: Literal[1]
    found: dict[str, MeasuredValue]


def first_fault(findings: Findings, quantities: Iterable[Quantity]) -> str:
    """Return why one of the findings cannot be right, or nothing."""
    faults = (quantity.fault_in(findings[quantity.name]) for quantity in quantities)
    return next(filter(None, faults), "")


def load_findings(path: Path, quantities: Collection[Quantity]) -> Findings:
    """Read a file, which must hold a possible value of each of the quantities, and no more."""
    findings = parse(_FindingsFile, read_yaml(path), path).found
    names = [quantity.name for quantity in quantities]
    for name in findings:
        if name not in names:
            raise InputError(f"{path}: {unknown_name('quantity', name, names)}")
    for name in names:
        if name not in findings:
            raise InputError(f"{path}: {name} is missing; delete the file and calibrate again")
    fault = first_fault(findings, quantities)
    if fault:
        raise InputError(f"{path}: {fault}")
    return findings


def save_findings(findings: Findings, path: Path) -> None:
    """Write findings, one a line."""
    found = {
        name: {"value": _short(each.value), "deviation": _short(each.deviation), "unit": each.unit}
        for name, each in findings.items()
    }
    text = yaml.safe_dump({"format": 1, "found": found}, sort_keys=False, default_flow_style=None)
    with atomic_write(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _short(number: float) -> float:
    return float(f"{number:.{SIGNIFICANT_DIGITS}g}")
