"""Which processes a launch starts, and with what. Nothing starts unless all of it is valid."""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import msgspec
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name

from eyehand.bags.run import describe_run
from eyehand.bags.writer import check_destination
from eyehand.graph import ROS_KEY, Graph, NodeSpec, configure
from eyehand.launching.arguments import Options
from eyehand.running import seeded
from eyehand_core.errors import InputError
from eyehand_core.nodes.base import NO_ITEMS
from eyehand_core.paths import find_config
from eyehand_core.settings import flatten, parse, read_yaml

RECORDER = "eyehand.nodes.recorder"


@dataclass(frozen=True)
class Driver:
    """A driver's names for our topics."""

    format: Literal[1] = 1
    topics: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for topic in (*self.topics, *self.topics.values()):
            try:
                validate_topic_name(topic)
            except InvalidTopicNameException:
                raise ValueError(f"topics: {topic!r} is not a valid topic name") from None


@dataclass(frozen=True)
class Process:
    """One node's executable. `parameters` holds only what differs from the node's defaults."""

    name: str
    namespace: str
    parameters: Mapping[str, Any]
    remappings: Mapping[str, str]

    def write_parameters(self, folder: Path) -> Path:
        """Write a ROS parameter file, as JSON: ROS would read YAML's bare `n` as a boolean."""
        path = folder / f"{self.namespace.replace('/', '.')}.{self.name}.yaml".lstrip(".")
        values = {name: NO_ITEMS if v == [] else v for name, v in self.parameters.items()}
        content = {"/**": {ROS_KEY: values}}
        path.write_text(json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8")
        return path


@dataclass(frozen=True)
class Plan:
    """What to start."""

    task: str
    simulated: bool
    processes: list[Process]


def make_plan(graph: Graph, options: Options) -> Plan:
    """Check the options, the robot and all parameters, and return the processes."""
    simulated = options.sim != "none" and graph.simulator is not None
    if options.sim == "mujoco" and not simulated:
        raise InputError(f"sim:=mujoco: the {graph.task} graph has no simulator")
    if options.driver and simulated:
        raise InputError(f"driver:={options.driver} needs sim:=none: the simulator is a driver too")
    if options.seed is not None and simulated:
        graph = seeded(graph, options.seed)
    if options.record:
        check_destination(options.record)
        # As a node of the graph, the recorder is waited for before the guard is armed.
        graph = dataclasses.replace(graph, nodes=(*graph.nodes, NodeSpec(RECORDER)))
    autostart = simulated if options.autostart is None else options.autostart
    members = graph.members(simulated=simulated, autostart=autostart)
    parameters = configure(graph, members, options.config)
    if options.record:
        recorded = {path: values for path, values in parameters.items() if path != "recorder"}
        run = msgspec.json.encode(describe_run(graph, recorded, simulated=simulated)).decode()
        parameters["recorder"] = {"bag": str(options.record), "run": run}
    clock = {"use_sim_time": simulated or options.use_sim_time}
    topics = _driver_topics(options.driver)
    processes = [
        Process(
            node.name,
            node.namespace,
            _changes(node, parameters[node.path]) | clock,
            topics | {ours: topics.get(name, name) for ours, name in node.remappings.items()},
        )
        for node in members
    ]
    return Plan(graph.task, simulated, processes)


def _driver_topics(driver: str | None) -> dict[str, str]:
    if driver is None:
        return {}
    path = find_config("driver", driver)
    return parse(Driver, read_yaml(path), path).topics


def _changes(node: NodeSpec, parameters: Mapping[str, Any]) -> dict[str, Any]:
    defaults = flatten(node.load().Parameters())
    return {name: value for name, value in parameters.items() if value != defaults.get(name)}
