"""`eyehand robot place`, with a short search."""

import numpy as np
import pytest

from eyehand.commands.robot.place import command
from eyehand_core.errors import InputError
from eyehand_core.robot import load_robot
from eyehand_core.robot.player import PlayerProfile
from paddle_mpc.placement import search


@pytest.fixture
def shots(tmp_path):
    path = tmp_path / "shots.csv"
    rows = [f"1.3,{y},1.15,-5.2,0,1.5,0,-40,0" for y in np.linspace(0.3, 0.6, 10)]
    path.write_text("\n".join(["x,y,z,vx,vy,vz,wx,wy,wz", *rows]))
    return path


def test_it_writes_a_profile_within_the_bounds_that_covers_the_shots(
    shots, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(search, "STARTS", 30)
    monkeypatch.setattr(search, "ROUNDS", ((30, 10, 0), (1, 10, 100)))
    out = tmp_path / "placed.yaml"
    command("ur5e_paddle", shots, out, x=(-2.2, -1.8), y=(0.0, 1.0), z=(0.5, 0.5), yaw=(10, 20))
    profile = load_robot(str(out)).section("table_tennis", PlayerProfile)
    x, y, z = profile.stance
    assert (-2.2 <= x <= -1.8, 0 <= y <= 1, z) == (True, True, 0.5)
    assert 9.9 < np.degrees(profile.attitude[2]) < 20.1
    assert "covers 10 of 10 shots" in capsys.readouterr().out
    assert out.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("robot", "options", "message"),
    [
        ("ur5e_paddle", {"x": (-1.5, -2.0)}, "--x is -1.5 -2"),
        ("ur5e_paddle", {"z": (700, 900)}, "--z is 700 900"),
        ("ur5e_paddle", {"x": (-1.0, 0.0)}, "from nowhere within the bounds"),
        ("humanoid", {}, "only an arm is bolted"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused_and_writes_nothing(
    shots, tmp_path, monkeypatch, robot, options, message
):
    monkeypatch.setattr(search, "STARTS", 3)
    with pytest.raises(InputError, match=message):
        command(robot, shots, tmp_path / "placed.yaml", **options)
    assert list(tmp_path.iterdir()) == [shots]
