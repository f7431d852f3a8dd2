"""A lab's own toy file."""

import pytest

from eyehand_core.errors import InputError
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.paths import find_config


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("width: 0.051", "width: 51", r"disks\[1\].width is 51"),
        ("width: 0.051", "width: 0.031", "each wider"),
        ("[235, 205, 30]", "[150, 30, 25]", "disks 1 and 2 are too alike"),
        ("[235, 205, 30]", "[200, 200, 195]", "disk 2 is too near grey"),
        ("hole_width: 0.018", "hole_width: 0.010", "hole_width"),
        ("place_height: 0.105", "place_height: 0.08", "do not hold 6 disks"),
        ("B: [0.0, 0.0]", "B: [0.0, 0.1]", "A and B are closer"),
        ("B: [0.0, 0.0]", "D: [0.0, 0.0]", "expected A, B and C"),
        ("format: 1", "format: 2", "format"),
    ],
)
def test_an_impossible_toy_is_refused_with_the_cause(tmp_path, old, new, cause):
    path = tmp_path / "toy.yaml"
    path.write_text(find_config("toy", "pegs").read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        load_toy(str(path))
