"""A MuJoCo world with a floor and lights, to which a simulator adds its robots and objects."""

import logging
import math
import warnings
from collections.abc import Sequence

import mujoco

from eyehand_core.errors import InputError, RunError
from eyehand_sim.mujoco_robot import one_line

STEP = 0.001  # s, of the physics
FLOOR_FRICTION = 0.8
WORLD_BODY = 0  # MuJoCo's id for all that is fixed
# A joint velocity beyond this (rad/s or m/s) means that the integration has diverged.
DIVERGED_VELOCITY = 1e6

_EMPTY_ROOM = f"""
<mujoco>
  <compiler angle="radian"/>
  <option timestep="{STEP}" integrator="implicitfast"><flag autoreset="disable"/></option>
  <visual>
    <global offwidth="1920" offheight="1080"/>
    <headlight ambient="0.4 0.4 0.4" diffuse="0.35 0.35 0.35" specular="0 0 0"/>
  </visual>
  <statistic extent="3" center="0 0 0.8"/>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1="0.25 0.28 0.33" rgb2="0.1 0.11 0.13"
             width="32" height="192"/>
  </asset>
  <worldbody>
    <light directional="true" pos="0 0 5" dir="0.2 0.3 -1" diffuse="0.55 0.55 0.55"
           specular="0.1 0.1 0.1" castshadow="false"/>
    <geom name="floor" type="plane" size="8 8 1" rgba="0.42 0.25 0.22 1"
          friction="{FLOOR_FRICTION} 0.005 0.0001" priority="1"/>
  </worldbody>
</mujoco>
"""


def empty_room() -> mujoco.MjSpec:
    """Return a specification with a geom `floor` at z = 0."""
    # Left to itself, MuJoCo warns on standard output and in a file in the working folder.
    mujoco.set_mju_user_warning(logging.getLogger(__name__).info)
    return mujoco.MjSpec.from_string(_EMPTY_ROOM)


def yawed(angle: float) -> list[float]:
    """Return the quaternion (w, x, y, z) of a rotation about z."""
    return [math.cos(angle / 2), 0.0, 0.0, math.sin(angle / 2)]


def place(
    room: mujoco.MjSpec,
    part: mujoco.MjSpec,
    position: Sequence[float] = (0.0, 0.0, 0.0),
    yaw: float = 0.0,
    prefix: str = "",
) -> None:
    """Attach a robot or an object to the room, with `prefix` before each of its names."""
    frame = room.worldbody.add_frame(pos=position, quat=yawed(yaw))
    room.attach(part, prefix=prefix, frame=frame)


def compile_room(room: mujoco.MjSpec, source: object) -> tuple[mujoco.MjModel, mujoco.MjData]:
    """Return the model and its data. An error message names `source` as the input at fault."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Attaching a spec with an empty prefix")
            model = room.compile()
    except ValueError as error:
        raise InputError(f"{source}: MuJoCo refuses the model: {one_line(error)}") from None
    return model, mujoco.MjData(model)


def check_stable(data: mujoco.MjData) -> None:
    """Raise `RunError` if the integration has blown up."""
    if not math.hypot(*data.qvel.tolist()) < DIVERGED_VELOCITY:
        raise RunError(f"the physics diverged at {data.time:.3f} s; check the robot's inertias")
