import pytest
from eyehand_msgs.action import Play

from eyehand.runtime.graph import NodeSpec
from eyehand_core.guard.guard import GuardSettings
from eyehand_core.ros.actions import Caller, serve
from eyehand_core.ros.base import Node

pytestmark = pytest.mark.nodes


class Plain(Node):
    Parameters = GuardSettings


@pytest.mark.parametrize("restarted", [False, True])
def test_a_goal_fails_when_its_server_goes_away(lockstep, restarted):
    server, client = (lockstep.add(NodeSpec(name), {}, Plain) for name in ("server", "client"))

    async def endless(_):
        await server.until(lambda: False)

    action, caller = serve(server, Play, "play", endless), Caller(client, Play, "play")
    lockstep.connect()
    call = client.executor.create_task(caller.call, Play.Goal())
    client.wake()
    for _ in range(110):
        lockstep.tick()
    assert not call.done()

    action.destroy()
    if restarted:
        serve(server, Play, "play", endless)
    for _ in range(60):
        lockstep.tick()

    assert not call.result().succeeded
    assert "/play has died, frozen or restarted" in call.result().result.reason


def test_a_goal_that_is_never_answered_fails(lockstep):
    server, client = (lockstep.add(NodeSpec(name), {}, Plain) for name in ("server", "client"))
    serve(server, Play, "play", None)
    caller = Caller(client, Play, "play")
    lockstep.connect()
    server.executor.remove_node(server)
    call = client.executor.create_task(caller.call, Play.Goal())
    client.wake()
    while not call.done():
        assert lockstep.time < 11
        lockstep.tick()

    assert lockstep.time > 10
    assert "/play has died, frozen or restarted" in call.result().result.reason


def test_a_goal_that_is_cancelled_on_its_way_is_cancelled_once_accepted(lockstep):
    server, client = (lockstep.add(NodeSpec(name), {}, Plain) for name in ("server", "client"))

    async def until_cancelled(goal):
        await server.until(lambda: goal.cancelled)
        return Play.Result(reason="cancelled")

    serve(server, Play, "play", until_cancelled)
    caller = Caller(client, Play, "play")
    lockstep.connect()
    server.executor.remove_node(server)
    call = client.executor.create_task(caller.call, Play.Goal())
    client.wake()
    lockstep.tick()

    caller.cancel()
    client.executor.add_node(server)
    for _ in range(200):
        lockstep.tick()

    assert call.done()
    assert call.result().result.reason == "cancelled"
