"""A graph as a `launch` description: processes that are started and stopped together."""

import atexit
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, ExecuteProcess, LogInfo, OpaqueFunction
from launch.events import Shutdown
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from rclpy.utilities import get_rmw_implementation_identifier

from eyehand.drivers.rviz import rviz_remappings
from eyehand.launching.arguments import Arguments, Options
from eyehand.launching.harmonic import SPAWNER, Harmonic
from eyehand.launching.launch_private import running_signal_manager
from eyehand.launching.plan import Plan, Process, make_plan
from eyehand.runs.task import TWO_ENDED_TASKS
from eyehand.runtime.domain import PrivateDomain
from eyehand.runtime.graph import Graph
from eyehand.runtime.groups import Group, Role
from eyehand_core.dds import control_environment
from eyehand_core.errors import InputError
from eyehand_core.paths import config_folder
from eyehand_core.signals import stop_signals
from eyehand_core.starting import begin_start_up

# Exit statuses.
FAILURE = 1
BAD_INPUT = 2
# The kernel stops the nodes even if the launch process is killed outright.
STOP_WITH_PARENT = "setpriv --pdeathsig TERM"
# Launch's own five seconds would kill a recorder that is closing its bag on a busy machine.
SECONDS_TO_STOP = "30"
READ_BY_LAUNCH = (
    "emulate_tty",
    "launch-prefix",
    "launch-prefix-filter",
    "sigkill_timeout",
    "sigterm_timeout",
)

_inherited: list[Arguments] = []
"""Filled only in the process that plans."""


def describe(build: Callable[..., Graph], **task_help: str) -> LaunchDescription:
    """Return the launch description of the graph that `build` returns.

    Each keyword offers the parameter of `build` of that name as a launch argument, with its help
    text. Types and defaults are those of `build`'s signature, and `robot` is always offered.
    """
    arguments = Arguments(build, task_help)
    declarations = [
        DeclareLaunchArgument(name, default_value=arguments.default(name), description=text)
        for name, text in arguments.help.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=_start, args=[arguments])])


def _start(context: LaunchContext, arguments: Arguments) -> list[Any]:
    _stop_nodes_on_signals(context)
    try:
        plan, options = _plan_apart(arguments, _typed(context, arguments))
        if options.rviz and not shutil.which("rviz2"):
            raise InputError("rviz:=true: rviz2 is not installed")
        if plan.harmonic:
            plan.harmonic.check_installed()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        # Nothing has started, and launch would turn any exception into status 1.
        os._exit(BAD_INPUT)

    actions = []
    environment: dict[str, str] = {}
    if plan.simulated and options.isolate:
        domain = PrivateDomain()
        atexit.register(domain.close)
        environment = domain.environment
        actions.append(LogInfo(msg=f"To attach RViz or ros2 topic: {domain.hint}"))
        if plan.harmonic:
            private = {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"eyehand-{domain.id}"}
            environment |= private
            hint = " ".join(f"{name}={value}" for name, value in private.items())
            actions.append(LogInfo(msg=f"To attach gz sim -g or gz topic: export {hint}"))
    supervisor = Supervisor(plan, environment, context.launch_configurations.get("launch-prefix"))
    actions += [supervisor.node(process) for process in plan.ungrouped]
    actions += [supervisor.group(group) for group in plan.groups]
    if plan.harmonic:
        actions += supervisor.harmonic(plan.harmonic)
    if options.rviz:
        actions.append(_rviz(plan, environment))
    return actions


def _plan_apart(arguments: Arguments, typed: dict[str, str]) -> tuple[Plan, Options]:
    """Plan in a process that then ends: it imports every node, and a launch would hold them all."""
    # An initializer's arguments are inherited, not pickled, which a user's function may resist.
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, fork, _inherited.append, (arguments,)) as planner:
        return planner.submit(_plan, typed).result()


def _plan(typed: dict[str, str]) -> tuple[Plan, Options]:
    begin_start_up()
    graph, options = _inherited.pop().parse(typed)
    return make_plan(graph, options), options


def _typed(context: LaunchContext, arguments: Arguments) -> dict[str, str]:
    """Return our arguments, and any misspelt one, unless they may belong to an including file."""
    names = list(arguments.help)
    own_file = Path(context.locals.current_launch_file_path).name
    if any(Path(word).name == own_file for word in sys.argv):
        given = [word.partition(":=")[0] for word in context.argv]
        names += [name for name in given if name not in READ_BY_LAUNCH]
    return {name: context.launch_configurations[name] for name in names}


def _stop_nodes_on_signals(context: LaunchContext) -> None:
    """Pass each signal on to the nodes, and wait for them.

    Left to itself, launch dies of SIGTERM and orphans the nodes, and assumes that a terminal has
    sent SIGINT to all of them. It has no public way to change either.
    """

    def shut_down(number: int) -> None:
        if not context.is_shutdown:
            context.emit_event_sync(Shutdown(reason=signal.Signals(number).name))

    manager = running_signal_manager()
    for number in stop_signals():
        # Python tells the manager only of signals that have a handler.
        signal.signal(number, lambda *_: None)
        manager.handle(number, shut_down)


class Supervisor:
    """Makes the nodes' actions, and decides what the end of one means for the others."""

    def __init__(self, plan: Plan, environment: dict[str, str], prefix: str | None) -> None:
        self._plan = plan
        self._environment = environment
        self._prefix = prefix
        self._folder = Path(tempfile.mkdtemp(prefix="eyehand-"))
        self._status = 0
        atexit.register(self._finish)

    def node(self, process: Process) -> Node:
        """Return the action that starts a process."""
        return self._executable(
            process.name,
            dict(process.environment),
            executable=process.name,
            arguments=list(process.arguments),
            namespace=process.namespace or None,
            parameters=[process.write_parameters(self._folder)],
            remappings=list(process.remappings.items()),
        )

    def group(self, group: Group) -> Node:
        """Return the action that starts a group's process."""
        first = group.members[0]
        transports = {}
        if group.role in (Role.GUARD, Role.CONTROL) and not self._plan.simulated:
            transports = control_environment(get_rmw_implementation_identifier())
        return self._executable(
            group.name,
            transports,
            executable=first.name,
            arguments=["--group", str(group.write(self._folder))],
            namespace=first.namespace or None,
        )

    def _executable(self, name: str, transports: dict[str, str], **arguments: Any) -> Node:
        return Node(
            package="eyehand",
            exec_name=name,
            additional_env=self._environment | transports,
            prefix=None if self._prefix else STOP_WITH_PARENT,
            sigterm_timeout=LaunchConfiguration("sigterm_timeout", default=SECONDS_TO_STOP),
            output="screen",
            on_exit=lambda event, context: self._on_exit(name, event.returncode, context),
            **arguments,
        )

    def harmonic(self, world: Harmonic) -> list[Any]:
        """Return the actions that start Gazebo Harmonic, its bridge and its controllers."""

        def shared(name: str) -> dict[str, Any]:
            return {
                "prefix": STOP_WITH_PARENT,
                "output": "screen",
                "on_exit": lambda event, context: self._on_peer_exit(
                    name, event.returncode, context
                ),
            }

        environment = self._environment | world.environment()
        gazebo = ExecuteProcess(
            cmd=world.command, cwd=str(world.folder), additional_env=environment, **shared("Gazebo")
        )
        return [gazebo] + [
            Node(
                package=program.package,
                executable=program.executable,
                arguments=list(program.arguments),
                parameters=[
                    {
                        name: ParameterValue(text, value_type=str)
                        for name, text in program.parameters.items()
                    }
                    | {"use_sim_time": True}
                ],
                remappings=list(program.remappings.items()),
                additional_env=self._environment | dict(program.environment),
                **shared(program.executable),
            )
            for program in world.programs()
        ]

    def _on_peer_exit(self, name: str, status: int, context: LaunchContext) -> list[Any]:
        """End the launch with any of Harmonic's processes, but for a spawner that is done."""
        if context.is_shutdown or (name == SPAWNER and not status):
            return []
        self._status = self._status or FAILURE
        return [EmitEvent(event=Shutdown(reason=f"{name} has ended"))]

    def _on_exit(self, name: str, status: int, context: LaunchContext) -> list[Any]:
        # A signal that reaches a node before its Python has started is no failure.
        stopped_early = context.is_shutdown and -status in stop_signals()
        if status and not stopped_early:
            self._status = self._status or (BAD_INPUT if status == BAD_INPUT else FAILURE)
        # A real robot must not lose its balance controller because another node has failed. Nor
        # does a simulation end when a node is killed to see what follows.
        killed = status < 0 and not name.endswith("_simulator")
        essential = status == BAD_INPUT or (self._plan.simulated and not killed)
        if essential and not context.is_shutdown:
            return [EmitEvent(event=Shutdown(reason=f"{name} has ended"))]
        return []

    def _finish(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        if self._status:
            # `ros2 launch` exits with 0 whatever became of its nodes.
            sys.stdout.flush()
            os._exit(self._status)


def _rviz(plan: Plan, environment: dict[str, str]) -> Node:
    task = "rally" if plan.task in TWO_ENDED_TASKS else plan.task
    layout = config_folder() / "rviz" / f"{task.replace('-', '_')}.rviz"
    shown = next((p for p in plan.processes if p.name == "robot_display"), plan.processes[0])
    return Node(
        package="rviz2",
        executable="rviz2",
        exec_name="rviz2",
        arguments=["-d", str(layout)] if layout.exists() else ["-f", "world"],
        parameters=[{"use_sim_time": shown.parameters["use_sim_time"]}],
        namespace=shown.namespace or None,
        remappings=rviz_remappings(shown.remappings),
        additional_env=environment,
        prefix=STOP_WITH_PARENT,
    )
