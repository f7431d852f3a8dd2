"""A driver's profile: its names for our topics and joints, and what else it takes to use it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from eyehand_core.errors import InputError, unknown_name
from eyehand_core.paths import find_config
from eyehand_core.settings import Positive, parse, read_yaml

TOPIC_NAME = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
# The last part of the name of each topic that a driver can stand behind.
ENDINGS = (
    *("joint_states", "joint_trajectory", "commands", "robot_description", "tf", "tf_static"),
    *("imu", "wrench", "forces", "external_wrench"),
    *("image_raw", "compressed", "camera_info", "trigger", "candidates", "markers"),
)

# What every node is told of a driver, as its parameters `driver.*`.
NAMED = ("topics", "joints", "rates")


@dataclass(frozen=True)
class DriverProfile:
    """One profile, or several combined. The keys of each mapping are our names."""

    format: Literal[1] = 1
    topics: dict[str, str] = field(default_factory=dict)
    joints: dict[str, str] = field(default_factory=dict)
    rates: dict[str, Positive] = field(default_factory=dict)
    """Messages a second that the driver publishes when it is well."""
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By node. Those of nodes that a graph lacks are passed over; `gripper_adapter` is added."""
    simulation: dict[str, Any] | None = None
    """How a simulator imitates the driver, if one can."""

    def __post_init__(self) -> None:
        for place, topics in {
            "topics": [*self.topics, *self.topics.values()],
            "rates": self.rates,
        }.items():
            if bad := [topic for topic in topics if not TOPIC_NAME.fullmatch(topic)]:
                raise ValueError(f"{place}: {bad[0][:80]!r} is not a valid topic name")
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
    return parse(DriverProfile, combined if imitable else combined | {"simulation": None}, names)


def merged(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Return nested mappings laid one over the other."""
    return dict(below) | {
        key: merged(below[key], value)
        if isinstance(value, Mapping) and isinstance(below.get(key), Mapping)
        else value
        for key, value in above.items()
    }


def driver_of(parameters: Mapping[str, Any]) -> DriverProfile:
    """Return the names that a node's parameters `driver.*` hold, such as those in a bag."""

    def under(prefix: str) -> Any:
        return {n.removeprefix(prefix): v for n, v in parameters.items() if n.startswith(prefix)}

    return DriverProfile(**{kind: under(f"driver.{kind}.") for kind in NAMED})
