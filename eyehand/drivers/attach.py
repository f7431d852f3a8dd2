"""A graph connected to real drivers, or to a simulator that imitates them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from eyehand.drivers.profile import (
    NAMED,
    DriverProfile,
    driver_paths,
    load_driver,
    merged,
    shipped_joint_names,
)
from eyehand.runtime.graph import Graph, NodeSpec, node_names
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.motors.profile import has_motors
from eyehand_core.robot import Robot, load_robot
from eyehand_core.settings import flatten, parse_flat

GRIPPER_ADAPTER = NodeSpec("eyehand_core.nodes.gripper_adapter")
UNITREE_BRIDGE = NodeSpec("eyehand_core.nodes.unitree_bridge")
# At which a simulated gripper publishes states of its own, unless the profile gives a rate.
USUAL_GRIPPER_RATE_HZ = 30.0


def attach(graph: Graph, names: str, *, imitated: bool = False) -> Graph:
    """Return the graph with the topics, joints and parameters of the named driver profiles.

    If `imitated`, the simulator takes on the drivers' names and habits too.
    """
    driver = load_driver(names)
    for name in driver.parameters:
        if name not in node_names():
            raise InputError(f"{names}: parameters: {unknown_name('node', name, node_names())}")
    nodes = list(graph.nodes)
    namespaces = robot_namespaces(graph)
    if graph.robot:
        robot = load_robot(graph.robot)
        driver = replace(driver, joints=_joints_to_rename(driver, names, robot))
        _check_names_differ(driver, names, robot, namespaces)
    if GRIPPER_ADAPTER.name in driver.parameters:
        if not graph.robot:
            raise InputError(f"{names}: the {graph.task} graph has no gripper to drive")
        nodes += [replace(GRIPPER_ADAPTER, namespace=namespace) for namespace in namespaces]
    if UNITREE_BRIDGE.name in driver.parameters:
        if not (graph.robot and has_motors(robot)):
            raise InputError(f"{names}: it needs a robot with a `motors` section, such as g1_stock")
        bridge = replace(UNITREE_BRIDGE, parameters={"simulated": imitated})
        nodes += [replace(bridge, namespace=namespace) for namespace in namespaces]
    simulator = graph.simulator
    if imitated and simulator:
        if driver.simulation is None or namespaces not in ([], [""]):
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
    """Return a node with the driver's names, and with the parameters `given`."""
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
    """Return the simulator's `imitate` parameters."""
    habits: dict[str, Any] = {}
    if "joint_states" in driver.rates:
        habits["rate"] = round(driver.rates["joint_states"])
    if GRIPPER_ADAPTER.name in driver.parameters:
        given = driver.parameters[GRIPPER_ADAPTER.name]
        adapter = parse_flat(GRIPPER_ADAPTER.load().Parameters, given, GRIPPER_ADAPTER.name)
        habits["gripper_action"] = adapter.action
        habits["gripper_type"] = adapter.type
        if adapter.own_states:
            habits["gripper_rate"] = driver.rates.get("gripper/joint_states", USUAL_GRIPPER_RATE_HZ)
    if UNITREE_BRIDGE.name in driver.parameters:
        habits["motors"] = driver.parameters[UNITREE_BRIDGE.name].get("motors", [])
    return habits | (driver.simulation or {})


def _joints_to_rename(driver: DriverProfile, names: str, robot: Robot) -> dict[str, str]:
    """Return the entries of `joints` that this robot needs, and refuse any meant for another.

    A shipped entry renames a shipped robot's joint. The driver's own URDF has the new name already.
    """
    needed = {}
    for ours, theirs in driver.joints.items():
        if ours in robot.joints:
            needed[ours] = theirs
        elif theirs not in robot.joints:
            problem = unknown_name("joint", ours, robot.joints)
            raise InputError(f"{names}: joints: for the robot {robot.name}, {problem}")
        elif (ours, theirs) not in shipped_joint_names():
            raise InputError(
                f"{names}: joints: for the robot {robot.name}, unknown joint {ours!r}; it has "
                f"{theirs!r}, so turn the entry round, or drop it if the driver has that name too"
            )
    return needed


def _check_names_differ(
    driver: DriverProfile, names: str, robot: Robot, namespaces: list[str]
) -> None:
    """Refuse a profile that gives two joints, or two of the robots' own topics, one name."""
    our_topics = ["joint_states"]
    for name, controller in robot.controllers.items():
        ending = "joint_trajectory" if controller.type == "trajectory" else "commands"
        our_topics.append(f"{name}/{ending}")
    topics = [driver.topic(topic, namespace) for namespace in namespaces for topic in our_topics]
    joints = [driver.joint(joint) for joint in robot.joints]
    for kind, theirs in (("joint", joints), ("topic", topics)):
        for name in theirs:
            if theirs.count(name) > 1:
                raise InputError(f"{names}: two of our {kind}s would both be {name!r}")
