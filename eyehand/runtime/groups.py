"""Which nodes share a process, and how urgent each process is."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

import msgspec

from eyehand_core.errors import InputError
from eyehand_core.scheduling import (
    HIGHEST_PRIORITY,
    HOW_TO_PERMIT,
    check_processors,
    may_take_priority,
)

ClockName = Literal["lockstep", "free"]
Layout = Literal["each", "grouped"]

# A frame can take these longer than a control tick can wait.
READERS_OF_IMAGES = ("ball_detector", "hanoi_perception")
# So can the planning of a grasp.
SLOW_PLANNERS = ("hanoi_sequencer",)
BALL_FOLLOWERS = ("ball_tracker", "trajectory_predictor")
GUARDS = ("safety_guard", "force_watchdog", "gripper_adapter", "unitree_bridge")
OPERATORS = ("autostart", "monitor")
DISPLAYS = ("ball_display", "robot_display", "calibration_publisher")


class Role(StrEnum):
    """What a process is for."""

    PLANT = "plant"
    GUARD = "guard"
    CONTROL = "control"
    VISION = "vision"
    OPERATOR = "operator"
    DISPLAY = "display"
    RECORDER = "recorder"


SHARING_ROLES = (Role.CONTROL, Role.VISION, Role.OPERATOR, Role.DISPLAY)
# How far each role lies below the priority that the user gives. The others get none.
PRIORITY_STEPS = {Role.PLANT: 0, Role.GUARD: 0, Role.CONTROL: 1, Role.VISION: 2}
# These give way to the guard and the controllers, even where no real-time priority is to be had.
NICENESS = {Role.VISION: 5, Role.OPERATOR: 10, Role.DISPLAY: 10}
LOWEST_PRIORITY = 1 + max(PRIORITY_STEPS.values())


@dataclass(frozen=True)
class ProcessTiming:
    """How a graph's processes are laid out and scheduled."""

    clock: ClockName = "lockstep"
    processes: Layout = "grouped"
    priority: int = 0
    """The guard's real-time priority; 0 for none."""
    cpus: tuple[int, ...] = ()
    """The processors for the guard, control and vision; any if empty."""

    def check(self, option_format: str) -> None:
        """Raise `InputError` for what this machine does not permit."""

        def typed(name: str) -> str:
            return option_format.format(name=name, flag=name)

        if self.priority and not LOWEST_PRIORITY <= self.priority <= HIGHEST_PRIORITY:
            valid = f"{LOWEST_PRIORITY} to {HIGHEST_PRIORITY}, or 0 for none"
            raise InputError(f"{typed('priority')} is {self.priority}: expected {valid}")
        if self.priority and not may_take_priority(self.priority):
            raise InputError(f"{typed('priority')} {self.priority} is refused: {HOW_TO_PERMIT}")
        try:
            check_processors(self.cpus)
        except InputError as error:
            raise InputError(f"{typed('cpus')}: {error}") from None


LOCK_STEP = ProcessTiming()


class Member(msgspec.Struct, frozen=True):
    """A node of a group. `parameters` holds only what differs from its defaults."""

    module: str
    parameters: dict[str, Any]
    remappings: dict[str, str]
    namespace: str = ""
    replacement: str = ""
    """A user's module, whose node runs under this one's name."""

    @property
    def name(self) -> str:
        """The node's and its executable's name."""
        return self.module.rpartition(".")[2]


class Group(msgspec.Struct, frozen=True):
    """One process. Any member's executable runs it, given `--group` and a file that holds this."""

    role: Role
    members: list[Member]
    free_clock: bool = False
    outlives_members: bool = True
    """Whether the others go on when a member fails, as they must on a robot."""
    priority: int = 0
    cpus: tuple[int, ...] = ()
    peers: tuple[str, ...] = ()
    """The nodes, by their paths, that it must have discovered before it calls itself ready."""

    @property
    def name(self) -> str:
        """What the log calls the process."""
        return self.members[0].name if len(self.members) == 1 else self.role.value

    def write(self, folder: Path) -> Path:
        """Write the file for `--group`, and return its path."""
        namespace = self.members[0].namespace.replace("/", ".")
        path = folder / f"{namespace}.{self.name}.group.json".lstrip(".")
        path.write_bytes(msgspec.json.encode(self))
        return path


def arrange(members: Sequence[Member], timing: ProcessTiming, *, simulated: bool) -> list[Group]:
    """Return the processes for these nodes, in their order. Each robot has its own."""
    watching = {member.namespace for member in members if member.name in READERS_OF_IMAGES}
    groups: dict[object, Group] = {}
    for member in members:
        role = _role(member.name, reads_images=member.namespace in watching)
        # A user's code may block or crash, and must not take the balance controller with it.
        is_users = member.replacement or member.parameters.get("implementation")
        shares = timing.processes == "grouped" and role in SHARING_ROLES and not is_users
        key = (member.namespace, role if shares else member.name)
        if key not in groups:
            is_urgent = role in PRIORITY_STEPS
            groups[key] = Group(
                role,
                members=[],
                free_clock=timing.clock == "free",
                outlives_members=not simulated,
                priority=max(timing.priority - PRIORITY_STEPS[role], 0) if is_urgent else 0,
                cpus=timing.cpus if is_urgent and role is not Role.PLANT else (),
            )
        groups[key].members.append(member)
    return list(groups.values())


def _role(name: str, *, reads_images: bool) -> Role:
    if name.endswith("_simulator"):
        return Role.PLANT
    if name in READERS_OF_IMAGES + SLOW_PLANNERS or (reads_images and name in BALL_FOLLOWERS):
        return Role.VISION
    by_name = {
        **dict.fromkeys(GUARDS, Role.GUARD),
        **dict.fromkeys(OPERATORS, Role.OPERATOR),
        **dict.fromkeys(DISPLAYS, Role.DISPLAY),
        "recorder": Role.RECORDER,
    }
    return by_name.get(name, Role.CONTROL)
