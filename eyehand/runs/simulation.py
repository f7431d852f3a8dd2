"""A simulation that knows its task, and so whether it has succeeded."""

from collections.abc import Callable, Mapping
from typing import Any

from eyehand.runs.task import RunSetup, RunVerdict, Task
from eyehand.runtime.simulation import ARMING_TIME, Simulation
from eyehand_core.errors import RunError


class TaskSimulation(Simulation):
    """A task's nodes and simulator in lock-step. Use it as a context manager.

    Call `step` for each 10 ms until `finished`, or `complete`; then `result`.
    """

    def __init__(self, task: Task, setup: RunSetup) -> None:
        timing = setup.timing(task.graph.option_format)
        super().__init__(setup.applied_to(task.graph), setup.config, timing=timing)
        self.task = task
        self.interrupted = False
        self._imitates_driver = bool(setup.driver)

    def listen(self, topic: str, callback: Callable[[Any], None]) -> None:
        """Call back with each message on a topic. Its publisher may reuse it, so copy from it."""
        wanted = "/" + topic.lstrip("/")
        self.taps.append(lambda name, message: callback(message) if name == wanted else None)

    def complete(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        """Simulate until the task ends or `should_stop`, asked on each tick; then wind down."""
        while not self.finished:
            if should_stop():
                self.interrupted = True
                break
            self.step()
            if self.time > ARMING_TIME:
                self._check_started()
        self.wind_down()

    def result(self) -> dict[str, Any]:
        """Return `success`, `reason`, and the task's figures so far."""
        figures = {**super().result(), **self.task.summarise(self)}
        if self._imitates_driver:
            figures["connected"] = self.simulator.drivers[0].connected
        if self.interrupted:
            figures["interrupted"] = True
        verdict = self._judge(figures)
        figures.pop("reason", None)
        return {**verdict._asdict(), **figures}

    def _judge(self, figures: Mapping[str, Any]) -> RunVerdict:
        if self.failure:
            return RunVerdict(False, self.failure)
        if figures.get("falls"):
            return RunVerdict(False, "the robot fell")
        if figures["limit_violations"]:
            broken = f"a limit was broken on {figures['limit_violations']} ticks"
            return RunVerdict(False, f"{broken}, first {self.simulator.first_violation}")
        if self.interrupted:
            return RunVerdict(False, "interrupted")
        for starter in self.starters:
            if starter.calibration_fault:
                return RunVerdict(False, starter.calibration_fault)
        if not self.finished:
            return RunVerdict(False, "not finished")
        return self.task.judge(self, figures)

    def _check_started(self) -> None:
        """A user's node may lack an action that the task needs, and the run would never end."""
        for starter in self.starters:
            if starter.awaited:
                raise RunError(f"the task cannot start: no node serves {starter.awaited[0]}")
