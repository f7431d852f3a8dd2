"""The arguments of every command that reads a bag."""

from pathlib import Path
from typing import Annotated

import typer

BagArgument = Annotated[
    Path, typer.Argument(metavar="BAG", help="A rosbag2 folder, or one .mcap or .db3 file.")
]
RobotOption = Annotated[
    str | None,
    typer.Option("--robot", help="A shipped robot or a profile's path, if the bag names none."),
]
DriverOption = Annotated[
    str | None,
    typer.Option("--driver", help="The driver profiles whose names the bag uses, with commas."),
]
ConfigOption = Annotated[
    Path | None, typer.Option("--config", help="The YAML file of parameters that the nodes had.")
]
