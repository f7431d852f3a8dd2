from types import SimpleNamespace

import pytest
from std_msgs.msg import Bool

from eyehand.runtime.graph import NodeSpec
from eyehand_core.ros.base import LATCHED, Node, NoSettings
from eyehand_core.ros.guard_link import GuardLink

pytestmark = pytest.mark.nodes


class Owner(Node):
    Parameters = NoSettings


def test_an_early_goal_waits_until_the_guard_has_been_heard(lockstep):
    owner = lockstep.add(NodeSpec("owner"), {}, Owner)
    armed = owner.advertise(Bool, "safety_guard/armed", LATCHED)
    owner.in_lock_step = False  # There all nodes are connected from the start.
    link = GuardLink(owner)
    lockstep.connect()
    refusals = []

    async def execute(_):
        refusals.append(link.refusal)
        return SimpleNamespace(code=0)

    owner.executor.create_task(link.supervise(execute, 1), None)
    owner.wake()
    lockstep.tick()
    assert not refusals
    lockstep.tick(lambda: armed.publish(Bool(data=True)))
    assert refusals == [""]
