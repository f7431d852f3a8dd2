import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_core.robot import load_robot
from eyehand_core.robot.model import RobotModel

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


def test_a_continuous_joint_has_correct_kinematics(tmp_path):
    spin, lift = 4.0, 0.3
    tip = RobotModel(turret(tmp_path)).pose(np.array([spin, lift]), "tip")[:3, 3]
    reach = 1 + np.cos(lift)
    np.testing.assert_allclose(tip, [reach * np.cos(spin), reach * np.sin(spin), -np.sin(lift)])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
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
