"""Serving a `Calibrate` action, and the one that measures the sensors at rest."""

from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any

from eyehand_msgs.action import Calibrate
from eyehand_msgs.msg import Estimate

from balance_control.biped import Biped
from balance_control.calibration import (
    CalibrationError,
    NamedEstimate,
    SensorCalibration,
    save_calibration,
)
from balance_control.rest import REST_TIME_S, RestSample, calibrate_at_rest, stood_still
from eyehand_core.errors import InputError
from eyehand_core.robot.state import TICK
from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import Node

# A goal waits this long for the robot to come to rest, and looks at this period.
PATIENCE_S = 15.0
LOOK_PERIOD_S = 0.25


class NotReadyError(CalibrationError):
    """The robot cannot be measured now."""


def serve_calibration(
    node: Node[Any], name: str, measure: Callable[[ActiveGoal], Awaitable[list[NamedEstimate]]]
) -> None:
    """Serve an action by `measure`, which raises a `CalibrationError` to give up."""
    codes = Calibrate.Result

    async def execute(goal: ActiveGoal) -> Any:
        try:
            findings = await measure(goal)
        except (CalibrationError, InputError) as error:
            code = codes.NOT_READY if isinstance(error, NotReadyError) else codes.FAILED
            return Calibrate.Result(
                code=codes.CANCELLED if goal.cancelled else code, reason=str(error)
            )
        estimates = [Estimate(**finding._asdict()) for finding in findings]
        return Calibrate.Result(code=codes.OK, reason="calibrated", estimates=estimates)

    serve(node, Calibrate, name, execute)


class RestCalibrator:
    """Serves `calibrate_sensors`. While it is `listening`, `add` each tick or `interrupt` it."""

    def __init__(
        self, node: Node[Any], biped: Biped, adopt: Callable[[SensorCalibration], None]
    ) -> None:
        self.listening = False
        self._node = node
        self._biped = biped
        self._adopt = adopt
        self._samples: deque[RestSample] = deque(maxlen=round(REST_TIME_S / TICK))
        self._obstacle = ""
        serve_calibration(node, "calibrate_sensors", self._measure)

    def add(self, sample: RestSample) -> None:
        """Take in a tick."""
        self._samples.append(sample)
        self._obstacle = ""

    def interrupt(self, obstacle: str) -> None:
        """Start afresh, since this tick is of no use."""
        self._samples.clear()
        self._obstacle = obstacle

    async def _measure(self, goal: ActiveGoal) -> list[NamedEstimate]:
        self.interrupt("no joint states arrive")
        self.listening = True
        try:
            await self._await_rest(goal)
        finally:
            self.listening = False
        calibration, findings = calibrate_at_rest(self._biped, self._samples, TICK)
        save_calibration(calibration, self._node.settings.calibration_file)
        self._adopt(calibration)
        return findings

    async def _await_rest(self, goal: ActiveGoal) -> None:
        samples = self._samples
        deadline = self._node.now() + PATIENCE_S
        goal.feedback(Calibrate.Feedback(step="waiting for the robot to stand still"))
        while len(samples) != samples.maxlen or not stood_still(self._biped, samples):
            await self._node.sleep(LOOK_PERIOD_S)
            if goal.cancelled:
                raise CalibrationError("cancelled")
            if self._node.now() > deadline:
                raise NotReadyError(
                    self._obstacle or f"the robot did not stand still for {REST_TIME_S:g} s"
                )
