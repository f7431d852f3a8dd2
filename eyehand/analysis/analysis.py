"""The analysis of a bag: one pass over it, in which each section gets its topics' messages."""

import dataclasses
import importlib
import math
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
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
from eyehand.bags.setting import Setting, setting_of
from eyehand.runs.result import without_details
from eyehand_core.errors import InputError

FORMAT = 1
"""The version of the JSON's layout."""
SUMMED_FIGURES = ("hits", "falls")
"""With several robots, the task's figure is the sum of theirs."""
ENDING_FIGURES = ("success", "reason", "ended_by")
"""With several robots, the task's figure is that of the first robot that has one."""
LONGEST_ROBOT_NAME = 40
"""Characters of a namespace that go into the names of its tables."""
SENSORS_ALONE = (
    "The bag holds no task's topics. `eyehand replay BAG --record NEW` runs the nodes on its "
    "sensors, and makes a bag that does."
)

PARTLY_READ = (
    "A part of the bag is lost. The referee's figures are of the whole run, and all other figures, "
    "tables and charts are of the part that could be read."
)

OnProgress = Callable[[float], None]


@dataclass(frozen=True)
class Analysis:
    """All that was found in one bag."""

    path: Path
    facts: dict[str, Any]
    """What the bag is: its size, its task, its robot, and who judged the run."""
    figures: dict[str, Any]
    """The task's result, under the keys of `eyehand run`, and the analysis's own figures."""
    losses: list[str]
    """A sentence for each thing that could not be read."""
    sections: list[Findings]
    """The overview of the topics, and then the task's section for each robot."""
    parameters: Mapping[str, Mapping[str, Any]]
    """Each node's parameters, as far as the bag holds them."""
    referee: dict[str, Any] = field(default_factory=dict)
    """Those of `figures` that `eyehand run` noted in the bag. They are of the whole run."""
    estimated: dict[str, Any] = field(default_factory=dict)
    """The figures from the messages that were read, also those that the referee's replace."""

    @property
    def tables(self) -> dict[str, Table]:
        """Every section's tables, by name."""
        return {table.name: table for section in self.sections for table in section.tables}

    @property
    def notes(self) -> list[str]:
        """Every section's notes, each once."""
        return list(dict.fromkeys(note for section in self.sections for note in section.notes))

    def as_json(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        head = {"format": FORMAT, "bag": str(self.path), **self.facts}
        # The figures come from the bag, and must not replace the keys that describe it.
        figures = {name: value for name, value in self.figures.items() if name not in head}
        tail = {
            "referee_keys": list(self.referee),
            "estimated": self.estimated,
            "losses": self.losses,
            "notes": self.notes,
            "topics": self.tables["topics"].by_first_column(),
        }
        return head | figures | tail

    def figures_by_source(self) -> dict[str, dict[str, Any]]:
        """Return the figures that are known, under headings that say where they come from."""
        if self.losses:
            estimates_heading = "From the part of the bag that could be read"
            estimates = self.estimated
        else:
            estimates_heading = "From the bag's messages"
            estimates = {
                key: value for key, value in self.figures.items() if key not in self.referee
            }
        judged = without_details(self.referee)
        groups = {"The whole run, by the referee": judged, estimates_heading: estimates}
        return {
            heading: {key: value for key, value in figures.items() if value is not None}
            for heading, figures in groups.items()
            if figures
        }


def analyse_bag(
    path: Path | str,
    robot: str | None = None,
    driver: str | None = None,
    config: Path | None = None,
    on_progress: OnProgress = lambda _: None,
) -> Analysis:
    """Return a bag's figures and tables. The options are those of `eyehand analyze`."""
    with Bag(Path(path)) as bag:
        return analyse(bag, setting_of(bag, robot, driver, config), on_progress)


def analyse(bag: Bag, setting: Setting, on_progress: OnProgress = lambda _: None) -> Analysis:
    """Read the whole of an open bag, and tell `on_progress` the share that is done."""
    traffic = Traffic(list(bag.topics.values()))
    diagnostics = Diagnostics(bag, setting)
    sections = [
        section_class(bag, setting.of_namespace(namespace), namespace)
        for section_class in _section_classes(setting.task)
        for namespace in setting.namespaces[: None if section_class.of_each_robot else 1]
    ]
    # A bag may hold any numbers. What is not finite ends as an unknown figure.
    with np.errstate(all="ignore"):
        _read(bag, traffic, [diagnostics, *sections], on_progress)
        of_task = [section.finish() for section in sections]
    figures = _task_figures(sections, of_task)

    events = [event for findings in of_task for event in findings.events]
    common = overview(traffic, diagnostics, events)
    if not of_task and setting.robot and setting.topic("joint_states") in bag.topics:
        common.notes.append(SENSORS_ALONE)
    facts = _facts(bag, setting, traffic, has_task=bool(of_task))
    if of_task:
        # A bag's messages can show a failure. Only a referee can rule out a broken limit.
        figures.setdefault("success", None)
        figures.setdefault("reason", None)
        figures["limit_violations"] = None
        figures["simulated_s"] = traffic.end if facts["simulated"] else None
        figures["real_time_factor"] = None
    referee = _plain(bag.result or {})
    estimated = _plain(figures | common.figures)
    if referee and bag.losses:
        common.notes.insert(0, PARTLY_READ)
    return Analysis(
        bag.path,
        facts,
        _plain(figures | referee | common.figures),
        bag.losses,
        [common, *of_task],
        setting.parameters,
        referee,
        estimated,
    )


def _section_classes(task: str | None) -> list[type[Section]]:
    """Return the classes in the package `sections` that analyse a task."""
    package = eyehand.analysis.sections
    classes = [
        importlib.import_module(f"{package.__name__}.{module.name}").SECTION
        for module in pkgutil.iter_modules(package.__path__)
    ]
    return [section_class for section_class in classes if task in section_class.tasks]


def _read(bag: Bag, traffic: Traffic, sections: list[Section], on_progress: OnProgress) -> None:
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


def _facts(bag: Bag, setting: Setting, traffic: Traffic, *, has_task: bool) -> dict[str, Any]:
    judged_by = None
    if bag.result:
        judged_by = "referee"
    elif has_task:
        judged_by = "robot"
    return {
        "messages": sum(flow.count for flow in traffic.flows.values()),
        "recorded_s": traffic.end,
        "task": setting.task,
        "robot": setting.robot.name if setting.robot else None,
        "simulated": bag.run.simulated if bag.run else None,
        "judged_by": judged_by,
    }


def _task_figures(sections: Sequence[Section], of_task: Sequence[Findings]) -> dict[str, Any]:
    """Return the task's figures. Those of several robots stand under their names, and add up."""
    figures: dict[str, Any] = {}
    for section, findings in zip(sections, of_task, strict=True):
        if len(section.setting.namespaces) == 1 or not section.of_each_robot:
            figures |= findings.figures
            continue
        name = _robot_name(section.namespace)
        _put_name_on(findings, name)
        figures[name] = findings.figures
        for key in SUMMED_FIGURES:
            if isinstance(findings.figures.get(key), int):
                figures[key] = figures.get(key, 0) + findings.figures[key]
        for key in ENDING_FIGURES:
            if key in findings.figures and figures.get(key) is None:
                figures[key] = findings.figures[key]
    return figures


def _robot_name(namespace: str) -> str:
    """Return a namespace as a word that is safe in a file's name."""
    letters = (letter if letter.isalnum() else "_" for letter in namespace[:LONGEST_ROBOT_NAME])
    return "".join(letters) or "root"


def _put_name_on(findings: Findings, robot: str) -> None:
    """Keep one robot's title, tables and events apart from another's."""
    findings.title += f": {robot}"
    findings.tables = [
        dataclasses.replace(table, name=f"{robot}_{table.name}") for table in findings.tables
    ]
    findings.events = [event._replace(lane=f"{robot}/{event.lane}") for event in findings.events]


def _plain(value: Any) -> Any:
    """Return figures as JSON takes them: Python's own numbers, and None for what is not finite."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value
