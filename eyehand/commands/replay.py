"""`eyehand replay`."""

import json
import math
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from eyehand.bags.options import BagArgument, DriverOption, RobotOption
from eyehand.bags.tasks import TaskOption
from eyehand_core.errors import InputError


def command(
    path: BagArgument,
    *,
    config: Annotated[
        Path | None, typer.Option(help="A YAML file of parameters to use in place of the bag's.")
    ] = None,
    robot: RobotOption = None,
    driver: DriverOption = None,
    task: TaskOption = None,
    tolerance: Annotated[
        float, typer.Option(min=0.0, help="Count numbers this close together as the same.")
    ] = 0.0,
    record: Annotated[
        Path | None, typer.Option(help="Write the sensors and the new outputs to a bag.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Run today's nodes on a bag's sensors, and compare the outputs."""
    from eyehand.bags.progress import progress_bar
    from eyehand.bags.reader import Bag
    from eyehand.bags.setting import setting_of
    from eyehand.replay.rebuild import graph_of
    from eyehand.replay.session import Replay, ReplayOptions
    from eyehand.replay.summary import summarise
    from eyehand_core.ros.process import StopRequest

    if not math.isfinite(tolerance):
        raise InputError(f"--tolerance is {tolerance}; expected a finite number")
    stop = StopRequest()
    options = ReplayOptions(config, tolerance, record)
    with Bag(path) as bag:
        setting = setting_of(bag, robot, driver)
        graph = graph_of(bag, setting, task)
        with Replay(bag, setting, graph, options) as replay, progress_bar(path) as show:
            for share in replay.steps():
                if stop:
                    break
                show(share)
            result = replay.result()
    if stop:
        result["interrupted"] = True
    for warning in result["warnings"]:
        print(f"warning: {warning}", file=sys.stderr)
    print(json.dumps(result, default=asdict) if as_json else summarise(result))
