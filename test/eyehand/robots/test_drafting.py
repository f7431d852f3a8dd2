"""Profiles drafted from the shipped URDFs must agree with the ones written for them."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from typer.testing import CliRunner

from eyehand.commands.cli import application
from eyehand.robots.draft import ProfileDraft
from eyehand.robots.drafting import draft_profile
from eyehand.robots.fitness import NEEDS
from eyehand.robots.inspection import inspect_robot
from eyehand.robots.survey import RobotSurvey
from eyehand_core.errors import InputError
from eyehand_core.hanoi.profile import ArmProfile, Gripper
from eyehand_core.humanoid import Feet
from eyehand_core.paths import config_folder
from eyehand_core.robot import load_robot
from eyehand_core.robot.description import robot_from
from eyehand_core.robot.urdf import read_urdf
from eyehand_core.settings import read_yaml

ROBOTS = config_folder() / "robots"
IIWA = str(ROBOTS / "iiwa14.urdf.xacro")


def saved(draft):
    draft.path.write_text(draft.text("A draft."))
    return RobotSurvey(load_robot(str(draft.path)))


def eyehand(*words):
    return CliRunner().invoke(application(), [str(word) for word in words])


def test_a_humanoid_with_nameless_joints_is_told_apart_and_stands_level(tmp_path, humanoid):
    root = read_urdf(ROBOTS / "humanoid.urdf.xacro")
    names = {}
    for joint in root.findall("joint"):
        joint.set("name", names.setdefault(joint.get("name"), f"j[{len(names)}]"))
    ElementTree.ElementTree(root).write(tmp_path / "robot.urdf")
    draft = draft_profile(str(tmp_path / "robot.urdf"), "table-tennis", tmp_path / "a.yaml", {})
    survey = saved(draft)
    robot = survey.robot

    for owner, joints in humanoid.owners.items():
        assert set(robot.owned_by(owner)) == {names[joint] for joint in joints}
    feet = robot.section("feet", Feet)
    assert feet.size == pytest.approx(humanoid.section("feet", Feet).size, abs=0.002)
    for drafted, true in zip(feet.soles, ("left_sole", "right_sole"), strict=True):
        sole = survey.pose(robot.home, drafted)
        assert sole == pytest.approx(survey.pose(robot.home, true), abs=0.002)
        assert sole[:3, :3] == pytest.approx(np.eye(3), abs=0.001)
        assert survey.centre_of_mass(robot.home)[0] == pytest.approx(sole[0, 3], abs=0.015)
    assert not [each for each in inspect_robot(survey) if each.level != "note"]
    assert {"home", "feet.size", "table_tennis.stance"} <= set(draft.guesses)


@pytest.mark.nodes
def test_a_drafted_arm_has_the_gripper_of_its_urdf_and_passes_the_check(tmp_path):
    profile = tmp_path / "arm.yaml"
    profile.write_text("# mine")
    new = "robot", "new", IIWA, "--task", "hanoi", "--out", profile
    assert "--force" in str(eyehand(*new).exception)
    assert profile.read_text() == "# mine"
    assert eyehand(*new, "--force").exit_code == 0
    survey = RobotSurvey(load_robot(str(profile)))
    gripper = survey.robot.section("gripper", Gripper)
    assert (gripper.closed, gripper.open, gripper.stroke) == (0.0, 0.055, 0.11)
    tool = survey.pose(survey.robot.home, survey.robot.section("arm", ArmProfile).tool)
    assert pytest.approx(np.array([[0, 0, -1], [0.58, 0, 0.27]]), abs=0.001) == tool[:3, 2:].T

    checked = eyehand("robot", "check", profile, "--json", "--out", tmp_path / "arm.png")
    tasks = json.loads(checked.stdout)["tasks"]
    assert [task for task, can in tasks.items() if can] == ["hanoi"]
    assert (tmp_path / "arm.png").read_bytes().startswith(b"\x89PNG")


def test_an_arm_is_no_humanoid(tmp_path):
    with pytest.raises(InputError, match="found no pair of legs"):
        draft_profile(IIWA, "walk", tmp_path / "a.yaml", {})


def test_any_name_and_comment_survive_being_written(tmp_path):
    draft = ProfileDraft(tmp_path / "a.yaml")
    names = ["yes", "1.0", "a: b", "#c", "*", "long " * 30, "né"]
    draft.guess("home", dict.fromkeys(names, 0.5), "one\nowners: two")
    draft.state("owners.mover", names)
    assert yaml.safe_load(draft.text("A\ntitle")) == draft.content


@pytest.mark.parametrize(
    ("name", "key", "value", "found"),
    [
        ("iiwa14", "frames.tool.xyz", [0, 0, 4], ("error", "frames.tool.xyz", "4 m from gripper")),
        ("iiwa14", "frames.tool.xyz", [0, 0, 0.02], ("error", "arm.tool", "175 mm along")),
        ("iiwa14", "frames.marker.rpy", [0, 5, 0], ("warning", "frames.marker.rpy", "5 rad")),
        ("iiwa14", "limits.velocity", {"joint_a1": 45}, ("warning", "limits.velocity", "joint_a1")),
        ("iiwa14", "limits.effort", {"joint_a2": 9}, ("error", "limits.effort", "joint_a2 needs")),
        ("humanoid", "home.left_hip_roll", -0.3, ("error", "home", "mm inside")),
        ("humanoid", "home.*_ankle_pitch", -0.55, ("error", "home", "the centre of mass is")),
    ],
)
def test_a_fault_is_named_with_the_key_that_mends_it(name, key, value, found):
    content = level = read_yaml(ROBOTS / f"{name}.yaml")
    *groups, last = key.split(".")
    for group in groups:
        level = level[group]
    level[last] = value
    survey = RobotSurvey(robot_from(content, ROBOTS / f"{name}.yaml"))
    of_task = NEEDS["hanoi" if name == "iiwa14" else "balance"].inspect(survey, "pegs")
    severity, subject, words = found
    assert any(
        (each.level, each.subject) == (severity, subject) and words in each.message and each.fix
        for findings in (inspect_robot(survey), of_task)
        for each in findings
    )
