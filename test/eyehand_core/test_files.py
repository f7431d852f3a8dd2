import os
import stat
import subprocess
import sys

import pytest

from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")

    def fail_halfway():
        with atomic_write(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.txt", "old")]


def write(path, text="new"):
    with atomic_write(path) as draft:
        draft.write_text(text)


def test_a_link_is_written_through_and_its_file_keeps_its_permissions(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("file")
    write(link, "first")
    (tmp_path / "file").chmod(0o600)
    write(link)
    assert link.is_symlink()
    assert (tmp_path / "file").read_text() == "new"
    assert stat.S_IMODE(link.stat().st_mode) == 0o600


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(tmp_path / "pipe")
        assert reader.read() == "new"
    assert (tmp_path / "pipe").is_fifo()


def test_redirected_standard_output_keeps_what_it_holds(tmp_path):
    program = (
        "import pathlib; from eyehand_core.tables import write_table\n"
        "print('before', flush=True)\n"
        "write_table(pathlib.Path('/dev/stdout'), ['x'], [[1]])\n"
        "print('after')"
    )
    with (tmp_path / "log").open("w") as log:
        subprocess.run([sys.executable, "-c", program], stdout=log, check=True)
    assert (tmp_path / "log").read_text() == "before\nx\n1\nafter\n"


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    write(tmp_path / ("n" * 255))
    for name, cause in [("loop", "levels"), ("n" * 300, "too long"), ("a/b", "No such")]:
        with pytest.raises(InputError, match=f"cannot write .*{name}: .*{cause}"):
            write(tmp_path / name)
