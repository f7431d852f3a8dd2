"""What every `eyehand run` task shares: its options, progress, stopping and output."""

import dataclasses
import json
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

from eyehand.graph import Graph

if TYPE_CHECKING:
    from eyehand.simulation import Simulation

PROGRESS_PERIOD = 1.0
LOGGED_PROGRESS_PERIOD = 30.0


class Engine(StrEnum):
    """The simulators that `--sim` can name."""

    MUJOCO = "mujoco"


SimOption = Annotated[Engine, typer.Option("--sim", help="The simulator.")]
RobotOption = Annotated[str, typer.Option("--robot", help="A shipped robot, or a profile's path.")]
ConfigOption = Annotated[Path | None, typer.Option("--config", help="A YAML file of parameters.")]
SeedOption = Annotated[int, typer.Option("--seed", min=0, help="One seed gives one result.")]
RecordOption = Annotated[Path | None, typer.Option("--record", help="Write a rosbag2 bag here.")]
VideoOption = Annotated[Path | None, typer.Option("--video", help="Render the run to an MP4 file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


@dataclass(frozen=True)
class RunOptions:
    """The options above, but for the robot, which belongs to the graph."""

    sim: Engine = Engine.MUJOCO
    config: Path | None = None
    seed: int = 0
    record: Path | None = None
    video: Path | None = None
    as_json: bool = False


def seeded(graph: Graph, seed: int) -> Graph:
    """Return the graph with its simulator's seed set."""
    assert graph.simulator is not None
    options = {**graph.simulator.options, "seed": seed}
    return dataclasses.replace(
        graph, simulator=dataclasses.replace(graph.simulator, options=options)
    )


def run_task(
    graph: Graph,
    options: RunOptions,
    summarise: Callable[["Simulation"], Mapping[str, Any]] = lambda _: {},
) -> dict[str, Any]:
    """Simulate until the task ends or a signal comes, then print and return the result.

    `summarise` adds to the referee's figures what only the nodes know, such as a reason code.
    """
    from eyehand.simulation import Simulation
    from eyehand_core.nodes.process import StopRequest

    stop, console = StopRequest(), Console(stderr=True, markup=False, highlight=False)
    with ExitStack() as stack:
        simulation = stack.enter_context(Simulation(seeded(graph, options.seed), options.config))
        _attach_outputs(stack, simulation, options)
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


def _attach_outputs(stack: ExitStack, simulation: "Simulation", options: RunOptions) -> None:
    if options.video:
        from eyehand.video import filming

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
