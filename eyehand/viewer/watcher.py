"""The latest of all that a run shows, as a frame of plain arrays."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from eyehand.bags.fields import MALFORMED
from eyehand.viewer.readings import ESTIMATES, TRUTHS, Layers, TopicLayers
from eyehand.viewer.stage import Stage
from eyehand_core.arrays import Array

FARTHEST = 1e4
"""No number that can be drawn is larger."""

Frame = dict[str, Array]
"""Flat arrays by layer. A robot's layers begin with its namespace, such as `far/zmp`."""


class Watcher:
    """Give it the messages of the topics in `readings`, and ask it for a frame at any time."""

    def __init__(self, stage: Stage) -> None:
        self.readings: dict[str, tuple[str, TopicLayers]] = {}
        """By topic: the layers' prefix, and how to read them."""
        self.unusable = 0
        self._layers: dict[str, tuple[float, Array]] = {}
        for prefix in stage.prefixes:
            own = dict(ESTIMATES)
            if robot := stage.robot:
                slots = {stage.driver.joint(name): slot for slot, name in enumerate(robot.joints)}
                read = partial(_joints, slots, robot.home.copy())
                own["joint_states"] = TopicLayers("sensor_msgs/msg/JointState", read, math.inf)
            for topic, reading in own.items():
                self.readings[stage.driver.topic(topic, prefix)] = prefix, reading
        self.readings |= {f"/{topic}": ("", reading) for topic, reading in TRUTHS.items()}

    def take(self, topic: str, message: Any, clock: float, time: float) -> None:
        """Note a message, or count it as `unusable`. `time` is the film's at this `clock`."""
        prefix, reading = self.readings[topic]
        try:
            layers = {
                n: np.array(v, float).ravel() for n, v in reading.read(message, clock).items()
            }
        except MALFORMED:
            self.unusable += 1
            return
        if not all((abs(values) < FARTHEST).all() for values in layers.values()):
            self.unusable += 1
            return
        for name, values in layers.items():
            self._layers[prefix + name] = time + reading.lifetime, values

    def frame(self, time: float) -> Frame:
        """Return the layers that still hold."""
        return {name: values for name, (until, values) in self._layers.items() if time <= until}


def _joints(slots: dict[str, int], positions: Array, state: Any, _: float) -> Layers:
    """Update `positions` by name, since a driver may shuffle, split or pad its joint states."""
    names: Sequence[str] = state.name
    for name, value in zip(names, state.position.tolist(), strict=False):
        if name in slots and abs(value) < FARTHEST:
            positions[slots[name]] = value
    return {"joints": positions}
