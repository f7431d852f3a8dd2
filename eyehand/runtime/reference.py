"""The reference of the nodes' parameters, from their settings classes.

`eyehand parameters` prints it. The manual's page of their names is written by
`python -m eyehand.runtime.reference > docs/parameters.md`.
"""

import json
import textwrap
from typing import Any

from eyehand.runtime.graph import executable_nodes
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.parameters import ParameterInfo, describe_parameters, is_within

INTRODUCTION = """# Parameters

```sh
eyehand parameters stroke_planner        # each one's default, range, meaning and tuning advice
eyehand parameters stroke_planner.aim    # one group
```

`ros2 param describe` says the same of a running node, and [Nodes](nodes.md#setting-parameters) says
how to set them. `python -m eyehand.runtime.reference` writes this page.

| Node | Parameters, and groups of them |
|---|---|"""
LINE_WIDTH = 79
INDENT = "    "


def node_classes() -> dict[str, Any]:
    """Return the class of every node that has an executable, by its name."""
    return {name: spec.load() for name, spec in executable_nodes(simulators=True).items()}


def describe(path: str) -> str:
    """Describe the parameters of `NODE`, or those within `NODE.GROUP`, for a terminal."""
    node, _, group = path.removesuffix(".*").partition(".")
    specs = executable_nodes(simulators=True)
    if node not in specs:
        raise InputError(unknown_name("node", node, specs))
    kind = specs[node].load()
    parameters = list(describe_parameters(kind.Parameters()))
    chosen = [info for info in parameters if not group or is_within(info.name, (group,))]
    if not chosen:
        names = [*_top_level_names(kind), *(info.name for info in parameters)]
        raise InputError(f"{node}: {unknown_name('parameter', group, names)}")
    entries = [_entry(info, live=kind.is_live(info.name)) for info in chosen]
    return "\n\n".join(entries)


def page() -> str:
    """Return the manual's page: a row for each node, with the names of its parameters."""
    rows = [INTRODUCTION]
    for node, kind in node_classes().items():
        names = ", ".join(f"`{name}`" for name in _top_level_names(kind))
        rows.append(f"| `{node}` | {names} |")
    return "\n".join(rows)


def _top_level_names(kind: Any) -> list[str]:
    """Return a node's own parameters, and `GROUP.*` for each group."""
    names = []
    for info in describe_parameters(kind.Parameters()):
        group, dot, _ = info.name.partition(".")
        names.append(f"{group}.*" if dot else info.name)
    return list(dict.fromkeys(names))


def _entry(info: ParameterInfo, *, live: bool) -> str:
    """Return `name: default`, as a parameter file has it, and under that what it means."""
    sentences = [info.description]
    if info.allowed:
        sentences.append(f"Allowed: {info.allowed}.")
    if live:
        sentences.append("It can be changed while the node runs.")
    text = textwrap.fill(
        " ".join(sentences), LINE_WIDTH, initial_indent=INDENT, subsequent_indent=INDENT
    )
    return f"{info.name}: {json.dumps(info.default, default=str)}\n{text}"


if __name__ == "__main__":
    print(page())
