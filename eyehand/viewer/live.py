"""`run --view`: a lock-step run in the browser as it happens."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from eyehand.bags.setting import Setting
from eyehand.drivers.attach import robot_namespaces
from eyehand.drivers.profile import DriverProfile
from eyehand.runtime.simulation import Simulation
from eyehand.viewer.film import FrameStore
from eyehand.viewer.filming import Filming
from eyehand.viewer.options import Address
from eyehand.viewer.scene import ViewerScene
from eyehand.viewer.stage import set_stage
from eyehand.viewer.theatre import showing
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK

POLL_PERIOD = 0.1


@contextmanager
def viewing(simulation: Simulation, address: Address, stop: object) -> Iterator[FrameStore]:
    """Show the run, slowed to real time. At a terminal, first wait for a browser or for `stop`."""
    graph = simulation.graph
    robot = load_robot(graph.robot) if graph.robot else None
    spaces = tuple(robot_namespaces(graph)) or ("",)
    setting = Setting(graph.task, spaces, robot, DriverProfile(), simulation.parameters)
    stage = set_stage(setting, graph.task, _say)
    topics = {outlet.topic for node in simulation.nodes.values() for outlet in node.outlets}
    filming, due = Filming(stage, topics, simulation.time), time.monotonic()

    def take(topic: str, message: Any) -> None:
        if topic in filming.topics:
            filming.take(topic, message, simulation.time)

    def keep_pace() -> None:
        nonlocal due
        due = max(due + TICK, time.monotonic() - POLL_PERIOD)
        time.sleep(max(due - time.monotonic(), 0.0))

    with showing(ViewerScene(stage), filming, graph.task, address, live=True) as (theatre, url):
        waits = sys.stderr.isatty()
        _say(f"View at {url}" + ("; the run starts when it is open" if waits else ""))
        while waits and not (theatre.watched or stop):
            time.sleep(POLL_PERIOD)
        for topic, message in simulation.early:
            take(topic, message)
        simulation.taps.append(take)
        simulation.every(TICK, keep_pace)
        try:
            yield filming.film
        finally:
            simulation.taps.remove(take)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
