"""A simulator that keeps to the wall clock, and waits for no node.

Each tick's physics runs ahead of the wall clock, and its messages leave when the tick is due. If
the simulator cannot keep up, simulated time slips, and the nodes still get only 10 ms a tick.
"""

import math
import time
from functools import partial
from typing import Any

from eyehand_msgs.msg import BallCandidates
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState, TimeReference
from std_msgs.msg import Bool

from eyehand.runtime.late_ticks import LateTicks
from eyehand.runtime.lockstep import Stepper
from eyehand.runtime.overruns import OVERRUNS, Overrun
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.robot.state import TICK, TICK_ROUNDING
from eyehand_core.ros.base import DIAGNOSTICS_PERIOD, LATCHED, OK, WARN
from eyehand_core.ros.convert import seconds, to_stamp
from eyehand_core.ros.trajectories import Trajectory

# A tick that leaves later than this after it was due counts against the simulator.
TOLERANCE_S = 0.1 * TICK
# The physics leaves the processors to the nodes, keeping this much more than it last took.
PHYSICS_MARGIN_S = 0.25 * TICK
# A robot's driver does not wait for the cameras', so these leave after the joint states.
FRAMES = (Image, BallCandidates)
# Simulated seconds between looks for requests and answers of services and actions.
SERVICE_PERIOD_S = 0.05
# The ticks that it takes to hear of a disarming, or of the last command.
TICKS_IN_TRANSIT = 2


class FreeClock:
    """Make it before the stepper's `connect`. Then call `step` for each tick."""

    def __init__(self, stepper: Stepper, simulator: Any) -> None:
        self.late = LateTicks()
        self.simulator_late_ticks = 0
        self._stepper = stepper
        self._simulator = simulator
        self._clock = simulator.create_publisher(Clock, "/clock", 1)
        self._due = -math.inf
        """When the next tick is to leave, by `time.monotonic`."""
        self._physics_time = 0.0
        self._commanded_from: dict[str, float] = {}
        """For each command topic, the simulated time from which every tick needs an answer."""
        self._reported = (0, 0)
        for driver in simulator.drivers:
            on_armed = partial(self._on_armed, driver.streamed_topics)
            simulator.subscribe(Bool, f"{driver.topics}safety_guard/armed", on_armed, LATCHED)
        simulator.subscribe(TimeReference, OVERRUNS, self._on_overrun)
        stepper.on_arrival = self._on_arrival
        stepper.every(SERVICE_PERIOD_S, stepper.serve_outside)
        stepper.every(DIAGNOSTICS_PERIOD, self._report)

    def step(self) -> None:
        """Simulate one tick, and publish it when it is due."""
        _sleep_until(self._due - self._physics_time - PHYSICS_MARGIN_S)
        started = time.monotonic()
        held: list[tuple[Any, bytes]] = []
        self._stepper.held = held
        self._stepper.deliver_from_outside()
        self._stepper.tick(self._simulator.advance)
        self._stepper.held = None
        clock = Clock(clock=to_stamp(self._simulator.time))
        self._physics_time = time.monotonic() - started

        _sleep_until(self._due)
        now = time.monotonic()
        if now > self._due + TOLERANCE_S:
            self.simulator_late_ticks += math.isfinite(self._due)
            self._due = now
        self._due += TICK
        self._clock.publish(clock)
        self._release(held)

    def result(self) -> dict[str, Any]:
        """Return the ticks that a guard had to answer, the late ones, and the simulator's own."""
        self.late.judge_until(self._simulator.ticks - TICKS_IN_TRANSIT)
        return {
            "ticks": self.late.ticks,
            "late_ticks": self.late.causes.total(),
            "late_ticks_by_node": dict(self.late.causes.most_common()),
            "simulator_late_ticks": self.simulator_late_ticks,
        }

    def _release(self, held: list[tuple[Any, bytes]]) -> None:
        left_at = math.inf
        for publisher, serialized in sorted(held, key=lambda each: each[0].msg_type in FRAMES):
            if publisher.msg_type is JointState:
                left_at = min(left_at, time.time())
            publisher.publish(serialized)
        now = self._simulator.time
        commanded = [topic for topic, start in self._commanded_from.items() if now > start]
        self.late.on_joint_state(self._simulator.ticks, min(left_at, time.time()), commanded)

    def _on_arrival(self, topic: str, message: Any, received_at: float) -> None:
        """Date a command by when it came, though the simulator reads it later."""
        if topic not in self._commanded_from:
            return
        number, in_time = self.late.tick_at(received_at)
        for driver in self._simulator.drivers:
            driver.date_commands(TICK * (number if in_time else number + 1))
        if isinstance(message, Trajectory):  # A force has no stamp, and answers the tick it meets.
            number = math.ceil(message.stamp / TICK - TICK_ROUNDING)
        self.late.on_command(topic, number, received_at)

    def _on_armed(self, topics: list[str], message: Bool) -> None:
        start = self._simulator.time + TAKE_OVER_TIME if message.data else math.inf
        self._commanded_from |= dict.fromkeys(topics, start)
        if not message.data:
            self.late.excuse_since(self._simulator.ticks - TICKS_IN_TRANSIT)

    def _on_overrun(self, message: TimeReference) -> None:
        start = seconds(message.header.stamp)
        self.late.on_overrun(Overrun(start, seconds(message.time_ref), message.source))

    def _report(self) -> None:
        """Warn for as long as either count grows."""
        late = self.late.causes.total()
        late_before, behind_before = self._reported
        self._reported = (late, self.simulator_late_ticks)
        causes = ", ".join(f"{cause} {count}" for cause, count in self.late.causes.most_common())
        self._simulator.report(
            "late ticks",
            WARN if late > late_before else OK,
            f"{late} of {self.late.ticks} so far" + (f": {causes}" if causes else ""),
            ticks=self.late.ticks,
            late_ticks=late,
        )
        self._simulator.report(
            "clock",
            WARN if self.simulator_late_ticks > behind_before else OK,
            f"the simulator itself has fallen behind on {self.simulator_late_ticks} ticks so far",
            simulator_late_ticks=self.simulator_late_ticks,
        )


def _sleep_until(moment: float) -> None:
    left = moment - time.monotonic()
    if left > 0:
        time.sleep(left)
