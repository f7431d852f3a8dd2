"""Paces a simulator in a process of its own: it publishes the clock, and waits for the graph."""

import json
import os
import time
from collections.abc import Callable
from typing import Any

from rclpy.executors import Executor
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from eyehand_core.dds import image_environment
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import OK, WARN
from eyehand_core.ros.convert import seconds, set_seconds
from eyehand_core.ros.process import CAUGHT_UP, spin
from eyehand_sim.nodes.simulator import Simulator

# A controller that has had no command for this much simulated time is no longer waited for.
CONTROLLER_SILENCE_S = 5 * TICK
# After this long on the wall clock, a node counts as gone until it is heard again.
LONGEST_WAIT = 2.0  # s
# The longest wait for the guard's command, once every node has caught up.
COMMAND_WAIT = 1.0  # s
# While it waits, the clock message is sent again at this period.
REPEAT_PERIOD = 0.25  # s
# The speed is reported once in so many ticks, with a warning below this share of the wanted one.
REPORT_TICKS = 300
# A clock that is a little slow changes no result, since it waits for the nodes.
SLOW_SHARE = 0.5


class Announcer:
    """Logs the referee's figures, once."""

    def __init__(self) -> None:
        self._announced = False

    def announce_end(
        self, simulator: Simulator[Any], more: Callable[[], dict[str, Any]] = dict
    ) -> None:
        """Log them, and `more`, if the referee has just seen enough."""
        if simulator.finished and not self._announced:
            self._announced = True
            violations = {"limit_violations": simulator.limit_violations}
            figures = json.dumps(simulator.result() | violations | more())
            simulator.get_logger().info(f"finished: {figures}")


class Pacer:
    """Holds each tick until it is due, every node has caught up, and the guard has commanded."""

    def __init__(self, longest_wait: float = LONGEST_WAIT) -> None:
        self.excused: set[str] = set()
        """The full names of nodes not to wait for."""
        self.caught_up: dict[str, float] = {}
        """The simulated time that each node has reached, by its full name."""
        self._longest_wait = longest_wait
        self._clock: Any = None
        self._tick = Clock()
        self._due = time.monotonic()
        self._reported_at = time.monotonic()
        self._announcer = Announcer()

    def turn(self, simulator: Simulator[Any], executor: Executor) -> None:
        """Simulate one tick, and serve the node until the next."""
        if self._clock is None:
            self._clock = simulator.advertise(Clock, "/clock")
            simulator.subscribe(Header, CAUGHT_UP, self._on_caught_up)
            self._reported_at = time.monotonic()
        simulator.advance()
        set_seconds(self._tick.clock, simulator.time)
        self._clock.publish(self._tick)
        self._due = max(self._due + TICK / simulator.settings.real_time_factor, time.monotonic())
        executor.spin_once(0.0)
        self.await_nodes(simulator, executor)
        serve(executor, COMMAND_WAIT, lambda: _awaits_command(simulator))
        serve(executor, self._due - time.monotonic(), lambda: True)
        if simulator.ticks % REPORT_TICKS == 0:
            self._report_speed(simulator)
        self._announcer.announce_end(simulator)

    def await_nodes(self, simulator: Simulator[Any], executor: Executor) -> None:
        """Serve the simulator until every node has caught up. Forget those that take too long."""
        deadline = time.monotonic() + self._longest_wait
        while True:
            serve(executor, REPEAT_PERIOD, lambda: bool(self._behind(simulator.time)))
            if not self._behind(simulator.time) or time.monotonic() > deadline:
                break
            # DDS drops what it had for a process that was stopped for over a second.
            self._clock.publish(self._tick)
        for node in self._behind(simulator.time):
            del self.caught_up[node]

    def _behind(self, now: float) -> set[str]:
        return {node for node, at in self.caught_up.items() if at < now - TICK / 2} - self.excused

    def _on_caught_up(self, message: Header) -> None:
        self.caught_up[message.frame_id] = seconds(message.stamp)

    def _report_speed(self, simulator: Simulator[Any]) -> None:
        now = time.monotonic()
        factor = REPORT_TICKS * TICK / (now - self._reported_at)
        self._reported_at = now
        pace = f"the clock runs at {factor:.2f} of real time"
        if factor < SLOW_SHARE * simulator.settings.real_time_factor:
            slowed = f"this machine is too slow; {pace}"
            simulator.report("clock", WARN, slowed, real_time_factor=factor)
        else:
            simulator.report("clock", OK, pace, real_time_factor=factor)


def serve(executor: Executor, longest: float, waiting: Callable[[], bool]) -> None:
    """Spin while `waiting` holds, for so many seconds of the wall clock at most."""
    deadline = time.monotonic() + longest
    while waiting():
        left = deadline - time.monotonic()
        if left <= 0:
            return
        executor.spin_once(left)


def _awaits_command(simulator: Simulator[Any]) -> bool:
    return any(
        0 < simulator.time - heard_at < CONTROLLER_SILENCE_S
        for driver in simulator.drivers
        for heard_at in driver.heard_at.values()
    )


def make_room_for_images() -> None:
    """Give this process's DDS the memory to publish frames, unless the user has a profile.

    It must come before the process's first node, since Fast DDS reads its profiles only once.
    """
    os.environ.update(image_environment())


def simulate(kind: type[Simulator[Any]]) -> None:
    """Run a simulator until a signal comes."""
    make_room_for_images()
    spin(kind, Pacer().turn)
