"""One pass over a bag, in which every section hears its topics."""

import dataclasses
import importlib
import math
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import eyehand.analysis.sections
from eyehand.analysis.diagnostics import Diagnostics
from eyehand.analysis.findings import Findings, Table
from eyehand.analysis.overview import overview
from eyehand.analysis.section import Listener, Section
from eyehand.analysis.traffic import Traffic
from eyehand.bags.fields import MALFORMED
from eyehand.bags.reader import Bag, select
from eyehand.bags.setting import Setting
from eyehand_core.errors import InputError

FORMAT = 1
# Of these, two robots' figures add up to the task's.
SUMMED = ("hits", "falls")
SENSORS_ALONE = (
    "The bag holds no task's topics. `eyehand replay BAG --record NEW` runs the nodes on its "
    "sensors, and makes a bag that does."
)


@dataclass(frozen=True)
class Analysis:
    """`figures` are the task's, and `sections` starts with the overview."""

    path: Path
    facts: dict[str, Any]
    figures: dict[str, Any]
    losses: list[str]
    sections: list[Findings]
    parameters: Mapping[str, Mapping[str, Any]]

    @property
    def tables(self) -> dict[str, Table]:
        """Every section's tables, by name."""
        return {table.name: table for section in self.sections for table in section.tables}

    @property
    def notes(self) -> list[str]:
        """Every section's notes."""
        return list(dict.fromkeys(note for section in self.sections for note in section.notes))

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        topics = self.tables["topics"]
        rows = {row[0]: dict(zip(topics.columns[1:], row[1:], strict=True)) for row in topics.rows}
        head = {"format": FORMAT, "bag": str(self.path), **self.facts}
        tail = {"losses": self.losses, "notes": self.notes, "topics": rows}
        return head | self.figures | head | tail


def analyse(
    bag: Bag, setting: Setting, on_progress: Callable[[float], None] = lambda _: None
) -> Analysis:
    """Read the whole bag, and tell `on_progress` the share that is done."""
    traffic, diagnostics = Traffic(list(bag.topics.values())), Diagnostics(bag, setting)
    kinds = [kind for kind in _section_kinds() if setting.task in kind.tasks]
    sections = [kind(bag, setting, name) for kind in kinds for name in setting.namespaces]
    with np.errstate(all="ignore"):
        _read(bag, traffic, [diagnostics, *sections], on_progress)
        found = [section.finish() for section in sections]
    figures: dict[str, Any] = {}
    for section, findings in zip(sections, found, strict=True):
        if len(setting.namespaces) == 1:
            figures |= findings.figures
        else:
            _file_under(section.namespace, findings, figures)
    common = overview(traffic, diagnostics, [event for own in found for event in own.events])
    if not found and setting.robot and setting.topic("joint_states") in bag.topics:
        common.notes.append(SENSORS_ALONE)
    facts = {
        "messages": sum(flow.count for flow in traffic.flows.values()),
        "recorded_s": traffic.end,
        "task": setting.task,
        "robot": setting.robot and setting.robot.name,
        "simulated": bag.run and bag.run.simulated,
        "judged_by": "referee" if bag.result else "robot" if found else None,
    }
    if found:
        simulated = traffic.end if facts["simulated"] else None
        figures |= {"limit_violations": None, "simulated_s": simulated, "real_time_factor": None}
    figures = _finite(figures | (bag.result or {}) | common.figures)
    return Analysis(bag.path, facts, figures, bag.losses, [common, *found], setting.parameters)


def _section_kinds() -> list[type[Section]]:
    package = eyehand.analysis.sections
    names = (f"{package.__name__}.{found.name}" for found in pkgutil.iter_modules(package.__path__))
    return [importlib.import_module(name).SECTION for name in names]


def _read(
    bag: Bag, traffic: Traffic, sections: list[Section], on_progress: Callable[[float], None]
) -> None:
    listeners: dict[str, list[Listener]] = defaultdict(list)
    for section in sections:
        for topic, listener in section.listeners:
            listeners[topic].append(listener)
    for batch in bag.batches():
        traffic.add(batch)
        for section in sections:
            section.origin = traffic.origin or 0
        for message in select(batch, listeners):
            for listener in listeners[message.topic.name]:
                try:
                    listener(message)
                except InputError:
                    raise
                except MALFORMED:
                    bag.complain(f"{message.topic.name}: some messages are malformed, and unused")
        on_progress(bag.progress)
    traffic.flush()


def _file_under(namespace: str, findings: Findings, figures: dict[str, Any]) -> None:
    """Keep one robot's findings apart from the other's."""
    name = "".join(letter if letter.isalnum() else "_" for letter in namespace[:40]) or "root"
    figures[name] = findings.figures
    for key in SUMMED:
        if isinstance(count := findings.figures.get(key), int):
            figures[key] = figures.get(key, 0) + count
    if "ended_by" in findings.figures:
        figures["ended_by"] = figures.get("ended_by") or findings.figures["ended_by"]
    findings.title += f": {name}"
    findings.tables = [dataclasses.replace(t, name=f"{name}_{t.name}") for t in findings.tables]
    findings.events = [event._replace(lane=f"{name}/{event.lane}") for event in findings.events]


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
