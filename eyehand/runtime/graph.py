"""A node graph as data, and the parameters that each of its nodes ends up with."""

import dataclasses
import importlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.robot import load_robot
from eyehand_core.settings import flatten, parse_flat, read_yaml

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
    """What the user gave on the command line, which overrides everything."""
    namespace: str = ""
    remappings: Mapping[str, str] = field(default_factory=dict)
    driver: Mapping[str, Any] = field(default_factory=dict)
    """The drivers' names for topics and joints; every node takes them as `driver.*`."""

    @property
    def name(self) -> str:
        """The node's and its executable's name."""
        return self.module.rpartition(".")[2]

    @property
    def path(self) -> str:
        """The node's name with its namespace, without a leading slash."""
        return f"{self.namespace}/{self.name}".strip("/")

    def load(self) -> Any:
        """Import the node's class."""
        class_name = self.name.title().replace("_", "")
        return getattr(importlib.import_module(self.module), class_name)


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

    def _names(self, namespace: str) -> list[str]:
        return [node.name for node in self.nodes if node.namespace == namespace]

    def _starter(self, namespace: str) -> NodeSpec:
        goals = [dataclasses.asdict(goal) for goal in self.goals if goal.namespace == namespace]
        parameters = {"nodes": self._names(namespace), "goals": json.dumps(goals)}
        return NodeSpec("eyehand.nodes.autostart", parameters, namespace=namespace)


def node_names(*, simulators: bool = False) -> list[str]:
    """Return the name of every node that can run on a robot, without importing any."""
    packages = (*NODE_PACKAGES, "eyehand_sim") if simulators else NODE_PACKAGES
    root = Path(__file__).parents[2]
    return sorted(path.stem for name in packages for path in root.glob(f"{name}/nodes/[!_]*.py"))


def given(**options: Any) -> dict[str, Any]:
    """Return the options that are not None, which leaves the others to the user's file."""
    return {name: value for name, value in options.items() if value is not None}


def configure(
    graph: Graph, members: list[NodeSpec], config: Path | None
) -> dict[str, dict[str, Any]]:
    """Return every parameter of every member by its path, checked, in ROS's dotted form.

    A user's file may also name nodes of the graph that are not started this time.
    """
    profile = load_robot(graph.robot) if graph.robot else None
    suited = by_node(profile.profile.parameters, profile.path) if profile else {}
    chosen = by_node(read_yaml(config), config) if config else {}
    everyone = graph.members(simulated=True, autostart=True, monitored=True)
    valid = [name for node in everyone for name in (node.name, node.path)]
    if strays := [name for name in chosen if name not in valid and name != EVERY_NODE]:
        raise InputError(f"{config}: {unknown_name('node', strays[0], valid)}")
    kinds = {node.path: node.load().Parameters for node in members}
    names = {path: flatten(kind()) for path, kind in kinds.items()}
    shared = chosen.get(EVERY_NODE, {})
    all_names = [name for own in names.values() for name in own]
    if strays := [name for name in shared if name not in all_names]:
        raise InputError(f"{config}: {unknown_name('setting', strays[0], all_names)}")
    configured = {}
    for node in members:
        kind, own = kinds[node.path], names[node.path]
        values = {"robot": str(profile.path)} if profile and "robot" in own else {}
        for source, layer in (
            (f"the {graph.task} graph", flatten(node.parameters)),
            (profile and profile.path, suited.get(node.name, {})),
            (config, {name: value for name, value in shared.items() if name in own}),
            (config, chosen.get(node.name, {}) | chosen.get(node.path, {})),
            ("the command line", flatten(node.options)),
        ):
            values |= layer
            settings = parse_flat(kind, values, f"{source}: {node.name}")
        configured[node.path] = {n: v for n, v in flatten(settings).items() if v is not None}
        configured[node.path] |= flatten(node.driver, "driver.")
    return configured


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
