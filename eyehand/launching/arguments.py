"""Launch arguments: those that every task has, and those of the function that builds its graph."""

import inspect
import re
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from eyehand.runtime.graph import Graph
from eyehand.runtime.groups import ClockName, Layout
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.settings import Count


@dataclass(frozen=True)
class Options:
    """The arguments that every launch file takes, but for the robot, which belongs to the graph."""

    sim: Literal["mujoco", "gazebo", "harmonic", "none"] | None = None
    world: Path | None = None
    driver: str | None = None
    calibration: Path | None = None
    config: Path | None = None
    record: Path | None = None
    rviz: bool = False
    autostart: bool | None = None
    seed: Count | None = None
    isolate: bool = True
    use_sim_time: bool = False
    nodes: tuple[str, ...] | None = None
    without: tuple[str, ...] | None = None
    use: tuple[str, ...] | None = None
    conditions: str | None = None
    clock: ClockName | None = None
    processes: Layout | None = None
    priority: Count | None = None
    cpus: tuple[Count, ...] | None = None


OPTION_HELP = {
    "sim": "mujoco, the default; gazebo; harmonic, through ros_gz; or none for drivers or a bag.",
    "world": "With sim:=harmonic, a folder from `eyehand world` in place of the shipped one.",
    "driver": "Driver profiles, shipped or your own, with commas. A simulator imitates them.",
    "calibration": "The folder of the rig's saved calibrations. A simulation fills an empty one.",
    "conditions": "The simulated errors and delays: standard, the default; lab; or a YAML file.",
    "clock": "lockstep, the default: a simulator waits for the nodes. free: it waits for nobody.",
    "processes": "grouped, the default: nodes share a few processes. each: every node has its own.",
    "priority": "The guard's real-time priority, from 3 to 49. Control and vision run just below.",
    "cpus": "The processors for the guard, control and vision, with commas.",
    "config": "A YAML file of parameters.",
    "record": "Write a rosbag2 bag here.",
    "rviz": "Start RViz.",
    "autostart": "Arm the guard and start the task. The default only with a simulator.",
    "seed": "The simulator's seed.",
    "isolate": "Keep a simulation on loopback, in a domain of its own.",
    "use_sim_time": "With sim:=none, follow /clock, as from `ros2 bag play --clock`.",
    "nodes": "Start only these nodes, with commas, for a graph over several hosts.",
    "without": "Start all nodes but these.",
    "use": "NODE=MODULE, with commas: your own node, predictor or planner in place of ours.",
}
ROBOT_HELP = "A shipped robot, or a profile's path."


class Arguments:
    """The arguments of one launch file. `task_help` names parameters of `build` to offer."""

    def __init__(self, build: Callable[..., Graph], task_help: Mapping[str, str]) -> None:
        self._build = build
        self._parameters = inspect.signature(build).parameters
        self._task_help = {"robot": ROBOT_HELP} if "robot" in self._parameters else {}
        self._task_help |= task_help
        self.help = OPTION_HELP | self._task_help

    def default(self, name: str) -> str:
        """Return an argument's default as a user would type it, or nothing."""
        if name not in self._task_help:
            value = getattr(Options, name)
        else:
            value = self._parameters[name].default
        if isinstance(value, bool):
            return str(value).lower()
        return "" if value is None else str(value)

    def parse(self, typed: Mapping[str, str]) -> tuple[Graph, Options]:
        """Check what the user typed, and build the graph."""
        kinds = typing.get_type_hints(Options, include_extras=True)
        kinds |= typing.get_type_hints(self._build, include_extras=True)
        for name in typed:
            if name not in self.help:
                raise InputError(unknown_name("launch argument", name, self.help))
        values = {
            name: _convert(name, text, kinds[name])
            for name, text in typed.items()
            if text != self.default(name)
        }
        task = {name: values.pop(name) for name in self._task_help if name in values}
        return self._build(**task), Options(**values)


def _convert(name: str, text: str, kind: Any) -> Any:
    if type(None) in typing.get_args(kind):
        kind = typing.get_args(kind)[0]
    if kind is Path:
        # No shell expands the tilde in `record:=~/bag`.
        return Path(text).expanduser().absolute()
    value: Any = text
    if typing.get_origin(kind) is Literal:
        choices = {str(choice).lower(): choice for choice in typing.get_args(kind)}
        if text.lower() not in choices:
            raise InputError(f"{name}:={text}: expected one of {', '.join(choices)}")
        value = choices[text.lower()]
    elif typing.get_origin(kind) is tuple:
        value = re.findall(r"[^\s,()\[\]]+", text)
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).partition(", got `str`")[0].replace("`", "")
        raise InputError(f"{name}:={text}: {cause[0].lower()}{cause[1:]}") from None
