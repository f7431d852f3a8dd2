"""An arm that is bolted to a post, the boxes around a player, and what the arm touches."""

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.geometry import wxyz_of
from eyehand_core.robot import Robot
from eyehand_core.robot.obstacle import Obstacle
from eyehand_core.robot.player import PlayerProfile
from eyehand_sim.draws import Draws
from eyehand_sim.mujoco_robot import robot_spec
from eyehand_sim.table_tennis.scene import BOX, GREY
from eyehand_sim.world import place


def add_bolted_arm(
    room: mujoco.MjSpec,
    robot: Robot,
    random: np.random.Generator,
    world_to_scene: Array,
    prefix: str = "",
    draws: Draws | None = None,
) -> None:
    """Add the arm and its post where the profile has them in a `world` with this pose."""
    profile = robot.section("table_tennis", PlayerProfile)
    spec = robot_spec(robot, random, draws)
    root_to_scene = world_to_scene @ profile.root_to_world
    root = spec.body(robot.root_link)
    root.pos = root_to_scene[:3, 3]
    root.quat = wxyz_of(root_to_scene)
    place(room, spec, prefix=prefix)
    add_boxes(room, {"post": profile.post}, world_to_scene, prefix)


def add_boxes(
    room: mujoco.MjSpec, boxes: dict[str, Obstacle], world_to_scene: Array, prefix: str = ""
) -> None:
    """Add a body for each box. They stop a robot, and not the ball."""
    for name, box in boxes.items():
        pose = world_to_scene @ box.pose
        body = room.worldbody.add_body(pos=pose[:3, 3], quat=wxyz_of(pose))
        body.name = f"{prefix}box_{name}"
        body.add_geom(type=BOX, size=box.half_size, rgba=GREY)


class ArmContacts:
    """Finds what the moving links of one bolted arm touch."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, root: str) -> None:
        self._model = model
        self._data = data
        of_robot = model.body_rootid == model.body(root).id
        self._moving = (of_robot & (model.body_weldid != 0))[model.geom_bodyid]

    def first(self) -> str | None:
        """Name the bodies, if the arm or its paddle touches anything."""
        for pair in self._data.contact.geom:
            if self._moving[pair].any():
                one, other = (self._model.body(body).name for body in self._model.geom_bodyid[pair])
                return f"{one} touches {other}"
        return None
