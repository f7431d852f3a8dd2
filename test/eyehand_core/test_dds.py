import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from eyehand.runtime.domain import PrivateDomain
from eyehand_core.dds import PROFILE_VARIABLES, control_environment

FAST_DDS = "rmw_fastrtps_cpp"
LIST_TRANSPORTS = """
import json, os, pathlib, socket, rclpy
rclpy.init()
node = rclpy.create_node("guard")
files = [int(file.name) for file in pathlib.Path("/proc/self/fd").iterdir() if file.is_socket()]
sockets = [socket.socket(fileno=os.dup(file)) for file in files]
names = [each.getsockname() for each in sockets if each.family != socket.AF_UNIX]
addresses = {address for address, port, *_ in names if port}
shares_memory = "/dev/shm/fast" in pathlib.Path("/proc/self/maps").read_text()
print(json.dumps([sorted(addresses), shares_memory]))
"""


@pytest.fixture(autouse=True)
def one_host(monkeypatch):
    for name in (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS"):
        monkeypatch.delenv(name, raising=False)
    with closing(PrivateDomain()) as domain:
        for name, value in domain.environment.items():
            monkeypatch.setenv(name, value)
        yield


def test_control_on_one_host_uses_loopback_and_no_shared_memory():
    environment = os.environ | control_environment(FAST_DDS)
    printed = subprocess.check_output([sys.executable, "-c", LIST_TRANSPORTS], env=environment)
    assert json.loads(printed.splitlines()[-1]) == [["127.0.0.1"], False]


@pytest.mark.parametrize(
    ("name", "value"),
    [("ROS_STATIC_PEERS", "vision"), ("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")],
)
def test_other_hosts_stay_within_reach(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert control_environment(FAST_DDS) == {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


def test_another_middleware_or_a_users_profile_is_left_alone(monkeypatch):
    assert not control_environment("rmw_cyclonedds_cpp")
    monkeypatch.setenv(PROFILE_VARIABLES[0], "mine.xml")
    assert not control_environment(FAST_DDS)
