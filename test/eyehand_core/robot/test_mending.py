"""Descriptions with the habits and faults of makers' own, in the core and in MuJoCo."""

import mujoco
import numpy as np
import pytest
import trimesh
import yaml

from eyehand.bags.setting import RecordedRobot, write_robot
from eyehand_core.errors import InputError
from eyehand_core.hanoi.profile import ArmProfile, Gripper
from eyehand_core.robot import load_robot
from eyehand_core.robot.description import robot_from
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.shapes import RobotShapes
from eyehand_sim.mujoco_robot import robot_spec

BALL = '<sphere radius="0.05"/>'
PROFILE = {
    "urdf": "chain.urdf",
    "limits": {"acceleration": {"*": 10}},
    "controllers": {"arm": {"type": "trajectory", "joints": ["*"]}},
    "owners": {},
}


def link(name, shape=BALL, mass=1.0, moments=(0.01, 0.01, 0.01)):
    inertia = '<inertia ixx="{}" iyy="{}" izz="{}" ixy="0" ixz="0" iyz="0"/>'.format(*moments)
    inertial = f'<inertial><mass value="{mass}"/>{inertia}</inertial>' if mass else ""
    collision = f"<collision><geometry>{shape}</geometry></collision>" if shape else ""
    return f'<link name="{name}">{inertial}{collision}</link>'


def joint(parent, child, z=0.0, kind="revolute", more=""):
    return f"""<joint name="to_{child}" type="{kind}"><parent link="{parent}"/>
      <child link="{child}"/><origin xyz="0 0 {z}"/><axis xyz="0 1 0"/>
      <limit lower="-3.2" upper="3.2" effort="5" velocity="2"/>{more}</joint>"""


def chain(heights, links=()):
    """Links l0, l1, ..., each on a joint so high above the one before."""
    links = [*links, *(link(f"l{n}") for n in range(len(links), len(heights) + 1))]
    return "".join(links + [joint(f"l{n}", f"l{n + 1}", z) for n, z in enumerate(heights)])


def load(folder, parts, **keys):
    (folder / "chain.urdf").write_text(f'<robot name="chain">{parts}</robot>')
    return robot_from(PROFILE | keys, folder / "chain.yaml")


def compiled(robot):
    return robot_spec(robot, np.random.default_rng(0)).compile()


def contacts(robot, positions):
    model = compiled(robot)
    data = mujoco.MjData(model)
    data.qpos = positions
    mujoco.mj_forward(model, data)
    bodies = model.geom_bodyid[data.contact.geom]
    return {"-".join(sorted(model.body(body).name for body in pair)) for pair in bodies}


@pytest.mark.parametrize("seed", range(5))
def test_any_inertia_is_mended_to_a_possible_one_and_a_possible_one_stays(tmp_path, seed):
    moments = np.random.default_rng(seed).uniform(-0.002, 0.02, 3)
    robot = load(tmp_path, chain([0.3], [link("l0"), link("l1", moments=moments)]))
    mended = np.diag(RobotModel(robot).model.inertias[1].inertia)
    assert mended.min() > 0
    assert 2 * mended.max() <= mended.sum()
    was_possible = 2 * moments.max() <= moments.sum()
    assert np.allclose(mended, moments) == was_possible == (not robot.mends)
    compiled(robot)


def test_a_slightly_wrong_inertia_changes_slightly_and_says_so(tmp_path):
    robot = load(tmp_path, chain([0.3], [link("l0"), link("l1", moments=(0.01, 0.01, 0.0205))]))
    assert robot.mends == ("link 'l1' has an inertia that no body can have; it is changed by 1.3%",)


def test_an_inertia_in_other_units_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"'l1': an inertia of 10000 .* in kg m\^2"):
        load(tmp_path, chain([0.3], [link("l0"), link("l1", moments=(1e4, 1e4, 1e4))]))


def test_moving_links_without_mass_get_one(tmp_path):
    links = [link("l0", mass=0), link("l1", shape="", mass=0), link("l2", mass=0)]
    model = compiled(load(tmp_path, chain([0.3, 0.0, 0.4], links)))
    assert model.body("l1").mass < 0.002
    assert 2 < model.body("l2").mass < 10


@pytest.mark.parametrize(("root", "kind"), [("world", "fixed"), ("odom", "floating")])
def test_a_free_robot_is_cut_from_the_world(tmp_path, root, kind):
    parts = link(root, "", 0) + joint(root, "l0", kind=kind) + chain([0.3])
    robot = load(tmp_path, parts, floating_base=True)
    assert (robot.root_link, compiled(robot).nv) == ("l0", 7)


def test_a_player_s_root_is_not_the_simulator_s_world(tmp_path):
    parts = link("world", "", 0) + joint("world", "l0", kind="fixed") + chain([0.3])
    robot = load(tmp_path, parts, table_tennis={})
    assert compiled(robot).body(robot.root_link).id > 0


def test_mimics_follow_through_a_chain_and_lock_with_their_leader(tmp_path):
    parts = chain([0.3, 0.3]) + link("a") + link("b")
    parts += joint("l2", "a", 0.3, more='<mimic joint="to_l2" multiplier="2" offset="0.1"/>')
    parts += joint("a", "b", 0.3, more='<mimic joint="to_a" multiplier="-1" offset="0.3"/>')
    last = load(tmp_path, parts).mimics["to_b"]
    assert (last.leader, last.multiplier, last.offset) == ("to_l2", -2, pytest.approx(0.2))
    assert compiled(load(tmp_path, parts, locked_joints=["to_l2"])).nv == 1
    with pytest.raises(InputError, match="in a circle"):
        load(tmp_path, parts.replace('joint="to_l2"', 'joint="to_b"'))


def test_nested_shapes_pass_and_a_folded_chain_still_collides(tmp_path):
    robot = load(tmp_path, chain([0.02, 0.02, 0.3, 0.3]))
    assert contacts(robot, [0, 0, 0, 0]) == set()
    assert contacts(robot, [0, 0, np.pi, 0]) == {"l0-l4", "l1-l4", "l2-l4"}


def test_an_srdf_and_the_profile_allow_contacts(tmp_path):
    pairs = '<disable_collisions link1="l4" link2="l0"/><disable_collisions link1="x" link2="l0"/>'
    (tmp_path / "chain.srdf").write_text(f'<robot name="chain">{pairs}</robot>')
    keys = {"srdf": "chain.srdf", "allowed_contacts": [["l4", "*1"]]}
    robot = load(tmp_path, chain([0.02, 0.02, 0.3, 0.3]), **keys)
    folded = np.array([0, 0, np.pi, 0])
    gaps = RobotShapes(RobotModel(robot)).link_gaps(folded)
    assert contacts(robot, folded) == {"l2-l4"}
    assert {pair for pair, gap in gaps.items() if gap < 0} == {("l0", "l2"), ("l2", "l4")}


COLLADA = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.001"/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="24">{}</float_array><technique_common>
<accessor source="#a" count="8" stride="3"><param name="X" type="float"/>
<param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="12"><input semantic="VERTEX" source="#v" offset="0"/><p>{}</p></triangles>
</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
<node id="n"><instance_geometry url="#g"/></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


@pytest.mark.parametrize("form", ["stl", "stl_ascii", "obj", "ply", "glb", "dae"])
def test_a_mesh_has_one_size_for_the_planners_and_the_simulator(tmp_path, form):
    box = trimesh.creation.box([0.1, 0.2, 0.3])
    file = tmp_path / f"box.{form[:3]}"
    if form == "dae":
        lists = (" ".join(map(str, each.ravel())) for each in (1000 * box.vertices, box.faces))
        file.write_text(COLLADA.format(*lists))
    else:
        box.export(file, form)
    mesh = f'<mesh filename="{file.name}" scale="2 1 1"/>'
    robot = load(tmp_path, chain([1.0], [link("l0", mesh)]))
    _, planned = RobotShapes(RobotModel(robot)).outlines(robot.home)[0]
    model = compiled(robot)
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    simulated = model.mesh_vert @ data.geom_xmat[0].reshape(3, 3).T
    for points in (planned, simulated):
        np.testing.assert_allclose(np.ptp(points, axis=0), [0.2, 0.2, 0.3], atol=1e-6)


def test_a_missing_or_broken_collision_mesh_is_named(tmp_path):
    robot = load(tmp_path, chain([1.0], [link("l0", '<mesh filename="gone.dae"/>')]))
    for use in (compiled, lambda robot: RobotShapes(RobotModel(robot))):
        with pytest.raises(InputError, match=r"gone\.dae is missing"):
            use(robot)
    (tmp_path / "gone.dae").write_text("version https://git-lfs")
    with pytest.raises(InputError, match=r"gone\.dae: not a mesh"):
        compiled(robot)


def test_a_cloned_package_is_found_without_a_workspace(tmp_path):
    clone = tmp_path / "Maker_Description"
    (clone / "urdf").mkdir(parents=True)
    (clone / "package.xml").write_text("<package><name>maker_description</name></package>")
    top = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro" name="$(arg name)">{}</robot>'
    (clone / "small.xacro").write_text(top.format(chain([0.3])))
    include = '<xacro:include filename="$(find maker_description)/$(arg size).xacro"/>'
    text = top.format(f'<xacro:arg name="name" default="arm"/>{include}')
    (clone / "urdf" / "arm.xacro").write_text(text)
    profile = PROFILE | {"urdf": "Maker_Description/urdf/arm.xacro"}
    with pytest.raises(InputError, match="the argument 'size'; give that in xacro_arguments"):
        robot_from(profile, tmp_path / "arm.yaml")
    profile["xacro_arguments"] = {"size": "small"}
    assert robot_from(profile, tmp_path / "arm.yaml").joints == ("to_l1",)


def test_a_bag_s_robot_is_the_same_without_the_maker_s_files(tmp_path):
    keys = {"simple_gripper": {"parent": "l2"}, "allowed_contacts": [["l0", "l2"]]}
    robot = load(tmp_path, chain([0.3, 0.3]), **keys)
    profile = yaml.safe_dump(PROFILE | keys | {"xacro_arguments": {"a": 1}, "srdf": "gone.srdf"})
    again = load_robot(str(write_robot(RecordedRobot("arm", profile, robot.urdf), tmp_path)))
    assert (again.urdf, again.sections) == (robot.urdf, robot.sections)


def test_a_description_in_millimetres_is_refused(tmp_path):
    with pytest.raises(InputError, match="'to_l1': its origin is 300 m away"):
        load(tmp_path, chain([300]))
    trimesh.creation.box([100, 100, 300]).export(tmp_path / "box.stl")
    robot = load(tmp_path, chain([0.3], [link("l0", '<mesh filename="box.stl"/>')]))
    with pytest.raises(InputError, match="a shape of l0 is 300 m across"):
        RobotShapes(RobotModel(robot))


def test_a_simple_gripper_opens_as_its_section_says(tmp_path):
    robot = load(tmp_path, chain([0.3]), simple_gripper={"parent": "l1", "stroke": 0.08})
    gripper = robot.section("gripper", Gripper)
    positions = np.array([0.0, gripper.position(0.05)])
    kinematics = RobotModel(robot)
    shapes = RobotShapes(kinematics)
    fingers = "simple_gripper_finger_2_link", "simple_gripper_finger_link"
    gaps = {tuple(sorted(pair)): gap for pair, gap in shapes.link_gaps(positions).items()}
    assert gaps[fingers] == pytest.approx(0.05)
    tool = kinematics.pose(positions, robot.section("arm", ArmProfile).tool)
    tips = dict(shapes.outlines(positions))[fingers[0]][:, 2].max()
    assert tips - tool[2, 3] == pytest.approx(gripper.finger_reach)
