"""The moments to jump to: shots, strokes, moves of a disk, and the starts and failures of goals."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

from eyehand.bags.fields import seconds
from eyehand.viewer.scene_spec import SceneSpec
from eyehand_core.scoring import from_score

OUTCOMES = ("returned", "out", "missed", "let go")
"""By `ShotReport.outcome`."""
TASKS = (
    "play",
    "drill",
    "juggle",
    "walk",
    "solve_hanoi",
    "calibrate_markers",
    "calibrate_hand_eye",
)
# A mark lies this long before its event, so that the cause is seen.
BEFORE_STRIKE_S = 0.9
BEFORE_VERDICT_S = 1.4
BEFORE_END_S = 2.0
LONGEST_LABEL = 200  # characters
_REFEREE = "/truth/shots"
# The referee and the robot count shots differently, so their reports are paired by time.
_SAME_SHOT_S = 1.4


class Mark(NamedTuple):
    """A time, and what follows it."""

    time: float
    label: str


class _Explanation(NamedTuple):
    """The robot's own account of a shot that it did not return."""

    time: float
    text: str


class _Miss(NamedTuple):
    """The referee's verdict on such a shot."""

    time: float
    mark_index: int


class Marks:
    """Give `handlers` their topics' messages; `found` then holds the marks, in order of finding."""

    def __init__(self, stage: SceneSpec, topics: Collection[str]) -> None:
        self.found: list[Mark] = []
        self.handlers: dict[str, Callable[[Any, float], None]] = {}
        self._strike_times: dict[str, dict[int, float]] = defaultdict(dict)
        """By robot and shot: the planned times that no verdict has followed yet."""
        self._goal_starts: dict[str, float] = {}
        self._unpaired_explanation: _Explanation | None = None
        self._unpaired_miss: _Miss | None = None
        self._calls = 0
        self._strokes = 0
        self._moves = 0
        self._held_disk = 0
        for prefix in stage.prefixes:
            robot = prefix.replace("/", " ")
            self.handlers |= {
                f"/{prefix}strike": partial(self._on_strike, robot),
                f"/{prefix}shots": partial(self._on_verdict, robot),
                f"/{prefix}score": self._on_score,
                f"/{prefix}stroke_player/started": self._on_stroke,
                f"/{prefix}move_arm/goals": self._on_arm_goal,
            }
            if _REFEREE in topics:  # It also knows of the shots that the robot never saw.
                self.handlers[_REFEREE] = partial(self._on_referee, robot)
                self.handlers[f"/{prefix}shots"] = self._on_explanation
            for action in TASKS:
                handler = partial(self._on_task, robot + action.replace("_", " "))
                self.handlers[f"/{prefix}{action}/goals"] = handler
                self.handlers[f"/{prefix}{action}/progress"] = handler

    def _add(self, time: float, label: str) -> None:
        self.found.append(Mark(time, _tidy(label)))

    def _add_before(self, time: float, lead: float, label: str) -> None:
        """Add a mark some seconds before an event, but not before the goal that it is part of."""
        earliest = max(self._goal_starts.values(), default=0.0)
        self._add(max(time - lead, earliest), label)

    def _on_strike(self, robot: str, strike: Any, time: float) -> None:
        ahead = seconds(strike.time) - seconds(strike.header.stamp)
        self._strike_times[robot][strike.shot] = time + ahead

    def _on_verdict(self, robot: str, report: Any, time: float) -> None:
        self._add_shot(robot, f"{robot}shot {report.shot}: {_account(report)}", time)

    def _on_referee(self, robot: str, report: Any, time: float) -> None:
        verdict = report.reason or OUTCOMES[report.outcome]
        self._add_shot(robot, f"{robot}shot {report.shot}: {verdict}", time)
        if not _is_returned(report):
            self._unpaired_miss = _Miss(time, len(self.found) - 1)
            self._explain_miss()

    def _on_explanation(self, report: Any, time: float) -> None:
        if not _is_returned(report):
            self._unpaired_explanation = _Explanation(time, _account(report))
            self._explain_miss()

    def _explain_miss(self) -> None:
        """Add the robot's reason to the referee's verdict, whichever came first."""
        miss = self._unpaired_miss
        explanation = self._unpaired_explanation
        if miss and explanation and abs(miss.time - explanation.time) < _SAME_SHOT_S:
            time, label = self.found[miss.mark_index]
            self.found[miss.mark_index] = Mark(time, _tidy(f"{label} (robot: {explanation.text})"))
            self._unpaired_miss = None
            self._unpaired_explanation = None

    def _add_shot(self, robot: str, label: str, time: float) -> None:
        """Mark a shot before its strike or, if none was planned, before its verdict."""
        planned = self._strike_times[robot]
        past = [planned.pop(shot) for shot in list(planned) if planned[shot] < time]
        if past and max(past) > time - BEFORE_VERDICT_S:
            self._add_before(max(past), BEFORE_STRIKE_S, label)
        else:
            self._add_before(time, BEFORE_VERDICT_S, label)

    def _on_score(self, score: Any, time: float) -> None:
        board = from_score(score)
        if board and board.calls != self._calls:
            self._calls = board.calls
            self._add_before(time, BEFORE_END_S, f"{board.score}, {board.last_call}")

    def _on_stroke(self, _: Any, time: float) -> None:
        self._strokes += 1
        self._add(time, f"stroke {self._strokes}")

    def _on_arm_goal(self, entry: Any, time: float) -> None:
        held = json.loads(entry.data).get("fields", {}).get("held_disk", self._held_disk)
        if held and not self._held_disk:
            self._moves += 1
            self._add_before(time, BEFORE_STRIKE_S, f"move {self._moves}: disk {held}")
        self._held_disk = held

    def _on_task(self, name: str, message: Any, time: float) -> None:
        entry = json.loads(message.data)
        if entry["event"] == "goal":
            self._goal_starts[name] = time
            self._add(time, f"{name} starts")
        elif entry["event"] == "result" and entry["fields"]["code"]:
            self._add_before(time, BEFORE_END_S, f"{name} ends: {entry['fields']['reason']}")


def _is_returned(report: Any) -> bool:
    return OUTCOMES[report.outcome] == "returned"


def _account(report: Any) -> str:
    """Return a shot's outcome with its reason, such as `let go, out of reach`."""
    outcome = OUTCOMES[report.outcome]
    if _is_returned(report):
        return report.reason or outcome
    return f"{outcome}, {report.reason}" if report.reason else outcome


def _tidy(label: str) -> str:
    return " ".join(label[:LONGEST_LABEL].split())
