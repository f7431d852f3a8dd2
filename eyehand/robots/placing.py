"""What `eyehand robot place` reads for its search, and the profile that it writes."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from eyehand.runtime.graph import by_node
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write
from eyehand_core.paths import resolve
from eyehand_core.robot import Robot
from eyehand_core.settings import parse_flat, read_yaml
from eyehand_sim.table_tennis.launchers import read_shots
from eyehand_sim.table_tennis.playability import CONVENTION
from paddle_mpc.placement.estimate import ArmPlacement
from paddle_mpc.placement.strikes import is_playable
from paddle_mpc.stroke.flight import PredictedFlight, exact_flight
from paddle_mpc.stroke.settings import PlannerSettings


def planner_settings(robot: Robot) -> PlannerSettings:
    """Return the stroke planner's settings as a robot's profile has them."""
    given = by_node(robot.profile.parameters, robot.path).get("stroke_planner", {})
    return parse_flat(PlannerSettings, given, robot.path)


def playable_flights(path: Path, fewest: int, most: int, table: BallModel) -> list[PredictedFlight]:
    """Return the first shots of a file that land on our court."""
    every = (exact_flight(ball, table) for ball in read_shots(path))
    flights = list(islice((flight for flight in every if is_playable(flight, table)), most))
    if len(flights) < fewest:
        raise InputError(
            f"{path}: {len(flights)} shots land on our court, and {fewest} are needed; "
            + CONVENTION
        )
    return flights


def write_placed_profile(
    robot: Robot, joints: tuple[str, ...], placement: ArmPlacement, out: Path
) -> None:
    """Write the robot's profile with the placement, and with the ready pose as its home."""
    content: dict[str, Any] = read_yaml(robot.path)
    for key in ("urdf", "srdf"):
        if content.get(key) and "://" not in content[key]:
            file = resolve(content[key], robot.path.parent).resolve()
            folder = out.resolve().parent
            content[key] = os.path.relpath(file, folder) if folder in file.parents else str(file)
    home = dict(zip(robot.joints, robot.home.tolist(), strict=True))
    content["home"] = home | dict(zip(joints, placement.ready.round(3).tolist(), strict=True))
    section = content["table_tennis"]
    section.pop("ready", None)
    section["stance"] = list(placement.profile.stance)
    section["attitude"] = list(placement.profile.attitude)
    text = yaml.safe_dump(content, sort_keys=False, default_flow_style=None, width=100)
    with atomic_write(out) as draft:
        draft.write_text(f"# Placed by `eyehand robot place`.\n{text}", encoding="utf-8")
