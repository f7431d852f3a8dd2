"""What is handed to Gazebo, checked without it."""

import itertools

import mujoco
import numpy as np
import pytest

from eyehand_core.hanoi.toy import load_toy
from eyehand_core.robot import load_robot
from eyehand_sim.gazebo import sdf
from eyehand_sim.gazebo.drives import Drives
from eyehand_sim.hanoi.scene import hanoi_cell
from eyehand_sim.humanoid.soles import add_humanoid
from eyehand_sim.mujoco_robot import robot_spec
from eyehand_sim.servos import STEPS_PER_TICK, Servos
from eyehand_sim.world import compile_room, empty_room, place


def written(model, folder):
    scene, world = sdf.SdfWriter(model, folder), sdf.new_world()
    for root in np.unique(model.body_rootid).tolist():
        scene.add_physical(world, root)
    return world


def test_shapes_of_two_models_collide_as_they_do_in_mujoco(tmp_path):
    room = hanoi_cell(
        load_robot("iiwa14"), load_toy("pegs"), 6, (0.58, 0, 0), np.random.default_rng(0)
    )
    model, _ = compile_room(room, "")
    masks = {
        int(shape.get("name").rpartition("_")[2]): int(shape.findtext(".//collide_bitmask"))
        for shape in written(model, tmp_path).iter("collision")
    }
    assert len(masks) > 6 * 13
    for one, other in itertools.combinations(masks, 2):
        bodies = model.geom_bodyid[[one, other]]
        if model.body_weldid[bodies].any() and len(set(model.body_rootid[bodies])) == 2:
            wanted = model.geom_contype[[one, other]] & model.geom_conaffinity[[other, one]]
            assert bool(masks[one] & masks[other]) == wanted.any()


@pytest.mark.parametrize("name", ["humanoid", "ishuro"])
def test_a_humanoid_keeps_its_mass_and_gets_a_sensor_under_each_sole(tmp_path, name):
    room = empty_room()
    add_humanoid(room, load_robot(name), np.random.default_rng(0))
    model, _ = compile_room(room, name)
    world = written(model, tmp_path)
    mass = sum(float(element.text) for element in world.iter("mass"))
    assert mass == pytest.approx(model.body_mass.sum(), abs=1e-3)
    assert [topic.text for topic in world.iterfind(".//sensor/topic")] == ["left_pad", "right_pad"]


def test_an_arm_without_rotors_moves_under_the_drives_as_one_with_them():
    robot, room = load_robot("iiwa14"), empty_room()
    room.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    room.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    place(room, robot_spec(robot, np.random.default_rng(0)))
    model, data = compile_room(room, "")
    model.dof_armature[7:] = 0.0  # The fingers' rotors become real mass.
    mujoco.mj_setConst(model, data)
    reference = mujoco.MjData(model)
    both = [Servos(robot, model, data), Servos(robot, model, reference)]
    drives = Drives(model, data)
    data.qacc[:] = 0.0
    drives.plant.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
    bare, moved = mujoco.MjData(drives.plant), 0.0
    bare.qpos = data.qpos
    for servos in both:
        servos.controllers["gripper_controller"].receive(np.array([0.03]))
        servos.controllers["arm_controller"]._motion.knots[:, 0] += 0.01
    for step in range(150):
        for servos in both:
            servos.begin_tick(0.0)
            servos.actuate(step % STEPS_PER_TICK)
        mujoco.mj_step(model, reference)
        bare.qfrc_applied = drives.efforts(np.zeros(model.nv))
        mujoco.mj_step(drives.plant, bare)
        data.qpos, data.qvel, data.qacc = bare.qpos, bare.qvel, bare.qacc
        assert data.qpos[:7] == pytest.approx(reference.qpos[:7], abs=5e-4)
        moved = np.abs(both[0].position - robot.home).min()
    assert moved > 0.005
