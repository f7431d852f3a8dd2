"""A task's whole graph, with its simulator, run in lock-step or on a free clock."""

import gc
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from eyehand.nodes.autostart import Autostart
from eyehand.runtime.children import Children
from eyehand.runtime.free_clock import FreeClock
from eyehand.runtime.graph import Graph, configure
from eyehand.runtime.groups import LOCK_STEP, ProcessTiming
from eyehand.runtime.lockstep import LockStep
from eyehand_core.errors import RunError
from eyehand_core.robot.description import reading_each_robot_once
from eyehand_core.ros.process import CAUGHT_UP
from eyehand_core.scheduling import schedule_process
from eyehand_core.starting import end_start_up

# Simulated seconds for the guard to arm.
ARMING_TIME = 10.0
# Simulated seconds for a cancelled goal to end: an arm first puts its disk down.
CANCEL_TIME = 20.0
# Simulated seconds for the robot to come to rest after that.
REST_TIME = 0.5
# Simulated seconds for a stroke to end, or for the guard to brake a failed node's joints.
BRAKING_TIME_S = 2.0
# Simulated seconds between looks at whether the other processes of a free run are alive.
CHILD_CHECK_PERIOD_S = 0.5


class Simulation(LockStep):
    """The graph is built and connected on construction; use it as a context manager.

    On a free clock, only the simulator and the starters are among its `nodes`. The others run in
    processes of their own, as they would on a robot.
    """

    @reading_each_robot_once()
    def __init__(
        self,
        graph: Graph,
        config: Path | None = None,
        *,
        autostart: bool = True,
        hand_over: bool = True,
        timing: ProcessTiming = LOCK_STEP,
    ) -> None:
        members = graph.members(simulated=True, autostart=autostart)
        self.graph = graph
        self.parameters = configure(graph, members, config)
        self.free_clock: FreeClock | None = None
        self.children: Children | None = None
        self._scheduling = os.sched_getscheduler(0), os.sched_getparam(0)
        super().__init__(hand_over=hand_over)
        try:
            if timing.clock == "free":
                members = [member for member in members if member not in graph.nodes]
                self._start_children(timing)
            nodes = [self.add(member, self.parameters[member.path]) for member in members]
            self.simulator = nodes[0]
            if self.children:
                self.free_clock = FreeClock(self, self.simulator)
            self.connect()
            self.simulator.physics.start()
            if self.children:
                self._await_children(self.children, timing)
        except BaseException:
            self.__exit__()
            raise
        self.starters = [node for node in nodes if isinstance(node, Autostart)]
        self._wall_seconds = 0.0
        end_start_up(in_real_time=self.free_clock is not None)

    def __exit__(self, *_: object) -> None:
        """Stop and destroy the nodes."""
        gc.unfreeze()
        if self.children:
            os.sched_setscheduler(0, *self._scheduling)
            self.children.close()
        super().__exit__()

    @property
    def failure(self) -> str:
        """What a user's code in one of the nodes has raised, or nothing."""
        return next((node.failure for node in self.nodes.values() if node.failure), "")

    @property
    def finished(self) -> bool:
        """Whether the referee has seen enough, the last goal has ended, or a node has failed."""
        goals_ended = any(starter.finished for starter in self.starters)
        return self.simulator.finished or goals_ended or bool(self.failure)

    def step(self) -> None:
        """Simulate one tick."""
        started = time.perf_counter()
        if self.free_clock:
            self.free_clock.step()
        else:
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
        outcomes = [each for starter in self.starters for each in starter.outcomes.values()]
        cut_short = not (self.simulator.finished or all(each.succeeded for each in outcomes))
        for starter in self.starters:
            starter.cancel()
        if self.failure or cut_short:  # The robot may be toppling, and a fall must count.
            self.run_for(BRAKING_TIME_S)
        if not self.failure:  # A node that has failed never ends its goal.
            self.run_for(CANCEL_TIME, lambda: not any(starter.busy for starter in self.starters))
        self.run_for(REST_TIME)

    def result(self) -> dict[str, Any]:
        """Return the referee's figures, and those that every task has."""
        return {
            **self.simulator.result(),
            "limit_violations": self.simulator.limit_violations,
            "simulated_s": self.time,
            "real_time_factor": round(self.time / max(self._wall_seconds, 1e-9), 2),
            **(self.free_clock.result() if self.free_clock else {}),
            **self.simulator.drawn(),
            **self._calibration(),
        }

    def _start_children(self, timing: ProcessTiming) -> None:
        from eyehand.launching.plan import groups_of
        from eyehand_sim.nodes.pacing import make_room_for_images

        make_room_for_images()
        self.children = Children()
        clock = {"use_sim_time": True}
        for group in groups_of(self.graph.nodes, self.parameters, timing, clock, simulated=True):
            self.children.start_group(msgspec.structs.replace(group, peers=tuple(self.parameters)))

    def _await_children(self, children: Children, timing: ProcessTiming) -> None:
        count = len(children.processes)
        children.wait_until(lambda: self.simulator.count_publishers(CAUGHT_UP) >= count)
        self.every(CHILD_CHECK_PERIOD_S, children.check)
        schedule_process(timing.priority, ())

    def _calibration(self) -> dict[str, Any]:
        """Return how long the calibrations took, and what each found, if there were any."""
        found = {
            f"{starter.get_namespace()}/{action}".lstrip("/"): msgspec.to_builtins(list(values))
            for starter in self.starters
            for action, values in starter.found.items()
        }
        if not found:
            return {}
        duration = max(starter.calibration_time for starter in self.starters)
        return {"calibration_s": round(duration, 2), "calibration": found}
