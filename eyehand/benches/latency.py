"""From a stereo pair's frames to the command that answers them, with a process for each node.

This part is timed by the wall clock, so it needs a quiet machine.
"""

import dataclasses
import time
from functools import partial
from typing import Any

from eyehand_msgs.msg import BallPrediction
from trajectory_msgs.msg import JointTrajectory

from eyehand.benches.timing import Stopwatch, Timing
from eyehand.graphs.table_tennis import graph
from eyehand.runtime.processes import NodeProcesses
from eyehand_core.robot.state import TICK
from eyehand_core.ros.convert import seconds

SHOTS = 4
# Seconds of the wall clock. No prediction comes while the ball is hidden, or a frame is lost.
PREDICTION_WAIT = 0.2


class _Probe:
    """Holds each tick's joint state back until the prediction from its frames has come.

    The two legs then add up to the shortest way through the graph.
    """

    def __init__(self, fleet: NodeProcesses) -> None:
        self.seeing, self.acting, self.whole = Stopwatch(), Stopwatch(), Stopwatch()
        self._fleet, simulator = fleet, fleet.simulator
        self._filmed: float | None = None
        self._predicted: float | None = None
        self._stamp = self._released = 0.0
        for outlet in simulator.outlets:
            if outlet.topic.endswith("image_raw"):
                outlet.publish = partial(self._film, outlet.publish)
            elif outlet.topic == "/joint_states":
                outlet.publish = partial(self._release, outlet.publish)
        [controller] = simulator.drivers[0].servos.controllers
        simulator.subscribe(BallPrediction, "ball/prediction", self._on_prediction)
        simulator.subscribe(JointTrajectory, f"{controller}/joint_trajectory", self._on_command)

    def _film(self, publish: Any, frame: Any) -> None:
        if self._filmed is None:
            self._filmed, self._predicted = time.perf_counter(), None
            self._stamp = seconds(frame.header.stamp)
        publish(frame)

    def _on_prediction(self, message: BallPrediction) -> None:
        if self._filmed is not None and seconds(message.header.stamp) > self._stamp - TICK / 2:
            self._predicted = time.perf_counter() - self._filmed

    def _release(self, publish: Any, state: Any) -> None:
        simulator, deadline = self._fleet.simulator, time.perf_counter() + PREDICTION_WAIT
        in_play = self._filmed is not None and simulator.ball is not None
        while in_play and self._predicted is None and time.perf_counter() < deadline:
            simulator.executor.spin_once(PREDICTION_WAIT / 10)
        self._filmed, self._released = None, time.perf_counter()
        publish(state)

    def _on_command(self, message: JointTrajectory) -> None:
        answers = seconds(message.header.stamp) > self._fleet.time - TICK / 2
        if answers and self._predicted is not None:
            acting = time.perf_counter() - self._released
            self.seeing.seconds.append(self._predicted)
            self.acting.seconds.append(acting)
            self.whole.seconds.append(self._predicted + acting)
            self._predicted = None


def measure() -> list[Timing]:
    """Play from the hung pair's images, one pair of frames a tick."""
    match = graph(shots=SHOTS, camera="images", pairs="hung")
    assert match.simulator is not None
    plant = dataclasses.replace(match.simulator, parameters={"cameras": {"rate": 1 / TICK}})
    with NodeProcesses(dataclasses.replace(match, simulator=plant)) as fleet:
        probe = _Probe(fleet)
        while not fleet.simulator.finished:
            fleet.step()
    return [
        probe.seeing.timing("latency: frames to prediction", "wall clock; 3 processes"),
        probe.acting.timing("latency: joint state to command", "wall clock; 4 processes"),
        probe.whole.timing("latency: frames to command", "their sum; add up to a tick of waiting"),
    ]
