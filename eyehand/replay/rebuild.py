"""The graph to replay: the nodes that a bag names or its task has, with their parameters."""

import importlib
import importlib.util
import json
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from eyehand.bags.reader import Bag
from eyehand.bags.run import RunRecord
from eyehand.bags.setting import Setting
from eyehand.bags.tasks import infer_task
from eyehand.drivers.profile import merged
from eyehand.graphs import graph_builder
from eyehand.runs.task import TWO_ENDED_TASKS
from eyehand.runtime.graph import TASK_PACKAGES, Graph, NodeSpec, StartingGoal
from eyehand_core.errors import InputError
from eyehand_core.paths import config_folder
from eyehand_core.settings import flatten

GUARD = "safety_guard"
# These name a module to import, which a bag from someone else must not be able to choose.
_CODE_PARAMETERS = ("implementation", "replaced_by")


def graph_of(bag: Bag, setting: Setting, task: str | None = None) -> Graph:
    """Return the graph that recorded the bag or, for a foreign bag or another `task`, today's."""
    if bag.run and task in (None, bag.run.task):
        return _recorded_graph(bag.run, setting, bag)
    task = task or infer_task(setting, bag.topics)
    if not task:
        raise InputError(f"{bag.path}: its topics do not show the task; give --robot or --task")
    return _standard_graph(task, setting, bag.topics)


def _recorded_graph(run: RunRecord, setting: Setting, bag: Bag) -> Graph:
    """Return the graph of one of eyehand's own bags."""
    nodes: list[NodeSpec] = []
    goals: list[StartingGoal] = []
    simulator = None
    calibrating: dict[str, Any] = {}
    for path, values in run.parameters.items():
        namespace, _, name = path.rpartition("/")
        if not all(part.isascii() and part.isidentifier() for part in path.split("/")):
            raise InputError(f"{bag.path}: {path[:80]!r} is not a node's name")
        module = _module(name)
        if module:
            far_robot = setting.far_robot if namespace == "far" else None
            spec = NodeSpec(
                module, namespace=namespace, robot=str(far_robot.path) if far_robot else ""
            )
            nodes.append(replace(spec, parameters=_still_known(spec, values, bag)))
        elif name == "autostart":
            goals += _goals(values.get("goals", "[]"), bag)
            calibrations = _goals(values.get("calibrations", "[]"), bag)
            calibrating[f"{path}.calibrations"] = msgspec.json.encode(calibrations).decode()
            calibrating[f"{path}.measure_delay"] = values.get("measure_delay", False)
        elif name.endswith("_simulator"):
            # It is never started. A user's file may have parameters for it.
            simulator = NodeSpec(f"eyehand_sim.nodes.{name}")
    if not nodes:
        raise InputError(f"{bag.path}: it names no node that can be replayed")
    return Graph(run.task, _robot(setting), tuple(nodes), simulator, tuple(goals), calibrating)


def _standard_graph(task: str, setting: Setting, topics: Collection[str]) -> Graph:
    """Return a task's graph for the cameras that a foreign bag has, in the bag's namespace."""
    options = _graph_options(task, setting, topics)
    if task != "ball-tracking":
        if not setting.robot:
            raise InputError(f"the bag does not say which robot played {task}; give --robot")
        options["robot"] = _robot(setting)
    graph = graph_builder(task)(**options)
    home = "" if task in TWO_ENDED_TASKS else setting.namespaces[0]
    nodes = []
    for node in graph.nodes:
        of_driver = setting.driver.parameters.get(node.name, {})
        parameters = merged(merged(node.parameters, node.options), of_driver)
        namespace = node.namespace or home
        nodes.append(replace(node, parameters=parameters, options={}, namespace=namespace))
    goals = [replace(goal, namespace=goal.namespace or home) for goal in graph.goals]
    return replace(graph, nodes=tuple(nodes), goals=tuple(goals))


def _graph_options(task: str, setting: Setting, topics: Collection[str]) -> dict[str, Any]:
    """Return the arguments of a task's `graph` that the bag's topics suggest."""

    def has(topic: str) -> bool:
        return setting.topic(topic) in topics

    pairs = [pair for pair in ("hung", "head") if has(f"{pair}/left/camera_info")]
    first_pair = pairs[0] if pairs else "hung"
    images = f"{first_pair}/left/image_raw"
    camera = "images" if has(images) or has(f"{images}/compressed") else "points"
    cameras = {"camera": camera, "pairs": "both" if len(pairs) > 1 else first_pair}
    opponent = "robot" if setting.topic("joint_states", "far") in topics else "human"
    by_task: dict[str, dict[str, Any]] = {
        "table-tennis": cameras,
        "rally": cameras | {"opponent": opponent},
        "game": cameras | {"opponent": opponent},
        "ball-tracking": {"camera": camera, "pair": first_pair},
        "hanoi": {"start": ""},
    }
    return by_task.get(task, {})


def _module(name: str) -> str | None:
    """Return a node's module. No simulator is replayed, and nothing that talks to a driver."""
    if name == GUARD:
        return f"eyehand_core.nodes.{GUARD}"
    modules = [f"{package}.nodes.{name}" for package in TASK_PACKAGES]
    found = next(filter(importlib.util.find_spec, modules), None)
    return found if found and hasattr(importlib.import_module(found), "main") else None


def _still_known(node: NodeSpec, values: Mapping[str, Any], bag: Bag) -> dict[str, Any]:
    """Return the recorded parameters that today's node has, but for the robot's path and code."""
    known = flatten(node.load().Parameters())
    for name, value in values.items():
        if name in _CODE_PARAMETERS:
            if value:
                bag.complain(
                    f"{node.name} ran {str(value)[:80]!r}; no code that a bag names is loaded, "
                    "so eyehand's own is replayed unless --config sets `implementation`"
                )
        elif name not in known and not name.startswith("driver."):
            bag.complain(f"{node.name} no longer has the parameter {name[:80]!r}")
    usable = known.keys() - {"robot", *_CODE_PARAMETERS}
    return {name: _relocated(value) for name, value in values.items() if name in usable}


def _relocated(value: Any) -> Any:
    """Return a path of a file that ships with eyehand as it is on this machine."""
    if isinstance(value, str) and "/config/" in value and not os.path.lexists(value):
        shipped = config_folder() / value.rpartition("/config/")[2]
        return str(shipped) if os.path.lexists(shipped) else value
    return value


def _goals(listed: Any, bag: Bag) -> list[StartingGoal]:
    try:
        return msgspec.convert(json.loads(listed), list[StartingGoal])
    except (RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{bag.path}: autostart's goals cannot be read: {error}") from None


def _robot(setting: Setting) -> str | None:
    return str(setting.robot.path) if setting.robot else None
