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
    PURPLE,
    RED,
    Chart,
    Event,
    Findings,
    Level,
    Table,
    Trace,
    ending_figures,
)
from eyehand.analysis.section import ActionEvent, Section, Status
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.hanoi.toy import ABSENT
from hanoi_planner.outcome import Reason
from hanoi_planner.puzzle import count_moves, with_disk_on

LANE_OF_ACTION = {"move_arm": "arm", "move_gripper": "gripper", "look_at_board": "camera"}
"""The actions that the sequencer calls, and their rows in the chart."""
LANE_COLOURS = {"moves": GREEN, "retries": ORANGE, "arm": BLUE, "gripper": PURPLE, "camera": GREY}
MOST_BARS = 3000
"""In one row of the chart."""
SHORTEST_BAR_S = 0.08
"""A shorter step is drawn this long, so that it shows."""
SETBACK_STATUS = "hanoi_sequencer: setback"
"""The diagnostic that names each retry's cause, and counts the retries."""
ENDING_STATUS = "hanoi_sequencer: solve_hanoi"
"""The diagnostic that says how the last solve ended."""
SOLVED = Reason.DONE.name.lower()
CANCELED = Reason.CANCELED.name.lower()
UNKNOWN_FAILURE = "failed"
"""In bags of the first release, the diagnostic has a text and no code."""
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
    moves_left: int | None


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
    ended_by: str | None = None
    """The name of the action's code, in lower case."""
    reason: str | None = None

    def figures(self) -> dict[str, Any]:
        solved = self.ended_by == SOLVED
        failed = self.ended_by not in (None, SOLVED)
        return {
            "solved": solved if self.ended_by else None,
            "moves": self.moves,
            "optimal_moves": self.optimal_moves,
            "collisions": None,
            "duration_s": round(self.last_move_end - self.start, 2) if solved else None,
            "recoveries": self.recoveries,
            "ended_by": self.ended_by,
            **ending_figures(self.reason if failed else None, otherwise=self.reason),
        }


class _BoardWatcher:
    """Tells the arm's moves from the camera's readings of the board.

    The sequencer looks while it holds a disk. So a disk that was absent and is then on another peg
    was moved by the arm, and one that changed its peg without that by someone else.
    """

    def __init__(self) -> None:
        self.first = ""
        self.pegs = ""
        """Where each disk was last seen."""
        self._reading = ""

    def see(self, reading: str) -> list[tuple[str, str]]:
        """Take a reading, and return the pegs before and after each move that it shows."""
        moves = []
        self.first = self.first or reading
        self.pegs = self.pegs or reading
        for disk, (previous, peg) in enumerate(zip(self._reading or reading, reading, strict=True)):
            before = self.pegs
            if peg in (ABSENT, before[disk]):
                continue
            self.pegs = with_disk_on(before, disk, peg)
            if previous == ABSENT:
                moves.append((before, self.pegs))
        self._reading = reading
        return moves

    @property
    def tower_peg(self) -> str | None:
        """The peg on which all disks were last seen, if there is one."""
        used = set(self.pegs) - {ABSENT}
        return used.pop() if len(used) == 1 and self._reading == self.pegs else None


class Hanoi(Section):
    """Follows the sequencer's goal log, or without one the board, and its diagnostics."""

    tasks = ("hanoi",)

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._solve = _Solve()
        self._moves: list[_Move] = []
        self._retries: list[list[Any]] = []
        self._events: list[Event] = []
        self._step_starts: dict[str, float] = {}
        """By lane, when the step under way began."""
        self._board = _BoardWatcher()
        self._solving = True
        """Until the bag says otherwise: it may have begun in the middle of a solve."""
        if self.has("solve_hanoi/progress"):
            self.listen_to_action("solve_hanoi", self._on_solve)
        else:
            self.listen("hanoi/solving", self._on_solving)
            self.listen("hanoi/board", self._on_board)
            self.listen_to_status(ENDING_STATUS, self._on_ending_status)
        self.listen_to_status(SETBACK_STATUS, self._on_setback)
        for action, lane in LANE_OF_ACTION.items():
            self.listen_to_action(action, partial(self._on_step, lane))

    def finish(self) -> Findings:
        findings = Findings("Tower of Hanoi", self._solve.figures())
        if self._solve.ended_by is None:
            findings.notes.append("The bag does not say how the last solve ended.")
        findings.events += [event for event in self._events if event.lane in ("moves", "retries")]
        if self._events:
            findings.charts.append(self._chart())
        findings.tables.append(Table("moves", MOVE_COLUMNS, [list(move) for move in self._moves]))
        findings.tables.append(Table("retries", ("time_s", "move", "setback"), self._retries))
        return findings

    def _chart(self) -> Chart:
        used_lanes = {event.lane for event in self._events}
        return Chart(
            "Moves and retries",
            "time, s",
            "",
            [self._bars(lane) for lane in LANE_COLOURS if lane in used_lanes],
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
            self._end(time, Reason(content["code"]).name.lower(), str(content["reason"]))
            self._solve.moves = int(content["moves"])
            self._solve.recoveries = int(content["recoveries"])

    def _on_solving(self, time: float, solving: Any) -> None:
        self._solving = solving.data
        if self._solving:
            self._solve = _Solve(start=time, last_move_end=time)
            self._board = _BoardWatcher()
        elif self._solve.moves and self._board.tower_peg:
            # A failure's diagnostic comes at once and corrects this. That of a success may not.
            self._end(time, SOLVED, SOLVED)
            self._solve.optimal_moves = count_moves(self._board.first, self._board.tower_peg)

    def _on_board(self, time: float, board: Any) -> None:
        if not (self._solving and board.pegs):
            return
        solve = self._solve
        if solve.moves is None:
            solve.moves = 0
            solve.last_move_end = time
        for before, after in self._board.see(board.pegs):
            solve.moves += 1
            self._add_move(time, solve.moves, before, after, moves_left=None)

    def _on_ending_status(self, time: float, status: Status) -> None:
        if self._solving or self._solve.ended_by not in (None, SOLVED):
            return
        if "code" in status.values:
            self._end(time, Reason(int(status.values["code"])).name.lower(), status.message)
        elif not status.is_ok:
            self._end(time, UNKNOWN_FAILURE, status.message)
        else:
            self._end(time, SOLVED if status.message == SOLVED else CANCELED, status.message)

    def _progress(self, time: float, pegs: str, moves: int, moves_left: int) -> None:
        solve = self._solve
        if not solve.pegs:
            solve.optimal_moves = moves + moves_left
            solve.last_move_end = time
        elif moves > (solve.moves or 0):
            self._add_move(time, moves, solve.pegs, pegs, moves_left)
        solve.pegs = pegs
        solve.moves = moves

    def _add_move(
        self, end: float, number: int, before: str, after: str, moves_left: int | None
    ) -> None:
        disk, source, target = _moved_disk(before, after)
        start = self._solve.last_move_end
        retries = self._solve.retries_of_move
        self._moves.append(_Move(number, start, end, disk, source, target, retries, moves_left))
        self._events.append(Event("moves", start, end, f"{disk or '?'}: {source} to {target}"))
        self._solve.last_move_end = end
        self._solve.retries_of_move = 0

    def _end(self, time: float, ended_by: str, reason: str) -> None:
        self._solve.ended_by = ended_by
        self._solve.reason = reason
        if ended_by not in (SOLVED, CANCELED):
            self._events.append(Event("retries", time, time, reason, "error"))

    def _on_setback(self, time: float, status: Status) -> None:
        """The diagnostic is repeated while it lasts, so only a higher count is a new retry."""
        solve = self._solve
        if not status.is_ok and int(status.values["recoveries"]) > solve.recoveries:
            solve.recoveries = int(status.values["recoveries"])
            solve.retries_of_move += 1
            self._retries.append([time, (solve.moves or 0) + 1, status.message])
            self._events.append(Event("retries", time, time, status.message, "warning"))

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
