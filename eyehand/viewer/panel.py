"""The controls beside the picture."""

import html
from collections.abc import Callable, Collection, Sequence
from typing import Any

from viser import GuiApi

from eyehand.viewer.marks import Mark
from eyehand.viewer.scene import LEGEND
from eyehand.viewer.transport import Transport
from eyehand_core.robot.state import TICK

SPEEDS = {"1/50": 0.02, "1/20": 0.05, "1/10": 0.1, "1/4": 0.25, "1/2": 0.5, "1": 1.0, "4": 4.0}
START = "the start"
SWATCH = '<div><span style="color:rgb({:.0%},{:.0%},{:.0%})">&#9679;</span> {}</div>'


class Panel:
    """Buttons move the transport; `show` makes the controls agree with it."""

    def __init__(self, gui: GuiApi, transport: Transport, title: str, *, live: bool) -> None:
        self._transport = transport
        self._marks = {START: 0.0}
        gui.configure_theme(
            control_layout="collapsible",
            control_width="large",
            show_logo=False,
            show_share_button=False,
        )
        gui.set_panel_label(title)
        self._slider: Any = gui.add_slider("Time, s", 0.0, TICK, TICK, 0.0)
        self._play = gui.add_button("Pause")
        speed = gui.add_dropdown("Speed", list(SPEEDS), initial_value="1")
        steps = gui.add_button_group("Step", ["Back", "Forward"], hint="One tick, 10 ms.")
        self._jump: Any = gui.add_dropdown("Jump to", [START])
        skips = gui.add_button_group("Jump", ["Previous", "Next"])
        _on(self._slider.on_update, lambda time: transport.seek(time, playing=False))
        _on(self._play.on_click, lambda _: transport.toggle())
        _on(speed.on_update, self._set_speed)
        _on(steps.on_click, self._step)
        _on(self._jump.on_update, self._go_to)
        _on(skips.on_click, self._skip)
        if live:
            _on(gui.add_button("Live").on_click, self._catch_up)
        self._legend = gui.add_html("")

    def show(self, marks: Sequence[Mark], layers: Collection[str], status: str) -> None:
        """Bring the controls up to date."""
        transport = self._transport
        if len(marks) != len(self._marks) - 1:
            self._marks = _by_label(marks)
            self._jump.options = list(self._marks)
        self._slider.max = max(round(transport.duration, 2), TICK)
        self._slider.value = round(transport.time, 2)
        self._play.label = "Pause" if transport.playing else "Play"
        passed = [label for label, time in self._marks.items() if time <= transport.time + 1e-3]
        if self._jump.value != passed[-1]:
            self._jump.value = passed[-1]
        keys = dict(LEGEND[layer] for layer in LEGEND if layer in layers)
        lines = [SWATCH.format(*colour[:3], text) for text, colour in keys.items()]
        body = "".join(lines) + html.escape(status)
        self._legend.content = f'<div style="padding:0 .75em .5em;font-size:.8em">{body}</div>'

    def _set_speed(self, name: str) -> None:
        self._transport.speed, self._transport.live = SPEEDS[name], False

    def _step(self, way: str) -> None:
        ticks = round(self._transport.time / TICK) + (1 if way == "Forward" else -1)
        self._transport.seek(ticks * TICK, playing=False)

    def _go_to(self, label: str) -> None:
        self._transport.seek(self._marks.get(label, 0.0), playing=self._transport.playing)

    def _skip(self, way: str) -> None:
        (self._transport.next if way == "Next" else self._transport.previous)(self._marks.values())

    def _catch_up(self, _: object) -> None:
        self._transport.playing = self._transport.live = True


def _by_label(marks: Sequence[Mark]) -> dict[str, float]:
    """Return the times in order. A list's entries must differ, so each also gives its time."""
    labelled = {START: 0.0}
    for time, label in sorted(marks):
        text = f"{label}, {max(time, 0.0):.1f} s"
        labelled[f"{text} ({len(labelled)})" if text in labelled else text] = max(time, 0.0)
    return labelled


def _on(register: Callable[[Any], Any], act: Callable[[Any], None]) -> None:
    """Act on a control's value when a browser sets it, in order of arrival, and not when we do."""

    async def handle(event: Any) -> None:
        if event.client_id is not None:
            act(event.target.value)

    register(handle)
