"""The script that Gazebo's own Python runs: it steps a world once for each request.

It imports nothing of eyehand's. Requests and replies are pickled built-in types, on the socket
whose descriptor is the only argument. The first request is the world's layout. When the socket
closes, the process ends.
"""

import os
import pickle
import queue
import socket
import sys
import traceback
from typing import Any

from gz.math8 import Pose3d, Vector3d
from gz.msgs11.image_pb2 import Image
from gz.msgs11.wrench_pb2 import Wrench
from gz.sim9 import Joint, Link, Model, TestFixture, World, world_entity
from gz.transport14 import Node

# For a sensor that has yet to say anything; rendering starts late.
FIRST_WAIT = 0.05  # s
STAMP_TOLERANCE_S = 1e-6
PICKLE_PROTOCOL = 4
# A model's state, as in state.py, which this script cannot import.
POSE = slice(0, 7)
VELOCITY = slice(7, 10)
SPIN = slice(10, 13)
# Gazebo counts its steps from 1.
FIRST_STEP = 1
UNTIL_STOPPED = 0


class Sensor:
    """A topic of Gazebo's, whose messages come on another thread, and late."""

    def __init__(self, node: Any, kind: str, topic: str) -> None:
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._heard = kind == "wrench"
        node.subscribe(Wrench if kind == "wrench" else Image, topic, self._messages.put)

    def read(self, time: float) -> Any:
        """Return the pixels or the wrench with this stamp, or None if the sensor is starting."""
        while True:
            try:
                message = self._messages.get(timeout=None if self._heard else FIRST_WAIT)
            except queue.Empty:
                return None
            self._heard = True
            stamp = message.header.stamp
            if stamp.sec + 1e-9 * stamp.nsec > time - STAMP_TOLERANCE_S:
                break
        if isinstance(message, Image):
            return message.data
        return [getattr(part, axis) for part in (message.force, message.torque) for axis in "xyz"]


class Server:
    """Before each step, answers the last request and takes the next."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self.layout = self._receive()
        self._node = Node()
        self._sensors = [Sensor(self._node, *sensor) for sensor in self.layout["sensors"]]
        self._joints: list[Any] = []
        self._models: list[Any] = []
        self._links: list[Any] = []
        self._probe: Any = None
        self._placed: set[int] = set()
        self._watched: list[int] = []
        self._sensing = False

    def before_step(self, info: Any, world: Any) -> None:
        """Serve one request. Nothing may be raised into Gazebo."""
        try:
            if info.iterations == FIRST_STEP:
                self._find_entities(world)
                self._send(None)
            elif info.iterations == FIRST_STEP + 1 and self._probe.world_pose(world).z() == 0:
                self._send("it runs without physics")
            else:
                self._send(self._state(world, (info.sim_time - info.dt).total_seconds()))
            self._apply(world, *self._receive())
        except (EOFError, ConnectionError):
            os._exit(0)
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            os._exit(1)

    def _receive(self) -> Any:
        return pickle.load(self._channel)

    def _send(self, reply: Any) -> None:
        self._channel.write(pickle.dumps(reply, PICKLE_PROTOCOL))
        self._channel.flush()

    def _find_entities(self, world: Any) -> None:
        def model(name: str) -> Any:
            return Model(World(world_entity(world)).model_by_name(world, name))

        for model_name, joint_name in self.layout["joints"]:
            joint = Joint(model(model_name).joint_by_name(world, joint_name))
            joint.enable_position_check(world, True)
            joint.enable_velocity_check(world, True)
            self._joints.append(joint)
        self._models = [model(name) for name in self.layout["models"]]
        self._links = [Link(each.canonical_link(world)) for each in self._models]
        for each, link in zip(self._models, self._links, strict=True):
            link.enable_velocity_checks(world, not each.static(world))
        # Gazebo runs on if its physics fails to load. Only the physics can move this model.
        probe = model(self.layout["probe"])
        probe.set_world_pose_cmd(world, Pose3d(0, 0, 1, 0, 0, 0))
        self._probe = Link(probe.canonical_link(world))

    def _state(self, world: Any, time: float) -> Any:
        values = [joint.position(world)[0] for joint in self._joints]
        values += [joint.velocity(world)[0] for joint in self._joints]
        for index in self._watched:
            link = self._links[index]
            pose = link.world_pose(world)
            turn = pose.rot()
            values += pose.x(), pose.y(), pose.z(), turn.w(), turn.x(), turn.y(), turn.z()
            for vector in (link.world_linear_velocity(world), link.world_angular_velocity(world)):
                values += vector.x(), vector.y(), vector.z()
        return values, [sensor.read(time) for sensor in self._sensors if self._sensing]

    def _apply(
        self,
        world: Any,
        efforts: list[float],
        wrenches: dict[int, list[float]],
        joint_resets: dict[int, tuple[float, float]],
        placements: dict[int, list[float]],
        watched: list[int],
        sensing: bool,
    ) -> None:
        self._watched = watched
        self._sensing = sensing
        for joint, effort in zip(self._joints, efforts, strict=True):
            joint.set_force(world, [effort])
        for index, wrench in wrenches.items():
            force = Vector3d(*wrench[:3])
            torque = Vector3d(*wrench[3:])
            self._links[index].add_world_wrench(world, force, torque)
        for index, (position, velocity) in joint_resets.items():
            self._joints[index].reset_position(world, [position])
            self._joints[index].reset_velocity(world, [velocity])
        # Gazebo obeys a pose command twice, which would undo a step's motion.
        for index in self._placed - placements.keys():
            self._models[index].set_world_pose_cmd(world, self._links[index].world_pose(world))
        self._placed = set(placements)
        for index, state in placements.items():
            link = self._links[index]
            self._models[index].set_world_pose_cmd(world, Pose3d(*state[POSE]))
            if state[VELOCITY]:
                to_link = link.world_pose(world).rot().rotate_vector_reverse
                link.set_linear_velocity(world, to_link(Vector3d(*state[VELOCITY])))
                link.set_angular_velocity(world, to_link(Vector3d(*state[SPIN])))


def main() -> None:
    """Run the world that the first request names, until the socket closes."""
    server = Server(socket.socket(fileno=int(sys.argv[1])).makefile("rwb"))
    fixture = TestFixture(server.layout["world"])
    fixture.on_pre_update(server.before_step)
    fixture.finalize()
    blocking = True
    paused = False
    fixture.server().run(blocking, UNTIL_STOPPED, paused)
    os._exit(1)


if __name__ == "__main__":
    main()
