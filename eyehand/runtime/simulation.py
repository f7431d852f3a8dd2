"""A task's whole graph, with its simulator, run in lock-step."""

import gc
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from eyehand.nodes.autostart import Autostart
from eyehand.runtime.graph import Graph, configure
from eyehand.runtime.lockstep import LockStep
from eyehand_core.errors import RunError

# Simulated seconds: for the guard to arm, for a cancelled goal to end, and for the robot to rest.
ARMING_TIME = 10.0
CANCEL_TIME = 20.0
REST_TIME = 0.5
# Each message is many small objects; by default the collector would run on every tick.
YOUNG_OBJECTS = 20_000


class Simulation(LockStep):
    """The graph is built and connected on construction; use it as a context manager."""

    def __init__(self, graph: Graph, config: Path | None = None, *, autostart: bool = True) -> None:
        members = graph.members(simulated=True, autostart=autostart)
        self.graph = graph
        self.parameters = configure(graph, members, config)
        super().__init__()
        try:
            nodes = [self.add(member, self.parameters[member.path]) for member in members]
            self.connect()
            nodes[0].physics.start()
        except BaseException:
            self.__exit__()
            raise
        self.simulator = nodes[0]
        self.starters = [node for node in nodes if isinstance(node, Autostart)]
        self._wall_seconds = 0.0
        # Spares the collector from going through everything that start-up has loaded.
        gc.collect()
        gc.freeze()
        gc.set_threshold(YOUNG_OBJECTS)

    def __exit__(self, *_: object) -> None:
        """Stop and destroy the nodes."""
        gc.unfreeze()
        super().__exit__()

    @property
    def finished(self) -> bool:
        """Whether the referee has seen enough, or a goal has ended that none follows."""
        return self.simulator.finished or any(starter.finished for starter in self.starters)

    def step(self) -> None:
        """Simulate one tick."""
        started = time.perf_counter()
        self.tick(self.simulator.advance)
        self._wall_seconds += time.perf_counter() - started
        for starter in self.starters:
            if starter.refusal and self.time > ARMING_TIME:
                raise RunError(f"the guard does not arm: {starter.refusal}")

    def run_for(self, duration: float, until: Callable[[], bool] = lambda: False) -> None:
        """Simulate `duration` seconds, or less if `until` comes true."""
        end = self.time + duration - 1e-9
        while self.time < end and not until():
            self.step()

    def wind_down(self) -> None:
        """Cancel the goals under way, and let the robot come to rest."""
        for starter in self.starters:
            starter.cancel()
        self.run_for(CANCEL_TIME, lambda: not any(starter.busy for starter in self.starters))
        self.run_for(REST_TIME)

    def result(self) -> dict[str, Any]:
        """Return the referee's figures, and those that every task has."""
        return {
            **self.simulator.result(),
            "limit_violations": self.simulator.limit_violations,
            "simulated_s": self.time,
            "real_time_factor": round(self.time / max(self._wall_seconds, 1e-9), 2),
        }
