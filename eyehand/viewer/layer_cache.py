"""The latest value of each thing that is drawn, as plain arrays."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from eyehand.bags.fields import MALFORMED
from eyehand.viewer.scene_spec import SceneSpec
from eyehand.viewer.topic_layers import ESTIMATES, TRUTHS, Layers, TopicLayers
from eyehand_core.arrays import Array
from eyehand_core.robot import Robot

FARTHEST = 1e4
"""No number that can be drawn is larger."""

Frame = dict[str, Array]
"""Flat arrays by layer. A robot's layers begin with its namespace, such as `far/zmp`."""


class _Layer(NamedTuple):
    values: Array
    valid_until: float


class LayerCache:
    """Give it the messages of the topics in `readings`, and ask it for a frame at any time."""

    def __init__(self, stage: SceneSpec) -> None:
        self.readings: dict[str, tuple[str, TopicLayers]] = {}
        """By topic: the layers' prefix, and how to read them."""
        self.unusable = 0
        """The number of messages that held nothing to draw."""
        self._layers: dict[str, _Layer] = {}
        for prefix in stage.prefixes:
            readings = dict(ESTIMATES)
            robot = stage.of_prefix(prefix).robot
            if robot:
                readings["joint_states"] = _joint_layers(stage, robot)
            for topic, reading in readings.items():
                self.readings[stage.driver.topic(topic, prefix)] = prefix, reading
        self.readings |= {f"/{topic}": ("", reading) for topic, reading in TRUTHS.items()}

    def take(self, topic: str, message: Any, clock: float, time: float) -> None:
        """Note a message, which came at `clock` by its own stamps and at `time` in the frames."""
        prefix, reading = self.readings[topic]
        try:
            layers = {
                name: np.array(values, float).ravel()
                for name, values in reading.read(message, clock).items()
            }
        except MALFORMED:
            self.unusable += 1
            return
        if not all((abs(values) < FARTHEST).all() for values in layers.values()):
            self.unusable += 1
            return
        for name, values in layers.items():
            self._layers[prefix + name] = _Layer(values, time + reading.lifetime)

    def frame(self, time: float) -> Frame:
        """Return the layers that are still valid."""
        return {
            name: layer.values for name, layer in self._layers.items() if time <= layer.valid_until
        }


def _joint_layers(spec: SceneSpec, robot: Robot) -> TopicLayers:
    indices = {spec.driver.joint(name): index for index, name in enumerate(robot.joints)}
    read = partial(_update_joints, indices, robot.home.copy())
    return TopicLayers("sensor_msgs/msg/JointState", read, math.inf)


def _update_joints(indices: dict[str, int], positions: Array, state: Any, _: float) -> Layers:
    """Update `positions` by name, since a driver may shuffle, split or pad its joint states."""
    for name, value in zip(state.name, state.position.tolist(), strict=False):
        if name in indices and abs(value) < FARTHEST:
            positions[indices[name]] = value
    return {"joints": positions}
