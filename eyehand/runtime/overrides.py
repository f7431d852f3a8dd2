"""A graph changed by what every task takes: a seed, a simulator, conditions, a user's modules."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Any

import yaml

from eyehand.runtime.graph import Graph, NodeSpec, check_node_names
from eyehand.runtime.node_class import load_node_class
from eyehand_core.errors import InputError
from eyehand_core.paths import config_folder

BALL_MODEL_USERS = (
    "ball_tracker",
    "trajectory_predictor",
    "stroke_planner",
    "ball_display",
    "umpire",
)
# What `--use` takes for a node as it is shipped, so that a study can compare with it.
BUILT_IN = "builtin"


class Engine(StrEnum):
    """The simulators that `--sim` can name."""

    MUJOCO = "mujoco"
    GAZEBO = "gazebo"


def seeded(graph: Graph, seed: int) -> Graph:
    """Return the graph with its simulator's seed set."""
    return _with_simulator_options(graph, seed=seed)


def under(graph: Graph, conditions: str) -> Graph:
    """Return the graph under `standard`, `lab` or a file's conditions.

    Unless they are the standard ones, the robot is calibrated first.
    """
    from eyehand_sim.conditions import NAMED, STANDARD, load_conditions

    if conditions == "standard":
        return graph
    if conditions not in NAMED and Path(conditions).expanduser().exists():
        conditions = str(Path(conditions).expanduser().absolute())
    calibrating = graph.calibrating or load_conditions(conditions) != STANDARD
    return _with_simulator_options(replace(graph, calibrating=calibrating), conditions=conditions)


def on_engine(graph: Graph, engine: str) -> Graph:
    """Return the graph as it runs in this simulator. Gazebo's table has a ball model of its own."""
    if engine == Engine.GAZEBO:
        graph = with_ball_model(graph, "ball")
    return _with_simulator_options(graph, sim=str(engine))


def with_ball_model(graph: Graph, name: str) -> Graph:
    """Return the graph with a ball model of `config/gazebo`, if its ball flies over a table."""
    if not any(node.name == "trajectory_predictor" for node in graph.nodes):
        return graph
    model = {"model": str(config_folder() / "gazebo" / f"{name}.yaml")}
    nodes = [
        replace(node, parameters={**node.parameters, **model})
        if node.name in BALL_MODEL_USERS
        else node
        for node in graph.nodes
    ]
    return replace(graph, nodes=tuple(nodes))


def using(graph: Graph, modules: Mapping[str, str], option: str = "--use") -> Graph:
    """Return the graph with a user's module for each named node. `option` starts any message.

    A module holds a whole node, or a class for the `implementation` of the built-in one.
    """
    check_node_names(modules, graph.nodes, option)
    nodes = []
    for node in graph.nodes:
        reference = str(modules.get(node.path, modules.get(node.name, BUILT_IN)))
        try:
            nodes.append(node if reference == BUILT_IN else _with_module(node, reference))
        except InputError as error:
            raise InputError(f"{option}: {error}") from None
    return replace(graph, nodes=tuple(nodes))


def assignments(texts: Iterable[str], option: str, form: str) -> dict[str, str]:
    """Split each `NAME=TEXT` that was given to `option`. `form` shows the user how to write one."""
    assigned = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise InputError(f"{option} {text}: expected {form}")
        if name in assigned:
            raise InputError(f"{option}: {name} is given twice")
        assigned[name] = value
    return assigned


def typed_value(name: str, text: str) -> Any:
    """Return a parameter's text, or a list of texts for `[A, B]`.

    The parameter's own type converts them, so that `off` and `1e-3` mean what they seem to.
    """
    if not text.startswith("["):
        return text
    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{name} is {text[:60]}: expected a list such as [0.8, 0]") from None


def _with_module(node: NodeSpec, reference: str) -> NodeSpec:
    from eyehand_core.ros.base import IMPLEMENTATION

    if reference.partition(":")[0].endswith(".py"):
        reference = str(Path(reference).expanduser().absolute())
    if load_node_class(reference):
        return replace(node, replacement=reference)
    if not hasattr(node.load().Parameters, IMPLEMENTATION):
        raise InputError(
            f"{node.name} can only be replaced whole, "
            f"and {reference} holds no subclass of eyehand_core.ros.base.Node"
        )
    return replace(node, options={**node.options, IMPLEMENTATION: reference})


def _with_simulator_options(graph: Graph, **given: Any) -> Graph:
    assert graph.simulator is not None
    options = {**graph.simulator.options, **given}
    return replace(graph, simulator=replace(graph.simulator, options=options))
