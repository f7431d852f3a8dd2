"""A film shown in the browser, by a thread of its own, while the film may still grow."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from viser import ViserServer

from eyehand.viewer.filming import Filming
from eyehand.viewer.options import Address
from eyehand.viewer.painter import Painter
from eyehand.viewer.panel import Panel
from eyehand.viewer.scene import ViewerScene, moved
from eyehand.viewer.server import serving
from eyehand.viewer.shapes import at
from eyehand.viewer.transport import Transport
from eyehand.viewer.watcher import Frame

PICTURE_PERIOD, PANEL_PERIOD = 1 / 40, 0.1
# Where the camera stands and what it looks at, and the size of the floor's squares.
VIEWS = {
    "table-tennis": ((0.9, -3.3, 2.1), (-0.3, 0.0, 0.75), 0.5),
    "rally": ((0.6, -4.2, 2.3), (0.0, 0.0, 0.75), 0.5),
    "ball-tracking": ((0.6, -3.0, 1.8), (0.0, 0.0, 0.8), 0.5),
    "walk": ((1.9, -2.1, 1.7), (0.0, 0.0, 0.7), 0.25),
    "juggle": ((0.75, -0.75, 0.45), (0.0, 0.0, 0.15), 0.1),
    "hanoi": ((1.4, -0.75, 0.75), (0.4, 0.0, 0.33), 0.1),
}
STANDING_VIEW = ((1.6, -1.4, 1.4), (0.0, 0.0, 0.75), 0.25)
FLOOR_COLOUR = (214, 218, 224)
FLOORS = {"juggle": -0.29}


class Theatre:
    """Playing starts when the first browser comes."""

    def __init__(
        self, server: ViserServer, scene: ViewerScene, filming: Filming, panel: Panel
    ) -> None:
        self.status = ""
        """A line under the controls."""
        self.complete = False
        """Set this when the film has its last frame."""
        self._server, self._scene, self._filming, self._panel = server, scene, filming, panel
        self._painter = Painter(server.scene)
        eye, target, cell = VIEWS.get(scene.stage.task, STANDING_VIEW)
        server.initial_camera.position, server.initial_camera.look_at = eye, target
        server.initial_camera.fov = 0.9
        # Without shadows or reflections, a browser that has no GPU keeps up too.
        server.scene.configure_default_lights(cast_shadow=False)
        server.scene.configure_environment_map(None)
        server.scene.add_light_ambient("/light", intensity=1.3)
        floor = 0.0, 0.0, FLOORS.get(scene.stage.task, 0.0) - 0.001
        self._floor = server.scene.add_grid(
            "/floor",
            24 * cell,
            24 * cell,
            cell_size=cell,
            shadow_opacity=0.0,
            plane_color=FLOOR_COLOUR,
            plane_opacity=1.0,
            position=floor,
        )

    @property
    def watched(self) -> bool:
        """Whether a browser is connected."""
        return bool(self._server.get_clients())

    def run(self, transport: Transport, closed: threading.Event) -> None:
        """Keep the picture and the controls up to date until `closed` is set."""
        film, shown = self._filming.film, None
        before = panel_at = time.monotonic()
        while not closed.wait(max(before + PICTURE_PERIOD - time.monotonic(), 0.002)):
            now = time.monotonic()
            elapsed, before = now - before, now
            if not self.watched:
                continue
            transport.advance(elapsed, film.duration, complete=self.complete)
            if shown != (wanted := (transport.time, film.duration > 0)):
                shown = wanted
                self._paint(film.at(wanted[0]))
            if now > panel_at + PANEL_PERIOD:
                panel_at = now
                self._panel.show(list(self._filming.marks), self._filming.layers, self.status)

    def _paint(self, frame: Frame) -> None:
        picture = self._scene.picture(frame)
        with self._server.atomic():
            if self._scene.stage.task == "walk" and "root" in frame:
                # A walking robot stays in the middle, and the floor rolls by under it.
                back = frame["root"][:3] * (-1, -1, 0)
                picture = {name: moved(item, at(back)) for name, item in picture.items()}
                x, y = (math.remainder(way, self._floor.section_size) for way in back[:2])
                self._floor.position = x, y, self._floor.position[2]
            self._painter.paint(picture)


@contextmanager
def showing(
    scene: ViewerScene, filming: Filming, title: str, address: Address, *, live: bool
) -> Iterator[tuple[Theatre, str]]:
    """Serve a film until the block ends, and yield the theatre and its page's address."""
    with closing(filming.film), serving(*address) as (server, url):
        transport, closed = Transport(live=live), threading.Event()
        theatre = Theatre(server, scene, filming, Panel(server.gui, transport, title, live=live))
        thread = threading.Thread(target=theatre.run, args=(transport, closed))
        thread.start()
        try:
            yield theatre, url
        finally:
            closed.set()
            thread.join()
