import json
import subprocess
import sys
from contextlib import closing

import pytest

from eyehand.commands.doctor import command
from eyehand.doctor.installation import check_installation
from eyehand.runtime.domain import PrivateDomain
from eyehand_core.errors import InputError


def test_a_missing_library_an_impostor_and_an_open_network_each_get_their_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "daqp", None)
    monkeypatch.setitem(sys.modules, "pinocchio", json)
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")

    found = {finding.subject: finding for finding in check_installation()}

    assert (found["daqp"].level, found["rclpy"].level) == ("error", "ok")
    assert "another package" in found["pin"].message
    assert "pip install pin" in found["pin"].fix
    assert "LOCALHOST" in found["network"].fix


def test_without_ros_it_says_how_to_get_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    command()
    assert "fix: source ROS 2's setup.bash" in capsys.readouterr().out


@pytest.mark.nodes
def test_with_no_driver_running_it_names_each_topic_and_fails_if_strict(monkeypatch):
    words = ["doctor", "hanoi", "--driver", "lbr", "--seconds", "0.5", "--json", "--strict"]
    with closing(PrivateDomain()) as domain:
        for name, value in domain.environment.items():
            monkeypatch.setenv(name, value)
        ran = subprocess.run(
            [sys.executable, "-m", "eyehand", *words], capture_output=True, check=False
        )

    assert (ran.returncode, ran.stderr) == (1, b"")
    fixes = {f["subject"]: f["fix"] for f in json.loads(ran.stdout)["findings"]}
    for topic in ("joint_states", "joint_trajectory_controller/joint_trajectory"):
        assert "start the driver" in fixes[f"/lbr/{topic}"]


@pytest.mark.parametrize(
    ("words", "options", "cause"),
    [
        (["hanio"], {}, "did you mean 'hanoi'"),
        (None, {"driver": "lbr"}, "name the task first"),
        (["hanoi", "lbr"], {}, "write NAME:=VALUE"),
        (["hanoi", "drivr:=lbr"], {}, "did you mean 'driver'"),
        (["hanoi"], {"namespace": "my robot"}, "not a valid ROS name"),
    ],
)
def test_bad_input_is_refused_before_any_graph_is_joined(words, options, cause):
    with pytest.raises(InputError, match=cause):
        command(words, **options)
