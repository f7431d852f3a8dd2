"""A profile in the making, which is written as commented YAML."""

import glob
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
import yaml

from eyehand.doctor.findings import printable
from eyehand_core.arrays import Array
from eyehand_core.robot import Robot
from eyehand_core.robot.description import robot_from

LINE_WIDTH = 100
DECIMALS = 4
INDENT = "  "
GUESSED = "GUESSED"
# The order of a profile's keys. Any others follow.
ORDER = (
    *("format", "urdf", "xacro_arguments", "srdf", "floating_base", "simple_gripper", "frames"),
    *("locked_joints", "allowed_contacts", "home", "limits", "controllers", "owners"),
)

Key = tuple[str, ...]


class ProfileDraft:
    """Holds a profile's `content`, and a comment for some of its keys."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.content: dict[str, Any] = {"format": 1}
        self._comments: dict[Key, str] = {}

    @property
    def guesses(self) -> list[str]:
        """The dotted keys whose values the URDF does not settle."""
        return [".".join(key) for key, text in self._comments.items() if text.startswith(GUESSED)]

    def state(self, key: str, value: Any, comment: str = "") -> None:
        """Set a dotted key to a value that follows from the URDF."""
        *groups, name = key.split(".")
        level = self.content
        for group in groups:
            level = level.setdefault(group, {})
        level[name] = _plain(value)
        if comment:
            self._comments[*groups, name] = comment

    def guess(self, key: str, value: Any, comment: str) -> None:
        """Set a dotted key to a value that its owner should look at."""
        self.state(key, value, f"{GUESSED}: {comment}")

    def robot(self) -> Robot:
        """Return the robot as drafted so far."""
        return robot_from(self.content, self.path)

    def text(self, title: str) -> str:
        """Return the file."""
        keys = [key for key in ORDER if key in self.content]
        keys += [key for key in self.content if key not in ORDER]
        blocks = ["\n".join(self._lines((key,), self.content[key])) for key in keys]
        return "\n".join(_comment(title, "")) + "\n" + "\n\n".join(blocks) + "\n"

    def _lines(self, key: Key, value: Any) -> Iterator[str]:
        indent = INDENT * (len(key) - 1)
        yield from _comment(self._comments.get(key, ""), indent)
        name = _flow(key[-1])
        line = f"{indent}{name}: {_flow(value)}"
        has_comments = any(other[: len(key)] == key != other for other in self._comments)
        if isinstance(value, dict) and (has_comments or len(line) > LINE_WIDTH):
            yield f"{indent}{name}:"
            for inner, item in value.items():
                yield from self._lines((*key, inner), item)
        elif isinstance(value, list) and len(line) > LINE_WIDTH:
            yield f"{indent}{name}:"
            text = _flow(value, LINE_WIDTH - len(indent) - 30)
            yield from (indent + INDENT + part.strip() for part in text.splitlines())
        else:
            yield line


def patterns(names: Iterable[str]) -> list[str]:
    """Return the patterns that match these joints or links, and no others."""
    return [glob.escape(name) for name in names]


def by_joint(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return values by pattern."""
    return dict(zip(patterns(values), values.values(), strict=True))


def frame_entry(parent: str, parent_to_root: Array, frame_to_root: Array) -> dict[str, Any]:
    """Return an entry of `frames`, given the two 4 x 4 poses in any one posture."""
    frame_to_parent = np.linalg.solve(parent_to_root, frame_to_root)
    placement = {
        "xyz": frame_to_parent[:3, 3],
        "rpy": pin.rpy.matrixToRpy(frame_to_parent[:3, :3]),
    }
    stated = {key: values for key, values in placement.items() if values.round(DECIMALS).any()}
    return {"parent": parent} | stated


def _plain(value: Any) -> Any:
    """Return a value in YAML's own types, with its numbers rounded."""
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return round(float(value), DECIMALS) + 0.0  # which turns -0.0 into 0.0
    return value


def _flow(value: Any, width: float = float("inf")) -> str:
    """Return a value as YAML in brackets, on one line unless a `width` is given."""
    listed = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=width)
    return listed.strip()[1:-1]


def _comment(text: str, indent: str) -> list[str]:
    prefix = f"{indent}# "
    return textwrap.wrap(
        printable(text), LINE_WIDTH, initial_indent=prefix, subsequent_indent=prefix
    )
