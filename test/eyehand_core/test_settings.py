import tracemalloc
from dataclasses import dataclass
from typing import Literal

import pytest

from eyehand_core.errors import InputError
from eyehand_core.settings import Positive, flatten, parse, parse_flat, read_yaml


@dataclass(frozen=True)
class Gains:
    stiffness: Positive = 1.0
    offset: tuple[float, float] = (0.5, 0.5)


@dataclass(frozen=True)
class Settings:
    mode: Literal["soft", "stiff"] = "soft"
    left: Gains = Gains(stiffness=7.0)
    seed: int = 0


def test_whole_numbers_and_exponents_are_floats():
    parsed = parse(Gains, {"stiffness": "1e-3", "offset": [0, 0]}, "file")
    assert parsed == Gains(0.001, (0.0, 0.0))
    assert type(parsed.offset[0]) is float


def test_dotted_names_keep_the_other_defaults():
    assert parse_flat(Settings, {"left.offset": [1, 2]}, "file").left == Gains(7.0, (1.0, 2.0))
    assert parse_flat(Settings, flatten(Settings()), "file") == Settings()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"left.stifness": 1}, "did you mean 'left.stiffness'"),
        ({"left.stiffness": -2}, "left.stiffness is -2"),
        ({"left.offset": [float("nan"), 0]}, "finite"),
        ({"left.offset": [1]}, "left.offset is"),
        ({"mode": "hard"}, "one of soft, stiff"),
        ({"left": 3}, "left is 3"),
        ({"seed": 2**63}, "seed is 9223372036854775808: .* below 2"),
        ({"left.stiffness": 10**400}, "left.stiffness is 1000"),
    ],
)
def test_a_bad_value_is_named(values, message):
    with pytest.raises(InputError, match=f"^file: .*{message}"):
        parse_flat(Settings, values, "file")


ALIAS_BOMB = "a0: &a0 [1, 1]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: [\n", r"line 2: .*, in 'b: \['"),
        (b"a:\xc2\xa01\nb: 2\n", "line 1: a no-break space"),
        (b"a: 1\na: 2\n", "line 2: 'a' is given twice"),
        (b"- 1\n", "name: value"),
        (b"a: " + b"[" * 5000, "nested deeper"),
        (ALIAS_BOMB.encode(), "more than 100000 values"),
        (b"a: \xff\xfe", "not UTF-8"),
        (b"#" * (1 << 21), "limit of 1 MB"),
        (b"a:\n\tb: 1\n", r"line 2: .*, in '\\tb: 1'"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "bad.yaml").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.yaml.*{message}"):
        read_yaml(tmp_path / "bad.yaml")


def test_too_many_values_are_refused_before_they_are_built(tmp_path):
    (tmp_path / "long.yaml").write_text("a: [" + "1," * 500_000 + "]")
    tracemalloc.start()
    with pytest.raises(InputError, match="more than 100000 values"):
        read_yaml(tmp_path / "long.yaml")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10e6


def test_a_leading_zero_does_not_make_a_number_octal(tmp_path):
    (tmp_path / "spins.yaml").write_text("spins: [050, -010, 0, 0x10]")
    assert read_yaml(tmp_path / "spins.yaml") == {"spins": [50, -10, 0, 16]}
