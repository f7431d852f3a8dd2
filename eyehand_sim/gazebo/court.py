"""The table-tennis court in Gazebo, where DART bounces the ball."""

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import RADIUS, VZ, TrueSurface, X, Z
from eyehand_sim.draws import Draws
from eyehand_sim.gazebo.physics import GazeboPhysics
from eyehand_sim.gazebo.sdf import Bounces
from eyehand_sim.gazebo.shapes import GEOM, UNSEEN
from eyehand_sim.physics import PhysicsEngine
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import FIXED_OBSTACLES, HEIGHT, TOP_THICKNESS, Court

# DART's restitution is constant, so it is given that at each surface's usual speed of approach.
TABLE_APPROACH_M_S = 3.0
PADDLE_APPROACH_M_S = 5.0
# It leaves the other surface's restitution and friction as they are.
NEUTRAL_BALL = TrueSurface(restitution=1.0, softening=0.0, friction=2.0, grip=0.0)
# The table is tilted under a ball that has come this near.
TILTED_WITHIN_M = 0.05


def add_faces(room: mujoco.MjSpec, paddles: dict[str, tuple[float, float]]) -> None:
    """Add the shapes that only the ball meets. `paddles` has each link's radius and thickness."""
    half_top = np.array([court.LENGTH, court.WIDTH, TOP_THICKNESS]) / 2
    table = room.worldbody.add_body(name="table_top", mocap=True, pos=[0, 0, HEIGHT])
    table.add_geom(
        name=f"face_{court.TABLE_ROW}",
        type=GEOM.mjGEOM_BOX,
        size=half_top,
        pos=[0, 0, -TOP_THICKNESS / 2],
        **UNSEEN,
    )
    net_width = court.WIDTH + 2 * court.NET_OVERHANG
    half_net = np.array([court.NET_THICKNESS, net_width, court.NET_HEIGHT]) / 2
    room.worldbody.add_geom(
        name=f"face_{court.NET_ROW}",
        type=GEOM.mjGEOM_BOX,
        size=half_net,
        pos=[0, 0, HEIGHT + court.NET_HEIGHT / 2],
        **UNSEEN,
    )
    for index, (link, (radius, thickness)) in enumerate(paddles.items(), FIXED_OBSTACLES):
        size = [radius, thickness / 2, 0]
        room.body(link).add_geom(
            name=f"face_{index}", type=GEOM.mjGEOM_CYLINDER, size=size, **UNSEEN
        )


def constant_surfaces(surfaces: list[TrueSurface]) -> list[TrueSurface]:
    """Return the nearest that DART has to the table's, the net's and any paddles' surfaces."""
    paddles = len(surfaces) - FIXED_OBSTACLES
    approaches = [TABLE_APPROACH_M_S, 0.0] + [PADDLE_APPROACH_M_S] * paddles
    return [
        surface._replace(
            restitution=surface.restitution - surface.softening * approach, softening=0.0, grip=0.0
        )
        for surface, approach in zip(surfaces, approaches, strict=True)
    ]


def note_faces(bounces: Bounces, model: mujoco.MjModel, surfaces: list[TrueSurface]) -> None:
    """Give the shapes of `add_faces` their surfaces."""
    for index, surface in enumerate(surfaces):
        bounces.surfaces[model.geom(f"face_{index}").id] = surface


def court_for(
    physics: PhysicsEngine,
    random: np.random.Generator,
    paddles: list[tuple[float, float]],
    draws: Draws | None = None,
) -> Court:
    """Return the court that goes with an engine."""
    if isinstance(physics, GazeboPhysics):
        return GazeboCourt(random, paddles, physics, draws)
    return Court(random, paddles, draws)


class GazeboCourt(Court):
    """Reports what Gazebo's ball has met. `foresee` is ours, with DART's coefficients."""

    def __init__(
        self,
        random: np.random.Generator,
        paddles: list[tuple[float, float]],
        physics: GazeboPhysics,
        draws: Draws | None = None,
    ) -> None:
        super().__init__(random, paddles, draws)
        if draws and paddles:
            draws.cannot_apply("paddle_grip", "DART has no tangential restitution")
            constant = f"DART's restitution is constant: that at {PADDLE_APPROACH_M_S:g} m/s"
            draws.not_applied["paddle_softening"] = constant
        model = physics.model
        surfaces = constant_surfaces([TrueSurface(*row) for row in self._surfaces.tolist()])
        self._surfaces = np.array(surfaces)
        note_faces(physics.bounces, model, surfaces)
        self._ball = physics.add_ball(model.body("ball").id, self.air, NEUTRAL_BALL)
        [table] = model.body("table_top").mocapid
        self._table_position = physics.data.mocap_pos[table]
        self._table_wxyz = physics.data.mocap_quat[table]

    def follow(self, ball: Array) -> int:
        before = ball.copy()
        if self._ball.follow(ball):
            event = self.nearest(before)
            if event == court.TABLE:
                self._draw_scatter()
            return event
        if 0 < ball[Z] - RADIUS - HEIGHT < TILTED_WITHIN_M and ball[VZ] < 0:
            self._tilt_table(ball)
        if ball[Z] < RADIUS:
            return court.FLOOR
        return court.CROSSED if (before[X] < 0) != (ball[X] < 0) else court.NOTHING

    def _tilt_table(self, ball: Array) -> None:
        """Give the next bounce its scattered normal, and keep the height under the ball."""
        mujoco.mju_quatZ2Vec(self._table_wxyz, np.append(self._scatter, 1.0))
        self._table_position[Z] = HEIGHT + self._scatter @ ball[:Z]
