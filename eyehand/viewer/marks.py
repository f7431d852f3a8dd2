"""The moments to jump to: shots, strokes, moves of a disk, and the ends of goals."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NamedTuple

from eyehand.bags.fields import seconds
from eyehand.viewer.stage import Stage

OUTCOMES = ("returned", "out", "missed", "let go")
TASKS = ("play", "juggle", "walk", "solve_hanoi", "calibrate_markers", "calibrate_hand_eye")
# Seconds: a mark lies before a strike, a verdict or a goal's end, so that the cause is seen.
BEFORE_STRIKE, BEFORE_VERDICT, BEFORE_END = 0.9, 1.4, 2.0
LONGEST_LABEL = 70


class Mark(NamedTuple):
    """A time, and what follows it."""

    time: float
    label: str


class Marks:
    """Give `handlers` their topics' messages; `found` then holds the marks, in order of finding."""

    def __init__(self, stage: Stage, topics: Collection[str]) -> None:
        self.found: list[Mark] = []
        self.handlers: dict[str, Callable[[Any, float], None]] = {}
        self._strikes: dict[str, dict[int, float]] = defaultdict(dict)
        """By robot and shot: the planned times that no verdict has followed yet."""
        self._strokes = self._moves = self._held = 0
        for prefix in stage.prefixes:
            # The referee also knows of the shots that the robot never saw.
            verdicts = "/truth/shots" if "/truth/shots" in topics else f"/{prefix}shots"
            who = prefix.replace("/", " ")
            self.handlers |= {
                f"/{prefix}strike": partial(self._on_strike, who),
                verdicts: partial(self._on_verdict, who),
                f"/{prefix}stroke_player/started": self._on_stroke,
                f"/{prefix}move_arm/goals": self._on_arm_goal,
            }
            for action in TASKS:
                for topic in ("goals", "progress"):
                    handler = partial(self._on_task, who + action.replace("_", " "))
                    self.handlers[f"/{prefix}{action}/{topic}"] = handler

    def _add(self, time: float, label: str) -> None:
        self.found.append(Mark(time, " ".join(label[:LONGEST_LABEL].split())))

    def _on_strike(self, who: str, strike: Any, time: float) -> None:
        self._strikes[who][strike.shot] = time + seconds(strike.time) - seconds(strike.header.stamp)

    def _on_verdict(self, who: str, report: Any, time: float) -> None:
        """Go by times: the referee also counts the shots that the robot does not."""
        planned = self._strikes[who]
        past = [planned.pop(shot) for shot in list(planned) if planned[shot] < time]
        recent = [struck for struck in past if struck > time - BEFORE_VERDICT]
        start = max(recent) - BEFORE_STRIKE if recent else time - BEFORE_VERDICT
        verdict = report.reason or OUTCOMES[report.outcome]
        self._add(start, f"{who}shot {report.shot}: {verdict}")

    def _on_stroke(self, _: Any, time: float) -> None:
        self._strokes += 1
        self._add(time, f"stroke {self._strokes}")

    def _on_arm_goal(self, entry: Any, time: float) -> None:
        held = json.loads(entry.data).get("fields", {}).get("held_disk", self._held)
        if held and not self._held:
            self._moves += 1
            self._add(time - BEFORE_STRIKE, f"move {self._moves}: disk {held}")
        self._held = held

    def _on_task(self, name: str, message: Any, time: float) -> None:
        entry = json.loads(message.data)
        if entry["event"] == "goal":
            self._add(time, f"{name} starts")
        elif entry["event"] == "result" and entry["fields"]["code"]:
            self._add(time - BEFORE_END, f"{name} ends: {entry['fields']['reason']}")
