"""The file of a calibration's findings."""

import pytest

from eyehand_core.errors import InputError
from eyehand_core.findings import MeasuredValue, Quantity, load_findings, save_findings

STAMP = Quantity("stamp error", "s", (-0.05, 0.05), (-0.007, 0.007), "mend the clock")


def test_findings_come_back_as_they_were_saved(tmp_path):
    findings = {"stamp error": MeasuredValue(-1.5e-05, 1e-05, "s")}
    save_findings(findings, tmp_path / "found.yaml")
    assert load_findings(tmp_path / "found.yaml", [STAMP]) == findings


def test_only_an_unusual_value_gets_advice():
    advice = [STAMP.advice_on(MeasuredValue(value, 0.001, "s")) for value in (0.003, -0.02)]
    assert advice == ["", "mend the clock"]


@pytest.mark.parametrize(
    ("found", "message"),
    [
        ("{stamp error: {value: 4, deviation: 1, unit: s}}", "stamp error is 4 s: expected -0.05"),
        ("{stamp error: {value: .nan, deviation: 1, unit: s}}", "nan"),
        ("{stamp error: {value: 0.01, deviation: 1, unit: ms}}", "0.01 ms"),
        ("{stamp error: {value: 0, deviation: -1, unit: s}}", "deviation"),
        ("{stamp eror: {value: 0, deviation: 1, unit: s}}", "stamp eror"),
        ("{}", "stamp error is missing"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(tmp_path, found, message):
    path = tmp_path / "found.yaml"
    path.write_text(f"format: 1\nfound: {found}\n")
    with pytest.raises(InputError, match=message):
        load_findings(path, [STAMP])
