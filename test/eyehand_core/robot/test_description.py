import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_core.robot import load_robot
from eyehand_core.robot.description import reading_each_robot_once
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.urdf import read_urdf

URDF = """<robot name="turret">
  <link name="base"/><link name="mast"/><link name="boom"/>
  <joint name="spin" type="continuous">
    <parent link="base"/><child link="mast"/><axis xyz="0 0 1"/><limit effort="5" velocity="2"/>
  </joint>
  <joint name="lift" type="revolute">
    <parent link="mast"/><child link="boom"/><origin xyz="1 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="5" velocity="2"/>
  </joint>
</robot>"""
PROFILE = """urdf: turret.urdf
frames: {tip: {parent: boom, xyz: [1, 0, 0]}}
home: {lift: 0.5}
limits: {acceleration: {"*": 10, lift: 20}}
controllers: {arm: {type: trajectory, joints: ["*"]}}
owners: {mover: [lift, spin]}
"""


def turret(folder, old="", new=""):
    (folder / "turret.urdf").write_text(URDF.replace(old, new, 1))
    (folder / "turret.yaml").write_text(PROFILE.replace(old, new, 1))
    return load_robot(str(folder / "turret.yaml"))


def test_patterns_apply_in_order(tmp_path):
    robot = turret(tmp_path)
    assert robot.limits.acceleration.tolist() == [10, 20]
    assert robot.home.tolist() == [0, 0.5]
    assert robot.owned_by("mover") == ("lift", "spin")


def test_a_robot_that_is_read_once_is_not_shared():
    with reading_each_robot_once():
        first = load_robot("delta")
        first.home[0] += 1.0
        assert load_robot("delta").home[0] == first.home[0] - 1.0


def test_a_continuous_joint_has_correct_kinematics(tmp_path):
    spin, lift = 4.0, 0.3
    tip = RobotModel(turret(tmp_path)).pose(np.array([spin, lift]), "tip")[:3, 3]
    reach = 1 + np.cos(lift)
    np.testing.assert_allclose(tip, [reach * np.cos(spin), reach * np.sin(spin), -np.sin(lift)])


def test_a_xacro_file_takes_the_profile_s_arguments(tmp_path):
    macros = """<robot name="turret" xmlns:xacro="http://www.ros.org/wiki/xacro">
      <xacro:arg name="speed" default="2"/><xacro:arg name="lamp" default="false"/>
      <xacro:if value="$(arg lamp)">
        <link name="lamp"/>
        <joint name="on" type="fixed"><parent link="base"/><child link="lamp"/></joint>
      </xacro:if>"""
    text = URDF.replace('<robot name="turret">', macros).replace('"2"/>\n', '"$(arg speed)"/>\n')
    (tmp_path / "turret.urdf").write_text(text.replace('default="$(arg speed)"', 'default="2"'))
    profile = tmp_path / "turret.yaml"

    profile.write_text(PROFILE + "xacro_arguments: {speed: 0.5, lamp: true}")
    robot = load_robot(str(profile))
    assert (robot.limits.velocity.tolist(), "lamp" in robot.links) == ([0.5, 0.5], True)
    profile.write_text(PROFILE)
    robot = load_robot(str(profile))
    assert (robot.limits.velocity.tolist(), "lamp" in robot.links) == ([2, 2], False)


def test_a_xacro_file_that_includes_a_missing_package_says_so(tmp_path):
    including = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro" name="turret">
      <xacro:include filename="$(find no_description)/arm.xacro"/>"""
    with pytest.raises(InputError, match=r"urdf: the package 'no_description' is not installed"):
        turret(tmp_path, '<robot name="turret">', including)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("home: {lift: 0.5}", "home: {spin: 90}", "home.spin is 90: expected -13 to 13 rad"),
        ("xyz: [1, 0, 0]", "xyz: [191, 0, 0]", "xyz is .*: expected -5 to 5 m"),
        ("xyz: [1, 0, 0]", "rpy: [0, 90, 0]", "rpy is .*: expected -6.3 to 6.3 rad"),
        ("limits: {", "limits: {velocity: {lift: 85}, ", "expected 0.001 to 60 rad/s"),
        ("limits: {", "limits: {position: {lift: [-170, 170]}, ", "expected -13 to 13 rad"),
        ("home:", "xacro_arguments: {size: 2}\nhome:", "a plain URDF, which takes none"),
        ("</robot>", "", "turret.urdf: not XML: .*line 10"),
        ('<child link="boom"/>', '<child link="bom"/>', "joint 'lift'.*did you mean 'boom'"),
        ('xyz="1 0 0"', 'xyz="1,0,0"', "joint 'lift': <origin> xyz is '1,0,0'"),
        ('upper="1" effort="5"', 'upper="1"', "joint 'lift': needs a <limit>"),
        ('upper="1"', 'upper="-2"', "joint 'lift' has no usable position limit"),
        ('<link name="base"/>', '<link name="base"/><link name="stray"/>', "one root link"),
        ('<parent link="base"/>', '<parent link="boom"/>', "its own ancestor"),
        ("turret.urdf", "absent.urdf", "absent.urdf: No such file"),
        ("home: {lift: 0.5}", "home: {lift: 5}", "home: lift is 5, outside -1 to 1"),
        ("home:", "hone:", "did you mean 'home'"),
        ("[lift, spin]}", "[lift], other: [lift]}", "'lift' is in both mover and other"),
        ('joints: ["*"]', "joints: [lift]", "none drives 'spin'"),
        ("home:", "format: 2\nhome:", "format is 2"),
    ],
)
def test_a_broken_file_gets_one_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"turret.yaml: .*{message}") as error:
        turret(tmp_path, old, new)
    assert "\n" not in str(error.value)


def test_the_humanoid_is_the_papers(humanoid):
    masses = [inertia.mass for inertia in RobotModel(humanoid).model.inertias]
    assert len(humanoid.joints) == 30
    assert sum(masses) == pytest.approx(58, abs=0.3)


def test_a_xacro_file_is_expanded_anew_when_its_inputs_change(tmp_path, monkeypatch):
    def link_after(name):
        robot = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'
        (tmp_path / "r.xacro").write_text(robot.format('<xacro:include filename="part.xacro"/>'))
        (tmp_path / "part.xacro").write_text(robot.format(f'<link name="{name}"/>'))
        return read_urdf(tmp_path / "r.xacro").find("link").get("name")

    assert [link_after(name) for name in "aab"] == ["a", "a", "b"]
    for name in "cd":
        monkeypatch.setenv("LINK", name)
        assert link_after("$(env LINK)") == name
