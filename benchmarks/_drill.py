"""Brings a fault on a moving robot, judges what follows by the simulator's truth, and recovers."""

import copy
import re
import signal
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import eyehand_msgs.action
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Bool
from std_srvs.srv import SetBool

from eyehand.nodes.autostart import AutostartSettings
from eyehand.runtime.graph import NodeSpec, StartingGoal
from eyehand.runtime.processes import NodeProcesses
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import RunError
from eyehand_core.guard.guard import BALANCER
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.robot.state import TICK
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.base import LATCHED, OK, RELIABLE, Node, Wiring
from eyehand_sim.controllers import TrajectoryController
from eyehand_sim.world import STEP

# Simulated seconds.
SHORTEST_FAULT = 0.5
LONGEST_FAULT = 8.0
STALL = 0.06
AFTERMATH = 0.3
PATIENCE = 40.0
# A braking joint's speed falls at this share of its acceleration limit, or faster.
BRAKING_SHARE = 0.4
RESTING_PADDLE = 0.05  # m/s


@dataclass(frozen=True)
class Fault:
    """What to do to a node or to a sensor's topics, and what must follow."""

    kind: Literal["kill", "freeze", "stall", "silence", "delay", "corrupt", "stop"]
    target: str
    """A node's name, or a pattern of topics."""
    named: str = ""
    """A pattern that a diagnostic must match."""
    brakes: Literal["task", "all", "no", "force"] = "no"
    """The joints that must brake; or `force`, where the force must go to zero."""
    delay: float = 0.0
    spoil: Callable[[Any], None] | None = None
    note: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.target} {self.note}".strip()


@dataclass(frozen=True)
class Verdict:
    """`braking` and `resting` are seconds from the first tick that the fault touched."""

    braking: float | None
    resting: float | None
    violations: int
    """The referee's count, and the steps in a commanded speed that no acceleration allows."""
    falls: int
    diagnostic: str


class Operator(Node[AutostartSettings]):
    """Arms, stops, sends goals, and reads the diagnostics."""

    Parameters = AutostartSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.armed = False
        self.complaints: list[str] = []
        self._messages: dict[str, str] = {}
        self.switches = {
            n: self.create_client(SetBool, f"safety_guard/{n}") for n in ("arm", "stop")
        }
        self.subscribe(DiagnosticArray, "diagnostics", self._on_diagnostics, RELIABLE)
        self.subscribe(
            Bool, "safety_guard/armed", lambda m: setattr(self, "armed", m.data), LATCHED
        )

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            is_news = self._messages.get(status.name) != status.message
            # A slow machine's ever new figure would crowd out the cause of a failure.
            if status.level != OK and is_news and not status.name.endswith("_simulator: clock"):
                self.complaints.append(f"{status.name}: {status.message}")
            self._messages[status.name] = status.message


class Drill:
    """Works on a `NodeProcesses`, or, but for killing, on a `Simulation` without autostart."""

    def __init__(
        self, world: NodeProcesses | Simulation, goals: tuple[StartingGoal, ...], moving: float
    ) -> None:
        """A fault comes as the task's joints speed up past needing `moving` seconds to brake.

        The last of the `goals` is sent again after each fault.
        """
        self.world = world
        self._moving = moving
        self._servos = world.simulator.drivers[0].servos
        robot = self._servos.robot
        self._joints = {"all": np.ones(len(robot.joints), dtype=bool)}
        self._joints["task"] = ~np.isin(robot.joints, robot.owners.get(BALANCER, ()))
        self._commanded = any(c.type == "trajectory" for c in robot.controllers.values())
        self._stopping: list[np.ndarray] = []
        self._speeds = np.zeros((1, len(robot.joints)))
        self._jumps = 0
        self._pushing_ticks = 0
        self._delayed: deque[tuple[float, Callable[[], None]]] = deque()
        self.operator = world.add(NodeSpec("operator"), {}, Operator)
        self._goals = []
        for goal in goals:
            kind = getattr(eyehand_msgs.action, goal.type)
            self._goals.append((Caller(self.operator, kind, goal.action), kind.Goal(**goal.fields)))
        self._task: Any = None
        if isinstance(world, Simulation):
            world.connect()
        for preparation in self._goals[:-1]:
            self._begin(*preparation)
            self._wait("a preparing goal does not end", self._task.done)

    def run(self, fault: Fault) -> Verdict:
        """Get the robot moving, and try one fault on it."""
        self.resume()
        before = self._violations
        self._stopping = [self._stopping[-1]]
        self._pushing_ticks = 0
        self.operator.complaints.clear()
        heal = self._bring(fault)
        self._run_for(STALL if fault.kind == "stall" else SHORTEST_FAULT)
        if fault.kind != "stall":
            self._run_for(LONGEST_FAULT, lambda: bool(self._naming(fault)))
        braking, resting = self._braking(fault.brakes) if fault.brakes != "no" else (None, None)
        heal()
        self._run_for(AFTERMATH)
        falls = self.world.simulator.result().get("falls", 0)
        return Verdict(braking, resting, self._violations - before, falls, self._naming(fault))

    def resume(self) -> None:
        """Arm and send the goal, as far as needed, and wait until the robot is in mid-motion."""
        end = self.world.time + PATIENCE
        while self.world.time < end:
            if not self.operator.armed or self._task is None or self._task.done():
                self._begin(*self._goals[-1])
            self._run_for(TICK)
            recent = [row[self._joints["task"]].max() for row in self._stopping[-2:]]
            if recent[0] < self._moving <= recent[-1]:
                return
        raise RunError(f"the robot does not move again: {self.operator.complaints[-3:]}")

    def cancel(self) -> None:
        """End the goal under way."""
        if self._task:
            self._goals[-1][0].cancel()
            self._wait("the goal does not end", self._task.done)

    def _begin(self, caller: Caller, request: Any) -> None:
        if self._task:
            self._wait("the goal outlives the disarming", self._task.done)
        if not self.operator.armed:
            self._wait("the guard does not arm", lambda: self.call("arm", value=True))
            self._run_for(TAKE_OVER_TIME + 2 * TICK)
        self._wait("no server", lambda: caller.ready)
        self._task = self.operator.executor.create_task(caller.call, request)
        self.operator.wake()

    def call(self, service: str, *, value: bool) -> bool:
        """Call the guard's `arm` or `stop`, and return whether it complied."""
        client = self.operator.switches[service]
        answer = client.call_async(SetBool.Request(data=value))
        self.operator.wake()
        self._run_for(1.0, answer.done)
        if answer.done() and answer.result().success:
            return True
        self.operator.complaints.append(f"{service}: {answer.result()}")
        self._run_for(0.2)
        return False

    def _wait(self, failure: str, condition: Callable[[], bool]) -> None:
        end = self.world.time + PATIENCE
        while not condition():
            if self.world.time > end:
                raise RunError(f"{failure}: {self.operator.complaints[-3:]}")
            self._step()

    def _run_for(self, duration: float, until: Callable[[], bool] = lambda: False) -> None:
        end = self.world.time + duration - 1e-9
        while self.world.time < end and not until():
            self._step()

    def _step(self) -> None:
        """Simulate a tick, and note how long each joint would need to stop, step by step."""
        while self._delayed and self._delayed[0][0] <= self.world.time + 1e-9:
            self._delayed.popleft()[1]()
        self.world.step()
        robot = self._servos.robot
        speeds = np.zeros((round(TICK / STEP), len(robot.joints)))
        times = self.world.time - TICK + STEP * np.arange(1, len(speeds) + 1)
        for controller in self._servos.controllers.values():
            if isinstance(controller, TrajectoryController):
                speeds[:, robot.indices(controller.joints)] = controller.desired(times)[:, 1]
            else:
                self._pushing_ticks += bool(controller.values.any())
        changes = np.abs(np.diff(np.vstack([self._speeds[-1:], speeds]), axis=0))
        self._jumps += bool((changes > 1.001 * STEP * robot.limits.acceleration).any())
        self._speeds = speeds
        speed = speeds[-1] if self._commanded else np.linalg.norm(self._servos.velocity)
        self._stopping.append(np.abs(speed) / robot.limits.acceleration)

    @property
    def _violations(self) -> int:
        return self.world.simulator.limit_violations + self._jumps

    def _naming(self, fault: Fault) -> str:
        found = (line for line in self.operator.complaints if re.search(fault.named, line))
        return next(found, "") if fault.named else ""

    def _braking(self, joints: str) -> tuple[float | None, float | None]:
        """Return when the unbroken slowing began that brought the joints to rest, and that rest."""
        if joints == "force":
            return TICK * self._pushing_ticks, None
        stopping = np.array(self._stopping[1:])[:, self._joints[joints]].max(axis=1)
        if self._commanded:
            rest = BRAKING_SHARE * TICK
            least = BRAKING_SHARE * TICK
        else:
            rest = RESTING_PADDLE / self._servos.robot.limits.acceleration[0]
            least = 0.0
        moving = np.flatnonzero(stopping >= rest)
        if len(moving) and moving[-1] == len(stopping) - 1:
            return None, None
        end = moving[-1] + 1 if len(moving) else 0
        unbraked = np.flatnonzero(np.diff(stopping[:end]) > -least)
        return TICK * (unbraked[-1] + 1 if len(unbraked) else 0), TICK * end

    def _bring(self, fault: Fault) -> Callable[[], object]:
        """Start the fault, and return what ends it."""
        if fault.kind == "stop":
            self.operator.switches["stop"].call_async(SetBool.Request(data=True))
            self.operator.wake()
            return partial(self.call, "stop", value=False)
        if fault.kind in ("silence", "delay", "corrupt"):
            return self._spoil(fault)
        if isinstance(self.world, Simulation):
            return _freeze(self.world, self.world.nodes[fault.target])
        self.world.interrupt(
            fault.target, signal.SIGKILL if fault.kind == "kill" else signal.SIGSTOP
        )
        return partial(self.world.revive, fault.target, self._step)

    def _spoil(self, fault: Fault) -> Callable[[], None]:
        outlets = [o for o in self.world.simulator.outlets if re.search(fault.target, o.topic)]
        assert outlets, fault

        def publish(outlet: Any, message: Any) -> None:
            message = copy.deepcopy(message)
            send = partial(type(outlet).publish, outlet, message)
            if fault.spoil:
                fault.spoil(message)
                send()
            elif fault.delay:
                self._delayed.append((self.world.time + fault.delay - TICK, send))

        def heal() -> None:
            self._delayed.clear()
            for outlet in outlets:
                del outlet.publish

        for outlet in outlets:
            outlet.publish = partial(publish, outlet)
        return heal


def _freeze(world: Simulation, node: Any) -> Callable[[], None]:
    """Hold a lock-step node's callbacks back, as DDS would: the newest 20 of each topic."""
    backlog: list[tuple[Any, ...]] = []
    node._call = lambda *call: backlog.append(call)

    def thaw() -> None:
        del node._call
        for index, (callback, argument) in enumerate(backlog):
            later = backlog[index + 1 :]
            if callable(argument):  # It is a timer's callback.
                is_kept = not any(other is argument for _, other in later)
            else:
                is_kept = sum(other is callback for other, _ in later) < RELIABLE.depth
            if is_kept:
                node._call(callback, argument)
        world.settle()

    return thaw
