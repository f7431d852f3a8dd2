"""A node's calibration in force: read at the start, and replaced by a goal that succeeds."""

from collections.abc import Sequence
from pathlib import Path

from eyehand_msgs.action import Calibrate
from eyehand_msgs.msg import Estimate

from eyehand_core.errors import InputError
from eyehand_core.findings import Findings, Quantity, first_fault, load_findings, save_findings


class KeptFindings:
    """`file` is the node's `calibration_file`. It need not exist yet; if empty, none is kept."""

    def __init__(self, file: str, quantities: Sequence[Quantity]) -> None:
        self._path = Path(file).expanduser() if file else None
        self._quantities = quantities
        self.current: Findings | None = None
        """None until there is a calibration."""
        if self._path and self._path.exists():
            self.current = load_findings(self._path, quantities)

    def conclude(self, findings: Findings, summary: str) -> Calibrate.Result:
        """Check, save and adopt new findings, and return the result of the goal that made them."""
        fault = first_fault(findings, self._quantities)
        if fault:
            return Calibrate.Result(code=Calibrate.Result.FAILED, reason=fault)
        if self._path:
            try:
                save_findings(findings, self._path)
            except InputError as error:
                return Calibrate.Result(code=Calibrate.Result.FAILED, reason=str(error))
        self.current = findings
        estimates = [
            Estimate(
                name=quantity.name,
                advice=quantity.advice_on(findings[quantity.name]),
                **vars(findings[quantity.name]),
            )
            for quantity in self._quantities
        ]
        return Calibrate.Result(reason=summary, estimates=estimates)
