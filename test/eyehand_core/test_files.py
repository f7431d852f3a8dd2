import csv
import os
import stat
import subprocess
import sys

import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write, read_table, table_text, write_table


def numbers(path, text):
    path.write_bytes(text.encode())
    return [(row.number("x"), row.number("y")) for row in read_table(path, ["x", "y"])]


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n-3,4\n",
        "\ufeffX;Y\r\n1,5;2\r\n-3;4\r\n",
        "id,x,y\n1,1.5,2\n2,-3,4\nTotal,-1.5,6\n",
        "Shots of Monday\n\ny\tnote\tx\n2\tfine\t1.5\n\t\t\n4\t\t\N{MINUS SIGN}3",
        '"x", "y",\n"1.5", 2,\n# a remark\n"x", "y",\n-3, 4,\n',
        'x,y,note\n1.5,2,"two\n\nlines, or three\n"\n# it\'s 5" wide, or so\n-3,4,\n',
    ],
)
def test_tables_read_the_same_however_they_were_saved(tmp_path, text):
    assert numbers(tmp_path / "table.csv", text) == [(1.5, 2.0), (-3.0, 4.0)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,z\n1,2\n", "missing: y"),
        ("x,y,x\n1,2,3\n", "two columns are named 'x'"),
        ("x,y\n1,2\n3,nan\n", "line 3: y is 'nan'"),
        ("title\nx,y\n1\n", "line 3: 1 cells"),
        ("x,y\n1,5,2,5\n", "line 2: 4 cells"),
        ("x,y\n#1,2\n", "line 2: x is '#1'"),
        ('x,y\n1,2\n3,"4', "line 3: a quote"),
    ],
)
def test_a_bad_table_names_its_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        numbers(tmp_path / "table.csv", text)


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


def test_names_that_look_like_comments_or_totals_are_names(tmp_path):
    (tmp_path / "t.csv").write_text("id,x\n#1,1\n# one, two\nsum,2\nsum,3\n# 4,4\nTotal,10\n")
    rows = read_table(tmp_path / "t.csv", ["id", "x"])
    assert [row.cells["id"] for row in rows] == ["#1", "sum", "sum", "# 4"]


@pytest.mark.parametrize("strays", [[3], [3, 4], [3, 30], [3, 90], [99]])
def test_a_stray_quote_costs_only_its_own_row(tmp_path, strays):
    lines = ['"' * (number in strays) + f"a,{number}\n" for number in range(100)]
    (tmp_path / "t.csv").write_text("id,x\n" + "".join(lines))
    problems = []

    rows = list(read_table(tmp_path / "t.csv", ["id", "x"], on_bad_row=problems.append))

    assert [row.number("x") for row in rows] == [n for n in range(100) if n not in strays]
    assert [row.line - 2 for row in rows] == [row.number("x") for row in rows]
    for stray, problem in zip(strays, problems, strict=True):
        assert f"line {stray + 2}: a quote" in problem


def test_text_is_no_formula_in_a_spreadsheet_and_reads_back_as_it_was(tmp_path):
    names = ["=1+1", "@SUM(1,2)", "-2+3", "+a", " =1", "'=1", "'tis", "#1", 'a "b"', "a\r=1\nb"]
    path = tmp_path / "t.csv"

    assert write_table(path, ["name", "x"], [(name, -1.5) for name in names]) == len(names)

    with path.open(newline="") as file:
        cells = list(csv.reader(file))
    assert not any(name.lstrip().startswith(tuple("=+-@")) for name, _ in cells)
    assert [x for _, x in cells[1:]] == ["-1.5"] * len(names)
    assert [row.cells["name"] for row in read_table(path, ["name", "x"])] == names


def test_numbers_stay_numbers_and_missing_ones_are_empty():
    row = [np.float32(-0.5), np.int64(-3), "-1e-3", None, float("nan"), True]
    assert table_text("abcdef", [row], ".2f") == "a,b,c,d,e,f\n-0.50,-3,-1e-3,,,True\n"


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
        "import pathlib; from eyehand_core.files import write_table\n"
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
