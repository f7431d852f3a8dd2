"""What a bag was recorded with: from its own description, the user's options, or its topics."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

import msgspec
import yaml

from eyehand.bags.reader import Bag
from eyehand.bags.run import RecordedRobot
from eyehand.drivers.profile import DriverProfile, driver_of, load_driver
from eyehand.runtime.graph import EVERY_NODE, by_node, node_names
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.robot import Robot, load_robot
from eyehand_core.settings import read_yaml

# The first task of which a bag has one of these topics is its task.
TASK_TOPICS = {
    "table-tennis": ("strike", "shots", "playing"),
    "juggle": ("juggle_controller/activity", "reference/juggle_controller"),
    "hanoi": ("hanoi/solving", "hanoi/board"),
    "walk": ("walk/goals", "walk/footsteps", "zmp/desired"),
    "balance": ("stance", "zmp"),
    "ball-tracking": ("ball/tracks", "ball/prediction"),
}
MOST_ROBOTS = 8

T = TypeVar("T")


@dataclass(frozen=True)
class Setting:
    """A bag's task, robot, driver and parameters. The robot's files last until the bag closes."""

    task: str | None
    namespaces: tuple[str, ...]
    """One for each robot, without slashes at its ends; the root is empty."""
    robot: Robot | None
    driver: DriverProfile
    parameters: Mapping[str, Mapping[str, Any]]
    """Dotted, by a node's path or name, or `**`. Of a foreign bag, only those that were given."""
    far_robot: Robot | None = None
    """The robot in the namespace `far`, if it is another."""

    def of_namespace(self, namespace: str) -> "Setting":
        """Return the setting in which `robot` is that of a namespace."""
        is_other = namespace == "far" and self.far_robot
        return replace(self, robot=self.far_robot) if is_other else self

    def topic(self, ours: str, namespace: str | None = None) -> str:
        """Return the name that one of our topics has in the bag, by default for the first robot."""
        return self.driver.topic(ours, self.namespaces[0] if namespace is None else namespace)

    def parameter(self, node: str, name: str, default: T, namespace: str | None = None) -> T:
        """Return a node's parameter, which must be of the default's type."""
        path = f"{self.namespaces[0] if namespace is None else namespace}/{node}".strip("/")
        for key in (path, node, EVERY_NODE):
            values = self.parameters.get(key, {})
            if name in values:
                try:
                    return msgspec.convert(values[name], type(default), strict=False)
                except msgspec.ValidationError as error:
                    quoted = repr(values[name])[:60]
                    raise InputError(f"{node}: {name} is {quoted}: {error}") from None
        return default


def setting_of(
    bag: Bag, robot: str | None = None, driver: str | None = None, config: Path | None = None
) -> Setting:
    """Return the bag's setting. What is given here replaces what the bag says."""
    run = bag.run
    recorded = run.parameters if run else {}
    if driver:
        driver_profile = load_driver(driver)
    else:
        any_node = next(iter(recorded.values()), {})
        driver_profile = driver_of(any_node)
    if not robot and run and run.robot:
        robot = str(write_robot(run.robot, bag.scratch))
    loaded_robot = load_robot(robot) if robot else None
    of_robot = by_node(loaded_robot.profile.parameters, loaded_robot.path) if loaded_robot else {}
    of_driver = by_node(driver_profile.parameters, driver)
    parameters: dict[str, dict[str, Any]] = {}
    for layer in (of_robot, of_driver, recorded):
        for node, values in layer.items():
            parameters.setdefault(node, {}).update(values)
    if config:
        _override(parameters, config)
    task, namespaces = _task_of(bag.topics)
    far_robot = None
    if run and run.far_robot:
        folder = bag.scratch / "far"
        folder.mkdir(exist_ok=True)
        far_robot = load_robot(str(write_robot(run.far_robot, folder)))
    task = run.task if run else task
    return Setting(task, namespaces, loaded_robot, driver_profile, parameters, far_robot)


def write_robot(recorded: RecordedRobot, folder: Path) -> Path:
    """Write a bag's robot as a profile and a URDF, and return the profile's path."""
    name = re.sub(r"\W", "_", recorded.name)[:60] or "robot"
    path = folder / f"{name}.yaml"
    if "xmlns:xacro" in recorded.urdf:
        raise InputError("the bag's robot holds xacro macros, which are not run; give --robot")
    path.with_suffix(".urdf").write_text(recorded.urdf, "utf-8")
    path.write_text(recorded.profile, "utf-8")
    # The recorded URDF and parameters already have these sections applied.
    applied = (
        "frames",
        "locked_joints",
        "parameters",
        "xacro_arguments",
        "srdf",
        "allowed_contacts",
    )
    profile = {key: value for key, value in read_yaml(path).items() if key not in applied}
    path.write_text(yaml.safe_dump(profile | {"urdf": f"{name}.urdf"}, sort_keys=False), "utf-8")
    return path


def _override(parameters: dict[str, dict[str, Any]], config: Path) -> None:
    """Lay a user's file over the parameters, the most general entries first."""
    nodes = node_names(simulators=True)
    chosen = by_node(read_yaml(config), config)
    for node in sorted(chosen, key=lambda node: (node != EVERY_NODE, "/" in node)):
        name = _node_name(node)
        if node != EVERY_NODE and name not in nodes:
            raise InputError(f"{config}: {unknown_name('node', name, nodes)}")
        parameters.setdefault(node, {})
        for path, own in parameters.items():
            if node in (path, _node_name(path)):
                own.update(chosen[node])
            elif node == EVERY_NODE:
                own.update({key: value for key, value in chosen[node].items() if key in own})


def _node_name(path: str) -> str:
    return PurePosixPath(path).name


def _task_of(topics: Collection[str]) -> tuple[str | None, tuple[str, ...]]:
    """Return the task that a bag's topics show, and its robots' namespaces, the near one first."""
    for task, endings in TASK_TOPICS.items():
        found = {
            topic.removesuffix(ending).strip("/")
            for topic in topics
            for ending in endings
            if topic.endswith(f"/{ending}") and "/truth/" not in topic
        }
        if found:
            namespaces = sorted(found, key=lambda name: (name != "near", name))[:MOST_ROBOTS]
            if task == "table-tennis" and "near" in found:
                return "game" if "/near/score" in topics else "rally", tuple(namespaces)
            return task, tuple(namespaces)
    return None, ("",)
