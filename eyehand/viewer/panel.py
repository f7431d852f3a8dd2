"""The controls beside the picture."""

import html
import json
import math
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from viser import GuiApi

from eyehand.viewer.marks import Mark
from eyehand.viewer.playhead import AT_MARK_WITHIN_S, Playhead
from eyehand.viewer.scene import LEGEND
from eyehand.viewer.viser_private import run_javascript
from eyehand_core.robot.state import TICK

SPEEDS = {"1/50": 0.02, "1/20": 0.05, "1/10": 0.1, "1/4": 0.25, "1/2": 0.5, "1": 1.0, "4": 4.0}
START = "the start"
SWATCH = '<div><span style="color:rgb({:.0%},{:.0%},{:.0%})">&#9679;</span> {}</div>'
# A list reports no choice of the entry that it shows, so it always shows this one.
_CHOOSE = "choose\N{HORIZONTAL ELLIPSIS}"
_TEXT = '<div style="padding:0 .75em .5em;font-size:.8em">{}</div>'
_CAPTIONS = '<div id="captions" style="padding:0 .75em .6em;font-weight:600">{}</div>'
_BANNER = (
    '<div role="status" style="margin:0 .75em .6em;padding:.4em .6em;border-radius:.25em;'
    'font-size:.85em;font-weight:600;color:white;background:{colour}">{text}</div>'
)
_LIVE_COLOUR = "#c92a2a"
_NOT_LIVE_COLOUR = "#495057"
_CONFIRM_TIME_AFTER_S = 0.7  # of no typing or dragging
# While playing, each new time would overwrite what is typed. Viser reports no focus to the server.
_PAUSE_TO_TYPE = """
document.addEventListener("focusin", ({target}) => {
  if (!target.matches("input[inputmode]")) return;
  [...document.querySelectorAll("button")].find(button => button.innerText === "Pause")?.click();
});
"""


class Panel:
    """Buttons move the playhead; `show` makes the controls agree with it."""

    def __init__(self, gui: GuiApi, transport: Playhead, title: str, *, live: bool) -> None:
        self._playhead = transport
        self._running = live
        self._ending = ""
        self._confirm_time_at = math.inf
        self._marks: list[Mark] = []
        self._times_by_label = {START: 0.0}
        gui.configure_theme(
            control_layout="collapsible",
            control_width="large",
            show_logo=False,
            show_share_button=False,
        )
        gui.set_panel_label(title)
        run_javascript(gui, f"document.title = {json.dumps(f'{title} - eyehand')};")
        run_javascript(gui, _PAUSE_TO_TYPE)
        self._banner = gui.add_html("")
        self._captions = gui.add_html("")
        self._slider: Any = gui.add_slider("Time, s", 0.0, TICK, TICK, 0.0)
        self._play = gui.add_button("Pause")
        speed = gui.add_dropdown("Speed", list(SPEEDS), initial_value="1")
        steps = gui.add_button_group("Step", ["Back", "Forward"], hint="One tick, 10 ms.")
        self._jump: Any = gui.add_dropdown("Jump to", [_CHOOSE, START])
        skips = gui.add_button_group("Jump", ["Previous", "Next"])
        self._go_live = gui.add_button("Live", visible=live)
        self._current_mark = gui.add_html("")
        self._legend = gui.add_html("")
        _on(self._slider.on_update, self._scrub)
        _on(self._play.on_click, lambda _: self._playhead.toggle())
        _on(speed.on_update, self._set_speed)
        _on(steps.on_click, self._step)
        _on(self._jump.on_update, self._jump_to)
        _on(skips.on_click, self._skip)
        _on(self._go_live.on_click, self._catch_up)

    def end(self, ending: str) -> None:
        """Say at once how a live run ended."""
        self._ending = ending
        self._running = False
        self._go_live.visible = False
        self._show_banner()

    def show(self, marks: Sequence[Mark], layers: Collection[str], status: str) -> None:
        """Bring the controls up to date."""
        playhead = self._playhead
        self._show_banner()
        self._show_time()
        self._play.label = "Pause" if playhead.playing else "Play"
        self._show_marks(marks)
        keys = dict(entry for layer, entry in LEGEND.items() if layer in layers)
        lines = [
            SWATCH.format(red, green, blue, text) for text, (red, green, blue, _) in keys.items()
        ]
        self._legend.content = _TEXT.format("".join(lines) + html.escape(status))

    def show_captions(self, captions: Sequence[str]) -> None:
        """Show some lines on the frame that is drawn, such as the score."""
        lines = "".join(f"<div>{html.escape(line) or '&nbsp;'}</div>" for line in captions)
        self._captions.content = _CAPTIONS.format(lines) if captions else ""

    def _show_banner(self) -> None:
        playhead = self._playhead
        colour = _NOT_LIVE_COLOUR
        if not self._running:
            text = self._ending or "A recorded run, not live"
        elif playhead.live:
            colour = _LIVE_COLOUR
            text = "\N{BLACK CIRCLE} Live"
        else:
            text = f"{playhead.duration - playhead.time:.1f} s behind the run, which goes on"
        self._banner.content = _BANNER.format(colour=colour, text=html.escape(text))

    def _show_time(self) -> None:
        self._slider.max = max(round(self._playhead.duration, 2), TICK)
        if time.monotonic() > self._confirm_time_at:
            # An older time of ours may have reached the browser after the user's left it. Viser
            # sends only changes, so the value is changed and changed back.
            self._confirm_time_at = math.inf
            self._slider.value += TICK
        self._slider.value = round(self._playhead.time, 2)

    def _show_marks(self, marks: Sequence[Mark]) -> None:
        if list(marks) != self._marks:
            self._marks = list(marks)
            self._times_by_label = _by_label(marks)
            self._jump.options = [_CHOOSE, *self._times_by_label]
        now = self._playhead.time + AT_MARK_WITHIN_S
        passed = [label for label, start in self._times_by_label.items() if start <= now]
        self._current_mark.content = _TEXT.format(f"At: {html.escape(passed[-1])}")

    def _scrub(self, seconds: float) -> None:
        self._playhead.seek(seconds, playing=False)
        self._confirm_time_at = time.monotonic() + _CONFIRM_TIME_AFTER_S

    def _set_speed(self, name: str) -> None:
        self._playhead.speed = SPEEDS[name]
        self._playhead.live = False

    def _step(self, way: str) -> None:
        ticks = round(self._playhead.time / TICK) + (1 if way == "Forward" else -1)
        self._playhead.seek(ticks * TICK, playing=False)

    def _jump_to(self, label: str) -> None:
        if label in self._times_by_label:
            self._playhead.seek(self._times_by_label[label], playing=self._playhead.playing)
        self._jump.value = _CHOOSE

    def _skip(self, way: str) -> None:
        if way == "Next":
            self._playhead.next(self._times_by_label.values())
        else:
            self._playhead.previous(self._times_by_label.values())

    def _catch_up(self, _: object) -> None:
        self._playhead.playing = True
        self._playhead.live = True


def _by_label(marks: Sequence[Mark]) -> dict[str, float]:
    """Return the times in order. A list's entries must differ, so each also gives its time."""
    times = {START: 0.0}
    for mark in sorted(marks, key=lambda mark: mark.time):
        text = f"{mark.label}, {mark.time:.1f} s"
        if text in times:
            text += f" ({len(times)})"
        times[text] = mark.time
    return times


def _on(register: Callable[[Any], Any], act: Callable[[Any], None]) -> None:
    """Act on a control's value when a browser sets it, in order of arrival, and not when we do."""

    async def handle(event: Any) -> None:
        if event.client_id is not None:
            act(event.target.value)

    register(handle)
