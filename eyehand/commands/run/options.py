"""What every `eyehand run` task shares: its options, progress, stopping and output."""

import inspect
import json
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from eyehand.runtime.graph import Graph
from eyehand.runtime.overrides import Engine, on_engine, seeded
from eyehand.viewer import options as viewer

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation

PROGRESS_PERIOD = 1.0
LOGGED_PROGRESS_PERIOD = 30.0


RobotOption = Annotated[str, typer.Option("--robot", help="A shipped robot, or a profile's path.")]
ConfigOption = Annotated[Path | None, typer.Option("--config", help="A YAML file of parameters.")]
SeedOption = Annotated[int, typer.Option("--seed", min=0, help="One seed gives one result.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that every task takes. The robot is not one: it belongs to the graph."""

    sim: Annotated[Engine, typer.Option(help="The simulator.")] = Engine.MUJOCO
    config: ConfigOption = None
    seed: SeedOption = 0
    record: Annotated[Path | None, typer.Option(help="Write a rosbag2 bag here.")] = None
    video: Annotated[Path | None, typer.Option(help="Render the run to an MP4 file.")] = None
    view: viewer.ViewOption = False
    host: viewer.HostOption = viewer.LOOPBACK
    port: viewer.PortOption = None
    as_json: JsonOption = False


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the fields of `RunOptions` as options, and pass them as the first argument."""
    own = list(inspect.signature(command).parameters.values())[1:]
    shared = inspect.signature(RunOptions).parameters

    def run(**given: Any) -> None:
        command(RunOptions(**{name: given.pop(name) for name in given.keys() & shared}), **given)

    run.__doc__ = command.__doc__
    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return run


def run_task(
    graph: Graph,
    options: RunOptions,
    summarise: Callable[["Simulation"], Mapping[str, Any]] = lambda _: {},
) -> dict[str, Any]:
    """Simulate until the task ends or a signal comes, then print and return the result.

    `summarise` adds to the referee's figures what only the nodes know, such as a reason code.
    """
    from eyehand.runtime.simulation import Simulation
    from eyehand_core.ros.process import StopRequest

    shown = viewer.address(options.host, options.port, view=options.view)
    stop, console = StopRequest(), Console(stderr=True, markup=False, highlight=False)
    with ExitStack() as stack:
        graph = on_engine(seeded(graph, options.seed), options.sim)
        simulation = stack.enter_context(Simulation(graph, options.config))
        if shown:
            from eyehand.viewer.live import viewing

            stack.enter_context(viewing(simulation, shown, stop))
        _attach_files(stack, simulation, options)
        console.print(f"To attach RViz or ros2 topic: {simulation.domain.hint}", soft_wrap=True)
        with console.status("starting") as status:
            while not (simulation.finished or stop):
                simulation.run_for(PROGRESS_PERIOD, lambda: simulation.finished or bool(stop))
                progress = f"{simulation.time:.0f} s  {simulation.simulator.progress()}"
                status.update(progress)
                if not console.is_terminal and simulation.time % LOGGED_PROGRESS_PERIOD < 0.5:
                    console.print(progress)
            simulation.wind_down()
        result = {**simulation.result(), **summarise(simulation)}
    if stop:
        result["interrupted"] = True
    sys.stdout.write((json.dumps(result) if options.as_json else _summary(result)) + "\n")
    return result


def _attach_files(stack: ExitStack, simulation: "Simulation", options: RunOptions) -> None:
    if options.video:
        from eyehand.viewer.video import filming

        stack.enter_context(filming(simulation, options.video))
    if options.record:
        from eyehand.bags.recording import recording

        stack.enter_context(recording(simulation, options.record))


def _summary(result: Mapping[str, Any]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, Mapping):
            return ", ".join(f"{key} {text(item)}" for key, item in value.items()) or "none"
        return "none" if value is None else f"{value:.4g}" if type(value) is float else str(value)

    width = max(map(len, result))
    return "\n".join(f"{key:<{width}}  {text(value)}" for key, value in result.items())
