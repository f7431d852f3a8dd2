"""A node graph as data, and the parameters that each of its nodes ends up with."""

import dataclasses
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eyehand.runtime.calibration_report import MEASURE_DELAY, REPORT_FILE, CalibrationReport
from eyehand.runtime.layers import ParameterLayers
from eyehand.runtime.node_class import load_node
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.robot import load_robot
from eyehand_core.settings import flatten, read_yaml

ROS_KEY = "ros__parameters"
EVERY_NODE = "**"
MONITOR = "eyehand_core.nodes.monitor"
TASK_PACKAGES = ("stereo_vision", "paddle_mpc", "balance_control", "hanoi_planner")
NODE_PACKAGES = ("eyehand", "eyehand_core", *TASK_PACKAGES)


@dataclass(frozen=True)
class NodeSpec:
    """A node, named by its module so that a graph can be read without importing it.

    The module `eyehand_core.nodes.safety_guard` holds the class `SafetyGuard`, and gives the
    executable and the node name `safety_guard`.
    """

    module: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What the graph sets. The robot's profile, and then the user's file, override it."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """What the user gave on the command line, which overrides those."""
    namespace: str = ""
    remappings: Mapping[str, str] = field(default_factory=dict)
    driver: Mapping[str, Any] = field(default_factory=dict)
    """The drivers' names for topics and joints; every node takes them as `driver.*`."""
    option_names: Mapping[str, str] = field(default_factory=dict)
    """The option behind each of `options` whose name is not the parameter's last word."""
    replacement: str = ""
    """A user's module, whose node runs under this one's name."""
    robot: str = ""
    """The node's robot, if that is not the graph's."""

    @property
    def name(self) -> str:
        """The node's and its executable's name."""
        return self.module.rpartition(".")[2]

    @property
    def path(self) -> str:
        """The node's name with its namespace, without a leading slash."""
        return f"{self.namespace}/{self.name}".strip("/")

    def is_among(self, names: Collection[str]) -> bool:
        """Return whether its name or its path is one of `names`."""
        return self.name in names or self.path in names

    def load(self) -> Any:
        """Import the node's class."""
        return load_node(self.module, self.replacement)


@dataclass(frozen=True)
class StartingGoal:
    """An action goal that starts a task: `StartingGoal("play", "Play", {"target": [0.8, 0.0]})`."""

    action: str
    type: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    namespace: str = ""


@dataclass(frozen=True)
class Graph:
    """The nodes of one task. Those with a `robot` parameter are given the graph's robot."""

    task: str
    robot: str | None
    nodes: tuple[NodeSpec, ...]
    simulator: NodeSpec | None = None
    goals: tuple[StartingGoal, ...] = ()
    """Sent in turn, once the guard of their namespace is armed."""
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """What `--set` gives, by `NODE.KEY`, which overrides everything."""
    option_format: str = "--{flag}"
    """How the user writes an option, for messages: `flag` has hyphens, `name` underscores."""
    calibrations: tuple[StartingGoal, ...] = ()
    """The goals by which the robot measures itself and its rig, in order. One that the task needs
    under any conditions stands in `goals` too."""
    calibrating: bool = False
    """Whether to measure the command delay and send `calibrations` before the goals."""
    calibration_folder: Path | None = None
    """Where the calibrations are kept. Those that its report lists are not done again."""

    def members(
        self, *, simulated: bool, autostart: bool, monitored: bool = False
    ) -> list[NodeSpec]:
        """Return the nodes to start: the simulator first, if wanted, and the starters last.

        A monitor is of use only where nodes can fail one by one, in processes of their own.
        """
        members = [self.simulator] if simulated and self.simulator else []
        members += self.nodes
        guarded = [node.namespace for node in self.nodes if node.name == "safety_guard"]
        if monitored:
            members += [
                NodeSpec(MONITOR, {"nodes": self._names(namespace)}, namespace=namespace)
                for namespace in guarded
            ]
        if autostart:
            members += map(self._starter, guarded)
        return members

    @property
    def far_robot(self) -> str | None:
        """The robot of the namespace `far`, if that is not the graph's."""
        return next((node.robot for node in self.nodes if node.namespace == "far"), "") or None

    def robot_of(self, node: NodeSpec) -> str:
        """Return the robot of a node's namespace; an empty text if the graph has none."""
        own = (each.robot for each in self.nodes if each.namespace == node.namespace)
        return next(filter(None, own), self.robot or "")

    def _names(self, namespace: str) -> list[str]:
        return [node.name for node in self.nodes if node.namespace == namespace]

    def _starter(self, namespace: str) -> NodeSpec:
        def listed(goals: Iterable[StartingGoal]) -> str:
            own = [dataclasses.asdict(goal) for goal in goals if goal.namespace == namespace]
            return json.dumps(own)

        parameters: dict[str, Any] = {"nodes": self._names(namespace), "goals": listed(self.goals)}
        if self.calibrating:
            done: Collection[str] = ()
            if self.calibration_folder:
                report = self.calibration_folder / namespace / REPORT_FILE
                done = CalibrationReport.load(report).found
                parameters["report_file"] = str(report)
            pending = [goal for goal in self.calibrations if goal.action not in done]
            parameters["measure_delay"] = MEASURE_DELAY not in done
            partners = sorted({goal.namespace for goal in self.calibrations} - {namespace})
            if partners:
                parameters["partners"] = partners
            parameters["calibrations"] = listed(pending)
            parameters["goals"] = listed(g for g in self.goals if g not in self.calibrations)
        return NodeSpec("eyehand.nodes.autostart", parameters, namespace=namespace)


def node_names(*, simulators: bool = False) -> list[str]:
    """Return the name of every node that can run on a robot, without importing any."""
    return sorted(path.stem for _, path in _node_files(simulators=simulators))


def executable_nodes(*, simulators: bool = False) -> dict[str, NodeSpec]:
    """Return the nodes that have an executable, by name, without importing any."""
    return {
        path.stem: NodeSpec(f"{package}.nodes.{path.stem}")
        for package, path in _node_files(simulators=simulators)
        if "\ndef main(" in path.read_text("utf-8")
    }


def _node_files(*, simulators: bool) -> list[tuple[str, Path]]:
    """Return each public module of a `nodes` folder, with its package."""
    packages = (*NODE_PACKAGES, "eyehand_sim") if simulators else NODE_PACKAGES
    root = Path(__file__).parents[2]
    return [
        (name, path) for name in packages for path in sorted(root.glob(f"{name}/nodes/[!_]*.py"))
    ]


def given(**options: Any) -> dict[str, Any]:
    """Return the options that are not None, which leaves the others to the user's file."""
    return {name: value for name, value in options.items() if value is not None}


def configure(
    graph: Graph, members: list[NodeSpec], config: Path | None
) -> dict[str, dict[str, Any]]:
    """Return every parameter of every member by its path, checked, in ROS's dotted form.

    A user's file may also name nodes of the graph that are not started this time.
    """
    from eyehand_core.ros.base import REPLACED_BY

    robots = {name: load_robot(name) for name in map(graph.robot_of, members) if name}
    from_file = by_node(read_yaml(config), config) if config else {}
    for_every_node = from_file.pop(EVERY_NODE, {})
    everyone = graph.members(simulated=True, autostart=True, monitored=True)
    check_node_names(from_file, everyone, config)
    overrides = _overrides_by_node(graph.overrides, everyone)
    layered = {node.path: ParameterLayers(node.name, node.load().Parameters) for node in members}
    known = [name for layers in layered.values() for name in layers.names]
    for name in for_every_node:
        if name not in known:
            raise InputError(f"{config}: {unknown_name('setting', name, known)}")

    configured = {}
    for node in members:
        layers = layered[node.path]
        robot = robots.get(graph.robot_of(node))
        from_profile = by_node(robot.profile.parameters, robot.path) if robot else {}
        # A user's node need not have the parameters that are meant for the built-in one.
        fitting = layers.known_of if node.replacement else dict
        if robot:
            layers.values |= layers.known_of({"robot": str(robot.path)})
        layers.add(f"the {graph.task} graph", fitting(flatten(node.parameters)))
        layers.add(robot and robot.path, fitting(from_profile.get(node.name, {})))
        layers.add(config, layers.known_of(for_every_node))
        layers.add(config, _meant_for(node, from_file))
        options = fitting(flatten(node.options))
        layers.add_typed(options, {name: _as_typed(graph, node, name) for name in options})
        chosen = _meant_for(node, overrides)
        layers.add_typed(chosen, {name: f"{node.name}.{name}" for name in chosen})
        layers.values |= layers.known_of({"explicit": list(layers.values)})
        configured[node.path] = layers.result() | flatten(node.driver, "driver.")
        if node.replacement:
            configured[node.path][REPLACED_BY] = node.replacement
    return configured


def check_node_names(names: Iterable[str], nodes: Iterable[NodeSpec], source: object) -> None:
    """Refuse a name that is neither the name nor the path of one of the nodes."""
    valid = [name for node in nodes for name in (node.name, node.path)]
    for name in names:
        if name not in valid:
            raise InputError(f"{source}: {unknown_name('node', name, valid)}")


def by_node(content: Mapping[str, Any], source: object) -> dict[str, dict[str, Any]]:
    """Read ROS's parameter file layout, in which `ros__parameters` may be left out."""
    nodes = {}
    for name, section in content.items():
        values = section.get(ROS_KEY, section) if isinstance(section, Mapping) else section
        if not isinstance(values, Mapping | None):
            raise InputError(f"{source}: {name}: expected a node's name, with parameters under it")
        flat = flatten(values or {})
        flat.pop("use_sim_time", None)
        nodes[str(name).removeprefix("/**/").strip("/")] = flat
    return nodes


def _overrides_by_node(
    overrides: Mapping[str, Any], nodes: list[NodeSpec]
) -> dict[str, dict[str, Any]]:
    by_name: dict[str, dict[str, Any]] = {}
    for dotted, value in flatten(overrides).items():
        node, _, key = dotted.lstrip("/").partition(".")
        if not key:
            raise InputError(f"{dotted}: expected NODE.KEY, such as safety_guard.speed_scale")
        check_node_names([node], nodes, dotted)
        by_name.setdefault(node, {})[key] = value
    return by_name


def _meant_for(node: NodeSpec, sections: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    return sections.get(node.name, {}) | sections.get(node.path, {})


def _as_typed(graph: Graph, node: NodeSpec, parameter: str) -> str:
    option = node.option_names.get(parameter, parameter.rpartition(".")[2])
    return graph.option_format.format(name=option, flag=option.replace("_", "-"))
