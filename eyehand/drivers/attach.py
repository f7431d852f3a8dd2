"""A graph connected to real drivers, or to a simulator that imitates them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from eyehand.drivers.profile import NAMED, DriverProfile, driver_paths, load_driver, merged
from eyehand.runtime.graph import Graph, NodeSpec, node_names
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.robot import Robot, load_robot
from eyehand_core.settings import flatten, parse_flat

GRIPPER_ADAPTER = NodeSpec("eyehand_core.nodes.gripper_adapter")


def attach(graph: Graph, names: str, *, imitated: bool = False) -> Graph:
    """Return the graph with the topics, joints and parameters of the named driver profiles.

    If `imitated`, the simulator takes on the drivers' names and habits too.
    """
    driver = load_driver(names)
    if strays := [node for node in driver.parameters if node not in node_names()]:
        raise InputError(f"{names}: parameters: {unknown_name('node', strays[0], node_names())}")
    nodes = list(graph.nodes)
    if graph.robot:
        _check_robot(driver, names, load_robot(graph.robot), robot_namespaces(graph))
    if GRIPPER_ADAPTER.name in driver.parameters:
        if not graph.robot:
            raise InputError(f"{names}: the {graph.task} graph has no gripper to drive")
        nodes += [replace(GRIPPER_ADAPTER, namespace=space) for space in robot_namespaces(graph)]
    simulator = graph.simulator
    if imitated and simulator:
        if driver.simulation is None or robot_namespaces(graph) not in ([], [""]):
            raise InputError(f"driver:={names} needs sim:=none: the simulator cannot imitate it")
        simulator = _attached(simulator, driver, names, {"imitate": _habits(driver)})
    nodes = [_attached(node, driver, names, driver.parameters.get(node.name, {})) for node in nodes]
    return replace(graph, nodes=tuple(nodes), simulator=simulator)


def robot_namespaces(graph: Graph) -> list[str]:
    """Return the namespace of each robot in a graph."""
    return [node.namespace for node in graph.nodes if node.name == "safety_guard"]


def _attached(
    node: NodeSpec, driver: DriverProfile, names: str, given: Mapping[str, Any]
) -> NodeSpec:
    if given:
        parse_flat(node.load().Parameters, flatten(given), f"{names}: {node.name}")
    onward = {ours: driver.topics.get(name, name) for ours, name in node.remappings.items()}
    # ROS takes the first rule that matches, and a full name is the more particular.
    topics = dict(sorted(driver.topics.items(), key=lambda rule: not rule[0].startswith("/")))
    profiles = ",".join(map(str, driver_paths(names)))
    return replace(
        node,
        parameters=merged(node.parameters, given),
        remappings=topics | onward,
        driver={"profiles": profiles} | {kind: getattr(driver, kind) for kind in NAMED},
    )


def _habits(driver: DriverProfile) -> dict[str, Any]:
    habits: dict[str, Any] = {}
    if rate := driver.rates.get("joint_states"):
        habits["rate"] = round(rate)
    if (given := driver.parameters.get(GRIPPER_ADAPTER.name)) is not None:
        adapter = parse_flat(GRIPPER_ADAPTER.load().Parameters, given, GRIPPER_ADAPTER.name)
        habits |= {"gripper_action": adapter.action, "gripper_type": adapter.type}
    return habits | (driver.simulation or {})


def _check_robot(driver: DriverProfile, names: str, robot: Robot, namespaces: list[str]) -> None:
    """Refuse a mapping that is meant for another robot, or that gives two things one name."""
    if strays := [joint for joint in driver.joints if joint not in robot.joints]:
        problem = unknown_name("joint", strays[0], robot.joints)
        raise InputError(f"{names}: joints: for the robot {robot.name}, {problem}")
    commands = [
        f"{name}/{'joint_trajectory' if controller.type == 'trajectory' else 'commands'}"
        for name, controller in robot.controllers.items()
    ]
    topics = [driver.topic(t, space) for space in namespaces for t in ("joint_states", *commands)]
    for kind, theirs in (("joint", list(map(driver.joint, robot.joints))), ("topic", topics)):
        if twice := [name for name in theirs if theirs.count(name) > 1]:
            raise InputError(f"{names}: two of our {kind}s would both be {twice[0]!r}")
