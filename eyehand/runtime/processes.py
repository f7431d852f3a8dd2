"""A graph in processes, as under `ros2 launch`, around a simulator in this one.

Whoever holds the simulator can time the graph, spoil its sensors, and judge it by the truth.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, Self

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from eyehand.launching.arguments import Options
from eyehand.launching.plan import make_plan
from eyehand.runtime.children import START_PATIENCE, stop_processes
from eyehand.runtime.domain import PrivateDomain
from eyehand.runtime.graph import Graph, NodeSpec
from eyehand.runtime.groups import Layout
from eyehand_core.errors import RunError
from eyehand_core.paths import node_executable
from eyehand_core.ros.base import Wiring
from eyehand_core.ros.rclpy_private import events_executor
from eyehand_core.signals import DIE_WITH_PARENT
from eyehand_sim.nodes.pacing import Pacer, make_room_for_images, serve

# Seconds of the wall clock for a node to serve a tick.
TICK_PATIENCE = 30.0
# Seconds of the wall clock between the ticks while nodes start.
IDLE_TICK = 0.25
# How many callbacks each node that `add` has put in this process may serve on a tick.
GUEST_CALLBACKS = 3


class NodeProcesses:
    """A context manager with the methods of `Simulation`. Time waits for every node."""

    def __init__(
        self,
        graph: Graph,
        config: Path | None = None,
        *,
        autostart: bool = True,
        elsewhere: Collection[str] = (),
        environment: Mapping[str, str] | None = None,
        processes: Layout = "each",
    ) -> None:
        """Start all nodes but those `elsewhere`; in a private domain unless `environment` says.

        Only a node in a process of its own can be `elsewhere`, interrupted or revived.
        """
        assert graph.simulator is not None
        plan = make_plan(graph, Options(config=config, autostart=autostart, processes=processes))
        plant, *nodes = plan.ungrouped
        self.pacer = Pacer(TICK_PATIENCE)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._planned = {node.name: node for node in nodes if node.name not in elsewhere}
        with ExitStack() as stack:
            domain = stack.enter_context(closing(PrivateDomain()))
            os.environ.update(environment or domain.environment)
            self._environment = dict(os.environ)
            make_room_for_images()
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self._context = Context()
            rclpy.init(context=self._context, signal_handler_options=SignalHandlerOptions.NO)
            stack.callback(self._context.shutdown)
            self._executor = events_executor(self._context)
            self._guests = SingleThreadedExecutor(context=self._context)
            stack.callback(stop_processes, self.processes)
            for name in self._planned:
                self.start(name)
            for group in plan.groups:
                path = group.write(self._folder)
                self._spawn(group.name, group.members[0].name, ["--group", str(path)])
            wiring = Wiring(plant.name, "", plant.parameters, plant.remappings, self._context)
            self.simulator = graph.simulator.load()(wiring)
            stack.callback(self.simulator.destroy_node)
            stack.callback(self.simulator.stop)
            self._executor.add_node(self.simulator)
            stack.callback(self._executor.shutdown)
            grouped = [group.members[0].name for group in plan.groups]
            self.wait_for([*self._planned, *grouped])
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        """Return the running processes."""
        return self

    def __exit__(self, *_: object) -> None:
        """Stop every node."""
        self._stack.close()

    @property
    def time(self) -> float:
        """The simulated time."""
        return float(self.simulator.time)

    def add(self, spec: NodeSpec, parameters: Mapping[str, Any], kind: Any = None) -> Any:
        """Construct a node in this process, to be served between the ticks."""
        parameters = {**parameters, "use_sim_time": True}
        node = (kind or spec.load())(Wiring(spec.name, "", parameters, {}, self._context))
        self._guests.add_node(node)
        self._stack.callback(node.destroy_node)
        return node

    def start(self, name: str) -> None:
        """Start a node's executable."""
        planned = self._planned[name]
        parameters = planned.write_parameters(self._folder)
        arguments = [*planned.arguments, "--ros-args", "--params-file", str(parameters)]
        self._spawn(name, name, arguments)

    def _spawn(self, name: str, executable: str, arguments: list[str]) -> None:
        self.processes[name] = subprocess.Popen(
            [*DIE_WITH_PARENT, node_executable(executable), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            env=self._environment,
        )

    def wait_for(self, names: Collection[str], tick: Callable[[], None] | None = None) -> None:
        """Tick slowly until these nodes follow the clock, and from then on wait for them."""
        awaited = {f"/{name}" for name in names}
        deadline = time.monotonic() + START_PATIENCE
        for name in awaited:
            self.pacer.caught_up.pop(name, None)
        self.pacer.excused -= awaited
        while missing := awaited - self.pacer.caught_up.keys():
            ours = self.processes.keys() & names
            ended = [name for name in ours if self.processes[name].poll() is not None]
            if ended or time.monotonic() > deadline:
                raise RunError(f"{min(ended or missing).lstrip('/')} did not start")
            time.sleep(IDLE_TICK)
            (tick or self.step)()

    def interrupt(self, name: str, number: signal.Signals) -> None:
        """Send a node SIGKILL or SIGSTOP, and let time go on without it."""
        self.processes[name].send_signal(number)
        os.waitid(os.P_PID, self.processes[name].pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
        self.pacer.excused.add(f"/{name}")

    def revive(self, name: str, tick: Callable[[], None] | None = None) -> None:
        """Continue a stopped node, or start a killed one anew, and wait for it."""
        if self.processes[name].poll() is not None:
            self.start(name)
            self.wait_for([name], tick)
            return
        self.processes[name].send_signal(signal.SIGCONT)
        self.pacer.excused.discard(f"/{name}")
        self.pacer.await_nodes(self.simulator, self._executor)
        # Its overdue timers fire after it has caught up, and time must not run ahead of them.
        serve(self._executor, IDLE_TICK, lambda: True)

    def step(self) -> None:
        """Simulate one tick."""
        self.pacer.turn(self.simulator, self._executor)
        for _ in range(GUEST_CALLBACKS * len(self._guests.get_nodes())):
            self._guests.spin_once(0.0)

    def run_for(self, duration: float, until: Callable[[], bool] = lambda: False) -> None:
        """Simulate `duration` seconds, or less if `until` comes true."""
        end = self.time + duration - 1e-9
        while self.time < end and not until():
            self.step()
