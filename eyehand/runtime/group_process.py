"""`eyehand-node MODULE --group FILE`: the process of one `Group`."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import rclpy

from eyehand.runtime.dispatcher import Dispatcher
from eyehand.runtime.groups import NICENESS, Group, Role
from eyehand.runtime.node_class import load_node
from eyehand.runtime.node_group import NodeGroup
from eyehand_core.errors import InputError, RunError
from eyehand_core.ros.process import SIGNAL_POLL, StopRequest, ros_process
from eyehand_core.scheduling import schedule_process
from eyehand_core.starting import end_start_up


def run_group(path: Path) -> None:
    """Serve a group until a signal comes. Exit with 2 for bad input and 1 for a failure."""
    with ros_process():
        try:
            group = msgspec.json.decode(path.read_bytes(), type=Group)
        except (OSError, msgspec.DecodeError) as error:
            raise InputError(f"{path} does not describe a group of nodes: {error}") from None
        if group.role is Role.PLANT:
            _run_plant(group)
        else:
            _run_nodes(group)


def _run_nodes(group: Group) -> None:
    with NodeGroup(rclpy.get_default_context(), group) as runner:
        _construct(runner, group)
        runner.start()
        _repeat(lambda: runner.serve(SIGNAL_POLL), runner, group)


def _run_plant(group: Group) -> None:
    from eyehand.runtime.free_clock import FreeClock
    from eyehand.runtime.lockstep import Stepper
    from eyehand_sim.nodes.pacing import Announcer, make_room_for_images

    make_room_for_images()
    with Stepper(rclpy.get_default_context()) as stepper:
        _construct(stepper, group)
        [simulator] = stepper.nodes.values()
        clock = FreeClock(stepper, simulator)
        stepper.connect()
        simulator.physics.start()
        announcer = Announcer()

        def turn() -> None:
            clock.step()
            announcer.announce_end(simulator, clock.result)

        _repeat(turn, stepper, group)


def _construct(runner: Dispatcher, group: Group) -> None:
    for member in group.members:
        runner.construct(
            load_node(member.module, member.replacement),
            member.name,
            member.namespace,
            member.parameters,
            member.remappings,
            replacement=member.replacement,
        )


def _repeat(turn: Callable[[], None], runner: Dispatcher, group: Group) -> None:
    # Only now: neither a signal nor another process must wait for a constructor's compiling.
    stop = StopRequest()
    end_start_up()
    schedule_process(group.priority, group.cpus, NICENESS.get(group.role, 0))
    nodes = list(runner.nodes.values())
    ends_the_group = all if group.outlives_members else any
    while not stop and not ends_the_group([node.failure for node in nodes]):
        turn()
    for node in nodes:
        if node.failure:
            raise RunError(node.failure)
