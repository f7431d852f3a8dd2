"""A driver's profile: its names for our topics and joints, and what else it takes to use it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.paths import config_folder, find_config
from eyehand_core.settings import parse, read_yaml, within

TOPIC_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
# The last part of the name of each topic that a driver can stand behind.
ENDINGS = (
    *("joint_states", "joint_trajectory", "commands", "robot_description", "tf", "tf_static"),
    *("imu", "wrench", "forces", "external_wrench", "lowcmd", "lowstate"),
    *("image_raw", "compressed", "camera_info", "trigger", "candidates", "markers"),
)

# The parts of a profile that every node is told, as its parameters `driver.*`.
NAMED = ("topics", "joints", "rates")


@dataclass(frozen=True)
class DriverProfile:
    """One profile, or several combined. The keys of each mapping are our names."""

    format: Literal[1] = 1
    """The version of the file's layout."""
    topics: dict[str, str] = field(default_factory=dict)
    """The driver's name for each topic. A relative one lies in the robot's namespace."""
    joints: dict[str, str] = field(default_factory=dict)
    """The driver's name for each joint that the robot's URDF names otherwise."""
    rates: dict[str, Annotated[float, within(1.0, 10_000.0, "Hz")]] = field(default_factory=dict)
    """Messages a second that the driver publishes when it is well."""
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By node. Those of nodes that a graph lacks are passed over; an adapter is added."""
    simulation: dict[str, Any] | None = None
    """How a simulator imitates the driver, if one can."""

    def __post_init__(self) -> None:
        _check_topic_names("topics", [*self.topics, *self.topics.values()])
        _check_topic_names("rates", self.rates)
        for topic in (*self.topics, *self.rates):
            folder, slash, ending = topic.rpartition("/")
            if ending not in ENDINGS:
                valid = [folder + slash + name for name in ENDINGS]
                raise ValueError(f"our name comes first: {unknown_name('topic', topic, valid)}")
        ours: dict[str, str] = {}
        for joint, name in self.joints.items():
            if not name:
                raise ValueError(f"joints: {joint} has no name")
            if ours.setdefault(name, joint) != joint:
                raise ValueError(f"joints: both {ours[name]} and {joint} are {name!r}")

    def topic(self, ours: str, namespace: str = "") -> str:
        """Return the full name that one of our topics has for the robot in `namespace`."""
        full = full_name(ours, namespace)
        return full_name(self.topics.get(full, self.topics.get(ours, ours)), namespace)

    def joint(self, ours: str) -> str:
        """Return the driver's name for one of our joints."""
        return self.joints.get(ours, ours)


def _check_topic_names(place: str, topics: Iterable[str]) -> None:
    for topic in topics:
        if not TOPIC_NAME.fullmatch(topic):
            raise ValueError(f"{place}: {topic[:80]!r} is not a valid topic name")


def checked_namespace(typed: str) -> str:
    """Return a `--namespace` without slashes at its ends, or raise `InputError`."""
    namespace = typed.strip("/")
    if namespace and not TOPIC_NAME.fullmatch(namespace):
        raise InputError(f"--namespace {namespace!r} is not a valid ROS name")
    return namespace


def full_name(name: str, namespace: str) -> str:
    """Return a topic's or a node's name from the root, as ROS expands it."""
    return str(Path("/", namespace, name))


def driver_paths(names: str) -> list[Path]:
    """Return the files of shipped profiles or of paths, listed with commas: `lbr,my_hand.yaml`."""
    paths = [find_config("driver", name.strip()) for name in names.split(",") if name.strip()]
    if not paths:
        raise InputError(f"the driver {names!r} names no profile")
    return paths


def load_driver(names: str) -> DriverProfile:
    """Load and combine profiles. Where two give the same entry, the later one counts."""
    combined: dict[str, Any] = {}
    imitable = True
    for path in driver_paths(names):
        content = {key: value for key, value in read_yaml(path).items() if value is not None}
        if not content:
            raise InputError(f"{path}: the file is empty")
        imitable &= parse(DriverProfile, content, path).simulation is not None
        combined = merged(combined, content)
    if not imitable:
        combined["simulation"] = None
    return parse(DriverProfile, combined, names)


def shipped_joint_names() -> set[tuple[str, str]]:
    """Return each pair of our name and a driver's for a joint, from all the shipped profiles."""
    paths = (config_folder() / "drivers").glob("*.yaml")
    return {pair for path in paths for pair in load_driver(str(path)).joints.items()}


def merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Return nested mappings laid one over the other."""
    result = dict(below)
    for key, value in above.items():
        if isinstance(value, Mapping) and isinstance(below.get(key), Mapping):
            result[key] = merged(below[key], value)
        else:
            result[key] = value
    return result


def driver_of(parameters: Mapping[str, Any]) -> DriverProfile:
    """Return the names that a node's parameters `driver.*` hold, such as those in a bag."""

    def under(prefix: str) -> Any:
        return {
            name.removeprefix(prefix): value
            for name, value in parameters.items()
            if name.startswith(prefix)
        }

    return DriverProfile(**{kind: under(f"driver.{kind}.") for kind in NAMED})
