"""Shows frames in the browser, from a thread of its own, while more may still be added."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

import numpy as np
from viser import CameraHandle, ClientHandle, ViserServer

from eyehand.viewer.camera import FIELD_OF_VIEW, CameraPose, corners, fit_camera
from eyehand.viewer.captions import captions_of
from eyehand.viewer.frame_builder import FrameBuilder
from eyehand.viewer.layer_cache import Frame
from eyehand.viewer.options import Address
from eyehand.viewer.panel import Panel
from eyehand.viewer.playhead import Playhead
from eyehand.viewer.renderer import ViserRenderer
from eyehand.viewer.scene import ViewerScene, moved
from eyehand.viewer.server import serving
from eyehand.viewer.shapes import Picture, at
from eyehand_core.settings import Vector3


class TaskView(NamedTuple):
    """How a task is first seen. The camera backs away from `target` until all is in view."""

    eye: Vector3
    target: Vector3
    floor_cell: float
    """The side of the floor's squares, in metres."""


PICTURE_PERIOD_S = 1 / 40
PANEL_PERIOD_S = 0.1
TWO_ENDS_VIEW = TaskView((0.6, -4.2, 2.3), (0.0, 0.0, 0.75), 0.5)
VIEWS = {
    "table-tennis": TaskView((0.9, -3.3, 2.1), (-0.3, 0.0, 0.75), 0.5),
    "rally": TWO_ENDS_VIEW,
    "game": TWO_ENDS_VIEW,
    "ball-tracking": TaskView((0.6, -3.0, 1.8), (0.0, 0.0, 0.8), 0.5),
    "walk": TaskView((1.9, -2.1, 1.7), (0.0, 0.0, 0.7), 0.25),
    "juggle": TaskView((0.75, -0.75, 0.45), (0.0, 0.0, 0.15), 0.1),
    "hanoi": TaskView((1.4, -0.75, 0.75), (0.4, 0.0, 0.33), 0.1),
}
STANDING_VIEW = TaskView((1.6, -1.4, 1.4), (0.0, 0.0, 0.75), 0.25)
FLOOR_COLOUR = (214, 218, 224)
FLOORS = {"juggle": -0.29}
"""The floor's height in metres, where it is not zero."""
# Points that must be in view besides the scene at rest: where the balls fly and the toy stands.
_ALSO_IN_VIEW = {
    "juggle": [(0.0, 0.0, 0.65)],
    "hanoi": [(0.8, -0.3, 0.0), (0.8, 0.3, 0.0)],
}
_LEAST_VIEW_RADIUS_M = 0.3
_FLOOR_CELLS = 24  # along each side
_FLOOR_BELOW_M = 0.001  # so that what lies on it does not flicker
_SHORTEST_SLEEP_S = 0.002


class ScenePlayer:
    """Playing starts when the first browser comes."""

    def __init__(
        self, server: ViserServer, scene: ViewerScene, filming: FrameBuilder, panel: Panel
    ) -> None:
        self.status = ""
        """A line under the controls."""
        self.complete = False
        """Set this when the last frame has been stored."""
        self._server = server
        self._scene = scene
        self._builder = filming
        self._panel = panel
        self._renderer = ViserRenderer(server.scene)
        self._view = VIEWS.get(scene.spec.task, STANDING_VIEW)
        position, target = self.camera_pose(aspect=1.0)
        server.initial_camera.position = position
        server.initial_camera.look_at = target
        server.initial_camera.fov = FIELD_OF_VIEW
        server.on_client_connect(self._fit_to_window)
        # Without shadows or reflections, a browser that has no GPU keeps up too.
        server.scene.configure_default_lights(cast_shadow=False)
        server.scene.configure_environment_map(None)
        server.scene.add_light_ambient("/light", intensity=1.3)
        self._floor_height = FLOORS.get(scene.spec.task, 0.0) - _FLOOR_BELOW_M
        self._floor = server.scene.add_grid(
            "/floor",
            width=_FLOOR_CELLS * self._view.floor_cell,
            height=_FLOOR_CELLS * self._view.floor_cell,
            cell_size=self._view.floor_cell,
            shadow_opacity=0.0,
            plane_color=FLOOR_COLOUR,
            plane_opacity=1.0,
            position=(0.0, 0.0, self._floor_height),
        )

    @property
    def watched(self) -> bool:
        """Whether a browser is connected."""
        return bool(self._server.get_clients())

    def camera_pose(self, aspect: float) -> CameraPose:
        """Return the default view for a window of this width over height."""
        target = np.array(self._view.target)
        points = [
            corners(self._scene.picture({})),
            target - _LEAST_VIEW_RADIUS_M * np.eye(3),
            target + _LEAST_VIEW_RADIUS_M * np.eye(3),
            *_ALSO_IN_VIEW.get(self._scene.spec.task, ()),
        ]
        return fit_camera(np.vstack(points), self._view.eye - target, aspect)

    def end(self, ending: str) -> None:
        """Store a live run's last frames, and tell the browsers how it ended."""
        self._builder.flush()
        self.complete = True
        self._panel.end(ending)
        self._server.flush()

    def run(self, transport: Playhead, closed: threading.Event) -> None:
        """Keep the picture and the controls up to date until `closed` is set."""
        frames = self._builder.frames
        drawn_time = None
        last_turn = time.monotonic()
        panel_due = last_turn
        while not closed.wait(_time_until(last_turn + PICTURE_PERIOD_S)):
            elapsed = time.monotonic() - last_turn
            last_turn += elapsed
            if not self.watched:
                continue
            complete = self.complete  # Read before the duration, which is final only then.
            transport.advance(elapsed, frames.duration, complete=complete)
            if transport.time != drawn_time:
                frame_time = transport.time
                frame = frames.at(frame_time)
                self._draw(frame)
                drawn_time = frame_time if frame else None  # The first frame may be yet to come.
            if last_turn > panel_due:
                panel_due = last_turn + PANEL_PERIOD_S
                self._panel.show(list(self._builder.marks), self._builder.layers, self.status)
                self._panel.show_captions(captions_of(frames.at(transport.time)))

    async def _fit_to_window(self, client: ClientHandle) -> None:
        """Fit the view now, and whenever the picture's shape changes, as when the panel docks."""
        fitted_aspect = None

        async def fit(camera: CameraHandle) -> None:
            nonlocal fitted_aspect
            if camera.aspect != fitted_aspect and 0 < camera.aspect < math.inf:
                fitted_aspect = camera.aspect
                with client.atomic():
                    camera.position, camera.look_at = self.camera_pose(fitted_aspect)

        client.camera.on_update(fit)
        await fit(client.camera)

    def _draw(self, frame: Frame) -> None:
        picture = self._scene.picture(frame)
        with self._server.atomic():
            if self._scene.spec.task == "walk" and "root" in frame:
                picture = self._centre_on_robot(picture, frame)
            self._renderer.paint(picture)

    def _centre_on_robot(self, picture: Picture, frame: Frame) -> Picture:
        """Keep a walking robot in the middle, and roll the floor by under it."""
        x, y, *_ = frame["root"]
        period = self._floor.section_size
        self._floor.position = (
            math.remainder(-x, period),
            math.remainder(-y, period),
            self._floor_height,
        )
        shift = at((-x, -y, 0.0))
        return {name: moved(item, shift) for name, item in picture.items()}


def _time_until(moment: float) -> float:
    """Return how long to sleep: never nothing, so that the thread that adds frames can run."""
    return max(moment - time.monotonic(), _SHORTEST_SLEEP_S)


@contextmanager
def showing(
    scene: ViewerScene, filming: FrameBuilder, title: str, address: Address, *, live: bool
) -> Iterator[tuple[ScenePlayer, str]]:
    """Serve a builder's frames until the block ends, and yield the player and its page's URL."""
    with closing(filming.frames), serving(*address) as (server, url):
        playhead = Playhead(live=live)
        player = ScenePlayer(server, scene, filming, Panel(server.gui, playhead, title, live=live))
        closed = threading.Event()
        thread = threading.Thread(target=player.run, args=(playhead, closed))
        thread.start()
        try:
            yield player, url
        finally:
            closed.set()
            thread.join()
