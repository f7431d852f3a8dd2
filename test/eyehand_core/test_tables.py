import csv

import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_core.tables import read_table, table_text, write_table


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
