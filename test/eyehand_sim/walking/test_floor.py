import math
from types import SimpleNamespace

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyehand_core.humanoid import Feet
from eyehand_core.robot import load_robot
from eyehand_sim.humanoid.soles import add_humanoid
from eyehand_sim.walking.floor import TILE, Unevenness, lay_tiles
from eyehand_sim.walking.referee import WalkReferee
from eyehand_sim.world import compile_room, empty_room

FEET = Feet(("left", "right"), (0.24, 0.14), 100.0, sensors=("left", "right"))


@pytest.mark.parametrize(
    ("name", "height", "sole"), [("humanoid", 1.65, 0.24), ("ishuro", 0.853, 0.137)]
)
def test_the_uneven_floor_is_that_of_the_standard_conditions(name, height, sole):
    robot = load_robot(name)
    room = empty_room()
    random = np.random.default_rng(1)
    add_humanoid(room, robot, random)
    lay_tiles(room, robot, Unevenness(), np.array([2.0, -1.0]), random, "gazebo")
    model, data = compile_room(room, name)
    for joint, angle in zip(robot.joints, robot.home, strict=True):
        data.joint(joint).qpos = angle
    mujoco.mj_kinematics(model, data)
    tiles = [geom for geom in range(model.ngeom) if model.geom(geom).name.startswith(TILE)]
    normal = data.geom_xmat[tiles[0]].reshape(3, 3)[:, 2]
    tops = data.geom_xpos[tiles] @ normal + model.geom_size[tiles, 2]
    assert math.degrees(math.acos(normal[2])) == pytest.approx(1.5)
    assert np.ptp(tops) == pytest.approx(0.004 * height, rel=0.05)
    assert model.geom_size[tiles, :2] == pytest.approx(sole)
    assert np.linalg.norm(data.geom_xpos[tiles, :2] - [2.0, -1.0], axis=1).min() < 1.5 * sole
    first = tops[tiles.index(model.geom(f"{TILE}_0_0").id)]
    for pad in ("left_pad", "right_pad"):
        assert data.body(pad).xpos @ normal == pytest.approx(first, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_sole_across_a_tiles_edge_rests_on_both_of_its_sides(seed, humanoid):
    room = empty_room()
    random = np.random.default_rng(seed)
    add_humanoid(room, humanoid, random)
    lay_tiles(room, humanoid, Unevenness(slope_deg=0, step=0, margin=1), np.zeros(2), random)
    sole = room.worldbody.add_body(name="sole")
    sole.add_freejoint(name="sole")
    sole.add_geom(name="sole", type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.12, 0.07, 0.005])
    model, data = compile_room(room, "floor")
    tile = model.geom(f"{TILE}_1_1")
    for _ in range(40):
        angles = random.normal(0, [0.2, 5e-4, 5e-4])
        data.joint("sole").qpos = [
            tile.pos[0] + 0.24,
            tile.pos[1],
            0.005 - 2e-4,
            *np.roll(Rotation.from_euler("ZYX", angles).as_quat(), 1),
        ]
        mujoco.mj_fwdPosition(model, data)
        own = np.isin(data.contact.geom, [tile.id, model.geom("sole").id]).all(axis=1)
        assert np.ptp(data.contact.pos[own, 1]) > 0.1


def truth(left, right, loads=(50, 50), pelvis_yaw=0.0):
    wrenches = np.outer(loads, [0, 0, 1, 0, 0, 0])
    positions = np.array([[*left, 0], [*right, 0]])
    rotations = np.array([np.eye(3)] * 2)
    positions[:, 2] = [0.02 * (load == 0) for load in loads]
    return SimpleNamespace(
        wrenches=wrenches, sole_positions=positions, sole_rotations=rotations, pelvis_yaw=pelvis_yaw
    )


def test_the_referee_times_a_walk_from_lift_off_to_touch_down():
    referee = WalkReferee((0.5, 0.0, 0.1), FEET, 100.0)
    for time, state in [
        (0.0, truth((1, 0.1), (1, -0.1))),
        (0.05, truth((1, 0.1), (1, -0.1))),
        (0.1, truth((1.2, 0.1), (1, -0.1), (0, 100))),
        (0.19, truth((1.4, 0.1), (1, -0.1), pelvis_yaw=-0.2)),
        (0.28, truth((1.4, 0.1), (1.2, -0.1), (100, 0))),
        (0.37, truth((1.4, 0.1), (1.4, -0.1))),
    ]:
        referee.judge(time, state, down=False)
    assert not referee.feet_overlap
    result = referee.result()
    assert result.pop("turn_peak_deg") == pytest.approx(11.46, abs=0.01)
    assert result == pytest.approx(
        {"falls": 0, "steps": 2, "goal_error_m": 0.1, "goal_error_deg": 5.73, "speed_m_s": 1.25},
        abs=0.001,
    )
    referee.judge(0.4, truth((1.4, 0.1), (1.6, -0.03)), down=False)
    assert referee.feet_overlap
