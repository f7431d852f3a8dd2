"""The `eyehand` command. Each module in `eyehand.commands` is a command, each package a group."""

import importlib
import pkgutil
import sys
from types import ModuleType
from typing import NoReturn

import typer

import eyehand.commands
from eyehand_core.errors import InputError, RunError

# What a machine that was set up only to analyse data does not have.
OPTIONAL_MODULES = {"rclpy", "eyehand_msgs", "mujoco", "pinocchio", "coal"}


def application(package: ModuleType = eyehand.commands) -> typer.Typer:
    """Gather a package's commands. They import what is heavy only when they run."""
    group = typer.Typer(
        help=package.__doc__,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    group.callback()(lambda: None)
    for found in pkgutil.iter_modules(package.__path__):
        module = importlib.import_module(f"{package.__name__}.{found.name}")
        name = found.name.replace("_", "-")
        if found.ispkg:
            group.add_typer(application(module), name=name)
        elif hasattr(module, "command"):
            group.command(name)(module.command)
    return group


def main() -> None:
    """Run the command line: status 0 when it completed, 2 for bad input, 1 for a failure."""
    try:
        application()()
    except InputError as error:
        _fail(2, error)
    except RunError as error:
        _fail(1, error)
    except ModuleNotFoundError as error:
        missing = (error.name or "").partition(".")[0]
        if missing not in OPTIONAL_MODULES and not missing.endswith(("_msgs", "_interfaces")):
            raise
        _fail(1, f"this command needs {missing}, which is not installed; see docs/install.md")


def _fail(status: int, cause: object) -> NoReturn:
    sys.stderr.write(f"error: {cause}\n")
    sys.exit(status)
