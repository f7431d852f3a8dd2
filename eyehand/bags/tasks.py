"""Which task a bag holds, even if it has nothing but a robot's sensors."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from eyehand.bags.setting import Setting

TaskOption = Annotated[
    Literal["table-tennis", "rally", "game", "ball-tracking", "balance", "walk", "juggle", "hanoi"]
    | None,
    typer.Option("--task", help="The task, where the bag's topics and the robot do not tell it."),
]


def infer_task(setting: "Setting", topics: Collection[str]) -> str | None:
    """Return the task that the bag names, or else the one that its robot and cameras suggest."""
    sections = setting.robot.sections if setting.robot else {}
    cameras = any(topic.endswith("/camera_info") for topic in topics)
    # The nodes of these two are a part of table tennis, so their topics settle nothing.
    if setting.task not in (None, "balance", "ball-tracking"):
        return setting.task
    if "juggling" in sections:
        return "juggle"
    if "gripper" in sections:
        return "hanoi"
    if "table_tennis" in sections and cameras:
        return "table-tennis"
    if setting.task:
        return setting.task
    if "feet" in sections:
        return "balance"
    return "ball-tracking" if cameras else None
