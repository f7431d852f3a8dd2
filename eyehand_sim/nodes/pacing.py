"""A simulator in a process of its own: the graph's clock, no faster than the graph can follow."""

import json
import time
from typing import Any

from rclpy.executors import Executor
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from eyehand_core.nodes.base import OK, WARN
from eyehand_core.nodes.convert import seconds, to_stamp
from eyehand_core.nodes.process import CAUGHT_UP, spin
from eyehand_core.robot.state import TICK
from eyehand_sim.nodes.simulator import Simulator

# A controller that has had no command for this much simulated time is no longer waited for.
SILENCE = 5 * TICK
# Seconds of the wall clock, after which a node counts as gone until it is heard again.
LONGEST_WAIT = 2.0
REPORT_TICKS = 300
SLOW = 0.95


class Pacer:
    """Holds each tick until it is due, every node has caught up, and the guard has commanded."""

    def __init__(self) -> None:
        self._clock: Any = None
        self._due = self._reported_at = time.monotonic()
        self._announced = False
        self._caught_up: dict[str, float] = {}

    def turn(self, simulator: Simulator[Any], executor: Executor) -> None:
        """Simulate one tick, and serve the node until the next."""
        if self._clock is None:
            self._clock = simulator.advertise(Clock, "/clock")
            simulator.subscribe(Header, CAUGHT_UP, self._on_caught_up)
            self._reported_at = time.monotonic()
        simulator.advance()
        self._clock.publish(Clock(clock=to_stamp(simulator.time)))
        started = time.monotonic()
        self._due = max(self._due + TICK / simulator.settings.real_time_factor, started)
        executor.spin_once(0.0)
        while True:
            behind = [
                node for node, at in self._caught_up.items() if at < simulator.time - TICK / 2
            ]
            deadline = started + LONGEST_WAIT if behind or _awaits_command(simulator) else self._due
            if (left := max(deadline, self._due) - time.monotonic()) <= 0:
                break
            executor.spin_once(left)
        for node in behind:
            del self._caught_up[node]
        if simulator.ticks % REPORT_TICKS == 0:
            self._report_speed(simulator)
        if simulator.finished and not self._announced:
            self._announced = True
            simulator.get_logger().info(f"finished: {_figures(simulator)}")

    def _on_caught_up(self, message: Header) -> None:
        self._caught_up[message.frame_id] = seconds(message.stamp)

    def _report_speed(self, simulator: Simulator[Any]) -> None:
        now = time.monotonic()
        factor = REPORT_TICKS * TICK / (now - self._reported_at)
        self._reported_at = now
        if factor < SLOW * simulator.settings.real_time_factor:
            slowed = f"this machine is too slow; the clock runs at {factor:.2f} of real time"
            simulator.report("clock", WARN, slowed, real_time_factor=factor)
        else:
            simulator.report("clock", OK, "keeping pace", real_time_factor=factor)


def _awaits_command(simulator: Simulator[Any]) -> bool:
    return any(
        0 < simulator.time - heard_at < SILENCE
        for driver in simulator.drivers
        for heard_at in driver.heard_at.values()
    )


def _figures(simulator: Simulator[Any]) -> str:
    return json.dumps(simulator.result() | {"limit_violations": simulator.limit_violations})


def simulate(kind: type[Simulator[Any]]) -> None:
    """Run a simulator until a signal comes."""
    spin(kind, Pacer().turn)
