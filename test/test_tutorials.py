"""The tutorials, run as typed, in an empty folder."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.nodes, pytest.mark.long]

TUTORIALS = Path(__file__).parents[1] / "docs/tutorials"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A block whose first line names a file is saved under that name.
FILE_NAME = re.compile(r"# ([\w.]+)\n")


def follow(tutorial, folder):
    """Return what each command printed."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    options = {"cwd": folder, "env": os.environ | {"PATH": path}, "text": True}
    printed = []
    for language, text in BLOCK.findall((TUTORIALS / tutorial).read_text()):
        if language != "sh":
            (folder / FILE_NAME.match(text)[1]).write_text(text)
            continue
        commands = text.replace("\\\n", "").splitlines()
        printed += [type_in(command, options) for command in commands]
    return printed


def type_in(command, options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(["sh", "-c", f"exec {command}"], **pipes, **options) as process:
        first_line = ""
        if command.startswith("eyehand view"):  # It serves until Ctrl-C.
            first_line = process.stdout.readline()
            process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert process.returncode == 0, f"{command}\n{errors}"
    return first_line + output


def figure(name, printed):
    return float(re.search(rf"^{name} +(\S+)", printed, re.MULTILINE)[1])


def test_the_first_ten_minutes(tmp_path):
    played, viewer, _, slowed, compared, walked = follow("simulation.md", tmp_path)
    assert figure("returns", played) == 5
    assert "http://127.0.0.1" in viewer
    assert (tmp_path / "first.mp4").stat().st_size > 10_000
    assert figure("returns", slowed) < 5
    assert figure("gaps", compared) == 0
    assert "drawn" not in compared
    assert "speed_scale" in (tmp_path / "both.html").read_text()
    assert figure("goal_error_m", walked) < 0.1


def test_your_own_arm(tmp_path):
    drafted, checked, played, slowed = follow("arm.md", tmp_path)
    assert "table_tennis.stance" in drafted
    assert re.search(r"table-tennis +yes", checked)
    assert (tmp_path / "my_arm_check.png").is_file()
    assert figure("returns", played) >= 2
    assert figure("limit_violations", played) == figure("limit_violations", slowed) == 0
    assert figure("shots", slowed) == 2


def test_your_own_predictor(tmp_path):
    played, compared = follow("predictor.md", tmp_path)
    assert figure("hits", played) > 0
    assert "no_spin.py" in compared
    assert len((tmp_path / "spin.csv").read_text().splitlines()) == 1 + 4
