import pytest

from eyehand.analysis.export import MANIFEST, write_tables
from eyehand.analysis.findings import Table
from eyehand_core.errors import InputError


def tables(*names):
    return {f"{name}.csv": Table(name, ("shot", "cause"), [[1, "net"]]) for name in names}


def test_a_reused_folder_loses_only_the_tables_that_are_still_ours(tmp_path):
    write_tables(tmp_path, tables("shots", "games", "moves"))
    (tmp_path / "notes.csv").write_text("mine")
    (tmp_path / "moves.csv").write_text("shot,cause\n1,my own verdict\n")

    others = write_tables(tmp_path, tables("steps", "shots"))

    assert others == ["moves.csv", "notes.csv"]
    assert {path.name for path in tmp_path.glob("*.csv")} == {"steps.csv", "shots.csv", *others}


def test_a_file_that_only_shares_a_tables_name_is_not_replaced(tmp_path):
    (tmp_path / "shots.csv").write_text("x,y,z,vx,vy,vz,wx,wy,wz\n")
    with pytest.raises(InputError, match=r"would replace .*shots\.csv"):
        write_tables(tmp_path, tables("games", "shots"))
    assert [path.name for path in tmp_path.iterdir()] == ["shots.csv"]


@pytest.mark.parametrize("manifest", [None, "[1", '{"games.csv": 3}'])
def test_without_a_sound_manifest_nothing_is_deleted(tmp_path, manifest):
    for name in ("shots.csv", "games.csv"):
        (tmp_path / name).write_bytes(b"shot,cause\r\n1,wide\r\n")
    if manifest:
        (tmp_path / MANIFEST).write_text(manifest)

    assert write_tables(tmp_path, tables("shots")) == ["games.csv"]
    assert (tmp_path / "shots.csv").read_text() == "shot,cause\n1,net\n"
