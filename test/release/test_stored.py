"""What users stored with the first release opens whole. Never write `stored/` anew to pass."""

import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from eyehand.drivers.profile import load_driver
from eyehand.graphs import balance, hanoi, juggle, table_tennis, walk
from eyehand_core.ball.model import load_ball_model
from eyehand_core.camera import camera_yaml, load_camera
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.poses import find_poses
from eyehand_core.robot import load_robot
from eyehand_sim.cameras.rig import CameraSettings, load_rig
from hanoi_planner.perception.hand_eye import load_camera_pose
from paddle_mpc.juggle.calibration import Calibration

STORED = Path(__file__).with_name("stored")


def written(path):
    return yaml.safe_load(path.read_text())


def holds(loaded, content):
    """Whether every value of a file's content is in what was loaded from it."""
    if dataclasses.is_dataclass(loaded):
        loaded = dataclasses.asdict(loaded)
    if isinstance(content, dict):
        return all(holds(loaded[key], value) for key, value in content.items() if key != "format")
    if isinstance(content, list):
        return len(loaded) == len(content) and all(map(holds, loaded, content))
    return loaded == content


def command(*words):
    arguments = [sys.executable, "-m", "eyehand", *map(str, words), "--json"]
    return json.loads(subprocess.run(arguments, check=True, stdout=subprocess.PIPE).stdout)


def test_the_ball_model():
    assert holds(load_ball_model(STORED / "model.yaml"), written(STORED / "model.yaml"))


def test_the_calibration_folder():
    folder = STORED / "calibration"
    poses = find_poses(folder)
    assert len(poses) == 3
    assert all(holds(pose, written(path)) for path, pose in poses.items())
    for path in (folder / "left.yaml", folder / "right.yaml"):
        camera = dataclasses.replace(load_camera(path), name=path.stem)
        assert holds(yaml.safe_load(camera_yaml(camera)), written(path))
    assert holds(Calibration.load(folder / "markers.yaml"), written(folder / "markers.yaml"))
    hand_eye = load_camera_pose(folder / "camera_in_world.yaml")
    np.testing.assert_allclose(hand_eye[:3, 3], [1.276119, 0.000506, 0.493398])


@pytest.mark.parametrize("path", sorted(STORED.glob("drivers/*.yaml")), ids=lambda path: path.stem)
def test_a_driver_profile(path):
    assert holds(load_driver(str(path)), written(path))


@pytest.mark.parametrize("name", ["pegs", "pads"])
def test_a_toy(name):
    path = STORED / "toys" / f"{name}.yaml"
    assert holds(load_toy(str(path)), written(path))


def test_the_camera_rig():
    cameras = load_rig(CameraSettings(rig=str(STORED / "rigs/table_tennis.yaml")))
    assert [camera.name for camera in cameras] == [
        f"{pair}/{eye}" for pair in ("hung", "head") for eye in ("left", "right")
    ]


@pytest.mark.nodes
@pytest.mark.parametrize(
    ("name", "task"),
    [("humanoid", table_tennis), ("ishuro", balance), ("ishuro", walk), ("delta", juggle),
     ("iiwa14", hanoi)],
)  # fmt: skip
def test_a_robot_profile_arms_for_its_task(name, task):
    from eyehand.simulation import Simulation

    path = STORED / "robots" / f"{name}.yaml"
    robot = load_robot(str(path))
    assert holds(dataclasses.asdict(robot.profile) | robot.sections, written(path))
    with Simulation(task.graph(str(path))) as simulation:
        simulation.run_for(2.0)
        assert simulation.nodes["safety_guard"].guard.armed
        assert simulation.result()["limit_violations"] == 0


def test_the_bag_is_analysed(tmp_path):
    found = command("analyze", STORED / "bag", "--out", tmp_path / "report.html")
    expected = {"messages": 6236, "losses": [], "task": "juggle", "bounces": 2}
    assert {key: found[key] for key in expected} == expected


@pytest.mark.nodes
def test_the_bag_is_replayed():
    commands = command("replay", STORED / "bag")["topics"]["/fd_controller/commands"]
    assert commands["recorded"] == commands["replayed"] == 1208
