"""A simulated rig's camera drivers: calibrations, poses, and frames or detections."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from eyehand_msgs.msg import BallCandidates
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from eyehand_core.arrays import Array
from eyehand_core.camera import optical_frame
from eyehand_core.ros.base import LATCHED
from eyehand_core.ros.convert import set_seconds, to_stamp
from eyehand_core.ros.images import camera_info_message, candidates_message, image_message
from eyehand_core.ros.transforms import transform_message
from eyehand_sim.cameras.capture import Points, SimulatedCameras
from eyehand_sim.cameras.rig import CameraSettings
from eyehand_sim.draws import Draws
from eyehand_sim.nodes.simulator import Simulator

INFO_PERIOD_S = 0.5


@dataclass
class _FrameTiming:
    """When one camera's frames are published, and how they are stamped. Times are in seconds."""

    latency: float
    jitter: float
    stamp_error: float
    random: np.random.Generator
    last_due: float = 0.0

    @classmethod
    def drawn(cls, camera: str, draws: Draws) -> "_FrameTiming":
        pair, _, _ = camera.partition("/")
        own = draws.of(camera)
        return cls(
            latency=own.value("camera_latency"),
            jitter=own.value("camera_jitter"),
            stamp_error=draws.of(pair).value("camera_stamp_error"),
            random=own.stream("jitter"),
        )

    def due(self, exposed_at: float) -> float:
        """Return when the next frame is published. It never overtakes the one before."""
        jitter = self.jitter * self.random.standard_normal() if self.jitter else 0.0
        self.last_due = max(exposed_at + self.latency + jitter, self.last_due)
        return self.last_due

    def stamp(self, exposed_at: float) -> float:
        return max(exposed_at + self.stamp_error, 0.0)


class CameraDrivers:
    """One robot's cameras, under `topics` (such as `far/`). Make it after the world is built.

    `prefix` stands before the robot's link names in the scene, and `world_to_scene` is the 4 x 4
    pose of the robot's `world` if that is not the scene's own frame.
    """

    def __init__(
        self,
        node: Simulator[Any],
        settings: CameraSettings,
        prefix: str = "",
        topics: str = "",
        world_to_scene: Array | None = None,
    ) -> None:
        draws = node.draws_for(prefix)
        self.cameras = SimulatedCameras(
            node.model, settings, node.generator(), prefix, world_to_scene, node.settings.sim, draws
        )
        self._node = node
        self._period = 1.0 / draws.value("camera_rate")
        self._timings = {
            camera.name: _FrameTiming.drawn(camera.name, draws) for camera in self.cameras.nominal
        }
        self._next_frame = 0.0
        self._next_info = 0.0
        kind = Image if settings.mode == "images" else BallCandidates
        topic = "image_raw" if settings.mode == "images" else "candidates"
        self._outlets = {}
        self._infos = []
        self._candidates = {}
        mounts = []
        for camera in self.cameras.nominal:
            frame = optical_frame(camera.name)
            self._candidates[camera.name] = BallCandidates(header=Header(frame_id=frame))
            self._outlets[camera.name] = node.advertise(kind, f"{topics}{camera.name}/{topic}")
            outlet = node.advertise(CameraInfo, f"{topics}{camera.name}/camera_info")
            self._infos.append((outlet, camera_info_message(camera.model, Header(frame_id=frame))))
            mounts.append(transform_message(camera.parent, frame, camera.camera_to_parent))
        static = node.advertise(TFMessage, f"{topics}tf_static", LATCHED)
        static.publish(TFMessage(transforms=mounts))

    def are_due(self, time: float) -> bool:
        """Return whether frames are to be taken after the step that ends at `time`."""
        return time >= self._next_frame - 1e-9

    def after_step(self, time: float, ball: tuple[Array, Array] | None) -> None:
        """Take the frames that are due. `ball` is the position and velocity in the scene."""
        if not self.are_due(time):
            return
        self._next_frame = self._period * (int(time / self._period + 1e-6) + 1)
        if time >= self._next_info:
            self._next_info = time + INFO_PERIOD_S
            for outlet, info in self._infos:
                set_seconds(info.header.stamp, time)
                self._node.send_at(time, outlet, info)
        for name, seen in self.cameras.capture(time, self._node.data, ball).items():
            timing = self._timings[name]
            stamp = timing.stamp(time)
            if isinstance(seen, np.ndarray):
                header = Header(stamp=to_stamp(stamp), frame_id=optical_frame(name))
                self._node.send_at(
                    timing.due(time), self._outlets[name], image_message(seen, header)
                )
            else:
                self._node.call_at(timing.due(time), partial(self._send_points, name, stamp, seen))

    def _send_points(self, name: str, stamp: float, points: Points) -> None:
        message = self._candidates[name]
        set_seconds(message.header.stamp, stamp)
        self._outlets[name].publish(candidates_message(points, message.header, message))

    def close(self) -> None:
        """Free the renderers."""
        self.cameras.close()
