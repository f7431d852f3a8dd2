"""The juggler's balls in Gazebo, where DART bounces them from the paddle and from each other."""

import math

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import RADIUS, TrueSurface
from eyehand_sim.gazebo.physics import GazeboPhysics
from eyehand_sim.gazebo.shapes import GEOM, UNSEEN
from eyehand_sim.juggling.balls import BALL_RESTITUTION, FLYING, NO_HIT, SEATED, Balls, ride, tilt

FACE = "paddle_face"
FACE_THICKNESS = 0.008
# So much inertia, in kg m^2, that no impact turns the face. The paddle only slides, and feels none.
FACE_INERTIA, FACE_MASS = 100.0, 1e-4
BALL = TrueSurface(math.sqrt(BALL_RESTITUTION), 0.0, 1.0, 0.0)


def add_face(paddle: mujoco.MjsBody, radius: float, *, tilting: bool = True) -> None:
    """Add the disc that only the balls meet, on two hinges by which its faults are set."""
    face = paddle.add_body(name=FACE, mass=FACE_MASS, inertia=[FACE_INERTIA] * 3, ipos=[0, 0, 0])
    face.explicitinertial = True
    for name, axis in (("x", [0, 1, 0]), ("y", [-1, 0, 0])) if tilting else ():
        face.add_joint(name=f"face_tilt_{name}", axis=axis)
    size, centre = [radius, FACE_THICKNESS / 2, 0], [0, 0, -FACE_THICKNESS / 2]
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
    ) -> None:
        super().__init__(paddle_radius, workspace_radius, mass, random)
        model = physics.model
        physics.bounces.surfaces[model.geom(FACE).id] = against_ball(self.rig.surface)
        bodies = np.flatnonzero(model.body_mocapid >= 0).tolist()
        self._balls = [physics.add_ball(body, self.rig.air, BALL) for body in bodies]
        self._tilt, self._tilting = physics.data.qpos[-2:], physics.data.qvel[-2:]

    def step(self, position: Array, velocity: Array) -> int:
        hit, kicked = NO_HIT, 0
        for index, (state, ball) in enumerate(zip(self.states, self._balls, strict=True)):
            if self.modes[index] == SEATED and not ride(state, velocity):
                self.modes[index] = FLYING
            if self.modes[index] != FLYING:
                continue
            struck, height = ball.follow(state), state[2] - position[2]
            if struck and 0 < height < 1.5 * RADIUS:
                hit = index
                self._draw_scatter()
            elif 0 < height < 2 * RADIUS:
                self._tilt[:], self._tilting[:] = tilt(position, self._scatter, self.rig)[:2], 0.0
            else:
                kicked += struck
        self.collisions += kicked // 2
        return hit
