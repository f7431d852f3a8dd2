"""Sends a task's calibrations to a graph that is running, on a robot or in a simulator."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from eyehand.nodes.autostart import Autostart
from eyehand.runtime.calibration_report import REPORT_FILE, FoundValue
from eyehand.runtime.graph import StartingGoal
from eyehand_core.errors import InputError, RunError
from eyehand_core.ros.base import Wiring

POLL_PERIOD_S = 0.05
# How long a cancelled goal may take to end, on the wall clock.
CANCEL_TIME_S = 20.0
# Lets the last latched message reach its subscribers before its publisher goes.
LINGER_TIME_S = 0.5


@dataclass(frozen=True)
class CalibrationOutcome:
    """What each calibration that succeeded found, and why the next did not, if one failed."""

    found: dict[str, tuple[FoundValue, ...]]
    fault: str


class LiveCalibration:
    """One robot's calibration, in the DDS domain that the environment names."""

    def __init__(self, folder: Path, namespace: str, patience: float) -> None:
        """`patience` is how many seconds the graph may take to appear, and the guard to agree."""
        self._folder = (folder.expanduser() / namespace).resolve()
        self._namespace = namespace
        self._patience = patience
        self._context = Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self._executor = SingleThreadedExecutor(context=self._context)

    def close(self) -> None:
        """Leave the graph."""
        self._executor.shutdown()
        self._context.shutdown()

    def run(self, goals: list[StartingGoal]) -> CalibrationOutcome:
        """Arm the guard by measuring its delay, and send the goals. The guard stays armed."""
        parameters = {
            "use_sim_time": self._check_guard(),
            "measure_delay": True,
            "calibrations": json.dumps(list(map(asdict, goals))),
            "report_file": str(self._folder / REPORT_FILE),
        }
        node = Autostart(Wiring("calibrate_rig", self._namespace, parameters, {}, self._context))
        with self._serving(node):
            try:
                self._await_start(node)
                self._wait(lambda: node.done)
            finally:
                node.cancel()
                self._wait(lambda: not node.busy, CANCEL_TIME_S)
            self._wait(lambda: False, LINGER_TIME_S)
            return CalibrationOutcome(node.found, node.calibration_fault)

    def _check_guard(self) -> bool:
        """Check that the graph saves in the folder, and return whether its time is simulated."""
        node = rclpy.create_node("_calibrate_rig", namespace=self._namespace, context=self._context)
        with self._serving(node):
            client = node.create_client(GetParameters, "safety_guard/get_parameters")
            if not self._wait(client.service_is_ready, self._patience):
                raise RunError(
                    "no safety_guard is running; launch the task with autostart:=false, "
                    "and check ROS_DOMAIN_ID and --namespace"
                )
            names = ["calibration_file", "use_sim_time"]
            answer = client.call_async(GetParameters.Request(names=names))
            if not self._wait(answer.done, self._patience):
                raise RunError("safety_guard does not answer")
        file, simulated = answer.result().values
        kept_in = Path(file.string_value).parent.resolve() if file.string_value else None
        if kept_in != self._folder:
            raise InputError(
                f"the running nodes save {f'in {kept_in}' if kept_in else 'nothing'}, and not in "
                f"{self._folder}; launch them with the same folder as calibration:="
            )
        return bool(simulated.bool_value)

    def _await_start(self, node: Autostart) -> None:
        if not self._wait(lambda: not node.awaited, self._patience):
            raise RunError(f"no node serves {node.awaited[0]}; is this the task that is running?")
        if not self._wait(lambda: node.accepted, self._patience):
            raise RunError(f"the guard does not arm: {node.refusal or 'it does not answer'}")

    def _wait(self, condition: Callable[[], bool], longest: float = float("inf")) -> bool:
        deadline = time.monotonic() + longest
        while not condition() and time.monotonic() < deadline:
            self._executor.spin_once(POLL_PERIOD_S)
        return condition()

    @contextmanager
    def _serving(self, node: rclpy.node.Node) -> Iterator[None]:
        self._executor.add_node(node)
        try:
            yield
        finally:
            self._executor.remove_node(node)
            node.destroy_node()
