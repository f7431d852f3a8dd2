import pytest

from eyehand.runtime.graph import MONITOR, NodeSpec
from eyehand_core.guard.guard import GuardSettings
from eyehand_core.ros.base import ERROR, OK, Node

pytestmark = pytest.mark.nodes


class Remote(Node):
    Parameters = GuardSettings
    offset = 0.0

    def now(self):
        return super().now() + self.offset


def watch(runner, duration):
    for _ in range(round(100 * duration)):
        runner.tick()
    return runner.nodes["monitor"].statuses


@pytest.fixture
def remote(lockstep):
    node = lockstep.add(NodeSpec("remote"), {}, Remote)
    lockstep.add(NodeSpec(MONITOR), {"nodes": ["remote", "absent"], "start_timeout": 2.0})
    lockstep.connect()
    return node


def test_a_node_that_is_silent_or_never_came_is_named(lockstep, remote):
    assert watch(lockstep, 3.0)["remote"].level == OK
    assert "has not started" in watch(lockstep, 0)["absent"].message
    remote._call = lambda *_: None
    assert "dead, frozen or cut off" in watch(lockstep, 2.6)["remote"].message
    del remote._call
    assert watch(lockstep, 1.1)["remote"].level == OK


@pytest.mark.parametrize(
    ("offset", "level", "words"),
    [
        (0.005, OK, "agrees"),
        (0.25, ERROR, "250 ms ahead"),
        (-0.04, ERROR, "40 ms behind"),
        (1.7e9, ERROR, "is the wall clock, but the monitor's is the simulated clock"),
    ],
)
def test_a_clock_that_disagrees_is_named(lockstep, remote, offset, level, words):
    remote.offset = offset
    status = watch(lockstep, 4.1)["remote's clock"]
    assert status.level == level
    assert words in status.message


def test_a_guard_whose_heartbeat_is_not_yet_connected_is_not_called_dead(lockstep):
    lockstep.add(NodeSpec("safety_guard"), {}, Remote)
    lockstep.add(NodeSpec(MONITOR), {})
    lockstep.connect()
    assert watch(lockstep, 1.9)["safety_guard"].level == OK
