import sys
from typing import Protocol

import pytest

from eyehand_core.errors import InputError
from eyehand_core.plugins import load_implementation


class Predictor(Protocol):
    def predict(self): ...

    def reset(self): ...


FITS = "class {}:\n    def predict(self): ...\n    def reset(self): ...\n"
MINE = FITS.format("Mine")


@pytest.fixture(autouse=True)
def in_a_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("mylab", None)


@pytest.mark.parametrize("reference", ["mylab", "mylab:Mine", "mylab.py", "./mylab.py:Mine"])
def test_the_class_that_fits_is_found(tmp_path, reference):
    helper = "from dataclasses import dataclass\n@dataclass\nclass Helper:\n    x: 'int'\n"
    (tmp_path / "mylab.py").write_text(helper + MINE)
    assert load_implementation(reference, Predictor).__name__ == "Mine"


@pytest.mark.parametrize(
    ("source", "reference", "message"),
    [
        (MINE, "yourlab.predictor", "no module 'yourlab.predictor'"),
        (MINE, "yourlab.py", "yourlab.py: no such file"),
        (MINE, "my lab", "neither a module's name nor"),
        (MINE, "mylab:Mein", "did you mean 'Mine'"),
        ("x = 1", "mylab", "defines no class; it needs one with predict, reset"),
        (MINE + FITS.format("Other"), "mylab", r"several classes that fit \(Mine, Other\)"),
        ("class Half:\n    def predict(self): ...", "mylab", "Half lacks the method reset"),
        ("import absent_library", "mylab", r"absent_library.*mylab.py, line 1"),
        ("\n1 / 0", "mylab.py", r"ZeroDivisionError.*mylab.py, line 2"),
        ("def broken(:", "mylab.py", r"SyntaxError.*mylab.py, line 1"),
    ],
)
def test_a_reference_that_cannot_be_used_says_why(tmp_path, source, reference, message):
    (tmp_path / "mylab.py").write_text(source)
    with pytest.raises(InputError, match=message):
        load_implementation(reference, Predictor)
