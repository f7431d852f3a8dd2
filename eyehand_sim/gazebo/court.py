"""The table-tennis court in Gazebo, where DART bounces the ball."""

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import RADIUS, TrueSurface
from eyehand_sim.gazebo.physics import GazeboPhysics
from eyehand_sim.gazebo.sdf import Bounces
from eyehand_sim.gazebo.shapes import GEOM, UNSEEN
from eyehand_sim.physics import PhysicsEngine
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import FIXED_OBSTACLES, HEIGHT, TOP_THICKNESS, Court

# DART's restitution is constant: it is that at these usual speeds of approach, in m/s.
TABLE_APPROACH, PADDLE_APPROACH = 3.0, 5.0
# It leaves the other surface's restitution and friction as they are.
NEUTRAL_BALL = TrueSurface(restitution=1.0, softening=0.0, friction=2.0, grip=0.0)
# The table is tilted under a ball that has come this near, in m.
TILTED_WITHIN = 0.05


def add_faces(room: mujoco.MjSpec, paddles: dict[str, tuple[float, float]]) -> None:
    """Add the shapes that only the ball meets. `paddles` has each link's radius and thickness."""
    top = np.array([court.LENGTH, court.WIDTH, TOP_THICKNESS]) / 2
    table = room.worldbody.add_body(name="table_top", mocap=True, pos=[0, 0, HEIGHT])
    table.add_geom(name="face_0", type=GEOM.mjGEOM_BOX, size=top, pos=[0, 0, -top[2]], **UNSEEN)
    net = (
        np.array([court.NET_THICKNESS, court.WIDTH + 2 * court.NET_OVERHANG, court.NET_HEIGHT]) / 2
    )
    centre = [0, 0, HEIGHT + net[2]]
    room.worldbody.add_geom(name="face_1", type=GEOM.mjGEOM_BOX, size=net, pos=centre, **UNSEEN)
    for index, (link, (radius, thickness)) in enumerate(paddles.items(), FIXED_OBSTACLES):
        size = [radius, thickness / 2, 0]
        room.body(link).add_geom(
            name=f"face_{index}", type=GEOM.mjGEOM_CYLINDER, size=size, **UNSEEN
        )


def constant_surfaces(surfaces: list[TrueSurface]) -> list[TrueSurface]:
    """Return the nearest that DART has to the table's, the net's and any paddles' surfaces."""
    approaches = [TABLE_APPROACH, 0.0] + [PADDLE_APPROACH] * (len(surfaces) - FIXED_OBSTACLES)
    return [
        TrueSurface(surface.restitution - surface.softening * approach, 0.0, surface.friction, 0.0)
        for surface, approach in zip(surfaces, approaches, strict=True)
    ]


def note_faces(bounces: Bounces, model: mujoco.MjModel, surfaces: list[TrueSurface]) -> None:
    """Give the shapes of `add_faces` their surfaces."""
    for index, surface in enumerate(surfaces):
        bounces.surfaces[model.geom(f"face_{index}").id] = surface


def court_for(
    physics: PhysicsEngine, random: np.random.Generator, paddles: list[tuple[float, float]]
) -> Court:
    """Return the court that goes with an engine."""
    if isinstance(physics, GazeboPhysics):
        return GazeboCourt(random, paddles, physics)
    return Court(random, paddles)


class GazeboCourt(Court):
    """Reports what Gazebo's ball has met. `foresee` is ours, with DART's coefficients."""

    def __init__(
        self,
        random: np.random.Generator,
        paddles: list[tuple[float, float]],
        physics: GazeboPhysics,
    ) -> None:
        super().__init__(random, paddles)
        model, data = physics.model, physics.data
        surfaces = constant_surfaces([TrueSurface(*row) for row in self._surfaces.tolist()])
        self._surfaces = np.array(surfaces)
        note_faces(physics.bounces, model, surfaces)
        self._ball = physics.add_ball(model.body("ball").id, self.air, NEUTRAL_BALL)
        table = model.body("table_top").mocapid[0]
        self._table_position, self._table_turn = data.mocap_pos[table], data.mocap_quat[table]

    def follow(self, ball: Array) -> int:
        before = ball.copy()
        if self._ball.follow(ball):
            event = self.nearest(before)
            if event == court.TABLE:
                self._draw_scatter()
            return event
        if 0 < ball[2] - RADIUS - HEIGHT < TILTED_WITHIN and ball[5] < 0:
            self._tilt_table(ball)
        if ball[2] < RADIUS:
            return court.FLOOR
        return court.CROSSED if (before[0] < 0) != (ball[0] < 0) else court.NOTHING

    def _tilt_table(self, ball: Array) -> None:
        """Give the next bounce its scattered normal, and keep the height under the ball."""
        mujoco.mju_quatZ2Vec(self._table_turn, np.append(self._scatter, 1.0))
        self._table_position[2] = HEIGHT + self._scatter @ ball[:2]
