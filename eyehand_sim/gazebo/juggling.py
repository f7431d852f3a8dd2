"""The juggler's balls in Gazebo, where DART bounces them from the paddle and from each other."""

import math

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import RADIUS, TrueSurface, Z
from eyehand_sim.draws import Draws
from eyehand_sim.gazebo.physics import GazeboPhysics
from eyehand_sim.gazebo.shapes import GEOM, UNSEEN
from eyehand_sim.juggling.balls import BALL_RESTITUTION, FLYING, NO_HIT, SEATED, Balls, ride, tilt

FACE = "paddle_face"
FACE_THICKNESS_M = 0.008
# So much that no impact turns the face. The paddle only slides, and feels none of it.
FACE_INERTIA_KG_M2 = 100.0
# So little that it adds nothing to the paddle's.
FACE_MASS_KG = 1e-4
# The hinges that tilt the face's normal towards +x and +y.
TILT_AXES = {"x": [0, 1, 0], "y": [-1, 0, 0]}
# A ball whose centre is this near above the face has bounced from it, and not from another ball.
HIT_HEIGHT_M = 1.5 * RADIUS
# The face is given its tilt for a ball whose centre has come this near.
TILTED_WITHIN_M = 2 * RADIUS
# DART multiplies the restitutions of two balls that meet.
BALL = TrueSurface(restitution=math.sqrt(BALL_RESTITUTION), softening=0.0, friction=1.0, grip=0.0)


def add_face(paddle: mujoco.MjsBody, radius: float, *, tilting: bool = True) -> None:
    """Add the disc that only the balls meet, on two hinges by which its faults are set."""
    inertia = [FACE_INERTIA_KG_M2] * 3
    face = paddle.add_body(name=FACE, mass=FACE_MASS_KG, inertia=inertia, ipos=[0, 0, 0])
    face.explicitinertial = True
    if tilting:
        for name, axis in TILT_AXES.items():
            face.add_joint(name=f"face_tilt_{name}", axis=axis)
    size = [radius, FACE_THICKNESS_M / 2, 0]
    centre = [0, 0, -FACE_THICKNESS_M / 2]
    face.add_geom(name=FACE, type=GEOM.mjGEOM_CYLINDER, size=size, pos=centre, **UNSEEN)


def against_ball(paddle: TrueSurface) -> TrueSurface:
    """Return the surface whose restitution, times the ball's own, is the paddle's."""
    return paddle._replace(restitution=paddle.restitution / BALL.restitution)


class GazeboBalls(Balls):
    """The mocap bodies are the balls. One in a hand or in the calibration ring is not DART's."""

    def __init__(
        self,
        paddle_radius: float,
        workspace_radius: float,
        mass: float,
        random: np.random.Generator,
        physics: GazeboPhysics,
        draws: Draws | None = None,
    ) -> None:
        super().__init__(paddle_radius, workspace_radius, mass, random, draws)
        if draws:
            draws.cannot_apply("juggling_spin_loss", "DART's impacts take no spin away")
        model = physics.model
        physics.bounces.surfaces[model.geom(FACE).id] = against_ball(self.rig.surface)
        bodies = np.flatnonzero(model.body_mocapid >= 0).tolist()
        self._balls = [physics.add_ball(body, self.rig.air, BALL) for body in bodies]
        # The face's hinges are the model's last joints.
        self._tilt = physics.data.qpos[-len(TILT_AXES) :]
        self._tilt_speed = physics.data.qvel[-len(TILT_AXES) :]

    def step(self, position: Array, velocity: Array) -> int:
        hit = NO_HIT
        struck_by_balls = 0
        for index, (state, ball) in enumerate(zip(self.states, self._balls, strict=True)):
            if self.modes[index] == SEATED and not ride(state, velocity):
                self.modes[index] = FLYING
            if self.modes[index] != FLYING:
                continue
            struck = ball.follow(state)
            height = state[Z] - position[Z]
            if struck and 0 < height < HIT_HEIGHT_M:
                hit = index
                self._draw_scatter()
            elif 0 < height < TILTED_WITHIN_M:
                self._tilt[:] = tilt(position, self._scatter, self.rig)[:Z]
                self._tilt_speed[:] = 0.0
            elif struck:
                struck_by_balls += 1
        self.collisions += struck_by_balls // 2
        return hit
