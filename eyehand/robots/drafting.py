"""From a URDF to a profile for a task."""

from collections.abc import Callable, Mapping
from pathlib import Path

from eyehand.robots.basics import begin_draft
from eyehand.robots.draft import ProfileDraft
from eyehand.robots.grasping import draft_grasping_arm
from eyehand.robots.playing import draft_player
from eyehand.robots.standing import draft_humanoid
from eyehand_core.errors import InputError, unknown_name

DRAFTERS: dict[str, Callable[[ProfileDraft], object]] = {
    "hanoi": draft_grasping_arm,
    "table-tennis": draft_player,
    "balance": draft_humanoid,
    "walk": draft_humanoid,
}


def draft_profile(
    urdf: str, task: str, path: Path, xacro_arguments: Mapping[str, str], srdf: str = ""
) -> ProfileDraft:
    """Return a draft that is to be saved as `path`. The files are named as from the shell."""
    drafter = DRAFTERS.get(task.lower().replace("_", "-"))
    if drafter is None:
        raise InputError(f"--task: {unknown_name('task', task, DRAFTERS)}")
    draft = begin_draft(path.absolute(), urdf, xacro_arguments, srdf)
    drafter(draft)
    draft.robot()
    return draft
