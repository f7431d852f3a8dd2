"""What a program written against eyehand can depend on, described as plain data.

`python test/release/surface.py FOLDER` describes the importable eyehand. `promised/` holds that
description of the first release.
"""

import ast
import importlib
import inspect
import json
import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = [
    "balance_control",
    "eyehand",
    "eyehand_core",
    "eyehand_sim",
    "hanoi_planner",
    "paddle_mpc",
    "stereo_vision",
]
SHORT_RUNS = {
    "table-tennis": ["--shots", "1"],
    "rally": ["--hits", "1"],
    "balance": ["--test", "push", "--force", "5"],
    "walk": ["--to", "0.1", "0", "0"],
    "juggle": ["--bounces", "2"],
    "hanoi": ["--disks", "1"],
}
GRAPHS = ["table_tennis", "rally", "ball_tracking", "balance", "walk", "juggle", "hanoi"]


def checkout():
    return Path(find_spec("eyehand").origin).parents[1]


def arguments(function):
    """Each argument as `name`, with `=` if it is optional and `*` if it is taken only by name."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return " ".join(
        "*" * (each.kind is each.KEYWORD_ONLY) + each.name + "=" * (each.default is not each.empty)
        for each in parameters
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    )


def defined_names(path):
    for statement in ast.parse(path.read_text("utf-8")).body:
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield statement.name
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            for target in targets:
                yield from (part.id for part in ast.walk(target) if isinstance(part, ast.Name))
        elif isinstance(statement, ast.ImportFrom) and path.name == "__init__.py":
            is_ours = statement.module.partition(".")[0] in PACKAGES
            yield from (alias.name for alias in statement.names if is_ours)


def module_names(name, path):
    """Each public name and class member, with its arguments if it can be called."""
    names = dict.fromkeys(found for found in defined_names(path) if not found.startswith("_"))
    try:
        module = importlib.import_module(name)
    except ImportError:  # It needs launch_ros or Gazebo.
        return names
    for found in list(names):
        value = getattr(module, found)
        if not getattr(value, "__module__", "").startswith(tuple(PACKAGES)):
            continue
        names[found] = arguments(value)
        if inspect.isclass(value):
            for member in vars(value):
                if not member.startswith("_"):
                    attribute = getattr(value, member)
                    called = inspect.isroutine(attribute)
                    names[f"{found}.{member}"] = arguments(attribute) if called else None
    return names


def names():
    modules = {}
    for package in PACKAGES:
        for path in sorted((checkout() / package).rglob("*.py")):
            parts = path.relative_to(checkout()).with_suffix("").parts
            name = ".".join(parts).removesuffix(".__init__")
            if "._" not in name:
                modules[name] = module_names(name, path)
    return modules


def flags():
    """Each command's options and arguments."""
    import typer

    from eyehand.cli import application

    found = {}
    pending = [("eyehand", typer.main.get_command(application()))]
    while pending:
        name, command = pending.pop()
        found[name] = sorted(
            flag for option in command.params for flag in (*option.opts, *option.secondary_opts)
        )
        pending += [
            (f"{name} {word}", inner) for word, inner in getattr(command, "commands", {}).items()
        ]
    return found


def launch_arguments():
    from eyehand.launching.arguments import OPTION_HELP

    found = {}
    for path in sorted((checkout() / "launch").glob("*.launch.py")):
        syntax = ast.walk(ast.parse(path.read_text("utf-8")))
        own = [part.arg for part in syntax if isinstance(part, ast.keyword)]
        found[path.name] = sorted([*OPTION_HELP, *own])
    return found


def interfaces():
    """Each message's and action's lines, without comments."""
    found = {}
    for path in sorted((checkout() / "interfaces").glob("*/*.*")):
        if path.suffix in (".msg", ".action"):
            lines = [line.partition("#")[0].split() for line in path.read_text().splitlines()]
            found[path.name] = [" ".join(words) for words in lines if words]
    return found


def parameters():
    """Each executable's parameters."""
    from eyehand.graph import NodeSpec
    from eyehand_core.settings import flatten

    found = {}
    for path in sorted(checkout().glob("*/nodes/[!_]*.py")):
        if "main" in defined_names(path):
            node = NodeSpec(f"{path.parts[-3]}.nodes.{path.stem}").load()
            found[path.stem] = sorted(flatten(node.Parameters()))
    return found


def topics(task):
    """What each node of a task's graph publishes, takes and serves, with the types."""
    from rclpy.action import get_action_server_names_and_types_by_node

    from eyehand.simulation import Simulation

    found = {}
    graph = importlib.import_module(f"eyehand.graphs.{task}").graph()
    with Simulation(graph) as simulation:
        for path, node in simulation.nodes.items():
            place = node.get_name(), node.get_namespace()
            actions = get_action_server_names_and_types_by_node(node, *place)
            found[path] = sorted(
                [f"publishes {p.topic_name} {p.msg_type.__name__}" for p in node.publishers]
                + [f"takes {s.topic_name} {s.msg_type.__name__}" for s in node.subscriptions]
                + [f"serves {s.srv_name} {s.srv_type.__name__}" for s in node.services]
                + [f"acts {name} {kinds[0]}" for name, kinds in actions]
            )
            found[path] = [line for line in found[path] if "parameter" not in line]
    return found


def result_keys(task):
    from typer.testing import CliRunner

    from eyehand.cli import application

    words = ["run", task, *SHORT_RUNS[task], "--json"]
    run = CliRunner().invoke(application(), words, catch_exceptions=False)
    return sorted(json.loads(run.stdout))


def describe(folder):
    parts = {
        "names": names(),
        "flags": flags(),
        "launch_arguments": launch_arguments(),
        "interfaces": interfaces(),
        "parameters": parameters(),
        "topics": {task: topics(task) for task in GRAPHS},
        "result_keys": {task: result_keys(task) for task in SHORT_RUNS},
    }
    for name, part in parts.items():
        (folder / f"{name}.json").write_text(json.dumps(part, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    describe(Path(sys.argv[1]))
