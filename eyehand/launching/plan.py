"""Which processes a launch starts, and with what. Nothing starts unless all of it is valid."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from eyehand.bags.run import describe_run
from eyehand.bags.writer import check_destination
from eyehand.drivers.attach import attach
from eyehand.drivers.calibration_folder import with_calibration_folder
from eyehand.launching.arguments import Options
from eyehand.launching.harmonic import Harmonic
from eyehand.runtime.graph import ROS_KEY, Graph, NodeSpec, check_node_names, configure
from eyehand.runtime.groups import Group, Member, ProcessTiming, Role, arrange
from eyehand.runtime.overrides import assignments, on_engine, seeded, under, using
from eyehand_core.dds import NO_FRAMES
from eyehand_core.errors import InputError
from eyehand_core.ros.base import NO_ITEMS
from eyehand_core.settings import flatten

BALL_DISPLAY = "stereo_vision.nodes.ball_display"
ROBOT_DISPLAY = "eyehand.nodes.robot_display"
RECORDER = "eyehand.nodes.recorder"


@dataclass(frozen=True)
class Process:
    """One node's executable. `parameters` holds only what differs from the node's defaults."""

    name: str
    namespace: str
    parameters: Mapping[str, Any]
    remappings: Mapping[str, str]
    arguments: tuple[str, ...] = ()
    """What the executable is given before `--ros-args`."""
    environment: Mapping[str, str] = field(default_factory=dict)

    def write_parameters(self, folder: Path) -> Path:
        """Write a ROS parameter file, as JSON: ROS would read YAML's bare `n` as a boolean."""
        path = folder / f"{self.namespace.replace('/', '.')}.{self.name}.yaml".lstrip(".")
        values = {
            name: NO_ITEMS if value == [] else value for name, value in self.parameters.items()
        }
        content = {"/**": {ROS_KEY: values}}
        path.write_text(json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8")
        return path


@dataclass(frozen=True)
class Plan:
    """What to start."""

    task: str
    simulated: bool
    processes: list[Process]
    harmonic: Harmonic | None = None
    """The Gazebo that stands in for the simulator's node."""
    groups: list[Group] = field(default_factory=list)
    """The processes that run some of those nodes. The other nodes' executables run as they are."""

    @property
    def ungrouped(self) -> list[Process]:
        """The nodes that are in no group."""
        grouped = {(each.namespace, each.name) for group in self.groups for each in group.members}
        return [each for each in self.processes if (each.namespace, each.name) not in grouped]


def make_plan(graph: Graph, options: Options) -> Plan:
    """Check the options, the robot and all parameters, and return the processes."""
    graph = dataclasses.replace(graph, option_format="{name}:=")
    graph = using(graph, assignments(options.use or (), "use:=", "NODE=MODULE"), "use:=")
    harmonic = _harmonic(graph, options)
    simulated = options.sim != "none" and graph.simulator is not None and not harmonic
    if options.sim in ("mujoco", "gazebo") and not simulated:
        raise InputError(f"sim:={options.sim}: the {graph.task} graph has no simulator")
    if harmonic:
        graph = harmonic.adapted(graph)
        autostart = options.autostart is not False
        options = dataclasses.replace(options, use_sim_time=True, autostart=autostart)
    elif options.sim and simulated:
        graph = on_engine(graph, options.sim)
    if options.conditions not in (None, "standard") and not simulated:
        raise InputError("conditions:= needs sim:=mujoco or sim:=gazebo")
    graph = under(graph, options.conditions or "standard")
    graph = connected(graph, options, simulated=simulated)
    if options.seed is not None and simulated:
        graph = seeded(graph, options.seed)
    if options.record:
        check_destination(options.record)
        # As a node of the graph, the recorder is waited for before the guard is armed.
        graph = dataclasses.replace(graph, nodes=(*graph.nodes, NodeSpec(RECORDER)))
    autostart = simulated if options.autostart is None else options.autostart
    members = graph.members(simulated=simulated, autostart=autostart, monitored=True)
    parameters = configure(graph, members, options.config)
    if options.record:
        recorded = {path: values for path, values in parameters.items() if path != "recorder"}
        run = msgspec.json.encode(describe_run(graph, recorded, simulated=simulated)).decode()
        parameters["recorder"] = {"bag": str(options.record), "run": run}
    clock = {"use_sim_time": simulated or options.use_sim_time}
    chosen = _chosen(members, options)
    processes = [
        Process(
            node.name,
            node.namespace,
            _changes(node, parameters[node.path]) | clock,
            node.remappings,
            ("--use", node.replacement) if node.replacement else (),
            {NO_FRAMES: "1"} if parameters[node.path].get("cameras.mode") == "points" else {},
        )
        for node in chosen
    ]
    guarded = any(process.name == "safety_guard" for process in processes)
    if options.driver and simulated and guarded and not options.isolate:
        raise InputError("isolate:=false would let a simulation command the real driver's topics")
    timing = _timing(options, simulated=simulated)
    simulated = simulated or bool(harmonic)
    groups = groups_of(chosen, parameters, timing, clock, simulated=simulated)
    return Plan(graph.task, simulated, processes, harmonic, groups)


def groups_of(
    nodes: Sequence[NodeSpec],
    parameters: Mapping[str, Mapping[str, Any]],
    timing: ProcessTiming,
    clock: Mapping[str, bool],
    *,
    simulated: bool,
) -> list[Group]:
    """Return the groups for these nodes, but for nodes that are best left to their executables."""
    if timing == ProcessTiming(processes="each"):
        return []
    members = [
        Member(
            node.module,
            _changes(node, parameters[node.path]) | dict(clock),
            dict(node.remappings),
            node.namespace,
            node.replacement,
        )
        for node in nodes
    ]
    with_own_loop = [Role.RECORDER] if timing.clock == "free" else [Role.RECORDER, Role.PLANT]
    groups = arrange(members, timing, simulated=simulated)
    return [group for group in groups if group.role not in with_own_loop]


def _timing(options: Options, *, simulated: bool) -> ProcessTiming:
    if options.clock == "lockstep" and not simulated:
        raise InputError("clock:=lockstep needs sim:=mujoco or sim:=gazebo; drivers never wait")
    is_free = options.clock == "free" and (simulated or options.use_sim_time)
    timing = ProcessTiming(
        clock="free" if is_free else "lockstep",
        processes=options.processes or "grouped",
        priority=options.priority or 0,
        cpus=options.cpus or (),
    )
    timing.check("{name}:=")
    return timing


def _harmonic(graph: Graph, options: Options) -> Harmonic | None:
    if options.sim != "harmonic":
        if options.world:
            raise InputError("world:= needs sim:=harmonic")
        return None
    if options.driver or options.calibration or options.seed is not None:
        raise InputError("sim:=harmonic takes no driver:=, calibration:= or seed:=")
    return Harmonic.of(graph, options.world)


def connected(graph: Graph, options: Options, *, simulated: bool) -> Graph:
    """Return the graph with the lab's calibrations and drivers, and with what RViz needs."""
    if options.calibration:
        graph = with_calibration_folder(graph, options.calibration, simulated=simulated)
    if options.rviz:
        graph = dataclasses.replace(graph, nodes=(*graph.nodes, *displays(graph)))
    if options.driver:
        graph = attach(graph, options.driver, imitated=simulated)
    return graph


def displays(graph: Graph) -> list[NodeSpec]:
    """Return the nodes that draw a graph's first robot, table and ball for RViz."""
    namespace = graph.nodes[0].namespace
    own = {node.name: node for node in graph.nodes if node.namespace == namespace}
    added = [NodeSpec(ROBOT_DISPLAY, namespace=namespace)] if graph.robot else []
    if "trajectory_predictor" in own and "ball_display" not in own:
        added.append(NodeSpec(BALL_DISPLAY, namespace=namespace))
    return added


def _chosen(members: list[NodeSpec], options: Options) -> list[NodeSpec]:
    check_node_names(options.nodes or (), members, "nodes:=")
    check_node_names(options.without or (), members, "without:=")
    chosen = [node for node in members if not node.is_among(options.without or ())]
    if options.nodes:
        chosen = [node for node in chosen if node.is_among(options.nodes)]
    if not chosen:
        raise InputError("nodes:= and without:= leave no node to start")
    return chosen


def _changes(node: NodeSpec, parameters: Mapping[str, Any]) -> dict[str, Any]:
    defaults = flatten(node.load().Parameters())
    return {name: value for name, value in parameters.items() if value != defaults.get(name)}
