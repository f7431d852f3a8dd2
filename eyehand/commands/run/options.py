"""What every `eyehand run` task shares: its options, progress, stopping and output."""

import gc
import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from eyehand.runs.result import RunResult
from eyehand.runs.task import RunSetup, Task
from eyehand.runtime.graph import Graph
from eyehand.runtime.groups import ClockName, Layout
from eyehand.runtime.overrides import Engine, assignments, typed_value
from eyehand.viewer import options as viewer
from eyehand.viewer import video_style as style
from eyehand_core.errors import InputError, RunError
from eyehand_core.settings import LARGEST_INTEGER
from eyehand_core.starting import begin_start_up

if TYPE_CHECKING:
    from eyehand.runs.simulation import TaskSimulation
    from eyehand.runtime.simulation import Simulation
    from eyehand_core.ros.process import StopRequest

# Simulated seconds between updates of the progress on a terminal.
PROGRESS_PERIOD = 1.0
# The same where standard error is a file or a pipe.
LOGGED_PROGRESS_PERIOD = 30.0
# The exit status with `--strict` when a run has no `success`.
NO_SUCCESS = 3

RobotOption = Annotated[str, typer.Option("--robot", help="A shipped robot, or a profile's path.")]
ConfigOption = Annotated[Path | None, typer.Option("--config", help="A YAML file of parameters.")]
SeedOption = Annotated[
    int,
    typer.Option(
        "--seed",
        min=0,
        max=LARGEST_INTEGER,
        help="The random seed. The same seed gives the same run.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
SimOption = Annotated[Engine, typer.Option("--sim", help="The simulator.")]
ConditionsOption = Annotated[
    str,
    typer.Option(
        "--conditions",
        metavar="standard|lab|FILE.yaml",
        help="The simulated robot's errors and delays.",
    ),
]
StrictOption = Annotated[
    bool, typer.Option("--strict", help="Exit with status 3 if the task does not succeed.")
]


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that every task takes. The robot is not one: it belongs to the graph."""

    sim: SimOption = Engine.MUJOCO
    conditions: ConditionsOption = "standard"
    driver: Annotated[
        str | None, typer.Option(metavar="NAME", help="Driver profiles to imitate, with commas.")
    ] = None
    calibration: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Save this seed's calibrations here, or reuse them."),
    ] = None
    clock: Annotated[
        ClockName, typer.Option(help="lockstep repeats exactly; free keeps to the wall clock.")
    ] = "lockstep"
    processes: Annotated[
        Layout, typer.Option(help="On a free clock, whether nodes share processes.")
    ] = "grouped"
    priority: Annotated[
        int, typer.Option(help="On a free clock, the guard's real-time priority, from 3 to 49.")
    ] = 0
    cpus: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="On a free clock, a processor for the nodes. Repeatable."),
    ] = None
    config: ConfigOption = None
    parameters: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NODE.KEY=VALUE", help="Set a parameter. Repeatable."),
    ] = None
    use: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE=MODULE", help="Swap in your own module. Repeatable."),
    ] = None
    seed: SeedOption = 0
    record: Annotated[Path | None, typer.Option(help="Write a rosbag2 bag here.")] = None
    video: Annotated[Path | None, typer.Option(help="Render the run to an MP4 file.")] = None
    video_size: style.SizeOption = style.USUAL_SIZE
    video_view: style.ViewpointOption = "task"
    slow_motion: style.SlowMotionOption = 1.0
    view: viewer.ViewOption = False
    host: viewer.HostOption = viewer.LOOPBACK
    port: viewer.PortOption = None
    as_json: JsonOption = False
    strict: StrictOption = False

    def video_style(self) -> style.VideoStyle:
        """Return how the video is to look."""
        wanted = self.video is not None
        return style.video_style(self.video_size, self.video_view, self.slow_motion, video=wanted)

    def setup(self) -> RunSetup:
        """Return the options that decide the result."""
        texts = assignments(self.parameters or (), "--set", "NODE.KEY=VALUE")
        return RunSetup(
            seed=self.seed,
            sim=self.sim,
            conditions=self.conditions,
            driver=self.driver,
            calibration=self.calibration,
            clock=self.clock,
            processes=self.processes,
            priority=self.priority,
            cpus=tuple(self.cpus or ()),
            config=self.config,
            parameters={name: typed_value(name, text) for name, text in texts.items()},
            use=assignments(self.use or (), "--use", "NODE=MODULE"),
        )


@contextmanager
def naming(option: str) -> Iterator[None]:
    """Start the message of any `InputError` in the block with the option that caused it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{option}: {error}") from None


def with_options(
    shared: type, function: Callable[..., Any], action: Callable[..., Any]
) -> Callable[..., None]:
    """Return a command with the help and the keywords of `function`, and the fields of `shared`.

    It calls `action` with an instance of the dataclass `shared`, and those keywords.
    """
    _first, *own = inspect.signature(function).parameters.values()
    fields = inspect.signature(shared).parameters

    def command(**given: Any) -> None:
        options = shared(**{name: given.pop(name) for name in given.keys() & fields})
        action(options, **given)

    command.__doc__ = function.__doc__
    command.__signature__ = inspect.Signature([*own, *fields.values()])  # type: ignore[attr-defined]
    return command


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of `RunOptions` as options, and pass them as the first argument."""
    return with_options(RunOptions, command, command)


def run_command(build: Callable[..., Task]) -> Callable[..., None]:
    """Return the command that runs the task which `build` makes from a seed and its options."""

    def run(options: RunOptions, **own: Any) -> None:
        begin_start_up()
        try:
            _run(build(options.seed, **own), options)
        finally:
            gc.enable()

    return with_options(RunOptions, build, run)


def run_task(
    graph: Graph,
    options: RunOptions,
    summarise: Callable[["Simulation"], Mapping[str, Any]] = lambda _: {},
) -> dict[str, Any]:
    """Simulate a graph until it ends or a signal comes, then print and return the result.

    `summarise` adds to the referee's figures what only the nodes know, such as a reason code.
    """
    return _run(Task(graph, summarise), options)


def _run(task: Task, options: RunOptions) -> dict[str, Any]:
    setup = options.setup()
    address = viewer.address(options.host, options.port, view=options.view)
    video_style = options.video_style()
    if options.clock == "free" and (options.view or options.video):
        raise InputError("--clock free cannot wait for pictures: --record it, and view the bag")
    if options.record:
        from eyehand.bags.writer import check_destination

        check_destination(options.record)

    from eyehand.runs.simulation import TaskSimulation
    from eyehand_core.ros.process import StopRequest

    stop = StopRequest()
    with ExitStack() as stack:
        simulation = stack.enter_context(TaskSimulation(task, setup))
        view = None
        if address:
            from eyehand.viewer.live import viewing

            view = stack.enter_context(viewing(simulation, address, stop))
        with ExitStack() as files:
            _attach_files(files, simulation, options, video_style)
            _complete_with_progress(simulation, stop)
            result = simulation.result()
        print(json.dumps(result) if options.as_json else RunResult(result), flush=True)
        if view:
            view.finish(result)
    if simulation.failure:
        raise RunError(simulation.failure)
    if options.strict and not result["success"]:
        raise typer.Exit(NO_SUCCESS)
    return result


def _attach_files(
    stack: ExitStack, simulation: "Simulation", options: RunOptions, video_style: style.VideoStyle
) -> None:
    if options.video:
        from eyehand.viewer.video import filming

        stack.enter_context(filming(simulation, options.video, video_style))
    if options.record:
        from eyehand.bags.recording import recording

        stack.enter_context(recording(simulation, options.record))


def _complete_with_progress(simulation: "TaskSimulation", stop: "StopRequest") -> None:
    console = Console(stderr=True, markup=False, highlight=False)
    console.print(f"To attach RViz or ros2 topic: {simulation.domain.hint}", soft_wrap=True)

    def progress() -> str:
        simulator = simulation.simulator
        doing = "calibrating" if simulator.calibrating else simulator.progress()
        return f"{simulation.time:.0f} s  {doing}"

    with console.status("starting") as status:
        if console.is_terminal:
            simulation.every(PROGRESS_PERIOD, lambda: status.update(progress()))
        else:
            simulation.every(LOGGED_PROGRESS_PERIOD, lambda: console.print(progress()))
        simulation.complete(lambda: bool(stop))
