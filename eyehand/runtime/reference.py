"""The manual's page of parameters: `python -m eyehand.runtime.reference > docs/parameters.md`."""

import importlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from eyehand.runtime.graph import NODE_PACKAGES, NodeSpec
from eyehand_core.parameters import ParameterInfo, describe_parameters

INTRODUCTION = """# Parameters

`ros2 param describe` says the same, and [nodes.md](nodes.md#setting-parameters) says how to set
them. A parameter in **bold** can be changed while its node runs. A task's graph or a robot's
profile may change a default. This page is written from the nodes' settings classes by
`python -m eyehand.runtime.reference > docs/parameters.md`."""
TABLE_HEAD = ["| Parameter | Default | Range | |", "|---|---|---|---|"]


def node_classes() -> dict[str, Any]:
    """Return the class of every node that has an executable, by its name."""
    root = Path(__file__).parents[2]
    specs = [
        NodeSpec(f"{package}.nodes.{path.stem}")
        for package in (*NODE_PACKAGES, "eyehand_sim")
        for path in sorted(root.glob(f"{package}/nodes/[!_]*.py"))
    ]
    executables = [spec for spec in specs if hasattr(importlib.import_module(spec.module), "main")]
    return {spec.name: spec.load() for spec in executables}


def page() -> str:
    """Return the page. A group of parameters that several nodes share stands under the first."""
    first_node_with: dict[tuple[str, ...], str] = {}
    parts = [INTRODUCTION]
    for node, kind in node_classes().items():
        own_rows: list[str] = []
        shared = defaultdict(list)
        for group, rows in _rows_by_group(kind).items():
            first = first_node_with.setdefault(tuple(rows), node)
            if first == node:
                own_rows += rows
            else:
                shared[first].append(f"`{group}`")
        parts.append(f"## {node}")
        if own_rows:
            parts.append("\n".join(TABLE_HEAD + own_rows))
        parts += [f"As for [{first}](#{first}): {', '.join(shared[first])}." for first in shared]
    return "\n\n".join(parts)


def _rows_by_group(kind: Any) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for info in describe_parameters(kind.Parameters()):
        first_word, dot, _ = info.name.partition(".")
        group = f"{first_word}.*" if dot else info.name
        groups[group].append(_row(info, live=kind.is_live(info.name)))
    return groups


def _row(info: ParameterInfo, *, live: bool) -> str:
    name = f"**`{info.name}`**" if live else f"`{info.name}`"
    cells = [name, _default(info.default), info.allowed, info.description.removesuffix(".")]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _default(value: Any) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_default, value))}]"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, str):
        return value and f"`{value}`"
    return "" if value is None else json.dumps(value, default=str)


if __name__ == "__main__":
    print(page())
