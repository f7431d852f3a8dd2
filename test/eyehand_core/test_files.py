import pytest

from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write, read_table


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
