"""`run --view`: a lock-step run in the browser as it happens."""

import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from eyehand.bags.setting import Setting
from eyehand.drivers.attach import robot_namespaces
from eyehand.drivers.profile import DriverProfile
from eyehand.runtime.simulation import Simulation
from eyehand.viewer.frame_builder import FrameBuilder
from eyehand.viewer.layer_cache import Frame
from eyehand.viewer.options import Address
from eyehand.viewer.player import ScenePlayer, showing
from eyehand.viewer.scene import ViewerScene
from eyehand.viewer.scene_spec import scene_spec_of
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK

POLL_PERIOD_S = 0.1
_LONGEST_CATCH_UP_S = 0.1  # A run that has fallen further behind real time does not hurry.
_RELOAD_TIME_S = 5.0  # A browser that is gone for longer has been closed.
_SENDING_TIME_S = 0.3  # for the ending to reach the browsers before the server stops


class LiveView:
    """The frames of a run that is being shown. Give `finish` the run's result."""

    def __init__(self, simulation: Simulation, builder: FrameBuilder) -> None:
        self.result: Mapping[str, Any] = {}
        self._simulation = simulation
        self._builder = builder
        self._next_tick_at = time.monotonic()

    @property
    def duration(self) -> float:
        """The time of the last frame, in seconds."""
        return self._builder.frames.duration

    def at(self, time: float) -> Frame:
        """Return the frame at a time."""
        return self._builder.frames.at(time)

    def finish(self, result: Mapping[str, Any]) -> None:
        """Take the result, whose `success`, `reason` and `interrupted` the page will tell."""
        self.result = result

    def take(self, topic: str, message: Any) -> None:
        """Note a message that has just been published."""
        if topic in self._builder.topics:
            self._builder.take(topic, message, self._simulation.time)

    def keep_pace(self) -> None:
        """Sleep until the next tick is due in real time."""
        now = time.monotonic()
        self._next_tick_at = max(self._next_tick_at + TICK, now - _LONGEST_CATCH_UP_S)
        time.sleep(max(self._next_tick_at - now, 0.0))


@contextmanager
def viewing(simulation: Simulation, address: Address, stop: object) -> Iterator[LiveView]:
    """Show the run, slowed to real time. `stop` comes true when the user asks to end.

    At a terminal, first wait for a browser. Afterwards, go on serving while one is open.
    """
    graph = simulation.graph
    robot = load_robot(graph.robot) if graph.robot else None
    namespaces = tuple(robot_namespaces(graph)) or ("",)
    far_robot = load_robot(graph.far_robot) if graph.far_robot else None
    parameters = simulation.parameters
    setting = Setting(graph.task, namespaces, robot, DriverProfile(), parameters, far_robot)
    spec = scene_spec_of(setting, graph.task, _say)
    topics = {outlet.topic for node in simulation.nodes.values() for outlet in node.outlets}
    builder = FrameBuilder(spec, topics, simulation.time)
    with showing(ViewerScene(spec), builder, graph.task, address, live=True) as (player, url):
        waits = sys.stderr.isatty()
        _say(f"View at {url}" + ("; the run starts when it is open" if waits else ""))
        while waits and not (player.watched or stop):
            time.sleep(POLL_PERIOD_S)
        view = LiveView(simulation, builder)
        for topic, message in simulation.early:
            view.take(topic, message)
        simulation.taps.append(view.take)
        simulation.every(TICK, view.keep_pace)
        try:
            yield view
        except Exception as error:
            _end(player, f"The run failed after {simulation.time:.1f} s: {error}", stop)
            raise
        else:
            _end(player, describe_ending(view.result, simulation.time), stop)
        finally:
            simulation.taps.remove(view.take)


def describe_ending(result: Mapping[str, Any], duration: float) -> str:
    """Return a sentence on how a run of so many seconds ended."""
    if result.get("interrupted"):
        return f"The run was interrupted after {duration:.1f} s"
    outcomes = {True: "succeeded", False: "ended without success", None: "ended"}
    reason = f": {result['reason']}" if result.get("reason") else ""
    return f"The run {outcomes[result.get('success')]} after {duration:.1f} s{reason}"


def _end(player: ScenePlayer, ending: str, stop: object) -> None:
    """Show the ending, and serve until the last browser has closed or `stop` comes true."""
    player.end(ending)
    if player.watched and not stop:
        sys.stdout.flush()
        _say(f"{ending}. The viewer stays until you close it, or press Ctrl-C")
        last_watched = time.monotonic()
        while not stop and time.monotonic() < last_watched + _RELOAD_TIME_S:
            time.sleep(POLL_PERIOD_S)
            if player.watched:
                last_watched = time.monotonic()
    if player.watched:
        player.end(f"{ending}. The viewer has been closed")
        time.sleep(_SENDING_TIME_S)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
