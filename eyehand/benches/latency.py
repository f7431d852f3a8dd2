"""From a stereo pair's frames to the command that answers them, in the processes that a robot has.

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

    def __init__(self, processes: NodeProcesses) -> None:
        self.seeing = Stopwatch()
        self.acting = Stopwatch()
        self.whole = Stopwatch()
        self._processes = processes
        self._frames_sent_at: float | None = None
        self._seeing_time: float | None = None
        self._frames_stamp = 0.0
        self._state_sent_at = 0.0
        simulator = processes.simulator
        for outlet in simulator.outlets:
            if outlet.topic.endswith("image_raw"):
                outlet.publish = partial(self._send_frame, outlet.publish)
            elif outlet.topic == "/joint_states":
                outlet.publish = partial(self._send_state, outlet.publish)
        [controller] = simulator.drivers[0].servos.controllers
        simulator.subscribe(BallPrediction, "ball/prediction", self._on_prediction)
        simulator.subscribe(JointTrajectory, f"{controller}/joint_trajectory", self._on_command)

    def _send_frame(self, publish: Any, frame: Any) -> None:
        if self._frames_sent_at is None:
            self._frames_sent_at = time.perf_counter()
            self._seeing_time = None
            self._frames_stamp = seconds(frame.header.stamp)
        publish(frame)

    def _on_prediction(self, message: BallPrediction) -> None:
        if (
            self._frames_sent_at is not None
            and seconds(message.header.stamp) > self._frames_stamp - TICK / 2
        ):
            self._seeing_time = time.perf_counter() - self._frames_sent_at

    def _send_state(self, publish: Any, state: Any) -> None:
        simulator = self._processes.simulator
        deadline = time.perf_counter() + PREDICTION_WAIT
        in_play = self._frames_sent_at is not None and simulator.ball is not None
        while in_play and self._seeing_time is None and time.perf_counter() < deadline:
            simulator.executor.spin_once(PREDICTION_WAIT / 10)
        self._frames_sent_at = None
        self._state_sent_at = time.perf_counter()
        publish(state)

    def _on_command(self, message: JointTrajectory) -> None:
        answers = seconds(message.header.stamp) > self._processes.time - TICK / 2
        if answers and self._seeing_time is not None:
            acting = time.perf_counter() - self._state_sent_at
            self.seeing.seconds.append(self._seeing_time)
            self.acting.seconds.append(acting)
            self.whole.seconds.append(self._seeing_time + acting)
            self._seeing_time = None


def measure() -> list[Timing]:
    """Play from the hung pair's images, one pair of frames a tick."""
    match = graph(shots=SHOTS, camera="images", pairs="hung")
    assert match.simulator is not None
    plant = dataclasses.replace(match.simulator, parameters={"cameras": {"rate": 1 / TICK}})
    with NodeProcesses(
        dataclasses.replace(match, simulator=plant), processes="grouped"
    ) as processes:
        probe = _Probe(processes)
        while not processes.simulator.finished:
            processes.step()
    return [
        probe.seeing.timing("latency: frames to prediction", "wall clock; 1 process"),
        probe.acting.timing("latency: joint state to command", "wall clock; 2 processes"),
        probe.whole.timing("latency: frames to command", "their sum; add up to a tick of waiting"),
    ]
