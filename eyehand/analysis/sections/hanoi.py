"""The Tower of Hanoi: the time line of moves and retries."""

from functools import partial
from typing import Any

from eyehand.analysis.findings import BLUE, GREEN, GREY, ORANGE, RED, Chart, Event, Findings, Table
from eyehand.analysis.section import Section
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from hanoi_planner.outcome import Reason

STEPS = {"move_arm": "arm", "move_gripper": "gripper", "look_at_board": "camera"}
LANES = {"moves": GREEN, "retries": ORANGE, "arm": BLUE, "gripper": BLUE, "camera": GREY}
MOST_BARS = 3000
COLUMNS = ("move", "start_s", "end_s", "disk", "from", "to", "retries", "moves_left")


class Hanoi(Section):
    """Follows the sequencer's feedback and warnings, and the actions that it calls."""

    tasks = ("hanoi",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._figures: dict[str, Any] = {}
        self._moves: list[list[Any]] = []
        self._retries: list[list[Any]] = []
        self._events: list[Event] = []
        self._begun: dict[str, float] = {}
        self._on_solve(0.0, "goal", {})
        self.listen_to_action("solve_hanoi", self._on_solve)
        self.listen("diagnostics", self._on_diagnostics)
        for action, lane in STEPS.items():
            self.listen_to_action(action, partial(self._on_step, lane))

    def finish(self) -> Findings:
        found = Findings("Tower of Hanoi", self._figures)
        if not self._figures["ended_by"]:
            found.notes.append("The bag does not say how the last solve ended.")
        found.events += [event for event in self._events if event.lane in ("moves", "retries")]
        if self._events:
            found.charts.append(self._chart())
        found.tables.append(Table("moves", COLUMNS, self._moves))
        found.tables.append(Table("retries", ("time_s", "move", "setback"), self._retries))
        return found

    def _chart(self) -> Chart:
        traces = []
        for lane, colour in LANES.items():
            own = [event for event in self._events if event.lane == lane][:MOST_BARS]
            colours = [RED if event.level == "error" else colour for event in own]
            traces.append(
                {
                    "type": "bar",
                    "orientation": "h",
                    "y": [lane] * len(own),
                    "base": [event.start for event in own],
                    "x": [max(event.end - event.start, 0.08) for event in own],
                    "text": [event.text[:160] for event in own],
                    "textposition": "inside" if lane == "moves" else "none",
                    "insidetextanchor": "middle",
                    "marker": {"color": colours, "line": {"color": "white", "width": 0.5}},
                    "hovertemplate": "%{base:.2f} s: %{text}<extra></extra>",
                }
            )
        layout = {"barmode": "overlay", "showlegend": False, "yaxis": {"autorange": "reversed"}}
        caption = "A step that failed is red. Disk 1 is the smallest."
        return Chart("Moves and retries", "time, s", "", traces, caption, wide=True, layout=layout)

    def _on_solve(self, time: float, event: str, fields: dict[str, Any]) -> None:
        if event == "goal":
            self._start = self._since = time
            self._pegs, self._done, self._counted = "", 0, len(self._retries)
            keys = "solved", "moves", "optimal_moves", "collisions", "duration_s", "recoveries"
            self._figures = dict.fromkeys((*keys, "ended_by", "reason")) | {"recoveries": 0}
        elif event == "feedback" and not fields["paused"]:
            self._on_progress(
                time, str(fields["pegs"]), int(fields["moves"]), int(fields["moves_left"])
            )
        elif event == "result":
            reason = Reason(fields["code"])
            self._figures |= {
                "solved": reason == Reason.DONE,
                "moves": int(fields["moves"]),
                "duration_s": round(self._since - self._start, 2)
                if reason == Reason.DONE
                else None,
                "recoveries": int(fields["recoveries"]),
                "ended_by": reason.name.lower(),
                "reason": str(fields["reason"]),
            }
            if reason not in (Reason.DONE, Reason.CANCELED):
                self._events.append(Event("retries", time, time, str(fields["reason"]), "error"))

    def _on_progress(self, time: float, pegs: str, done: int, left: int) -> None:
        if not self._pegs:
            self._figures["optimal_moves"], self._since = done + left, time
        elif done > self._done:
            pairs = enumerate(zip(self._pegs, pegs, strict=True), start=1)
            changes = [(disk, old, new) for disk, (old, new) in pairs if old != new]
            disk, source, target = changes[0] if len(changes) == 1 else (None, "?", "?")
            retries, self._counted = len(self._retries) - self._counted, len(self._retries)
            self._moves.append([done, self._since, time, disk, source, target, retries, left])
            self._events.append(
                Event("moves", self._since, time, f"{disk or '?'}: {source} to {target}")
            )
            self._since = time
        self._pegs, self._done, self._figures["moves"] = pegs, done, done

    def _on_diagnostics(self, time: float, message: Any) -> None:
        for status in message.status:
            if status.name == "hanoi_sequencer: setback" and status.level:
                count = int(status.values[0].value)
                if count > self._figures["recoveries"]:
                    self._figures["recoveries"] = count
                    self._retries.append([time, self._done + 1, status.message])
                    self._events.append(Event("retries", time, time, status.message, "warning"))

    def _on_step(self, lane: str, time: float, event: str, fields: dict[str, Any]) -> None:
        if event == "goal":
            self._begun[lane] = time
        elif event == "result" and lane in self._begun:
            start, text = self._begun.pop(lane), str(fields["reason"] or "done")
            self._events.append(
                Event(lane, start, time, text, "error" if fields["code"] else "good")
            )


SECTION = Hanoi
