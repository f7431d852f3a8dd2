"""The Tower of Hanoi: the time line of moves and retries."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from eyehand.analysis.findings import (
    BLUE,
    GREEN,
    GREY,
    LONGEST_TOOLTIP,
    ORANGE,
    RED,
    Chart,
    Event,
    Findings,
    Level,
    Table,
    Trace,
)
from eyehand.analysis.section import ActionEvent, Section
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from hanoi_planner.outcome import Reason

LANE_OF_ACTION = {"move_arm": "arm", "move_gripper": "gripper", "look_at_board": "camera"}
"""The actions that the sequencer calls, and their rows in the chart."""
LANE_COLOURS = {"moves": GREEN, "retries": ORANGE, "arm": BLUE, "gripper": BLUE, "camera": GREY}
MOST_BARS = 3000
"""In one row of the chart."""
SHORTEST_BAR_S = 0.08
"""A shorter step is drawn this long, so that it shows."""
SETBACK_STATUS = "hanoi_sequencer: setback"
"""The diagnostic that names each retry's cause, and counts the retries in its first value."""
MOVE_COLUMNS = ("move", "start_s", "end_s", "disk", "from", "to", "retries", "moves_left")


class _Move(NamedTuple):
    """A row of the table `moves`. Disk 1 is the smallest."""

    number: int
    start: float
    end: float
    disk: int | None
    source: str
    target: str
    retries: int
    moves_left: int


@dataclass
class _Solve:
    """One attempt at the puzzle, as far as the bag has told it."""

    start: float = 0.0
    last_move_end: float = 0.0
    pegs: str = ""
    """Each disk's peg, smallest first; empty until the board has been read."""
    moves: int | None = None
    optimal_moves: int | None = None
    recoveries: int = 0
    retries_of_move: int = 0
    """Since the last move."""
    ending: Reason | None = None
    reason: str | None = None

    def figures(self) -> dict[str, Any]:
        ended = self.ending is not None
        solved = self.ending is Reason.DONE
        return {
            "solved": solved if ended else None,
            "moves": self.moves,
            "optimal_moves": self.optimal_moves,
            "collisions": None,
            "duration_s": round(self.last_move_end - self.start, 2) if solved else None,
            "recoveries": self.recoveries,
            "ended_by": None if self.ending is None else self.ending.name.lower(),
            "reason": self.reason,
        }


class Hanoi(Section):
    """Follows the sequencer's feedback and warnings, and the actions that it calls."""

    tasks = ("hanoi",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._solve = _Solve()
        self._moves: list[_Move] = []
        self._retries: list[list[Any]] = []
        self._events: list[Event] = []
        self._step_starts: dict[str, float] = {}
        """By lane, when the step under way began."""
        self.listen_to_action("solve_hanoi", self._on_solve)
        self.listen("diagnostics", self._on_diagnostics)
        for action, lane in LANE_OF_ACTION.items():
            self.listen_to_action(action, partial(self._on_step, lane))

    def finish(self) -> Findings:
        findings = Findings("Tower of Hanoi", self._solve.figures())
        if self._solve.ending is None:
            findings.notes.append("The bag does not say how the last solve ended.")
        findings.events += [event for event in self._events if event.lane in ("moves", "retries")]
        if self._events:
            findings.charts.append(self._chart())
        findings.tables.append(Table("moves", MOVE_COLUMNS, [list(move) for move in self._moves]))
        findings.tables.append(Table("retries", ("time_s", "move", "setback"), self._retries))
        return findings

    def _chart(self) -> Chart:
        return Chart(
            "Moves and retries",
            "time, s",
            "",
            [self._bars(lane) for lane in LANE_COLOURS],
            "A step that failed is red. Disk 1 is the smallest.",
            wide=True,
            layout={"barmode": "overlay", "showlegend": False, "yaxis": {"autorange": "reversed"}},
        )

    def _bars(self, lane: str) -> Trace:
        events = [event for event in self._events if event.lane == lane][:MOST_BARS]
        colours = [RED if event.level == "error" else LANE_COLOURS[lane] for event in events]
        return {
            "type": "bar",
            "orientation": "h",
            "y": [lane] * len(events),
            "base": [event.start for event in events],
            "x": [max(event.end - event.start, SHORTEST_BAR_S) for event in events],
            "text": [event.text[:LONGEST_TOOLTIP] for event in events],
            "textposition": "inside" if lane == "moves" else "none",
            "insidetextanchor": "middle",
            "marker": {"color": colours, "line": {"color": "white", "width": 0.5}},
            "hovertemplate": "%{base:.2f} s: %{text}<extra></extra>",
        }

    def _on_solve(self, time: float, event: str, content: dict[str, Any]) -> None:
        if event == ActionEvent.GOAL:
            self._solve = _Solve(start=time, last_move_end=time)
        elif event == ActionEvent.FEEDBACK and not content["paused"]:
            moves_left = int(content["moves_left"])
            self._progress(time, str(content["pegs"]), int(content["moves"]), moves_left)
        elif event == ActionEvent.RESULT:
            self._end(time, Reason(content["code"]), str(content["reason"]))
            self._solve.moves = int(content["moves"])
            self._solve.recoveries = int(content["recoveries"])

    def _progress(self, time: float, pegs: str, moves: int, moves_left: int) -> None:
        solve = self._solve
        if not solve.pegs:
            solve.optimal_moves = moves + moves_left
            solve.last_move_end = time
        elif moves > (solve.moves or 0):
            disk, source, target = _moved_disk(solve.pegs, pegs)
            start = solve.last_move_end
            retries = solve.retries_of_move
            self._moves.append(_Move(moves, start, time, disk, source, target, retries, moves_left))
            self._events.append(Event("moves", start, time, f"{disk or '?'}: {source} to {target}"))
            solve.last_move_end = time
            solve.retries_of_move = 0
        solve.pegs = pegs
        solve.moves = moves

    def _end(self, time: float, ending: Reason, reason: str) -> None:
        self._solve.ending = ending
        self._solve.reason = reason
        if ending not in (Reason.DONE, Reason.CANCELED):
            self._events.append(Event("retries", time, time, reason, "error"))

    def _on_diagnostics(self, time: float, message: Any) -> None:
        for status in message.status:
            if status.name == SETBACK_STATUS and status.level:
                self._on_setback(time, status.message, recoveries=int(status.values[0].value))

    def _on_setback(self, time: float, cause: str, recoveries: int) -> None:
        """The diagnostic is repeated while it lasts, so only a higher count is a new retry."""
        solve = self._solve
        if recoveries > solve.recoveries:
            solve.recoveries = recoveries
            solve.retries_of_move += 1
            self._retries.append([time, (solve.moves or 0) + 1, cause])
            self._events.append(Event("retries", time, time, cause, "warning"))

    def _on_step(self, lane: str, time: float, event: str, content: dict[str, Any]) -> None:
        if event == ActionEvent.GOAL:
            self._step_starts[lane] = time
        elif event == ActionEvent.RESULT and lane in self._step_starts:
            start = self._step_starts.pop(lane)
            level: Level = "good" if content["code"] == Reason.DONE else "error"
            self._events.append(Event(lane, start, time, str(content["reason"] or "done"), level))


def _moved_disk(before: str, after: str) -> tuple[int | None, str, str]:
    """Return the disk that changed its peg, and from where to where; unknown if several did."""
    changes = [
        (disk, source, target)
        for disk, (source, target) in enumerate(zip(before, after, strict=True), start=1)
        if source != target
    ]
    return changes[0] if len(changes) == 1 else (None, "?", "?")


SECTION = Hanoi
