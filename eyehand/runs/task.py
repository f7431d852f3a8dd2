"""A task as `eyehand run` offers it: a graph, and how to judge a run of it."""

import importlib
import os
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from eyehand.runtime.graph import Graph
from eyehand.runtime.groups import LOCK_STEP, ClockName, Layout, ProcessTiming
from eyehand.runtime.overrides import Engine, on_engine, seeded, under, using
from eyehand_core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation

TASKS = ("table-tennis", "rally", "game", "balance", "walk", "juggle", "hanoi")
# The tasks whose robots are in the namespaces `near` and `far`.
TWO_ENDED_TASKS = ("rally", "game")


class RunVerdict(NamedTuple):
    """Whether a run did what was asked, and why it ended."""

    success: bool
    reason: str | None


def ran_to_the_end(simulation: "Simulation", _result: Mapping[str, Any]) -> RunVerdict:
    """Judge a run by whether the referee saw all that it wanted to."""
    if simulation.simulator.finished:
        return RunVerdict(True, "completed")
    return RunVerdict(False, "stopped before the end")


@dataclass(frozen=True)
class Task:
    """What a module of `eyehand.commands.run` builds from its options."""

    graph: Graph
    summarise: Callable[["Simulation"], Mapping[str, Any]] = lambda _: {}
    """Adds to the referee's figures what only the nodes know, such as a reason code."""
    judge: Callable[["Simulation", Mapping[str, Any]], RunVerdict] = ran_to_the_end
    """Judges a run with no fall, broken limit or interruption, given its figures."""


@dataclass(frozen=True, kw_only=True)
class RunSetup:
    """What every task takes beside its own options."""

    seed: int = 0
    sim: Engine = Engine.MUJOCO
    config: Path | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    """By `NODE.KEY`, as `--set` gives them."""
    use: dict[str, str] = field(default_factory=dict)
    """A user's module for each named node."""
    driver: str | None = None
    """Driver profiles for the simulator to imitate, with commas."""
    conditions: str = "standard"
    """`standard`, `lab`, or a file of conditions."""
    calibration: Path | None = None
    """A folder that keeps this seed's calibrations from one run to the next."""
    clock: ClockName = "lockstep"
    """With `free`, the nodes run in processes of their own, and the simulator waits for none."""
    processes: Layout = "grouped"
    priority: int = 0
    cpus: tuple[int, ...] = ()

    def timing(self, option_format: str) -> ProcessTiming:
        """Return how the graph is to be scheduled, if this machine permits it."""
        timing = ProcessTiming(self.clock, self.processes, self.priority, self.cpus)
        if self.clock != "free" and timing != LOCK_STEP:
            clock = option_format.format(name="clock", flag="clock")
            raise InputError(f"processes, priority and cpus need a free clock; set {clock} to free")
        timing.check(option_format)
        return timing

    def applied_to(self, graph: Graph) -> Graph:
        """Return the graph that is to run."""
        if self.driver:
            from eyehand.drivers.attach import attach

            graph = attach(graph, self.driver, imitated=True)
        graph = under(on_engine(seeded(graph, self.seed), self.sim), self.conditions)
        graph = using(graph, self.use, graph.option_format.format(name="use", flag="use"))
        if self.calibration:
            from eyehand.drivers.calibration_folder import with_calibration_folder

            graph = with_calibration_folder(graph, self.calibration, simulated=True)
        return replace(graph, overrides={**graph.overrides, **self.parameters})


def task_builder(name: str) -> Callable[..., Task]:
    """Return the function that builds a task from a seed and, by keyword, its options."""
    if name.replace("_", "-") not in TASKS:
        raise InputError(unknown_name("task", name, TASKS))
    return importlib.import_module(f"eyehand.commands.run.{name.replace('-', '_')}").task


def prepare(
    name: str, options: Mapping[str, Any], option_format: str = "{name}"
) -> tuple[Task, RunSetup]:
    """Check a task's options and those of `RunSetup`, given as Python or JSON values."""
    build = task_builder(name)
    shared = typing.get_type_hints(RunSetup)
    own = typing.get_type_hints(build)
    own = {option: own[option] for option in build.__kwdefaults__ or {}}
    kinds = own | shared
    values = {}
    for option, value in options.items():
        if option not in kinds:
            raise InputError(unknown_name(f"option of {name}", option, kinds))
        values[option] = _converted(option, value, kinds[option])
    setup = RunSetup(**{option: values.pop(option) for option in shared if option in values})
    task = build(setup.seed, **values)
    return replace(task, graph=replace(task.graph, option_format=option_format)), setup


def plain(value: Any) -> Any:
    """Return a value as JSON can hold it: paths as text, and NumPy's types as Python's."""

    def convert(foreign: Any) -> Any:
        if isinstance(foreign, os.PathLike):
            return os.fspath(foreign)
        if hasattr(foreign, "tolist"):
            return foreign.tolist()
        raise InputError(f"{foreign!r:.60} is not a number, text, path or list")

    return msgspec.to_builtins(value, enc_hook=convert)


def _converted(option: str, value: Any, kind: Any) -> Any:
    try:
        return msgspec.convert(plain(value), kind, dec_hook=lambda wanted, text: wanted(text))
    except msgspec.ValidationError as error:
        cause = str(error).replace("`", "")
        raise InputError(f"{option} is {value!r:.60}: {cause[0].lower()}{cause[1:]}") from None
